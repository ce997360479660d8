"""A manifest and a ledger as each format version wrote them. A new version adds a folder; none changes."""

import json
import shutil
from pathlib import Path

import pytest

import goldline
from goldline.datasets import ledger
from goldline.datasets.splits import manifest
from tests.datasets.splits.samples import rows_of

FIXTURES = Path(__file__).parent
VERSIONS = range(1, 1 + max(manifest.FORMAT_VERSION, ledger.FORMAT_VERSION))


@pytest.fixture(params=VERSIONS)
def stored(request):
    folder = FIXTURES / f"version-{request.param}"
    goldline.split([], Path("again"), manifest=folder / "parts" / "manifest.json")
    ledger.PLACE.parent.mkdir()
    shutil.copyfile(folder / "ledger.jsonl", ledger.PLACE)
    return folder


def test_the_manifest_gives_its_rows_again(stored):
    header, *rows = (stored / "data.csv").read_bytes().splitlines(keepends=True)
    record = (stored / "parts" / "manifest.json").read_bytes()
    for part in json.loads(record)["parts"]:
        wanted = [header, *(rows[at] for at in rows_of(record, part["name"]))]
        assert Path("again", f"{part['name']}.csv").read_bytes() == b"".join(wanted)


def test_the_ledger_is_read_whole(stored, cli):
    report = cli("ledger", "show", "--format", "json").json
    (test,) = report["details"]["test_sets"]
    assert report["warnings"] == []
    assert [entry["new"] for entry in test["evaluations"]] == [["all-a"], ["all-b"]]
    assert [entry["host"] for entry in test["sent"]] == ["models.example"]


@pytest.mark.parametrize("form", ["file", "reordered", "memory"])
def test_the_ledger_still_knows_its_test_set_and_outputs(stored, write, form):
    """The hashes are part of the format: with others, every count would silently start again."""
    header, *rows = Path("again/test.csv").read_text(encoding="utf-8").splitlines()
    gold = {
        "file": Path("again/test.csv"),
        "reordered": write("other.tsv", "\n".join([header, *rows[::-1]]).replace(",", "\t")),
        "memory": [row[-1] for row in rows],
    }[form]
    uses = [
        goldline.score("classification", gold, {"s": list(output)}, resamples=0).details["test_uses"]
        for output in ("a" * 32, "ab" * 16)
    ]
    assert uses == [2, 3]


def test_a_manifest_that_paired_keyed_rows_by_position_gives_its_files_with_a_warning():
    folder = FIXTURES / "version-1" / "by-position"
    report = goldline.split([], Path("again"), manifest=folder / "parts" / "manifest.json")
    assert "ids-differ" in {notice.code for notice in report.warnings}
    record = (folder / "parts" / "manifest.json").read_bytes()
    header, *rows = (folder / "b.tsv").read_bytes().splitlines(keepends=True)
    assert Path("again/test.b.tsv").read_bytes() == b"".join(
        [header, *(rows[at] for at in rows_of(record, "test"))]
    )
