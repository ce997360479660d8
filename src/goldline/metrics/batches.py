"""What BLEU, chrF and TER share: checks of their settings, and batches of items that run on threads."""

from collections.abc import Callable, Sequence
from itertools import chain
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from goldline.counts import Ints
from goldline.errors import InputError
from goldline.frozen import frozen
from goldline.kernels.rows import Rows
from goldline.metrics.texts import aligned_texts, reference_sets
from goldline.threads import thread_map

# Checks the settings of BLEU, chrF and TER, and writes them as sacrebleu does.


def sacrebleu_settings(gold: object, *settings: str) -> str:
    """A sacrebleu signature: the number of references, the settings, and the version that we equal."""
    counts = {len(texts) - texts.count(None) for texts in zip(*reference_sets(gold), strict=True)}
    return "|".join([f"nrefs:{counts.pop() if len(counts) == 1 else 'var'}", *settings, "version:2.6.0"])


def yes_no(flag: bool) -> str:
    return "yes" if flag else "no"


def check_flags(metric: object, *names: str) -> None:
    for name in names:
        if not isinstance(value := getattr(metric, name), bool | np.bool_):
            raise InputError(f"{name} is {value!r}.", "Give True or False.")


def check_whole(name: str, value: object, least: int, most: int) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or not least <= int(value) <= most:
        raise InputError(f"{name} is {value!r}.", f"Give a whole number from {least} to {most}.")


def check_number(name: str, value: object, most: int) -> None:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= float(value) <= most:
        raise InputError(f"{name} is {value!r}.", f"Give a number from 0 to {most:,}.")


# Cuts the work of BLEU, chrF and TER into batches of items, which run on threads.

#: The most characters in one text: a novel, and about 300 MB of character n-grams.
MAX_CHARACTERS = 2_000_000
# Enough that Python's share of a batch is small, and few enough to stay in the cache.
_BATCH_CHARACTERS = 150_000


@frozen
class Batch:
    """Consecutive items. ``texts`` has the references of one, then its outputs, then the next's."""

    first: int
    texts: list[str]
    #: [items, references]; a missing reference is an empty text in ``texts``.
    present: NDArray[np.bool_]
    outputs: int

    @property
    def references(self) -> int:
        return int(self.present.shape[1])

    @property
    def width(self) -> int:
        return self.references + self.outputs

    def lengths(self, rows: Rows) -> tuple[Ints, Ints]:
        """The lengths of rows made from ``texts``: [items, references] and [items, outputs]."""
        lengths = rows.lengths.reshape(-1, self.width)
        return lengths[:, : self.references], lengths[:, self.references :]


def count_in_batches(
    count: Callable[[Batch], NDArray[Any]], gold: object, outputs: Sequence[object], title: str
) -> list[NDArray[Any]]:
    """Each output's [items, k] statistics, from a ``count`` that gives [items, outputs, k].

    A batch holds all outputs for its items, so each reference is prepared once and then forgotten.
    """
    references, checked = aligned_texts(gold, outputs)
    if not checked:
        return []
    present = np.array([[text is not None for text in texts] for texts in references]).T
    columns = [[text or "" for text in texts] for texts in references] + checked
    sizes = np.array([np.fromiter(map(len, texts), np.int64, len(texts)) for texts in columns]).T
    refuse_long(sizes, MAX_CHARACTERS, "characters", title, references=len(references))

    def work(items: slice) -> NDArray[Any]:
        texts = list(chain.from_iterable(zip(*(column[items] for column in columns), strict=True)))
        return count(Batch(items.start, texts, present[items], len(checked)))

    parts = thread_map(work, _batches(sizes.sum(axis=1) + len(columns)), f"Counting {title}")
    return [np.concatenate([part[:, output] for part in parts]) for output in range(len(checked))]


def _batches(sizes: Ints) -> list[slice]:
    batch_of = (np.cumsum(sizes) - sizes) // _BATCH_CHARACTERS
    starts = [0, *(np.flatnonzero(np.diff(batch_of)) + 1).tolist()]
    return list(map(slice, starts, [*starts[1:], len(sizes)]))


def refuse_long(sizes: Ints, limit: int, unit: str, title: str, *, references: int, first: int = 0) -> None:
    """Refuse the first of the [items, texts] sizes that is past the limit; items count from ``first``."""
    if sizes.max() > limit:
        item, column = np.argwhere(sizes > limit)[0]
        side = "A reference" if column < references else "An output"
        raise InputError(
            f"{side} for item {first + item + 1:,} has {sizes[item, column]:,} {unit}, "
            f"and {title} takes at most {limit:,}.",
            "Split it into shorter segments, one a line.",
        )


def ngram_totals(lengths: Ints, order: int) -> Ints:
    """How many n-grams of each order, along a new last axis, texts of these lengths have."""
    return np.asarray(np.maximum(lengths[..., None] - np.arange(order), 0))
