"""Errors in code-switched speech: by the reference word's script or language, and at switch points."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from goldline.counts import Ints
from goldline.text.alignment import Alignment, align_texts
from goldline.text.scripts import script_of

NO_LETTERS = "no letters"
#: Words with these tags belong to no language, so a switch is seen across them.
NEUTRAL = frozenset({NO_LETTERS, "-", "other", "und", "zxx"})


class Scripts(dict[str, str]):
    """A mapping from each word to its script, filled on first use. In text with kana, Han is Japanese too."""

    def __init__(self, texts: Sequence[str]) -> None:
        found = set(map(script_of, set("".join(texts))))
        self._renamed = {"Han": "Japanese", "Kana": "Japanese"} if "Kana" in found else {}
        self.several = len(self._names(found)) > 1

    def _names(self, scripts: set[str | None]) -> set[str]:
        return {self._renamed.get(script, script) for script in scripts if script}

    def __missing__(self, word: str) -> str:
        self[word] = name = "+".join(sorted(self._names(set(map(script_of, word))))) or NO_LETTERS
        return name


@dataclass
class SwitchCounts:
    """The numbers of reference words and of their errors, by a key such as the script or language."""

    words: Counter[str] = field(default_factory=Counter)
    errors: Counter[str] = field(default_factory=Counter)

    def add(self, keys: NDArray[np.object_], errors: Ints) -> None:
        self.words.update(keys.tolist())
        self.errors.update(np.repeat(keys, errors).tolist())


def errors_by_word(alignment: Alignment) -> Ints:
    """Each reference word's errors. An insertion goes to the word before it, or else to the first.

    Insertions in an item with no reference words go to none.
    """
    gold, output = alignment.reference, alignment.output
    paired = np.flatnonzero(alignment.partners >= 0)
    before = np.full(len(output), -1)
    before[alignment.partners[paired]] = paired
    inserted = (before < 0) & (np.diff(gold.starts) > 0)[output.items]
    owners = np.maximum(np.maximum.accumulate(before), gold.starts[output.items])
    return np.bincount(owners[inserted], minlength=len(gold)) + ~alignment.correct


def at_switch(tags: NDArray[np.object_], items: Ints) -> NDArray[np.bool_]:
    """Whether each word is the last before a change of language within an item, or the first after."""
    spoken = np.flatnonzero([tag not in NEUTRAL for tag in tags])
    before, after = spoken[:-1], spoken[1:]
    changes = (tags[before] != tags[after]) & (items[before] == items[after])
    marked = np.zeros(len(tags), np.bool_)
    marked[before[changes]] = marked[after[changes]] = True
    return marked


def project_tags(wordings: Sequence[str], tagged: Sequence[str], tags: Sequence[str]) -> NDArray[np.object_]:
    """Project the language tags of the words in ``tagged`` onto the aligned words of ``wordings``.

    An unaligned word takes the tag of the last aligned word before it, or else that of the item's first word.
    """
    alignment = align_texts(wordings, tagged)
    items, starts = alignment.reference.items, alignment.output.starts
    places = np.maximum(np.maximum.accumulate(alignment.partners), starts[items])
    return np.array([*tags, "und"], dtype=object)[np.where(np.diff(starts)[items] > 0, places, -1)]
