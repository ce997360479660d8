"""The mean over test sets, each counting alike, with its interval and tests.

The sets are fixed, so only chance within each counts. Their intervals are combined arm by arm
(MOVER, variance estimates recovery), which keeps each set's own method and its skew.
"""

import math
from collections.abc import Sequence
from statistics import fmean

from goldline.report import Comparison, Score
from goldline.stats.distributions import t_critical, t_tail

#: Positions of sets that may share their items. Their errors are taken to move fully together.
DependentSets = Sequence[Sequence[int]]


def mean_score(scores: Sequence[Score], kin: DependentSets) -> Score:
    known = [score.value for score in scores if score.value is not None]
    if len(known) < len(scores):
        return Score(None)
    mean = fmean(known)
    below = [value - s.low for value, s in zip(known, scores, strict=True) if s.low is not None]
    above = [s.high - value for value, s in zip(known, scores, strict=True) if s.high is not None]
    if min(len(below), len(above)) < len(scores):
        return Score(mean)
    return Score(mean, mean - _arm(below, kin), mean + _arm(above, kin))


def mean_difference(pairs: Sequence[Comparison], kin: DependentSets, alpha: float, df: int) -> Comparison:
    """One pair's mean difference. Its p is under ``alpha`` just when its interval excludes zero."""
    mean = mean_score([Score(pair.difference, pair.low, pair.high) for pair in pairs], kin)
    p = None
    if mean.value is not None and mean.low is not None and mean.high is not None:
        arm = mean.value - mean.low if mean.value > 0 else mean.high - mean.value
        if mean.value == 0:
            p = 1.0
        elif arm > 0:
            p = t_tail(mean.value / arm * t_critical(alpha, df), df)
    first = pairs[0]
    return Comparison(
        first.a, first.b, first.metric, mean.value, mean.low, mean.high, p, p, p is not None and p <= alpha
    )


def _arm(arms: Sequence[float], kin: DependentSets) -> float:
    return math.hypot(*(sum(arms[at] for at in family) for family in kin)) / len(arms)
