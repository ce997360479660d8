"""Finds word errors that are only near misses: a slightly different spelling, or a misplaced space."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cpdist

from goldline.counts import Ints
from goldline.text.alignment import Alignment, Words

#: A near miss differs in at most one of this many characters of the longer word, and in few in all.
CHARACTERS_PER_EDIT = 3
MAX_EDITS = 3
#: A word is split into at most this many.
MOST_PARTS = 3
# How far apart two words may stand within one run of errors; it keeps the work linear.
_MAX_DISTANCE = 8


@dataclass
class NearMisses:
    """The numbers of word errors due to near misses and to split or joined words, and the pairs seen."""

    near_misses: int = 0
    splits: int = 0
    pairs: Counter[tuple[str, str]] = field(default_factory=Counter)


class _WrongWords:
    """The wrong words of the reference or of the output.

    A run of wrong words between two correct ones has the same number in both.
    """

    def __init__(self, side: Words, correct: NDArray[np.bool_]) -> None:
        self.words = side.words[~correct]
        self.run = (np.cumsum(correct) + side.items)[~correct]
        self.sizes = np.bincount(self.run, minlength=int(correct.sum()) + len(side.texts))
        self.firsts = np.cumsum(self.sizes) - self.sizes
        self.lengths = np.fromiter(map(len, self.words), np.int64, len(self.words))


def add_near_misses(alignment: Alignment, misses: NearMisses) -> None:
    """Add an alignment's near misses to ``misses``.

    A pair counts for as many errors as accepting it would remove, given the pairs accepted before it.
    """
    gold = _WrongWords(alignment.reference, alignment.correct)
    output = _WrongWords(alignment.output, alignment.marked(alignment.correct))
    found = np.concatenate(list(_candidates(gold, output)))
    found = found[np.lexsort((found[:, 1], -found[:, 2] - found[:, 3], found[:, 0]))]
    runs = gold.run[found[:, 0]]
    ends = np.column_stack(
        [side.firsts[runs] + offset for side in (gold, output) for offset in (0, side.sizes[runs])]
    )
    done = out_done = 0
    for at, out_at, size, out_size, first, stop, out_first, out_stop in np.hstack([found, ends]).tolist():
        first, out_first = max(first, done), max(out_first, out_done)
        if at < first or out_at < out_first:
            continue
        # Where no word matches, the errors are as many as the words on the longer side.
        before = max(at - first, out_at - out_first)
        after = max(stop - at - size, out_stop - out_at - out_size)
        if (saved := max(stop - first, out_stop - out_first) - before - after) <= 0:
            continue
        done, out_done = at + size, out_at + out_size
        if size == out_size:
            misses.near_misses += saved
        else:
            misses.splits += saved
        misses.pairs[" ".join(gold.words[at:done]), " ".join(output.words[out_at:out_done])] += 1


def _candidates(gold: _WrongWords, output: _WrongWords) -> Iterator[Ints]:
    """Candidate pairs, as rows of: first reference word, first output word, and the number of each."""
    place = np.arange(len(gold.words)) - gold.firsts[gold.run]
    low = np.maximum(place - _MAX_DISTANCE, 0)
    pair_counts = np.maximum(np.minimum(place + _MAX_DISTANCE + 1, output.sizes[gold.run]) - low, 0)
    gold_words = np.repeat(np.arange(len(place)), pair_counts)
    out_words = (
        np.arange(len(gold_words))
        + (output.firsts[gold.run] + low - np.cumsum(pair_counts) + pair_counts)[gold_words]
    )

    def rows(chosen: Ints, size: int, out_size: int) -> Ints:
        return np.column_stack(
            [gold_words[chosen], out_words[chosen], np.tile([size, out_size], (len(chosen), 1))]
        )

    allowed = np.maximum(gold.lengths[gold_words], output.lengths[out_words]) // CHARACTERS_PER_EDIT
    allowed = np.minimum(allowed, MAX_EDITS)
    near = np.flatnonzero(
        (abs(gold.lengths[gold_words] - output.lengths[out_words]) <= allowed) & (allowed > 0)
    )
    edits = cpdist(
        gold.words[gold_words[near]].tolist(),
        output.words[out_words[near]].tolist(),
        scorer=Levenshtein.distance,
    )
    yield rows(near[edits <= allowed[near]], 1, 1)
    for parts in range(2, MOST_PARTS + 1):
        yield rows(_joins(gold, gold_words, output, out_words, parts), 1, parts)
        yield rows(_joins(output, out_words, gold, gold_words, parts), parts, 1)


def _joins(whole: _WrongWords, wholes: Ints, split: _WrongWords, firsts: Ints, parts: int) -> Ints:
    """The pairs in which one word of ``whole`` equals ``parts`` consecutive words of ``split``, joined."""
    totals = np.concatenate([[0], np.cumsum(split.lengths)])
    stops = np.arange(len(split.words)) + parts
    inside = stops <= (split.firsts + split.sizes)[split.run]
    lengths = np.where(inside, totals[np.minimum(stops, len(split.words))] - totals[:-1], -1)
    fitting = np.flatnonzero(lengths[firsts] == whole.lengths[wholes])
    joined = split.words[firsts[fitting]]
    for part in range(1, parts):
        joined = joined + split.words[firsts[fitting] + part]
    return np.asarray(fitting[joined == whole.words[wholes[fitting]]])
