"""Reads and copies Parquet files a few rows at a time. A row's line is its number, counted from 1."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from goldline.datasets.leaks.documents import Documents, choose_columns, strings_of, table_documents
from goldline.datasets.leaks.search import Block, Extent, blocks_of_texts
from goldline.errors import InputError, import_extra
from goldline.formats.base import SAMPLE_LINES
from goldline.formats.columns import TOKEN_LIST_NAMES
from goldline.formats.streams import BLOCK
from goldline.formats.tables.records import field_text, table_of
from goldline.formats.tables.table import Table
from goldline.formats.text_file import ReadOptions
from goldline.text.labels import canonical_label

MAGIC = b"PAR1"
_MOST_ROWS = 8192


def _library() -> Any:
    return import_extra("pyarrow.parquet", "cluster", "Reading Parquet")


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    library = _library()
    from pyarrow import ArrowException

    try:
        # With a buffer, pages are read as they are needed, and not a whole row group at once.
        with (
            path.open("rb") as stream,
            library.ParquetFile(stream, buffer_size=BLOCK, pre_buffer=False) as file,
        ):
            yield file
    except (ArrowException, OSError, UnicodeError) as error:
        reason = str(error).strip().partition("\n")[0].rstrip(".")
        raise InputError(
            f"The Parquet data can't be read ({reason}).", "Copy or write it again.", file=str(path)
        ) from None


def count_groups(path: Path) -> int:
    """The number of row groups, or 0 for a damaged file, which the scan will report."""
    _library()
    try:
        with _opened(path) as file:
            return int(file.num_row_groups)
    except InputError:
        return 0


def _batches(file: Any, groups: Sequence[int], columns: Sequence[str] | None) -> Iterator[Any]:
    for group in groups:
        metadata = file.metadata.row_group(group)
        rows = metadata.num_rows * BLOCK // max(1, metadata.total_byte_size)
        yield from file.iter_batches(min(_MOST_ROWS, max(1, rows)), [group], columns, use_threads=False)


def read_blocks(path: Path, groups: range, options: ReadOptions, searched: set[str]) -> Iterator[Block]:
    """The rows of some row groups. The names of the columns with their text go into ``searched``."""
    with _opened(path) as file:
        schema = file.schema_arrow
        columns, label = _choose_columns(path, file, options)
        names = [schema.names[at] for at in columns if _holds_text(schema.types[at])]
        if not names:
            raise InputError("No searched column holds text.", "Check --text-column.")
        searched.update(names)
        labelled = [] if label is None else [schema.names[label]]
        line = 1 + sum(file.metadata.row_group(group).num_rows for group in range(groups.start))
        for batch in _batches(file, groups, list(dict.fromkeys(names + labelled))):
            cells = [_texts(name, batch[name]) for name in names]
            lines = range(line, line := line + len(batch))
            labels = _labels(batch[labelled[0]]) if labelled else None
            yield from blocks_of_texts(map("\0".join, zip(*cells, strict=True)), lines, labels)


def _choose_columns(path: Path, file: Any, options: ReadOptions) -> tuple[list[int], int | None]:
    """The text columns and the label column: by name, and by the first cells of the other columns."""
    schema = file.schema_arrow
    cells: list[Sequence[str]] = [()] * len(schema)
    columns, _ = choose_columns(Table(str(path), schema.names, cells, (), None), options, corpus=True)
    for at, name in enumerate(schema.names):
        if at not in columns and _holds_text(schema.types[at]):
            for batch in islice(file.iter_batches(SAMPLE_LINES, columns=[name], use_threads=False), 1):
                cells[at] = _texts(name, batch[name])
    return choose_columns(Table(str(path), schema.names, cells, (), None), options, corpus=True)


def _holds_text(kind: Any) -> bool:
    return "string" in str(kind) or str(kind).endswith("binary")


def _labels(column: Any) -> list[str]:
    return [canonical_label(field_text(value)) for value in column.to_pylist()]


def _texts(name: str, column: Any) -> list[str]:
    joint = " " if name in TOKEN_LIST_NAMES else "\0"
    return [strings_of(value, joint) for value in column.to_pylist()]


def read_test(path: Path, options: ReadOptions) -> Documents:
    with _opened(path) as file:
        table = table_of(str(path), file.read().to_pydict())
    with path.open("rb") as stream:
        sha256 = hashlib.file_digest(stream, "sha256").hexdigest()
    lines = range(1, len(table) + 1)
    documents = table_documents(replace(table, lines=lines, sha256=sha256), options, corpus=False)
    return replace(documents, extents=[(line, line) for line in lines])


def copy_without(path: Path, dropped: Iterator[Extent], out: BinaryIO) -> int:
    """Write the file without the rows at these ascending lines, and return their number."""
    count, first, extent = 0, 1, next(dropped, None)
    with _opened(path) as file, _library().ParquetWriter(out, file.schema_arrow) as writer:
        for batch in _batches(file, range(file.num_row_groups), None):
            kept = np.ones(len(batch), np.bool_)
            while extent is not None and extent[0] < first + len(batch):
                kept[extent[0] - first] = False
                count, extent = count + 1, next(dropped, None)
            writer.write_batch(batch.filter(kept))
            first += len(batch)
    return count
