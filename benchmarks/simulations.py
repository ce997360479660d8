"""Repeated experiments with a known truth: how often intervals cover, and tests reject.

The calibration study runs them at full size, and the tests at a small one.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from goldline.counts import Counts, Floats
from goldline.metrics import MCC, Accuracy, BalancedAccuracy, Cost, EntityF1, FScore
from goldline.metrics.base import Metric, statistics_many
from goldline.report import Notices
from goldline.stats.compare import MetricResults
from goldline.stats.config import InferenceConfig
from goldline.stats.distributions import NORMAL
from goldline.stats.inference import infer
from goldline.stats.units import units_of

#: Missing the second label costs 20, and any other error 1.
_COST = Cost(costs={(1, 0): 20})


def _infer(
    metric: Metric, rows: Mapping[str, Sequence[Counts]], config: InferenceConfig, **pairs: object
) -> MetricResults:
    size = next(iter(rows.values()))[0].shape[0]
    return infer(metric, rows, units_of(None, size, "unit"), config, Notices(), **pairs)


class Coverage(NamedTuple):
    """The percentage of intervals that cover, and their mean width over the true spread.

    The true spread is 2 z times the standard deviation of the score over the trials.
    """

    percent: float
    width: float


def document_coverage(
    metric: Metric, documents: Mapping[str, Floats], size: int, trials: int
) -> dict[str, Coverage]:
    """Test sets of ``size`` documents are drawn with replacement; the truth is the score on all."""
    generator = np.random.default_rng(size)
    scores: dict[str, list[tuple[float, ...]]] = {name: [] for name in documents}
    for trial in range(trials):
        picks = generator.integers(0, len(next(iter(documents.values()))), size)
        rows = {name: [table[picks]] for name, table in documents.items()}
        for name, score in _infer(metric, rows, InferenceConfig(seed=trial)).scores.items():
            scores[name].append((score.low, score.value, score.high))
    found = {}
    for name, table in documents.items():
        truth, (low, value, high) = metric.score(table.sum(axis=0)), np.transpose(scores[name])
        spread = 2 * NORMAL.inv_cdf(0.975) * value.std(ddof=1)
        found[name] = Coverage(100 * np.mean((low <= truth) & (truth <= high)), np.mean(high - low) / spread)
    return found


def document_power(metric: Metric, a: Floats, b: Floats, size: int, test: str, trials: int) -> float:
    """How often ``size`` documents, drawn with replacement, show the truly better of two systems to be so."""
    generator = np.random.default_rng(size)
    truth = metric.score(a.sum(axis=0)) - metric.score(b.sum(axis=0))
    found = 0
    for trial in range(trials):
        picks = generator.integers(0, len(a), size)
        config = InferenceConfig(resamples=999, seed=trial, test=test)
        [pair] = _infer(metric, {"a": [a[picks]], "b": [b[picks]]}, config, family=[("a", "b")]).comparisons
        found += pair.significant and pair.difference * truth > 0
    return 100 * found / trials


def swapped_rejections(metric: Metric, a: Floats, b: Floats, size: int, test: str, trials: int) -> float:
    """False positives when ``size`` documents of two systems are swapped at random."""
    generator = np.random.default_rng(size)
    rejected = 0
    for trial in range(trials):
        picks = generator.permutation(len(a))[:size]
        swap = generator.random((size, 1)) < 0.5
        rows = {"a": [np.where(swap, a[picks], b[picks])], "b": [np.where(swap, b[picks], a[picks])]}
        found = _infer(
            metric, rows, InferenceConfig(resamples=999, seed=trial, test=test), family=[("a", "b")]
        )
        rejected += found.comparisons[0].significant
    return 100 * rejected / trials


def confusion(shares: Sequence[float], recall: float, rarest_recall: float | None = None) -> Floats:
    """A population's confusion matrix; errors go to the other labels in proportion to their size."""
    sizes = np.array(shares) / np.sum(shares)
    recalls = np.append(np.full(len(sizes) - 1, recall), recall if rarest_recall is None else rarest_recall)
    errors = sizes * (1 - np.eye(len(sizes)))
    errors *= ((1 - recalls) / errors.sum(axis=1))[:, None]
    return sizes[:, None] * (errors + np.diag(recalls))


