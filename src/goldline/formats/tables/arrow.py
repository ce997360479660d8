"""Parquet and Arrow tables. Their rows are read as JSON Lines, so a row's line is its number from 1."""

import hashlib
import io
import json
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import field, replace
from typing import TYPE_CHECKING, Any

from goldline.errors import quoted
from goldline.formats.base import Content, FileRows, Request, cannot_copy
from goldline.formats.items import Items
from goldline.formats.tables.arrow_files import library, open_arrow
from goldline.formats.tables.records import JsonLines
from goldline.formats.tables.table import Table
from goldline.formats.text_file import ReadOptions, TextFile, check_unpacked
from goldline.frozen import frozen

if TYPE_CHECKING:
    from goldline.formats.tokens.tagged import Sentences

_HUB = b"huggingface"


def class_names(schema: Any) -> dict[str, list[str]]:
    """The names of the ids in each column of ClassLabels, or of lists of them, by Hugging Face's metadata."""
    found = {}
    for column, feature in _features(schema).items():
        while isinstance(feature, list | dict) and feature and "names" not in feature:
            feature = feature[0] if isinstance(feature, list) else feature.get("feature")
        if isinstance(feature, dict) and isinstance(feature.get("names"), list):
            found[column] = list(map(str, feature["names"]))
    return found


def _features(schema: Any) -> dict[str, Any]:
    with suppress(ValueError, KeyError, TypeError, RecursionError):
        return dict(json.loads(schema.metadata[_HUB])["info"]["features"])
    return {}


def named(value: Any, names: Sequence[str]) -> Any:
    """A cell with names for its ids. An id without a name, such as -1 for no label, stays."""
    if isinstance(value, list):
        return [named(entry, names) for entry in value]
    return names[value] if type(value) is int and 0 <= value < len(names) else value


def _as_json(value: object) -> str:
    """Text for a value that JSON lacks. Bytes that aren't text, such as audio, are given by their hash."""
    if not isinstance(value, bytes):
        return str(value)
    try:
        return value.decode()
    except UnicodeError:
        return hashlib.sha256(value).hexdigest()


@frozen
class _Records(TextFile):
    """A table's rows as JSON Lines, under the name of its file."""

    names: Mapping[str, Sequence[str]] = field(default_factory=dict)

    @property
    def suffix(self) -> str:
        return ".jsonl"


def _records(file: TextFile) -> _Records:
    if "records" not in vars(file):  # Kept with the file, as its text is, since it is read several times.
        vars(file)["records"] = _read_records(file)
    records: _Records = vars(file)["records"]
    return records


def _read_records(file: TextFile) -> _Records:
    encode, out = json.JSONEncoder(ensure_ascii=False, default=_as_json).encode, io.BytesIO()
    with open_arrow(io.BytesIO(file.data), file.name) as source:
        columns, names = source.schema.names, class_names(source.schema)
        if repeated := [column for column in set(columns) if columns.count(column) > 1]:
            raise file.error(f"The column {quoted(min(repeated))} appears twice.", "Keep one of them.")
        for size in source.sizes():
            check_unpacked(file.name, len(file.data), size)
        for batch in source.batches():
            for row in batch.to_pylist():
                row.update({column: named(row[column], names[column]) for column in names if column in row})
                out.write(encode(row).encode("utf-8", "replace") + b"\n")
            check_unpacked(file.name, len(file.data), out.tell())
    if not out.tell():
        raise file.error("The table has no rows.", "Check that it was saved with its data.")
    records = _Records(file.name, out.getvalue(), names=names)
    vars(records)["sha256"] = file.sha256
    return records


def _of_records(request: Request) -> Request:
    return replace(request, file=_records(request.file), options=replace(request.options, input_format=None))


class Arrow(JsonLines):
    """Parquet, and Arrow files and streams."""

    cut_after = None
    streams_rows = True

    def trusts_suffix(self, request: Request) -> bool:
        return False

    def guess_content(self, request: Request) -> Content:
        return super().guess_content(_of_records(request))

    def read_table(self, request: Request) -> Table:
        return replace(super().read_table(_of_records(request)), format=self.name)

    def read_labels(self, request: Request) -> Items[str]:
        found = super().read_labels(request)
        return replace(found, class_names=_records(request.file).names.get(found.column or "", ()))

    def read_sentences(self, request: Request) -> "Sentences":
        found = super().read_sentences(_of_records(request))
        format = self.name if found.format == "jsonl" else found.format
        names = _records(request.file).names.get(next(iter(found.layers), ""), ())
        return replace(found, format=format, class_names=names)

    def rows(self, file: TextFile, starts: Sequence[int]) -> FileRows:
        lines = _records(file).saved_lines()
        if list(starts) != list(range(1, len(lines) + 1)):
            raise cannot_copy(file)
        return _ArrowRows("", lines, file=file)

    def write(self, test: Items[Any], answers: Sequence[Any], options: ReadOptions) -> str | None:
        return None


@frozen
class _ArrowRows(FileRows):
    """Rows as JSON Lines, for blanking. A copy takes unchanged columns from the file, with their types."""

    file: TextFile | None = None

    def select(self, chosen: Iterable[int], *, end_last_line: bool = False) -> bytes:
        assert self.file is not None
        arrow, rows, out = library(), list(chosen), io.BytesIO()
        with open_arrow(io.BytesIO(self.file.data), self.file.name) as source:
            whole = arrow.Table.from_batches(source.batches(), source.schema)
            table = whole.take(arrow.array(rows, arrow.int64()))
            if list(self.chunks) != (saved := _records(self.file).saved_lines()):
                before, after = ([json.loads(lines[at]) for at in rows] for lines in (saved, self.chunks))
                table = _edited(table, before, after)
            with source.writer(out, table.schema) as writer:
                writer.write_table(table.combine_chunks())
        return out.getvalue()


def _edited(table: Any, before: Sequence[dict[str, Any]], after: Sequence[dict[str, Any]]) -> Any:
    """The table with the changes that were made to its records. A column that they all lost is dropped."""
    features = _features(table.schema)
    for column in table.column_names:
        old, new = ([record.get(column) for record in records] for records in (before, after))
        if json.dumps(old) != json.dumps(new):
            features.pop(column, None)
            at = table.schema.get_field_index(column)
            kept = any(value is not None for value in new)
            table = table.set_column(at, column, library().array(new)) if kept else table.remove_column(at)
    return table.replace_schema_metadata(
        {_HUB: json.dumps({"info": {"features": features}})} if features else None
    )
