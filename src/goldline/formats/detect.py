"""Tells a file's format without knowing its task. The first lines are enough."""

import re
from collections.abc import Sequence

from goldline.errors import unknown_choice
from goldline.formats.columns import (
    ANY_TEXT_NAMES,
    ID_NAMES,
    LABEL_NAMES,
    SENTENCE_NAMES,
    TAG_NAMES,
    WORD_NAMES,
    folded,
)
from goldline.formats.json_records import looks_like_records
from goldline.formats.tables.table import TABLE_FORMATS, is_table
from goldline.formats.text_file import ReadOptions, TextFile
from goldline.formats.texts import keyed

TAGGED_FORMATS = ("conllu", "conll", "word-tag", "brackets", "token-table")
FORMATS = ("lines", *keyed.SPLITS, *TABLE_FORMATS, *TAGGED_FORMATS)
SAMPLE_LINES = 200

_SUFFIXES = {".conllu": "conllu", ".conllup": "conllu", ".trn": "trn"} | dict.fromkeys(
    (".conll", ".bio", ".iob", ".iob2"), "conll"
)
_CONLLU_ROW = re.compile(r"\d+(?:[-.]\d+)?(?:\t[^\t]*){9}")
_TAG = re.compile(r"O|[BIESLU]-[\w-]+|[A-Z][A-Z$]{1,5}")


def check_format(name: str | None) -> None:
    if name is not None and name not in FORMATS:
        raise unknown_choice("input format", str(name), FORMATS)


def known_headers(reading: ReadOptions) -> frozenset[str]:
    given = {folded(name) for name in (reading.text_column, reading.column) if name and not name.isdecimal()}
    return ANY_TEXT_NAMES | ID_NAMES | LABEL_NAMES | given


def format_of(source: TextFile, reading: ReadOptions) -> str:
    """One of ``FORMATS``, or 'table' for delimited text or records that the table reader sorts out."""
    if format := reading.input_format or _SUFFIXES.get(source.suffix):
        return format
    if source.is_workbook:
        return "xlsx"
    if source.suffix == ".json" or looks_like_records(source):
        return "table"
    lines = source.unix_text.split("\n", SAMPLE_LINES)[:SAMPLE_LINES]
    if tagged := _tagged_format(lines):
        return tagged
    numbered = (reading.text_column or "").isdecimal() and all("\t" in line for line in lines if line.strip())
    if numbered or is_table(source, known=known_headers(reading)):
        return "table"
    return keyed.evident_format(lines) or "lines"


def _tagged_format(lines: Sequence[str]) -> str | None:
    rows = [line for line in lines if line.strip() and not line.startswith(("#", "-DOCSTART-"))]
    if not rows:
        return None
    if all(map(_CONLLU_ROW.fullmatch, rows)):
        return "conllu"
    has_breaks = any(not line.strip(" \t,;") for line in lines[1:-1])
    header = {cell.strip(' "').casefold() for cell in re.split("[\t,;]", rows[0])}
    if header & WORD_NAMES and header & TAG_NAMES and (has_breaks or header & SENTENCE_NAMES):
        return None if header & (ANY_TEXT_NAMES - SENTENCE_NAMES) else "token-table"
    cells = [row.split() for row in rows]
    alike = [row[-1] for row in cells if 1 < len(row) == len(cells[0]) <= 4]
    if has_breaks and len(alike) >= 0.9 * len(rows) and _are_tags(alike):
        return "conll"
    parts = [token.rpartition("/") for row in cells for token in row]
    if all(word and tag for word, _, tag in parts) and _are_tags([tag for *_, tag in parts]):
        return "word-tag"
    return None


def _are_tags(cells: Sequence[str]) -> bool:
    """Whether they look like tags, or at least repeat as tags do."""
    return 2 * sum(bool(_TAG.fullmatch(cell)) for cell in cells) > len(cells) or (
        len(cells) >= 40 and 1 < len(set(cells)) <= len(cells) // 4
    )
