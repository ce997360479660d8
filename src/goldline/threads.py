"""Runs work on threads: kernels that release the GIL, users' commands and HTTP requests."""

import os
import threading
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from queue import Empty, SimpleQueue
from typing import Generic, TypeVar

from goldline import progress
from goldline.errors import InputError

T = TypeVar("T")
R = TypeVar("R")

#: Seconds. On Windows, Ctrl-C can't interrupt a wait that has no timeout.
POLL_INTERVAL = 0.2

_limit: ContextVar[int | None] = ContextVar("threads", default=None)


def thread_count() -> int:
    """The limit set by ``limited_to``, or else the number of cores that the process may use."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return _limit.get() or cores or 1


@contextmanager
def limited_to(count: int | None) -> Iterator[None]:
    """Use ``count`` threads inside the block; None leaves the setting as it is."""
    if count is not None and (not isinstance(count, int) or count < 1):
        raise InputError(f"The number of threads is {count!r}.", "Give 1 or more.")
    token = _limit.set(count or _limit.get())
    try:
        yield
    finally:
        _limit.reset(token)


def thread_map(work: Callable[[T], R], jobs: Sequence[T], label: str) -> list[R]:
    """``[work(job) for job in jobs]`` on ``thread_count()`` threads, with progress under ``label``."""
    with progress.step(label, len(jobs)) as advance:

        def counted(job: T) -> R:
            result = work(job)
            advance(1)
            return result

        return list(in_parallel(counted, jobs, thread_count()))


def in_parallel(
    work: Callable[[T], R],
    jobs: Iterable[T],
    threads: int,
    *,
    ordered: bool = True,
    read_ahead: int | None = None,
) -> Generator[R, None, None]:
    """Yield ``work(job)`` for each job, computed on up to ``threads`` threads.

    The calling thread only reads ``jobs`` and waits, so Ctrl-C reaches it even while every worker is inside a
    kernel. No further job starts once one has failed or the generator is closed.

    If ``ordered``, results come in the order of the jobs, so the number of threads changes no result. A
    failure lets the running jobs finish, and the earliest job's is raised. Otherwise each result or failure
    is passed on as soon as it is known. ``read_ahead`` limits how many jobs are read before their turn.
    """
    pool = _Pool(work, threads, ordered=ordered)
    try:
        for job in jobs:
            pool.submit(job)
            if read_ahead is not None and pool.outstanding > read_ahead:
                yield pool.next_result()
        while pool.outstanding:
            yield pool.next_result()
    finally:
        pool.stop()


class _Pool(Generic[T, R]):
    """A pool of daemon threads.

    ``ThreadPoolExecutor`` joins its threads when Python exits, so after Ctrl-C a program would hang until a
    long kernel call or a slow server had finished.
    """

    def __init__(self, work: Callable[[T], R], threads: int, *, ordered: bool) -> None:
        self._work, self._threads, self._ordered = work, threads, ordered
        self._workers: list[threading.Thread] = []
        self._jobs: SimpleQueue[tuple[int, T] | None] = SimpleQueue()
        self._finished: SimpleQueue[int] = SimpleQueue()
        self._results: dict[int, R] = {}
        self._failures: dict[int, BaseException] = {}
        self._submitted = self._returned = 0
        self._stopped = False

    @property
    def outstanding(self) -> int:
        return self._submitted - self._returned

    def submit(self, job: T) -> None:
        self._jobs.put((self._submitted, job))
        self._submitted += 1
        if len(self._workers) < self._threads:
            self._workers.append(threading.Thread(target=self._serve, daemon=True))
            self._workers[-1].start()

    def next_result(self) -> R:
        index = self._returned if self._ordered else None
        while index is None or not (index in self._results or index in self._failures):
            with suppress(Empty):
                finished = self._finished.get(timeout=POLL_INTERVAL)
                index = index if self._ordered else finished
        self._returned += 1
        if index in self._results:
            return self._results.pop(index)
        self.stop()
        for worker in self._workers if self._ordered else ():
            while worker.is_alive():
                worker.join(POLL_INTERVAL)
        raise self._failures[index]

    def stop(self) -> None:
        self._stopped = True
        for _ in self._workers:
            self._jobs.put(None)

    def _serve(self) -> None:
        while not self._stopped and (entry := self._jobs.get()) is not None:
            index, job = entry
            try:
                self._results[index] = self._work(job)
            except BaseException as error:
                self._failures[index], self._stopped = error, True
            self._finished.put(index)
