import pytest


@pytest.fixture(autouse=True)
def _apart(tmp_path, monkeypatch):
    """No test sees a real ledger or cache, and commands' files go to a path with a space in it."""
    scratch = tmp_path / "scratch files"
    scratch.mkdir()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("LOCALAPPDATA", str(tmp_path / "cache"))
    monkeypatch.setattr("tempfile.tempdir", str(scratch))
