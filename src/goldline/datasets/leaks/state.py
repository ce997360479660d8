"""All that a scan has found so far, saved now and then so that an interrupted one can go on."""

import hashlib
import json
import threading
import time
import unicodedata
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from goldline.datasets.leaks.corpus import Shard
from goldline.datasets.leaks.index import Index
from goldline.datasets.leaks.scan import ScanStep, Status
from goldline.datasets.leaks.search import Finding, merge_into
from goldline.errors import InputError
from goldline.files import cache_folder, check_output, write_file
from goldline.frozen import frozen
from goldline.overwrites import claim
from goldline.records import restore
from goldline.report import Notices, to_json
from goldline.version import VERSION

FORMAT, FORMAT_VERSION = "goldline-scan", 1
#: Seconds between saves. A scan that ends sooner writes nothing.
INTERVAL = 5.0


@frozen
class _Saved:
    statuses: tuple[Status, ...]
    findings: Mapping[str, Finding]


class ScanState:
    """Takes steps from any thread. Without a ``path``, the file lies in the user's cache folder."""

    def __init__(self, index: Index, shards: Sequence[Shard], path: Path | None, notices: Notices) -> None:
        self.statuses = [Status()] * len(shards)
        self.findings: dict[int, Finding] = {}
        self._notices, self._lock = notices, threading.Lock()
        self._due = time.monotonic() + INTERVAL
        scan = _digest(
            [list(index.texts), index.threshold, sorted({str(shard.file.path) for shard in shards})]
        )
        self._fingerprint = _digest([scan, VERSION, unicodedata.unidata_version, *map(_identity, shards)])
        self._is_named = path is not None
        self.path = path or cache_folder() / f"scan-{scan[:24]}.json"
        if self._is_named:
            check_output(self.path)
            claim(self.path)
        self._load(sum(shard.size for shard in shards))

    def add(self, step: ScanStep) -> int:
        """Take in a step, and return the bytes by which it advanced."""
        with self._lock:
            gained = step.status.position - self.statuses[step.shard].position
            merge_into(self.findings, step.findings)
            self.statuses[step.shard] = step.status
            if time.monotonic() >= self._due:
                self._write()
        return gained

    def save(self) -> None:
        with self._lock:
            if any(status.rows for status in self.statuses):
                self._write()

    def discard(self) -> None:
        with suppress(OSError):  # What is left is a valid state, and does no harm.
            self.path.unlink()

    def _write(self) -> None:
        began = time.monotonic()
        saved = {"format": FORMAT, "version": FORMAT_VERSION, "fingerprint": self._fingerprint}
        try:
            self.path.parent.mkdir(0o700, parents=True, exist_ok=True)
            write_file(
                self.path, json.dumps(saved | to_json({"statuses": self.statuses, "findings": self.findings}))
            )
        except (InputError, OSError):
            self._notices.add(
                "state-not-saved",
                f"The scan's state couldn't be written to {self.path}. Name another place with --state.",
            )
        # Saving a large state must stay a small part of the work.
        self._due = time.monotonic() + max(INTERVAL, 50 * (time.monotonic() - began))

    def _load(self, size: int) -> None:
        try:
            data = json.loads(self.path.read_bytes())
        except OSError:
            return
        except (ValueError, RecursionError):
            data = None
        if not isinstance(data, dict) or data.get("format") != FORMAT:
            if self._is_named:
                raise InputError(
                    "This isn't the saved state of a scan.",
                    "Name a new file for --state.",
                    file=str(self.path),
                )
            return
        if (data.get("version"), data.get("fingerprint")) != (FORMAT_VERSION, self._fingerprint):
            self._notices.add(
                "scan-restarted",
                "The files, the options or goldline have changed since the scan was interrupted, "
                "so it started again from the beginning.",
            )
            return
        saved = restore(_Saved, data, str(self.path))
        self.statuses = list(saved.statuses)
        self.findings = {int(key): finding for key, finding in saved.findings.items()}
        share = sum(status.position for status in self.statuses) / max(1, size)
        self._notices.add(
            "scan-resumed", f"An interrupted scan of the same files was resumed at {share:.0%}."
        )


def _identity(shard: Shard) -> str:
    """Without the name as typed, so that a scan also resumes from another working folder."""
    return repr(replace(shard, file=replace(shard.file, name="", inner=Path())))


def _digest(values: Sequence[object]) -> str:
    return hashlib.sha256(json.dumps(values).encode()).hexdigest()
