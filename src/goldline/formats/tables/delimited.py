"""Text with commas, semicolons or tabs between its cells.

The ``csv`` module isn't used: it drops stray quotes or lets them swallow rows without a word,
and its limit on cell size is global. Here quoted cells are lifted out first, and the rest is
split in one pass.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from itertools import islice

import numpy as np

from goldline.formats.columns import count_named
from goldline.formats.tables.grid import HEAD, WRITTEN_BLANK, Grid
from goldline.formats.text_file import TextFile
from goldline.frozen import frozen

_SEPARATORS = "\t;,"
#: Stands for a lifted cell. A source's text never holds it.
_HOLE = "\0"
#: As a separator, it leaves each line whole.
_NO_SEPARATOR = "\n"
_DECLARATION = re.compile(r'"?sep=([\t,;|])"?[\t,; ]*\n', re.IGNORECASE)
_SAMPLE = 1 << 16


@frozen
class _Trial:
    """How well a separator fits the top of a file."""

    separator: str
    #: The most known names in one row of several cells.
    named: int
    #: The share of rows that have the commonest number of cells, or 0 if that is one.
    regular: float


def read_delimited(source: TextFile, known: Collection[str], *, tabs: bool, detect: bool) -> Grid:
    """``tabs`` says that the file is called TSV, and ``detect`` that it may still be otherwise."""
    text = source.unix_text
    if declared := _DECLARATION.match(text):
        separator, text = declared[1], text[declared.end() - 1 :]
    else:
        separator = _separator(source, known, tabs) if detect else "\t"
    text = _framed(text)
    if '"' not in text:
        return _split(text, [], separator)
    rest, lifted = _lift(text, separator)
    if separator == "\t" or (tabs and separator == _NO_SEPARATOR):
        return _tab_separated(text, rest, lifted, separator)
    grid = _split(rest, lifted, separator)
    if stray := re.search(f'[{separator}\n] *"', rest):
        raise source.error(
            "A cell opens with a quote that doesn't close at the cell's end.",
            'Put the whole cell in quotes and double those inside it ("say ""hi"""), or save as TSV.',
            int(grid.firsts[rest.count("\n", 0, stray.end()) - 1]),
        )
    return grid


def has_header_row(source: TextFile, known: Collection[str]) -> bool:
    """Whether a file of no telling name opens as a table does, and running text doesn't."""
    if _DECLARATION.match(source.unix_text):
        return True
    return any(trial.named > 1 or (trial.named and trial.regular == 1) for trial in _trials(source, known))


def written_rows(text: str, separator: str, newline: str, *, quoted: bool) -> Iterator[tuple[list[str], str]]:
    """Each row's cells exactly as written, quotes and padding included, and the row's line end.

    ``separator.join(cells) + end`` is the row's text. Unless ``quoted``, quotes are ordinary characters.
    """
    mark, end = re.escape(separator), r"\r" if newline == "\r" else r"\r?\n"
    stop = rf"(?={mark}|{end}|\Z)"
    in_quotes = rf' *"(?:[^"]++|"")*+" *{stop}|' if quoted else ""
    cells: list[str] = []
    for found in re.finditer(rf"(?s)({in_quotes}.*?{stop})({mark}|{end}|\Z)", text):
        if found[0] or cells:
            cells.append(found[1])
        if cells and found[2] != separator:
            yield cells, found[2]
            cells = []


def _framed(text: str) -> str:
    """The text with a line end on both sides, so that every cell lies between two marks."""
    return f"\n{text}" if text.endswith("\n") else f"\n{text}\n"


def _sample(source: TextFile) -> str:
    end = source.unix_text.find("\n", _SAMPLE)
    return source.unix_text if end < 0 else source.unix_text[:end]


def _trials(source: TextFile, known: Collection[str]) -> list[_Trial]:
    sample = _framed(_sample(source))
    trials = []
    for separator in filter(sample.__contains__, _SEPARATORS):
        grid = _split(*_lift(sample, separator), separator)
        rows = [row for _, row in islice(grid.filled_rows(), HEAD)] or [[]]
        count, width = max((count, width) for width, count in Counter(map(len, rows)).items())
        # A title stands alone on its line; other rows above a header are few.
        headers = [row for row in rows if len(row) > 1][:10]
        named = max((count_named(row, known) for row in headers), default=0)
        if named == 1 and width == 1 and len(rows[0]) == 1:
            named = 0
        trials.append(_Trial(separator, named, count / len(rows) if width > 1 else 0))
    return trials


