"""Tests of a file's head for the formats in ``speech``. Every run makes them, so they are cheap."""

import re
from functools import lru_cache


def eaf(head: str) -> bool:
    return "<ANNOTATION_DOCUMENT" in head and head.lstrip().startswith("<")


def elan_tab(head: str) -> bool:
    def has_times(line: str) -> bool:
        # ELAN also exports CSV, which is told from other tables by its times such as 00:00:01.500.
        mark = next((mark for mark in "\t;," if mark in line), "\t")
        cells = line.split(mark, 4)
        if mark != "\t" and "".join(cells[1:4]).count(":") < 2:
            return False
        return len(cells) > 3 and (all(map(_is_time, cells[1:3])) or all(map(_is_time, cells[2:4])))

    return "begin time - " in head.lower() or any(map(has_times, _first_lines(head)))


def textgrid(head: str) -> bool:
    return head.lstrip().removeprefix("File type = ").startswith(('"ooTextFile', "ooBinaryFile"))


def vtt(head: str) -> bool:
    return head.lstrip().startswith("WEBVTT")


def srt(head: str) -> bool:
    first_cue = r"\s*+(\d+\s++)?\d+:[\d:.,]+ *--> *[\d:.,]+( +\w+:\S+)* *\n"
    return "-->" in head and not vtt(head) and re.match(first_cue, head) is not None


def stm(head: str) -> bool:
    return _has_times(head, 3)


def ctm(head: str) -> bool:
    return _has_times(head, 2)


def whisper(head: str) -> bool:
    """Whether a JSON object has a list of segments, or a text that fills the rest of the head."""
    if not head.lstrip().startswith("{") or "}\n{" in head:
        return False
    return any(f'"{name}"' in head for name in ("segments", "chunks", "transcription")) or (
        '"text"' in head and "}" not in head
    )


def whisper_tsv(head: str) -> bool:
    """Whether a header has just these three columns, as saved by Whisper or again by a spreadsheet."""
    rows = (line.lower().replace(",", " ").replace(";", " ").replace('"', "") for line in _first_lines(head))
    return any(sorted(row.split(None, 3)) == ["end", "start", "text"] for row in rows)


def sphinx(head: str) -> bool:
    return any(
        line.rstrip().endswith(")") and ("<s>" in line or line.rpartition(" -")[2].rstrip(") ").isdecimal())
        for line in _first_lines(head)
    )


@lru_cache(maxsize=1)
def _first_lines(head: str) -> list[str]:
    """The first lines with content, which several hints ask for in turn."""
    return [line for line in head.split("\n", 50)[:50] if line.strip() and not line.startswith(";;")][:5]


def _has_times(head: str, at: int) -> bool:
    """Whether a line has two times from this field on, of which one has a fraction."""
    pairs = (line.split(None, at + 2)[at : at + 2] for line in _first_lines(head))
    return any(len(pair) == 2 and all(map(_is_time, pair)) and "." in pair[0] + pair[1] for pair in pairs)


def _is_time(cell: str) -> bool:
    return cell.strip('" ').replace(":", "").replace(".", "").replace(",", "").isdecimal()
