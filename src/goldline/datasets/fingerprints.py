"""Hashes by which the ledger knows a test set or an output again, however it was saved."""

import hashlib
import itertools
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

from goldline.errors import InputError
from goldline.formats.columns import LEDGER_NAMES, ROW_NUMBER_NAMES
from goldline.formats.tables.table import is_table, read_table
from goldline.formats.text_file import ReadOptions, TextFile
from goldline.formats.tokens.sentences import sentences_of

#: Fewer answers than this can be another test set's too.
_FEWEST_ANSWERS = 20
#: A row of one word, up to this long, is taken for a bare label.
_LABEL_LENGTH = 30


def digest(lines: Iterable[str]) -> str:
    return hashlib.sha256("\n".join(lines).encode("utf-8", "backslashreplace")).hexdigest()[:32]


def as_text(value: object) -> str:
    """A label, a text or a sentence's tags, as one line."""
    if isinstance(value, str) or not isinstance(value, Iterable):
        return str(value)
    return " ".join(map(str, value))


def content_hash(source: TextFile) -> str:
    """The same for any encoding, line end, spacing, Unicode form, table format and order of columns.

    The order of rows counts only where they are bare labels: without it, the dev and test parts of
    one stratified split would be the same set.
    """
    try:
        columns = _columns(source)
    except InputError:  # Text in an encoding that nobody has named.
        return source.sha256[:32]
    words = (unicodedata.normalize("NFC", " ".join(cells)).split() for cells in zip(*columns, strict=True))
    rows = [" ".join(sorted(row)) for row in words if row]
    unique = [row for row, count in Counter(rows).items() if count == 1]
    telling = sum(" " in row or len(row) > _LABEL_LENGTH or not row.isascii() for row in unique)
    return digest(sorted(rows) if 20 * telling >= len(rows) else rows)


def answer_hashes(source: TextFile) -> tuple[str, ...]:
    """A hash for each column, so that the answers are known when they are scored from memory."""
    try:
        columns: list[Iterable[object]] = list(_columns(source))
        if len(columns) == 1 and "\n\n" in source.unix_text.strip():
            columns.extend(sentences_of(source, ReadOptions()).layers.values())
    except InputError:
        return ()
    return tuple(dict.fromkeys(filter(None, map(answers_hash, columns))))


def answers_hash(values: Iterable[object]) -> str | None:
    """None for answers that say too little: a few, or labels in sorted order."""
    texts = [" ".join(unicodedata.normalize("NFC", as_text(value)).split()) for value in values]
    runs, kinds = sum(1 for _ in itertools.groupby(texts)), len(set(texts))
    return digest(texts) if runs >= _FEWEST_ANSWERS and (runs > kinds or 2 * kinds > len(texts)) else None


def output_hashes(output: Iterable[object], items: Sequence[str] | None = None) -> tuple[str, ...]:
    """One for the answers in their order, and one for any order if ``items`` tells the items apart."""
    texts = [as_text(value).replace("\n", " ") for value in output]
    if items is None or 2 * len(set(items)) <= len(items):
        return (digest(texts),)
    return digest(texts), digest(sorted(map("\t".join, zip(items, texts, strict=True))))


def _columns(source: TextFile) -> Sequence[Sequence[str]]:
    try:
        table = read_table(source, known=LEDGER_NAMES) if is_table(source, known=LEDGER_NAMES) else None
    except InputError:
        table = None
    if table is None:
        return [source.lines()]
    # pandas adds a column of row numbers without a name.
    named = [at for at, header in enumerate(table.headers or ()) if header.casefold() not in ROW_NUMBER_NAMES]
    return [table.columns[at] for at in named] or table.columns
