"""Opens the files of a leak search: the test set, and the corpus, which it cuts into shards."""

import glob
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import field, replace
from itertools import pairwise
from pathlib import Path
from typing import BinaryIO

from goldline import progress
from goldline.data import STDIN, Data, as_path
from goldline.datasets.leaks import parquet
from goldline.errors import InputError
from goldline.formats.base import SAMPLE_LINES
from goldline.formats.documents import Documents, corpus_format, read_documents
from goldline.formats.items import Items
from goldline.formats.json_records import LINES_SUFFIXES, looks_like_records
from goldline.formats.registry import binary_format, format_named
from goldline.formats.streams import Transcoder, read_pieces
from goldline.formats.text_file import (
    Codec,
    ReadOptions,
    TextFile,
    compression_of,
    decompress,
    open_file,
    uncompressed_name,
)
from goldline.formats.texts.segments import texts_in_memory
from goldline.frozen import frozen
from goldline.overwrites import protect
from goldline.report import Notices

# Finds a corpus's files, tells their formats from their first bytes, and cuts them into shards.

#: Bytes of a plain file in one shard; a huge corpus gets larger shards instead of ever more.
SHARD = 16 << 20
_MOST_SHARDS = 50_000
_HEAD = 1 << 16
#: Crawled text has the odd NUL; with more in its head, a file is binary or UTF-16.
_STRAY_NULS = 3
_RECORD = re.compile(rb'\s*\{[ \t]*"[^"\n]*"[ \t]*:')


@frozen
class Problem:
    """Why some of a file couldn't be searched."""

    cause: str
    line: int | None = None


@frozen
class CorpusFile:
    """``name`` is for messages, ``path`` is absolute, and ``inner`` is the path within its folder."""

    name: str
    path: Path
    inner: Path
    size: int = 0
    modified: int = 0
    format: str = "lines"
    compression: str | None = None
    transcoder: Transcoder = field(default_factory=lambda: Transcoder(Codec()))
    reading: ReadOptions = field(default_factory=ReadOptions)
    problem: Problem | None = None

    @property
    def cut_after(self) -> str | None:
        """Where the file can be cut into pieces that are read one by one, as ``Format.cut_after`` says."""
        return "row" if self.format in ("table", "parquet") else format_named(self.format).cut_after

    @property
    def is_seekable(self) -> bool:
        """Whether reading can begin at any line."""
        return self.format in ("lines", "jsonl") and self.compression is None and self.transcoder.is_identity

    def read_utf8(self, stream: BinaryIO) -> Iterator[bytes]:
        """The text of this file, which is open as ``stream``, in pieces of UTF-8 with LF line ends."""
        return self.transcoder.to_utf8(read_pieces(stream, self.compression))


@frozen
class Shard:
    """One unit of work: a range of a seekable file's bytes or of Parquet row groups, or a whole file."""

    number: int
    file: CorpusFile
    start: int
    end: int
    size: int


def find_files(
    corpus: Sequence[Path], test: Path | None, reading: ReadOptions, notices: Notices
) -> list[CorpusFile]:
    """Each file once, in a fixed order. A folder or a pattern doesn't bring in the test file itself."""
    files: dict[Path, CorpusFile] = {}
    test_path = test and test.resolve()
    for given in corpus:
        for path, inner in _expanded(given):
            real = Path(os.path.realpath(path))
            if real == test_path and path != given:
                notices.add("test-in-corpus", f"{path} is the test file itself, so it wasn't searched.")
            else:
                files.setdefault(real, CorpusFile(str(path), real, inner))
    if not files:
        raise InputError("The corpus holds no file but the test file.", "Name the training text.")
    test_suffix = Path(uncompressed_name(test.name if test else "")).suffix
    inspected = []
    with progress.step("Opening files", len(files)) as advance:
        for file in files.values():
            # A format named for the test file also holds for corpus files with the same suffix.
            alike = test is None or Path(uncompressed_name(file.name)).suffix == test_suffix
            inspected.append(inspect(file, reading if alike else replace(reading, input_format=None)))
            advance(1)
    return inspected


def _expanded(given: Path) -> list[tuple[Path, Path]]:
    if given == STDIN or (given.exists() and not (given.is_file() or given.is_dir())):
        raise InputError(
            "A corpus can't be a pipe, since it is read in parallel.",
            "Name the files; gzip and zstd need no unpacking.",
            file=str(given),
        )
    if given.is_file():
        return [(given, Path(given.name))]
    if given.is_dir():
        root, matches, lack = given, [given], "The folder holds no file."
    else:
        fixed = next((at for at, part in enumerate(given.parts) if glob.escape(part) != part), None)
        if fixed is None:
            raise InputError("There is no such file.", "Check the path.", file=str(given))
        root, lack = Path(*given.parts[:fixed]), "No file matches this pattern."
        matches = sorted(map(Path, glob.glob(str(given), recursive=True)))  # noqa: PTH207
    paths = [path for match in matches for path in _files_under(match, ())]
    if not paths:
        raise InputError(lack, "Check the path.", file=str(given))
    return [(path, path.relative_to(root)) for path in paths]


