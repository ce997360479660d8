"""CoNLL-U and CoNLL-U Plus. Multiword ranges and empty nodes aren't words; trees are ignored."""

import re
from functools import partial

import numpy as np

from goldline.counts import Ints
from goldline.errors import quoted
from goldline.formats.text_file import ReadOptions
from goldline.formats.tokens.columns import TokenColumns
from goldline.formats.tokens.lines import Blocks, ByteLines
from goldline.formats.tokens.tagged import Sentences

COLUMNS = ("ID", "FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL", "DEPS", "MISC")
ID = re.compile(r"[0-9]{1,9}(?:[-.][0-9]+)?")
DECLARATION = "# global.columns"


def read_conllu(lines: ByteLines, reading: ReadOptions) -> Sentences:
    names = _column_names(lines)
    comments = lines.starting(b"#")
    is_row = lines.by_blanks > 0
    is_row[comments] = False
    rows = np.flatnonzero(is_row)
    numbers = _word_numbers(lines, rows)
    blocks = Blocks.of(lines, rows[numbers > 0], lines.by_blanks == 0)
    _check_order(blocks, numbers[numbers > 0])
    tabs, width = lines.separator(blocks.rows)
    columns = TokenColumns(lines.source.name, names[:width], partial(blocks.column, tabs=tabs))
    scored, words = columns.index(reading.column or "UPOS"), columns.index(reading.text_column or "FORM")
    # Lemmas, features and relations give tags away too.
    hidden = [
        at
        for at, name in enumerate(columns.headers)
        if at == scored or (at not in (0, words) and name != "MISC")
    ]
    tags = columns.cells(scored)
    return blocks.sentences(
        tags,
        comments,
        words=columns.cells(words),
        layers={columns.headers[scored]: tags},
        without_answers=partial(lines.with_cells, rows, tabs, dict.fromkeys(hidden, "_")),
    )


def _column_names(lines: ByteLines) -> list[str]:
    first = lines.text(0)
    return first.partition("=")[2].split() if first.startswith(DECLARATION) else list(COLUMNS)


def _word_numbers(lines: ByteLines, rows: Ints) -> Ints:
    """Each row's number in its sentence; 0 for a multiword range or an empty node."""
    ids = lines.column(rows, 0, False, np.array([0, len(rows)]))
    if (bad := ids.first(lambda name: not ID.fullmatch(name) or name == "0")) is not None:
        raise lines.error(
            rows[bad],
            f"The line starts with {quoted(ids.token(bad))}, not with a word's number from 1 or a #.",
            "Correct it; if the file isn't CoNLL-U, name its format with --input-format.",
        )
    return np.array([int(name) if name.isdecimal() else 0 for name in ids.names], dtype=np.int64)[ids.codes]


def _check_order(blocks: Blocks, numbers: Ints) -> None:
    rises = np.diff(numbers, prepend=0) > 0
    rises[blocks.offsets[:-1]] = numbers[blocks.offsets[:-1]] == 1
    if not rises.all():
        at = int(rises.argmin())
        opens = at in blocks.offsets
        raise blocks.lines.error(
            blocks.rows[at],
            f"Word {numbers[at]} " + ("opens a sentence." if opens else f"follows word {numbers[at - 1]}."),
            "Put a blank line between sentences and none inside one, and number the words from 1.",
        )
