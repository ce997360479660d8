"""Plain lines: each line is one text or one label. A file in no other format is read like this."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from goldline.formats.base import SAMPLE_LINES, FileRows, Format, Match, Request, join_lines
from goldline.formats.items import ItemKind, Items, Segments
from goldline.formats.text_file import ReadOptions

#: A cell with fewer characters is no evidence that its column holds sentences.
_PROSE_LENGTH = 16


class Lines(Format):
    """The format with one item on each line, including blank lines."""

    cut_after = "line"

    def detect(self, request: Request) -> Match:
        return "maybe"

    def read_texts(self, request: Request) -> Segments:
        lines = request.once(all_lines)
        return Segments(request.file.name, lines, range(1, len(lines) + 1))

    def read_labels(self, request: Request) -> Items[str]:
        from goldline.formats.labels import LabelParser

        parser = LabelParser(request.options, request.notices, request.separator)
        return parser.of_lines(request.file, request.side, request.size)

    def blank(
        self, items: Items[str], rows: FileRows, options: ReadOptions, kind: ItemKind
    ) -> tuple[FileRows, list[str]]:
        return replace(rows, chunks=[rows.newline] * len(items)), []

    def write(self, test: Items[Any], answers: Sequence[Any], options: ReadOptions) -> str | None:
        return join_lines(map(as_cell, answers))


def all_lines(request: Request) -> list[str]:
    return request.file.lines()


def as_cell(answer: object) -> str:
    """An answer as text. A list of labels is written as JSON."""
    return answer if isinstance(answer, str) else json.dumps(answer, ensure_ascii=False)


def are_labels(values: Sequence[str]) -> bool:
    """Whether the values look like class labels and not like texts: a few short ones that recur."""
    kinds = set(map(str.strip, values)) - {""}
    if all(map(str.isdecimal, kinds)):
        return 0 < len(kinds) < len(values)
    # In a script without spaces, a sentence is one word too.
    short = [kind for kind in kinds if len(kind) <= (40 if kind.isascii() else 12) and kind.count(" ") < 2]
    words = [kind for kind in short if " " not in kind or (len(kinds) <= 12 and not re.search(r"\d", kind))]
    return 3 * len(kinds) <= len(values) and 2 * len(words) > len(kinds) and 4 * len(short) >= 3 * len(kinds)


def is_prose(cells: Sequence[str]) -> bool:
    """Whether a column looks like sentences: its first cells mostly differ, and aren't all short codes."""
    sample = [cell for cell in cells[:SAMPLE_LINES] if cell]
    return 2 * len(set(sample)) > len(sample) and any(
        len(cell) >= _PROSE_LENGTH and (" " in cell or not cell.isascii()) for cell in sample
    )