def _files_under(path: Path, above: tuple[Path, ...]) -> Iterator[Path]:
    """Hidden entries are left out. What can't be listed is given as a file, to be reported as unreadable."""
    try:
        entries = sorted(entry for entry in path.iterdir() if not entry.name.startswith("."))
    except OSError:
        yield path
        return
    if (real := path.resolve()) not in above:  # A link may lead back up.
        for entry in entries:
            yield from _files_under(entry, (*above, real))


def inspect(file: CorpusFile, reading: ReadOptions) -> CorpusFile:
    """The file with its size and format, or with the problem that keeps it from being read."""
    protect(file.path)
    try:
        status = file.path.stat()
        file = replace(file, size=status.st_size, modified=status.st_mtime_ns, reading=reading)
        if not file.path.is_file():
            return replace(file, problem=Problem("This is neither a file nor a folder that can be listed."))
        with file.path.open("rb") as stream:
            compression = compression_of(stream.read(_HEAD))
            stream.seek(0)
            head = next(decompress(stream, compression, _HEAD), b"")
        if head.startswith(parquet.MAGIC) and compression is None:
            return replace(file, format="parquet")
        file = replace(file, compression=compression, transcoder=Transcoder.of(head, reading.encoding))
        return replace(file, format=_format(file, head))
    except OSError as error:
        return replace(file, problem=Problem(f"The file can't be read: {error.strerror}."))
    except InputError as error:
        return replace(file, problem=Problem(f"{error.cause} {error.cure}", error.line))


def _format(file: CorpusFile, head: bytes) -> str:
    source = TextFile(uncompressed_name(file.name), head)
    if binary := binary_format(source):
        return binary.name
    text = next(file.transcoder.to_utf8([head]), b"")
    is_binary = text.count(b"\0") > _STRAY_NULS
    if is_binary or (not file.size and source.name != file.name) or source.suffix == ".parquet":
        raise InputError(
            "This isn't text, Parquet, gzip or zstd.", "Unpack or repair it, or name its --encoding."
        )
    if file.reading.input_format is None and _holds_records(source.suffix, text):
        return "jsonl"
    lines = text.replace(b"\0", b" ").split(b"\n", SAMPLE_LINES)[:-1]
    sample = b"\n".join([*lines, b""]) if len(lines) > 1 else text.replace(b"\0", b" ")
    if not sample.strip():
        return "lines"
    source = TextFile(source.name, sample.decode("utf-8", "ignore").encode())
    format = corpus_format(source, file.reading)
    return (
        "json" if format == "table" and (source.suffix == ".json" or looks_like_records(source)) else format
    )


def _holds_records(suffix: str, text: bytes) -> bool:
    """Whether each line is a JSON value, unlike in an array or in an object laid out over lines."""
    first, newline, _ = text.lstrip().partition(b"\n")
    is_record = bool(_RECORD.match(text)) and (not newline or first.rstrip().endswith(b"}"))
    return is_record or (suffix in LINES_SUFFIXES and first.rstrip() not in (b"[", b"{"))


def shards_of(files: Sequence[CorpusFile]) -> list[Shard]:
    """The shards depend on the files alone, so that any number of workers gives the same result."""
    step = max(SHARD, sum(file.size for file in files) // _MOST_SHARDS)
    shards: list[Shard] = []
    for file in files:
        for start, end, size in _ranges(file, step):
            shards.append(Shard(len(shards), file, start, end, size))
    return shards


def _ranges(file: CorpusFile, step: int) -> list[tuple[int, int, int]]:
    if file.problem is None and file.format == "parquet":
        groups = parquet.count_groups(file.path)
        count = max(1, min(groups, -(-file.size // step)))
        return [(groups * at // count, groups * (at + 1) // count, file.size // count) for at in range(count)]
    if file.problem is None and file.is_seekable and file.size:
        cuts = [*range(0, file.size, step), file.size]
        return [(start, end, end - start) for start, end in pairwise(cuts)]
    return [(0, file.size, file.size)]


# Reads the test set of a leak search.


@frozen
class HeldOut:
    """``path`` is None for texts in memory, and ``source`` for those and for Parquet."""

    documents: Documents
    format: str
    path: Path | None = None
    source: TextFile | None = None


def read_held_out(data: Data, reading: ReadOptions) -> HeldOut:
    path = as_path(data)
    if path is None:
        return HeldOut(
            Documents(Items("test", texts_in_memory(data, "test", allow_missing=True)), None), "memory"
        )
    source = open_file(path, reading.encoding)
    if source.data.startswith(parquet.MAGIC) and path != STDIN:
        return HeldOut(parquet.read_test(path, reading), "parquet", path)
    format = corpus_format(source, reading)
    documents = read_documents(source, format, reading, corpus=False)
    return HeldOut(documents, format, path, source)
