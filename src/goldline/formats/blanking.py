"""A file without its answers, for a system to work on: also without columns that give them away."""

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

from goldline.errors import InputError
from goldline.formats.columns import (
    CANDIDATE_NAMES,
    LABEL_WORDS,
    REFERENCE_WORDS,
    SENTENCE_NAMES,
    SOURCE_WORDS,
    SPAN_NAMES,
    WORD_NAMES,
    folded,
)
from goldline.formats.datafile import DataFile, in_order
from goldline.formats.rows import FileRows
from goldline.formats.tables.delimited import written_rows
from goldline.formats.tables.table import Table
from goldline.formats.text_file import ReadOptions
from goldline.formats.tokens.conllu import COLUMNS, DECLARATION
from goldline.formats.tokens.tagged import Sentences
from goldline.frozen import frozen
from goldline.text.labels import canonical_label
from goldline.text.match_keys import duplicate_key
from goldline.text.spans import OUTSIDE, entity_types

# Rows as cells that can be emptied, while every other character stays as it was saved.


@frozen
class Dialect:
    """A ``separator`` of None is for a workbook's rows."""

    separator: str | None
    quoted: bool = False

    def rows(self, chunk: str, newline: str) -> Iterator[tuple[list[str], str]]:
        """Each row's cells as written, and its line end."""
        if self.separator is None:
            yield from ((json.loads(line), "\n") for line in chunk.split("\n")[:-1])
            return
        yield from written_rows(chunk, self.separator, newline, quoted=self.quoted)

    def value(self, cell: str) -> str:
        cell = cell.strip()
        is_quoted = self.quoted and len(cell) > 1 and cell[0] == cell[-1] == '"'
        return cell[1:-1].replace('""', '"').strip() if is_quoted else cell

    def is_item(self, cells: Sequence[str]) -> bool:
        return any(map(self.value, cells)) or (len(cells) == 1 and bool(cells[0].strip()))

    def columns(self, rows: FileRows) -> list[tuple[str, ...]]:
        every = (cells for chunk in rows.chunks for cells, _ in self.rows(chunk, rows.newline))
        return list(zip(*(map(self.value, cells) for cells in every if self.is_item(cells)), strict=False))

    def emptied(self, rows: FileRows, fillers: Mapping[int, str]) -> FileRows:
        """The rows with ``fillers[column]`` in place of those columns' cells."""

        def written(cells: list[str], end: str) -> str:
            if not self.is_item(cells):
                return (json.dumps(cells) if self.separator is None else self.separator.join(cells)) + end
            cells = [fillers.get(at, cell) for at, cell in enumerate(cells)]
            return (json.dumps(cells) if self.separator is None else self.separator.join(cells) or '""') + end

        chunks = ["".join(written(*row) for row in self.rows(chunk, rows.newline)) for chunk in rows.chunks]
        return replace(rows, chunks=chunks)


def dialect_of(rows: FileRows, fits: Callable[[list[tuple[str, ...]]], bool]) -> Dialect | None:
    """The way of cutting rows whose columns ``fits`` recognises as those that were read."""
    choices = [Dialect(mark, quoted) for mark in "\t,;|" for quoted in (False, True)]
    for dialect in [Dialect(None)] if rows.form == "sheet" else choices:
        if fits(dialect.columns(rows)):
            return dialect
    return None


_ID_ALONE = {"kaldi": "{}", "tab": "{}\t", "bar": "{}|", "trn": "({})"}
#: A column that says the same as the answers in this share of rows is a copy of them.
_COPY = 0.8


