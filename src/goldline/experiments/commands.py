"""Parses users' command lines with placeholders, and runs them without a shell."""

import contextlib
import os
import re
import shlex
import signal
import subprocess
import tempfile
import threading
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from types import FrameType
from typing import IO, Self

from goldline.errors import InputError, listing, quoted
from goldline.files import cleanup_guard
from goldline.frozen import frozen
from goldline.threads import POLL_INTERVAL, thread_map

_PLACEHOLDER = re.compile(r"\{\{([A-Za-z_][\w.:-]*)\}\}|\{([A-Za-z_][\w.:-]*)\}")
_SHELL_OPERATOR = re.compile(r"\|\|?|&&?|;|[12&]?>>?(&[12]|\{\w+\})?|<(\{\w+\})?")
_QUOTED = re.compile(r"""'[^']*'|"(?:\\.|[^"\\])*"|\\.""")
_TAIL_BYTES, _TAIL_LINES = 4000, 15
#: Seconds that a child has to clean up before it is killed.
_GRACE_SECONDS = 0.5


@frozen
class Command:
    """A command line as a tuple of words. ``{name}`` is a placeholder, and ``{{name}}`` a literal {name}."""

    words: tuple[str, ...]

    @property
    def placeholders(self) -> frozenset[str]:
        return frozenset(found[2] for word in self.words for found in _PLACEHOLDER.finditer(word) if found[2])

    def arguments(self, values: Mapping[str, object]) -> list[str]:
        """The words with their placeholders filled. A value never becomes more than one argument."""
        return [
            _PLACEHOLDER.sub(lambda found: str(values[found[2]]) if found[2] else f"{{{found[1]}}}", word)
            for word in self.words
        ]

    def __str__(self) -> str:
        return shown(self.words)


def parse_command(given: str | Sequence[str], allowed: Collection[str], what: str) -> Command:
    """Parse a command given as a list of words, or as a line, which is split by a shell's quoting rules.

    Placeholders that aren't ``allowed`` are refused. ``what`` starts any message, as in "The command of crf".
    """
    command = Command(_words(given, what) if isinstance(given, str) else tuple(map(str, given)))
    if not command.words or any("\0" in word for word in command.words):
        raise InputError(f"{what} is empty, or holds a NUL character.", "Name a program and its arguments.")
    if unknown := sorted(command.placeholders.difference(allowed)):
        raise InputError(
            f"{what} has the unknown placeholder {{{unknown[0]}}}.",
            f"The placeholders are {listing((f'{{{name}}}' for name in allowed), 30)}. "
            f"To pass the braces on, write {{{{{unknown[0]}}}}}.",
        )
    return command


def shown(arguments: Sequence[str]) -> str:
    """A command line for a message, quoted as one would type it."""
    if os.name == "nt":
        return subprocess.list2cmdline(arguments)
    return " ".join(
        word if re.fullmatch(r"[\w{}./:=@%+,-]+", word) else shlex.quote(word) for word in arguments
    )


