"""NIST's formats for sclite: segments with their times (STM), and words with theirs (CTM)."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from goldline.errors import quoted
from goldline.formats.base import FileRows, Match, Request, sample_lines
from goldline.formats.items import ItemKind, Segments
from goldline.formats.speech.timed import DECIMAL, Cue, TimedFormat, seconds, segments_of
from goldline.formats.text_file import ReadOptions, TextFile

#: The labels are a list such as '<o,f0,male>'. A lone '<unk>' is told from '<o>' by the other lines.
_STM = re.compile(rf"\s*(\S+)\s+(\S+)\s+(\S+)\s+({DECIMAL})\s+({DECIMAL})(?:\s+(.*))?")
_LABELS = re.compile(r"<([^\s<>]*)>(?:\s+|$)")
_CTM = re.compile(
    rf"\s*(\S+)\s+(\S+)\s+({DECIMAL})\s+({DECIMAL})\s+(\S+)(?:\s+(?:{DECIMAL}|NA)(?:\s.*)?)?\s*"
)
_CHANNEL = re.compile(r"\d\d?|[A-Za-z]")
_IGNORE = "ignore_time_segment_in_scoring"


class Stm(TimedFormat):
    """Lines of recording, channel, speaker, start, end, optional labels and text."""

    cut_after = "line"

    def detect(self, request: Request) -> Match:
        return _shown_by(request, _STM, 4)

    def read_texts(self, request: Request) -> Segments:
        rows = list(_rows(request.file, _STM, "recording channel speaker start end text"))
        labels = [_LABELS.match(found[6] or "") for _, found in rows]
        everywhere = all(labels) and not all(found and found[1].lower() == "unk" for found in labels)
        declared = set(re.findall(r'^;;\s*LABEL\s+"([^"]*)"', request.file.unix_text, re.MULTILINE))
        cues: list[Cue] = []
        ignored: list[Cue] = []
        for (line, found), label in zip(rows, labels, strict=True):
            text, names = (found[6] or "").strip(), ""
            if label and (everywhere or "," in label[1] or label[1] in {"", "o", "O", *declared}):
                text, names = text[label.end() :], label[1]
            start, end = seconds(found[4]) or 0, seconds(found[5]) or 0
            cue = Cue(start, end, text, line, found[3], found[1], found[2], label=names)
            (ignored if _IGNORE in text.lower() else cues).append(cue)
        return segments_of(request, cues, ignored=ignored)

    def blank(
        self, items: Segments, rows: FileRows, options: ReadOptions, kind: ItemKind
    ) -> tuple[FileRows, list[str]]:
        return replace(rows, chunks=[" ".join(row.split()[:5]) + rows.newline for row in rows.chunks]), []


class Ctm(TimedFormat):
    """Lines of recording, channel, start, duration, word and optional confidence. A channel is one item."""

    has_rows = False

    def detect(self, request: Request) -> Match:
        return _shown_by(request, _CTM, 3)

    def read_texts(self, request: Request) -> Segments:
        file = request.file
        if (at := file.unix_text.find("<ALT_BEGIN>")) >= 0:
            raise file.error(
                "The words have alternatives, which only a reference in STM or trn may have.",
                "Give the file as it was before NIST's filter added them.",
                file.unix_text.count("\n", 0, at) + 1,
            )
        channels: dict[tuple[str, str], list[Cue]] = defaultdict(list)
        for line, found in _rows(file, _CTM, "recording channel start duration word [confidence]"):
            start, length = seconds(found[3]) or 0, max(0, seconds(found[4]) or 0)
            channels[found[1], found[2]].append(
                Cue(start, start + length, found[5], line, "", found[1], found[2])
            )
        cues = []
        for words in channels.values():
            words.sort(key=lambda word: word.start)
            end = max(word.end for word in words)
            cues.append(words[0]._replace(end=end, text=" ".join(word.text for word in words)))
        return segments_of(request, cues, words=[word for words in channels.values() for word in words])

    def rows(self, file: TextFile, starts: Sequence[int]) -> FileRows:
        raise file.error("A CTM file has words and no segments to share out.", "Split the STM file instead.")


def _holds_data(line: str) -> bool:
    return bool(line.strip()) and not line.lstrip().startswith(";;")


def _shown_by(request: Request, form: re.Pattern[str], start: int) -> Match:
    """Whether most lines have this form, with a short channel and with a fraction in some time."""
    lines = list(filter(_holds_data, request.once(sample_lines)))
    rows = [found for line in lines if (found := form.fullmatch(line)) and _CHANNEL.fullmatch(found[2])]
    if form is _STM:  # A speaker may be a number, but no segment ends before it starts.
        rows = [row for row in rows if (seconds(row[4]) or 0) <= (seconds(row[5]) or 0)]
    timed = any("." in row[start] and "." in row[start + 1] for row in rows)
    return "yes" if timed and 3 * len(rows) > 2 * len(lines) else "no"


def _rows(file: TextFile, form: re.Pattern[str], layout: str) -> Iterator[tuple[int, re.Match[str]]]:
    for number, written in enumerate(file.lines(), 1):
        if not _holds_data(line := written.lstrip("\ufeff")):
            continue
        if (found := form.fullmatch(line)) is None:
            raise file.error(
                f"The line {quoted(line)} doesn't have the form '{layout}'.",
                "Correct it, or open it with ';;' if it is a comment.",
                number,
            )
        yield number, found
