"""The data model of a campaign: its protocols, settings, items and screens."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal, TypeAlias

from goldline.frozen import frozen

# Which way text runs.
#
# A browser's own rule looks at the first letter only, and so lays out an Arabic sentence that opens
# with a Latin brand name from the left.

Direction: TypeAlias = Literal["ltr", "rtl"]

_STRONG: dict[str, Direction] = {"L": "ltr", "R": "rtl", "AL": "rtl"}


def main_direction(texts: Iterable[str]) -> Direction:
    """The direction of most of the letters."""
    letters = _letters("".join(texts))
    return "rtl" if letters["rtl"] > letters["ltr"] else "ltr"


def direction_of(text: str, usual: Direction) -> Direction:
    """The direction ``usual`` in its language, unless all of the text's letters run the other way."""
    letters = _letters(text)
    return usual if letters[usual] or not letters else next(iter(letters))


def _letters(text: str) -> Counter[Direction]:
    letters: Counter[Direction] = Counter()
    for character, count in Counter(text).items():
        if direction := _STRONG.get(unicodedata.bidirectional(character)):
            letters[direction] += count
    return letters


# What judges can be asked, and the answers that each question takes.

#: Each protocol's criteria, in the order in which they are asked.
PROTOCOLS: Mapping[str, tuple[str, ...]] = {
    "da": ("quality",),
    "fluency-adequacy": ("fluency", "adequacy"),
    "pairwise": ("preference",),
}

FIRST, TIE_ANSWER, SECOND = 1, 2, 3

#: The answers to each criterion. A preference is FIRST, TIE or SECOND.
SCALES: Mapping[str, range] = {
    "quality": range(101),
    "fluency": range(1, 6),
    "adequacy": range(1, 6),
    "preference": range(FIRST, SECOND + 1),
}

DEFAULT_HOST = "127.0.0.1"
DEFAULT_PORT = 8000


# What a campaign is made of.

Check: TypeAlias = Literal["degraded", "repeat"]


@frozen
class CampaignSettings:
    """``language`` is that of the outputs and the reference; '' is unknown."""

    protocol: str
    systems: tuple[str, ...]
    seed: int
    language: str
    direction: Direction
    source_language: str
    source_direction: Direction


@frozen
class Output:
    """A text to rate, with all the systems that wrote it. A degraded one has an ``original``."""

    text: str
    systems: tuple[str, ...]
    original: "Output | None" = None


@dataclass(frozen=True, eq=False)
class Item:
    """A source segment with its distinct outputs. ``name`` is its id, or else its number from 1."""

    name: str
    source: str
    outputs: tuple[Output, ...]
    reference: str | None = None
    doc: str | None = None


@frozen
class Screen:
    """One question about one output, or about two in the order shown."""

    item: Item
    criterion: str
    outputs: tuple[Output, ...]
    check: Check | None = None


@frozen
class Tie:
    """Systems with one output, which need no comparing. It counts once ``after`` screens are done."""

    item: Item
    output: Output
    after: int


@frozen
class Assignment:
    """One judge's work, in order."""

    judge: str
    screens: tuple[Screen, ...]
    ties: tuple[Tie, ...]
