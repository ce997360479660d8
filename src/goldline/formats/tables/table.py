"""Any table as columns of text: CSV, TSV, a spreadsheet, JSON, JSON Lines or data in memory."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

from goldline.counts import Ints
from goldline.data import as_list
from goldline.errors import InputError, quoted, unknown_choice
from goldline.formats.column_chooser import ColumnChooser
from goldline.formats.json_records import looks_like_records
from goldline.formats.numerals import parse_numbers
from goldline.formats.tables.delimited import has_header_row, read_delimited
from goldline.formats.tables.grid import Grid, data_rows, find_start
from goldline.formats.tables.records import Fields, field_text, gather, read_json
from goldline.formats.tables.workbooks import read_workbook
from goldline.formats.text_file import TextFile
from goldline.frozen import frozen

TABLE_FORMATS = ("csv", "tsv", "xlsx", "json", "jsonl")
_SUFFIXES = {f".{name}": name for name in TABLE_FORMATS} | {".tab": "tsv", ".ndjson": "jsonl"}
_ROUNDED_ID = re.compile(r"^\d[.,]\d+[eE]\+\d\d$", re.MULTILINE)


@frozen
class Table(ColumnChooser):
    """A table as columns of text. ``lines`` gives the line on which each row starts.

    ``format`` is one of ``TABLE_FORMATS``, or 'memory', where ``lines`` count rows from 0. In CSV,
    TSV and JSON Lines, ``span`` and ``header_span`` number the entries of ``TextFile.saved_lines``
    from 1. The header's span includes whatever stands above it.
    """

    columns: Sequence[Sequence[str]]
    lines: Sequence[int]
    sha256: str | None
    format: str = "csv"
    last_lines: Sequence[int] | None = None
    header_span: range = range(1, 1)

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def width(self) -> int:
        return len(self.columns)

    def span(self, row: int) -> range:
        """The lines of one row: several if a cell holds a line break."""
        return range(self.lines[row], (self.last_lines or self.lines)[row] + 1)

    def below(self, row: int) -> "Table":
        """The rows below the given one, as a table that has it as its header."""
        if row + 1 == len(self):
            raise self.error(
                row, "The table has a header but no rows.", "Check that it was saved with its data."
            )
        return replace(
            self,
            headers=[column[row] for column in self.columns],
            columns=[column[row + 1 :] for column in self.columns],
            lines=self.lines[row + 1 :],
            last_lines=self.last_lines and self.last_lines[row + 1 :],
            header_span=range(1, self.span(row).stop),
        )

    def numbers(self, column: int) -> list[float | None]:
        """A column as finite numbers, None where blank or NA."""
        return parse_numbers(self.columns[column], self.error)

    def ids(self, column: int) -> Sequence[str]:
        """A column as ids: none is blank or rounded by a spreadsheet, and 12.0 is 12."""
        cells = self.columns[column]
        if not all(cells):
            raise self.error(cells.index(""), "This row has no id.", "Give it one, or remove the row.")
        joined = "\n".join(cells) + "\n"
        if "+" in joined and (rounded := _ROUNDED_ID.search(joined)) and rounded[0] in cells:
            raise self.error(
                cells.index(rounded[0]),
                f"The id {quoted(rounded[0])} is a number that a spreadsheet has shortened.",
                "Use the original file, or import its id column as text.",
            )
        if ".0\n" in joined and all(cell.removesuffix(".0").isdecimal() for cell in cells):
            return [cell.removesuffix(".0") for cell in cells]
        return cells

    def error(self, row: int, cause: str, cure: str) -> InputError:
        """The refusal of one row, with its file and line."""
        if self.format == "memory":
            return InputError(cause, cure, file=f"{self.name}[{row}]")
        return InputError(cause, cure, file=self.name, line=self.lines[row])


def is_table(source: TextFile, *, input_format: str | None = None, known: Collection[str] = ()) -> bool:
    """For readers that also take plain lines: whether the option, name or content says 'table'."""
    if input_format is not None:
        return input_format in TABLE_FORMATS
    if source.is_workbook or source.suffix in _SUFFIXES:
        return True
    return looks_like_records(source) or has_header_row(source, known)


def read_table(
    source: TextFile,
    *,
    input_format: str | None = None,
    header: bool | None = None,
    known: Collection[str] = (),
) -> Table:
    """Read a table. With ``header`` None, ``known`` lower-case names help to recognise one.

    JSON objects always give headers, and their nested values come as JSON text.
    """
    if input_format is not None and input_format not in TABLE_FORMATS:
        raise unknown_choice("table format", input_format, TABLE_FORMATS, file=source.name)
    format = input_format or _SUFFIXES.get(source.suffix)
    content: Grid | Fields
    if source.is_workbook or format == "xlsx":
        format, content = "xlsx", read_workbook(source, known)
    elif format in ("json", "jsonl") or (input_format is None and looks_like_records(source)):
        content, by_line = read_json(source, known)
        format = "jsonl" if by_line else "json"
    else:
        content = read_delimited(source, known, tabs=format == "tsv", detect=input_format != "tsv")
        format = format or "csv"
    if isinstance(content, Grid):
        return _of_grid(source, content, format, header, known)
    if not content.columns:
        raise source.error("The records have no fields.", "Check that they were saved with their data.")
    headers, columns = [key.strip() for key in content.columns], list(content.columns.values())
    return Table(source.name, headers, columns, content.firsts, source.sha256, format, content.lasts)


def table_of(name: str, data: Any) -> Table:
    """A table from a DataFrame, a mapping of names to columns, or a list of mappings."""
    if isinstance(data, Mapping) or hasattr(data, "columns"):
        pairs = data.items() if hasattr(data, "items") else ((key, data[key]) for key in data.columns)
        named = [(key, list(map(field_text, as_list(cells, f"{name}[{key!r}]")))) for key, cells in pairs]
    else:
        rows = as_list(data, name)
        if not all(isinstance(row, Mapping) for row in rows):
            raise InputError(
                f"{name} isn't a table.", "Pass a DataFrame, or a dict with a list for each column."
            )
        named = list(gather((0, 0, row) for row in rows).columns.items())
    sizes = {len(cells) for _, cells in named}
    if len(sizes) > 1:
        raise InputError(
            f"The columns of {name} have from {min(sizes):,} to {max(sizes):,} entries.",
            "Give each one an entry for every row, with None where it has no value.",
        )
    if not any(sizes):
        raise InputError(f"{name} has no rows.", "Pass at least one.")
    headers = [str(key).strip() for key, _ in named]
    return Table(name, headers, [cells for _, cells in named], range(max(sizes)), None, "memory")


def _of_grid(source: TextFile, grid: Grid, format: str, header: bool | None, known: Collection[str]) -> Table:
    start, headed = find_start(source, grid, header, known)
    columns, rows = data_rows(source, grid, start, headed)
    if not len(rows):
        raise source.error("The table has a header but no rows.", "Check that it was saved with its data.")
    lines = _numbers(grid.firsts[rows])
    return Table(
        source.name,
        grid.row(start)[: len(columns)] if headed else None,
        columns,
        lines,
        source.sha256,
        format,
        None if grid.lasts is grid.firsts else _numbers(grid.lasts[rows]),
        range(1, int(grid.lasts[start]) + 1 if headed else lines[0]),
    )


def _numbers(lines: Ints) -> Sequence[int]:
    """Line numbers as a range where they form one, which saves a million objects."""
    run = range(int(lines[0]), int(lines[-1]) + 1)
    return run if len(run) == len(lines) and (lines[1:] > lines[:-1]).all() else lines.tolist()
