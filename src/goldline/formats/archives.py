"""Reads the members of a tar archive one after another, without seeking and without writing anything."""

import io
import tarfile
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import PurePosixPath
from typing import Any, BinaryIO, Self, cast

from goldline.errors import InputError
from goldline.formats.streams import BLOCK

#: Bytes that tarfile holds at a time. It copies them for every read, so more would slow small members.
_BUFFER = 1 << 16
_EXTENDED = (tarfile.XHDTYPE, tarfile.XGLTYPE, tarfile.SOLARIS_XHDTYPE, b"L", b"K")


class _Pieces(io.RawIOBase):
    def __init__(self, pieces: Iterable[bytes]) -> None:
        self._pieces, self._rest, self._position = filter(None, pieces), memoryview(b""), 0

    def readable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def readinto(self, buffer: Any) -> int:
        rest = self._rest or memoryview(next(self._pieces, b""))
        size = min(len(buffer), len(rest))
        buffer[:size], self._rest = rest[:size], rest[size:]
        self._position += size
        return size


def stream_of(pieces: Iterable[bytes]) -> BinaryIO:
    """The pieces as a stream that can't seek. A read ends with its piece, so none is lost to later damage."""
    return cast("BinaryIO", _Pieces(pieces))


def _damaged(reason: object) -> InputError:
    return InputError(f"The tar archive is damaged ({reason}).", "Pack or copy the file again.")


class _Header(tarfile.TarInfo):
    """Raises at a damaged header, which tarfile would take for the archive's end."""

    @classmethod
    def fromtarfile(cls, archive: Any) -> Self:
        block = archive.fileobj.read(tarfile.BLOCKSIZE)
        if not block.strip(b"\0"):
            if not block and not archive.closing_seen:
                raise _damaged("it ends too soon")
            archive.closing_seen = True
        else:
            archive.closing_seen = False
            try:
                header = tarfile.TarInfo.frombuf(block, archive.encoding, archive.errors)
            except tarfile.HeaderError as error:
                raise _damaged(error) from None
            if header.size < 0 or (header.type in _EXTENDED and header.size > BLOCK):
                raise _damaged("a header has an impossible size")
        archive.fileobj.unread(block)
        return super().fromtarfile(archive)


class _Forward:
    """What tarfile needs of a file, for a stream: it seeks only forward, and can take one block back."""

    def __init__(self, pieces: Iterable[bytes]) -> None:
        self._stream = io.BufferedReader(_Pieces(pieces), _BUFFER)
        self._held, self._position = b"", 0

    def read(self, size: int) -> bytes:
        data, self._held = self._held[:size], self._held[size:]
        data += self._stream.read(size - len(data))
        self._position += len(data)
        return data

    def unread(self, block: bytes) -> None:
        self._held, self._position = block, self._position - len(block)

    def tell(self) -> int:
        return self._position

    def seekable(self) -> bool:
        return True

    def seek(self, position: int) -> None:
        if position < self._position:
            raise _damaged("its members overlap")
        while self._position < position and self.read(min(BLOCK, position - self._position)):
            pass


class _Archive(tarfile.TarFile):
    tarinfo = _Header
    #: Whether the last block was one of the zero blocks that close an archive.
    closing_seen = False


def tar_members(pieces: Iterable[bytes]) -> Iterator[tuple[str, int, Iterator[bytes]]]:
    """Each file's name, size and content, which must be read before the next. Hidden ones are left out."""
    try:
        # Zero blocks are skipped, so that archives which were joined with cat are read to their end.
        with _Archive(fileobj=cast("Any", _Forward(pieces)), ignore_zeros=True, errors="replace") as archive:
            while (member := archive.next()) is not None:
                cast("Any", archive).members.clear()  # Memory must not grow with the archive.
                path = PurePosixPath(member.name.lstrip("/"))
                if member.isfile() and not any(part[0] == "." and part != ".." for part in path.parts):
                    yield str(path), member.size, _content(archive.extractfile(member))
    except (tarfile.TarError, ValueError, RecursionError) as error:
        raise error if isinstance(error, InputError) else _damaged(error) from None


def _content(stream: Any) -> Iterator[bytes]:
    try:
        yield from iter(partial(stream.read, _BUFFER), b"")
    except tarfile.TarError as error:
        raise _damaged(error) from None
