"""The ledger on disk: JSON Lines that are only ever added to, each with its own version."""

import contextlib
import json
import os
import sys
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import BinaryIO, Self

from goldline.errors import InputError
from goldline.files import all_or_none, write_file
from goldline.frozen import frozen
from goldline.overwrites import claim, protect
from goldline.records import restore
from goldline.report import plain
from goldline.version import VERSION

FORMAT_VERSION = 1
PLACE = Path(".goldline", "ledger.jsonl")
_OPENING = b'{"version":'


@frozen
class Output:
    """One output that was scored. It was seen before if any of its ``hashes`` was."""

    name: str
    hashes: tuple[str, ...]


@frozen
class Entry:
    """``event`` is 'init', 'seal', 'use' or 'sent', and ``test`` the hash of a test set's content.

    ``twins`` are other parts of a split that happen to have the same content, as files of labels can.
    """

    event: str
    time: str = ""
    test: str = ""
    file: str = ""
    sha256: str = ""
    answers: tuple[str, ...] = ()
    twins: tuple[str, ...] = ()
    command: str = ""
    outputs: tuple[Output, ...] = ()
    host: str = ""


@frozen
class Ledger:
    root: Path

    @classmethod
    def find(cls) -> Self | None:
        """The nearest ledger, from the working folder upward."""
        try:
            here = Path.cwd()
        except OSError:
            return None
        found = next((cls(up) for up in (here, *here.parents) if os.path.isfile(up / PLACE)), None)  # noqa: PTH113
        if found is not None:
            protect(found.path, found.path.with_name(".gitattributes"))
        return found

    @classmethod
    def create(cls, root: Path) -> Self:
        ledger = cls(root)
        attributes = ledger.path.with_name(".gitattributes")
        claim(ledger.path, attributes)
        with all_or_none([attributes, ledger.path]):
            ledger.path.parent.mkdir(exist_ok=True)
            if not attributes.exists():  # With this, git joins the lines of two branches without a conflict.
                write_file(attributes, f"{PLACE.name} merge=union text eol=lf\n")
            ledger.add(Entry("init"))
        return ledger

    @property
    def path(self) -> Path:
        return self.root / PLACE

    def name_of(self, path: Path) -> str:
        """A path that means the same in every copy of the project."""
        whole = Path(os.path.abspath(path))  # noqa: PTH100 - a link keeps its name
        return whole.relative_to(self.root).as_posix() if whole.is_relative_to(self.root) else whole.name

    def read(self) -> tuple[list[Entry], list[int]]:
        """The entries, and the numbers of the lines that are damaged."""
        with self.path.open("rb") as stream, _locked(stream, writing=False):
            return self._parse(stream.read())

    def add(self, entry: Entry) -> list[Entry]:
        """Append an entry, and return those that stand before it."""
        fields = plain(entry) | {"time": datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")}
        line = json.dumps(
            {"version": FORMAT_VERSION} | {key: value for key, value in fields.items() if value}
        )
        with self.path.open("ab+", buffering=0) as stream, _locked(stream, writing=True):
            stream.seek(0)
            data = stream.read()
            earlier, _ = self._parse(data)
            torn = data and not data.endswith(b"\n")
            rest = (b"\n" if torn else b"") + line.encode() + b"\n"
            try:
                while rest:
                    rest = rest[stream.write(rest) :]
            except OSError:
                stream.truncate(len(data))  # A full disk may have taken half of the line.
                raise
            os.fsync(stream.fileno())
        return earlier

    def _parse(self, data: bytes) -> tuple[list[Entry], list[int]]:
        entries, damaged = [], []
        for number, line in enumerate(data.removeprefix(b"\xef\xbb\xbf").split(b"\n"), 1):
            if not line.strip():
                continue
            if (entry := self._entry(line, number)) is not None:
                entries.append(entry)
                continue
            damaged.append(number)
            # Files joined by hand can leave a whole entry behind a torn one.
            pieces = (self._entry(_OPENING + piece, number) for piece in line.split(_OPENING)[1:])
            entries.extend(filter(None, pieces))
        return entries, damaged

    def _entry(self, line: bytes, number: int) -> Entry | None:
        try:
            fields = json.loads(line)
        except (ValueError, RecursionError):
            return None
        version = fields.get("version") if isinstance(fields, dict) else None
        if isinstance(version, int) and version > FORMAT_VERSION:
            raise InputError(
                f"This ledger entry has format version {version}, and goldline {VERSION} reads "
                f"versions up to {FORMAT_VERSION}.",
                "Upgrade goldline to use this ledger.",
                file=str(self.path),
                line=number,
            )
        try:
            return restore(Entry, fields, "entry") if version == FORMAT_VERSION else None
        except InputError:
            return None


@contextlib.contextmanager
def _locked(stream: BinaryIO, *, writing: bool) -> Iterator[None]:
    """Wait for other writers. Where a file system has no locks, each entry is still one appending write."""
    if sys.platform == "win32":
        import msvcrt

        stream.seek(0)
        msvcrt.locking(stream.fileno(), msvcrt.LK_LOCK, 1)
        try:
            yield
        finally:
            stream.seek(0)
            msvcrt.locking(stream.fileno(), msvcrt.LK_UNLCK, 1)
    else:
        import fcntl

        with contextlib.suppress(OSError):
            fcntl.flock(stream, fcntl.LOCK_EX if writing else fcntl.LOCK_SH)
        yield  # Closing the file unlocks it.
