"""Records with named fields, from JSON or from memory, turned into columns of text."""

import json
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, TypeAlias

from goldline.formats.columns import count_named
from goldline.formats.json_records import LINES_SUFFIXES, holds_one_array, scan_records
from goldline.formats.tables.grid import WRITTEN_BLANK, Grid, cell_text
from goldline.formats.text_file import TextFile
from goldline.frozen import frozen

#: A record's first line, its last line and its value.
Record: TypeAlias = tuple[int, int, Any]


@frozen
class Fields:
    """A column for each field that any record has; blank where a record lacks it."""

    columns: dict[str, list[str]]
    firsts: Sequence[int]
    lasts: Sequence[int]


def field_text(value: object) -> str:
    """A value as a cell. Lists and objects become JSON text."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, list | tuple | set | frozenset | dict):
        entries = sorted(value, key=str) if isinstance(value, set | frozenset) else value
        return json.dumps(entries, ensure_ascii=False, default=str)
    return cell_text(value)


def gather(records: Iterable[Record]) -> Fields:
    """Columns of records that are all mappings."""
    columns: dict[str, list[str]] = {}
    firsts, lasts = [], []
    for done, (first, last, record) in enumerate(records):
        for key, value in record.items():
            if key not in columns:
                columns[key] = [""] * done
            columns[key].append(value.strip() if type(value) is str else field_text(value))
        if len(record) < len(columns):
            for key in columns.keys() - record.keys():
                columns[key].append("")
        firsts.append(first)
        lasts.append(last)
    return Fields(columns, firsts, lasts)


def read_json(source: TextFile, known: Collection[str]) -> tuple[Fields | Grid, bool]:
    """Named fields for objects, or a grid for arrays and bare values; and whether it is JSON Lines."""
    records = scan_records(source, as_text=True)
    head = [record for record in (next(records), next(records, None)) if record is not None]
    line, _, value = head[0]
    by_line = not holds_one_array(source)
    if by_line and len(head) == 1 and isinstance(value, dict) and source.suffix not in LINES_SUFFIXES:
        head, by_line = [(line, line, entry) for entry in _unpacked(source, value, known)], False
    named = isinstance(head[0][2], dict)
    alike = _alike(source, chain(head, records), named)
    if named:
        return gather(alike), by_line
    rows = [(first, entry if isinstance(entry, list) else [entry]) for first, _, entry in alike]
    cells = [[field_text(cell) or WRITTEN_BLANK for cell in row] or [WRITTEN_BLANK] for _, row in rows]
    return Grid.of_rows(cells, [first for first, _ in rows]), by_line


def _alike(source: TextFile, records: Iterable[Record], named: bool) -> Iterator[Record]:
    for record in records:
        if isinstance(record[2], dict) != named:
            raise source.error(
                "Some records are objects and some aren't.", "Give every record the same fields.", record[0]
            )
        yield record


def _unpacked(source: TextFile, whole: dict[str, Any], known: Collection[str]) -> list[Any]:
    """The records inside a file that is one object, in the layouts that programs write."""
    values = list(whole.values())
    lists = [value for value in values if isinstance(value, list) and value]
    tables = [value for value in lists if isinstance(value[0], dict)]
    if len(tables) == 1:
        return tables[0]
    if isinstance(whole.get("columns"), list) and isinstance(whole.get("data"), list):
        return [whole["columns"], *whole["data"]]
    if values and not tables and len(lists) == len(values) and count_named(whole, known):
        if len(set(map(len, lists))) > 1:
            raise source.error("The object's lists differ in length.", "Give each an entry for every item.")
        return [dict(zip(whole, row, strict=True)) for row in zip(*lists, strict=True)]
    if values and not tables and all(isinstance(value, dict) and value for value in values):
        if not count_named(whole, known):
            return [{"id": key, **value} for key, value in whole.items()]
        rows = dict.fromkeys(chain.from_iterable(values))
        return [{name: column.get(row) for name, column in whole.items()} for row in rows]
    if values and not tables:
        return [whole] if count_named(whole, known) else [[key, field_text(whole[key])] for key in whole]
    raise source.error(
        "The object doesn't hold one list of records.", "Save an array with an object an item."
    )
