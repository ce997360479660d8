"""A token a row in CSV or a spreadsheet. A sentence column or empty rows part the sentences."""

import csv
import io
from collections.abc import Iterable, Sequence
from functools import cache, partial
from itertools import accumulate, pairwise

import numpy as np

from goldline.counts import Ints
from goldline.formats.columns import SENTENCE_NAMES, TAG_NAMES, WORD_NAMES
from goldline.formats.tables.table import Table, read_table
from goldline.formats.text_file import ReadOptions, TextFile
from goldline.formats.tokens.columns import Choice, TokenColumns
from goldline.formats.tokens.tagged import Sentences
from goldline.text.sequences import Sequences


def read_token_table(source: TextFile, reading: ReadOptions) -> Sentences:
    named = [name.casefold() for name in (reading.column, reading.text_column, reading.id_column) if name]
    known = WORD_NAMES | TAG_NAMES | SENTENCE_NAMES | {name for name in named if not name.isdecimal()}
    table = read_table(source, input_format=reading.input_format, known=known)
    keys = table.choose(SENTENCE_NAMES, reading.id_column)
    firsts = np.asarray(table.lines, dtype=np.int64)
    lasts = np.asarray(table.last_lines or table.lines, dtype=np.int64)
    opens = firsts[1:] > lasts[:-1] + 1 if keys is None else _changes(table.columns[keys])
    offsets = np.concatenate([[0], np.flatnonzero(opens) + 1, [len(table)]])
    names = list(table.column_names)
    if keys is not None:
        names[keys] = "sentence"
    cells = cache(lambda column: Sequences.of_flat(table.columns[column], offsets))
    choice = TokenColumns(source.name, names, cells).words_and_tags(reading)
    starts = offsets[:-1].tolist()
    ids = [] if keys is None else [table.columns[keys][row] for row in starts]
    return Sentences(
        source.name,
        choice.tags,
        firsts[starts].tolist(),
        ids=ids if len(set(ids)) == len(starts) else None,
        columns={
            name: [column[row] for row in starts]
            for name, column in zip(table.headers or (), table.columns, strict=False)
        },
        words=choice.words,
        layers=choice.layers,
        token_lines=firsts,
        extents=np.stack([firsts[starts], lasts[offsets[1:] - 1]], axis=1),
        without_answers=partial(_untagged, table, choice, offsets, spaced=keys is None),
    )


def _changes(keys: Sequence[str]) -> list[bool]:
    """Where a new sentence starts. People often write its id in the first row only."""
    filled: Iterable[str] = accumulate(keys, lambda before, key: key or before)
    return [before != key for before, key in pairwise(filled)]


def _untagged(table: Table, choice: Choice, offsets: Ints, *, spaced: bool) -> str:
    blank = [choice.placeholder] * len(table)
    rows = list(
        zip(*(blank if at in choice.columns else c for at, c in enumerate(table.columns)), strict=True)
    )
    text = io.StringIO()
    writer = csv.writer(text, delimiter="\t" if table.format == "tsv" else ",", lineterminator="\n")
    writer.writerows([table.headers] if table.headers else [])
    for start, end in pairwise(offsets.tolist()):
        writer.writerows([*rows[start:end], []] if spaced else rows[start:end])
    return text.getvalue()
