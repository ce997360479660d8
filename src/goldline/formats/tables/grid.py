"""A sheet of cells, and which of its rows are its title, its header and its data."""

import datetime
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain, islice
from typing import Self

import numpy as np

from goldline.counts import Ints
from goldline.data import is_missing
from goldline.errors import plural, quoted
from goldline.formats.columns import count_named
from goldline.formats.numerals import is_number
from goldline.formats.text_file import TextFile
from goldline.frozen import frozen

#: How many rows at the top are searched for the separator and the header.
HEAD = 50
#: An empty cell that was written out, as "" or null, unlike an empty line. Stripping removes it.
WRITTEN_BLANK = "\x1f"
#: The first cell of a last row that sums up the others.
_TOTALS = frozenset({"total", "totals", "grand total", "sum", "average", "mean"})
#: The last headers of a batch file of Mechanical Turk, whose rows end before those columns.
_UNWRITTEN = ["approve", "reject"]


@frozen
class Grid:
    """The cells of a sheet, before any row is known to be a title, a header or data.

    All ``cells`` are in one list, since a list for each row costs more than parsing does. Row i has
    ``widths[i]`` cells, and runs from line ``firsts[i]`` to line ``lasts[i]``.
    """

    cells: list[str]
    widths: Ints
    firsts: Ints
    lasts: Ints
    #: False where it is known that no cell has white space to strip.
    padded: bool = True

    @classmethod
    def of_rows(cls, rows: Sequence[Sequence[str]], lines: Sequence[int]) -> Self:
        """A grid from rows of cells, each on the one line that ``lines`` gives."""
        numbers = np.array(lines, dtype=np.int64)
        widths = np.fromiter(map(len, rows), np.int64, len(rows))
        return cls(list(chain.from_iterable(rows)), widths, numbers, numbers)

    def __len__(self) -> int:
        return len(self.widths)

    @cached_property
    def offsets(self) -> Ints:
        """The index in ``cells`` of each row's first cell."""
        return np.cumsum(self.widths) - self.widths

    def row(self, at: int) -> list[str]:
        """One row's cells, without padding."""
        start = int(self.offsets[at])
        return [cell.strip() for cell in self.cells[start : start + int(self.widths[at])]]

    def filled_rows(self) -> Iterator[tuple[int, list[str]]]:
        """Each row that isn't empty, with its index."""
        return ((at, row) for at in range(len(self)) if any(row := self.row(at)))

    def columns(self, rows: Ints, width: int) -> list[list[str]]:
        """The first ``width`` columns of the given rows, without padding."""
        starts = self.offsets[rows]
        if len(rows) and starts[-1] - starts[0] == width * (len(rows) - 1):
            stop = starts[-1] + width
            columns = [self.cells[starts[0] + at : stop : width] for at in range(width)]
        else:
            cells = np.array(self.cells, dtype=object)
            columns = [cells[starts + at].tolist() for at in range(width)]
        return [list(map(str.strip, column)) for column in columns] if self.padded else columns


def cell_text(value: object) -> str:
    """A typed value as the text that a CSV file would hold; '' if it is missing."""
    if isinstance(value, str):
        return value.strip()
    if is_missing(value):
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    return str(value)


def find_start(source: TextFile, grid: Grid, header: bool | None, known: Collection[str]) -> tuple[int, bool]:
    """The index of the first row below any title, and whether that row is a header.

    ``header`` says whether there is one. If it is None, the ``known`` headers decide.
    """
    top = list(islice(grid.filled_rows(), HEAD))
    if not top:
        if header or not any(_is_item(grid, at) for at in range(len(grid))):
            raise source.error("The table has only empty rows.", "Check that it was saved with its data.")
        return 0, False
    if header is not False:
        names = [count_named(row, known) for _, row in top]
        best = names.index(max(names))
        titled = names[best] > 0 and _is_title(top, best)
        if titled or (names[0] and _filled(top[0][1]) > 1):
            return top[best if titled else 0][0], True
        if names[best] > 1:
            raise source.error(
                "This looks like the header, but the rows above it look like data.",
                "Remove them, or leave an empty row between them and the header.",
                int(grid.firsts[top[best][0]]),
            )
        for at in range(1, min(len(top), 10)):
            if _opens_table(top, at, bool(header)):
                return top[at][0], bool(header)
        header = header or names[0] > 0
    # In a single column, an empty first cell may be an item.
    return top[0][0] if header or len(top[0][1]) > 1 else 0, bool(header)


def _filled(row: Sequence[str]) -> int:
    return sum(map(bool, row))


