"""A file's lines as offsets into its UTF-8 bytes, and its sentences as blocks of lines."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from goldline.counts import Indices, Ints
from goldline.errors import InputError, plural
from goldline.formats.text_file import TextFile
from goldline.formats.tokens.tagged import Sentences
from goldline.kernels import cells
from goldline.text.sequences import Codes, Mask, Sequences, offsets_of

# A file's lines as offsets into its UTF-8 bytes, for formats with a token a line or cell.


@dataclass(frozen=True, eq=False)
class ByteLines:
    """Lines are numbered from 0. ``by_tabs`` and ``by_blanks`` count their cells; 0 if blank."""

    source: TextFile
    data: bytes
    starts: Ints
    ends: Ints
    by_tabs: Codes
    by_blanks: Codes

    @classmethod
    def of(cls, source: TextFile) -> "ByteLines":
        data = source.take_unix_bytes()
        lines = cls(source, data, *cells.scan_lines(data))
        if not lines.by_blanks.any():
            raise source.error("The file has only blank lines.", "Check that whatever wrote it has finished.")
        return lines

    def __len__(self) -> int:
        return len(self.starts)

    @cached_property
    def filled(self) -> Ints:
        """The lines that aren't blank."""
        return np.flatnonzero(self.by_blanks > 0)

    def text(self, line: int) -> str:
        return self.data[self.starts[line] : self.ends[line]].decode()

    def texts(self, lines: Indices) -> Iterator[str]:
        bounds = zip(self.starts[lines].tolist(), self.ends[lines].tolist(), strict=True)
        return (self.data[start:end].decode() for start, end in bounds)

    @cached_property
    def _initials(self) -> NDArray[np.uint8]:
        return np.frombuffer(self.data, dtype=np.uint8)[self.starts]

    def starting(self, prefix: bytes) -> Ints:
        """The lines that start with these bytes."""
        data = np.frombuffer(self.data, dtype=np.uint8)
        lines = np.flatnonzero(self._initials == prefix[0])
        lines = lines[self.ends[lines] - self.starts[lines] >= len(prefix)]
        for at in range(1, len(prefix)):
            lines = lines[data[self.starts[lines] + at] == prefix[at]]
        return lines

    def separator(self, rows: Ints) -> tuple[bool, int]:
        """Whether tabs part these rows' cells rather than any blanks, and how many each has."""
        tabs, blanks = self.by_tabs[rows], self.by_blanks[rows]
        if tabs.min() == tabs.max() > 1:
            return True, int(tabs[0])
        if blanks.min() == blanks.max():
            return False, int(blanks[0])
        widths = tabs if 2 * np.count_nonzero(tabs > 1) >= len(rows) else blanks
        usual = int(np.bincount(widths).argmax())
        if usual == 1 and widths[0] > 1:
            usual = int(widths[0])
        odd = int(np.argmax(widths != usual))
        raise self.error(
            rows[odd],
            f"The line has {plural(int(widths[odd]), 'column')} where others have {usual}.",
            "Give every token the same columns, parted by tabs if a token holds a space. "
            "If the file isn't in columns, name its format with --input-format.",
        )

    def column(self, rows: Ints, column: int, tabs: bool, offsets: Ints) -> Sequences:
        """One cell of each row, as sentences with these offsets."""
        codes, names = cells.number_column(self.data, self.starts, self.ends, rows, column, tabs)
        return Sequences(names, codes, offsets)

    def words(self) -> Sequences:
        """The blank-separated cells of every line that has any."""
        offsets = offsets_of(self.by_blanks[self.filled])
        codes, names = cells.number_cells(self.data, int(offsets[-1]))
        return Sequences(names, codes, offsets)

    def with_cells(self, rows: Ints, tabs: bool, values: dict[int, str]) -> str:
        """The file's text with a fixed value in some columns of these rows."""
        lines = list(self.texts(np.arange(len(self))))
        joint = "\t" if tabs else " "
        for row in rows.tolist():
            parts = lines[row].split("\t") if tabs else split_blanks(lines[row])
            lines[row] = joint.join(values.get(at, part) for at, part in enumerate(parts))
        return "\n".join(lines) + "\n"

    def error(self, line: int | np.integer, cause: str, cure: str) -> InputError:
        return self.source.error(cause, cure, int(line) + 1)


