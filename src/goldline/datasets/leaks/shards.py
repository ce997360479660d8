"""Reads one shard as blocks, noting what can't be read instead of giving up."""

import json
from collections.abc import Iterable, Iterator
from functools import cache
from typing import BinaryIO

from goldline.datasets.leaks import parquet
from goldline.datasets.leaks.blocks import Block, blocks_of_texts
from goldline.datasets.leaks.corpus import Problem, Shard
from goldline.errors import InputError, plural, quoted
from goldline.formats.columns import CLASS_NAMES, TOKEN_LIST_NAMES
from goldline.formats.documents import Documents, read_documents
from goldline.formats.streams import BLOCK, lines_between, read_pieces, whole_lines
from goldline.formats.tables.records import field_text
from goldline.formats.text_file import TextFile, read_up_to, uncompressed_name
from goldline.kernels.json_strings import JsonStrings
from goldline.text.labels import canonical_label

#: Stands in the list of searched columns for every string of a JSON record.
ALL_STRINGS = "*"
#: Bytes of a table or a tagged file that are parsed at a time.
PORTION = 4 * BLOCK
#: The most bytes of a file that can only be parsed whole, such as a spreadsheet or a JSON array.
MAX_WHOLE = 256 << 20


class ShardReader:
    """``problems``, ``searched`` (the columns) and ``position`` fill in as the blocks are taken."""

    def __init__(self, shard: Shard) -> None:
        self.shard, self.file = shard, shard.file
        self.problems: dict[str, Problem] = {}
        self.searched: set[str] = set()
        #: How many of the shard's bytes have been read.
        self.position = 0

    def blocks(self) -> Iterator[Block]:
        file = self.file
        if file.problem is not None:
            self.problems["file"] = file.problem
            return
        try:
            if file.path.stat().st_size != file.size:
                self.problems["size"] = Problem("The file changed during the scan. Scan it again.")
            if file.format == "parquet":
                groups = range(self.shard.start, self.shard.end)
                yield from parquet.read_blocks(file.path, groups, file.reading, self.searched)
                return
            with file.path.open("rb") as stream:
                yield from self._of_stream(stream)
        except OSError as error:
            self.problems["file"] = Problem(f"The file can't be read: {error.strerror}.")
        except InputError as error:
            self._note(error)

    def _note(self, error: InputError) -> None:
        self.problems["file"] = Problem(f"{error.cause} {error.cure}", error.line)

    def _of_stream(self, stream: BinaryIO) -> Iterator[Block]:
        file, shard = self.file, self.shard
        if file.cut_after is None:
            return self._whole(stream)
        field = self._json_field(stream) if file.format == "jsonl" else None
        if file.is_seekable:
            text = file.transcoder.to_utf8(lines_between(stream, shard.start, shard.end))
        else:
            text = file.read_utf8(stream)
        pieces = whole_lines(self._until_damage(text, stream))
        if file.format == "jsonl":
            return self._records(pieces, field)
        return self._lines(pieces) if file.format == "lines" else self._portions(pieces)

    def _until_damage(self, pieces: Iterable[bytes], stream: BinaryIO) -> Iterator[bytes]:
        """Stop at damage as if the file ended there, so that the text before it is still searched."""
        try:
            for piece in pieces:
                self.position = min(self.shard.size, stream.tell() - self.shard.start)
                yield piece
        except InputError as error:
            self._note(error)

    def _lines(self, pieces: Iterable[bytes]) -> Iterator[Block]:
        for piece in pieces:
            if b"\0" in piece:
                self.problems["nul"] = Problem(
                    "The text holds NUL bytes, so part of it may be lost. Copy it again."
                )
            yield Block(piece)

    def _json_field(self, stream: BinaryIO) -> str | None:
        """The named field, if the file's first records have it."""
        name = self.file.reading.text_column
        if name is None:
            return None
        head = next(self.file.read_utf8(stream), b"")
        stream.seek(0)
        return name if _json_strings(name).feed(head).strip(b"\n") else None

    def _records(self, pieces: Iterable[bytes], field: str | None) -> Iterator[Block]:
        self.searched.add(ALL_STRINGS if field is None else field)
        strings = _json_strings(field)
        for piece in pieces:
            yield Block(strings.feed(piece), _RecordLabels(piece, self.file.reading.column))
        if strings.broken:
            cause = f"This isn't valid JSON ({plural(strings.broken, 'such line')} from here on). Repair it."
            self.problems["json"] = Problem(cause, strings.first_broken + 1)
        if strings.lacking:
            cause = (
                f"The record has no field {quoted(field or '')} ({plural(strings.lacking, 'such line')} "
                "from here on). Without --text-column, all fields are searched."
            )
            self.problems["field"] = Problem(cause, strings.first_lacking + 1)

    def _whole(self, stream: BinaryIO) -> Iterator[Block]:
        data = read_up_to(read_pieces(stream, self.file.compression), MAX_WHOLE)
        self.position = self.shard.size
        if len(data) > MAX_WHOLE:
            raise InputError(
                f"A file in this format is read whole, up to {MAX_WHOLE >> 20} MiB.",
                "Convert it to JSON Lines.",
            )
        source = TextFile(uncompressed_name(self.file.name), data, self.file.reading.encoding)
        yield from self._of_documents(
            read_documents(source, self.file.format, self.file.reading, corpus=True), 0
        )

    def _portions(self, pieces: Iterable[bytes]) -> Iterator[Block]:
        """Parse a portion at a time, each under the file's header, with the readers that ``score`` uses."""
        file, header, before = self.file, None, 0
        for portion in _portions_of(pieces, by_sentence=file.cut_after == "sentence"):
            source = TextFile(uncompressed_name(file.name), (header or b"") + portion)
            shift = before - (header or b"").count(b"\n")
            try:
                has_header = None if header is None else bool(header)
                documents = read_documents(source, file.format, file.reading, corpus=True, header=has_header)
            except InputError as error:
                cause = f"{error.cause} {error.cure} This part was searched as plain lines."
                self.problems.setdefault("rows", Problem(cause, error.line and error.line + shift))
                yield Block(portion, lines=range(before + 1, before + len(portion) + 1))
            else:
                if header is None:
                    header = b"".join(line + b"\n" for line in portion.split(b"\n", documents.header)[:-1])
                yield from self._of_documents(documents, shift)
            before += portion.count(b"\n")

    def _of_documents(self, documents: Documents, shift: int) -> Iterator[Block]:
        self.searched.update(documents.columns)
        lines = [line + shift for line in documents.items.lines or ()]
        extents = [(first + shift, last + shift) for first, last in documents.extents or ()]
        return blocks_of_texts(documents.items.values, lines, documents.labels, extents)


