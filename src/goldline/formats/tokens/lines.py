"""What the line-based formats of tagged sentences share: fast line access, blocks, samples and editing."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from goldline.counts import Indices, Ints
from goldline.errors import InputError, plural
from goldline.formats.base import FileRows, Format, Request, sample_lines
from goldline.formats.text_file import TextFile
from goldline.formats.tokens.tagged import Sentences
from goldline.kernels import cells
from goldline.text.sequences import Codes, Mask, Sequences, offsets_of
from goldline.text.spans import entity_types

#: The first line of CoNLL-U Plus, which names the columns.
DECLARATION = "# global.columns"
#: The comments that stay in a file without answers. Others may hold glosses, tags or trees.
KEPT_COMMENT = r"#\s*(sent_id|text|newdoc|newpar|newdoc[ _]id|newpar[ _]id)\s*(=|$)"
#: The most comment keys that become columns. Free text with an equals sign would make one of every comment.
_MOST_KEYS = 64
_SAMPLE_LINES, _SAMPLE_CHARACTERS, _SAMPLE_CELLS = 500, 2000, 300
_TAG = r"O|[BIESLU]-[\w-]+|[A-Z]+-[BIESLU]|[A-Z][A-Z$]{1,5}"


@dataclass(frozen=True, eq=False)
class ByteLines:
    """A file's lines, numbered from 0, as offsets into its UTF-8 bytes.

    ``by_tabs`` and ``by_blanks`` count each line's cells when it is split at tabs or at any blanks. Both are
    0 for a blank line.
    """

    file: TextFile
    data: bytes
    starts: Ints
    ends: Ints
    by_tabs: Codes
    by_blanks: Codes

    @classmethod
    def of(cls, file: TextFile) -> "ByteLines":
        data = file.take_unix_bytes()
        lines = cls(file, data, *cells.scan_lines(data))
        if not lines.by_blanks.any():
            raise file.error("The file has only blank lines.", "Check that whatever wrote it has finished.")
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
        """Whether these rows' cells are separated by tabs rather than any blanks, and how many each has."""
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
        marker = "If it only marks a sentence's start or end, make it blank. " if widths[odd] == 1 else ""
        raise self.error(
            rows[odd],
            f"The line has {plural(int(widths[odd]), 'column')} where others have {usual}.",
            f"{marker}Give every token the same columns, parted by tabs if a token holds a space. "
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

    def error(self, line: int | np.integer, cause: str, cure: str) -> InputError:
        return self.file.error(cause, cure, int(line) + 1)


def split_blanks(text: str) -> list[str]:
    """Split at spaces and tabs, as the kernel does. A no-break space stays inside its word."""
    return list(filter(None, text.replace("\t", " ").replace("\r", " ").split(" ")))


@dataclass(frozen=True, eq=False)
class Blocks:
    """Sentences as blocks of lines between blank ones.

    ``rows`` are the lines of tokens, ``offsets`` the first row of each sentence, and ``ends`` its last line.
    """

    lines: ByteLines
    rows: Ints
    offsets: Ints
    ends: Ints

    @classmethod
    def of(cls, lines: ByteLines, rows: Ints, breaks: Mask) -> "Blocks":
        if not len(rows):
            raise lines.file.error("The file has no tokens.", "Check that whatever wrote it has finished.")
        stops = np.append(np.flatnonzero(breaks), len(lines))
        counts = np.searchsorted(rows, stops)
        filled = np.diff(counts, prepend=0) > 0
        return cls(lines, rows, np.append(0, counts[filled]), stops[filled] - 1)

    def column(self, column: int, tabs: bool) -> Sequences:
        return self.lines.column(self.rows, column, tabs, self.offsets)

    def sentences(
        self, tags: Sequences, comments: Ints, documents: Iterable[int] = (), top: int = 0, **fields: Any
    ) -> Sentences:
        """The sentences. ``documents`` are the lines that open a document, and ``top`` ends a header."""
        columns = self._columns(comments)
        opened = dict.fromkeys(np.searchsorted(self.ends, list(documents)).tolist(), "")
        for key in ("newdoc", "newdoc id", "newdoc_id"):
            opened.update(columns.pop(key, {}))
        every = range(len(tags))
        ids = columns.get("sent_id", {})
        filled = self.lines.filled
        firsts = filled[np.searchsorted(filled, np.append(top, self.ends[:-1] + 1))]
        return Sentences(
            self.lines.file.name,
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


def _commonest(columns: dict[str, dict[int, str]]) -> list[tuple[str, dict[int, str]]]:
    return sorted(columns.items(), key=lambda column: -len(column[1]))[:_MOST_KEYS]


def _documents(opened: dict[int, str], sentences: int) -> list[str] | None:
    """Each sentence's document, or None if the whole file is one."""
    starts = sorted({0, *opened} - {sentences})
    names = [opened.get(start) or f"document {at + 1}" for at, start in enumerate(starts)]
    if len(set(names)) < 2:
        return None
    return list(np.repeat(np.array(names, dtype=object), np.diff([*starts, sentences])))


def byte_lines(request: Request) -> ByteLines:
    return ByteLines.of(request.file)


class Shape:
    """What the first lines of a file of tagged sentences look like. The line-based formats test this."""

    def __init__(self, request: Request) -> None:
        gold = request.gold if isinstance(request.gold, Sentences) else None
        lines = request.once(byte_lines)
        filled = lines.filled
        self.sample = [text[:_SAMPLE_CHARACTERS] for text in lines.texts(filled[:_SAMPLE_LINES])]
        #: The sample without its comments, then cut into rows of cells, and all those cells.
        self.body = [text for text in self.sample if not text.startswith("#")] or self.sample
        self.rows = [split_blanks(text) for text in self.body]
        self.cells = [cell for row in self.rows for cell in row]
        self.tabbed = 2 * sum("\t" in text for text in self.body) > len(self.body)
        #: Whether no blank line stands between the others.
        self.unbroken = bool(filled[-1] - filled[0] + 1 == len(filled))
        self.line_a_sentence = gold is not None and len(gold) == len(filled) < len(gold.values.codes)
        self.one_column = len(self.cells) == len(self.rows) > 1 and not self.line_a_sentence
        self._gold_has_brackets = gold is not None and gold.format == "brackets"

    @cached_property
    def only_entity_tags(self) -> bool:
        return entity_types(self.cells) is not None

    @cached_property
    def follows_brackets(self) -> bool:
        """Whether this is an output with a sentence a line, for gold data that has entities in brackets."""
        if not self._gold_has_brackets:
            return False
        ends_in_tags = entity_types([row[-1] for row in self.rows if row]) is not None
        return self.line_a_sentence or not (self.tabbed or ends_in_tags)

    @cached_property
    def joint(self) -> str:
        """The mark, if any, that joins a tag to something as varied as words in every cell."""
        for mark in "" if self.follows_brackets else "_|/,;":
            parts = [cell.rpartition(mark) for cell in self.cells[:_SAMPLE_CELLS] if cell != mark]
            heads, tails = {head for head, _, _ in parts}, {tail for _, _, tail in parts}
            if "" not in heads and len(heads) >= max(3, len(tails), len(parts) / 3):
                return "" if self.only_entity_tags else mark
        return ""


def sample_rows(request: Request) -> list[str]:
    """The first lines of a file of unknown content, without blank lines, comments and document marks."""
    lines = request.once(sample_lines)
    return [line for line in lines if line.strip() and not line.startswith(("#", "-DOCSTART-"))]


def has_breaks(request: Request) -> bool:
    """Whether an empty row stands among the first lines, as it does between sentences."""
    return any(not line.strip(" \t,;") for line in request.once(sample_lines)[1:-1])


def are_tags(cells: Sequence[str]) -> bool:
    """Whether the cells look like tags, or at least repeat as tags do."""
    return 2 * sum(bool(re.fullmatch(_TAG, cell)) for cell in cells) > len(cells) or (
        len(cells) >= 40 and 1 < len(set(cells)) <= len(cells) // 4
    )


class BlockFormat(Format):
    """A format with a token on each line, and blank lines between sentences."""

    cut_after = "sentence"

    def rows(self, file: TextFile, starts: Sequence[int]) -> FileRows:
        # CoNLL-U Plus declares its columns once, and every copy needs that line.
        first = max(starts[0], 2) if file.text.startswith(DECLARATION) else starts[0]
        return super().rows(file, [first, *starts[1:]])


def cut_cells(text: str, tabs: bool) -> list[str]:
    """A line's cells, alternating with the separators between them."""
    return re.split("(\t)", text) if tabs else re.split("([ \t]+)", text.strip(" \t"))


def edit_cells(text: str, cell: Callable[[int, str], str], tabs: bool | None = None) -> str:
    """A line with ``cell(column, text)`` in place of each cell."""
    if not text.strip():
        return text
    pieces = cut_cells(text, "\t" in text.strip() if tabs is None else tabs)
    pieces[::2] = [cell(at, piece) for at, piece in enumerate(pieces[::2])]
    return "".join(pieces)


def edit_lines(rows: FileRows, change: Callable[[int, str], str | None]) -> FileRows:
    """The rows with ``change(number, text)`` in place of each line. None removes the line."""
    mark = rows.newline[-1]
    number, chunks = rows.head.count(mark), []
    for chunk in rows.chunks:
        lines = []
        for line in chunk.removesuffix(mark).split(mark):
            number += 1
            if (text := change(number, line.removesuffix("\r"))) is not None:
                lines.append(text + rows.newline)
        chunks.append("".join(lines))
    return replace(rows, chunks=chunks)
