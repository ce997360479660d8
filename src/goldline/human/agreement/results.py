"""A study's coefficients, and where its disagreement lies, as the parts of a report."""

from dataclasses import replace

import numpy as np

from goldline.counts import Ints, ratio
from goldline.errors import listing, plural, quoted
from goldline.frozen import frozen
from goldline.human.agreement.annotations import Study
from goldline.human.agreement.entities import Marked
from goldline.report import Json, MetricInfo, Notices, Report, Score, Unit, finite
from goldline.stats import agreement
from goldline.stats.agreement import (
    MAX_PAIRS,
    METHOD,
    Disagreement,
    Distance,
    Pairs,
    alpha,
    cohen,
    cohen_chance,
    in_words,
    p_of_difference,
    pair_count,
    sums,
    with_intervals,
)
from goldline.stats.config import InferenceConfig

# Every coefficient of a study, and why any is undefined.

COHENS: dict[Distance, str] = {"nominal": "cohen", "absolute": "cohen-linear", "squared": "cohen-quadratic"}
#: Kappas of pairs with fewer items in common are too biased for their mean to have an interval.
_FEW_SHARED = 10


@frozen
class Measures:
    """``pairs`` is None past the limit on pairs of ratings. ``bare`` coefficients get no interval."""

    found: dict[str, Disagreement | None]
    pairs: Pairs | None
    bare: frozenset[str]


def measure(study: Study, level: str, notices: Notices) -> Measures:
    data = study.data
    distances = list(COHENS)[: 1 if level == "nominal" else None]
    pairs = cohen(data, distances) if pair_count(data) <= MAX_PAIRS else None
    agreed, by_chance = agreement.raw(data), agreement.chance(data)
    found = {
        "raw": agreed,
        "chance": cohen_chance(data) if len(study.annotators) == 2 else by_chance,
        **{COHENS[distance]: pairs.means[distance] if pairs else None for distance in distances},
        "fleiss": agreement.fleiss(data, agreed, by_chance),
        "alpha": agreement.alpha(data, level),
        "ac1": agreement.ac1(data, agreed, by_chance),
    }
    _explain_undefined(study, found, pairs, notices)
    if pairs is None or len(pairs.items) == 1 or np.median(pairs.items) >= _FEW_SHARED:
        return Measures(found, pairs, frozenset())
    notices.add(
        "few-units",
        f"Most pairs of annotators share fewer than {_FEW_SHARED} items, so the mean of Cohen's kappas is "
        "biased and has no interval. Report alpha.",
    )
    return Measures(found, pairs, frozenset(COHENS.values()))


def _explain_undefined(
    study: Study, found: dict[str, Disagreement | None], pairs: Pairs | None, notices: Notices
) -> None:
    undefined = [name for name, part in found.items() if part is None]
    if pairs is None:
        undefined = [name for name in undefined if name not in COHENS.values()]
        notices.add(
            "undefined-score",
            f"Cohen's kappa is left out: it would compare {pair_count(study.data):,} pairs of ratings, and "
            f"the limit is {MAX_PAIRS:,}. Choose fewer annotators with --annotators.",
        )
    elif found["cohen"] is not None and (lost := int(np.isnan(pairs.kappas["nominal"]).sum())):
        notices.add(
            "undefined-score",
            f"The mean of Cohen's kappas leaves out {plural(lost, 'pair')} of annotators who both gave one "
            "label throughout, which makes their kappa 0/0.",
        )
    if undefined:
        labels = study.data.paired.labels
        cause = "each pair of annotators gave one label throughout"
        if np.ptp(labels) == 0:
            cause = f"every rating that can be compared is {quoted(study.labels[labels[0]])}"
        notices.add(
            "undefined-score",
            f"{listing(undefined, len(undefined))} {'is' if len(undefined) == 1 else 'are'} "
            f"undefined: {cause}, so no disagreement is expected by chance, and the formula is 0/0.",
        )


# Where the disagreement lies: between which annotators, and between which labels.

#: A crowd has too many pairs to list; those with the most items in common are kept.
MAX_PAIRS_LISTED = 500
#: A scale with more points than this is taken for continuous, and no label is looked at.
MAX_SCALE_POINTS = 20
MAX_LABELS = 200
_CONFUSIONS = 10
#: An annotator stands apart only with this much more disagreement than the others, as a share.
_LEAST_EXCESS = 0.15


