"""Texts, one an item: plain lines, lines with ids, tables, or a list in memory."""

import re
from collections.abc import Sequence

from goldline.data import Data, as_list, as_path, is_missing
from goldline.errors import InputError, quoted, unknown_choice
from goldline.formats.columns import ANY_SEGMENT_ID_NAMES, SEGMENT_NAMES
from goldline.formats.items import Items, check_same_length, pair, positions, with_shared_ids
from goldline.formats.tables.table import TABLE_FORMATS
from goldline.formats.text_file import ReadOptions, TextFile, open_file
from goldline.formats.texts import keyed
from goldline.formats.texts.tables import (
    Segments,
    Side,
    header_doubt,
    is_table,
    table_segments,
)
from goldline.frozen import frozen
from goldline.report import Notices

__all__ = [
    "FORMATS",
    "Segments",
    "check_columns",
    "check_formats",
    "read_segments",
    "segments_of",
    "texts_in_memory",
]

FORMATS = ("lines", *keyed.SPLITS, *TABLE_FORMATS)
_QUOTED_CELL = re.compile(r'"(?:[^"]|"")*+"')


def read_segments(
    data: Data,
    name: str,
    options: ReadOptions,
    *,
    side: Side = "gold",
    gold: Items[str] | None = None,
    allow_missing: bool = False,
) -> Segments:
    """Read texts; ``name`` is what messages call data in memory.

    ``side`` chooses among a table's columns. The ids of ``gold`` reveal the same ids here, whatever
    they look like. With ``allow_missing``, None in memory is a blank text.
    """
    path = as_path(data)
    if path is None:
        return Segments(name, texts_in_memory(data, name, allow_missing=allow_missing))
    return segments_of(open_file(path, options.encoding), options, side=side, gold=gold)


def segments_of(
    source: TextFile, options: ReadOptions, *, side: Side = "gold", gold: Items[str] | None = None
) -> Segments:
    format = options.input_format
    if format is not None and format not in FORMATS:
        raise unknown_choice("input format for texts", format, FORMATS)
    if format in TABLE_FORMATS or (format is None and is_table(source, options, side)):
        return table_segments(source, options, side)
    lines = source.lines()
    # Files that were joined keep their byte order marks, which are no part of an id.
    unmarked = [line.lstrip("\ufeff") for line in lines] if "\ufeff" in source.text else lines
    format = format or _detect(source, unmarked, gold)
    if format == "lines":
        return Segments(source.name, lines, range(1, len(lines) + 1), sha256=source.sha256, format=format)
    return _keyed_segments(source, unmarked, format, options, gold)


def texts_in_memory(data: object, name: str, *, allow_missing: bool = False) -> list[str]:
    values = as_list(data, name)
    if not values:
        raise InputError(f"{name} has no items.", "Pass at least one text.")
    for at, value in enumerate(values):
        if isinstance(value, str):
            values[at] = str(value)
        elif allow_missing and is_missing(value):
            values[at] = ""
        elif hasattr(value, "__len__") and not isinstance(value, bytes):
            raise InputError(
                f"{name}[{at}] is a {type(value).__name__}, not a text.",
                "Pass one string an item. Several references are goldline.References(first, second), "
                "and several runs goldline.Runs(first, second).",
            )
        else:
            raise InputError(f"{name}[{at}] is {value!r}, not a text.", "Pass a string; '' is an empty text.")
    return values


def check_formats(gold: Segments, other: Segments, notices: Notices) -> None:
    """Warn or refuse where two files together cast doubt on how they were read."""
    gold, other = with_shared_ids(gold, other)
    if gold.ids is None and other.ids is None and "memory" not in (gold.format, other.format):
        _check_unread_ids(gold, other, notices)
    if "table" in (gold.format, other.format) and None in (gold.ids, other.ids) and len(gold) == len(other):
        _check_rows(gold, other, notices)
    for with_ids, without in ((gold, other), (other, gold)):
        if with_ids.format in keyed.SPLITS and without.format == "lines" and len(gold) == len(other):
            notices.add(
                "ambiguous-format",
                f"{with_ids.name} was read as '{keyed.LAYOUTS[with_ids.format]}' (the first id is "
                f"{quoted((with_ids.ids or [''])[0])}), but {without.name} has no ids, so their lines were "
                "paired by position. If those are no ids, pass --input-format lines.",
            )


