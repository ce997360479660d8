"""Writes a new campaign's folder, whole or not at all."""

import base64
import json
import secrets
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from goldline import overwrites
from goldline.campaigns import store, wording
from goldline.campaigns.material import Assignment, Item, Output, Settings
from goldline.errors import InputError, quoted
from goldline.files import all_or_none
from goldline.progress import step
from goldline.report import plain

_SCHEMA = Path(__file__).with_name("schema.sql")


def check_vacant(folder: Path) -> None:
    if (folder / store.FILE_NAME).exists():
        cause = "A campaign exists here already, and is never overwritten."
    elif folder.exists() and not folder.is_dir():
        cause = "This is a file, and a campaign needs a folder."
    elif folder.exists() and any(folder.iterdir()):
        cause = "This folder isn't empty."
    else:
        return
    raise InputError(cause, "Name a new folder.", file=str(folder))


def write_campaign(
    folder: Path, settings: Settings, wording_text: str, items: Sequence[Item], work: Sequence[Assignment]
) -> None:
    check_vacant(folder)
    with all_or_none([folder]):
        folder.mkdir(parents=True, exist_ok=True)
        _write_files(folder, settings, wording_text, items, work)


def _write_files(
    folder: Path, settings: Settings, wording_text: str, items: Sequence[Item], work: Sequence[Assignment]
) -> None:
    overwrites.claim(folder / wording.FILE_NAME, folder / store.FILE_NAME)
    claim, draft = folder / wording.FILE_NAME, folder / f"{store.FILE_NAME}.draft"
    # Creating this file can succeed only once, so of two commands racing for a folder one fails.
    stream = claim.open("xb")
    try:
        with stream:
            stream.write(wording_text.encode())
        draft.touch(mode=0o600)  # It holds the judges' links.
        with store.store_errors(draft), closing(sqlite3.connect(draft)) as connection:
            _fill(connection, settings, items, work)
        draft.replace(folder / store.FILE_NAME)
    except BaseException:
        draft.unlink(missing_ok=True)
        claim.unlink()
        raise


def _fill(
    connection: sqlite3.Connection, settings: Settings, items: Sequence[Item], work: Sequence[Assignment]
) -> None:
    # 64 MiB: with less, a large campaign's indexes are written out and read back again and again.
    connection.execute("PRAGMA cache_size = -65536")
    connection.executescript(
        f"BEGIN; PRAGMA application_id = {store.APPLICATION_ID}; "
        f"PRAGMA user_version = {store.FORMAT_VERSION};\n{_SCHEMA.read_text('utf-8')}"
    )
    connection.execute("INSERT INTO campaign VALUES (?)", [json.dumps(plain(settings))])
    rows = _Rows(connection, items)
    with step("Writing the campaign", len(work)) as advance:
        for judge, assignment in enumerate(work, 1):
            rows.add_judge(judge, assignment)
            advance(1)
    connection.commit()


class _Rows:
    """Inserts items and judges, and each output when it is first needed."""

    def __init__(self, connection: sqlite3.Connection, items: Sequence[Item]) -> None:
        self._connection = connection
        self._items = {item: number for number, item in enumerate(items, 1)}
        self._outputs: dict[tuple[Item, Output], int] = {}
        for item, number in self._items.items():
            self._insert("items", number, item.name, item.source, item.reference, item.doc)

    def add_judge(self, judge: int, assignment: Assignment) -> None:
        self._insert("judges", judge, assignment.judge, _secret(), _secret())
        for position, screen in enumerate(assignment.screens, 1):
            first, *others = (self._output(screen.item, output) for output in screen.outputs)
            second = others[0] if others else None
            self._insert("screens", judge, position, screen.criterion, first, second, screen.check)
        for tie in assignment.ties:
            self._insert("ties", judge, self._output(tie.item, tie.output), tie.after)

    def _output(self, item: Item, output: Output) -> int:
        if (item, output) not in self._outputs:
            original = self._output(item, output.original) if output.original else None
            number = self._outputs[item, output] = len(self._outputs) + 1
            self._insert(
                "outputs", number, self._items[item], output.text, json.dumps(output.systems), original
            )
        return self._outputs[item, output]

    def _insert(self, table: str, *values: object) -> None:
        try:
            self._connection.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(values))})", values)
        except UnicodeEncodeError as error:
            raise InputError(
                f"The text {quoted(error.object)} holds half of a surrogate pair, which is no character.",
                "Correct it where it was written.",
            ) from None


def _secret() -> str:
    """128 random bits, never from the seed, in letters and digits that no chat app takes for markup."""
    return base64.b32encode(secrets.token_bytes(16)).decode().rstrip("=").lower()