def split_blanks(text: str) -> list[str]:
    """Split as the kernel does: a no-break space, for one, stays inside its word."""
    return list(filter(None, text.replace("\t", " ").replace("\r", " ").split(" ")))


# Sentences as blocks of lines between blank ones, with their comments and documents.


@dataclass(frozen=True, eq=False)
class Blocks:
    """``rows`` are the lines of tokens, ``offsets`` part them, and ``ends`` are the last lines."""

    lines: ByteLines
    rows: Ints
    offsets: Ints
    ends: Ints

    @classmethod
    def of(cls, lines: ByteLines, rows: Ints, breaks: Mask) -> "Blocks":
        if not len(rows):
            raise lines.source.error("The file has no tokens.", "Check that whatever wrote it has finished.")
        stops = np.append(np.flatnonzero(breaks), len(lines))
        counts = np.searchsorted(rows, stops)
        filled = np.diff(counts, prepend=0) > 0
        return cls(lines, rows, np.append(0, counts[filled]), stops[filled] - 1)

    def column(self, column: int, tabs: bool) -> Sequences:
        return self.lines.column(self.rows, column, tabs, self.offsets)

    def sentences(
        self, tags: Sequences, comments: Ints, documents: Iterable[int] = (), top: int = 0, **fields: Any
    ) -> Sentences:
        """``documents`` are lines that open one; the lines before ``top`` are in no sentence."""
        columns = self._columns(comments)
        opened = dict.fromkeys(np.searchsorted(self.ends, list(documents)).tolist(), "")
        for key in ("newdoc", "newdoc id", "newdoc_id"):
            opened.update(columns.pop(key, {}))
        every = range(len(tags))
        ids = columns.get("sent_id", {})
        filled = self.lines.filled
        firsts = filled[np.searchsorted(filled, np.append(top, self.ends[:-1] + 1))]
        return Sentences(
            self.lines.source.name,
            tags,
            (self.rows[self.offsets[:-1]] + 1).tolist(),
            ids=list(ids.values()) if len(set(ids.values())) == len(ids) == len(tags) else None,
            columns={key: [values.get(at, "") for at in every] for key, values in _commonest(columns)},
            groups=_documents(opened, len(tags)),
            token_lines=self.rows + 1,
            extents=np.stack([firsts, self.ends], axis=1) + 1,
            **fields,
        )

    def _columns(self, comments: Ints) -> dict[str, dict[int, str]]:
        """For each key of ``# key = value``, its value in the sentences that have it."""
        columns: dict[str, dict[int, str]] = {}
        comments = comments[comments <= self.ends[-1]]
        owners = np.searchsorted(self.ends, comments).tolist()
        for sentence, text in zip(owners, self.lines.texts(comments), strict=True):
            key, equals, value = text[1:].partition("=")
            key = key.strip()
            if equals or key == "newdoc":
                columns.setdefault(key, {})[sentence] = value.strip()
        return columns


#: Free text with an equals sign would otherwise make a column of every comment.
_MOST_KEYS = 64


def _commonest(columns: dict[str, dict[int, str]]) -> list[tuple[str, dict[int, str]]]:
    return sorted(columns.items(), key=lambda column: -len(column[1]))[:_MOST_KEYS]


def _documents(opened: dict[int, str], sentences: int) -> list[str] | None:
    """Each sentence's document. A file that is one document has nothing to group by."""
    starts = sorted({0, *opened} - {sentences})
    names = [opened.get(start) or f"document {at + 1}" for at, start in enumerate(starts)]
    if len(set(names)) < 2:
        return None
    return list(np.repeat(np.array(names, dtype=object), np.diff([*starts, sentences])))
