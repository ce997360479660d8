"""Levenshtein alignment of references with outputs. Ties are broken as in jiwer."""

from collections.abc import Sequence
from functools import cached_property
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from goldline.counts import Ints, batch_slices
from goldline.errors import InputError
from goldline.frozen import frozen
from goldline.kernels.edits import count_edits
from goldline.kernels.rows import Rows
from goldline.kernels.texts import code_points, word_numbers
from goldline.threads import thread_map

#: Words or characters in one item. An hour of speech has about 10,000 and 60,000.
MAX_UNITS = 250_000
#: The columns of a table of edit counts.
CORRECT, SUBSTITUTED, DELETED, INSERTED = range(4)

# Enough that Python's share of a job is small, and few enough to stay in the cache.
_CHARACTERS_PER_JOB = 150_000


@frozen
class Words:
    """The words of many items, concatenated: item i has those from ``starts[i]`` to ``starts[i + 1]``."""

    texts: Sequence[str]
    starts: Ints

    def __len__(self) -> int:
        return int(self.starts[-1])

    @cached_property
    def words(self) -> NDArray[np.object_]:
        return np.fromiter(chain.from_iterable(map(str.split, self.texts)), object, len(self))

    @cached_property
    def items(self) -> Ints:
        """The item of each word."""
        return np.repeat(np.arange(len(self.texts)), np.diff(self.starts))


@frozen
class Alignment:
    """A word alignment of many items.

    For each reference word, ``partners`` has the index of the aligned output word, or -1 for a deletion, and
    ``correct`` says whether the two are equal.
    """

    reference: Words
    output: Words
    partners: Ints
    correct: NDArray[np.bool_]

    def marked(self, chosen: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """A mask of the output words that are aligned with the ``chosen`` reference words."""
        return np.bincount(self.partners[chosen & (self.partners >= 0)], minlength=len(self.output)) > 0


def align_texts(references: Sequence[str], outputs: Sequence[str], first: int = 0) -> Alignment:
    """Align the words of one batch on this thread. ``first`` is its first item's index, for messages."""
    rows = word_numbers(code_points(_interleaved([references, outputs])), 2)
    sizes = rows.lengths.reshape(-1, 2)
    gold, out = (
        Words(texts, np.concatenate([[0], np.cumsum(sizes[:, side])]))
        for side, texts in enumerate((references, outputs))
    )
    counts, found = count_edits(rows, 1)
    for item in np.flatnonzero(counts[:, 0, CORRECT] < 0).tolist():
        pair = _long_pair(rows, 2 * item, 2 * item + 1, first + item, "words")
        found[gold.starts[item] : gold.starts[item + 1]] = pair[1]
    is_output = np.repeat(np.arange(sizes.size) % 2 == 1, sizes.ravel())
    paired = found >= 0
    partners = np.where(paired, found + out.starts[gold.items], -1)
    correct = paired.copy()
    correct[paired] = rows.values[~is_output][paired] == rows.values[is_output][partners[paired]]
    return Alignment(gold, out, partners, correct)


def edit_counts(
    references: Sequence[str], outputs: Sequence[Sequence[str]], *, words: bool
) -> NDArray[np.int32]:
    """Hits, substitutions, deletions and insertions as [outputs, items, 4], over words or characters.

    Any Unicode space separates words.
    """
    columns = [references, *outputs]
    width, noun = len(columns), "words" if words else "characters"
    table = np.empty((len(outputs), len(references), 4), np.int32)

    def count(part: slice) -> None:
        rows = code_points(_interleaved([texts[part] for texts in columns]))
        if words:
            rows = word_numbers(rows, width)
        counts = count_edits(rows, len(outputs))[0]
        for item, which in np.argwhere(counts[..., CORRECT] < 0).tolist():
            row = item * width
            counts[item, which] = _long_pair(rows, row, row + 1 + which, part.start + item, noun)[0]
        table[:, part] = counts.swapaxes(0, 1)

    thread_map(count, batches(references, width), f"Aligning {noun}")
    return table


def batches(references: Sequence[str], width: int = 2) -> list[slice]:
    """Slices of items that are small enough to align at once, given ``width`` texts for each item."""
    sizes = (np.fromiter(map(len, references), np.int64, len(references)) + 1) * width
    return batch_slices(sizes, _CHARACTERS_PER_JOB)


def check_length(units: int, item: int, noun: str) -> None:
    if units > MAX_UNITS:
        raise InputError(
            f"Item {item + 1:,} has {units:,} {noun}, and an alignment takes at most {MAX_UNITS:,}.",
            "Cut the recording into shorter segments, one a line.",
        )


def _interleaved(columns: Sequence[Sequence[str]]) -> list[str]:
    return list(chain.from_iterable(zip(*columns, strict=True)))


def _long_pair(rows: Rows, reference: int, output: int, item: int, noun: str) -> tuple[list[int], Ints]:
    """Align two rows that are too long for the kernel, by rapidfuzz, which needs only linear memory."""
    from rapidfuzz.distance import Levenshtein

    gold, out = (rows.values[rows.bounds[row] : rows.bounds[row + 1]] for row in (reference, output))
    check_length(max(len(gold), len(out)), item, noun)
    partners = np.full(len(gold), -1, np.int64)
    sizes = dict.fromkeys(("equal", "replace", "delete", "insert"), 0)
    for tag, start, stop, out_start, out_stop in Levenshtein.opcodes(gold.tolist(), out.tolist()).as_list():
        sizes[tag] += max(stop - start, out_stop - out_start)
        if tag in ("equal", "replace"):
            partners[start:stop] = np.arange(out_start, out_stop)
    return list(sizes.values()), partners
