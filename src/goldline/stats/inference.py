"""Scores, intervals, tests and ranks of many rows on one metric: the way into this package."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import field, replace
from statistics import median

import numpy as np

from goldline.counts import Counts, Floats, by_label, sum_by, total
from goldline.errors import listing, plural
from goldline.frozen import frozen
from goldline.report import Comparison, Notices, Score, finite
from goldline.stats import differences
from goldline.stats.compare import holm, rank_ranges
from goldline.stats.config import DEFAULT_RESAMPLES, InferenceConfig, Scorer
from goldline.stats.estimates import MOST_RARE, NORMAL_DRAWS, RARE, Estimate, Estimator
from goldline.stats.intervals import jackknife_variances
from goldline.stats.resampling import Pool, pool
from goldline.stats.units import Units

FEW_UNITS = 20
#: A score is dominated when its three weightiest units hold this share of its variance.
_DOMINANT, _DOMINANT_SHARE = 3, 0.75
#: A standard error under this share of the largest score isn't worth a warning.
_NEGLIGIBLE = 0.002
_INTERVAL_DRAWS = 2000
#: Tables wider than this, from hundreds of labels, get fewer draws unless told otherwise.
_WIDE, _WIDE_DRAWS = 1000, 1000

Pair = tuple[str, str]


@frozen
class MetricResults:
    """``interval`` names the method; ``detectable`` is the usual gap found with 80% power."""

    scores: dict[str, Score]
    comparisons: list[Comparison] = field(default_factory=list)
    interval: str | None = None
    detectable: float | None = None
    resamples: int = 0


def infer(
    metric: Scorer,
    rows: Mapping[str, Sequence[Counts]],
    units: Units,
    plan: InferenceConfig,
    notices: Notices,
    *,
    family: Sequence[Pair] = (),
    apart: Sequence[Pair] = (),
    watch: Collection[str] | None = None,
    partial: Collection[str] = (),
    expected: Collection[str] = (),
    advice: str = "Look for runaway or empty outputs with --errors.",
) -> MetricResults:
    """Score each row, given as one table of counts for each of its runs.

    The pairs in ``family`` are corrected together by Holm's method, and give the rank ranges;
    those in ``apart`` are each tested on their own. ``watch`` limits the rows that are warned of.
    ``partial`` rows have counts for only some of the items, and ``expected`` ones the mean counts
    of a random process. ``advice`` ends the warning of units that dominate a score.
    """
    values = {name: run_scores(metric, runs, units) for name, runs in rows.items()}
    scores = {name: _bare(runs) for name, runs in values.items()}
    defined = {name: runs for name, runs in values.items() if np.isfinite(runs).all()}
    if plan.resamples == 0 or not defined:
        return MetricResults(scores)
    _warn_of_few(units, plan, len(family), notices)
    if units.count < 2:
        return MetricResults(scores)

    pooled = pool([run for name in defined for run in rows[name]], units, plan)
    family, apart = ([(a, b) for a, b in pairs if a in defined and b in defined] for pairs in (family, apart))
    test_draws, interval_draws = _draws(metric, plan, pooled, len(family))
    estimator = Estimator(metric, pooled, plan, interval_draws, grouped=units.grouped)
    estimates = estimator.estimates(defined, expected)
    comparisons = differences.compare(estimator, estimates, [*family, *apart], plan, test_draws, partial)
    comparisons[: len(family)] = corrected(comparisons[: len(family)], plan.alpha)

    names = list(dict.fromkeys(name for pair in family for name in pair))
    complete = len(family) == math.comb(len(names), 2)
    ranks = rank_ranges(names, comparisons[: len(family)], higher_is_better=metric.higher_is_better)
    for name, estimate in estimates.items():
        scores[name] = _with_interval(scores[name], estimate, metric, ranks.get(name) if complete else None)

    watched = {name: entry for name, entry in estimates.items() if watch is None or name in watch}
    _warn_of_method(estimator, watched, units, notices, advice)
    if comparisons and max(1, len(family)) / (test_draws + 1) > plan.alpha:
        notices.add(
            "few-resamples",
            f"With {plural(test_draws, 'resample')}, no p can be small enough to be significant. "
            f"Use --resamples {math.ceil(2 * max(1, len(family)) / plan.alpha)} or more.",
        )
    method = estimator.method + (f", {pooled.size:,} random buckets" if pooled.bucketed else "")
    gap = _usual_gap(comparisons[: len(family)], watched, pooled.size, plan)
    return MetricResults(scores, comparisons, method, gap, test_draws)


def run_scores(metric: Scorer, runs: Sequence[Counts], units: Units) -> Floats:
    """Each run's score on the items that ``units`` keeps."""
    if units.index.min() >= 0:
        return np.array([metric.score(total(run)) for run in runs])
    kept = np.where(units.index >= 0, 0, -1)
    return np.array([metric.score(sum_by(run, kept, 1)[0]) for run in runs])


