"""Progress bars on a terminal. Work that ends within a moment draws nothing and loads nothing."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from goldline.progress import Advance

_DELAY = 0.7
_REFRESH = 0.1


@dataclass
class _Work:
    label: str
    total: float | None
    done: float = 0.0


class Bars:
    """Draws the outermost step on standard error; steps inside it pass silently."""

    def __init__(self) -> None:
        self._busy = threading.Lock()

    @contextmanager
    def __call__(self, label: str, total: float | None) -> Iterator[Advance]:
        if not self._busy.acquire(blocking=False):
            yield lambda _amount: None
            return
        work, finished, counting = _Work(label, total), threading.Event(), threading.Lock()

        def advance(amount: float) -> None:
            with counting:
                work.done += amount

        painter = threading.Thread(target=_paint, args=(work, finished), daemon=True)
        painter.start()
        try:
            yield advance
        finally:
            finished.set()
            painter.join()
            self._busy.release()


def _paint(work: _Work, finished: threading.Event) -> None:
    if finished.wait(_DELAY):
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

    from goldline.reporting.layout import printable

    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn()
    with Progress(
        *columns,
        TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        auto_refresh=False,
        redirect_stdout=False,
        redirect_stderr=False,
    ) as bar:
        task = bar.add_task(printable(work.label), total=work.total)
        while not finished.wait(_REFRESH):
            bar.update(task, completed=work.done, refresh=True)
