"""The details of a report on the agreement between annotators."""

from collections.abc import Iterator, Mapping
from typing import NotRequired, TypedDict, cast

from goldline.details import Label, Records, ReportDetails, details_of, missing_keys
from goldline.report import Report


class AnnotatorPair(TypedDict):
    """Two annotators. The pair also has a key for each of its scores, named as in the report's metrics."""

    a: str
    b: str
    items: int  # The number of items that both rated.


def annotator_pair(a: str, b: str, items: int, scores: Mapping[str, float | None]) -> AnnotatorPair:
    """Build a pair with its scores, whose names depend on the task and so can't be declared."""
    return cast(AnnotatorPair, {"a": a, "b": b, "items": items, **scores})


def pair_score(pair: AnnotatorPair, metric: str) -> float | None:
    """The pair's score on a metric, or None if it is undefined."""
    value = pair.get(metric)
    return value if isinstance(value, int | float) else None


class Annotator(TypedDict):
    """One annotator's agreement with the others."""

    name: str
    ratings: int
    compared: int  # The number of pairs of ratings behind ``kappa``.
    kappa: float | None  # The mean of Cohen's kappa with each other annotator, weighted by shared items.


class LowestAnnotator(Annotator):
    """The annotator who agrees least with the others."""

    alpha_without: float | None  # Krippendorff's alpha among the others.
    stands_apart: bool  # Whether alpha rises substantially and significantly without them.


class LabelAgreement(TypedDict):
    """How reliably one label is given."""

    label: Label
    ratings: int
    agreement: float | None  # How often a second annotator gives the label when the first did.


class Confusion(TypedDict):
    """Two labels that annotators gave to the same items."""

    labels: list[Label]
    items: int
    share: float  # Their fraction of all the pairs of ratings that disagree.


class EntityTokens(TypedDict):
    """Krippendorff's alpha over just the tokens that some annotator put inside an entity."""

    tokens: int
    alpha: float | None


class WrittenFiles(TypedDict):
    """The paths of the files for adjudication, or None for one that wasn't asked for."""

    disputes: str | None
    majority: str | None


class AgreementBreakdown(ReportDetails):
    """Where the disagreement lies. Agreement on texts has no headline, and none of the optional keys."""

    headline: str | None  # The name of the coefficient to report.
    continuous: NotRequired[bool]  # Whether the scale has too many points to look at single labels.
    hidden_by_chance: NotRequired[bool]  # Whether raw agreement is high although kappa is low.
    pairs: list[AnnotatorPair]  # In a crowd, only the pairs that share the most items.
    pair_count: int  # The number of all pairs that share an item.
    annotators: NotRequired[list[Annotator]]
    lowest: NotRequired[LowestAnnotator | None]
    labels: NotRequired[list[LabelAgreement]]  # The commonest first.
    confusions: NotRequired[list[Confusion]]  # The largest share first.
    entity_tokens: NotRequired[EntityTokens | None]


class AgreementDetails(AgreementBreakdown):
    """The details of a report of kind 'agreement'."""

    level: str  # The level of measurement: 'nominal', 'ordinal', 'interval' or 'ratio'.
    ignored: list[str]  # The columns that weren't taken for annotators, ids or texts.
    written: WrittenFiles


class CoefficientWords(TypedDict):
    """A coefficient and the ends of its interval in words, such as 'moderate'."""

    value: str
    low: NotRequired[str]
    high: NotRequired[str]


class CoefficientDetails(TypedDict):
    """The details of a score. Only chance-corrected coefficients that are defined have ``words``."""

    words: NotRequired[CoefficientWords]


def is_over_tokens(report: Report) -> bool:
    """Whether the annotated items are tokens. Only those are resampled in groups: sentences or documents."""
    return report.unit is not None and report.unit.name == "group"


_COUNTS = ("annotators", "ratings", "labels", "rated-once", "unrated", "disputed", "ties")
_LABEL_KEYS = ("continuous", "hidden_by_chance", "annotators", "labels", "confusions", "entity_tokens")


def _faults(report: Report) -> Iterator[str]:
    details = details_of(report, AgreementDetails)
    headline = details["headline"]
    yield from missing_keys("counts", report.counts, _COUNTS)
    yield from missing_keys("metrics", report.metrics, report.scores)
    if headline or any(key in details for key in _LABEL_KEYS):
        yield from missing_keys("details", details, _LABEL_KEYS)
        yield from missing_keys("scores", report.scores, ["raw", "chance", "alpha", headline or "alpha"])
    if headline and (score := report.scores.get(headline)) and score.value is not None:
        yield from missing_keys(f"scores.{headline}.details", score.details, ["words"])
    if details.get("hidden_by_chance") and not (details.get("labels") and report.counts.get("ratings")):
        yield "details.hidden_by_chance is true, but there are no labels or no ratings"
    for at, pair in enumerate(details["pairs"]):
        for metric in report.scores:
            if pair.get(metric) is not None and pair_score(pair, metric) is None:
                yield f"details.pairs[{at}].{metric} isn't a number"


def _label_counts(report: Report) -> dict[str, float]:
    details = details_of(report, AgreementDetails)
    annotators = max(1, report.counts["annotators"])
    # A confused label may be too rare to be among the labels that are listed.
    counts: dict[str, float] = {label: 1 for row in details.get("confusions", ()) for label in row["labels"]}
    return counts | {row["label"]: row["ratings"] / annotators for row in details.get("labels", ())}


AGREEMENT = Records(AgreementDetails, score=CoefficientDetails, faults=_faults, label_counts=_label_counts)