def _words(line: str, what: str) -> tuple[str, ...]:
    lexer = shlex.shlex(line, posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    if os.name == "nt":  # There a backslash is part of a path.
        lexer.escape = ""
    try:
        words = tuple(lexer)
    except ValueError:
        raise InputError(f"{what} ends inside quotes or after a backslash.", "Close the quotes.") from None
    if sign := next(filter(_SHELL_OPERATOR.fullmatch, _QUOTED.sub("x", line).split()), None):
        raise InputError(
            f"{what} holds {quoted(sign)}, which only a shell understands, and commands never run in one.",
            "Put pipes and redirections in a script, and name that.",
        )
    return words


class Runner:
    """Runs commands as child processes, from any thread.

    Leaving its ``with`` block, also by Ctrl-C, terminates those that are still running.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._running: set[subprocess.Popen[bytes]] = set()
        self._closed = False
        self._handled: list[signal.Signals] = []
        self._open = contextlib.ExitStack()

    def __enter__(self) -> Self:
        self._open.enter_context(cleanup_guard())
        # Children have process groups of their own, so they would outlive a signal that ends only us.
        if threading.current_thread() is threading.main_thread():
            numbers = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
            self._handled = [number for number in numbers if signal.getsignal(number) == signal.SIG_DFL]
            for number in self._handled:
                signal.signal(number, self._on_signal)
        return self

    def __exit__(self, *_: object) -> None:
        for number in self._handled:
            signal.signal(number, signal.SIG_DFL)
        with self._open:
            self._close()

    def run(
        self, arguments: Sequence[str], what: str, *, cwd: Path | None = None, stdout: Path | None = None
    ) -> None:
        """Run to the end, with standard output going to the file ``stdout`` or nowhere.

        A failure raises an ``InputError`` that opens with ``what``, as in "crf on fold 3", and holds
        the command and the end of its error output.
        """
        with (
            tempfile.TemporaryFile() as errors,
            stdout.open("wb+") if stdout else tempfile.TemporaryFile() as out,
        ):
            # On a thread, where Ctrl-C can't come between starting the child and noting it.
            (child,) = thread_map(lambda words: self._start(words, what, cwd, out, errors), [arguments], what)
            while child.returncode is None:
                with contextlib.suppress(subprocess.TimeoutExpired):
                    child.wait(POLL_INTERVAL)
            with self._lock:
                self._running.discard(child)
            if status := child.returncode:
                how = f"failed with exit status {status}" if status > 0 else f"was ended by signal {-status}"
                printed = _tail(errors, "error output") or _tail(out, "output") or "It printed nothing."
                raise InputError(f"{what} {how}. The command was:\n  {shown(arguments)}\n{printed}")

    def _start(
        self, arguments: Sequence[str], what: str, cwd: Path | None, out: IO[bytes], errors: IO[bytes]
    ) -> "subprocess.Popen[bytes]":
        with self._lock:
            if self._closed:
                raise InputError(f"{what} wasn't started, since the run has ended.")
            try:
                child = subprocess.Popen(
                    arguments,
                    stdin=subprocess.DEVNULL,
                    stdout=out,
                    stderr=errors,
                    cwd=cwd,
                    start_new_session=True,
                )
            except OSError as error:
                raise InputError(
                    f"{what} can't be started: {quoted(arguments[0], 200)}: {error.strerror or error}.",
                    "Check the program's name; a script needs its interpreter before it, as in "
                    f"'python train.py'. The command was:\n  {shown(arguments)}",
                ) from None
            self._running.add(child)
        return child

    def _on_signal(self, number: int, _frame: FrameType | None) -> None:
        self._end(list(self._running))
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)

    def _close(self) -> None:
        with self._lock:
            self._closed = True
            children = list(self._running)
        self._end(children)

    @staticmethod
    def _end(children: Sequence["subprocess.Popen[bytes]"]) -> None:
        for force in (False, True):
            for child in children:
                _signal_group(child, force=force)
            for child in children:
                with contextlib.suppress(subprocess.TimeoutExpired):
                    child.wait(_GRACE_SECONDS / len(children))


def _signal_group(child: "subprocess.Popen[bytes]", *, force: bool) -> None:
    with contextlib.suppress(OSError):
        if hasattr(os, "killpg"):
            os.killpg(child.pid, signal.SIGKILL if force else signal.SIGTERM)
        else:
            child.kill()


def _tail(stream: IO[bytes], name: str) -> str:
    stream.seek(max(0, stream.seek(0, os.SEEK_END) - _TAIL_BYTES))
    lines = [line.rstrip() for line in stream.read().decode("utf-8", "replace").splitlines() if line.strip()]
    return "\n  ".join([f"Its {name} ended with:", *lines[-_TAIL_LINES:]]) if lines else ""
