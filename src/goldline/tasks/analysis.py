"""What the error analysis asks of a task's data."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import field
from typing import Generic, TypeVar

from goldline.counts import Indices
from goldline.frozen import frozen
from goldline.report import Json
from goldline.text.sequences import Mask

Output = TypeVar("Output")

#: An example is cut to this, so that one long item can't fill a report.
MOST_CHARACTERS, MOST_TOKENS = 1200, 150


@frozen
class Matches:
    """For each gold word, entity or label: its item, its count in training, and whether it was found.

    ``frequencies`` is None without training data. ``edits`` holds the commonest edits by kind.
    """

    items: Indices
    frequencies: Indices | None
    right: Mask
    edits: Json = field(default_factory=dict)


class ErrorAnalyzer(ABC, Generic[Output]):
    #: Each item's length, if it has one, and what that counts.
    lengths: Indices | None = None
    length_noun: str = "words"
    #: Says what share ``Matches.right`` gives, and by whose frequency it is divided.
    measure: str

    @abstractmethod
    def judge(self, output: Output) -> Matches:
        """Check an output piece by piece."""

    @abstractmethod
    def example(self, at: int, outputs: Sequence[Output]) -> Json:
        """One item's ``input``, its ``gold``, the outputs' ``answers``, and whether it was ``cut``."""


def shortened(text: str) -> str:
    """The text, cut at a space where there is one near the limit."""
    if len(text) <= MOST_CHARACTERS:
        return text
    space = text.rfind(" ", MOST_CHARACTERS - 50, MOST_CHARACTERS)
    return text[: space if space > 0 else MOST_CHARACTERS]
