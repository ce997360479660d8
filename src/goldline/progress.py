"""Progress reporting. The library only reports progress, and the command line draws the bars."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from typing import TypeAlias

Advance: TypeAlias = Callable[[float], None]
Display: TypeAlias = Callable[[str, float | None], AbstractContextManager[Advance]]

_display: ContextVar[Display | None] = ContextVar("display", default=None)


def step(label: str, total: float | None = None) -> AbstractContextManager[Advance]:
    """Report a piece of work: ``with step("Scanning", size) as advance: advance(done)``.

    ``advance`` may be called from any thread.
    """
    display = _display.get()
    return display(label, total) if display else nullcontext(lambda _amount: None)


@contextmanager
def shown_by(display: Display | None) -> Iterator[None]:
    """Send the progress of all steps inside the block to ``display``, or with None to nothing."""
    token = _display.set(display)
    try:
        yield
    finally:
        _display.reset(token)
