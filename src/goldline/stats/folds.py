"""Intervals and tests over cross-validation folds: the corrected resampled t-test.

Folds share training data, so their scores vary less than new runs would. Nadeau and Bengio (2003,
"Inference for the generalization error") add the ratio of test to training size to the 1/K of the
usual variance.
"""

import math

import numpy as np

from goldline.counts import Floats
from goldline.frozen import frozen
from goldline.report import Comparison, Score, finite
from goldline.stats.compare import POWER
from goldline.stats.distributions import t_critical, t_tail

_TIE = 1e-9


@frozen
class FoldTest:
    """``items`` is the size of the whole data, and ``bounds`` are the metric's."""

    items: int
    bounds: tuple[float, float]
    alpha: float

    def score(self, values: Floats, *, expected: bool = False) -> Score:
        """The mean over folds. It is undefined if any fold's score is.

        ``expected`` scores are those of random guessing, which no single item's outcome moves.
        """
        runs = tuple(finite(value) for value in values)
        if None in runs:
            return Score(None, runs=runs)
        mean, (lowest, highest) = float(values.mean()), self.bounds
        error = _corrected(float(values.std(ddof=1)), len(values)) if expected else self._error(values)
        reach = t_critical(self.alpha, len(values) - 1) * error
        low, high = min(mean, max(lowest, mean - reach)), max(mean, min(highest, mean + reach))
        return Score(mean, low, high, runs=runs, spread=float(values.std(ddof=1)))

    def compare(self, a: str, b: str, metric: str, differences: Floats) -> Comparison:
        """From a's score minus b's in each fold."""
        if not np.isfinite(differences).all():
            return Comparison(a, b, metric, None, None, None, None, None, significant=False)
        mean, error, freedom = float(differences.mean()), self._error(differences), len(differences) - 1
        p, critical = t_tail(mean / error, freedom), t_critical(self.alpha, freedom)
        gap = (critical + t_critical(2 * (1 - POWER), freedom)) * error
        return Comparison(
            a, b, metric, mean, mean - critical * error, mean + critical * error, p, p, p <= self.alpha, gap
        )

    def _error(self, values: Floats) -> float:
        folds, spread = len(values), float(values.std(ddof=1))
        size = max(1.0, abs(float(values.mean())))
        if spread <= _TIE * size:
            # Equal folds aren't certainty: take the spread that one item going otherwise would give.
            width = self.bounds[1] - self.bounds[0]
            scale = width if math.isfinite(width) else max(size, 100.0 if self.bounds[0] == 0 else 1.0)
            spread = scale * folds / self.items / math.sqrt(folds)
        return _corrected(spread, folds)


def _corrected(spread: float, folds: int) -> float:
    return spread * math.sqrt(1 / folds + 1 / (folds - 1))
