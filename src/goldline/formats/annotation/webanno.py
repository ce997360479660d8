"""WebAnno TSV 3, which INCEpTION writes too: a token on each line, and a column for each layer's feature."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from goldline.errors import listing, plural, quoted, unknown_choice
from goldline.formats.base import FileRows, Format, Match, Request
from goldline.formats.items import ItemKind
from goldline.formats.text_file import ReadOptions, TextFile
from goldline.formats.tokens.lines import edit_cells, edit_lines
from goldline.formats.tokens.records import Span, span_tags
from goldline.formats.tokens.tagged import BLANK, Sentences
from goldline.text.sequences import Sequences
from goldline.text.spans import UNTYPED, entity_types

_LAYER = re.compile(r"#T_(SP|CH|RL)=(.*)")
_ROW = re.compile(r"(\d+)-\d+(\.\d+)?\t(\d{1,12})-(\d{1,12})\t")
_STACKED = re.compile(r"(?:\\.|[^|\\])+")
_NUMBERED = re.compile(r"((?:\\.|[^\\])*?)\[(\d+)\]")
_ESCAPED = re.compile(r"\\(->|[][\\|_;*tnr])")
#: The cells before the first layer's: the token's number, its offsets and its text.
_FIXED = 3
#: The built-in layers that give a word one value, and mark no spans.
_WORD_LAYERS = ("POS", "Lemma", "Stem", "MorphologicalFeatures", "Token")


class Column(NamedTuple):
    """A feature of a span layer, and the index of its cell in a row."""

    layer: str
    feature: str
    at: int

    @property
    def name(self) -> str:
        return f"{self.layer}.{self.feature}".removesuffix(".")


class Row(NamedTuple):
    """A token, or a ``part`` of the one above it. Its offsets count UTF-16 code units."""

    line: int
    part: bool
    start: int
    end: int
    cells: Sequence[str]

    @property
    def word(self) -> str:
        return _unescaped(self.cells[_FIXED - 1])


@dataclass
class Block:
    """The rows of a sentence, with its first line and any id."""

    first: int
    id: str = ""
    rows: list[Row] = field(default_factory=list)


class WebAnno(Format):
    """One feature of one span layer is read: the one that ``--column`` names, or the only one in use."""

    def detect(self, request: Request) -> Match:
        return "yes"

    def read_sentences(self, request: Request) -> Sentences:
        file = request.file
        columns, blocks = _parse(file)
        column = _choose(request, columns, [row for block in blocks for row in block.rows])
        by_character = any(row.part and _values(row, column) for block in blocks for row in block.rows)
        units = [_units(block, by_character) for block in blocks]
        seen: set[str] = set()
        spans = [_spans(file, b, column, places, seen) for b, (_, places) in zip(blocks, units, strict=True)]
        words = Sequences.of([words for words, _ in units])
        plain = not by_character and _are_tags(request, column, spans, len(words.codes))
        tags = [
            span_tags(own, size, partial(file.error, line=block.first))
            for own, size, block in zip(spans, words.lengths.tolist(), blocks, strict=True)
        ]
        values = Sequences.of(tags).renamed(lambda tag: tag[2:] or BLANK) if plain else Sequences.of(tags)
        ids = [block.id for block in blocks]
        token_lines = [row.line for block in blocks for row in block.rows if not row.part]
        return Sentences(
            file.name,
            values,
            [block.rows[0].line for block in blocks],
            ids if all(ids) and len(set(ids)) == len(ids) else None,
            column=column.name,
            words=words,
            layers={column.name: values},
            token_lines=None if by_character else np.array(token_lines, dtype=np.int64),
            extents=np.array([(block.first, block.rows[-1].line) for block in blocks], dtype=np.int64),
            from_spans=not plain,
            by_character=by_character,
        )

    def blank(
        self, items: Sentences, rows: FileRows, options: ReadOptions, kind: ItemKind
    ) -> tuple[FileRows, list[str]]:
        def line(_number: int, text: str) -> str | None:
            if (row := _ROW.match(text)) is None:
                return text
            # The parts of a token show where an annotation starts or ends.
            return (
                None if row[2] else edit_cells(text, lambda at, cell: cell if at < _FIXED else cell and BLANK)
            )

        return edit_lines(rows, line), [column.name for column in _columns(rows.head.splitlines())[0]]


def _unescaped(text: str) -> str:
    return _ESCAPED.sub(lambda found: {"t": "\t", "n": "\n", "r": "\r"}.get(found[1], found[1]), text)


def _columns(lines: Sequence[str]) -> tuple[list[Column], int]:
    """The columns of the span layers that these lines declare, and how many cells a row has."""
    columns, width = [], _FIXED
    for line in lines:
        if declared := _LAYER.match(line):
            layer, *features = declared[2].strip().split("|")
            for feature in features or [""]:
                # A slot feature has a column of roles and one of targets, which hold no span's own type.
                if declared[1] == "SP" and not feature.startswith("ROLE_") and "." not in feature:
                    columns.append(Column(layer.rpartition(".")[2], feature, width))
                width += 1
    return columns, width


def _parse(file: TextFile) -> tuple[list[Column], list[Block]]:
    lines = file.lines()
    columns, width = _columns(lines)
    blocks: list[Block] = []
    pending, sentence = None, None
    for number, text in enumerate(lines, 1):
        if text.startswith(("#Text=", "#Sentence.id=")):
            pending = pending or Block(number)
            pending.id = text.partition("=")[2].strip() if text[1] == "S" else pending.id
        elif row := _ROW.match(text):
            cells = text.rstrip("\t ").split("\t")
            if len(cells) != width:
                raise file.error(
                    f"The line has {plural(len(cells), 'cell')}, where the layers above call for {width}.",
                    "Export the document again.",
                    number,
                )
            if pending or sentence != row[1]:
                blocks.append(pending or Block(number))
            pending, sentence = None, row[1]
            part = bool(row[2] and blocks[-1].rows)
            blocks[-1].rows.append(Row(number, part, int(row[3]), int(row[4]), cells))
        elif text.strip() and not text.startswith("#"):
            raise file.error(
                "The line doesn't start with a token's number and offsets, as in WebAnno TSV 3.",
                "Export the document again in that format.",
                number,
            )
    if not blocks or not columns:
        raise file.error(
            f"The file has no {'span layer' if blocks else 'tokens'}.", "Export it with its annotations."
        )
    return columns, blocks


def _values(row: Row, column: Column) -> list[tuple[str, str]]:
    """Each annotation on a row, as its value and the number that joins its rows. Either may be ''."""
    if (cell := row.cells[column.at]) == BLANK:
        return []
    found = [m.groups() if (m := _NUMBERED.fullmatch(one)) else (one, "") for one in _STACKED.findall(cell)]
    return [("" if value == "*" else _unescaped(value), number) for value, number in found]


def _choose(request: Request, columns: Sequence[Column], rows: Sequence[Row]) -> Column:
    if (asked := request.options.column) is not None:
        named = [
            column
            for column in columns
            if asked.casefold() in map(str.casefold, (column.name, column.layer, column.feature))
            or asked == str(column.at + 1)
        ]
        if not named:
            raise unknown_choice("layer", asked, [c.name for c in columns], file=request.file.name)
        columns = named
    filled = [c for c in columns if any(value for row in rows for value, _ in _values(row, c))]
    columns = filled or [c for c in columns if any(_values(row, c) for row in rows)][:1] or columns[:1]
    if len({column.layer for column in columns}) == 1:
        columns = [column for column in columns if column.feature == "value"] or columns
    if len(columns) > 1:
        raise request.file.error(
            f"The layers {listing((quoted(column.name) for column in columns), 8)} could each hold the tags.",
            "Choose one with --column.",
        )
    return columns[0]


def _units(block: Block, by_character: bool) -> tuple[Sequence[str], list[tuple[int, int]]]:
    """A sentence's tokens or characters, and where each of its rows starts and ends among them."""
    if not by_character:
        ends = accumulate(not row.part for row in block.rows)
        return [row.word for row in block.rows if not row.part], [(end - 1, end) for end in ends]
    text, places, token, origin = "", [], block.rows[0], 0
    for row in block.rows:
        if not row.part:
            text += " " if text and row.start > token.end else ""
            token, origin = row, len(text)
            text += row.word
        units = token.word.encode("utf-16-le")
        start, end = (
            origin + len(units[: 2 * max(0, offset - token.start)].decode("utf-16-le", "ignore"))
            for offset in (row.start, row.end)
        )
        places.append((start, end) if row.part else (origin, len(text)))
    return text, places


