"""The macro average over test sets, in which each set has the same weight, with its interval and tests.

The sets are fixed, so only the sampling error within each counts. Their intervals are combined by the
method of variance estimates recovery (MOVER): on each side, the margin of the mean of K sets is
sqrt(sum of the squared margins) / K. That keeps each set's own interval method and its skew.
"""

import math
from collections.abc import Mapping, Sequence
from statistics import fmean

from goldline.frozen import frozen
from goldline.report import Comparison, Score
from goldline.stats.compare import Pair
from goldline.stats.distributions import t_critical, t_tail

#: Groups of the positions of sets that may share their items. Errors within a group are taken to be
#: perfectly correlated, so their margins add up before they are squared.
DependentSets = Sequence[Sequence[int]]


@frozen
class MacroEstimator:
    """Estimates mean scores and mean differences from those on each test set.

    ``set_scores`` and ``set_tests`` hold one entry for each set. ``units`` is the fewest units in any set.
    """

    set_scores: Mapping[str, Sequence[Score]]
    set_tests: Mapping[Pair, Sequence[Comparison]]
    dependent: DependentSets
    units: int
    alpha: float

    def scores(self) -> dict[str, Score]:
        return {name: mean_score(scores, self._dependent(name)) for name, scores in self.set_scores.items()}

    def differences(self, pairs: Sequence[Pair]) -> list[Comparison]:
        return [
            mean_difference(self.set_tests[pair], self._dependent(*pair), self.alpha, self._df(pair))
            for pair in pairs
        ]

    def degrees(self, pair: Pair) -> float:
        return self._df(pair)

    def _dependent(self, *names: str) -> DependentSets:
        """One trained model may have made a run's outputs on every set, which makes all sets dependent."""
        if any(score.runs for name in names for score in self.set_scores[name]):
            return [range(len(self.set_scores[names[0]]))]
        return self.dependent

    def _df(self, pair: Pair) -> int:
        """Conservative degrees of freedom: those of the fewest units or runs in any set."""
        runs = [len(score.runs) for name in pair for score in self.set_scores[name] if score.runs]
        return max(1, min([self.units, *runs]) - 1)


def mean_score(scores: Sequence[Score], dependent: DependentSets) -> Score:
    """The mean of one score for each set. It has a value or an interval only if all of them do."""
    known = [score.value for score in scores if score.value is not None]
    if len(known) < len(scores):
        return Score(None)
    mean = fmean(known)
    below = [value - s.low for value, s in zip(known, scores, strict=True) if s.low is not None]
    above = [s.high - value for value, s in zip(known, scores, strict=True) if s.high is not None]
    if min(len(below), len(above)) < len(scores):
        return Score(mean)
    return Score(mean, mean - _combined_margin(below, dependent), mean + _combined_margin(above, dependent))


def mean_difference(
    pairs: Sequence[Comparison], dependent: DependentSets, alpha: float, df: int
) -> Comparison:
    """One pair's mean difference. Its p is under ``alpha`` exactly when its interval excludes zero."""
    mean = mean_score([Score(pair.difference, pair.low, pair.high) for pair in pairs], dependent)
    p = None
    if mean.value is not None and mean.low is not None and mean.high is not None:
        margin = mean.value - mean.low if mean.value > 0 else mean.high - mean.value
        if mean.value == 0:
            p = 1.0
        elif margin > 0:
            p = t_tail(mean.value / margin * t_critical(alpha, df), df)
    first = pairs[0]
    return Comparison(
        first.a, first.b, first.metric, mean.value, mean.low, mean.high, p, p, p is not None and p <= alpha
    )


def _combined_margin(margins: Sequence[float], dependent: DependentSets) -> float:
    return math.hypot(*(sum(margins[at] for at in group) for group in dependent)) / len(margins)
