"""A file cut into its items, from which any choice of them is a file of the same kind."""

import json
from collections.abc import Iterable, Sequence
from itertools import pairwise

from goldline.errors import InputError
from goldline.formats.columns import TAG_NAMES, WORD_NAMES
from goldline.formats.detect import known_headers
from goldline.formats.json_records import array_spans, holds_one_array
from goldline.formats.tables.workbooks import read_workbook
from goldline.formats.tables.xlsx_writer import workbook
from goldline.formats.text_file import ReadOptions, TextFile
from goldline.formats.tokens.conllu import DECLARATION
from goldline.frozen import frozen


@frozen
class FileRows:
    """``chunks`` holds each item's text as saved, with the blank lines and comments that follow it.

    ``form`` is 'lines', 'array' for a JSON array, or 'sheet' for a workbook, whose rows are held as
    JSON arrays, one a line.
    """

    head: str
    chunks: Sequence[str]
    form: str = "lines"
    joint: str = ""
    tail: str = ""
    codec: tuple[bytes, str] = (b"", "utf-8")
    newline: str = "\n"

    def cut(self, chosen: Iterable[int], *, ended: bool = False) -> bytes:
        """The file of these rows. A last row without a line end gets one only if ``ended``."""
        chunks = [self.chunks[at] for at in chosen]
        if self.form == "sheet":
            return workbook(map(json.loads, (self.head + "".join(chunks)).split("\n")[:-1]))
        if self.form == "lines":
            for at in range(len(chunks) - (not ended)):
                if not chunks[at].endswith(self.newline[-1]):
                    chunks[at] += self.newline
        return _encoded(self.head + self.joint.join(chunks) + self.tail, self.codec)


def rows_of(source: TextFile, starts: Sequence[int], *, records: bool = False) -> FileRows:
    """``starts`` are the items' first lines, from 1; ``records`` says that the file is JSON."""
    if source.is_workbook:
        return _of_sheet(source, starts)
    if _encoded(source.text, source.codec) != source.data:
        raise source.error(
            f"Text in {source.codec[1]} can't be written back unchanged.", "Save the file as UTF-8."
        )
    if records and holds_one_array(source):
        return _of_array(source, len(starts))
    if any(a >= b for a, b in pairwise(starts)):
        raise _not_by_row(source)
    lines = source.saved_lines()
    newline = "\r\n" if lines[0].endswith("\r\n") else source.newline
    # CoNLL-U Plus declares its columns once, and every part needs them.
    first = max(starts[0], 2) if lines[0].startswith(DECLARATION) else starts[0]
    return FileRows(*_sliced(lines, [first, *starts[1:]]), codec=source.codec, newline=newline)


def _sliced(lines: Sequence[str], starts: Sequence[int]) -> tuple[str, list[str]]:
    chunks = ["".join(lines[a - 1 : b - 1]) for a, b in pairwise([*starts, len(lines) + 1])]
    return "".join(lines[: starts[0] - 1]), chunks


def _encoded(text: str, codec: tuple[bytes, str]) -> bytes:
    mark, name = codec
    return mark + text.encode(name, "replace").removeprefix("".encode(name))


def _of_array(source: TextFile, items: int) -> FileRows:
    text, spans = source.text, array_spans(source)
    if len(spans) < items:
        raise _not_by_row(source)
    joint = text[spans[-2][1] : spans[-1][0]] if len(spans) > 1 else ","
    spans = spans[len(spans) - items :]  # An array of arrays may open with a header.
    return FileRows(
        text[: spans[0][0]], [text[a:b] for a, b in spans], "array", joint, text[spans[-1][1] :], source.codec
    )


def _of_sheet(source: TextFile, starts: Sequence[int]) -> FileRows:
    grid = read_workbook(source, known_headers(ReadOptions()) | WORD_NAMES | TAG_NAMES)
    lines = ["[]\n"] * (int(grid.firsts[0]) - 1) + [
        json.dumps(grid.row(at)) + "\n" for at in range(len(grid))
    ]
    return FileRows(*_sliced(lines, starts), "sheet")


def _not_by_row(source: TextFile) -> InputError:
    return source.error(
        "The items here don't each have a row or record of their own, so they can't be copied unchanged.",
        "Save them as JSON Lines, as one JSON array, or as CSV.",
    )
