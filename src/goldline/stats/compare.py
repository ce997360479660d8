"""The comparison of systems on one metric: the family of tests, its correction, and rank ranges.

How a score and a difference are estimated depends on the design of the study, and is left to an
``Estimator``. Everything that follows from those estimates is done here, for every kind of report.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import field, replace
from itertools import combinations
from statistics import median
from typing import Protocol, TypeAlias

from goldline.frozen import frozen
from goldline.report import Comparison, Method, Score
from goldline.stats.config import InferenceConfig

#: The detectable difference is the true difference that a test finds with this probability.
POWER = 0.8

Pair: TypeAlias = tuple[str, str]


class Estimator(Protocol):
    """Estimates scores, and differences between them, on one metric.

    There is one for each design: resampling a test set (``estimates``), cross-validation
    (``folds``), ratings crossed by item and rater (``ratings``), and a mean over test sets (``macro``).
    """

    def scores(self) -> Mapping[str, Score]:
        """Each system's score with its interval, and without a rank."""

    def differences(self, pairs: Sequence[Pair]) -> Sequence[Comparison]:
        """Each pair's difference with its uncorrected test. Pairs come together so they can share draws."""


@frozen
class MetricResults:
    """The scores and tests of all systems on one metric.

    ``family`` holds the tests that were corrected together, and ``uncorrected`` those that stand
    alone. ``detectable`` is the median detectable difference in the family. ``interval`` names the
    interval method, and ``resamples`` is the number of draws behind each test.
    """

    scores: dict[str, Score]
    family: list[Comparison] = field(default_factory=list)
    uncorrected: list[Comparison] = field(default_factory=list)
    detectable: float | None = None
    interval: str | None = None
    resamples: int = 0

    @property
    def comparisons(self) -> list[Comparison]:
        return [*self.family, *self.uncorrected]


def family_of(systems: Sequence[str], against: str | None = None) -> list[Pair]:
    """The pairs to test: all of them, or each system paired with ``against``."""
    if against is None:
        return list(combinations(systems, 2))
    return [(name, against) for name in systems if name != against]


def compare(
    estimator: Estimator,
    family: Sequence[Pair],
    *,
    higher_is_better: bool,
    alpha: float,
    uncorrected: Sequence[Pair] = (),
    ranked: Sequence[str] | None = None,
) -> MetricResults:
    """Score the systems, test the pairs, correct the tests, and set the rank ranges.

    Parameters
    ----------
    estimator
        Gives the scores and the uncorrected tests.
    family
        The pairs whose tests are corrected together.
    higher_is_better
        The direction of the metric.
    alpha
        The family-wise error rate.
    uncorrected
        Further pairs, each tested on its own, such as a system and its baseline.
    ranked
        The systems to rank, by default those in ``family``. They get rank ranges only if the family
        holds every pair of them.
    """
    scores = estimator.scores()
    tests = list(estimator.differences([*family, *uncorrected]))
    corrected = correct(tests[: len(family)], alpha)
    if ranked is None:
        ranked = list(dict.fromkeys(name for pair in family for name in pair))
    return MetricResults(
        with_ranks(scores, ranked, corrected, higher_is_better=higher_is_better),
        corrected,
        tests[len(family) :],
        median_of_known(test.detectable for test in corrected),
    )


def correct(family: Sequence[Comparison], alpha: float) -> list[Comparison]:
    """The tests corrected for their number. The adjusted p alone decides ``significant``."""
    return [
        replace(test, p_adjusted=p, significant=p is not None and p <= alpha)
        for test, p in zip(family, holm([test.p for test in family]), strict=True)
    ]


def method_of(config: InferenceConfig, test: str | None, resamples: int = 0) -> Method:
    """A report's record of its ``test``, if it made any, and of the correction that ``correct`` applies."""
    return Method(config.confidence, resamples, int(config.seed), test, test and "holm")


def holm(p_values: Sequence[float | None]) -> list[float | None]:
    """Adjusted p-values (Holm 1979). None is a test that couldn't be made, and doesn't count.

    Of m sorted p-values, the i-th becomes the largest of min(1, (m - j + 1) p_j) over j <= i.
    """
    made = sorted((p, at) for at, p in enumerate(p_values) if p is not None)
    adjusted: list[float | None] = [None] * len(p_values)
    highest = 0.0
    for rank, (p, at) in enumerate(made):
        highest = max(highest, min(1.0, p * (len(made) - rank)))
        adjusted[at] = highest
    return adjusted


def with_ranks(
    scores: Mapping[str, Score],
    systems: Sequence[str],
    family: Iterable[Comparison],
    *,
    higher_is_better: bool,
) -> dict[str, Score]:
    """The scores with a rank range for each of ``systems``, if every pair of those was tested.

    A system's best rank is one more than the number of systems that are significantly better. Its
    worst rank is the number of systems, less those that are significantly worse.
    """
    wins, losses = dict.fromkeys(systems, 0), dict.fromkeys(systems, 0)
    tests = [test for test in family if test.a in wins and test.b in wins]
    if len(tests) != math.comb(len(systems), 2):
        return dict(scores)
    for test in tests:
        if test.significant and test.difference:
            a_wins = (test.difference > 0) == higher_is_better
            wins[test.a if a_wins else test.b] += 1
            losses[test.b if a_wins else test.a] += 1
    return {
        name: replace(score, rank=(losses[name] + 1, len(systems) - wins[name])) if name in wins else score
        for name, score in scores.items()
    }


def median_of_known(values: Iterable[float | None]) -> float | None:
    """The median of the values that aren't None, if there are any."""
    known = [value for value in values if value is not None]
    return median(known) if known else None


def can_be_significant(units: int, alpha: float) -> bool:
    """Whether a paired test on so many units can reach ``alpha``. Its smallest p is 2 / 2**units."""
    return units > 60 or 2.0 ** (1 - units) <= alpha