def without_answers(file: DataFile, answers: DataFile, *, labels: bool) -> tuple[FileRows, list[str]]:
    """The rows of ``file``, and the names of the columns that were emptied.

    ``file`` is the one with the ``answers``, or their source, whose table may hold them too.
    """
    rows, table = file.rows, file.table
    if table is None:
        if file is not answers:
            return rows, []
        ids = file.items.ids or [""] * len(file.items)
        return replace(
            rows, chunks=[_ID_ALONE.get(file.format, "").format(key) + rows.newline for key in ids]
        ), []
    hidden = _telling_columns(file, table, answers, labels)
    names = [table.headers[at] if table.headers else str(at + 1) for at in hidden]
    if table.format in ("json", "jsonl"):
        return with_records(rows, lambda record: _record_without(record, hidden, names)), names

    def fits(columns: Sequence[Sequence[str]]) -> bool:
        return len(columns) >= len(table.columns) and all(
            list(map(str.split, ours)) == list(map(str.split, theirs))
            for ours, theirs in zip(columns, table.columns, strict=False)
        )

    if (dialect := dialect_of(rows, fits)) is None:
        raise uncertain(table.name)
    return dialect.emptied(rows, dict.fromkeys(hidden, "")), names


def with_records(rows: FileRows, change: Callable[[Any], Any]) -> FileRows:
    end = "" if rows.form == "array" else rows.newline
    plain = not rows.codec[1].lower().startswith("utf")
    records = (change(json.loads(chunk.strip("\ufeff \t\r\n"))) for chunk in rows.chunks)
    return replace(rows, chunks=[json.dumps(record, ensure_ascii=plain) + end for record in records])


def uncertain(name: str) -> InputError:
    return InputError(
        "The answers can't be taken out of these rows with certainty.",
        "Save the file again as plain CSV, TSV or JSON Lines.",
        file=name,
    )


def determines(column: Sequence[str], answers: Sequence[str]) -> bool:
    """Whether a column of recurring values tells the answer of every row, as a label's number does."""
    kinds = len(set(column))
    return 1 < kinds <= len(column) / 3 and len(set(zip(column, answers, strict=True))) == kinds


def _telling_columns(file: DataFile, table: Table, answers: DataFile, labels: bool) -> list[int]:
    truth = [""] * len(table)
    for item, row in enumerate(in_order(answers, file)):
        value = answers.items.values[item]
        truth[row] = value if isinstance(value, str) else " ".join(value)
    scored = file.scored if file is answers else None
    kept = [file.items.ids, file.items.texts if file is answers else file.items.values]
    name = (
        ""
        if answers.table is None or not answers.table.headers
        else answers.table.headers[answers.scored or 0]
    )
    return [
        at
        for at, cells in enumerate(table.columns)
        if at == scored
        or (
            not any(column is not None and list(column) == list(cells) for column in kept)
            and _tells(table.headers[at] if table.headers else "", cells, folded(name), truth, labels)
        )
    ]


def _tells(header: str, cells: Sequence[str], scored: str, answers: Sequence[str], labels: bool) -> bool:
    words = folded(header).replace(".", "_").split("_")
    same = sum(
        duplicate_key(cell) == duplicate_key(answer) for cell, answer in zip(cells, answers, strict=True)
    )
    if same >= _COPY * len(cells):
        return True
    named = bool(scored) and scored in (word.rstrip("0123456789") for word in words)
    stems = [re.sub(r"\d+$", "", word) for word in words]
    if labels:
        return named or not LABEL_WORDS.isdisjoint(stems) or determines(cells, answers)
    # 'target_language' recurs, and a second reference doesn't.
    filled = list(filter(None, cells))
    is_input = not SOURCE_WORDS.isdisjoint(words)
    return (
        (named or not REFERENCE_WORDS.isdisjoint(stems))
        and not is_input
        and 2 * len(set(filled)) > len(filled)
    )


def _record_without(record: Any, hidden: Sequence[int], names: Sequence[str]) -> Any:
    if isinstance(record, dict):
        return {key: value for key, value in record.items() if key.strip() not in names}
    return (
        [None if at in hidden else value for at, value in enumerate(record)]
        if isinstance(record, list)
        else None
    )


# Tagged sentences without their tags, and without the other annotation that gives those away.