def pair_rows(study: Study, pairs: Pairs) -> list[Json]:
    kept = np.sort(np.argsort(-pairs.items, kind="stable")[:MAX_PAIRS_LISTED])
    return [
        {
            "a": study.annotators[pairs.first[at]],
            "b": study.annotators[pairs.second[at]],
            "items": int(pairs.items[at]),
            "raw": float(pairs.raw[at]),
            **{COHENS[distance]: finite(kappas[at]) for distance, kappas in pairs.kappas.items()},
        }
        for at in kept.tolist()
    ]


def annotator_rows(study: Study, pairs: Pairs | None, level: str) -> list[Json]:
    """Each annotator's kappa is the mean of those with the others, weighted by the items shared."""
    size = len(study.annotators)
    kappas, shared = np.full(size, np.nan), np.zeros(size)
    if pairs is not None:
        distance: Distance = "nominal" if level == "nominal" else "squared"
        sides, values = np.concatenate([pairs.first, pairs.second]), np.tile(pairs.kappas[distance], 2)
        weights = np.tile(pairs.items, 2) * ~np.isnan(values)
        shared = sums(sides, weights, size)
        kappas = ratio(sums(sides, weights * np.nan_to_num(values), size), shared)
    return [
        {"name": name, "ratings": int(ratings), "compared": int(compared), "kappa": finite(kappa)}
        for name, ratings, compared, kappa in zip(
            study.annotators, sums(study.data.raters), shared, kappas, strict=True
        )
    ]


def odd_one_out(
    study: Study, measures: Measures, annotators: list[Json], level: str, units: Ints, plan: InferenceConfig
) -> Json | None:
    """The annotator furthest below the others, and whether alpha rises significantly without them."""
    rated = [at for at, row in enumerate(annotators) if row["kappa"] is not None]
    whole = measures.found["alpha"]
    if len(rated) < 3 or whole is None:
        return None
    kappas, weights = (np.array([annotators[at][key] for at in rated]) for key in ("kappa", "compared"))
    if np.ptp(kappas) < 1e-9:
        return None
    lowest = rated[int(np.argmin((kappas - np.average(kappas, weights=weights)) * np.sqrt(weights)))]
    rest = alpha(study.data.where(study.data.raters != lowest), level)
    share = annotators[lowest]["ratings"] / len(study.data.raters)
    # One-sided, and corrected for having picked the lowest of all annotators.
    apart = (
        rest is not None
        and rest.value - whole.value > 2 * share * _LEAST_EXCESS * (1 - whole.value)
        and p_of_difference(rest, whole, units) / 2 * len(rated) <= plan.alpha
    )
    return {**annotators[lowest], "alpha_without": rest and rest.value, "stands_apart": apart}


def label_rows(study: Study) -> list[Json]:
    """``agreement`` is how often a second annotator gives a label that the first gave."""
    data, size = study.data, len(study.labels)
    cells, counts = data.cells, data.cells.count()
    chances = sums(cells.labels, counts * (data.per_item[cells.groups] - 1), size)
    agreement = ratio(sums(cells.labels, counts * (counts - 1), size), chances)
    totals = sums(data.labels, None, size)
    return [
        {"label": study.labels[at], "ratings": int(totals[at]), "agreement": finite(agreement[at])}
        for at in np.argsort(-totals, kind="stable")[:MAX_LABELS].tolist()
    ]


def confusions(study: Study) -> list[Json]:
    """The pairs of labels with the largest share of all disagreeing pairs of ratings."""
    cells, counts, size = study.data.cells, study.data.cells.count(), len(study.labels)
    if cells.widest() > MAX_LABELS or not (batches := list(cells.neighbours())):
        return []
    first, second = (np.concatenate(side) for side in zip(*batches, strict=True))
    keys, pairs = np.unique(cells.labels[first] * size + cells.labels[second], return_inverse=True)
    disputes, items = sums(pairs, counts[first] * counts[second]), sums(pairs)
    return [
        {
            "labels": [study.labels[code] for code in divmod(int(keys[at]), size)],
            "items": int(items[at]),
            "share": float(disputes[at] / disputes.sum()),
        }
        for at in np.argsort(-disputes, kind="stable")[:_CONFUSIONS].tolist()
    ]


# A study's scores and breakdowns, as the parts of a report.

#: Each score's title and signature.
_SCORES = {
    "raw": ("raw agreement", "raw|agreeing pairs, mean over items"),
    "chance": ("chance agreement", "chance|of:{chance}"),
    "cohen": ("Cohen's kappa", "cohen|weights:none|mean over pairs"),
    "cohen-linear": ("Cohen's kappa, linear", "cohen|weights:linear, by value|mean over pairs"),
    "cohen-quadratic": ("Cohen's kappa, quadratic", "cohen|weights:quadratic, by value|mean over pairs"),
    "fleiss": ("Fleiss' kappa", "fleiss|missing:gwet"),
    "alpha": ("Krippendorff's alpha", "alpha|level:{level}"),
    "ac1": ("Gwet's AC1", "ac1|missing:gwet"),
    "span-f1": ("span F1", "span-f1|match:exact|mean over pairs"),
}
_UNCORRECTED = ("raw", "chance", "span-f1")
_FEW_UNITS = 20
#: Raw agreement from here up reads as good, and a kappa below the second figure as poor.
_HIGH_RAW, _LOW_KAPPA = 0.75, 0.6


