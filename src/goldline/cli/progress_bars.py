"""Progress bars on a terminal. A step that ends quickly draws nothing, and doesn't import rich."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from goldline.progress import Advance

_DELAY = 0.7
_REFRESH = 0.1


@dataclass
class _Step:
    label: str
    total: float | None
    done: float = 0.0


class Bars:
    """A progress display that draws the outermost step on standard error, and ignores nested steps."""

    def __init__(self) -> None:
        self._busy = threading.Lock()

    @contextmanager
    def __call__(self, label: str, total: float | None) -> Iterator[Advance]:
        if not self._busy.acquire(blocking=False):
            yield lambda _amount: None
            return
        step, finished, counting = _Step(label, total), threading.Event(), threading.Lock()

        def advance(amount: float) -> None:
            with counting:
                step.done += amount

        drawer = threading.Thread(target=_draw, args=(step, finished), daemon=True)
        drawer.start()
        try:
            yield advance
        finally:
            finished.set()
            drawer.join()
            self._busy.release()


def _draw(step: _Step, finished: threading.Event) -> None:
    if finished.wait(_DELAY):
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

    from goldline.reporting import printable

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
        task = bar.add_task(printable(step.label), total=step.total)
        while not finished.wait(_REFRESH):
            bar.update(task, completed=step.done, refresh=True)
