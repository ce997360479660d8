"""A corpus file's bytes, piece by piece: packing, encoding and line ends, undone and redone."""

import codecs
import zlib
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import BinaryIO

from goldline.datasets.leaks.blocks import BLOCK
from goldline.errors import InputError
from goldline.formats.text_file import TextFile
from goldline.frozen import frozen

_MAGIC = {b"\x1f\x8b": "gzip", b"\x28\xb5\x2f\xfd": "zstd", b"\x50\x2a\x4d\x18": "zstd"}
PACKINGS = {".gz": "gzip", ".zst": "zstd", ".zstd": "zstd"}
_GZIP_WINDOW = 31
# Zstandard can't be told to stop at a given output, and may give 32,000 bytes for one.
_ZSTD_SIP = 2048
_SWAP_LINE_ENDS = bytes.maketrans(b"\r\n", b"\n\r")


@frozen
class Coding:
    """How text was saved: its byte order mark, its encoding, and whether CR alone ends a line."""

    mark: bytes = b""
    encoding: str = "utf-8"
    carriage_returns: bool = False

    @property
    def is_plain(self) -> bool:
        return self.encoding == "utf-8" and not self.carriage_returns


def coding_of(head: bytes, encoding: str | None) -> Coding:
    mark, name = TextFile("", head, encoding).codec
    name = codecs.lookup(name).name
    text = head.decode(name, "replace")
    return Coding(mark, name, "\n" not in text and "\r" in text[:-1])


def packing_of(head: bytes) -> str | None:
    return next((packing for magic, packing in _MAGIC.items() if head.startswith(magic)), None)


def pieces_of(stream: BinaryIO, size: int = BLOCK) -> Iterator[bytes]:
    return iter(partial(stream.read, size), b"")


def lines_between(stream: BinaryIO, start: int, end: int) -> Iterator[bytes]:
    """The lines that begin in a range of bytes, so that adjoining ranges share out all of them."""
    at = stream.seek(max(0, start - 1))
    while start and at < end and (piece := stream.readline(BLOCK)):
        at += len(piece)
        if piece.endswith(b"\n"):
            break
    piece = b"\n"
    while at < end and (piece := stream.read(min(BLOCK, end - at))):
        at += len(piece)
        yield piece
    while not piece.endswith(b"\n") and (piece := stream.readline(BLOCK)):
        yield piece


def unpacked(pieces: Iterable[bytes], packing: str | None, size: int = BLOCK) -> Iterator[bytes]:
    """Damage raises ``InputError``, after all that comes before it has been given."""
    if packing is None:
        yield from pieces
        return
    held = bytearray()
    try:
        for piece in _gunzip(pieces) if packing == "gzip" else _unzstd(pieces):
            for start in range(0, len(piece), size):
                held += piece[start : start + size]
                if len(held) >= size:
                    yield bytes(held)
                    held.clear()
    except InputError:
        yield bytes(held)
        raise
    yield bytes(held)


def _damaged(packing: str, reason: object) -> InputError:
    return InputError(f"The {packing} data is damaged ({reason}).", "Pack or copy the file again.")


def _gunzip(pieces: Iterable[bytes]) -> Iterator[bytes]:
    member = zlib.decompressobj(_GZIP_WINDOW)
    try:
        for piece in pieces:
            while piece := piece.lstrip(b"\0") if member.eof else piece:  # Tapes pad with zeros.
                if member.eof:
                    member = zlib.decompressobj(_GZIP_WINDOW)
                yield member.decompress(piece, BLOCK)
                piece = member.unused_data if member.eof else member.unconsumed_tail
        yield member.flush()
    except zlib.error as error:
        raise _damaged("gzip", str(error).rpartition(": ")[2]) from None
    if not member.eof:
        raise _damaged("gzip", "it ends too soon")


def _unzstd(pieces: Iterable[bytes]) -> Iterator[bytes]:
    """Frame by frame, since the library's stream reader takes a cut-off file for a whole one."""
    import zstandard

    unpacker = zstandard.ZstdDecompressor(max_window_size=1 << 31)
    frame = unpacker.decompressobj()
    try:
        for sip in (piece[at : at + _ZSTD_SIP] for piece in pieces for at in range(0, len(piece), _ZSTD_SIP)):
            while sip:
                if frame.eof:
                    frame = unpacker.decompressobj()
                yield frame.decompress(sip)
                sip = frame.unused_data
    except zstandard.ZstdError as error:
        raise _damaged("zstd", str(error).rpartition(": ")[2]) from None
    if not frame.eof:
        raise _damaged("zstd", "it ends too soon")


def packed(pieces: Iterable[bytes], packing: str | None) -> Iterator[bytes]:
    if packing is None:
        yield from pieces
        return
    import zstandard

    packer = (
        zlib.compressobj(wbits=_GZIP_WINDOW)
        if packing == "gzip"
        else zstandard.ZstdCompressor(write_checksum=True).compressobj()
    )
    yield from map(packer.compress, pieces)
    yield packer.flush()


def decoded(pieces: Iterable[bytes], coding: Coding) -> Iterator[bytes]:
    """A file's text as UTF-8 with line feeds, without the byte order mark."""
    pieces = (piece if at else piece.removeprefix(coding.mark) for at, piece in enumerate(pieces))
    return _converted(pieces, coding, coding.encoding, "utf-8", before=False)


def encoded(pieces: Iterable[bytes], coding: Coding) -> Iterator[bytes]:
    """The inverse of ``decoded``."""
    yield coding.mark
    yield from _converted(pieces, coding, "utf-8", coding.encoding, before=True)


def _converted(
    pieces: Iterable[bytes], coding: Coding, old: str, new: str, *, before: bool
) -> Iterator[bytes]:
    def swap(piece: bytes) -> bytes:
        return piece.translate(_SWAP_LINE_ENDS)

    if coding.carriage_returns and before:
        pieces = map(swap, pieces)
    if old != new:
        pieces = codecs.iterencode(codecs.iterdecode(pieces, old), new)
    try:
        yield from map(swap, pieces) if coding.carriage_returns and not before else pieces
    except UnicodeError:
        raise InputError(f"The text isn't valid {coding.encoding}.", "Check --encoding.") from None


def until_damage(pieces: Iterable[bytes], note: Callable[[InputError], None]) -> Iterator[bytes]:
    """End at damage as if the file ended there, so that what came before is still searched."""
    try:
        yield from pieces
    except InputError as error:
        note(error)
