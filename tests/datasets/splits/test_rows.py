"""Rows come out byte for byte, in every format and however the file was saved."""

import codecs
import gzip
import json
from pathlib import Path

import openpyxl
import pytest

import goldline
from tests.datasets.splits.samples import FILES, N, label, rows_of, text, whole

PARTS = ("train", "dev", "test")
SAVES = {
    "plain": lambda text: text.encode(),
    "windows": lambda text: codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode(),
    "utf-16": lambda text: codecs.BOM_UTF16_BE + text.replace("\n", "\r\n").encode("utf-16-be"),
    "old-mac": lambda text: text.replace("\n", "\r").encode(),
}


def expected(name, part, folder="out"):
    _, head, item = FILES[name]
    return head + "".join(map(item, rows_of(Path(folder, "manifest.json").read_bytes(), part)))


@pytest.mark.parametrize("save", SAVES)
@pytest.mark.parametrize("name", FILES)
def test_each_part_is_the_header_and_its_own_rows(write, name, save):
    report = goldline.split(write(name, SAVES[save](whole(name))), Path("out"))
    assert report.items == N
    assert report.counts == {"train": 24, "dev": 3, "test": 3}
    for part in PARTS:
        assert Path("out", part + Path(name).suffix).read_bytes() == SAVES[save](expected(name, part))


@pytest.mark.parametrize("name", FILES)
def test_detection_splits_as_the_task_does(write, name):
    path = write(name, whole(name))
    guessed = goldline.split(path, Path("guessed"), seed=3)
    told = goldline.split(path, Path("told"), seed=3, task=FILES[name][0])
    assert guessed.details["parts"] == told.details["parts"]


def test_gzip_stays_gzip_and_a_missing_last_newline_stays_missing(write):
    content = whole("raw.tsv").rstrip("\n")
    goldline.split(write("raw.tsv.gz", gzip.compress(content.encode())), Path("out"))
    for part in PARTS:
        wanted = expected("raw.tsv", part)
        wanted = wanted.rstrip("\n") if text(N - 1) in wanted else wanted
        assert gzip.decompress(Path(f"out/{part}.tsv.gz").read_bytes()).decode() == wanted


def test_a_legacy_encoding_is_kept(write):
    rows = [f"caf\xe9 num\xe9ro {at},{label(at)}\n".encode("cp1252") for at in range(N)]
    goldline.split(write("data.csv", b"text,label\n" + b"".join(rows)), Path("out"), encoding="cp1252")
    found = [line for part in PARTS for line in Path(f"out/{part}.csv").read_bytes().splitlines(True)[1:]]
    assert sorted(found) == sorted(rows)


@pytest.mark.parametrize("indent", [None, 2])
def test_a_json_array_keeps_its_records_as_written(write, indent):
    records = [{"text": text(at), "label": label(at)} for at in range(N)]
    goldline.split(write("data.json", json.dumps(records, indent=indent) + "\n"), Path("out"))
    for part in PARTS:
        own = [records[at] for at in rows_of(Path("out/manifest.json").read_bytes(), part)]
        assert Path(f"out/{part}.json").read_text() == json.dumps(own, indent=indent) + "\n"


def test_json_without_a_record_an_item_is_refused(write):
    columns = {"text": [text(at) for at in range(N)], "label": [label(at) for at in range(N)]}
    with pytest.raises(goldline.InputError, match="JSON Lines"):
        goldline.split(write("data.json", json.dumps(columns)), Path("out"))
    assert not Path("out").exists()


def test_a_workbook_gives_workbooks_with_the_same_cells():
    rows = [(at, f"={text(at)} <&>\n2", label(at), "007") for at in range(N)]
    book = openpyxl.Workbook()
    for row in [("id", "text", "label", "code"), *rows]:
        book.active.append(row)
        book.active.cell(book.active.max_row, 2).data_type = "s"
    book.save("data.xlsx")
    report = goldline.split(Path("data.xlsx"), Path("out"))
    assert "cells-copied" in [warning.code for warning in report.warnings]
    for part in PARTS:
        own = [rows[at] for at in rows_of(Path("out/manifest.json").read_bytes(), part)]
        found = list(openpyxl.load_workbook(f"out/{part}.xlsx").active.values)
        assert found == [("id", "text", "label", "code"), *own]
    test = Path("out/test.xlsx")
    assert goldline.score("classification", test, {"same": test}, resamples=0).items == 3
    goldline.split([], Path("again"), manifest=Path("out/manifest.json"))
    assert Path("again/test.xlsx").read_bytes() == test.read_bytes()


def test_parallel_files_stay_aligned_with_their_blank_lines(write):
    sources = ["" if at % 9 == 0 else f"source line {at}" for at in range(N)]
    files = [
        write("c.en", "\n".join(sources) + "\n"),
        write("c.sw", "".join(f"{text(at)}\r\n" for at in range(N))),
    ]
    goldline.split(files, Path("out"))
    for part in PARTS:
        rows = rows_of(Path("out/manifest.json").read_bytes(), part)
        assert Path(f"out/{part}.en").read_text() == "".join(f"{sources[at]}\n" for at in rows)
        assert Path(f"out/{part}.sw").read_bytes().decode() == "".join(f"{text(at)}\r\n" for at in rows)


def test_parallel_files_with_ids_pair_by_id_and_keep_their_own_order(write):
    audio = write("wav.scp", "".join(f"spk1_{at:04} /audio/{at}.wav\n" for at in reversed(range(N))))
    goldline.split([write("text", whole("text")), audio], Path("out"))
    ids = [
        [line.split()[0] for line in Path("out", name).read_text().splitlines()]
        for name in ("test.text", "test.wav.scp")
    ]
    assert ids[0] == ids[1][::-1]


def test_parallel_files_of_different_lengths_are_refused(write):
    files = [
        write(name, "".join(f"{text(at)}\n" for at in range(size)))
        for name, size in (("a.en", 30), ("a.sw", 29))
    ]
    with pytest.raises(goldline.InputError, match=r"30 items but .* has 29"):
        goldline.split(files, Path("out"))