_BLANK = "_"
#: Other comments may hold glosses, tags or trees.
_KEPT_COMMENT = re.compile(r"#\s*(sent_id|text|newdoc|newpar|newdoc[ _]id|newpar[ _]id)\s*(=|$)")
_KEPT_MISC = re.compile(r"(SpaceAfter|SpacesAfter|SpacesBefore|Translit)=")
_KEPT_TOKEN_FIELDS = ("text", "id", "start", "end", "ws")
_ENTITY_FIELD = re.compile(
    r"(^|_)(ner|ne|labels?|ents?|entit(y|ies)|spans?|relations?|gold|preds?)(_|$)|^tags?$"
)


def without_tags(
    sentences: Sentences, rows: FileRows, reading: ReadOptions, *, entities: bool
) -> tuple[FileRows, list[str]]:
    """The rows, and the columns that were emptied. For ``entities``, parts of speech are input and stay."""
    if sentences.format == "conllu":
        return _conllu(sentences, rows, reading, entities)
    if sentences.format == "conll":
        return _conll(sentences, rows, entities)
    if sentences.format == "table":
        return _table(sentences, rows, entities)
    if sentences.format == "jsonl":
        return _records(sentences, rows, reading, entities)
    assert sentences.without_answers is not None
    lines = sentences.without_answers().split("\n")[:-1]
    return replace(rows, chunks=[line + rows.newline for line in lines]), []


def _conllu(
    sentences: Sentences, rows: FileRows, reading: ReadOptions, entities: bool
) -> tuple[FileRows, list[str]]:
    declared = rows.head.startswith(DECLARATION)
    names = rows.head.splitlines()[0].partition("=")[2].split() if declared else list(COLUMNS)
    word, folded = (reading.text_column or "FORM").casefold(), [name.casefold() for name in names]
    kept = {0, folded.index(word) if word in folded else int(word) - 1}
    scored = names.index(next(iter(sentences.layers)))

    def cell(at: int, text: str) -> str:
        if at in kept:
            return text
        if at == scored:
            return OUTSIDE if entities else _BLANK
        return "|".join(filter(_KEPT_MISC.match, text.split("|"))) or _BLANK

    def line(_number: int, text: str) -> str | None:
        if text.startswith("#"):
            return text if _KEPT_COMMENT.match(text) else None
        return _edited(text, cell)

    return _with_lines(rows, line), [name for at, name in enumerate(names) if at not in kept]


def _conll(sentences: Sentences, rows: FileRows, entities: bool) -> tuple[FileRows, list[str]]:
    numbers = set(() if sentences.token_lines is None else sentences.token_lines.tolist())
    texts: list[str] = []
    _with_lines(rows, lambda number, text: texts.append(text) if number in numbers else None)
    for tabs in (True, False):
        columns = list(
            zip(*([cell.strip() for cell in _pieces(text, tabs)[::2]] for text in texts), strict=False)
        )
        if (fillers := _fillers(sentences, columns, entities)) is not None:
            break
    else:
        raise uncertain(sentences.name)

    def line(number: int, text: str) -> str | None:
        if number in numbers:
            return _edited(text, (fillers or {}).get, tabs)
        return None if text.startswith("#") and not _KEPT_COMMENT.match(text) else text

    return _with_lines(rows, line), [str(at + 1) for at in fillers]


def _table(sentences: Sentences, rows: FileRows, entities: bool) -> tuple[FileRows, list[str]]:
    headers = list(sentences.columns)
    dialect = dialect_of(rows, lambda columns: _fillers(sentences, columns, entities) is not None)
    if dialect is None:
        raise uncertain(sentences.name)
    found = _fillers(sentences, dialect.columns(rows), entities) or {}
    names = {at: headers[at] if at < len(headers) else str(at + 1) for at in found}
    fillers = {at: filler for at, filler in found.items() if names[at].casefold() not in SENTENCE_NAMES}
    return dialect.emptied(rows, fillers), [names[at] for at in fillers]


