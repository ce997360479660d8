"""A sentence a line, with entities in brackets: ``[LOC Thiès]``."""

import re

from goldline.errors import quoted
from goldline.formats.tokens.lines import ByteLines, split_blanks
from goldline.formats.tokens.tagged import Sentences, one_a_line
from goldline.text.sequences import Sequences
from goldline.text.spans import OUTSIDE

_OPENING = r"(?<!\\)\[([^\W\d_][^\s\[\]]*+)[ \t\xa0]++"
ENTITY = re.compile(_OPENING + r"((?:\\[\[\]]|[^\[\]])++)\]")
_UNCLOSED = re.compile(_OPENING)
_ESCAPED = re.compile(r"\\([\[\]])")


def read_brackets(lines: ByteLines) -> Sentences:
    rows = lines.filled
    parsed = [_sentence(lines, row, text) for row, text in zip(rows.tolist(), lines.texts(rows), strict=True)]
    written = Sequences.of([words for words, _ in parsed])
    return one_a_line(
        lines.source,
        rows + 1,
        Sequences.of([tags for _, tags in parsed]),
        words=written.renamed(lambda word: _ESCAPED.sub(r"\1", word) if "\\" in word else word),
        from_spans=True,
        without_answers=lambda: "".join(" ".join(sentence) + "\n" for sentence in written),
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
