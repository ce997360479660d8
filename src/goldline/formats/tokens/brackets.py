"""A sentence on each line, with entities in brackets: ``[LOC Thiès]``."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from goldline.errors import quoted
from goldline.formats.base import FileRows, Format, Match, Request, inner_lines, join_lines
from goldline.formats.items import ItemKind, Items
from goldline.formats.text_file import ReadOptions
from goldline.formats.tokens.lines import ByteLines, Shape, byte_lines, split_blanks
from goldline.formats.tokens.tagged import Sentences, one_a_line, span_records, with_answers
from goldline.text.sequences import Sequences
from goldline.text.spans import OUTSIDE

_OPENING = r"(?<!\\)\[([^\W\d_][^\s\[\]]*+)[ \t\xa0]++"
ENTITY = re.compile(_OPENING + r"((?:\\[\[\]]|[^\[\]])++)\]")
_UNCLOSED = re.compile(_OPENING)
_ESCAPED = re.compile(r"\\([\[\]])")
#: A stricter pattern, for a file that may be running text.
_SURE_ENTITY = r"\[[A-Z][A-Z_-]+ [^\[\]]+\]"
#: Other notations put the type after the words: [Thiès](LOC), [Thiès]LOC or [Thiès LOC].
_TYPE_AFTER = (
    r"\[[^\[\]\n]+\](?:\([\w-]+\)|\{|[_/]?[A-Z]{2,})|\[(?![A-Z_-]+\s)\w*[A-Z][^\[\]\n]*[ |/:][A-Z]{3,}\]"
)


class Brackets(Format):
    """Text with entities in brackets, which are read as IOB2 tags."""

    cut_after = "sentence"

    def detect(self, request: Request) -> Match:
        if request.wanted == "any":
            lines = list(filter(str.strip, request.once(inner_lines)))
            marked = sum(bool(re.search(_SURE_ENTITY, line)) for line in lines)
            return "maybe" if 5 * marked > len(lines) else "no"
        if request.wanted != "sentences":
            return "no"
        shape = request.once(Shape)
        if not shape.tabbed and any(map(ENTITY.search, shape.sample)):
            return "yes"
        # An output may have no entity at all.
        return "maybe" if shape.follows_brackets and not shape.only_entity_tags else "no"

    def read_sentences(self, request: Request) -> Sentences:
        text = request.file.unix_text[:200_000]
        if 2 * len(after := re.findall(_TYPE_AFTER, text)) > len(ENTITY.findall(text)):
            request.notices.add(
                "ambiguous-format",
                f"In {request.file.name}, the first word in a bracket was read as the entity's type, but "
                f"{quoted(after[0])} seems to have its type last. Write entities as [TYPE words].",
            )
        return _read(request.once(byte_lines))

    def blank(
        self, items: Sentences, rows: FileRows, options: ReadOptions, kind: ItemKind
    ) -> tuple[FileRows, list[str]]:
        lines = (chunk.partition(rows.newline[-1])[0] for chunk in rows.chunks)
        texts = (" ".join(split_blanks(ENTITY.sub(r" \2 ", line))) for line in lines)
        return replace(rows, chunks=[text + rows.newline for text in texts]), []

    def write(self, test: Items[Any], answers: Sequence[Any], options: ReadOptions) -> str | None:
        return join_lines(_bracketed(words, tags) for words, tags in with_answers(test, answers))


def _bracketed(words: Sequence[str], tags: Sequence[str]) -> str:
    pieces = [word.replace("[", r"\[").replace("]", r"\]") for word in words]
    for span in span_records(tags):
        pieces[span["start"]] = f"[{span['label']} {pieces[span['start']]}"
        pieces[span["end"] - 1] += "]"
    return " ".join(pieces)


def _read(lines: ByteLines) -> Sentences:
    rows = lines.filled
    parsed = [_sentence(lines, row, text) for row, text in zip(rows.tolist(), lines.texts(rows), strict=True)]
    written = Sequences.of([words for words, _ in parsed])
    return one_a_line(
        lines.file,
        rows + 1,
        Sequences.of([tags for _, tags in parsed]),
        words=written.renamed(lambda word: _ESCAPED.sub(r"\1", word) if "\\" in word else word),
        from_spans=True,
    )


def _sentence(lines: ByteLines, row: int, text: str) -> tuple[list[str], list[str]]:
    words: list[str] = []
    tags: list[str] = []
    parts = ENTITY.split(text)
    for at in range(0, len(parts), 3):
        if unclosed := _UNCLOSED.search(parts[at]):
            raise lines.error(
                row,
                f"The bracket {quoted(unclosed[0].rstrip())} is empty, isn't closed or has another inside.",
                "Write entities as [TYPE words], one after another, and a bracket of the text as \\[ or \\].",
            )
        words += split_blanks(parts[at])
        tags += [OUTSIDE] * (len(words) - len(tags))
        if at + 1 < len(parts):
            mention = split_blanks(parts[at + 2])
            words += mention
            tags += [f"B-{parts[at + 1]}", *[f"I-{parts[at + 1]}"] * (len(mention) - 1)]
    return words, tags
