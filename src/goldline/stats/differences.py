"""The difference between two rows: its interval, its p, and the gap that could be detected."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from goldline.report import BOOTSTRAP_ALONE, Comparison
from goldline.stats import intervals, resampling
from goldline.stats.config import InferenceConfig
from goldline.stats.distributions import NORMAL, t_critical, t_tail
from goldline.stats.estimates import Estimate, Estimator, standard_error
from goldline.stats.intervals import Margins

POWER = 0.8


def can_be_significant(units: int, alpha: float) -> bool:
    """Whether any outputs could: n units can be swapped in 2**n ways, two of them the observed."""
    return units > 60 or 2.0 ** (1 - units) <= alpha


def detectable(half_width: float, units: int, alpha: float) -> float | None:
    """The true gap that one test finds with 80% power, given its interval's half width."""
    if not can_be_significant(units, alpha) or half_width <= 0:
        return None
    return half_width * (1 + t_critical(2 * (1 - POWER), units - 1) / t_critical(alpha, units - 1))


def compare(
    estimator: Estimator,
    estimates: Mapping[str, Estimate],
    pairs: Sequence[tuple[str, str]],
    plan: InferenceConfig,
    draws: int,
    partial: Collection[str] = (),
) -> list[Comparison]:
    """Each pair on its own: ``p_adjusted`` is still ``p``.

    Swapping would hide how few items a ``partial`` row has, so its tests are by the bootstrap.
    """
    whole = {name for name, entry in estimates.items() if len(entry.outputs) == 1 and name not in partial}
    single = [pair for pair in pairs if whole.issuperset(pair)]
    swapped: dict[tuple[str, str], float] = {}
    if single and (plan.test == "randomization" or estimator.pool.size < BOOTSTRAP_ALONE):
        outputs = [(estimates[a].outputs[0], estimates[b].outputs[0]) for a, b in single]
        p_values = resampling.randomization(estimator.metric, estimator.pool, outputs, plan, draws)
        swapped = dict(zip(single, p_values, strict=True))
    found = [_compare(estimator, pair, estimates, swapped.get(pair), plan) for pair in pairs]
    return [
        _held_to_interval(one, plan.alpha) if one.a in partial or one.b in partial else one for one in found
    ]


def _held_to_interval(pair: Comparison, alpha: float) -> Comparison:
    """On a few items the bootstrap rejects too often, so p is at least what the interval implies."""
    if pair.p is None or not pair.difference or pair.low is None or pair.high is None:
        return pair
    arm = pair.difference - pair.low if pair.difference > 0 else pair.high - pair.difference
    implied = 2 * NORMAL.cdf(NORMAL.inv_cdf(alpha / 2) * abs(pair.difference) / arm) if arm > 0 else 0.0
    p = max(pair.p, implied)
    return replace(pair, p=p, p_adjusted=p, significant=p <= alpha)


def _compare(
    estimator: Estimator,
    pair: tuple[str, str],
    estimates: Mapping[str, Estimate],
    p: float | None,
    plan: InferenceConfig,
) -> Comparison:
    a, b = estimates[pair[0]], estimates[pair[1]]
    size, alpha = estimator.pool.size, plan.alpha
    difference, draws = a.value - b.value, a.draws - b.draws
    variance = estimator.variance(a.left_out - b.left_out)
    reach = _reach(estimator, a, b, variance)
    tied = abs(difference) <= resampling.TIE * max(abs(a.value), abs(b.value))
    if len(a.outputs) > 1 or len(b.outputs) > 1:
        error, df = standard_error(variance, size, [a.runs, b.runs])
        p = 1.0 if tied else t_tail(difference / error, df) if error else _all_agree(size)
        reach = reach and reach.cover(intervals.even(t_critical(alpha, df) * error))
    elif p is None or plan.test == "bootstrap":
        p = 1.0 if tied else max(p or 0, resampling.paired_bootstrap(difference, draws, size, plan))
    if p < 1 and estimator.pool.size <= 60:
        p = max(p, _all_agree(size))  # No test can be surer than the sign of every unit.
    half_width = reach.half_width if reach else t_critical(alpha, size - 1) * math.sqrt(variance)
    if variance == 0 and a.reach and b.reach:  # Equal outputs say nothing about how others would vary.
        half_width = max(half_width, math.hypot(a.reach.half_width, b.reach.half_width))
    span = estimator.metric.bounds[1] - estimator.metric.bounds[0]
    return Comparison(
        *pair,
        metric=estimator.metric.name,
        difference=difference,
        low=max(-span, difference - reach.below) if reach else None,
        high=min(span, difference + reach.above) if reach else None,
        p=p,
        p_adjusted=p,
        significant=p <= alpha,
        detectable=detectable(half_width, size, alpha),
    )


def _all_agree(units: int) -> float:
    """The two-sided chance that every unit favours the same side."""
    return 2.0 ** (1 - min(units, 1000))


def _reach(estimator: Estimator, a: Estimate, b: Estimate, variance: float) -> Margins | None:
    if a.reach is None or b.reach is None:
        return None
    size, alpha = estimator.pool.size, estimator.alpha
    if not estimator.allows_for_unseen:
        return intervals.guarded(a.value - b.value, a.draws - b.draws, variance, size, alpha)
    reach = intervals.even(t_critical(alpha, size - 1) * math.sqrt(variance))
    # Over several runs a share needs no more, but label averages keep their bias, and costs their skew.
    if len(a.outputs) == len(b.outputs) == 1 or not estimator.is_share:
        reach = reach.cover(intervals.combined(a.reach, b.reach, intervals.correlation(a.draws, b.draws)))
    if a.trials and b.trials:  # Outputs that never disagree on n tries could still differ by this much.
        square = NORMAL.inv_cdf(1 - alpha / 2) ** 2
        reach = reach.cover(intervals.even(100 * square / (square + max(a.trials, b.trials))))
    return reach
