"""Each system's score with its uncertainty, by the interval method that suits the metric."""

import math
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from goldline.counts import Floats, by_label
from goldline.frozen import frozen
from goldline.stats import intervals, resampling
from goldline.stats.config import InferenceConfig, Scorer
from goldline.stats.distributions import NORMAL, t_critical
from goldline.stats.intervals import Margins
from goldline.stats.resampling import Pool

# Uncertainty when a system is several runs: both the units and the runs are samples.


class RunVariance(NamedTuple):
    """What resampling one system's runs adds to the variance of its mean.

    ``between`` is the variance of the mean over runs, on this test set. Part of it, ``shared``,
    is the runs' item-by-item noise, which resampling the units has counted already.
    """

    between: float
    shared: float
    runs: int


def run_variance(values: Floats, draws: Floats) -> RunVariance:
    """From the [runs] scores and their [runs, draws] bootstrap scores."""
    runs = len(values)
    if runs < 2:
        return RunVariance(0.0, 0.0, runs)
    defined = draws[:, np.isfinite(draws).all(axis=0)]
    noise = (defined - defined.mean(axis=0)).var(axis=1).sum() / (runs - 1) if defined.size else 0.0
    return RunVariance(float(values.var(ddof=1)) / runs, float(noise) / runs, runs)


def standard_error(over_units: float, units: int, over_runs: Sequence[RunVariance]) -> tuple[float, float]:
    """The standard error from both sources, with its degrees of freedom (Welch-Satterthwaite)."""
    several = [part for part in over_runs if part.runs > 1]
    variance = over_units + max(0.0, sum(part.between - part.shared for part in several))
    doubt = over_units**2 / (units - 1) + sum(part.between**2 / (part.runs - 1) for part in several)
    fewest = min(units - 1, *(part.runs - 1 for part in several))
    return math.sqrt(variance), max(fewest, variance**2 / doubt) if doubt else fewest


# Each row's score with its uncertainty, by the interval method that suits the metric.

#: An average over labels has no interval that covers once more than MOST_RARE labels have
#: fewer than RARE gold items: labels that the test set lacks then shift it more than chance does.
RARE, MOST_RARE = 5, 15
#: An average over a thousand labels is normal, so this many draws give its mean and spread.
NORMAL_DRAWS = 48
_NUDGE = 1e-3


@frozen
class Estimate:
    """A row's mean over its runs. ``reach`` is None where the interval is withheld."""

    value: float
    outputs: range
    draws: Floats
    left_out: Floats
    runs: RunVariance
    reach: Margins | None
    trials: float | None


def _clumps(pool: Pool) -> Floats:
    """For each label, how many of its gold items come together in a group; the usual number if none."""
    _, gold, _ = by_label(pool.tables[0])
    counts, sizes = pool.total(gold), gold.sum(axis=1, keepdims=True)
    seen = counts > 0
    if not seen.any():
        return np.ones(len(counts))
    scatter = pool.total((gold - sizes * counts / counts.sum()) ** 2)[seen]
    clumps = np.maximum(1, scatter / counts[seen])
    found = np.full(len(counts), np.median(clumps))
    found[seen] = clumps
    return found


