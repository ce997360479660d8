"""Opens and writes Parquet and Arrow files with pyarrow, a batch of rows at a time."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, BinaryIO

import numpy as np

from goldline.errors import InputError, import_extra
from goldline.formats.streams import BLOCK

_MOST_ROWS = 8192
#: The first four bytes of a zstd frame and of an LZ4 frame, as numbers.
_FRAMES = (0xFD2FB528, 0x184D2204)
#: The bytes that a value is taken to need, beside those of its text.
_VALUE = 8


def library(module: str = "pyarrow") -> Any:
    return import_extra(module, "parquet", "Reading Parquet and Arrow")


class ArrowFile:
    """An open Parquet file, Arrow file (which Feather is too) or Arrow stream."""

    def __init__(self, stream: BinaryIO) -> None:
        head = stream.read(6)
        stream.seek(0)
        self._stream, self._is_stream = stream, head != b"ARROW1"
        self._parquet = self._open_parquet() if head.startswith(b"PAR1") else None
        self.schema = self._open_ipc().schema if self._parquet is None else self._parquet.schema_arrow
        #: The number of parts that can be read separately.
        self.groups: int = 1 if self._parquet is None else self._parquet.num_row_groups

    def _open_parquet(self, **options: object) -> Any:
        # With a buffer, pages are read as they are needed, and not a whole row group at once.
        return library("pyarrow.parquet").ParquetFile(
            self._stream, buffer_size=BLOCK, pre_buffer=False, **options
        )

    def _open_ipc(self) -> Any:
        self._stream.seek(0)
        ipc = library("pyarrow.ipc")
        return (ipc.open_stream if self._is_stream else ipc.open_file)(self._stream)

    def rows_before(self, group: int) -> int:
        if self._parquet is None:
            return 0
        return sum(self._parquet.metadata.row_group(at).num_rows for at in range(group))

    def batches(self, groups: range | None = None, columns: Sequence[str] | None = None) -> Iterator[Any]:
        """The rows of some groups, or of all, in batches of moderate size."""
        if self._parquet is not None:
            for group in range(self.groups) if groups is None else groups:
                metadata = self._parquet.metadata.row_group(group)
                rows = _batch_rows(metadata.num_rows, metadata.total_byte_size)
                yield from self._parquet.iter_batches(rows, [group], columns, use_threads=False)
            return
        for batch in self._stored_batches():
            rows = _batch_rows(len(batch), batch.nbytes)
            chosen = batch if columns is None else batch.select(columns)
            yield from (chosen.slice(start, rows) for start in range(0, len(batch), rows))

    def _stored_batches(self) -> Iterator[Any]:
        reader = self._open_ipc()
        for batch in reader if self._is_stream else map(reader.get_batch, range(reader.num_record_batches)):
            batch.validate(full=True)  # pyarrow trusts a file's offsets, so damage could crash it.
            yield batch

    def sizes(self) -> Iterator[int]:
        """Growing estimates of the unpacked bytes. The first decompresses nothing, and none expands text."""
        if self._parquet is None:
            self._stream.seek(0)
            yield _declared_size(self._stream.read())
            batches = self._stored_batches()
        else:
            groups = list(map(self._parquet.metadata.row_group, range(self.groups)))
            chunks = [group.column(at) for group in groups for at in range(group.num_columns)]
            yield sum(max(chunk.total_uncompressed_size, _VALUE * chunk.num_values) for chunk in chunks)
            coded = self._open_parquet(
                read_dictionary=sorted({c.path_in_schema for c in chunks if c.has_dictionary_page})
            )
            batches = (
                batch
                for group in range(self.groups)
                for batch in coded.iter_batches(1024, [group], use_threads=False)
            )
        total = 0
        for batch in batches:
            yield (total := total + sum(map(_expanded_size, batch.columns)))

    def writer(self, out: BinaryIO, schema: Any) -> Any:
        """A writer of a file of the same kind."""
        if self._parquet is not None:
            return library("pyarrow.parquet").ParquetWriter(out, schema)
        ipc = library("pyarrow.ipc")
        return (ipc.new_stream if self._is_stream else ipc.new_file)(out, schema)


@contextmanager
def open_arrow(stream: BinaryIO, name: str) -> Iterator[ArrowFile]:
    """The file in a seekable stream. Damage that is met within the block is raised as an ``InputError``."""
    errors = (library().ArrowException, OSError, UnicodeError, OverflowError)
    kind = "Parquet" if stream.read(4) == b"PAR1" else "Arrow"
    stream.seek(0)
    try:
        yield ArrowFile(stream)
    except errors as error:
        reason = str(error).strip().partition("\n")[0].rstrip(".")
        raise InputError(
            f"The {kind} data can't be read ({reason}).", "Copy or write it again.", file=name
        ) from None


def _batch_rows(rows: int, size: int) -> int:
    return min(_MOST_ROWS, max(1, rows * BLOCK // max(1, size)))


def _declared_size(data: bytes) -> int:
    """The size of an Arrow file's compressed buffers once unpacked, which pyarrow tells only by unpacking.

    Each buffer starts at a multiple of 8 with that size, which a zstd or LZ4 frame follows.
    """
    words = np.frombuffer(data, "<i8", len(data) // 8)
    sizes = words[:-1][np.isin(words.view("<u4")[2::2], _FRAMES)]
    return int(sizes[(sizes > 0) & (sizes < 1 << 42)].sum())


def _expanded_size(array: Any) -> int:
    """About the bytes of an array in which every repeated value is written out."""
    arrow = library()
    size = _VALUE * len(array)
    if isinstance(array, arrow.DictionaryArray):
        if "string" not in str(array.type.value_type) and "binary" not in str(array.type.value_type):
            return size
        compute = library("pyarrow.compute")
        return size + int(compute.binary_length(array.dictionary).take(array.indices).sum().as_py() or 0)
    if isinstance(array, arrow.StructArray):
        return size + sum(map(_expanded_size, array.flatten()))
    return size + int(_expanded_size(array.values) if hasattr(array, "values") else array.nbytes)
