"""How closely a metric follows human ratings: Pearson's r, and pairwise ranking accuracy."""

import math

import numpy as np

from goldline.counts import Floats, Ints
from goldline.report import Score
from goldline.stats.agreement import Cells, sums
from goldline.stats.distributions import NORMAL
from goldline.stats.ratings import RatingEstimate, StandardError


def pearson(first: Floats, second: Floats) -> RatingEstimate | None:
    """Over the points where ``second`` is finite. None if a side never varies, or with under three."""
    kept = np.isfinite(second)
    first, second, size = first[kept], second[kept], int(kept.sum())
    if size < 3 or np.ptp(first) == 0 or np.ptp(second) == 0:
        return None
    x, y = ((side - side.mean()) / side.std() for side in (first, second))
    r = float(np.clip((x * y).mean(), -1, 1))
    influence = np.zeros(len(kept))
    influence[kept] = (x * y - r * (x * x + y * y) / 2) / size
    return RatingEstimate(r, influence, kept / size)


def fisher_interval(r: float, points: int, alpha: float) -> Score:
    """Fisher's interval for n independent points: tanh(atanh(r) ± z / sqrt(n - 3))."""
    return _around(r, NORMAL.inv_cdf(1 - alpha / 2) / math.sqrt(points - 3)) if points > 3 else Score(r)


def clustered_interval(r: float, error: StandardError | None, alpha: float) -> Score:
    """The interval of r from its clustered standard error, taken to Fisher's scale by the delta method."""
    return (
        _around(r, error.half_width(alpha) / (1 - r * r))
        if error and error.error and abs(r) < 1
        else Score(r)
    )


def _around(r: float, half_width: float) -> Score:
    if abs(r) > 1 - 1e-12:
        return Score(r)
    return Score(r, math.tanh(math.atanh(r) - half_width), math.tanh(math.atanh(r) + half_width))


def ordered_pairs(groups: Ints, people: Floats, metric: Floats, size: int) -> tuple[Floats, Floats]:
    """For each group, the pairs that the metric orders wrongly, and all pairs that people don't tie.

    A pair that the metric ties counts as half wrong, as a coin toss would.
    """
    cells = Cells.build(groups, np.arange(len(groups)))
    wrong, pairs = np.zeros((2, size))
    for first, second in cells.neighbours():
        a, b = cells.labels[first], cells.labels[second]
        theirs, ours = _order(people[a], people[b]), _order(metric[a], metric[b])
        wrong += sums(groups[a], np.abs(theirs) * (1 - theirs * ours) / 2, size)
        pairs += sums(groups[a], np.abs(theirs), size)
    return wrong, pairs


def _order(first: Floats, second: Floats) -> Floats:
    """Means of the same ratings, summed in another order, are still a tie."""
    return np.where(np.isclose(first, second, rtol=1e-12, atol=0), 0.0, np.sign(first - second))