def _is_title(top: Sequence[tuple[int, list[str]]], at: int) -> bool:
    """Whether the rows above row ``at``, which has known headers, are a title.

    A title is narrower than the header, or is set apart from it by an empty row.
    """
    index, row = top[at]
    if 0 < at < 10 and index > top[at - 1][0] + 1:
        # Data that merely follows an empty row repeats itself, or holds numbers as the rows above do.
        return [other for _, other in top].count(row) == 1 and not (
            any(map(is_number, row)) and any(map(is_number, top[at - 1][1]))
        )
    if any(map(is_number, row)):
        return all(_filled(above) == 1 < _filled(row) and not is_number(above[0]) for _, above in top[:at])
    return all(_filled(above) < _filled(row) for _, above in top[:at])


def _opens_table(top: Sequence[tuple[int, list[str]]], at: int, header: bool) -> bool:
    """Whether row ``at``, which has no known header, is a full row that clearly follows a title."""
    index, row = top[at]
    if _filled(row) < max(_filled(other) for _, other in top):
        return False
    if _filled(row) > 1 and all(_filled(above) == 1 and above[0].startswith("# ") for _, above in top[:at]):
        return True
    spaced = index > top[at - 1][0] + 1
    if any(map(is_number, row)):
        worded = all(_filled(above) == 1 < _filled(row) and not is_number(above[0]) for _, above in top[:at])
        return spaced and worded and not header and is_number(row[0])
    if spaced:
        return all(_filled(above) < _filled(row) for _, above in top[:at])
    return header and _filled(row) > 1 and all(above[0] and _filled(above) == 1 for _, above in top[:at])


def data_rows(source: TextFile, grid: Grid, start: int, headed: bool) -> tuple[list[list[str]], Ints]:
    """The columns below the header, and the rows that they come from. Empty rows are left out."""
    first = grid.row(start)
    width = len(first)
    while width > (1 if headed else 2) and not first[width - 1] and not _is_used(grid, start, width - 1):
        width -= 1
    if headed and [name.casefold() for name in first[max(0, width - 2) : width]] == _UNWRITTEN:
        grid = _filled_out(grid, width - len(_UNWRITTEN), width)
    rows = np.arange(start + headed, len(grid))
    keep = np.ones(len(rows), dtype=bool)
    for at in np.flatnonzero(grid.widths[rows] != width).tolist():
        row = grid.row(rows[at])
        keep[at] = any(row)
        if keep[at] and (len(row) < width or any(row[width:])):
            raise source.error(
                f"This row has {plural(len(row), 'cell')}, but the {'header' if headed else 'first row'} "
                f"on line {grid.firsts[start]} has {width}.",
                "Give every row all its cells, and quote any that holds the separator or a line break.",
                int(grid.firsts[rows[at]]),
            )
    rows = rows[keep]
    columns = grid.columns(rows, width)
    if not all(columns[0]):
        kept = [
            at
            for at, cells in enumerate(zip(*columns, strict=True))
            if any(cells) or _is_item(grid, rows[at])
        ]
        if len(kept) < len(rows):
            rows, columns = rows[kept], [[column[at] for at in kept] for column in columns]
    if headed and len(rows) and width > 1:
        _refuse_non_data_rows(source, first[:width], columns, grid.firsts[rows])
    return columns, rows


def _filled_out(grid: Grid, least: int, width: int) -> Grid:
    """The grid with empty cells added to the rows that have ``least`` cells, but fewer than ``width``."""
    rows = [row + [""] * (width - len(row)) * (len(row) >= least) for row in map(grid.row, range(len(grid)))]
    return replace(Grid.of_rows(rows, ()), firsts=grid.firsts, lasts=grid.lasts)


def _is_used(grid: Grid, start: int, column: int) -> bool:
    """Whether any row from ``start`` on has a value in the column."""
    cells = grid.offsets[start:][grid.widths[start:] > column] + column
    return any(grid.cells[at].strip() for at in cells.tolist())


def _is_item(grid: Grid, row: int) -> bool:
    """Whether an empty row of a single column is an item, because it was written out as "" or null."""
    return bool(grid.widths[row] == 1 and grid.cells[grid.offsets[row]] == WRITTEN_BLANK)


def _refuse_non_data_rows(
    source: TextFile, headers: list[str], columns: list[list[str]], lines: Ints
) -> None:
    """Refuse a repeated header or a row of totals, which would be counted as an item."""
    if headers[-1] in columns[-1] and not any(map(is_number, headers)):
        rows = list(zip(*columns, strict=True))
        # Labels may be named like their columns, but then not in just a few rows.
        if tuple(headers) in rows and rows.count(tuple(headers)) == columns[-1].count(headers[-1]):
            raise source.error(
                "The header appears again, as when files are joined.",
                "Remove this row.",
                int(lines[rows.index(tuple(headers))]),
            )
    name, *others = (column[-1] for column in columns)
    if (
        name.casefold().rstrip(":") in _TOTALS
        and columns[0].count(name) == 1
        and all(not cell or is_number(cell) for cell in others)
        and ("" in others or (len(lines) > 1 and all(map(is_number, columns[0][:-1]))))
    ):
        raise source.error(f"The last row, {quoted(name)}, sums up the others.", "Remove it.", int(lines[-1]))