def _fillers(sentences: Sentences, columns: Sequence[Sequence[str]], entities: bool) -> dict[int, str] | None:
    """What to write in each column that must go; None unless these columns hold the tags that were read."""
    tags = list(chain.from_iterable(sentences.values))
    words = list(chain.from_iterable(sentences.words or ()))
    if not columns or len(columns[0]) != len(tags):
        return None
    labels = [{cell: canonical_label(cell) for cell in set(column)} for column in columns]
    scored = [at for at, column in enumerate(columns) if [labels[at][cell] for cell in column] == tags]
    word = next((at for at, column in enumerate(columns) if list(column) == words), None)
    if not set(scored) - {word}:
        return None
    types, starts = entity_types(sentences.values.names) or set(), set(sentences.values.offsets.tolist())
    fillers = {}
    for at, column in enumerate(columns):
        own = entity_types(sorted(set(column))) if entities else None
        if at == word:
            continue
        if at in scored or (own and own & types):
            fillers[at] = OUTSIDE if entities else _BLANK
        elif not _is_position(column, starts) and (not entities or determines(column, tags)):
            fillers[at] = _BLANK
    return fillers


def _is_position(column: Sequence[str], starts: set[int]) -> bool:
    """Whether a column numbers the tokens, or names their sentence."""
    inner = [(column[at - 1], column[at]) for at in range(1, len(column)) if at not in starts]
    counts = all(a.isdecimal() and len(a) < 10 and b == str(int(a) + 1) for a, b in inner)
    return bool(inner) and (counts or all(b in (a, "") for a, b in inner))


def _records(
    sentences: Sentences, rows: FileRows, reading: ReadOptions, entities: bool
) -> tuple[FileRows, list[str]]:
    inputs = WORD_NAMES | {(reading.text_column or "").casefold()}
    answers = SPAN_NAMES | CANDIDATE_NAMES | {name.casefold() for name in sentences.layers}
    removed: dict[str, None] = {}

    def is_answer(key: str, value: Any) -> bool:
        if key.casefold() in inputs:
            return False
        if not entities:
            return isinstance(value, list | dict)
        return key.casefold() in answers or (
            isinstance(value, list | dict) and bool(_ENTITY_FIELD.search(key.lower()))
        )

    def bare(token: Any) -> Any:
        return (
            {key: token[key] for key in _KEPT_TOKEN_FIELDS if key in token}
            if isinstance(token, dict)
            else token
        )

    def change(record: Any) -> Any:
        if not isinstance(record, dict):
            return [OUTSIDE if entities else _BLANK] * len(record)
        removed.update((key, None) for key, value in record.items() if is_answer(key, value))
        return {
            key: list(map(bare, value)) if isinstance(value, list) else value
            for key, value in record.items()
            if not is_answer(key, value)
        }

    return with_records(rows, change), list(removed)


def _pieces(text: str, tabs: bool) -> list[str]:
    """Cells, with what separates them in between."""
    return re.split("(\t)", text) if tabs else re.split("([ \t]+)", text.strip(" \t"))


def _edited(text: str, cell: Callable[[int, str], str], tabs: bool | None = None) -> str:
    if not text.strip():
        return text
    pieces = _pieces(text, "\t" in text.strip() if tabs is None else tabs)
    pieces[::2] = [cell(at, piece) for at, piece in enumerate(pieces[::2])]
    return "".join(pieces)


def _with_lines(rows: FileRows, change: Callable[[int, str], str | None]) -> FileRows:
    """``change`` gets each line's number in the file and its text, and returns the new text or None."""
    mark = rows.newline[-1]
    number, chunks = rows.head.count(mark), []
    for chunk in rows.chunks:
        lines = []
        for line in chunk.removesuffix(mark).split(mark):
            number += 1
            if (text := change(number, line.removesuffix("\r"))) is not None:
                lines.append(text + rows.newline)
        chunks.append("".join(lines))
    return replace(rows, chunks=chunks)
