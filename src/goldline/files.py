"""Writes files atomically, and cleans up after a failure or Ctrl-C, so that nothing is left half written."""

import os
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from goldline.errors import InputError

#: The temporary files being written, on any thread, and the path that each will get.
_drafts: dict[Path, Path] = {}

#: Whether any ``cleanup_guard`` is open. It is a byte, because the watchdog reads it without the GIL.
cleanup_pending = bytearray(1)
_guards: set[object] = set()
_guards_lock = threading.Lock()


@contextmanager
def cleanup_guard() -> Iterator[None]:
    """Mark a block that cleans up as it is left, so that after Ctrl-C the command line waits for it.

    It can also be used as a decorator.
    """
    guard = object()
    try:
        with _guards_lock:
            _guards.add(guard)
            cleanup_pending[0] = 1
        yield
    finally:
        with _guards_lock:
            _guards.discard(guard)
            cleanup_pending[0] = bool(_guards)


def check_output(path: Path) -> None:
    """Refuse a path that can't be written: a folder, or a file in a folder that doesn't exist."""
    if path.is_dir():
        raise InputError("This is a folder.", "Give the name of a file to write.", file=str(path))
    if not path.parent.is_dir():
        raise InputError(f"The folder {path.parent} doesn't exist.", "Create it first.", file=str(path))


@contextmanager
def atomic(path: Path, *, overwrite: bool = True) -> Iterator[BinaryIO]:
    """A stream whose content appears at ``path`` whole, or not at all."""
    check_output(path)
    if path.exists() and not path.is_file():  # A pipe or a device can't be replaced, only written to.
        with _as_input_errors(path), path.open("wb") as stream:
            yield stream
        return
    if not overwrite and path.exists():
        raise InputError("This file exists already.", "Choose another name, or remove it.", file=str(path))
    target = path.resolve()
    draft = target.with_name(f".goldline-{os.urandom(6).hex()}.tmp")
    with cleanup_guard(), _as_input_errors(path):
        try:
            _drafts[draft] = target
            with draft.open("xb") as stream:
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            if target.exists():
                draft.chmod(target.stat().st_mode)
            draft.replace(target)
        finally:
            _remove(draft)
            _drafts.pop(draft, None)


@contextmanager
def all_or_none(paths: Iterable[Path]) -> Iterator[None]:
    """If the block fails, remove those of ``paths`` and of their parent folders that it created.

    A folder that holds anything else stays.
    """
    named = {step for path in map(Path.resolve, paths) for step in (path, *path.parents)}
    new = {path for path in named if not os.path.lexists(path)}
    with cleanup_guard():
        try:
            yield
        except BaseException:
            drafts = [draft for draft, target in _drafts.copy().items() if target in new]
            for path in (*drafts, *sorted(new, reverse=True)):
                _remove(path)
            raise


def discard_drafts() -> None:
    """Remove all temporary files, for a process that exits while other threads may still be writing."""
    for draft in _drafts.copy():
        _remove(draft)


def _remove(path: Path) -> None:
    with suppress(OSError):
        path.rmdir() if path.is_dir() else path.unlink()


def write_file(path: Path, content: str | bytes, *, overwrite: bool = True) -> None:
    """Write ``content`` atomically; text goes out as UTF-8."""
    with atomic(path, overwrite=overwrite) as stream:
        stream.write(content.encode("utf-8", "backslashreplace") if isinstance(content, str) else content)


def cache_folder() -> Path:
    """The user's cache folder for goldline. It may not exist yet."""
    variable, usual = (
        ("LOCALAPPDATA", "~/AppData/Local") if sys.platform == "win32" else ("XDG_CACHE_HOME", "~/.cache")
    )
    return Path(os.environ.get(variable) or os.path.expanduser(usual), "goldline")  # noqa: PTH111


def spreadsheet_safe(text: str) -> str:
    """A user's text as a CSV cell that no spreadsheet runs as a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) or text[:1] in ("\t", "\r") else text


@contextmanager
def _as_input_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(
            f"The file can't be written: {error.strerror or error}.",
            "Check the free space and the folder's permissions.",
            file=str(path),
        ) from error