def _json_strings(field: str | None) -> JsonStrings:
    name = None if field is None else field.encode("utf-8", "replace")
    return JsonStrings(name, tuple(map(str.encode, TOKEN_LIST_NAMES)))


def _portions_of(pieces: Iterable[bytes], *, by_sentence: bool) -> Iterator[bytes]:
    held = b""
    for piece in pieces:
        if len(held) >= PORTION and (end := _last_break(held, by_sentence=by_sentence)):
            yield held[:end]
            held = held[end:]
        if len(held := held + piece) > 16 * PORTION:
            raise InputError(
                f"A row has more than {16 * PORTION >> 20} MiB.", "Convert the file to text or JSON Lines."
            )
    if held.strip():
        yield held


def _last_break(text: bytes, *, by_sentence: bool) -> int:
    """The end of the last whole sentence, or of the last line that leaves no quoted cell open."""
    last = end = text.rfind(b"\n") + 1
    quotes = text.count(b'"', 0, end)
    while end > len(text) // 2:
        start = text.rfind(b"\n", 0, end - 1) + 1
        if (not text[start:end].strip(b" \t,;\r\n")) if by_sentence else quotes % 2 == 0:
            return end
        end, quotes = start, quotes - text.count(b'"', start, end)
    return last  # One stray quote, as raw TSV may have, would otherwise hold the rest of the file.


class _RecordLabels:
    """The label of a JSON record, parsed only for the few rows that are whole copies."""

    def __init__(self, piece: bytes, column: str | None) -> None:
        self._rows = cache(lambda: piece.split(b"\n"))
        self._names = [*([column] if column else []), "label", *sorted(CLASS_NAMES)]

    def __call__(self, row: int) -> str | None:
        try:
            record = json.loads(self._rows()[row])
        except (ValueError, RecursionError):
            return None
        name = (
            next((name for name in self._names if name in record), None) if isinstance(record, dict) else None
        )
        return None if name is None else canonical_label(field_text(record[name]))