def corrected(family: Sequence[Comparison], alpha: float) -> list[Comparison]:
    """The comparisons under Holm's correction, which alone decides ``significant``."""
    return [
        replace(pair, p_adjusted=p, significant=p is not None and p <= alpha)
        for pair, p in zip(family, holm([pair.p for pair in family]), strict=True)
    ]


def _draws(metric: Scorer, plan: InferenceConfig, pooled: Pool, family: int) -> tuple[int, int]:
    """Draws for tests, and for intervals, whose ends settle much sooner than a small p."""
    wide = pooled.tables.shape[2] > _WIDE
    tests = plan.draws(family, _WIDE_DRAWS if wide else DEFAULT_RESAMPLES)
    if plan.resamples is not None or plan.test == "bootstrap":
        return tests, tests
    if pooled.bucketed and metric.per_label and not metric.pools_labels:
        _, gold, _ = by_label(pooled.total(pooled.tables[0]))
        if np.count_nonzero(gold) > _WIDE:
            return tests, NORMAL_DRAWS
    return tests, math.ceil((_WIDE_DRAWS // 2 if wide else _INTERVAL_DRAWS) * max(1, 0.025 / plan.alpha))


def _bare(runs: Floats) -> Score:
    if len(runs) == 1:
        return Score(finite(runs[0]))
    defined = np.isfinite(runs).all()
    return Score(
        float(runs.mean()) if defined else None,
        runs=tuple(finite(value) for value in runs),
        spread=float(runs.std(ddof=1)) if defined else None,
    )


def _with_interval(score: Score, estimate: Estimate, metric: Scorer, rank: tuple[int, int] | None) -> Score:
    if estimate.reach is None:
        return replace(score, rank=rank)
    value, (lowest, highest) = estimate.value, metric.bounds
    low = min(value, max(lowest, value - estimate.reach.below))
    high = max(value, min(highest, value + estimate.reach.above))
    return replace(score, low=low, high=high, rank=rank)


def _usual_gap(
    family: Sequence[Comparison], estimates: Mapping[str, Estimate], units: int, plan: InferenceConfig
) -> float | None:
    """The median over pairs; for a lone system, the gap to one as uncertain and unrelated."""
    gaps = [pair.detectable for pair in family] or [
        differences.detectable(math.sqrt(2) * estimate.reach.half_width, units, plan.alpha)
        for estimate in estimates.values()
        if estimate.reach is not None
    ]
    known = [gap for gap in gaps if gap is not None]
    return median(known) if known else None


def _warn_of_few(units: Units, plan: InferenceConfig, family: int, notices: Notices) -> None:
    if units.count >= FEW_UNITS:
        return
    if units.count < 2:
        effect = "no interval or test can be made"
    elif not differences.can_be_significant(units.count, plan.alpha):
        effect = "intervals are rough, and no difference can be significant"
    elif not differences.can_be_significant(units.count, plan.alpha / max(1, family)):
        effect = f"intervals are rough, and no p can survive the correction for {family} pairs"
    else:
        effect = "intervals are rough, and only large differences can be detected"
    notices.add(
        "few-units", f"With only {plural(units.count, units.noun)}, {effect}. Test on more {units.noun}s."
    )


def _warn_of_method(
    estimator: Estimator, estimates: Mapping[str, Estimate], units: Units, notices: Notices, advice: str
) -> None:
    title, pooled = estimator.metric.title, estimator.pool
    if estimator.withheld:
        rare = f"under {RARE} gold items" + (f" or {units.noun}s that hold them" if units.grouped else "")
        notices.add(
            "interval-withheld",
            f"{title} has no interval: more than {MOST_RARE} labels have {rare}, and no "
            "known method covers an average over so many rare labels. Tests still hold. "
            "Report accuracy or a micro average beside it, or merge the rare labels.",
        )
    # Wilson's and the Dirichlet intervals are made for single items that weigh much.
    if units.count < FEW_UNITS or pooled.merged:
        return
    if not units.grouped and estimator.allows_for_unseen:
        return
    dominated = []
    negligible = _NEGLIGIBLE * max((abs(estimate.value) for estimate in estimates.values()), default=0)
    for name, estimate in estimates.items():
        parts = np.sort(jackknife_variances(estimate.left_out, pooled.repeats))
        if math.sqrt(parts.sum()) > negligible and parts[-_DOMINANT:].sum() >= _DOMINANT_SHARE * parts.sum():
            dominated.append(name)
    if dominated:
        notices.add(
            "few-units",
            f"{_DOMINANT} of the {plural(units.count, units.noun)} dominate the {title} of "
            f"{listing(dominated)} (over {_DOMINANT_SHARE:.0%} of its variance), so the interval may be too "
            f"narrow. {advice}",
        )
