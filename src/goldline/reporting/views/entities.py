"""An entity tagger's figures by type and its kinds of error, shown after the main table."""

from collections.abc import Iterator, Sequence

from goldline.report import Report, System
from goldline.reporting.blocks import Block, Cell, Detail, Heading, Paragraph, Table
from goldline.reporting.views.labels import (
    BRIEF,
    FULL,
    by_label,
    confusions,
    described,
    first_runs,
    side_by_side,
)

_ERRORS = {
    "wrong_type": "wrong type",
    "wrong_boundary": "wrong boundary",
    "missed": "missed",
    "spurious": "spurious",
}


def breakdown(report: Report) -> Iterator[Block]:
    systems = described(report, "types")
    if not any(system.details["types"] for system in systems):
        return
    if len(systems) == 1:
        yield Heading(f"{systems[0].name} by type, exact match")
        yield from by_label(systems[0].details["types"], "type", BRIEF)
    else:
        yield Heading("F1 by type, exact match")
        yield from side_by_side(systems, "types", "type")
    yield from _errors(systems)
    yield from first_runs(systems)
    for system in systems:
        if blocks := list(_full(system, alone=len(systems) == 1)):
            yield Detail(f"Errors of {system.name}", blocks)


def _errors(systems: Sequence[System]) -> Iterator[Block]:
    rows: list[list[Cell]] = [
        [system.name, *(system.details["errors"][kind] for kind in ("correct", *_ERRORS))]
        for system in systems
    ]
    yield Heading("Errors")
    yield Table(["system", "correct", *_ERRORS.values()], rows)
    yield Paragraph(
        "Each gold entity is in one of the first four columns. A spurious entity overlaps none of them.",
        "note",
    )


def _full(system: System, *, alone: bool) -> Iterator[Block]:
    details = system.details
    if not alone or len(details["types"]) > BRIEF:
        yield from by_label(details["types"], "type", FULL)
    yield from confusions(details["confusions"], "entities")
    excerpts = details.get("excerpts", {})
    rows = [
        [title, row["gold"], row["predicted"], row["place"]]
        for kind, title in _ERRORS.items()
        for row in excerpts.get(kind, ())
    ]
    if rows:
        yield Table(["error", "gold", "predicted", "where"], rows, "The first errors of each kind", keys=4)