def _spans(
    file: TextFile, block: Block, column: Column, places: Sequence[tuple[int, int]], seen: set[str]
) -> list[Span]:
    """A sentence's spans. ``seen`` gathers the numbers that earlier sentences have used."""
    spans: list[Span] = []
    last, token, reached = "", 0, 0
    for row, (start, end) in zip(block.rows, places, strict=True):
        token += not row.part
        for value, number in _values(row, column):
            adjoins, reached = token <= reached + 1, token
            if number and number == last and adjoins:
                spans[-1] = Span(spans[-1].start, max(end, spans[-1].end), spans[-1].type)
                continue
            if spans and start < spans[-1].end:
                raise file.error(
                    f"Two annotations of the layer {quoted(column.name)} overlap on {quoted(row.word)}.",
                    "Remove one, or move nested entities to a layer of their own.",
                    row.line,
                )
            if number in seen:
                raise file.error(
                    f"The annotation [{number}] has a gap, or runs over the end of a sentence.",
                    "Make it one unbroken span within a sentence.",
                    row.line,
                )
            seen.update(filter(None, [number]))
            spans.append(Span(start, end, value or UNTYPED))
            last = number
    return spans


def _are_tags(request: Request, column: Column, spans: Sequence[Sequence[Span]], tokens: int) -> bool:
    """Whether the layer gives words their tags, as opposed to marking entities."""
    flat = [span for own in spans for span in own]
    if not flat or any(span.end - span.start > 1 for span in flat):
        return False
    if column.layer in _WORD_LAYERS or (len(flat) == tokens and entity_types([s.type for s in flat])):
        return True
    if isinstance(gold := request.gold, Sentences):
        return not gold.from_spans and not entity_types(gold.values.names)
    return column.layer != "NamedEntity" and len(flat) > 0.9 * tokens
