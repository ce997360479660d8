"""Ends the process after Ctrl-C, even while a long native call holds the GIL."""

from typing import NoReturn

def listen() -> None:
    """Note each SIGINT before passing it on to Python's handler. Call this once."""

def watch(cleanup_pending: bytearray, delay: float, message: bytes, status: int, /) -> NoReturn:
    """Wait for SIGINT, then ``delay`` seconds, then for ``cleanup_pending[0]`` to be 0; print and exit."""
