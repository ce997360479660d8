"""Reads gzip with zlib-ng, in long calls that leave the GIL to the threads which search the text.

zlib-ng's own file class isn't used, because it loses the text just before any damage.
"""

import io
from collections.abc import Iterator
from typing import Any, BinaryIO

from zlib_ng import zlib_ng

_GZIP, _INPUT, _OUTPUT = 31, 1 << 17, 1 << 20


class GzipReader(io.BufferedIOBase):
    def __init__(self, stream: BinaryIO) -> None:
        self._pieces, self._piece = filter(None, _inflated(stream)), io.BytesIO()

    def read1(self, size: int = -1) -> bytes:
        if not (data := self._piece.read(size)):
            self._piece = io.BytesIO(next(self._pieces, b""))
        return data or self._piece.read(size)


def _inflated(stream: BinaryIO) -> Iterator[bytes]:
    """The content of each of a file's members, which zeros may follow."""
    data = b""
    while data or (data := stream.read(_INPUT)):
        if not (data := data.lstrip(b"\0")):
            continue
        inflater: Any = zlib_ng.decompressobj(_GZIP)
        while not inflater.eof:
            data, before = data or stream.read(_INPUT), inflater.copy()
            try:
                piece = inflater.decompress(data, _OUTPUT)
            except zlib_ng.error:  # type: ignore[misc]
                yield from _up_to_damage(before, data)
                raise
            if not (piece or data or inflater.eof):
                raise EOFError
            yield piece
            data = inflater.unused_data if inflater.eof else inflater.unconsumed_tail


def _up_to_damage(inflater: Any, data: bytes) -> Iterator[bytes]:
    """A call that fails returns nothing, so it is repeated a byte at a time."""
    return (inflater.decompress(data[at : at + 1]) for at in range(len(data)))
