import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from goldline.cache import Cache, digest
from goldline.models.huggingface import batch_by_length
from goldline.report import Notices
from tests.models.hub import own_cache


@pytest.fixture(autouse=True)
def cache(monkeypatch, tmp_path):
    return own_cache(monkeypatch, tmp_path / "cache")


def opened(model="one", notices=None):
    return Cache("test", digest(model), notices or Notices())


def test_a_renamed_or_altered_file_gives_no_values():
    with opened() as cache:
        cache.put({b"a": b"1", b"b": b"2", b"c": b""})
    other = opened("other")
    other.path.write_bytes(cache.path.read_bytes())
    with other:
        assert other.get([b"a", b"b"]) == {}
    with closing(sqlite3.connect(cache.path)) as database, database:
        (value,) = database.execute("SELECT value FROM entries WHERE key = ?", (b"a",)).fetchone()
        database.execute("UPDATE entries SET value = ? WHERE key = ?", (value[:-1] + b"9", b"a"))
    with cache:
        assert cache.get([b"a", b"b", b"c", b"d"]) == {b"b": b"2", b"c": b""}


def test_an_unusable_cache_only_warns(cache):
    notices = Notices()
    damaged = opened(notices=notices)
    damaged.path.parent.mkdir(parents=True)
    damaged.path.write_bytes(b"not a database" * 100)
    (cache / "blocked").touch()
    for unusable in (damaged, Cache("blocked", digest(1), notices)):
        with unusable:
            unusable.put({b"a": b"1"})
            assert unusable.get([b"a"]) == {}
    assert [notice.code for notice in notices] == ["cache-unusable"] * 2


WRITER = """
import pathlib, sys
from goldline import cache
from goldline.report import Notices
cache.cache_folder, notices = lambda: pathlib.Path(sys.argv[1]), Notices()
with cache.Cache("test", cache.digest("one"), notices) as store:
    for at in range(25):
        store.put({f"{sys.argv[2]} {at}".encode(): b"own", f"all {at}".encode(): b"shared"})
        assert store.get([f"all {at}".encode()])
assert not list(notices), list(notices)
"""


def test_parallel_writers_lose_nothing(cache):
    writers = [subprocess.Popen([sys.executable, "-c", WRITER, cache, name]) for name in "abc"]
    assert [writer.wait() for writer in writers] == [0, 0, 0]
    with opened() as store:
        assert len(store.get(f"{name} {at}".encode() for name in (*"abc", "all") for at in range(25))) == 100


@given(st.lists(st.integers(0, 60), max_size=50), st.integers(1, 100))
def test_batches_hold_everything_once_and_keep_to_their_size(lengths, tokens):
    batches = list(batch_by_length(lengths, tokens, 8))
    order = [at for batch in batches for at in batch]
    assert sorted(order) == list(range(len(lengths)))
    assert [lengths[at] for at in order] == sorted(lengths, reverse=True)
    assert all(len(batch) == 1 or len(batch) * lengths[batch[0]] <= tokens for batch in batches)
    assert all(len(batch) <= 8 for batch in batches)
