"""The scan on a real Dask scheduler with two worker processes, all on the loopback interface."""

import logging
import os
import signal
import socket

import pytest

import goldline
from goldline.datasets.leaks import cluster, scan
from tests.datasets.leaks.samples import ITEMS, content, corpus_texts, lines

distributed = pytest.importorskip("distributed")
TEXTS = corpus_texts()


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with (
        distributed.LocalCluster(
            host="127.0.0.1",
            protocol="tcp://",
            n_workers=2,
            threads_per_worker=1,
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
            silence_logs=logging.CRITICAL,
            local_directory=str(tmp_path_factory.mktemp("dask")),
        ) as running,
        distributed.Client(running, set_as_default=False) as connected,
    ):
        connected.wait_for_workers(2)
        yield connected


@pytest.fixture
def corpus(write, tmp_path, monkeypatch):
    """Some 60 shards of several formats, one of them damaged."""
    monkeypatch.setattr("goldline.datasets.leaks.corpus.SHARD", 5000)
    write("corpus/a.txt", lines(TEXTS * 10))
    write("corpus/b.jsonl.zst", content("records.jsonl", TEXTS, ".zst"))
    write("corpus/c.parquet", content("rows.parquet", TEXTS))
    write("corpus/d.txt.gz", content("plain.txt", TEXTS, ".gz")[:-200])
    return tmp_path / "corpus"


def tasks_done(client):
    return client.run(lambda dask_worker: dask_worker.state.executed_count)


def test_a_cluster_gives_the_same_report(client, corpus):
    report = goldline.leaks(ITEMS, corpus, scheduler=client.scheduler.address)
    assert report.to_dict() == goldline.leaks(ITEMS, corpus).to_dict()
    assert [hit["copies"] for hit in report.details["hits"]] == [13, 13, 13, 12]
    assert sum(tasks_done(client).values()) > 50


def test_a_killed_worker_changes_nothing(client, corpus, monkeypatch):
    alone = goldline.leaks(ITEMS, corpus)
    client.wait_for_workers(2)
    pids, before, add, steps = client.run(os.getpid), tasks_done(client), scan.ScanState.add, []

    def add_and_kill(self, step):
        steps.append(step.shard)
        if len(steps) == 5:
            done = tasks_done(client)
            busiest = max(done, key=lambda worker: done[worker] - before[worker])
            os.kill(pids[busiest], getattr(signal, "SIGKILL", signal.SIGTERM))
        return add(self, step)

    monkeypatch.setattr(scan.ScanState, "add", add_and_kill)
    monkeypatch.setattr(cluster, "_IN_FLIGHT", 8)  # So that most of the work comes after the death.
    assert goldline.leaks(ITEMS, corpus, scheduler=client.scheduler.address).to_dict() == alone.to_dict()
    assert sorted(steps) == list(range(len(steps)))
    assert len(set(pids.values()) & set(client.run(os.getpid, on_error="ignore").values())) == 1


def test_a_local_cluster_from_the_command_line(process, write):
    arguments = (
        "leaks",
        "--test",
        write("test.txt", lines(ITEMS)),
        write("a.txt", lines(TEXTS)),
        "--format",
        "json",
    )
    alone, local = process(*arguments), process(*arguments, "--scheduler", "local", "--threads", 2)
    assert (local.json, local.err) == (alone.json, alone.err)


def test_a_scheduler_that_does_not_answer(write, monkeypatch):
    monkeypatch.setattr(cluster, "_CONNECT_SECONDS", 0.3)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(goldline.InputError, match="No Dask scheduler answers"):
            goldline.leaks(ITEMS, write("a.txt", "a\n"), scheduler=f"tcp://127.0.0.1:{deaf.getsockname()[1]}")
