"""CMU Sphinx's transcriptions, ``<s> text </s> (id)``, and its decoders' match files, ``text (id score)``."""

import re
from dataclasses import replace

from goldline.errors import quoted
from goldline.formats.base import FileRows, Format, Match, Request, sample_lines
from goldline.formats.items import ItemKind, Segments
from goldline.formats.text_file import ReadOptions

_LINE = re.compile(r"([^\s()]+)(?:\s+(-?\d+))?\)\s*")
#: The marks of a sentence's ends, of silence and of noises, and the number of a word's pronunciation.
_NO_WORD = re.compile(r"</?s>|<sil>|(?<!\S)\+\+[^\s+]+\+\+(?!\S)|(?<=\S)\(\d\d?\)(?!\S)")


class Sphinx(Format):
    """Both files. Without the marks or the scores, they are in sclite's trn format."""

    cut_after = "line"

    def detect(self, request: Request) -> Match:
        lines = [line for line in request.once(sample_lines) if line.strip()]
        parts = [part for part in map(_parts, lines) if part is not None]
        marked = sum(text.lstrip().startswith("<s>") for text, _, _ in parts)
        # '(Matthew 5)' closes a verse. A score is the logarithm of a probability, and far below 0.
        scored = sum(score.startswith("-") for _, _, score in parts)
        found = 2 * max(marked, scored) > len(lines) and request.wanted != "annotations"
        return "yes" if found else "no"

    def read_texts(self, request: Request) -> Segments:
        file = request.file
        texts, numbers, ids = [], [], []
        for number, line in enumerate(file.lines(), 1):
            if not line.strip():
                continue
            if (parts := _parts(line)) is None:
                raise file.error(
                    f"The line {quoted(line)} doesn't end in '(id)' or '(id score)'.",
                    "Give it its id, or pass --input-format lines if the file has no ids.",
                    number,
                )
            texts.append(" ".join(_NO_WORD.sub(" ", parts[0]).split()))
            numbers.append(number)
            ids.append(parts[1])
        if not ids:
            raise file.error("No line has an id.", "Check that whatever wrote the file has finished.")
        return Segments(file.name, texts, numbers, ids)

    def blank(
        self, items: Segments, rows: FileRows, options: ReadOptions, kind: ItemKind
    ) -> tuple[FileRows, list[str]]:
        return replace(rows, chunks=[f"<s> </s> ({key}){rows.newline}" for key in items.ids or ()]), []


def _parts(line: str) -> tuple[str, str, str] | None:
    """A line's text, id and score."""
    text, bracket, rest = line.rpartition("(")
    found = _LINE.fullmatch(rest) if bracket else None
    return found and (text, found[1], found[2] or "")
