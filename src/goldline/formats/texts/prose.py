"""The guard against scoring a file's structure as if it were its text.

A file in a format that we don't know is read as lines, so its lines must look like prose or like labels.
A sample of them is enough, since structure recurs or else stands at a file's two ends.
"""

from collections.abc import Sequence

from goldline.errors import quoted
from goldline.formats.items import Items
from goldline.formats.text_file import ReadOptions
from goldline.report import Notices

#: The sample is this many runs of successive lines, which keep a cycle of tiers whole.
_RUNS, _RUN_LENGTH = 5, 16
#: Outputs may be many, so each gets runs this short, and the whole sample only if they show a sign.
_GLANCE = 4
#: How much of each end of a long line is looked at.
_END_LENGTH = 80
#: Text and labels that have none of these can only show their structure by blank lines or a cycle.
_MARKS = frozenset("0123456789<>{}[]()|\\/\t\x1f=_#*@%$^~:：;+`¦‖→•")
#: The formats that take whatever a line holds.
_BY_LINE = ("lines", "tab", "bar", "trn", "kaldi")


def sampled(count: int, length: int = _RUN_LENGTH) -> Sequence[int]:
    """The indices of the items to look at, among them the first and the last."""
    if count <= _RUNS * _RUN_LENGTH:
        return range(count)
    starts = (run * (count - length) // (_RUNS - 1) for run in range(_RUNS))
    return [start + at for start in starts for at in range(length)]


def check_prose(
    items: Items[str], options: ReadOptions, notices: Notices, *, labels: bool = False, output: bool = False
) -> None:
    """Warn if the texts or labels of a file look like the structure of some format."""
    by_line = items.format in _BY_LINE
    if (by_line and options.input_format is not None) or not (by_line or items.format == "table"):
        return
    places = sampled(len(items), _GLANCE if output else _RUN_LENGTH)
    found = _structure(items, places, labels)
    if found is not None and places != (more := sampled(len(items))):
        places, found = more, _structure(items, more, labels)
    if found is None and by_line and not labels:
        places = range(len(items))
        found = _cycle(items.values[: _RUNS * _RUN_LENGTH], blanks=not output)
    if found is None:
        return
    at, evidence = places[found[0]], found[1]
    noun = "labels" if labels else "text"
    if by_line and items.format != "lines" and "\t" not in items.values[at].strip():
        cure = (
            f"If each line is an id and its {noun}, pass --input-format {items.format}. Otherwise save only "
            f"the {noun}, one item a line, and pass --input-format lines."
        )
    elif by_line and not labels and "\t" in items.values[at].strip():
        cure = (
            "If it is a table, name the text's column with --column. If each field is a reference, pass "
            f"--input-format references. If all of it is text, pass --input-format {items.format}."
        )
    elif by_line:
        cure = (
            f"Save only the {noun}, one item a line, or name the file's format with --input-format. "
            f"If all of it is {noun}, pass --input-format {items.format}."
        )
    else:
        cure = f"Save only the {noun} in the column, or name another with --column."
    notices.add(
        "ambiguous-format",
        f"{items.place(at)} doesn't look like plain {noun}: {quoted(' '.join(items.values[at].split()), 60)} "
        f"{evidence}, and all of it was used as it stands. {cure}",
    )


def _structure(items: Items[str], places: Sequence[int], labels: bool) -> tuple[int, str] | None:
    lines = [_shortened(items.values[at]) for at in places]
    if _is_plain(lines, labels):
        return None
    from goldline.formats.texts.structure import find_structure

    return find_structure(lines, labels=labels, cells=items.format == "table")


def _shortened(line: str) -> str:
    line = line.strip()
    return line if len(line) <= 2 * _END_LENGTH else f"{line[:_END_LENGTH]} … {line[-_END_LENGTH:]}"


def _is_plain(lines: Sequence[str], labels: bool) -> bool:
    """Whether the lines lack every mark of structure, so that no pattern need be compiled."""
    distinct = set(lines)
    if all(map(str.isalnum, distinct)) and (labels or not any(map(str.isdecimal, distinct))):
        return True
    if len(lines) > 2 and len({line.partition(" ")[0] for line in distinct if line}) == 1:
        return False
    text = "\n" + "\n".join(distinct) + "\n"
    return not (
        any(mark in text for mark in (*_MARKS, "   ", "--", "\n-", " - ", '"\n', "'\n", '",', "',", "WEBVTT"))
        or text.count(",") > text.count(", ") + text.count(",\n")
    )


def _cycle(lines: Sequence[str], *, blanks: bool) -> tuple[int, str] | None:
    """The first line of a file whose lines come in blocks of one size, as tiers and pairs do."""
    firsts = [line[:40].lstrip().partition(" ")[0] for line in lines]
    for size in range(2, min(8, len(lines) // 3) + 1):
        fixed = [at for at in range(size) if len(set(firsts[at::size])) == 1]
        heads = [firsts[at] for at in fixed]
        if (
            blanks
            and heads.count("") == 1
            and firsts.count("") == len(firsts[fixed[heads.index("")] :: size])
        ):
            return int(not firsts[0]), f"opens one of several blocks of {size} lines with a blank one"
        if (at := _heading(lines, firsts, size)) is not None:
            return at, f"recurs every {size} lines, like a heading"
        # Sentences may open alike, and a test set may repeat itself, but tiers are named in turn.
        named = len(set(heads)) == size and all(0 < len(head) <= 12 for head in heads)
        if named and 3 * len(set(lines)) > 2 * len(lines):
            return 0, f"opens with one of {size} words that take turns, like the names of fields"
    return None


def _heading(lines: Sequence[str], firsts: Sequence[str], size: int) -> int | None:
    """The place in each block of a short line that opens alike, such as 'Sentence 3', among varied texts."""
    for at in range(size):
        stem = firsts[at].rstrip("0123456789")
        if stem and all(first.rstrip("0123456789") == stem for first in firsts[at::size]):
            others = [first for row, first in enumerate(firsts) if row % size != at]
            short = all(len(line.split(None, 2)) <= 2 for line in lines[at::size])
            varied = any(len(set(lines[other::size])) == len(lines[other::size]) for other in range(size))
            if short and varied and stem not in others:
                return at
    return None
