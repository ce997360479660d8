"""Cuts a recording's text again, where an alignment with the reference puts the ends of its segments.

The cuts lie on a shortest alignment, so the segments' word errors add up to those of the whole recording.
"""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate, chain, count, pairwise
from typing import Any, TypeAlias

import regex
from rapidfuzz.distance import Levenshtein

#: Normalizes texts as they will be for scoring.
Prepare: TypeAlias = Callable[[Sequence[str]], Sequence[str]]

#: The most words in a recording, or characters in a script without spaces.
MAX_UNITS = 250_000


class Units:
    """The words of texts as they are scored, or their characters if the script has no spaces."""

    def __init__(self, prepare: Prepare, *, unspaced: bool) -> None:
        self.joint = "" if unspaced else " "
        self._find: Callable[[str], Iterable[Any]] = (
            regex.compile(r"(?=\S)\X").finditer if unspaced else re.compile(r"\S+").finditer
        )
        self._prepare = prepare
        self._codes: dict[str, int] = defaultdict(count().__next__)

    def located(self, text: str) -> list[tuple[int, str]]:
        """Each unit with the offset of the written word that it comes from."""
        found = list(self._find(text))
        prepared = self._prepare([word[0] for word in found])
        return [
            (word.start(), unit) for word, own in zip(found, prepared, strict=True) for unit in own.split()
        ]

    def of(self, text: str) -> list[str]:
        return [unit for _, unit in self.located(text)]

    def coded(self, units: Sequence[str]) -> list[int]:
        return list(map(self._codes.__getitem__, units))

    def cost_of_cuts(self, references: Sequence[str], texts: Sequence[str]) -> tuple[int, int, int]:
        """The edits summed over the segments, those of the whole, and the reference's length."""
        ours, theirs = ([self.coded(self.of(text)) for text in side] for side in (references, texts))
        apart = sum(map(Levenshtein.distance, ours, theirs))
        whole, other = list(chain(*ours)), list(chain(*theirs))
        too_long = max(len(whole), len(other)) > MAX_UNITS
        return apart, apart if too_long else Levenshtein.distance(whole, other), len(whole)


def recut(references: Sequence[str], pieces: Sequence[str], units: Units) -> list[str] | None:
    """All the text of the pieces, with one part for each reference. None if either side is too long."""
    pieces = list(filter(None, map(str.strip, pieces)))
    text = units.joint.join(pieces)
    if len(references) == 1:
        return [text]
    parts, located = list(map(units.of, references)), units.located(text)
    ours, theirs, offsets = list(chain(*parts)), [unit for _, unit in located], [at for at, _ in located]
    if max(len(ours), len(theirs)) > MAX_UNITS:
        return None
    own_ends = accumulate(len(piece) + len(units.joint) for piece in pieces)
    own = sorted({bisect_left(offsets, end) for end in own_ends})
    ends = list(accumulate(map(len, parts)))[:-1]
    cuts: list[int] = []
    first, other_first = 0, 0
    for block in Levenshtein.opcodes(units.coded(ours), units.coded(theirs)).as_matching_blocks():
        unmatched = ends[len(cuts) : bisect_right(ends, block.a)]
        found = _cuts_between_matches(
            ours[first : block.a],
            theirs[other_first : block.b],
            [end - first for end in unmatched],
            [at - other_first for at in own[bisect_left(own, other_first) : bisect_right(own, block.b)]],
        )
        cuts += [other_first + cut for cut in found]
        first, other_first = block.a + block.size, block.b + block.size
        cuts += [end - block.a + block.b for end in ends[len(cuts) : bisect_left(ends, first)]]
    offsets.append(len(text))
    return [text[a:b].strip() for a, b in pairwise([0, *(offsets[cut] for cut in cuts), len(text)])]


def _cuts_between_matches(
    ours: Sequence[str], theirs: Sequence[str], ends: Sequence[int], own: Sequence[int]
) -> list[int]:
    """Where to cut a stretch in which no word is right, so that many cuts cost the same.

    Of those, one at an end of the output's ``own`` segments is best, and then the one that letters suggest.
    """
    cuts: list[int] = []
    done = 0
    for end, guess in zip(ends, _by_letters(ours, theirs, ends), strict=True):
        last = cuts[-1] if cuts else 0
        low, high = sorted((last + end - done, len(theirs) - len(ours) + end))
        low, high = max(low, last), min(high, len(theirs))
        choices = own[bisect_left(own, low) : bisect_right(own, high)] or [min(max(guess, low), high)]
        cuts.append(min((abs(choice - guess), choice) for choice in choices)[1])
        done = end
    return cuts


def _by_letters(ours: Sequence[str], theirs: Sequence[str], ends: Sequence[int]) -> list[int]:
    """For each of these places among our words, the place among theirs that an alignment of letters gives."""
    if not ends:
        return []
    left, right = ("".join(f"{word.lower()} " for word in side) for side in (ours, theirs))
    if not left or not right or max(len(left), len(right)) > MAX_UNITS:
        return [end * len(theirs) // max(1, len(ours)) for end in ends]
    starts, other_starts = (
        [0, *accumulate(len(word.lower()) + 1 for word in side)] for side in (ours, theirs)
    )
    steps = Levenshtein.opcodes(left, right).as_list()
    firsts = [step[1] for step in steps]
    places = []
    for end in ends:
        _, first, _, other_first, other_last = steps[bisect_right(firsts, starts[end]) - 1]
        offset = min(other_first + starts[end] - first, other_last)
        after = bisect_left(other_starts, offset)
        places.append(after - (after > 0 and offset - other_starts[after - 1] < other_starts[after] - offset))
    return places
