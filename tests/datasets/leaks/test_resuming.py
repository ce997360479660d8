"""An interrupted scan goes on where it stopped, and ends with the same result."""

import json
import subprocess
import sys
from contextlib import contextmanager

import pytest

import goldline
from goldline import progress
from tests.datasets.leaks.samples import ITEMS, codes, content, corpus_texts, expected, lines, places

TEXTS = corpus_texts()


@contextmanager
def watched(stop_after=None):
    """Collects the bytes by which the scan's bar advances, and presses Ctrl-C after some of them."""
    amounts = []

    def advance(amount):
        amounts.append(amount)
        if stop_after is not None and sum(amounts) > stop_after:
            raise KeyboardInterrupt

    @contextmanager
    def display(label, total):
        yield advance if label == "Scanning" and total > 100 else lambda amount: None

    with progress.shown_by(display):
        yield amounts


def interrupt(corpus, **options):
    with watched(corpus.stat().st_size / 2), pytest.raises(KeyboardInterrupt):
        goldline.leaks(ITEMS, corpus, threads=1, **options)


@pytest.mark.parametrize(
    ("name", "packing"),
    [
        ("plain.txt", ""),
        ("records.jsonl", ".gz"),
        ("rows.csv", ""),
        ("words.conll", ""),
        ("rows.parquet", ""),
    ],
)
def test_a_resumed_scan_does_only_the_rest(write, tmp_path, small_pieces, name, packing):
    small_pieces()
    corpus = write(name + packing, content(name, TEXTS * 2, packing))
    with watched() as everything:
        whole = goldline.leaks(ITEMS, corpus)
    assert sum(everything) == pytest.approx(corpus.stat().st_size, rel=0.01)
    interrupt(corpus)
    with watched() as rest:
        resumed = goldline.leaks(ITEMS, corpus, threads=2)
    assert (resumed.details, resumed.counts) == (whole.details, whole.counts)
    assert "scan-resumed" in codes(resumed)
    assert 0 < sum(rest) < sum(everything) / 2
    assert not list((tmp_path / ".cache/goldline").iterdir())


def test_a_changed_corpus_or_another_version_starts_again(write, tmp_path, small_pieces):
    small_pieces()
    corpus, state = write("a.txt", lines([ITEMS[4], *TEXTS])), tmp_path / "state.json"
    interrupt(corpus, state=state)
    write("a.txt", lines(TEXTS))
    report = goldline.leaks(ITEMS, corpus, state=state)
    assert (places(report), "scan-restarted" in codes(report)) == (expected(), True)
    interrupt(corpus, state=state)
    state.write_text(json.dumps(json.loads(state.read_text()) | {"version": 2}))
    assert "scan-restarted" in codes(goldline.leaks(ITEMS, corpus, state=state))


_DIES = """
import os, pathlib, goldline
from goldline.datasets.leaks import corpus, scan
corpus.SHARD, scan.SAVE_INTERVAL, add = 5000, 0, scan.ScanState.add
scan.ScanState.add = lambda self, step: os._exit(9) if step.shard == 3 else add(self, step)
goldline.leaks(pathlib.Path("test.txt"), pathlib.Path("a.txt"), threads=1)
"""


def test_a_process_that_dies_without_warning_has_saved_its_progress(write, tmp_path, monkeypatch):
    test, corpus = write("test.txt", lines(ITEMS)), write("a.txt", lines(TEXTS))
    assert subprocess.run([sys.executable, "-c", _DIES], cwd=tmp_path, check=False).returncode == 9
    monkeypatch.setattr("goldline.datasets.leaks.corpus.SHARD", 5000)
    report = goldline.leaks(test, corpus)
    assert (places(report), "scan-resumed" in codes(report)) == (expected(), True)
    assert report.details["hits"][0]["copies"] == 1
