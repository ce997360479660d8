"""Empties cells in the saved rows of a table, and leaves every other character unchanged."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

from goldline.formats.base import FileRows, cannot_blank
from goldline.formats.tables.delimited import written_rows
from goldline.formats.tables.records import gather
from goldline.frozen import frozen


@frozen
class Dialect:
    """A way of cutting rows into cells. A ``separator`` of None is for a workbook's rows."""

    separator: str | None
    quoted: bool = False

    def rows(self, chunk: str, newline: str) -> Iterator[tuple[list[str], str]]:
        """Each row's cells as written, and its line end."""
        if self.separator is None:
            yield from ((json.loads(line), "\n") for line in chunk.split("\n")[:-1])
            return
        yield from written_rows(chunk, self.separator, newline, quoted=self.quoted)

    def value(self, cell: str) -> str:
        cell = cell.strip()
        is_quoted = self.quoted and len(cell) > 1 and cell[0] == cell[-1] == '"'
        return cell[1:-1].replace('""', '"').strip() if is_quoted else cell

    def is_item(self, cells: Sequence[str]) -> bool:
        return any(map(self.value, cells)) or (len(cells) == 1 and bool(cells[0].strip()))

    def columns(self, rows: FileRows) -> list[tuple[str, ...]]:
        every = (cells for chunk in rows.chunks for cells, _ in self.rows(chunk, rows.newline))
        return list(zip(*(map(self.value, cells) for cells in every if self.is_item(cells)), strict=False))

    def emptied(self, rows: FileRows, fillers: Mapping[int, str]) -> FileRows:
        """The rows with ``fillers[column]`` in place of those columns' cells."""

        def written(cells: list[str], end: str) -> str:
            if not self.is_item(cells):
                return (json.dumps(cells) if self.separator is None else self.separator.join(cells)) + end
            cells = [fillers.get(at, cell) for at, cell in enumerate(cells)]
            return (json.dumps(cells) if self.separator is None else self.separator.join(cells) or '""') + end

        chunks = ["".join(written(*row) for row in self.rows(chunk, rows.newline)) for chunk in rows.chunks]
        return replace(rows, chunks=chunks)


@frozen
class RecordDialect:
    """The counterpart of ``Dialect`` for JSON Lines, whose cells are the fields named ``headers``."""

    headers: Sequence[str]

    def columns(self, rows: FileRows) -> list[tuple[str, ...]]:
        lines = filter(str.strip, "".join(rows.chunks).split(rows.newline))
        try:
            fields = gather((0, 0, json.loads(line)) for line in lines).columns
        except ValueError:  # A record fills several lines.
            return []
        return list(map(tuple, fields.values())) if list(fields) == list(self.headers) else []

    def emptied(self, rows: FileRows, fillers: Mapping[int, str]) -> FileRows:
        fields = {self.headers[at]: filler for at, filler in fillers.items()}

        def written(line: str) -> str:
            return rows.json(json.loads(line) | fields) if line.strip() else line

        chunks = [rows.newline.join(map(written, chunk.split(rows.newline))) for chunk in rows.chunks]
        return replace(rows, chunks=chunks)


def dialect_of(
    name: str, rows: FileRows, fits: Callable[[list[tuple[str, ...]]], bool], headers: Sequence[str] = ()
) -> Dialect | RecordDialect:
    """The first dialect whose columns ``fits`` recognizes as those that were read from the file ``name``."""
    choices: list[Dialect | RecordDialect] = [
        Dialect(mark, quoted) for mark in "\t,;|" for quoted in (False, True)
    ]
    if rows.chunks[0].startswith("{"):
        choices.append(RecordDialect(headers))
    for dialect in [Dialect(None)] if rows.form == "sheet" else choices:
        if fits(dialect.columns(rows)):
            return dialect
    raise cannot_blank(name)


def determines(column: Sequence[str], answers: Sequence[str]) -> bool:
    """Whether a column of recurring values gives away every row's answer, as a label's number does."""
    kinds = len(set(column))
    return 1 < kinds <= len(column) / 3 and len(set(zip(column, answers, strict=True))) == kinds
