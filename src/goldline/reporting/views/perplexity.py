"""The report of ``goldline perplexity``."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from goldline.errors import listing, plural
from goldline.report import Json, Report, System
from goldline.reporting.blocks import Block, Cell, Figure, Heading, Paragraph, Table
from goldline.reporting.numbers import digits_for, number
from goldline.reporting.views import leaderboard

_KNOWN, _BYTES = "perplexity-known", "bits-per-byte"
_INFINITE = "infinite"


def view(report: Report) -> Iterator[Block]:
    size = plural(report.items, "line")
    if report.unit is not None and report.unit.name == "group":
        size += f" in {plural(report.unit.count, report.unit.noun)}"
    yield Heading(f"Language models: {size}, {plural(report.counts['bytes'], 'byte')}")
    parts = [report] if report.details["ranked"] else list(_comparable(report))
    if not report.details["ranked"]:
        yield Paragraph(
            "These models differ in their tokens or vocabulary, so there are several tables. "
            "Scores in different tables can't be compared."
        )
    for part in parts:
        yield _table(part)
        yield from leaderboard.scale(part)
    yield from _tokens(report)
    if report.details["dev"] is not None:
        yield from _choice(report.details["dev"])
    yield from leaderboard.verdicts(report)
    for part in parts:
        yield from _differences(part)
    yield from _leaks(report)
    yield from leaderboard.method(report, _caveats(report))


def _comparable(report: Report) -> Iterator[Report]:
    """A report for each set of models that one measure compares."""
    sets = report.details["comparable"]
    spelled = [peers for peers in sets if peers["spelled"]]
    if len(spelled) > 1:
        yield replace(_only(report, spelled), metrics={_BYTES: report.metrics[_BYTES], **report.metrics})
    for peers in sets:
        if len(spelled) < 2 or not peers["spelled"]:
            yield _only(report, [peers])


def _only(report: Report, sets: Sequence[Json]) -> Report:
    names = {name for peers in sets for name in (*peers["models"], peers["floor"])}
    return replace(
        report,
        systems=tuple(system for system in report.systems if system.name in names),
        comparisons=tuple(pair for pair in report.comparisons if {pair.a, pair.b} <= names),
    )


def _table(report: Report) -> Table:
    """The known-word perplexity stands with the unknown rate, which it can't be read without."""
    table = leaderboard.table(
        replace(report, metrics={k: v for k, v in report.metrics.items() if k != _KNOWN})
    )
    rows = [list(map(_shown, row)) for row in table.rows]
    caption = ""
    if next(iter(report.metrics)) == _BYTES:
        for row in rows:  # The usual interval's width is no guide to decimals across tokenizations.
            row[-1] = replace(row[-1], digits=2) if isinstance(row[-1], Figure) else row[-1]
        caption = "The models' tokens differ, so only bits per byte compares them; perplexity doesn't."
    return replace(table, rows=rows, caption=caption)


def _differences(report: Report) -> Iterator[Block]:
    """The gap that can be detected is that of the two best models, since it grows with the perplexity."""
    primary, info = next(iter(report.metrics.items()))
    if info.detectable is None or len(leaderboard.ranked(report)) < 3:
        yield from leaderboard.differences(report)
        return
    yield from leaderboard.differences(
        replace(report, metrics={**report.metrics, primary: replace(info, detectable=None)})
    )
    gap = number(info.detectable, digits_for([Figure(info.detectable, 0, info.detectable)]))
    yield Paragraph(
        f"Between the two best models, this test set can detect a difference of about {gap} (one test, "
        "80% power)."
    )


def _systems(report: Report) -> list[System]:
    """Best first, unless no order would be fair."""
    if report.details["ranked"]:
        return leaderboard.ranked(report)
    return [report.system(name) for peers in report.details["comparable"] for name in peers["models"]]


def _shown(cell: Cell) -> Cell:
    """The uniform model's perplexity is exact, so its interval says nothing."""
    if not isinstance(cell, Figure):
        return cell
    if cell.value is None:
        return _INFINITE
    if cell.low is not None and cell.high is not None and math.isclose(cell.low, cell.high):
        return replace(cell, low=None, high=None)
    return cell


def _tokens(report: Report) -> Iterator[Block]:
    systems = _systems(report)
    unknown = any(system.details["unknown"] for system in systems)
    rows: list[list[Cell]] = []
    for system in systems:
        details, known = system.details, system.scores[_KNOWN]
        rows.append(
            [system.name, details["tokens"], details["vocabulary"], Figure(details["unknown_rate"], digits=2)]
        )
        if unknown:
            rows[-1].append(
                _INFINITE if known.value is None and details["zeros"] else leaderboard.figure(known)
            )
    caption = "Tokens include end marks; the unknown rate leaves them out."
    if unknown:
        caption += " An unknown word is never spelled out, which flatters bits per byte."
    yield Heading("Unknown words")
    yield Table(
        [
            "System",
            "Tokens",
            "Vocabulary",
            "Unknown %",
            *([f"{leaderboard.title(report, _KNOWN)} ↓"] if unknown else []),
        ],
        rows,
        caption,
    )


def _choice(dev: Json) -> Iterator[Block]:
    with_k = dev["k"] is not None
    rows: list[list[Cell]] = [
        [
            f"{trial['order']}-gram",
            *([f"{trial['k']:g}"] if with_k else []),
            _INFINITE if trial["perplexity"] is None else Figure(trial["perplexity"]),
        ]
        for trial in dev["trials"]
    ]
    yield Heading(f"Chosen on {dev['file']}")
    yield Table(
        ["Model", *(["k"] if with_k else []), "Perplexity ↓"],
        rows,
        f"The {dev['order']}-gram does best on the held-out text, so only it was run on the test text.",
    )


def _leaks(report: Report) -> Iterator[Block]:
    leaks, primary = report.details["leaks"], next(iter(report.metrics))
    if leaks is None or "parts" not in leaks:
        return
    parts = [part for part in leaks["parts"] if part["items"]]
    yield Heading("Leaks from the training data")
    yield Paragraph(leaks["summary"])
    yield Table(
        [
            "System",
            *(f"{leaderboard.title(report, primary)}, {part['name']} ({part['items']:,})" for part in parts),
        ],
        [
            [system.name, *(Figure(**part["scores"][system.name][primary]) for part in parts)]
            for system in _systems(report)
            if all(system.name in part["scores"] for part in parts)
        ],
        "" if report.details["ranked"] else "Compare along a row only.",
    )


def _caveats(report: Report) -> Iterator[tuple[str, str]]:
    leaks, unchecked = report.details["leaks"], report.details["unchecked"]
    if report.details["mixed_ends"]:
        yield (
            "end marks",
            "Only some models predict the ends of lines, so bits per byte leaves those out for all.",
        )
    said = [leaks["summary"]] if leaks is not None and "parts" not in leaks else []
    if unchecked:
        said.append(f"Not checked for {listing(unchecked)}: run goldline leaks on the training text.")
    if said:
        yield "leaks", " ".join(said)
