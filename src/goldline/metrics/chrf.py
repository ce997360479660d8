"""chrF (Popović 2015) and chrF++ (Popović 2017) as sacrebleu computes them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from goldline.counts import Counts, Floats
from goldline.kernels.f_scores import mean_f_scores
from goldline.kernels.ngram_matches import MAX_ORDER, clipped_matches
from goldline.kernels.rows import Rows
from goldline.kernels.texts import code_points, without_spaces, word_numbers
from goldline.kernels.tokens import detach_punctuation
from goldline.metrics.base import FullMetric
from goldline.metrics.batches import (
    Batch,
    check_flags,
    check_number,
    check_whole,
    count_in_batches,
    ngram_totals,
    sacrebleu_settings,
    yes_no,
)
from goldline.report import Json


@dataclass(frozen=True, kw_only=True)
class ChrF(FullMetric):
    """The F-score of character n-grams; ``word_order=2`` adds word n-grams, which is chrF++.

    Recall weighs ``beta`` times as much as precision. With ``whitespace``, spaces are characters.
    The columns are every order's matches, then its reference n-grams, then its output n-grams.
    """

    word_order: int = 0
    char_order: int = 6
    beta: float = 2
    lowercase: bool = False
    whitespace: bool = False

    def __post_init__(self) -> None:
        check_whole("word_order", self.word_order, 0, MAX_ORDER)
        check_whole("char_order", self.char_order, 1, MAX_ORDER)
        check_number("beta", self.beta, 1000)
        check_flags(self, "lowercase", "whitespace")

    @property
    def name(self) -> str:
        return self.title.lower()

    @property
    def title(self) -> str:
        return f"chrF{'' if self.beta == 2 else f'{self.beta:g}'}{'+' * self.word_order}"

    @property
    def signature(self) -> str:
        return "|".join([self.name, f"beta:{self.beta:.15g}", *self._settings()])

    def sacrebleu_signature(self, gold: Any) -> str | None:
        return sacrebleu_settings(gold, *self._settings())

    def _settings(self) -> list[str]:
        case = "lc" if self.lowercase else "mixed"
        orders = [f"nc:{self.char_order}", f"nw:{self.word_order}"]
        return [f"case:{case}", "eff:yes", *orders, f"space:{yes_no(self.whitespace)}"]

    def count(self, gold: Any, outputs: Sequence[Any]) -> Sequence[Counts]:
        return count_in_batches(self._count, gold, outputs, self.title)

    def _count(self, batch: Batch) -> NDArray[np.int32]:
        codes = code_points([text.lower() for text in batch.texts] if self.lowercase else batch.texts)
        parts = [_ngram_counts(batch, codes if self.whitespace else without_spaces(codes), self.char_order)]
        if self.word_order:
            words = word_numbers(detach_punctuation(codes), batch.width)
            parts.append(_ngram_counts(batch, words, self.word_order))
        counts = np.concatenate(parts, axis=-1).reshape(*batch.present.shape, batch.outputs, -1)
        if batch.references == 1:
            return counts[:, 0]
        # Each output keeps the reference that it scores best on, the first of equals.
        best = np.where(batch.present[..., None], self.score(counts.astype(np.float64)), -1).argmax(axis=1)
        return np.take_along_axis(counts, best[:, None, :, None], axis=1)[:, 0]

    def score(self, sums: Floats) -> Floats:
        return self._rates(sums)[0, ...]

    def details(self, sums: Floats) -> Json:
        _, precision, recall = self._rates(sums).tolist()
        return {"precision": precision, "recall": recall}

    def _rates(self, sums: Floats) -> Floats:
        """F, precision and recall, along a new first axis."""
        *shape, width = np.shape(sums)
        columns = np.ascontiguousarray(np.reshape(sums, (-1, width)).T, np.float64)
        return mean_f_scores(columns, self.beta).reshape(3, *shape)


def _ngram_counts(batch: Batch, rows: Rows, order: int) -> NDArray[np.int32]:
    """Matches, reference n-grams and output n-grams, as [items, references, outputs, 3, order]."""
    matches = clipped_matches(rows, batch.references, batch.outputs, order, pooled=False)
    references, outputs = (ngram_totals(lengths, order) for lengths in batch.lengths(rows))
    counts = np.empty((*matches.shape[:-1], 3, order), np.int32)
    counts[..., 0, :] = matches
    counts[..., 1, :] = references[:, :, None]
    # An output isn't blamed for n-grams of an order that its reference is too short to have.
    counts[..., 2, :] = outputs[:, None] * (references[:, :, None] > 0)
    return counts
