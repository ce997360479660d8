"""fastText's lines: ``__label__`` words, with the text or with the labels' probabilities."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace

from goldline.errors import quoted
from goldline.formats.base import FileRows, Format, Match, Request, sample_lines
from goldline.formats.items import ItemKind, Items
from goldline.formats.text_file import ReadOptions
from goldline.text.labels import FASTTEXT_PREFIX

_LABEL = re.compile(rf"(?<!\S){FASTTEXT_PREFIX}(\S+)")
_WITH_PROBABILITIES = re.compile(rf"(?:\s*{FASTTEXT_PREFIX}\S+\s+(?:[01]|\d\.\d+|[\d.]+e-\d+)(?!\S))+\s*")


class FastText(Format):
    """Labels lose their prefix. A file with one bare label on each line is plain lines, and keeps it."""

    cut_after = "line"

    def detect(self, request: Request) -> Match:
        lines = [line.strip() for line in request.once(sample_lines) if line.strip()]
        own = [line for line in lines if _LABEL.search(line) and not _is_row(line)]
        bare = all(len(line.split()) == 1 for line in own)
        return "yes" if 2 * len(own) > len(lines) and not bare and _LABEL.search(lines[0]) else "no"

    def read_labels(self, request: Request) -> Items[str]:
        file, lines = request.file, request.file.lines()
        while len(lines) > max(1, request.size) and not lines[-1].strip():
            lines.pop()
        ranked = all(_WITH_PROBABILITIES.fullmatch(line) for line in lines if line.strip())
        cells, texts = [], []
        for number, line in enumerate(lines, 1):
            labels = list(dict.fromkeys(_LABEL.findall(line)))
            if request.separator is None and len(labels) > 1:
                if not ranked:
                    raise file.error(
                        f"The line has several labels, {quoted(labels[0])} and {quoted(labels[1])}.",
                        "Pass --multi-label, or give each item one.",
                        number,
                    )
                words = line.split()
                best = max(range(0, len(words), 2), key=lambda at: float(words[at + 1]))
                labels = [words[best].removeprefix(FASTTEXT_PREFIX)]
            cells.append(json.dumps(labels, ensure_ascii=False))
            texts.append(_text(line))
        has_texts = any(texts) and not ranked
        return Items(file.name, cells, range(1, len(lines) + 1), texts=texts if has_texts else None)

    def blank(
        self, items: Items[str], rows: FileRows, options: ReadOptions, kind: ItemKind
    ) -> tuple[FileRows, list[str]]:
        texts: Sequence[str] = items.texts or [""] * len(items)
        return replace(rows, chunks=[text + rows.newline for text in texts]), []


def _text(line: str) -> str:
    return _LABEL.sub("", line).strip()


def _is_row(line: str) -> bool:
    """Whether the label is a cell of a table, or the line is a JSON record."""
    cells = line.split("\t")
    in_cell = len(cells) > 1 and sum(FASTTEXT_PREFIX in cell for cell in cells) == 1
    if in_cell and not _WITH_PROBABILITIES.fullmatch(line):
        return len(cells) > 2 or not line.startswith(FASTTEXT_PREFIX) or _text(cells[0]) != ""
    return line.startswith(("{", "[{")) or any(re.search(r"[,;]\S", label) for label in _LABEL.findall(line))
