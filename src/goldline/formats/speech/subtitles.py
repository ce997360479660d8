"""Subtitles in SubRip (SRT) and WebVTT.

pysubs2 isn't used: it passes over a cue whose times it can't read, drops WebVTT's voices, and keeps no lines.
"""

import html
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby, pairwise

from goldline.errors import quoted
from goldline.formats.base import FileRows, Request
from goldline.formats.items import ItemKind, Segments
from goldline.formats.speech.timed import CLOCK, Cue, TimedFormat, seconds, segments_of
from goldline.formats.text_file import ReadOptions, TextFile
from goldline.text.scripts import is_unspaced

_TIMES = re.compile(rf"\s*({CLOCK})\s*-->\s*({CLOCK})(?:\s.*)?")
_BROKEN_TIMES = re.compile(r"\s*\d+:\d\d.{0,20}(?:->|→|[–—] ?>)|\s*\S{0,20}\s*-->\s*\d+:")
_ASIDE = re.compile(r"(?:NOTE|STYLE|REGION)(?:\s|$)")
#: Only the tags of the two formats are markup: '<unk>' and '<laugh>' are text, as in any other file.
_TAG = re.compile(
    rf"</?(?:[biucv]|font|ruby|rt|lang|span)(?:[.\s][^<>]*+)?>|<{CLOCK}>|\{{\\[^{{}}]*+\}}|\{{/?[biu]\}}",
    re.IGNORECASE,
)
#: A reading that is printed above its word, and isn't said a second time.
_RUBY_TEXT = re.compile(r"<rt(?:\.[^<>]*+)?>[^<]*+")
_BREAK = re.compile(r"<br ?/?>|\\N", re.IGNORECASE)
_VOICE = re.compile(r"<v(?:\.[^\s<>]*+)?\s+([^<>]*+)>")
_ENTITY = re.compile(r"&(?:[a-zA-Z]{2,10}|#\d{1,7}|#[xX][0-9a-fA-F]{1,6});")
#: These only set the direction in which a player draws the line.
_DIRECTION = re.compile("&lrm;|&rlm;")


class Subtitles(TimedFormat):
    """Both formats, which differ too little for two readers. Each cue is an item."""

    def read_texts(self, request: Request) -> Segments:
        file = request.file
        blocks = list(_blocks(file, is_vtt=self.name == "vtt" or file.text.lstrip().startswith("WEBVTT")))
        shown = [_shown_lines(cue.text) for cue in blocks]
        joint = "" if is_unspaced([line for lines in shown for line in lines]) else " "
        cues = [
            cue._replace(text=joint.join(lines), speaker=", ".join(dict.fromkeys(_VOICE.findall(cue.text))))
            for cue, lines in zip(blocks, shown, strict=True)
        ]
        items = segments_of(request, cues)
        if 2 * sum(len(b) > 1 and a[-1:] == b[:1] for a, b in pairwise(shown)) >= max(4, len(shown) // 2):
            warning = (
                f"The cues of {file.name} repeat the line before them, as rolling captions do, and the "
                "repeats were read as text. Keep each line once."
            )
            return replace(items, warnings=[warning])
        return items

    def blank(
        self, items: Segments, rows: FileRows, options: ReadOptions, kind: ItemKind
    ) -> tuple[FileRows, list[str]]:
        def without_text(chunk: str) -> str:
            lines = chunk.splitlines()
            kept = lines[: next(at for at, line in enumerate(lines) if _TIMES.fullmatch(line)) + 1]
            return rows.newline.join([*kept, "", ""])

        return replace(rows, chunks=list(map(without_text, rows.chunks))), []

    def rows(self, file: TextFile, starts: Sequence[int]) -> FileRows:
        rows = super().rows(file, starts)
        # The last cue may come before others in a copy, and then needs its blank line too.
        *others, last = rows.chunks
        return replace(rows, chunks=[*others, last.rstrip("\r\n") + 2 * rows.newline])


def _blocks(file: TextFile, *, is_vtt: bool) -> Iterator[Cue]:
    """Each cue with its text as written. A blank line within a text, or none after it, is forgiven."""
    cue, text = None, list[str]()
    numbered = [(number, line.lstrip("\ufeff")) for number, line in enumerate(file.lines(), 1)]
    for filled, group in groupby(numbered, lambda entry: bool(entry[1].strip())):
        block = list(group)
        times = [_TIMES.fullmatch(line) for _, line in block]
        is_aside = is_vtt and (_ASIDE.match(block[0][1]) or block[0][1].startswith("WEBVTT"))
        if not filled or (is_aside and not any(times)):
            continue
        for at, (number, line) in enumerate(block):
            if found := times[at]:
                before = block[at - 1][1] if at and not times[at - 1] else None
                has_name = before is not None and (before.strip().isdecimal() or (at == 1 and is_vtt))
                if cue is not None:
                    yield cue._replace(text="\n".join(text[: len(text) - has_name]))
                elif len(text) > has_name and not is_vtt:
                    raise file.error(
                        f"The text {quoted(text[0])} stands before the first cue.", "Remove it.", 1
                    )
                cue, text = Cue(seconds(found[1]) or 0, seconds(found[2]) or 0, "", number - has_name), []
            elif _BROKEN_TIMES.match(line) or (at == 0 and _is_stray_number(block, any(times), text)):
                raise file.error(
                    f"The cue at {quoted(line)} has no times that can be read.",
                    "Write them as in '00:01:02,500 --> 00:01:04,000', below the cue's number.",
                    number,
                )
            else:
                text.append(line)
    if cue is not None:
        yield cue._replace(text="\n".join(text))
    elif text:
        raise file.error(
            "No line has a cue's times, such as '00:01:02,500 --> 00:01:04,000'.",
            "If the file is plain text, pass --input-format lines.",
        )


def _is_stray_number(block: Sequence[tuple[int, str]], has_times: bool, text: Sequence[str]) -> bool:
    """Whether a block opens with a cue's number and has no times, after a cue that has its text."""
    return bool(text) and not has_times and block[0][1].strip().isdecimal()


def _shown_lines(text: str) -> list[str]:
    """The lines that a viewer reads."""
    plain = _DIRECTION.sub("", _TAG.sub("", _RUBY_TEXT.sub("", _BREAK.sub("\n", text))))
    plain = _ENTITY.sub(lambda found: html.unescape(found[0]), plain)
    return list(filter(None, map(str.strip, plain.split("\n"))))
