"""A classifier's figures by label and its confusions, shown after the main table."""

from collections.abc import Iterator

from goldline.report import Report, System
from goldline.reporting.blocks import Block, Detail, Heading, Matrix, Table
from goldline.reporting.views.labels import by_label, first_runs, side_by_side

#: What the terminal shows: so many labels, and a matrix as wide as this many characters.
_BRIEF_LABELS, _BRIEF_WIDTH = 12, 78
#: What the page shows.
_LABELS, _MATRIX_LABELS, _CONFUSIONS = 1000, 40, 50
_NO_ANSWER = "(none)"


def breakdown(report: Report) -> Iterator[Block]:
    systems = [
        system for system in report.systems if system.role == "system" and system.details.get("labels")
    ]
    if len(systems) == 1:
        yield from _brief(systems[0])
    elif systems:
        yield Heading("F1 by label")
        yield from side_by_side(systems, "labels", "label")
    yield from first_runs(systems)
    for system in systems:
        if len(systems) > 1 or not _fits(system):
            yield Detail(f"{system.name} by label", list(_full(system)))


def _fits(system: System) -> bool:
    """Whether the terminal can show all that there is."""
    if len(system.details["labels"]) > _BRIEF_LABELS:
        return False
    if "confusion" not in system.details:
        return True
    matrix = _matrix(system)
    digits = len(f"{max(map(max, matrix.cells)):,}")
    first = max(len("gold \\ predicted"), *map(len, matrix.rows))
    return first + sum(2 + max(digits, len(name)) for name in matrix.columns) <= _BRIEF_WIDTH


def _brief(system: System) -> Iterator[Block]:
    yield Heading(f"{system.name} by label")
    yield from by_label(system.details["labels"], "label", _BRIEF_LABELS)
    if "confusion" in system.details:
        yield from [_matrix(system)] if _fits(system) else _confusions(system, 5)


def _full(system: System) -> Iterator[Block]:
    yield from by_label(system.details["labels"], "label", _LABELS)
    if "confusion" in system.details:
        small = len(system.details["labels"]) <= _MATRIX_LABELS
        yield from [_matrix(system)] if small else _confusions(system, _CONFUSIONS)


def _matrix(system: System) -> Matrix:
    cells = {(gold, given): count for gold, given, count in system.details["confusion"]["cells"]}
    rows = [entry["label"] for entry in system.details["labels"] if entry["gold"]]
    columns = [entry["label"] for entry in system.details["labels"]]
    columns += [None] if system.details.get("unanswered") else []
    return Matrix(
        "gold",
        "predicted",
        rows,
        [name or _NO_ANSWER for name in columns],
        [[cells.get((row, column), 0) for column in columns] for row in rows],
    )


def _confusions(system: System, most: int) -> Iterator[Block]:
    cells = system.details["confusion"]["cells"]
    if errors := [[gold, given or _NO_ANSWER, count] for gold, given, count in cells if gold != given]:
        yield Table(["gold", "predicted", "items"], errors[:most], "The commonest confusions", keys=2)
