"""Intervals and tests over cross-validation folds: the corrected resampled t-test.

Folds share training data, so their scores vary less than independent runs would. Nadeau and Bengio (2003)
therefore add the ratio of test to training size to the 1/K of the usual variance. For K folds whose
scores have the variance s², the variance of the mean is s² (1/K + 1/(K - 1)).
"""

import math
from collections.abc import Collection, Mapping, Sequence

from goldline.counts import Floats
from goldline.frozen import frozen
from goldline.metrics.base import Metric, traits
from goldline.report import Comparison, Score, finite
from goldline.stats.compare import POWER, Pair
from goldline.stats.distributions import t_critical, t_tail

_TIE = 1e-9


@frozen
class FoldEstimator:
    """Estimates mean scores and mean differences from ``values``, each system's score in each fold.

    ``items`` is the size of the whole data. ``expected`` names the systems that guess at random, whose
    expected scores don't depend on the outcome of any single item. A mean is undefined if any fold's
    score is.
    """

    metric: Metric
    values: Mapping[str, Floats]
    items: int
    alpha: float
    expected: Collection[str] = ()

    def scores(self) -> dict[str, Score]:
        return {name: self._score(name) for name in self.values}

    def differences(self, pairs: Sequence[Pair]) -> list[Comparison]:
        return [self._difference(a, b) for a, b in pairs]

    def degrees(self, pair: Pair) -> float:
        return len(self.values[pair[0]]) - 1

    def _score(self, name: str) -> Score:
        values = self.values[name]
        runs = tuple(finite(value) for value in values)
        if None in runs:
            return Score(None, runs=runs)
        mean, spread = float(values.mean()), float(values.std(ddof=1))
        error = _corrected_error(spread, len(values)) if name in self.expected else self._error(values)
        half_width = t_critical(self.alpha, len(values) - 1) * error
        lowest, highest = traits(self.metric).bounds
        low, high = min(mean, max(lowest, mean - half_width)), max(mean, min(highest, mean + half_width))
        return Score(mean, low, high, runs=runs, spread=spread)

    def _difference(self, a: str, b: str) -> Comparison:
        differences = self.values[a] - self.values[b]
        mean, error, df = float(differences.mean()), self._error(differences), len(differences) - 1
        p, critical = t_tail(mean / error, df), t_critical(self.alpha, df)
        low, high = mean - critical * error, mean + critical * error
        detectable = (critical + t_critical(2 * (1 - POWER), df)) * error
        return Comparison(a, b, self.metric.name, mean, low, high, p, p, p <= self.alpha, detectable)

    def _error(self, values: Floats) -> float:
        folds, spread = len(values), float(values.std(ddof=1))
        size = max(1.0, abs(float(values.mean())))
        if spread <= _TIE * size:
            # Equal scores in all folds are no certainty. Use the spread that one changed item would give.
            lowest, highest = traits(self.metric).bounds
            width = highest - lowest
            scale = width if math.isfinite(width) else max(size, 100.0 if lowest == 0 else 1.0)
            spread = scale * folds / self.items / math.sqrt(folds)
        return _corrected_error(spread, folds)


def _corrected_error(spread: float, folds: int) -> float:
    return spread * math.sqrt(1 / folds + 1 / (folds - 1))
