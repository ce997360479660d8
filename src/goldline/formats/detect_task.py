"""What a file holds when no task was named. The report says what was decided, and ``--task`` overrules it."""

import json
import re
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import islice

from goldline.errors import InputError, listing, quoted
from goldline.formats.columns import (
    ANY_TEXT_NAMES,
    ID_NAMES,
    LABEL_NAMES,
    SENTENCE_NAMES,
    SPAN_NAMES,
    SURE_LABEL_NAMES,
    SURE_TEXT_NAMES,
    TAG_NAMES,
    WORD_NAMES,
    is_named,
)
from goldline.formats.detect import TAGGED_FORMATS, check_format, format_of
from goldline.formats.documents import is_prose
from goldline.formats.json_records import looks_like_records, scan_records
from goldline.formats.label_columns import assign_roles
from goldline.formats.numerals import is_number
from goldline.formats.tables.records import gather
from goldline.formats.tables.table import TABLE_FORMATS, Table, read_table
from goldline.formats.text_file import ReadOptions, TextFile
from goldline.report import Notices
from goldline.text.labels import canonical_label
from goldline.text.spans import entity_types

_SAMPLE = 500
_BRACKETED = re.compile(r"\[[A-Z][A-Z_-]+ [^\[\]]+\]")


def kind_of(source: TextFile, options: ReadOptions) -> str:
    """'sentences', 'table', 'tsv' for lines that are all cut by tabs, or 'lines'."""
    if options.input_format == "tags":
        return "sentences"
    check_format(options.input_format)
    format = format_of(source, options)
    if format in TAGGED_FORMATS or (format in (*TABLE_FORMATS, "table") and _holds_tokens(source)):
        return "sentences"
    if options.input_format is not None or source.is_workbook:
        return "table" if format in TABLE_FORMATS else "lines"
    lines = [line.strip(" ") for line in source.unix_text[:200_000].split("\n")[:-1][:_SAMPLE]]
    filled = list(filter(str.strip, lines))
    if source.suffix != ".csv" and _are_token_blocks(lines):
        return "sentences"
    if format in (*TABLE_FORMATS, "table"):
        return "table"
    if 5 * sum(map(bool, map(_BRACKETED.search, filled))) > len(filled):
        return "sentences"
    tabs = {line.count("\t") for line in filled}
    return "tsv" if len(tabs) == 1 and 0 not in tabs and len(filled) > 1 else "lines"


def are_labels(values: Sequence[str]) -> bool:
    """A few short values that recur. Keeping those together as duplicates would part the classes."""
    kinds = set(map(str.strip, values)) - {""}
    if all(map(str.isdecimal, kinds)):
        return 0 < len(kinds) < len(values)
    # In a script without spaces, a sentence is one word too.
    short = [kind for kind in kinds if len(kind) <= (40 if kind.isascii() else 12) and kind.count(" ") < 2]
    words = [kind for kind in short if " " not in kind or (len(kinds) <= 12 and not re.search(r"\d", kind))]
    return 3 * len(kinds) <= len(values) and 2 * len(words) > len(kinds) and 4 * len(short) >= 3 * len(kinds)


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


def _holds_tokens(source: TextFile) -> bool:
    """Whether records have a list of tokens, or a workbook a token a row."""
    if source.is_workbook:
        table = read_table(source, known=WORD_NAMES | TAG_NAMES | ANY_TEXT_NAMES)
        parted = table.find(SENTENCE_NAMES) or table.lines[-1] - table.lines[0] >= len(table)
        return bool(table.find(WORD_NAMES) and table.find(TAG_NAMES) and parted)
    if not looks_like_records(source):
        return False
    record = next(scan_records(source))[2]
    lists = {key.casefold() for key, value in record.items() if isinstance(value, list)}
    return bool(lists & SPAN_NAMES or (lists & WORD_NAMES and lists & TAG_NAMES))


def _are_token_blocks(lines: Sequence[str]) -> bool:
    """Whether blank lines part runs of rows that all have one width, and a column that repeats itself."""
    rows = [
        line.split("\t") if "\t" in line else line.split()
        for line in lines
        if line.strip() and not line.startswith(("# ", "-DOCSTART-"))
    ]
    breaks = sum(
        bool(a.strip()) and not b.strip() and bool(c.strip())
        for a, b, c in zip(lines, lines[1:], lines[2:], strict=False)
    )
    if not breaks or len(rows) > 100 * breaks or len(set(map(len, rows))) > 1:
        return False
    if any(2 * sum(" " in cell.strip() for cell in column) > len(rows) for column in zip(*rows, strict=True)):
        return False
    last = [row[-1] for row in rows]
    if len(rows[0]) == 1:
        return bool(entity_types(sorted(set(last)))) or (breaks > 2 and are_labels(last))
    return 2 * len(set(last)) <= len(last)
