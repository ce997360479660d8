"""Lists of spellings that count as the same: each line has the variants of one word or phrase."""

import re
from collections.abc import Iterator
from itertools import takewhile

from goldline.data import Data, as_list, as_path
from goldline.errors import InputError, quoted
from goldline.formats.items import Items
from goldline.formats.json_records import LINES_SUFFIXES, read_records
from goldline.formats.reader import Reader
from goldline.formats.tables.delimited import read_delimited
from goldline.formats.tables.workbooks import read_workbook
from goldline.formats.text_file import TextFile
from goldline.formats.texts.segments import texts_in_memory

_VERSION = 1
_HEADER = re.compile(r"# goldline variants, version (\d{1,9})")
# A hashtag is a word, so a comment needs its space.
_COMMENT = re.compile(r"#(?:\s|$)")
#: Other scripts' commas, and signs between spaces. Without spaces, Buckwalter's scheme uses them as letters.
_OTHER_MARK = re.compile(r"[،؛，、；]| (?:[/|=~→]|[-=]>)(?= )")


def read_variants(data: Data, reader: Reader) -> Items[tuple[str, ...]]:
    """The spellings on each line of a file. In memory, each entry is a sequence of spellings."""
    path = as_path(data)
    if path is None:
        entries = enumerate(as_list(data, "variants"))
        items = Items("variants", [tuple(texts_in_memory(line, f"variants[{at}]")) for at, line in entries])
    else:
        source = reader.open(path)
        rows = [(number, spellings) for number, cells in _rows(source) if (spellings := _spellings(cells))]
        items = Items(
            source.name,
            [row for _, row in rows],
            [line for line, _ in rows],
            sha256=source.sha256,
            file_format="variants",
        )
    cure = "Put two or more spellings on each line, with TABs between them; '# ' starts a comment."
    if not items.values:
        raise InputError("It lists no spellings.", cure, file=items.name)
    for at, spellings in enumerate(items.values):
        if len(spellings) < 2:
            raise items.error(at, f"{quoted(spellings[0])} stands alone.", cure)
    return items


def _spellings(cells: list[str]) -> tuple[str, ...]:
    return tuple(cell for cell in takewhile(lambda cell: not _COMMENT.match(cell), cells) if cell)


def _rows(source: TextFile) -> Iterator[tuple[int, list[str]]]:
    """Cells are divided by TABs if there are any, else by commas or other marks, else by spaces."""
    if source.suffix in (".json", *LINES_SUFFIXES):
        for number, entry in read_records(source):
            if not isinstance(entry, list) or not all(isinstance(cell, str) for cell in entry):
                raise source.error("This isn't a list of spellings.", 'Write ["colour", "color"].', number)
            yield number, [cell.strip() for cell in entry]
        return
    if source.is_workbook:
        grid = read_workbook(source, ())
    else:
        lines = source.lines()
        if lines and (header := _HEADER.match(lines[0])) and int(header[1]) > _VERSION:
            raise source.error(
                f"This variants file has version {header[1]}.", "Upgrade goldline to read it.", 1
            )
        lines = ["" if _COMMENT.match(line.lstrip(' "')) else line for line in lines]
        text = "\n".join(lines)
        if not any(mark in text for mark in "\t,;"):
            split = _OTHER_MARK.split if _OTHER_MARK.search(text) else str.split
            yield from enumerate(([cell.strip() for cell in split(line)] for line in lines), 1)
            return
        tabs = "\t" in text
        grid = read_delimited(TextFile(source.name, text.encode()), (), tabs=tabs, detect=not tabs)
    yield from ((int(grid.firsts[at]), cells) for at, cells in grid.filled_rows())