class Estimator:
    """Resamples all outputs of a pool at once, and gives the estimate of any row of them."""

    def __init__(
        self, metric: Scorer, pool: Pool, plan: InferenceConfig, draws: int, *, grouped: bool
    ) -> None:
        self.metric, self.pool, self.alpha, self.grouped = metric, pool, plan.alpha, grouped
        self.totals = pool.total(pool.tables)
        self.draws = resampling.bootstrap(metric, pool, plan, draws)
        self.is_share = not metric.per_label and metric.trials(self.totals) is not None
        self.withheld, self.label_draws = False, None
        if metric.per_label:
            _, gold, _ = by_label(self.totals[0])
            clumps = _clumps(pool) if grouped else np.ones(len(gold))
            rare = int(np.count_nonzero((gold > 0) & (gold < RARE * clumps)))
            self.withheld = rare > MOST_RARE and not metric.pools_labels
            if not self.withheld:
                self.label_draws = resampling.dirichlet(metric, pool, plan, draws, clumps)

    @property
    def method(self) -> str:
        if self.is_share or self.metric.bounded_mean:
            return "Wilson"
        return "Dirichlet" if self.metric.per_label else "bootstrap and jackknife"

    @property
    def allows_for_unseen(self) -> bool:
        """Whether intervals reach beyond what resampling shows, for errors that the test set lacks."""
        return self.is_share or self.metric.bounded_mean or self.metric.per_label

    def estimates(self, values: Mapping[str, Floats], expected: Collection[str] = ()) -> dict[str, Estimate]:
        """``values`` has each row's scores by run, in the order of the pool's outputs."""
        found, start = {}, 0
        for name, runs in values.items():
            outputs = range(start, start := start + len(runs))
            if np.isfinite(runs).all():
                found[name] = self._estimate(runs, outputs, expected=name in expected)
        return found

    def variance(self, left_out: Floats) -> float:
        return float(intervals.jackknife_variances(left_out, self.pool.repeats).sum())

    def _estimate(self, values: Floats, outputs: range, *, expected: bool) -> Estimate:
        span = slice(outputs.start, outputs.stop)
        value, draws = float(values.mean()), self.draws[span].mean(axis=0)
        left_out = self._without(span, 1.0)
        variance, size = self.variance(left_out), self.pool.size
        trials = self.metric.trials(self.totals[span].mean(axis=0)) if self.is_share else None
        if self.withheld:
            reach = None
        elif expected:  # No luck is in it, so only the make-up of the test set moves it.
            reach = intervals.guarded(value, draws, variance, size, self.alpha)
        elif self.metric.bounded_mean:
            reach = self._bounded(value, variance, float(self.totals[span.start, 1]))
        elif trials:
            reach = intervals.wilson(value, self._effective_trials(value, variance, span), self.alpha)
        elif self.label_draws is not None:
            reach = self._over_labels(value, variance, span, self.label_draws[span].mean(axis=0))
            reach = reach.cover(self._past_bias(value, draws))
        else:
            reach = intervals.guarded(value, draws, variance, size, self.alpha)
        runs = run_variance(values, self.draws[span])
        if reach is not None and len(values) > 1:
            error, df = standard_error(variance, size, [runs])
            reach = reach.cover(intervals.even(t_critical(self.alpha, df) * error))
        return Estimate(value, outputs, draws, left_out, runs, reach, float(trials) if trials else None)

    def _without(self, span: slice, amount: float) -> Floats:
        """The mean score with ``amount`` of each row taken out in turn."""
        outputs = zip(self.totals[span], self.pool.tables[span], strict=True)
        return np.asarray(
            np.mean([self.metric.score(sums - amount * rows) for sums, rows in outputs], axis=0)
        )

    def _effective_trials(self, percent: float, variance: float, span: slice) -> float:
        """So many independent tries would give the variance that the units show (Korn and Graubard)."""
        by_row = np.asarray(self.metric.trials(self.pool.tables[span].mean(axis=0)))
        trials = float((by_row * self.pool.repeats).sum())
        binomial = percent * (100 - percent)
        if by_row.max() <= 1:  # Independent tries: the delta method gives back their exact number.
            slopes = (self._without(span, -_NUDGE) - self._without(span, _NUDGE)) / (2 * _NUDGE)
            variance = float(np.nansum(self.pool.repeats * slopes**2))
            return min(trials, binomial / variance) if variance > 1e-12 and binomial > 0 else trials
        # All right or all wrong shows no variance; the worst case is that a unit's tries go together.
        worst = trials**2 / float((by_row**2 * self.pool.repeats).sum())
        if variance < 1e-12 or binomial <= 0:
            return min(trials, worst) if self.grouped or not self.pool.bucketed else trials
        active = int(self.pool.repeats[by_row > 0].sum())
        shrink = (NORMAL.inv_cdf(1 - self.alpha / 2) / t_critical(self.alpha, max(1, active - 1))) ** 2
        return min(trials, binomial / variance) * shrink

    def _bounded(self, value: float, variance: float, items: float) -> Margins:
        """Wilson's near end makes too much of one rare, dear error, and there the t interval holds."""
        reach = intervals.bounded(value, (items - 1) * variance, items, self.metric.bounds, self.alpha)
        return reach.cover(intervals.even(t_critical(self.alpha, self.pool.size - 1) * math.sqrt(variance)))

    def _past_bias(self, value: float, draws: Floats) -> Margins:
        """The upper arm of the bias-corrected normal interval.

        F is too low on small counts. Chance averages out over many labels, and this bias doesn't.
        """
        draws = draws[np.isfinite(draws)]
        if len(draws) < 2 or (bias := value - draws.mean()) <= 0:
            return intervals.even(0.0)
        return Margins(0.0, float(bias + t_critical(self.alpha, len(draws) - 1) * draws.std(ddof=1)))

    def _over_labels(self, value: float, variance: float, span: slice, draws: Floats) -> Margins:
        _, gold, _ = by_label(self.totals[span.start])
        if self.pool.bucketed and draws.shape[1] == NORMAL_DRAWS:
            reach = intervals.normal(value, draws[0], draws[1], self.alpha)
        else:
            reach = intervals.percentile(value, draws[0], draws[1], self.alpha / 2)
        if self.grouped or gold.sum() > self.pool.size:  # Dirichlet weights know no small-sample t.
            reach = reach.cover(
                intervals.even(t_critical(self.alpha, self.pool.size - 1) * math.sqrt(variance))
            )
        return reach
