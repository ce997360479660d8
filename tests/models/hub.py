"""Real models for tests: they come by name, and only a missing extra or hub is a reason to skip."""

import pytest


def needs_extra():
    for module in ("torch", "transformers", "yaml"):
        pytest.importorskip(module, reason="the extra 'models' isn't installed")


def from_hub(name):
    needs_extra()
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import HfHubHTTPError, LocalEntryNotFoundError

    try:
        hf_hub_download(name, "config.json")
    except (HfHubHTTPError, LocalEntryNotFoundError) as error:
        pytest.skip(f"{name} can't be fetched from the hub: {type(error).__name__}")
    return name


def own_cache(monkeypatch, folder):
    """Move goldline's cache to ``folder``, and leave the hub's downloads where they are."""
    monkeypatch.setattr("goldline.cache.cache_folder", lambda: folder)
    return folder
