"""Records with named fields, from JSON or from memory, turned into columns of text."""

import json
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, TypeAlias

from goldline.formats.columns import count_named
from goldline.formats.json_records import LINES_SUFFIXES, holds_one_array, scan_records
from goldline.formats.tables.grid import WRITTEN_BLANK, Grid, cell_text
from goldline.formats.text_file import TextFile
from goldline.frozen import frozen

# JSON Lines in which every line has the same flat fields, read a column at a time.
#
# That is what programs write, and several times faster to read than record by record.

_STRING = r'"[^"\\\n]*+(?:\\.[^"\\\n]*+)*+"'
_SCALAR = rf"{_STRING}|[-+.\w]++"
_FIELD = re.compile(rf"([{{,] *({_STRING}) *: *)({_SCALAR})")
#: Values that are their own text, and need no decoding.
_PLAIN_STRING = r'"([^"\\\x00-\x1f]*+)"'
_PLAIN_NUMBER = r"(-?+(?:0|[1-9][0-9]*+)(?:\.[0-9]++)?+(?:[eE][-+]?+[0-9]++)?+)"
_BLOCK = 1 << 20
_MOST_FIELDS = 50


def flat_columns(text: str) -> dict[str, list[Any]] | None:
    """Each field's values, with numbers as written. None for any other text, also a faulty one."""
    fields = _FIELD.findall(text, 0, max(0, text.find("\n")))
    leads = [lead for lead, _, _ in fields]
    if not 0 < len(fields) <= _MOST_FIELDS or "".join(lead[0] for lead in leads) != "{".ljust(
        len(leads), ","
    ):
        return None
    plain = _line(leads, [_PLAIN_STRING if value[0] == '"' else _PLAIN_NUMBER for _, _, value in fields])
    general = _line(leads, [f"({_SCALAR})"] * len(leads))
    step = len(leads) + 1
    try:
        columns: dict[str, list[Any]] = {name: [] for name in _decoded([key for _, key, _ in fields])}
        start, line = 0, plain
        while start < len(text):
            end = text.find("\n", start + _BLOCK) + 1 or len(text)
            parts = line.split(text[start:end])
            if len(columns) < len(fields) or any(parts[::step]):
                if line is general:
                    return None
                line = general
                continue
            for at, column in enumerate(columns.values(), 1):
                column += parts[at::step] if line is plain else _decoded(parts[at::step])
            start = end
    except ValueError:
        return None
    return columns


def _line(leads: list[str], values: list[str]) -> re.Pattern[str]:
    fields = "".join(re.escape(lead) + value for lead, value in zip(leads, values, strict=True))
    return re.compile(rf"^{fields}\}}\r?(?:\n|\Z)", re.MULTILINE)


def _decoded(values: list[str]) -> list[Any]:
    joined = ",".join(values)
    decoded: list[Any] = json.loads(f"[{joined}]", parse_int=str, parse_float=str)
    if "\\ud" in joined or "\\uD" in joined:
        json.dumps(decoded, ensure_ascii=False).encode()  # Raises for half of a surrogate pair.
    return decoded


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
    flat = flat_columns(source.text)
    if flat is not None and (size := len(next(iter(flat.values())))) > 1:
        lines = range(1, size + 1)
        return Fields({key: _cells(values) for key, values in flat.items()}, lines, lines), True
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


def _cells(values: list[Any]) -> list[str]:
    return list(map(str.strip if set(map(type, values)) == {str} else cell_text, values))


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
