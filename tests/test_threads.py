import threading
import time
from itertools import count, islice

import pytest

from goldline.threads import in_parallel, limited_to, thread_map


def test_threads_keep_the_order_and_raise_the_first_failure():
    with limited_to(4):
        assert thread_map(str, range(50), "") == list(map(str, range(50)))
        with pytest.raises(ValueError, match="'x'"):
            thread_map(int, ["1", "x", "y"], "")


def test_a_failure_lets_running_jobs_finish_and_starts_no_other():
    both, done = threading.Barrier(2, timeout=60), []

    def work(job):
        both.wait()
        if job == 0:
            raise ValueError
        time.sleep(0.3)
        done.append(job)

    with pytest.raises(ValueError):
        list(in_parallel(work, range(5), 2))
    assert done == [1]


def test_unordered_results_and_failures_do_not_wait_for_a_slow_job():
    released = threading.Event()
    results = in_parallel(
        lambda job: int(job) if job else released.wait(60), ["", "7", "x"], 2, ordered=False
    )
    assert next(results) == 7
    with pytest.raises(ValueError, match="'x'"):
        next(results)
    released.set()


def test_endless_jobs_are_read_only_a_little_ahead():
    jobs = count()
    assert list(islice(in_parallel(str, jobs, 2, read_ahead=4), 3)) == ["0", "1", "2"]
    assert next(jobs) == 3 + 4
