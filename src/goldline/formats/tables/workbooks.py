"""Reads spreadsheets (xlsx, xls and ods) with python-calamine."""

import io
import json
import re
import zipfile
from collections.abc import Collection, Iterable, Sequence
from html import escape
from typing import Any

from goldline.errors import listing, quoted
from goldline.formats.base import FileRows, Request, cut_lines
from goldline.formats.columns import TAG_NAMES, WORD_NAMES, count_named
from goldline.formats.tables.grid import HEAD, Grid, cell_text
from goldline.formats.tables.table import Table, TableFormat, known_headers, table_of_grid
from goldline.formats.text_file import ReadOptions, TextFile

#: Spreadsheets keep 15 digits of a number.
_ROUNDED = 1e15

_SCHEMAS = "http://schemas.openxmlformats.org"
_MAIN = f"{_SCHEMAS}/spreadsheetml/2006/main"
_LINKS = f"{_SCHEMAS}/officeDocument/2006/relationships"
_TYPES = "application/vnd.openxmlformats"
_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,13}|-?(0|[1-9][0-9]{0,6})\.[0-9]{0,3}[1-9]")
#: What XML can't hold is written as _x001F_, and so is an underscore that would look like that.
_UNWRITABLE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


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
        file.refuse_foreign()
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
        return write_workbook(map(json.loads, text.split("\n")[:-1]))


def write_workbook(rows: Iterable[Sequence[str]]) -> bytes:
    """Rows as a plain xlsx workbook, which has the same bytes whenever it has the same cells.

    No library writes it, because manifests hold the hashes of these bytes, and so they may never change.
    """
    body = "".join(_row(number, row) for number, row in enumerate(rows, 1))
    members = {
        "[Content_Types].xml": f'<Types xmlns="{_SCHEMAS}/package/2006/content-types">'
        f'<Default Extension="rels" ContentType="{_TYPES}-package.relationships+xml"/>'
        f'<Override PartName="/xl/workbook.xml" '
        f'ContentType="{_TYPES}-officedocument.spreadsheetml.sheet.main+xml"/>'
        f'<Override PartName="/xl/worksheets/sheet1.xml" '
        f'ContentType="{_TYPES}-officedocument.spreadsheetml.worksheet+xml"/></Types>',
        "_rels/.rels": _link("officeDocument", "xl/workbook.xml"),
        "xl/workbook.xml": f'<workbook xmlns="{_MAIN}" xmlns:r="{_LINKS}"><sheets>'
        '<sheet name="Sheet1" sheetId="1" r:id="rId1"/></sheets></workbook>',
        "xl/_rels/workbook.xml.rels": _link("worksheet", "worksheets/sheet1.xml"),
        "xl/worksheets/sheet1.xml": f'<worksheet xmlns="{_MAIN}"><sheetData>{body}</sheetData></worksheet>',
    }
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:  # Not deflated: that differs between versions of zlib.
        for name, content in members.items():
            member = zipfile.ZipInfo(name)
            member.create_system = 0
            archive.writestr(member, '<?xml version="1.0" encoding="UTF-8"?>\n' + content)
    return packed.getvalue()


def _link(kind: str, target: str) -> str:
    return (
        f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">'
        f'<Relationship Id="rId1" Type="{_LINKS}/{kind}" Target="{target}"/></Relationships>'
    )


def _row(number: int, cells: Sequence[str]) -> str:
    written = (_cell(f"{_letters(at)}{number}", cell) for at, cell in enumerate(cells))
    return f'<row r="{number}">{"".join(written)}</row>'


def _cell(place: str, text: str) -> str:
    if not text:
        return ""
    if _NUMBER.fullmatch(text):
        return f'<c r="{place}"><v>{text}</v></c>'
    safe = _UNWRITABLE.sub(lambda found: f"_x{ord(found[0]):04X}_", escape(text, quote=False))
    return f'<c r="{place}" t="inlineStr"><is><t xml:space="preserve">{safe}</t></is></c>'


def _letters(column: int) -> str:
    return (_letters(column // 26 - 1) if column >= 26 else "") + chr(ord("A") + column % 26)
