"""A campaign's SQLite file: opening it, reading it, and saving answers."""

import json
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from goldline.errors import InputError
from goldline.frozen import frozen
from goldline.human.campaigns import wording
from goldline.human.campaigns.model import CampaignSettings, Check
from goldline.overwrites import protect
from goldline.records import restore
from goldline.version import VERSION

FILE_NAME = "campaign.sqlite"
FORMAT_VERSION = 1
APPLICATION_ID = int.from_bytes(b"gold")

_LOCK_WAIT_SECONDS = 30

_DONE = "(SELECT coalesce(max(position), 0) FROM answers WHERE judge = judges.id)"

_JUDGES = f"""
SELECT id, name, token, form_key, {_DONE}, (SELECT max(position) FROM screens WHERE judge = judges.id)
FROM judges"""

_QUESTION = """
SELECT criterion, source, reference, a.text, b.text, value
FROM screens
JOIN outputs a ON a.id = first
LEFT JOIN outputs b ON b.id = second
JOIN items ON items.id = a.item
LEFT JOIN answers USING (judge, position)
WHERE judge = ? AND position = ?"""

_SAVE = """
INSERT INTO answers VALUES (?, ?, ?, ?)
ON CONFLICT (judge, position) DO UPDATE SET value = excluded.value WHERE value != excluded.value"""

_ANSWERS = """
SELECT judges.name, items.name, doc, criterion, first, second, attention, value, first_saved
FROM answers
JOIN screens USING (judge, position)
JOIN judges ON judges.id = judge
JOIN outputs ON outputs.id = first
JOIN items ON items.id = item
ORDER BY judge, position"""

_TIES = f"""
SELECT items.name, doc, systems
FROM ties
JOIN judges ON judges.id = judge
JOIN outputs ON outputs.id = output
JOIN items ON items.id = item
WHERE due <= {_DONE}
GROUP BY output
ORDER BY item, output"""

_JUDGES_OF_ITEMS = """
SELECT count(DISTINCT judge)
FROM (SELECT judge, first AS output FROM screens UNION ALL SELECT judge, output FROM ties)
JOIN outputs ON outputs.id = output
GROUP BY item"""


class StoreError(InputError):
    """The store can't be read or written."""


@frozen
class Judge:
    """A person who rates outputs, and how many of their ``total`` screens are ``done``.

    ``token`` is the secret in the judge's link. ``form_key`` is a second secret, against forged requests.
    """

    id: int
    name: str
    token: str
    form_key: str
    done: int
    total: int

    @property
    def path(self) -> str:
        return f"/j/{self.token}"


@frozen
class Question:
    """The content of a screen, as the judge may see it. It holds no system's name."""

    criterion: str
    source: str
    reference: str | None
    texts: tuple[str, ...]
    answer: int | None


@frozen
class RatedOutput:
    """An output that was rated. A degraded copy has the ``id`` and the ``systems`` of its original."""

    id: int
    systems: tuple[str, ...]
    degraded: bool


@frozen
class Answer:
    """A judge's answer to one screen. ``first_saved`` is a Unix time, which a correction doesn't change."""

    judge: str
    item: str
    doc: str | None
    criterion: str
    outputs: tuple[RatedOutput, ...]
    check: Check | None
    value: int
    first_saved: float


@frozen
class DueTie:
    """An automatic tie between systems with the same output, on an item that a judge has reached."""

    item: str
    doc: str | None
    systems: tuple[str, ...]


