"""The report of ``goldline score``."""

from collections.abc import Iterator
from importlib import import_module
from pathlib import PureWindowsPath

from goldline.errors import listing, plural
from goldline.report import Json, Report
from goldline.reporting.blocks import Block, Cell, Chart, Definitions, Figure, Heading, Paragraph, Table
from goldline.reporting.numbers import alike
from goldline.reporting.views import leaderboard

#: Tasks whose module here adds a ``breakdown`` of each system's errors.
_BREAKDOWNS = ("classification", "tagging", "entities", "transcription")
_MOST_SLICE_COLUMNS = 4


def view(report: Report) -> Iterator[Block]:
    noun = report.details["noun"]
    size = plural(report.items, noun)
    if report.unit is not None and report.unit.name == "group":
        size += f" in {plural(report.unit.count, report.unit.noun)}"
    yield Heading(f"{str(report.task).capitalize()}: {size}")
    yield leaderboard.table(report)
    yield from leaderboard.scale(report)
    yield from leaderboard.verdicts(report)
    yield from leaderboard.differences(report)
    yield from _leaks(report)
    for breakdown in report.details.get("slices", ()):
        yield from _slices(report, breakdown)
    if report.task in _BREAKDOWNS:
        yield from import_module(f"goldline.reporting.views.{report.task}").breakdown(report)
    if "errors" in report.details:
        from goldline.reporting.views.error_analysis import analysis

        yield from analysis(report)
    if requirements := report.details.get("requirements"):
        yield Heading("Requirements")
        yield Definitions(
            [
                (entry["expression"], f"{'Met' if entry['met'] else 'FAILED'}: {entry['reason']}")
                for entry in requirements
            ]
        )
    yield from leaderboard.method(report, _caveats(report))


def _caveats(report: Report) -> Iterator[tuple[str, str]]:
    systems = leaderboard.ranked(report)
    if report.method is not None and report.method.resamples:
        if several := [system.name for system in systems if "runs" in system.details]:
            yield (
                "runs",
                (
                    f"The scores of {listing(several)} are means over runs, and their intervals allow for "
                    "the runs too. Breakdowns by class or error show the first run."
                ),
            )
        else:
            yield (
                "runs",
                "Each system is one run, so verdicts are about these outputs, not about the methods.",
            )
    if report.details["leaks"] is None:
        yield "leaks", "Not checked: there was no training text."
    elif "parts" not in report.details["leaks"]:
        yield "leaks", report.details["leaks"]["summary"]


def _leaks(report: Report) -> Iterator[Block]:
    leaks = report.details["leaks"]
    if leaks is not None and "parts" in leaks:
        yield Heading("Leaks from the training data")
        yield Paragraph(leaks["summary"])
        parts = [part for part in leaks["parts"] if part["items"]]
        yield Table(
            ["System", "Metric", *(f"{part['name']} ({part['items']:,})" for part in parts)],
            [
                [
                    system.name,
                    leaderboard.title(report, metric),
                    *(_figure(part, system.name, metric) for part in parts),
                ]
                for system in leaderboard.ranked(report)
                for metric in report.metrics
            ],
            keys=2,
        )


def _slices(report: Report, breakdown: Json) -> Iterator[Block]:
    primary, parts = next(iter(report.metrics)), breakdown["parts"]
    names = [system.name for system in leaderboard.ranked(report)]
    yield Heading(f"{leaderboard.title(report, primary)} by {_short(report, breakdown['name'])}")
    if len(parts) <= _MOST_SLICE_COLUMNS or len(parts) < len(names):
        rows: list[list[Cell]] = [[name, *(_figure(part, name, primary) for part in parts)] for name in names]
        yield Chart(["System", *(f"{part['name']} ({part['items']:,})" for part in parts)], alike(rows))
    else:
        rows = [
            [part["name"], part["items"], *(_figure(part, name, primary) for name in names)] for part in parts
        ]
        yield Chart(["Slice", "Items", *names], alike(rows))
    worst: dict[str, list[str]] = {}
    for name in names:
        values = {part["scores"][name][primary]["value"] for part in parts} - {None}
        if len(values) > 1:
            worst.setdefault(breakdown["worst"][name], []).append(name)
    if worst:
        yield Paragraph(
            "Worst slice: " + "; ".join(f"{part} for {listing(who, 50)}" for part, who in worst.items()) + "."
        )


def _short(report: Report, name: str) -> str:
    """A slice that is named after its file, without the folders."""
    is_file = any(name.startswith(entry.path) for entry in report.inputs)
    return PureWindowsPath(name).name if is_file else name  # It knows both kinds of slash.


def _figure(part: Json, system: str, metric: str) -> Figure:
    score = part["scores"][system][metric]
    return Figure(score["value"], score["low"], score["high"])
