"""Translation edit rate (Snover et al. 2006) as sacrebleu computes it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from goldline.counts import Counts, Floats, ratio
from goldline.kernels.ter_shifts import count_edits
from goldline.kernels.texts import code_points, word_numbers
from goldline.metrics.base import FullMetric
from goldline.metrics.batches import (
    Batch,
    check_flags,
    count_in_batches,
    refuse_long,
    sacrebleu_settings,
    yes_no,
)
from goldline.report import Json

#: Five hours of speech. The table of where each word occurs grows with the square of this.
MAX_WORDS = 50_000
_PUNCTUATION = str.maketrans("", "", '.,?:;!"()')


def ter_texts(texts: list[str], *, case_sensitive: bool, no_punct: bool) -> list[str]:
    """The texts whose words TER compares."""
    cased = texts if case_sensitive else [text.lower() for text in texts]
    return [text.translate(_PUNCTUATION) for text in cased] if no_punct else cased


@dataclass(frozen=True, kw_only=True)
class TER(FullMetric):
    """Edits for every 100 reference words, where moving a run of words is one edit.

    Case is ignored unless ``case_sensitive``; ``no_punct`` deletes ``.,?:;!"()`` first.
    """

    case_sensitive: bool = False
    no_punct: bool = False

    higher_is_better = False
    bounds = (0.0, math.inf)
    decomposes = True

    def __post_init__(self) -> None:
        check_flags(self, "case_sensitive", "no_punct")

    @property
    def name(self) -> str:
        return "ter"

    @property
    def title(self) -> str:
        return "TER"

    @property
    def signature(self) -> str:
        return "|".join([self.name, *self._settings()])

    def sacrebleu_signature(self, gold: Any) -> str | None:
        case, punctuation = self._settings()
        return sacrebleu_settings(gold, case, "tok:tercom", "norm:no", punctuation, "asian:no")

    def _settings(self) -> list[str]:
        return [f"case:{'mixed' if self.case_sensitive else 'lc'}", f"punct:{yes_no(not self.no_punct)}"]

    def count(self, gold: Any, outputs: Sequence[Any]) -> Sequence[Counts]:
        return count_in_batches(self._count, gold, outputs, self.title)

    def _count(self, batch: Batch) -> Floats:
        texts = ter_texts(batch.texts, case_sensitive=self.case_sensitive, no_punct=self.no_punct)
        words = word_numbers(code_points(texts), batch.width)
        sizes = words.lengths.reshape(-1, batch.width)
        refuse_long(sizes, MAX_WORDS, "words", self.title, references=batch.references, first=batch.first)
        edits = count_edits(words, batch.references, batch.outputs)
        fewest = np.where(batch.present[..., None], edits, np.inf).min(axis=1)
        mean_length = batch.lengths(words)[0].sum(axis=1) / batch.present.sum(axis=1)
        return np.stack(np.broadcast_arrays(fewest, mean_length[:, None]), axis=2)

    def score(self, sums: Floats) -> Floats:
        edits, length = sums[..., 0], sums[..., 1]
        return np.where(length > 0, 100 * ratio(edits, length), 100.0 * (edits > 0))

    def details(self, sums: Floats) -> Json:
        return {"edits": float(sums[0]), "reference_length": float(sums[1])}
