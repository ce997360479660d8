"""Marks work that must be undone or saved after Ctrl-C, so that the command line waits for it."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

#: Whether any such work is open. A byte, since it is read by a thread that doesn't hold the GIL.
cleanup_pending = bytearray(1)

_lock = threading.Lock()
_blocks: set[object] = set()


@contextmanager
def cleanup_guard() -> Iterator[None]:
    """Around a block that cleans up as it is left. Also a decorator."""
    block = object()
    try:
        with _lock:
            _blocks.add(block)
            cleanup_pending[0] = 1
        yield
    finally:
        with _lock:
            _blocks.discard(block)
            cleanup_pending[0] = bool(_blocks)
