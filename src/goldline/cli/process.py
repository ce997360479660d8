"""Prepares the process for a terminal's faults: Ctrl-C, and streams that are closed, full or not UTF-8."""

import io
import os
import signal
import sys
import threading
import time
from types import FrameType

from goldline.interruption import cleanup_pending

INTERRUPTED = 130
#: Seconds that Python has to act on Ctrl-C before the process is ended for it.
_PATIENCE = 0.5
#: Seconds after Ctrl-C in which a second one would only spoil the cleaning up.
_DEAF = 2.0
# What a progress bar would have done as it ended: clear its line, and show the cursor.
_RESTORE = b"\r\x1b[2K\x1b[?25h"

_heard: list[float] = []


def was_interrupted() -> bool:
    return bool(_heard)


def watch_for_interrupts() -> None:
    if signal.getsignal(signal.SIGINT) is not signal.default_int_handler:  # A background job ignores it.
        return
    from goldline.kernels import watchdog

    signal.signal(signal.SIGINT, _on_interrupt)
    watchdog.listen()
    drawn = sys.stderr.isatty() and os.environ.get("TERM", "dumb") != "dumb"
    message = (_RESTORE if drawn else b"") + b"goldline: Interrupted.\n"
    arguments = (cleanup_pending, _PATIENCE, message, INTERRUPTED)
    threading.Thread(target=watchdog.watch, args=arguments, daemon=True).start()


def _on_interrupt(_number: int, _frame: FrameType | None) -> None:
    if not _heard or time.monotonic() > _heard[-1] + _DEAF:
        _heard.append(time.monotonic())
        raise KeyboardInterrupt


class OutputError(OSError):
    """Standard output can't be written."""


class _Output(io.FileIO):
    def write(self, data: object) -> int:
        try:
            return super().write(data)  # type: ignore[arg-type]
        except BrokenPipeError:
            raise
        except OSError as error:
            raise OutputError(error.errno, error.strerror) from None


def prepare_streams() -> None:
    # A stream that was closed is None. Opened the wrong way round, it fails when used, as it should.
    for name, access, mode in (("stdin", os.O_WRONLY, "r"), ("stdout", os.O_RDONLY, "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, os.fdopen(os.open(os.devnull, access), mode, encoding="utf-8", closefd=False))
    if sys.stderr is None:
        sys.stderr = os.fdopen(os.open(os.devnull, os.O_WRONLY), "w", encoding="utf-8")
    if not sys.stdout.isatty():
        # Always buffered: under PYTHONUNBUFFERED, a write that is cut short would pass unnoticed.
        raw = _Output(sys.stdout.fileno(), "w", closefd=False)
        sys.stdout = io.TextIOWrapper(io.BufferedWriter(raw), sys.stdout.encoding)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
