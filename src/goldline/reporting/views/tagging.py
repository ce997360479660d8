"""A tagger's figures on known and unseen words and by tag, shown after the main table."""

from collections.abc import Iterator, Sequence

from goldline.report import Report, System
from goldline.reporting.blocks import Block, Cell, Detail, Heading, Matrix, Paragraph, Table
from goldline.reporting.views.labels import (
    BRIEF,
    FULL,
    by_label,
    confusions,
    described,
    first_runs,
    rate,
    side_by_side,
)

_BRIEF_CONFUSIONS = 4
_KINDS = ("known", "unseen")


def breakdown(report: Report) -> Iterator[Block]:
    systems = described(report, "tags")
    if not systems:
        return
    if "known" in systems[0].details:
        yield from _known_and_unseen(systems)
    if len(systems) == 1:
        details = systems[0].details
        yield Heading(f"{systems[0].name} by tag")
        yield from by_label(details["tags"], "tag", BRIEF)
        if worst := details["confusions"][:_BRIEF_CONFUSIONS]:
            pairs = ", ".join(f"{row['gold']} as {row['predicted']} ({row['count']:,})" for row in worst)
            yield Paragraph(f"Most often mistaken: {pairs}.")
    else:
        yield Heading("F1 by tag")
        yield from side_by_side(systems, "tags", "tag")
    yield from first_runs(systems)
    for system in systems:
        yield Detail(f"Errors of {system.name}", list(_full(system, alone=len(systems) == 1)))


def _known_and_unseen(systems: Sequence[System]) -> Iterator[Block]:
    rows: list[list[Cell]] = [
        [system.name, *(rate(system.details[kind]["accuracy"]) for kind in _KINDS)] for system in systems
    ]
    rows.append(["words", *(systems[0].details[kind]["count"] for kind in _KINDS)])
    yield Heading("Accuracy on known and unseen words")
    yield Table(["system", *_KINDS], rows, breaks=[len(systems)])


def _full(system: System, *, alone: bool) -> Iterator[Block]:
    details = system.details
    if not alone or len(details["tags"]) > BRIEF:
        yield from by_label(details["tags"], "tag", FULL)
    if matrix := details.get("confusion"):
        yield Matrix("gold", "predicted", matrix["labels"], matrix["labels"], matrix["counts"])
    else:
        yield from confusions(details["confusions"], "words")
    if mistakes := details.get("excerpts", {}).get("mistakes"):
        rows = [[row["word"], row["gold"], row["predicted"], row["count"]] for row in mistakes]
        yield Table(["word", "gold", "predicted", "times"], rows, "The commonest mistakes", keys=3)
