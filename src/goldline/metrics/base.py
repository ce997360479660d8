"""What a metric is: counts for each item, and a score of their sums."""

import dataclasses
import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from goldline.counts import Counts, Floats, SparseCounts, dense, ratio, total
from goldline.errors import InputError
from goldline.frozen import frozen
from goldline.report import Json


class Metric(ABC):
    """Subclass this, best as a frozen dataclass, and ``score`` adds intervals and tests.

    ``gold`` and ``output`` hold one entry an item: a text, a label or a sequence of tags.
    With several references ``gold`` is a ``References`` whose ``parts`` are such sequences.
    """

    higher_is_better: bool = True

    @property
    def name(self) -> str:
        """The metric's key in a report."""
        return type(self).__name__.lower()

    @property
    def signature(self) -> str:
        """The name and every setting that can change the score."""
        keys: list[str] = []
        if dataclasses.is_dataclass(self):
            keys = [entry.name for entry in dataclasses.fields(self)]
        return "|".join([self.name, *(f"{key}:{getattr(self, key)}" for key in keys)])

    @abstractmethod
    def statistics(self, gold: Any, output: Any) -> ArrayLike:
        """An [items, k] array of numbers that can be summed over items."""

    @abstractmethod
    def score(self, sums: Floats) -> Floats:
        """Scores of summed statistics, [..., k] to [...]; NaN where undefined."""

    def __call__(self, gold: Any, output: Any) -> float:
        """The bare score of one output; NaN where undefined."""
        return float(self.score(total(full(self).count(gold, [output])[0])))


class FullMetric(Metric):
    """A metric with all that a report can use. Built-in metrics are these; it isn't public."""

    #: The lowest and highest possible score; intervals stay inside.
    bounds: tuple[float, float] = (0.0, 100.0)
    #: Whether the columns have the per-label layout of ``goldline.counts``.
    per_label: bool = False
    #: Whether a ``per_label`` score pools its labels' counts, so that rare labels don't bias it.
    pools_labels: bool = False
    #: Whether the columns are a sum of values within ``bounds``, and their number.
    bounded_mean: bool = False
    #: Whether taking the best candidate for each item gives the best corpus score.
    decomposes: bool = False
    #: Finishes the sentence "The score is undefined because ...".
    undefined_when: str = "it divides zero by zero"

    @property
    def title(self) -> str:
        """The name as papers print it."""
        return self.name

    @abstractmethod
    def count(self, gold: Any, outputs: Sequence[Any]) -> Sequence[Counts]:
        """Statistics of several outputs, with the gold data prepared once and columns shared.

        It takes data as a user would pass it, and refuses wrong shapes with ``InputError``.
        """

    def statistics(self, gold: Any, output: Any) -> ArrayLike:
        counts = self.count(gold, [output])[0]
        return dense(counts) if isinstance(counts, SparseCounts) else counts

    def labels(self, gold: Any, outputs: Sequence[Any]) -> Sequence[str]:
        """For a ``per_label`` metric, the labels behind the columns that ``count`` gives."""
        raise NotImplementedError

    def item_scores(self, rows: Floats) -> Floats:
        """Scores of single items, where those differ from a corpus of one (sentence BLEU)."""
        return self.score(rows)

    def trials(self, sums: Floats) -> Floats | None:
        """For a score that is a percentage of successes, the number of tries behind it."""
        return None

    def details(self, sums: Floats) -> Json:
        """Parts of one score worth keeping, such as WER's substitutions."""
        return {}

    def sacrebleu_signature(self, gold: Any) -> str | None:
        """The sacrebleu setting that gives the same number on this gold data, if any."""
        return None


class UserMetric(FullMetric):
    """A user's ``Metric``, with checks on the shapes that it returns."""

    bounds = (-math.inf, math.inf)

    def __init__(self, metric: Metric) -> None:
        self._metric = metric
        self.higher_is_better = bool(metric.higher_is_better)

    @property
    def name(self) -> str:
        return self._metric.name

    @property
    def signature(self) -> str:
        return self._metric.signature

    def count(self, gold: Any, outputs: Sequence[Any]) -> Sequence[Counts]:
        tables = [np.asarray(self._metric.statistics(gold, output), dtype=np.float64) for output in outputs]
        for table, output in zip(tables, outputs, strict=True):
            if table.ndim != 2 or table.shape != (len(output), tables[0].shape[-1]):
                raise InputError(
                    f"{self.name}.statistics returned the shape {table.shape} for {len(output)} items.",
                    "Return one row an item, with the same columns for every output.",
                )
            if not np.isfinite(table).all():
                raise InputError(f"{self.name}.statistics returned NaN or infinity.", "Return finite counts.")
        return tables

    def score(self, sums: Floats) -> Floats:
        with np.errstate(divide="ignore", invalid="ignore"):
            scores = np.asarray(self._metric.score(sums), dtype=np.float64)
        if scores.shape != sums.shape[:-1]:
            raise InputError(
                f"{self.name}.score turned sums of shape {sums.shape} into shape {scores.shape}.",
                "Index the last axis, as in sums[..., 0] / sums[..., 1].",
            )
        return scores


def full(metric: Metric) -> FullMetric:
    return metric if isinstance(metric, FullMetric) else UserMetric(metric)


# The mean of per-item scores, for those that a model or another tool has computed.


@frozen
class ImportedMean(FullMetric):
    """An output is the per-item scores themselves."""

    key: str
    higher_is_better: bool = True
    bounds = (-math.inf, math.inf)

    @property
    def name(self) -> str:
        return self.key

    @property
    def signature(self) -> str:
        return f"{self.key}|mean of imported item scores"

    def count(self, gold: Any, outputs: Sequence[Any]) -> Sequence[Counts]:
        return [np.column_stack([scores, np.ones(len(scores))]) for scores in outputs]

    def score(self, sums: Floats) -> Floats:
        return ratio(sums[..., 0], sums[..., 1])