def _separator(source: TextFile, known: Collection[str], tabs: bool) -> str:
    trials = _trials(source, known)
    if named := [trial for trial in trials if trial.named]:
        return max(named, key=lambda trial: (trial.named, trial.regular)).separator
    sample = _sample(source)
    if count_named([sample.lstrip().partition("\n")[0].strip('" ')], known):
        return _NO_SEPARATOR
    fits = {trial.separator: trial.regular for trial in trials if trial.regular}
    if tabs and "\t" in sample:
        return "\t"
    if not sample.strip(f'{_SEPARATORS}" \n') and trials:
        return trials[0].separator
    if tabs or not fits:
        return _NO_SEPARATOR
    best = max(fits, key=fits.__getitem__)
    if best == ";" and fits[best] == fits.get(",") and re.search(r"\D,|,\D", sample):
        raise source.error(
            "Both commas and semicolons could separate these columns.",
            "Add a first line that says which: sep=, or sep=;",
            1,
        )
    return best


def _lift(text: str, separator: str) -> tuple[str, list[str]]:
    """The text with a hole for each well-formed quoted cell, and what those cells hold."""
    marks = f"[{separator}\n]"
    pieces = re.split(f'({marks}) *+"([^"]*+(?:""[^"]*+)*+)"[ \r]*+(?={marks})', text)
    lifted = pieces[2::3]
    pieces[2::3] = [_HOLE] * len(lifted)
    return "".join(pieces), lifted


def _split(text: str, lifted: list[str], separator: str) -> Grid:
    cells = text.replace("\n", separator).split(separator)[1:-1]
    encoded = text.encode("utf-8", "surrogatepass")
    others = bytes(set(range(256)) - set(f"{separator}\n{_HOLE}".encode()))
    data, marks = np.frombuffer(encoded, np.uint8), np.frombuffer(encoded.translate(None, others), np.uint8)
    ends = np.flatnonzero((marks[marks != ord(_HOLE)] if lifted else marks) == ord("\n"))
    widths = np.diff(ends)
    lines = np.arange(1, len(widths) + 1)
    if not lifted:
        plain = text.isascii() and np.count_nonzero(data <= ord(" ")) == np.count_nonzero(marks <= ord(" "))
        return Grid(cells, widths, lines, lines, padded=not plain)
    holes = np.flatnonzero(marks == ord(_HOLE)) - np.arange(1, len(lifted) + 1)
    for at, content in zip(holes.tolist(), lifted, strict=True):
        cells[at] = content.replace('""', '"') or WRITTEN_BLANK
    breaks = [content.count("\n") for content in lifted]
    inner = np.bincount(np.searchsorted(ends, holes, "right") - 1, breaks, len(widths)).astype(np.int64)
    lasts = lines + np.cumsum(inner)
    return Grid(cells, widths, lasts - inner, lasts)


def _tab_separated(text: str, rest: str, lifted: list[str], separator: str) -> Grid:
    """Most TSV is written raw, with quotes as ordinary characters; spreadsheets and R quote it."""
    if '"' not in rest and _quoted_by_a_program(rest, lifted):
        return _split(rest, lifted, separator)
    raw = _split(text, [], separator)
    if _irregular_rows(raw) and any("\t" in cell or "\n" in cell for cell in lifted):
        return min(raw, _split(rest, lifted, separator), key=_irregular_rows)
    return raw


def _quoted_by_a_program(rest: str, lifted: list[str]) -> bool:
    """A program quotes the cells that need it, or whole columns; a writer quotes now and then."""
    if any(not cell or '""' in cell or ("\t" in cell) != ("\n" in cell) for cell in lifted):
        return True
    lines = rest.strip("\n").split("\n", HEAD)[:HEAD]
    if len(lines) > 2 and all(_HOLE in line for line in lines[1:] if line.strip()):
        return True
    if all(cell == _HOLE for cell in lines[0].split("\t")) and "\t" in lines[0]:
        return True
    # Excel also quotes every cell with a comma.
    return "," not in rest and all("," in cell and "\n" not in cell for cell in lifted)


def _irregular_rows(grid: Grid) -> int:
    odd = np.flatnonzero(grid.widths != np.bincount(grid.widths).argmax())
    return sum(any(grid.row(at)) for at in odd.tolist())
