import pytest

from goldline.datasets.leaks import corpus, search
from goldline.formats import gzip_reader, streams


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    """A scan's saved state must not land in the real cache."""
    for variable in ("XDG_CACHE_HOME", "LOCALAPPDATA"):
        monkeypatch.setenv(variable, str(tmp_path / ".cache"))


@pytest.fixture
def small_pieces(monkeypatch):
    """Call it, and a file of some kilobytes is cut up as a large one is."""

    def shrink(shard=5000):
        monkeypatch.setattr(corpus, "SHARD", shard)
        monkeypatch.setattr(corpus, "PORTION", 2048)
        monkeypatch.setattr(gzip_reader, "_INPUT", 1024)
        for module in (search, streams):
            monkeypatch.setattr(module, "BLOCK", 1024)

    return shrink
