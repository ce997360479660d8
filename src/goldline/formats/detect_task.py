"""What a file holds when no task was named. The report says what was decided, and ``--task`` overrules it."""

import json
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import islice

from goldline.errors import InputError, listing, quoted
from goldline.formats.columns import (
    ANY_TEXT_NAMES,
    ID_NAMES,
    LABEL_NAMES,
    SURE_LABEL_NAMES,
    SURE_TEXT_NAMES,
    is_named,
)
from goldline.formats.documents import is_prose
from goldline.formats.label_columns import assign_roles
from goldline.formats.lines import are_labels
from goldline.formats.numerals import is_number
from goldline.formats.tables.records import gather
from goldline.formats.tables.table import Table
from goldline.formats.text_file import ReadOptions
from goldline.report import Notices
from goldline.text.labels import canonical_label

_SAMPLE = 500


def table_roles(table: Table, options: ReadOptions) -> tuple[int | None, int | None, list[Sequence[str]]]:
    """The columns of the labels and of the ids, and the texts in which to look for duplicates."""
    given = [None if name is None else table.index(name) for name in (options.column, options.text_column)]
    try:
        roles = assign_roles(table, options, "gold")
    except InputError:  # No column stands out as the label, so there may be none.
        roles = None
    key = roles.id if roles else next(iter(table.find(ID_NAMES)), None)
    if key is not None and ("" in table.columns[key] or len(set(table.columns[key])) < len(table)):
        key = None
    if roles is not None and _holds_labels(table, roles.label, named=options.column is not None):
        return roles.label, key, input_text(table, roles.text, {roles.label, key})
    texts = [at for at in given if at is not None] or _text_columns(
        table,
        () if key is None or is_prose(table.columns[key]) else {key},  # 'id' is also Indonesian.
    )
    return None, key, [side for at in texts for side in _sides(table.name, table.columns[at])]


def _sides(name: str, cells: Sequence[str]) -> list[Sequence[str]]:
    """A column of objects such as {"en": ..., "yo": ...} is a text for each of their fields."""
    if not all(cell.startswith("{") for cell in cells):
        return [cells]
    try:
        fields = gather((0, 0, json.loads(cell)) for cell in cells).columns
    except (ValueError, RecursionError):
        return [cells]
    inner = Table(name, list(fields), list(fields.values()), range(len(cells)), None)
    return [inner.columns[at] for at in _text_columns(inner, ())] or [cells]


def doubt_first_row(table: Table, notices: Notices) -> None:
    """A header in the user's own language is unknown to us, and would be dealt to one part as an item."""
    if table.headers is not None or len(table.columns) < 2:
        return
    columns = [(cells[0], cells[1:_SAMPLE]) for cells in table.columns]
    if any(len(top.split()) > 2 or is_number(top) or top in rest for top, rest in columns):
        return
    if any(
        len(rest) >= 10
        and (
            (are_labels(rest) and min(Counter(rest).values()) > 1)
            or all(map(is_number, rest))
            or 10 * sum(len(cell) > 2 * len(top) for cell in rest) >= 8 * len(rest)
        )
        for top, rest in columns
    ):
        notices.add(
            "ambiguous-format",
            f"The first row of {table.name} ({listing(quoted(top) for top, _ in columns)}) was read as an "
            "item. If it is a header, name the scored column by it with --column.",
        )


def input_text(table: Table, text: int | None, taken: Collection[int | None]) -> list[Sequence[str]]:
    """The text that a label is about; a pair of sentences counts as one text."""
    columns = [table.columns[at] for at in ([text] if text is not None else _text_columns(table, taken))]
    return [list(map(" ".join, zip(*columns, strict=True)))] if len(columns) > 1 else columns


def strata_of(cells: Sequence[str]) -> list[list[str]]:
    """Each item's labels, where a cell may be a list."""
    names = {
        cell: [canonical_label(part.strip(" '\"")) for part in cell.strip("[]").split(",")]
        if cell.startswith("[")
        else [canonical_label(cell)]
        for cell in set(cells)
    }
    return [names[cell] for cell in cells]


def _holds_labels(table: Table, column: int, *, named: bool) -> bool:
    header, cells = table.headers[column] if table.headers else "", table.columns[column]
    if is_named(header, SURE_LABEL_NAMES):
        return len(set(cells)) < len(cells)
    if is_named(header, LABEL_NAMES - ANY_TEXT_NAMES) or (named and not is_named(header, ANY_TEXT_NAMES)):
        return 2 * len(set(cells)) <= len(cells)
    return are_labels(cells) and not is_named(header, SURE_TEXT_NAMES)


def _text_columns(table: Table, taken: Collection[int | None]) -> list[int]:
    found = []
    for at, cells in enumerate(table.columns):
        header, kinds = table.headers[at] if table.headers else "", set(cells) - {""}
        if at in taken or all(map(is_number, islice(sorted(kinds), _SAMPLE))):
            continue
        long = sum(len(kind.split()) > 2 or (len(kind) > 8 and not kind.isascii()) for kind in kinds)
        varied = 2 * len(kinds) > len(cells)
        if (
            is_named(header, SURE_TEXT_NAMES)
            or varied
            or (2 * long > len(kinds) and 10 * len(kinds) > len(cells))
        ):
            found.append(at)
    # Ids, times and file names tell all rows apart, and would hide the duplicates of a pair of texts.
    prose = [
        at for at in found if any(" " in cell or not cell.isascii() for cell in table.columns[at][:_SAMPLE])
    ]
    return prose or found
