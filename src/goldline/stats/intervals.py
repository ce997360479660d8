"""Interval methods, as how far below and above a value the interval reaches."""

import math
from typing import NamedTuple

import numpy as np

from goldline.counts import Floats, Ints
from goldline.stats.distributions import NORMAL, t_critical


class Margins(NamedTuple):
    below: float
    above: float

    def cover(self, other: "Margins") -> "Margins":
        """The least that holds both."""
        return Margins(max(self.below, other.below), max(self.above, other.above))

    @property
    def half_width(self) -> float:
        return (self.below + self.above) / 2


def even(distance: float) -> Margins:
    return Margins(distance, distance)


def jackknife_variances(left_out: Floats, repeats: Ints) -> Floats:
    """Each row's part of the jackknife variance, from the scores with one unit left out."""
    weights = np.where(np.isfinite(left_out), repeats, 0)
    count = weights.sum()
    if count < 2:
        return np.zeros(len(left_out))
    scores = np.where(weights > 0, left_out, 0.0)
    mean = (weights * scores).sum() / count
    return np.asarray(weights * (scores - mean) ** 2 * (count - 1) / count)


def percentile(value: float, lower: Floats, upper: Floats, tail: float) -> Margins:
    """From the ``tail`` quantile of the ``lower`` draws to its mirror in the ``upper`` ones."""
    lower, upper = np.sort(lower[np.isfinite(lower)]), np.sort(upper[np.isfinite(upper)])
    if not len(lower) or not len(upper):
        return even(0.0)
    low = lower[max(0, int(tail * (len(lower) + 1)) - 1)]
    high = upper[-max(1, int(tail * (len(upper) + 1)))]
    return Margins(max(0.0, float(value - low)), max(0.0, float(high - value)))


def normal(value: float, lower: Floats, upper: Floats, alpha: float) -> Margins:
    """Like ``percentile`` for draws known to be normal, of which far fewer then settle the ends."""
    arm = t_critical(alpha, len(lower) - 1) * math.sqrt(1 + 1 / len(lower))
    low, high = lower.mean() - arm * lower.std(ddof=1), upper.mean() + arm * upper.std(ddof=1)
    return Margins(max(0.0, float(value - low)), max(0.0, float(high - value)))


def guarded(value: float, draws: Floats, variance: float, units: int, alpha: float) -> Margins:
    """On both sides, the longest arm of the expanded percentile and the jackknife t intervals.

    With few uneven documents a sample's skew often has the wrong sign, and each of the two
    methods misses in cases where the other holds. Taking the longest arm repairs both.
    """
    t = t_critical(alpha, units - 1)
    expanded = percentile(value, draws, draws, NORMAL.cdf(-math.sqrt(units / (units - 1)) * t))
    return even(max(*expanded, t * math.sqrt(variance)))


def wilson(percent: float, trials: float, alpha: float) -> Margins:
    """Wilson's score interval of a percentage."""
    share, spread = percent / 100, NORMAL.inv_cdf(1 - alpha / 2) ** 2 / trials
    centre = (share + spread / 2) / (1 + spread)
    half = math.sqrt(max(0.0, spread * share * (1 - share)) + spread**2 / 4) / (1 + spread)
    return Margins(max(0.0, 100 * (share - centre + half)), max(0.0, 100 * (centre + half - share)))


def bounded(
    value: float, variance: float, items: float, bounds: tuple[float, float], alpha: float
) -> Margins:
    """Wilson's interval for a mean of values within ``bounds``; ``variance`` is that of one value.

    Each end is the mean that the test set would just fail to reject if the items that it lacks
    lay at that bound. So a dear error that was never seen still counts.
    """
    spread = NORMAL.inv_cdf(1 - alpha / 2) ** 2 / items

    def arm(room: float) -> float:
        if room <= 0:
            return 0.0
        half = spread * (room - variance / room) / 2
        return (half + math.sqrt(half**2 + (1 + spread) * spread * variance)) / (1 + spread)

    return Margins(arm(value - bounds[0]), arm(bounds[1] - value))


def combined(a: Margins, b: Margins, correlation: float) -> Margins:
    """The reach of a minus b from the reaches of both (Newcombe's square-and-add)."""

    def arm(first: float, second: float) -> float:
        return math.sqrt(max(0.0, first**2 + second**2 - 2 * correlation * first * second))

    return Margins(arm(a.below, b.above), arm(a.above, b.below))


def correlation(a: Floats, b: Floats) -> float:
    """Pearson's r over the draws where both are defined; 0 if either is constant."""
    both = np.isfinite(a) & np.isfinite(b)
    if both.sum() < 2:
        return 0.0
    a, b = a[both] - a[both].mean(), b[both] - b[both].mean()
    scale = math.sqrt((a * a).sum() * (b * b).sum())
    return float((a * b).sum() / scale) if scale > 1e-18 else 0.0