def _check_unread_ids(gold: Segments, other: Segments, notices: Notices) -> None:
    plain = gold.format == other.format == "lines"
    if plain and (doubt := keyed.doubtful_format(gold.values, other.values)):
        format, misaligned = doubt
        cause = f"The lines of {gold.name} and the outputs may have the form '{keyed.LAYOUTS[format]}'"
        cure = f"Pass --input-format {format} if those are ids, or --input-format lines if they are text."
        if misaligned:
            raise InputError(f"{cause}, and here they don't come in the same order.", cure, file=other.name)
        notices.add("ambiguous-format", f"{cause}. They were scored as plain text. {cure}")
    elif stray := keyed.stray_id(gold.values, other.values):
        notices.add(
            "ambiguous-format",
            f"The texts of {gold.name} and the outputs seem to hold ids, such as {quoted(stray)}, and "
            "those were scored as words. Write each line as 'id text', or pass --input-format lines.",
        )


def _check_rows(gold: Segments, other: Segments, notices: Notices) -> None:
    """A table that pairs by position may be out of step."""
    from goldline.formats.texts.tables import refuse_other_order

    refuse_other_order(gold, other)
    single = all(file.format == "table" and not file.columns for file in (gold, other))
    if single and (odd := set(gold.gaps).symmetric_difference(other.gaps)):
        notices.add(
            "ambiguous-format",
            f"{gold.name} and {other.name} have empty rows in different places, first above "
            f"{(gold if min(odd) in gold.gaps else other).place(min(odd))}. They were left out, so if they "
            "are empty texts, the rows below are out of step. Add an id column, or remove the empty rows.",
        )


def check_columns(segments: Segments, notices: Notices) -> None:
    """Warn about a doubtful header or column, and about plain lines that look like a saved table."""
    for doubt in segments.doubts:
        notices.add("ambiguous-format", doubt)
    lines = list(filter(None, segments.values))
    if segments.format != "lines" or len(lines) < 2:
        return
    if all("\t" in line.strip() for line in lines):
        sign = f"Every line of {segments.name} holds a TAB"
        cure = "name the text's column with --column"
    elif lines[0].strip().casefold() in SEGMENT_NAMES and " " in lines[1]:
        sign, cure = f"{segments.name} opens with {quoted(lines[0])}", "pass --input-format tsv"
    elif _doubles_quotes(lines):
        sign, cure = f"{segments.name} has its quotes doubled", "pass --input-format tsv"
    else:
        return
    notices.add(
        "ambiguous-format",
        f"{sign}, and whole lines were scored. If it is a table, {cure}; if not, pass --input-format lines.",
    )


def _detect(source: TextFile, lines: Sequence[str], gold: Items[str] | None) -> str:
    if source.suffix == ".trn":
        return "trn"
    by_gold = keyed.format_with_ids(lines, gold.ids) if gold is not None and gold.ids else None
    if found := by_gold or keyed.evident_format(lines[_has_header(lines) :]):
        return found
    below = keyed.evident_format(lines[1:]) if len(lines) > 3 else None
    return below if below in keyed.MARKS and keyed.heads_ids(keyed.keys_of(lines, below)) else "lines"


def _has_header(lines: Sequence[str]) -> bool:
    """Whether the first line is like 'id|text'."""
    cells = lines[0].casefold().replace("|", " ").split(None, 2)
    return len(cells) == 2 and cells[0] in ANY_SEGMENT_ID_NAMES and cells[1] in SEGMENT_NAMES


def _keyed_segments(
    source: TextFile, lines: Sequence[str], format: str, options: ReadOptions, gold: Items[str] | None
) -> Segments:
    split = keyed.SPLITS[format]
    ids, texts, numbers = [], [], []
    start = int(_has_header(lines))
    for number, line in enumerate(lines[start:], start + 1):
        if not keyed.holds_item(line, format):
            continue
        if (parts := split(line)) is None:
            raise source.error(
                f"The line {quoted(line)} doesn't have the form '{keyed.LAYOUTS[format]}'.",
                "Give it its id, or pass --input-format lines if the file has no ids.",
                number,
            )
        ids.append(parts[0])
        texts.append(parts[1])
        numbers.append(number)
    if not ids:
        raise source.error("No line has an id.", "Check that whatever wrote the file has finished.")
    doubts = []
    detected = options.input_format is None and format != "trn"
    if detected and not start and keyed.heads_ids(ids) and ids[0] not in ((gold and gold.ids) or ()):
        doubts = [header_doubt(source.name, numbers[0], ids[0])]
        del ids[0], texts[0], numbers[0]
    if format in keyed.MARKS and detected:
        texts = _one_field(source, texts, format, options.column)
        texts = _unquoted(texts) if format == "tab" else texts
    return Segments(source.name, texts, numbers, ids, sha256=source.sha256, format=format, doubts=doubts)