def findings(
    study: Study, level: str, marked: Marked | None, plan: InferenceConfig, notices: Notices
) -> Report:
    measures, (units, unit) = measure(study, level, notices), _units(study)
    f1, pair_f1 = marked.f1() if marked else (None, {})
    found = measures.found | ({"span-f1": f1} if marked else {})
    if marked and f1 is None:
        notices.add("undefined-score", "span-f1 is undefined: nobody marked an entity.")
    if unit.count < _FEW_UNITS and plan.resamples != 0:
        effect = "the intervals are wide and rough" if unit.count > 1 else "there can be no interval"
        notices.add("few-units", f"With {plural(unit.count, unit.noun)} to compare, {effect}.")
    scores = _scores(found, measures, units, plan)
    kappa = "cohen" if len(study.annotators) == 2 else "fleiss"
    metrics = {
        name: MetricInfo(
            _SCORES[name][1].format(chance=kappa, level=level),
            True,
            _SCORES[name][0],
            interval=None if score.low is None else METHOD,
        )
        for name, score in scores.items()
    }
    pairs = [] if measures.pairs is None else pair_rows(study, measures.pairs)
    if marked:
        pairs = [row | {"span-f1": pair_f1.get(frozenset((row["a"], row["b"])))} for row in pairs]
    annotators = annotator_rows(study, measures.pairs, level)
    continuous = level != "nominal" and len(study.labels) > MAX_SCALE_POINTS
    details = {
        "headline": kappa if level == "nominal" else "alpha",
        "continuous": continuous,
        "hidden_by_chance": level == "nominal" and _is_hidden(found["raw"], found[kappa]),
        "pairs": pairs,
        "pair_count": 0 if measures.pairs is None else len(measures.pairs.items),
        "annotators": annotators,
        "lowest": odd_one_out(study, measures, annotators, level, units, plan),
        "labels": [] if continuous else label_rows(study),
        "confusions": [] if continuous else confusions(study),
        "entity_tokens": marked and _entity_tokens(study),
    }
    return Report("agreement", unit=unit, metrics=metrics, scores=scores, details=details)


def _units(study: Study) -> tuple[Ints, Unit]:
    """What each item is resampled with: for tokens their document or sentence."""
    sentences = study.source.sentences
    if sentences is None:
        return np.arange(study.data.size), Unit("item", int((study.data.per_item >= 2).sum()))
    units, noun = sentences.values.owners().astype(np.int64), "sentence"
    if sentences.groups is not None and len(set(sentences.groups)) > 1:
        units, noun = np.unique(list(sentences.groups), return_inverse=True)[1][units], "document"
    return units, Unit("group", len(np.unique(units)), noun)


def _scores(
    found: dict[str, Disagreement | None], measures: Measures, units: Ints, plan: InferenceConfig
) -> dict[str, Score]:
    drawn = with_intervals({name: part for name, part in found.items() if part is not None}, units, plan)
    scores = {}
    for name, part in found.items():
        score = Score(part.value if part else None) if part is None or name in measures.bare else drawn[name]
        if name == "span-f1":
            value, low, high = (end and 100 * end for end in (score.value, score.low, score.high))
            score = Score(value, low, high)
        elif part is not None and name not in _UNCORRECTED:
            ends = {"value": score.value, "low": score.low, "high": score.high}
            score = replace(
                score, details={"words": {k: in_words(v) for k, v in ends.items() if v is not None}}
            )
        scores[name] = score
    return scores


def _is_hidden(raw: Disagreement | None, kappa: Disagreement | None) -> bool:
    return raw is not None and kappa is not None and raw.value >= _HIGH_RAW and kappa.value < _LOW_KAPPA


def _entity_tokens(study: Study) -> Json | None:
    """Alpha over the tokens that anyone put inside an entity."""
    data = study.data
    inside = np.zeros(data.size, dtype=bool)
    inside[data.items[np.array([label.upper() != "O" for label in study.labels])[data.labels]]] = True
    found = agreement.alpha(data.where(inside[data.items]), "nominal")
    return None if found is None else {"tokens": int(inside.sum()), "alpha": found.value}
