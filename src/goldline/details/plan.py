"""The details of a report of kind 'plan'."""

from collections.abc import Iterator
from typing import Literal, TypeAlias, TypedDict

from goldline.details import Records, ReportDetails, details_of, missing_keys
from goldline.report import Report

#: What the pilot's items are: one test set, a suite's sets, cross-validated data, or rated by a sample
#: of raters.
Study: TypeAlias = Literal["test-set", "suite", "crossval", "ratings"]


class Pilot(TypedDict):
    """The size of the study that a plan starts from."""

    study: Study
    units: int
    items: int


class Assumptions(TypedDict):
    """Two classifiers, described in percent."""

    accuracy: float  # Of the weaker one.
    agreement: float  # The items that both get right or both get wrong.


class PlannedPair(TypedDict):
    """What one pair of systems needs, or what it gets at the given size."""

    a: str
    b: str
    observed: float | None  # The score of a minus that of b in the pilot.
    units: int
    items: int
    difference: float
    power: float


class PowerPoint(TypedDict):
    """The power at one size, and at the ends of what the pilot's variance allows."""

    units: int
    items: int
    power: float
    low: float | None
    high: float | None


class PlanDetails(ReportDetails):
    """The details of a report of kind 'plan'. Its ``counts`` are the ``units`` and ``items`` in all."""

    solved: Literal["size", "difference", "power"]  # Which of the three follows from the other two.
    difference: float
    power: float
    low: float | None  # The 90% range of what was solved for, a size in units. None where it has no end.
    high: float | None
    metric: str
    title: str  # The metric's name as papers print it.
    noun: str
    pilot: Pilot | None
    assumptions: Assumptions | None
    chosen: Literal["named", "in-doubt", "closest", "baseline", "assumed"]  # How the pairs were chosen.
    pairs: list[PlannedPair]  # The hardest first, which the plan is for. At most 20 are listed.
    pair_count: int
    rivals: int  # The number of pairs that the correction is planned for.
    least_units: int  # The fewest on which anything can be significant.
    runs: bool  # Whether the variance between runs counts.
    curve: list[PowerPoint]


def _faults(report: Report) -> Iterator[str]:
    details = details_of(report, PlanDetails)
    yield from missing_keys("counts", report.counts, ["units", "items"])
    if report.unit is None or report.method is None:
        yield "unit or method is missing"
    if (details["pilot"] is None) == (details["assumptions"] is None):
        yield "details needs either pilot or assumptions"
    if not details["pairs"] or not details["curve"]:
        yield "details.pairs or details.curve is empty"
    if report.counts["units"] < 1:
        yield "counts.units isn't positive"


PLAN = Records(PlanDetails, faults=_faults)