def _doubles_quotes(texts: Sequence[str]) -> bool:
    """Spreadsheets and pandas wrap each cell that has a quote, and double the quote. No writer does."""
    wrapped = all(_QUOTED_CELL.fullmatch(text) for text in texts if '"' in text)
    return wrapped and any('""' in text[1:-1] for text in texts)


def _unquoted(texts: list[str]) -> list[str]:
    # Excel also wraps every cell with a comma.
    marked = [text.strip() for text in texts if '"' in text or "," in text]
    by_commas = len(marked) > 1 and all("," in text and _QUOTED_CELL.fullmatch(text) for text in marked)
    if not (by_commas or _doubles_quotes(marked)):
        return texts
    return [text.strip()[1:-1].replace('""', '"') if '"' in text else text for text in texts]


def _one_field(source: TextFile, texts: list[str], format: str, column: str | None) -> list[str]:
    """The texts, unless the mark comes again on every line: then the file has more columns."""
    mark = keyed.MARKS[format]
    if len(texts) < 2 or not all(mark in text.rstrip("\t") for text in texts):
        return texts
    rows = [text.split(mark) for text in texts]
    if column is not None and column.isdecimal() and 2 <= int(column) <= min(map(len, rows)) + 1:
        return [row[int(column) - 2] for row in rows]
    raise source.error(
        f"Every line has an id and at least {min(map(len, rows))} more columns.",
        f"Name the text's column by its number, such as --column 2, or pass --input-format {format} "
        "if all that follows the id is text.",
    )


# Several reference files as one test set: by position, or as the union of their ids.


@frozen
class _Union(Segments):
    """Items that stand in different files: ``origins`` has each one's file and index there."""

    origins: Sequence[tuple[Segments, int]] = ()

    def place(self, index: int) -> str:
        file, at = self.origins[index]
        return file.place(at)

    def error(self, index: int, cause: str, cure: str) -> InputError:
        file, at = self.origins[index]
        return file.error(at, cause, cure)


def merge_references(files: Sequence[Segments]) -> tuple[Segments, list[list[str]]]:
    """The test items, and each file's texts in their order, blank where it lacks an item."""
    test = files[0]
    positions(test)
    orders: list[Sequence[int]] = [range(len(test))]
    for file in files[1:]:
        if test.ids and file.ids and set(map(str.lower, test.ids)).isdisjoint(map(str.lower, file.ids)):
            raise InputError(
                f"None of its ids is in {test.name}.",
                "Several --gold files are references for the same items: give them the same ids.",
                file=file.name,
            )
        if test.ids is None or file.ids is None:
            check_same_length(test, file)
        # An id that one reference lacks is ordinary, so pairing's warnings aren't kept.
        order = list(pair(test, file, Notices(), allow_missing=True))
        if added := sorted(set(range(len(file))).difference(order)):
            test = _extended(test, file, added)
        orders.append(order + added)
    return test, [
        [file.values[at] if at >= 0 else "" for at in order] + [""] * (len(test) - len(order))
        for file, order in zip(files, orders, strict=True)
    ]


def _extended(test: Segments, file: Segments, added: Sequence[int]) -> _Union:
    def joined(ours: Sequence[str], theirs: Sequence[str]) -> list[str]:
        return [*ours, *(theirs[at] for at in added)]

    origins = test.origins if isinstance(test, _Union) else [(test, at) for at in range(len(test))]
    return _Union(
        test.name,
        joined(test.values, file.values),
        ids=joined(test.ids or (), file.ids or ()),
        texts=joined(test.texts, file.texts) if test.texts and file.texts else None,
        columns={
            key: joined(cells, file.columns[key])
            for key, cells in test.columns.items()
            if key in file.columns
        },
        sha256=test.sha256,
        format=test.format,
        origins=[*origins, *((file, at) for at in added)],
    )