class Store:
    """An open campaign database. Threads may share it, since a lock guards its one connection."""

    def __init__(self, path: Path, connection: sqlite3.Connection) -> None:
        self.path = path
        self._connection = connection
        self._lock = threading.RLock()
        self._check_format()
        # The default rollback journal, not WAL: it works on network drives, and at rest the one
        # file holds everything. EXTRA also syncs the journal's removal, which is the commit.
        for pragma in ("synchronous = EXTRA", "fullfsync = ON", "foreign_keys = ON"):
            self._run(f"PRAGMA {pragma}")
        self.settings = self._read_settings()

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """A read transaction, in which all reads see the same state while a server saves answers."""
        with self._lock:
            self._run("BEGIN")
            try:
                yield
            finally:
                self._connection.rollback()

    def judges(self) -> list[Judge]:
        return [Judge(*row) for row in self._run(f"{_JUDGES} ORDER BY id")]

    def judge(self, token: str) -> Judge | None:
        rows = self._run(f"{_JUDGES} WHERE token = ?", token)
        return Judge(*rows[0]) if rows else None

    def question(self, judge: Judge, position: int) -> Question:
        [(criterion, source, reference, *texts, answer)] = self._run(_QUESTION, judge.id, position)
        shown = tuple(text for text in texts if text is not None)
        return Question(criterion, source, reference, shown, answer)

    def save(self, judge: Judge, position: int, value: int) -> None:
        """Save an answer, replacing any earlier one to the same screen. Returns once it is on disk."""
        self._run(_SAVE, judge.id, position, value, time.time())

    def answers(self) -> list[Answer]:
        """All answers, ordered by judge and then by screen."""
        outputs = {
            output: RatedOutput(original or output, tuple(json.loads(systems)), original is not None)
            for output, systems, original in self._run("SELECT id, systems, original FROM outputs")
        }
        return [
            Answer(judge, item, doc, criterion, tuple(outputs[at] for at in (first, second) if at), *rest)
            for judge, item, doc, criterion, first, second, *rest in self._run(_ANSWERS)
        ]

    def ties(self) -> list[DueTie]:
        """The ties that count so far. Each is listed once, however many judges have its item."""
        return [DueTie(item, doc, tuple(json.loads(systems))) for item, doc, systems in self._run(_TIES)]

    def judges_of_items(self) -> list[int]:
        """The number of judges that each item is assigned to."""
        return [count for (count,) in self._run(_JUDGES_OF_ITEMS)]

    def checks_planned(self) -> int:
        return int(self._run("SELECT count(attention) FROM screens")[0][0])

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    def _run(self, statement: str, *values: object) -> list[Any]:
        with self._lock, store_errors(self.path):
            return self._connection.execute(statement, values).fetchall()

    def _check_format(self) -> None:
        [(application,)], [(version,)] = self._run("PRAGMA application_id"), self._run("PRAGMA user_version")
        if application != APPLICATION_ID:
            raise StoreError("This isn't a goldline campaign.", "Check the path.", file=str(self.path))
        if version != FORMAT_VERSION:
            raise StoreError(
                f"The campaign has format version {version}, and goldline {VERSION} reads version "
                f"{FORMAT_VERSION}.",
                "Upgrade goldline to open it.",
                file=str(self.path),
            )

    def _read_settings(self) -> CampaignSettings:
        try:
            [(text,)] = self._run("SELECT settings FROM campaign")
            return restore(CampaignSettings, json.loads(text), "settings")
        except StoreError:
            raise
        except ValueError as error:
            raise StoreError(
                "The campaign's settings are damaged.", "Restore the file from a copy.", file=str(self.path)
            ) from error


@contextmanager
def open_store(folder: Path) -> Iterator[Store]:
    path = folder / FILE_NAME
    if not path.is_file():
        raise InputError(
            f"There is no campaign here: it would be a folder that holds {FILE_NAME}.",
            "Check the path, or make one with `goldline rate create`.",
            file=str(folder),
        )
    protect(path, folder / wording.FILE_NAME)
    with store_errors(path):
        connection = sqlite3.connect(path, _LOCK_WAIT_SECONDS, isolation_level=None, check_same_thread=False)
    try:
        store = Store(path, connection)
    except BaseException:
        connection.close()
        raise
    try:
        yield store
    finally:
        store.close()


@contextmanager
def store_errors(path: Path) -> Iterator[None]:
    """Turn SQLite's errors into a ``StoreError`` that names the file."""
    try:
        yield
    except sqlite3.Error as error:
        raise StoreError(
            f"The campaign can't be used: {error}.",
            "Check the free space and the folder's permissions; if the file is damaged, restore a copy.",
            file=str(path),
        ) from error
