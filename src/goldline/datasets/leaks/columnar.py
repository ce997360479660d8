"""Searches and copies Parquet and Arrow files a few rows at a time. A row's line is its number from 1."""

from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from goldline.datasets.leaks.documents import choose_columns, strings_of
from goldline.datasets.leaks.search import Block, Extent, blocks_of_texts
from goldline.errors import InputError
from goldline.formats.base import SAMPLE_LINES
from goldline.formats.columns import TOKEN_LIST_NAMES
from goldline.formats.tables.arrow import class_names, named
from goldline.formats.tables.arrow_files import ArrowFile, library, open_arrow
from goldline.formats.tables.records import field_text
from goldline.formats.tables.table import Table
from goldline.formats.text_file import ReadOptions
from goldline.text.labels import canonical_label


def count_groups(path: Path) -> int:
    """The number of row groups, or 0 for a damaged file, which the scan will report."""
    library()
    try:
        with path.open("rb") as stream, open_arrow(stream, str(path)) as file:
            return file.groups
    except (InputError, OSError):
        return 0


def read_blocks(
    stream: BinaryIO, name: str, groups: range | None, options: ReadOptions, searched: set[str]
) -> Iterator[Block]:
    """The rows of some row groups, or of all. The names of the columns with text go into ``searched``."""
    with open_arrow(stream, name) as file:
        schema = file.schema
        columns, label = _choose_columns(name, file, options)
        names = [schema.names[at] for at in columns if _holds_text(schema.types[at])]
        if not names:
            raise InputError("No searched column holds text.", "Check --text-column.")
        searched.update(names)
        labelled = [] if label is None else [schema.names[label]]
        classes = class_names(schema).get(labelled[0], ()) if labelled else ()
        line = 1 + file.rows_before(groups.start if groups else 0)
        for batch in file.batches(groups, list(dict.fromkeys(names + labelled))):
            cells = [_texts(column, batch[column]) for column in names]
            lines = range(line, line := line + len(batch))
            labels = _labels(batch[labelled[0]], classes) if labelled else None
            yield from blocks_of_texts(map("\0".join, zip(*cells, strict=True)), lines, labels)


def _choose_columns(name: str, file: ArrowFile, options: ReadOptions) -> tuple[list[int], int | None]:
    """The text columns and the label column: by name, and by the first cells of the other columns."""
    schema = file.schema
    cells: list[Sequence[str]] = [()] * len(schema)
    columns, _ = choose_columns(Table(name, schema.names, cells, (), None), options, corpus=True)
    for at, column in enumerate(schema.names):
        if at not in columns and _holds_text(schema.types[at]):
            for batch in islice(file.batches(columns=[column]), 1):
                cells[at] = _texts(column, batch[column][:SAMPLE_LINES])
    return choose_columns(Table(name, schema.names, cells, (), None), options, corpus=True)


def _holds_text(kind: Any) -> bool:
    return "string" in str(kind) or str(kind).endswith("binary")


def _labels(column: Any, classes: Sequence[str]) -> list[str]:
    return [canonical_label(field_text(named(value, classes))) for value in column.to_pylist()]


def _texts(name: str, column: Any) -> list[str]:
    joint = " " if name in TOKEN_LIST_NAMES else "\0"
    return [strings_of(value, joint) for value in column.to_pylist()]


def copy_without(stream: BinaryIO, name: str, dropped: Iterator[Extent], out: BinaryIO) -> int:
    """Write the file without the rows at these ascending lines, and return their number."""
    count, first, extent = 0, 1, next(dropped, None)
    with open_arrow(stream, name) as file, file.writer(out, file.schema) as writer:
        for batch in file.batches():
            kept = np.ones(len(batch), np.bool_)
            while extent is not None and extent[0] < first + len(batch):
                kept[extent[0] - first] = False
                count, extent = count + 1, next(dropped, None)
            writer.write_batch(batch.filter(kept))
            first += len(batch)
    return count
