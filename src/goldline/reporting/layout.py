"""What the output formats share: escaping, the layout of tables, marked lines and axes."""

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Self

from goldline.frozen import frozen
from goldline.reporting.blocks import Cell, Examples, Figure, Line, Mark, Matrix, Piece, Sectioned, Table
from goldline.reporting.numbers import number

# Keeps users' text from acting as control codes.

# C0 and C1 controls, line separators, lone surrogates, and the marks that reorder a whole line.
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """The text on one line, with each control character spelled out as ``<U+001B>``."""
    return _CONTROLS.sub(lambda found: " " if found[0] in "\t\n" else f"<U+{ord(found[0]):04X}>", text)


# What the formats share in laying out a table.


def matrix_table(matrix: Matrix) -> Table:
    rows: list[list[Cell]] = [[name, *cells] for name, cells in zip(matrix.rows, matrix.cells, strict=True)]
    return Table([f"{matrix.row_title} \\ {matrix.column_title}", *matrix.columns], rows, matrix.caption)


def figures(table: Table) -> list[Figure]:
    return [cell for row in table.rows for cell in row if isinstance(cell, Figure)]


def numeric_columns(table: Table) -> list[bool]:
    return [
        any(isinstance(cell, int | Figure) for cell in column) for column in zip(*table.rows, strict=True)
    ]


def interval_columns(table: Table) -> list[bool]:
    return [any(map(has_interval, column)) for column in zip(*table.rows, strict=True)]


def has_interval(cell: Cell) -> bool:
    return isinstance(cell, Figure) and cell.value is not None and (cell.low, cell.high) != (None, None)


def section_titles(table: Table) -> dict[int, str]:
    """Each title, by the row that it stands above."""
    titles = table.titles if isinstance(table, Sectioned) else ()
    return dict(zip([0, *table.breaks], titles, strict=False))


# The marks of an example's line, grouped by word, and their plain-text form.

MEANINGS: dict[Mark, str] = {
    "changed": "changed",
    "missing": "missing",
    "extra": "added",
    "entity": "as in gold",
    "wrong-entity": "wrong",
}
_BRACKETS: dict[Mark, tuple[str, str]] = {
    "same": ("", ""),
    "changed": ("{", "}"),
    "missing": ("[-", "-]"),
    "extra": ("[+", "+]"),
    "entity": ("[", "]"),
    "wrong-entity": ("![", "]"),
}


@dataclass
class MarkedRun:
    """Neighbouring pieces under one mark: a changed word holds the characters that differ."""

    mark: Mark
    label: str
    pieces: list[Piece] = field(default_factory=list)

    @property
    def text(self) -> str:
        return "".join(piece.text for piece in self.pieces)


def stretches(line: Line) -> Iterator[MarkedRun]:
    """A label closes its stretch, so that two entities of one type stay two."""
    current: MarkedRun | None = None
    for piece in line.pieces:
        mark: Mark = "changed" if piece.mark == "differs" else piece.mark
        if current is not None and (current.mark != mark or current.label or piece.label):
            yield current
            current = None
        current = current or MarkedRun(mark, piece.label)
        current.pieces.append(piece)
    if current is not None:
        yield current


def bracketed(line: Line) -> str:
    """Brackets go around whole words: inside one they would break a script's joining."""
    joined: list[MarkedRun] = []
    for stretch in stretches(line):
        marks = [each.mark for each in (*joined[-2:], stretch) if not each.label]
        if marks == ["changed", "same", "changed"] and joined[-1].text == " ":
            space = joined.pop()
            joined[-1].pieces += [*space.pieces, *stretch.pieces]
        else:
            joined.append(stretch)
    text = ""
    for stretch in joined:
        opening, closing = _BRACKETS[stretch.mark]
        text += f"{opening}{stretch.text}{closing}" + (f"/{stretch.label}" if stretch.label else "")
    return text


def marks_in(block: Examples) -> list[Mark]:
    found = {part.mark for example in block.examples for line in example.lines for part in stretches(line)}
    return [mark for mark in MEANINGS if mark in found]


def legend(block: Examples) -> str:
    keys = [MEANINGS[mark].join(_BRACKETS[mark]) for mark in marks_in(block)]
    return f"Marks: {', '.join(keys)}." if keys else ""


# An axis with round ticks, shared by the page's pictures and the plot.

_MARGIN = 0.03


@frozen
class Axis:
    low: float
    high: float

    @classmethod
    def around(cls, figures: Iterable[Figure], values: Iterable[float] = ()) -> Self:
        ends = [end for f in figures for end in (f.value, f.low, f.high) if end is not None] + list(values)
        low, high = min(ends, default=0.0), max(ends, default=0.0)
        span = high - low
        margin = _MARGIN * span if span > 1e-9 * max(1.0, abs(high)) else max(abs(high) / 10, 0.5)
        return cls(low - margin, high + margin)

    def place(self, value: float) -> float:
        """How far along the axis, as a percentage."""
        return round(100 * ((value - self.low) / (self.high - self.low)), 2)

    def ticks(self) -> list[tuple[float, str]]:
        """Two to six round values, with their labels."""
        rough = (self.high - self.low) / 5.5
        power = 10.0 ** math.floor(math.log10(rough))
        step = next(power * times for times in (1, 2, 5, 10) if power * times >= rough)
        digits = max(0, -math.floor(math.log10(step) + 1e-9))
        steps = range(math.ceil(self.low / step), math.floor(self.high / step) + 1)
        return [(at * step, number(at * step, digits)) for at in steps]
