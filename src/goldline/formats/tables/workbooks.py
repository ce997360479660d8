"""Reads spreadsheets (xlsx, xls and ods) with python-calamine."""

import io
import json
from collections.abc import Collection, Sequence
from typing import Any

from goldline.errors import listing, quoted
from goldline.formats.base import FileRows, Request, cut_lines
from goldline.formats.columns import TAG_NAMES, WORD_NAMES, count_named
from goldline.formats.tables.grid import HEAD, Grid, cell_text
from goldline.formats.tables.table import Table, TableFormat, known_headers, table_of_grid
from goldline.formats.text_file import ReadOptions, TextFile

#: Spreadsheets keep 15 digits of a number.
_ROUNDED = 1e15


def read_workbook(file: TextFile, known: Collection[str]) -> Grid:
    """The only visible sheet with content, or else the only one with a ``known`` header."""
    sheets = _sheets(file)
    headed = [
        name
        for name, (_, rows) in sheets.items()
        if any(count_named(map(cell_text, row), known) for row in rows[:HEAD])
    ]
    names = headed or list(sheets)
    if not names:
        raise file.error("The workbook is empty.", "Check that it was saved with its data.")
    if len(names) > 1:
        raise file.error(
            f"The sheets {listing(map(quoted, names))} could each be the table.",
            "Save the one to read as a file of its own.",
        )
    first, rows = sheets[names[0]]
    for line, row in enumerate(rows, first):
        if any(isinstance(cell, int | float) and abs(cell) >= _ROUNDED for cell in row):
            raise file.error(
                "A number here has more than 15 digits, so the spreadsheet may have rounded it.",
                "Format long ids as text before pasting them in, or use the original CSV file.",
                line,
            )
    return Grid.of_rows([list(map(cell_text, row)) for row in rows], range(first, first + len(rows)))


def _sheets(file: TextFile) -> dict[str, tuple[int, list[list[Any]]]]:
    """The number of the first row, and the rows, of each visible sheet that has any."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    sheets = {}
    try:
        with CalamineWorkbook.from_filelike(io.BytesIO(file.data)) as book:
            for entry in book.sheets_metadata:
                if entry.typ == SheetTypeEnum.WorkSheet and entry.visible == SheetVisibleEnum.Visible:
                    sheet = book.get_sheet_by_name(entry.name)
                    if sheet.start is not None:
                        sheets[entry.name] = (sheet.start[0] + 1, sheet.to_python())
    except (CalamineError, OSError) as error:
        raise file.error(
            f"This can't be read as a spreadsheet: {error}.",
            "Save it again as xlsx or CSV, without a password.",
        ) from None
    return sheets


class Workbook(TableFormat):
    def read_table(self, request: Request) -> Table:
        return table_of_grid(request, read_workbook(request.file, request.known), self.name)

    def rows(self, file: TextFile, starts: Sequence[int]) -> FileRows:
        grid = read_workbook(file, known_headers(ReadOptions()) | WORD_NAMES | TAG_NAMES)
        above = ["[]\n"] * (int(grid.firsts[0]) - 1)
        lines = above + [json.dumps(grid.row(at)) + "\n" for at in range(len(grid))]
        return _SheetRows(*cut_lines(lines, starts), "sheet", suffix=self.suffixes[0])


class _SheetRows(FileRows):
    """A workbook's rows, held as one JSON array a line and saved as xlsx."""

    def encode(self, text: str) -> bytes:
        from goldline.formats.tables.xlsx_writer import workbook

        return workbook(map(json.loads, text.split("\n")[:-1]))