def _truth(metric_name: str, population: Floats) -> tuple[Metric, float]:
    hits, gold, predicted = np.diag(population), population.sum(axis=1), population.sum(axis=0)
    spread = np.sqrt((1 - gold @ gold) * (1 - predicted @ predicted))
    return {
        "accuracy": (Accuracy(), 100 * hits.sum()),
        "macro-f1": (FScore(), 100 * np.mean(2 * hits / (gold + predicted))),
        "balanced-accuracy": (BalancedAccuracy(), 100 * np.mean(hits / gold)),
        "mcc": (MCC(), (hits.sum() - gold @ predicted) / spread),
        "cost": (_COST, 1 - hits.sum() + 19 * population[1, 0]),
    }[metric_name]


def label_coverage(
    metric_name: str, population: Floats, size: int, trials: int, group: int = 1
) -> tuple[float, float]:
    """The share of intervals that cover among those given, and the share that were withheld.

    Items come in groups of ``group`` that share their gold label.
    """
    metric, truth = _truth(metric_name, population)
    shares = population.sum(axis=1)
    # With each row's running chances set end to end, one search draws every item's answer.
    ladder = (np.cumsum(population / shares[:, None], axis=1) + np.arange(len(shares))[:, None]).ravel()
    units = units_of([str(at // group) for at in range(size)] if group > 1 else None, size, "item")
    generator = np.random.default_rng(size)
    covered = given = 0
    for trial in range(trials):
        gold = np.repeat(generator.choice(len(shares), size // group, p=shares), group)
        output = np.searchsorted(ladder, gold + generator.random(size)) % len(shares)
        rows = {"a": statistics_many(metric, gold, [output])}
        score = infer(metric, rows, units, InferenceConfig(seed=trial), Notices()).scores["a"]
        if score.low is not None:
            given += 1
            covered += score.low <= truth <= score.high
    return 100 * covered / given if given else float("nan"), 100 * (1 - given / trials)


def entity_coverage(recall: float, size: int, trials: int) -> float:
    """Entity F1 on ``size`` sentences with one entity on average; half the misses are wrong answers."""
    generator = np.random.default_rng(size)
    truth = 200 * recall / (1 + recall + (1 - recall) / 2)
    covered = []
    for trial in range(trials):
        gold = generator.poisson(1, size)
        hits = generator.binomial(gold, recall)
        counts = np.column_stack([hits, hits, hits + generator.binomial(gold - hits, 0.5), gold])
        score = _infer(EntityF1(), {"a": [counts]}, InferenceConfig(seed=trial)).scores["a"]
        if score.low is not None:
            covered.append(score.low <= truth <= score.high)
    return 100 * float(np.mean(covered))


def run_rejections(runs: int, seed_sd: float, size: int, trials: int) -> float:
    """False positives for two equal methods whose accuracy varies by ``seed_sd`` points from run to run."""
    generator = np.random.default_rng(runs)
    metric = Accuracy()

    def method(ease: Floats) -> list[Counts]:
        shifts = generator.normal(0, seed_sd / 100, runs)
        return [np.column_stack([generator.random(size) < ease + shift, np.ones(size)]) for shift in shifts]

    rejected = 0
    for trial in range(trials):
        ease = generator.choice([0.05, 0.6, 0.95], size, p=[0.1, 0.1, 0.8])
        rows = {"a": method(ease), "b": method(ease)}
        found = _infer(metric, rows, InferenceConfig(resamples=199, seed=trial), family=[("a", "b")])
        rejected += found.comparisons[0].significant
    return 100 * rejected / trials
