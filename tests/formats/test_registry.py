"""The list of formats: its hints, its ties and its table in the manual."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from goldline import InputError
from goldline.formats import registry
from goldline.formats.base import Request
from goldline.formats.registry import FORMATS, TEXTS, Entry, detect, has, matches
from goldline.formats.text_file import TextFile

ORDINARY = {
    "translation": ("a.txt", "The heron stood still at 10:30.\nAn otter, it seems, swam by (twice).\n"),
    "classification": ("a.csv", "id,text,label\n1,The heron stood still.,dry\n2,An otter swam by.,wet\n"),
    "entities": ("a.conll", "The O\nNile B-LOC\n\nAn O\notter O\n"),
}
SCORE = """
import sys, pathlib, goldline
goldline.score(sys.argv[1], pathlib.Path(sys.argv[2]), {"s": pathlib.Path(sys.argv[2])})
print(*sys.modules)
"""


@pytest.mark.parametrize("task", ORDINARY)
def test_ordinary_files_import_no_hinted_format(task, tmp_path):
    name, text = ORDINARY[task]
    (tmp_path / name).write_text(text)
    run = subprocess.run(
        [sys.executable, "-c", SCORE, task, tmp_path / name], capture_output=True, text=True, check=True
    )
    modules = {True: {"goldline.formats.xml"}, False: set()}
    for entry in FORMATS:
        modules[entry.hint is not None].add("goldline.formats" + entry.target.partition(":")[0])
    assert not (modules[True] - modules[False]) & set(run.stdout.split())


def cards(name, hint):
    return Entry(name, "tests.formats.toy_formats:Cards", TEXTS, (f".{name}",), hint=hint)


def detected(monkeypatch, name, *entries):
    monkeypatch.setattr(registry, "FORMATS", [*entries, *FORMATS])
    return detect(Request(TextFile(name, b"@card 1\r\nA heron.\r\n"), "texts")).name


def test_a_hint_admits_a_format_before_the_suffix(monkeypatch):
    assert detected(monkeypatch, "a.csv", cards("one", has("\n@card"))) == "one"
    assert detected(monkeypatch, "a.txt", cards("one", matches(r"^@card \d$", needs="@"))) == "one"
    assert detected(monkeypatch, "a.txt", cards("one", has("@deck"))) == "lines"


def test_a_tie_is_refused_unless_the_suffix_decides(monkeypatch):
    both = cards("one", has("@card")), cards("two", has("@card"))
    assert detected(monkeypatch, "a.two", *both) == "two"
    with pytest.raises(InputError, match="one or two"):
        detected(monkeypatch, "a.txt", *both)


def test_the_manual_lists_every_format():
    page = (Path(__file__).parents[2] / "docs" / "files.md").read_text(encoding="utf-8")
    section = page.partition("\n## Formats\n")[2].partition("\n#")[0]
    rows = re.findall(r"^\| `([^`]+)` \|([^|]*)\|([^|]*)\|", section, re.MULTILINE)
    listed = [(name, tuple(re.findall("`(.+?)`", ends)), holds.strip()) for name, ends, holds in rows]
    assert sorted(listed) == sorted(
        (entry.name, entry.suffixes, "table" if "table" in entry.holds else ", ".join(entry.holds))
        for entry in FORMATS
    )
