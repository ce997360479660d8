"""``goldline.ratings``: from a table of human ratings to a ranked report."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from goldline.data import as_path
from goldline.errors import InputError, listing, plural
from goldline.formats.ratings import (
    HEADERS,
    RULE,
    Attention,
    Ratings,
    attention,
    from_appraise,
    is_appraise,
    read_ratings,
)
from goldline.formats.reports import read_report
from goldline.formats.tables.table import Table, read_table, table_of
from goldline.formats.text_file import open_file
from goldline.human.ratings.metric_correlation import MetricCorrelation
from goldline.human.ratings.ranking import Ranked, Ranker, RatingMatrix, items_of
from goldline.human.ratings.rater_agreement import agreement
from goldline.report import Input, Json, Method, Notices, Report, System, Unit
from goldline.stats.agreement import joint
from goldline.stats.config import InferenceConfig

#: Every pair of systems is tested.
MAX_SYSTEMS = 300
_FEW_RATERS, _FEW_UNITS = 5, 10


def ratings(
    data: Any,
    *,
    lower_is_better: bool = False,
    report: Report | Path | None = None,
    drop_failing: bool = False,
    fixed_raters: bool = False,
    language_pair: str | None = None,
    input_format: str | None = None,
    encoding: str | None = None,
    resamples: int | None = None,
    confidence: float = 0.95,
    seed: int = 0,
) -> Report:
    """Rank systems by human ratings, with intervals and tests over both raters and items.

    ``data`` is the path of a table, of an Appraise export or of a campaign's folder, or else a
    DataFrame or a mapping of columns. ``report`` is a score report of the same systems, whose metrics
    are then compared with the people. ``drop_failing`` leaves out raters who fail the attention checks.
    With ``fixed_raters`` the intervals and tests speak of these raters only, not of others like them.
    """
    plan, notices = InferenceConfig(confidence, resamples, seed), Notices()
    table, dropped = _read(data, language_pair, input_format, encoding)
    appraised = bool(dropped)
    inputs = [] if table.format == "memory" else [Input("ratings", table.name, table.sha256)]
    scored = None if report is None else _score_report(report, inputs)
    everything = read_ratings(table, notices)
    checks = attention(everything, lower_is_better=lower_is_better)
    kept = _ordinary(everything, checks, drop_failing, dropped, notices)
    designs = [RatingMatrix.of(kept.where(kept.criterion.equals(name))) for name in kept.criterion.names]
    unit, counts = _unit(kept), _counts(kept, dropped)
    _check_design(kept, designs, unit, notices)
    if lower_is_better and all(design.opponents is not None for design in designs):
        raise InputError("These are preferences, where 1 is always a win.", "Leave out --lower-is-better.")
    if not fixed_raters:
        _warn_of_few_raters(counts["raters"], notices)
    ranked, criteria = [], []
    for design in designs:
        prefix = f"{design.criterion or 'other'}-" if len(designs) > 1 else ""
        found = list(Ranker(design, prefix, lower_is_better, fixed_raters, plan, notices).rank())
        ranked += found
        criteria.append(
            {
                "name": design.criterion,
                "metrics": [entry.name for entry in found],
                "agreement": agreement(design, plan, notices),
                "following": scored
                and MetricCorrelation(scored, design, found[0], plan, notices, appraised).study(),
            }
        )
    return Report(
        "ratings",
        items=int(items_of(kept).max()) + 1,
        unit=unit,
        metrics={entry.name: entry.info for entry in ranked},
        systems=_systems(ranked, designs),
        comparisons=tuple(pair for entry in ranked for pair in entry.comparisons),
        counts=counts,
        warnings=tuple(notices),
        method=Method(confidence, 0, int(seed), *(("t", "holm") if resamples != 0 else ())),
        inputs=tuple(inputs),
        details={
            "criteria": criteria,
            "fixed_raters": fixed_raters,
            "attention": _attention(checks, drop_failing),
        },
    )


def _read(
    data: Any, language_pair: str | None, input_format: str | None, encoding: str | None
) -> tuple[Table, dict[str, int]]:
    """The long table, and for an Appraise export alone the numbers of rows left out."""
    path = as_path(data)
    if path is None:
        table = table_of("ratings", data)
    elif path.is_dir():
        from goldline.human.campaigns.export import export_table

        table = export_table(path)
    else:
        table = read_table(open_file(path, encoding), input_format=input_format, known=HEADERS)
    if len(table) and not table.find(["score"]) and is_appraise(table):
        return from_appraise(table, language_pair)
    if language_pair is not None:
        raise InputError("This isn't an Appraise export.", "Leave out --language-pair.", file=table.name)
    return table, {}


def _score_report(report: Report | Path, inputs: list[Input]) -> Report:
    if (path := as_path(report)) is not None:
        inputs.append(Input("report", str(path)))
    report = read_report(report)
    if report.kind != "score":
        raise InputError(
            "The report to compare with isn't a score report.",
            "Give what `goldline score --per-item -o FILE.json` writes.",
            file=None if path is None else str(path),
        )
    return report


def _ordinary(
    everything: Ratings, checks: Sequence[Attention], drop: bool, dropped: dict[str, int], notices: Notices
) -> Ratings:
    """The rows that count towards scores; ``dropped`` gains the numbers of the others."""
    rows = everything.check.equals("")
    dropped.setdefault("control", int((~rows).sum()))
    if failing := [check.rater for check in checks if check.failed]:
        fate = (
            "Their ratings are left out." if drop else "Their ratings count; --drop-failing leaves them out."
        )
        notices.add(
            "failed-checks",
            f"{plural(len(failing), 'rater')} failed the attention checks: {listing(failing)}. {fate}",
        )
    if drop:
        theirs = np.isin(everything.rater.names, failing)[everything.rater.codes]
        dropped["failing"] = int((rows & theirs).sum())
        rows &= ~theirs
    if not (rows & ~everything.rater.equals("")).any():
        raise InputError(
            "No ratings are left besides attention checks and those left out.",
            "Leave out --drop-failing." if drop and failing else "Collect more ratings.",
        )
    return everything.where(rows)


def _unit(kept: Ratings) -> Unit:
    if len(kept.doc.names) > 1:
        return Unit("group", len(kept.doc.names), "document")
    return Unit("item", len(kept.item.names))


def _counts(kept: Ratings, dropped: dict[str, int]) -> dict[str, int]:
    counts = {"ratings": len(kept), "raters": sum(map(bool, kept.rater.names))}
    return counts | {f"dropped-{reason}": count for reason, count in dropped.items() if count}


def _check_design(kept: Ratings, designs: Sequence[RatingMatrix], unit: Unit, notices: Notices) -> None:
    if (most := max(len(design.names) for design in designs)) > MAX_SYSTEMS:
        raise InputError(
            f"The ratings name {most:,} systems, and the limit is {MAX_SYSTEMS}.",
            "Check that the column 'system' doesn't hold item ids.",
        )
    columns = (kept.criterion, kept.system, kept.opponent, kept.rater)
    if repeats := len(kept) - 1 - int(joint(items_of(kept), *(column.numbers for column in columns)).max()):
        notices.add(
            "repeated-ratings",
            f"A rater rated the same output again in {plural(repeats, 'row')}. All count towards the scores, "
            "and only the first towards agreement. If a column tells them apart, name it 'criterion'.",
        )
    if len(kept.system.names) > 1 and kept.opponent.names == [""] and items_of(kept).max() + 1 == len(kept):
        notices.add(
            "ids-differ",
            "Every row has an item of its own, so no two systems were rated on the same one. If that column "
            "numbers the rows, name the column of the items 'item'.",
        )
    if unit.count < _FEW_UNITS:
        notices.add("few-units", f"With {plural(unit.count, unit.noun)}, the intervals and tests are rough.")


def _warn_of_few_raters(raters: int, notices: Notices) -> None:
    if raters == 1:
        notices.add(
            "few-raters", "With one rater, the intervals and tests speak of that rater's opinion only."
        )
    elif raters < _FEW_RATERS:
        notices.add(
            "few-raters",
            f"{raters} raters say little of how others would rate, so the intervals are wide and rough. "
            "Add raters, or speak of these raters only with --fixed-raters.",
        )


def _systems(ranked: Sequence[Ranked], designs: Sequence[RatingMatrix]) -> tuple[System, ...]:
    """Best first, by the primary score."""
    sizes: dict[str, int] = {}
    for design in designs:
        for name, size in zip(
            design.names, np.bincount(design.from_both_sides().systems).tolist(), strict=True
        ):
            sizes[name] = sizes.get(name, 0) + size

    def place(name: str) -> list[float]:
        values = [
            (e.scores[name].value if name in e.scores else None, e.info.higher_is_better) for e in ranked
        ]
        return [np.inf if value is None else -value if higher else value for value, higher in values]

    return tuple(
        System(
            name,
            "system",
            {entry.name: entry.scores[name] for entry in ranked if name in entry.scores},
            details={"ratings": sizes[name]},
        )
        for name in sorted(sizes, key=place)
    )


def _attention(checks: Sequence[Attention], dropped: bool) -> Json | None:
    raters = [
        {
            "rater": check.rater,
            "degraded": list(check.degraded),
            "repeat": list(check.repeat),
            "failed": check.failed,
        }
        for check in checks
    ]
    return {"rule": RULE, "dropped": dropped, "raters": raters} if checks else None
