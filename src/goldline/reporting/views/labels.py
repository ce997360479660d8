"""Tables that the breakdowns by label, tag and entity type share. ``key`` is their name in ``details``."""

from collections.abc import Iterator, Sequence

from goldline.errors import listing, plural
from goldline.report import Json, Report, System
from goldline.reporting.blocks import Block, Cell, Figure, Paragraph, Table

#: Rows of a table by label in the terminal, and on the page.
BRIEF, FULL = 20, 1000
_WIDTH = 78
_RATES = {"precision": "precision", "recall": "recall", "f1": "F1", "fbeta": "F-beta"}


def described(report: Report, key: str) -> list[System]:
    """The user's systems that have a breakdown, the best first."""
    primary = next(iter(report.metrics))
    systems = [system for system in report.systems if system.role == "system" and key in system.details]
    return sorted(systems, key=lambda system: -(system.scores[primary].value or 0))


def first_runs(systems: Sequence[System]) -> Iterator[Block]:
    if several := [system.name for system in systems if "runs" in system.details]:
        yield Paragraph(f"These breakdowns show the first run of {listing(several)}.", "note")


def rate(value: float | None) -> Figure:
    return Figure(value, digits=1)


def by_label(entries: Sequence[Json], noun: str, most: int) -> Iterator[Block]:
    if entries:
        keys = [key for key in _RATES if key in entries[0]]
        rows: list[list[Cell]] = [
            [row["label"], row["gold"], row["predicted"], *(rate(row[key]) for key in keys)]
            for row in entries[:most]
        ]
        yield Table([noun, "gold", "predicted", *(_RATES[key] for key in keys)], rows)
    yield from _more(len(entries) - most, noun)


def side_by_side(systems: Sequence[System], key: str, noun: str) -> Iterator[Block]:
    """Each system's F1 on as many of the commonest labels as a terminal has room for."""
    labels = [entry for entry in systems[0].details[key] if entry["gold"]]
    room = _WIDTH - max(len("in gold"), *(len(system.name) for system in systems))
    shown: list[Json] = []
    for entry in labels:
        room -= 2 + max(len(entry["label"]), len(f"{entry['gold']:,}"), len("100.0"))
        if room < 0 and shown:
            break
        shown.append(entry)
    rows: list[list[Cell]] = []
    for system in systems:
        scores = {entry["label"]: entry["f1"] for entry in system.details[key]}
        rows.append([system.name, *(rate(scores.get(entry["label"])) for entry in shown)])
    rows.append(["in gold", *(entry["gold"] for entry in shown)])
    if shown:
        yield Table(["system", *(entry["label"] for entry in shown)], rows, breaks=[len(systems)])
    yield from _more(len(labels) - len(shown), noun)


def confusions(entries: Sequence[Json], counted: str) -> Iterator[Block]:
    if entries:
        rows = [[entry["gold"], entry["predicted"], entry["count"]] for entry in entries]
        yield Table(["gold", "predicted", counted], rows, "The commonest confusions", keys=2)


def _more(count: int, noun: str) -> Iterator[Block]:
    if count > 0:
        yield Paragraph(f"The JSON report also has {plural(count, f'rarer {noun}')}.", "note")
