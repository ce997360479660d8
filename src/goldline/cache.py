"""An SQLite cache of model outputs, shared by later and parallel runs."""

import hashlib
import json
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Self

from goldline.files import cache_folder
from goldline.report import Notices

#: Part of every file's name, so that releases with other layouts never open each other's files.
VERSION = 1
_WAIT_SECONDS = 30
_CHECKSUM_BYTES = 8


def digest(*parts: object) -> bytes:
    """A hash of plain JSON values."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).digest()


class Cache:
    """A key-value store for one model. ``identity`` must hash everything but the key that affects a value.

    Each value is stored with a checksum of the identity, the key and the value, so a damaged or renamed file
    gives misses and never wrong values. If the cache can't be used, the run goes on with a warning.
    """

    def __init__(self, kind: str, identity: bytes, notices: Notices) -> None:
        self.path: Path = cache_folder() / kind / f"{identity.hex()[:32]}-v{VERSION}.sqlite"
        self._identity, self._notices = identity, notices
        self._database: sqlite3.Connection | None = None

    def __enter__(self) -> Self:
        with self._disabled_on_error():
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._database = sqlite3.connect(self.path, timeout=_WAIT_SECONDS)
            self._database.execute("CREATE TABLE IF NOT EXISTS entries (key BLOB PRIMARY KEY, value BLOB)")
        return self

    def __exit__(self, *_: object) -> None:
        if self._database is not None:
            self._database.close()
            self._database = None

    def get(self, keys: Iterable[bytes]) -> dict[bytes, bytes]:
        """The values of those keys that have one."""
        found: dict[bytes, bytes] = {}
        if self._database is None:
            return found
        with self._disabled_on_error():
            for key in keys:
                rows = self._database.execute("SELECT value FROM entries WHERE key = ?", (key,)).fetchall()
                stored = rows[0][0] if rows and isinstance(rows[0][0], bytes) else b""
                if stored and stored == self._with_checksum(key, stored[_CHECKSUM_BYTES:]):
                    found[key] = stored[_CHECKSUM_BYTES:]
        return found

    def put(self, values: Mapping[bytes, bytes]) -> None:
        """Store these at once, in one transaction."""
        if self._database is not None:
            rows = [(key, self._with_checksum(key, value)) for key, value in values.items()]
            with self._disabled_on_error(), self._database:
                self._database.executemany("INSERT OR REPLACE INTO entries VALUES (?, ?)", rows)

    @property
    def working(self) -> bool:
        return self._database is not None

    def _with_checksum(self, key: bytes, value: bytes) -> bytes:
        return hashlib.sha256(self._identity + key + value).digest()[:_CHECKSUM_BYTES] + value

    @contextmanager
    def _disabled_on_error(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error) as error:
            self.__exit__()
            self._notices.add(
                "cache-unusable",
                f"The cache {self.path} can't be used ({getattr(error, 'strerror', None) or error}), so "
                "this run's work isn't kept for the next. Remove the file, or check its folder.",
            )
