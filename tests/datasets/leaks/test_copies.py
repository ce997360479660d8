"""Copies without the hits: the rest comes out unchanged, and nothing is overwritten."""

import bz2
import gzip
import lzma

import pytest
import zstandard

import goldline
from tests.datasets.leaks.samples import (
    FORMATS,
    ITEMS,
    PACKERS,
    ROWS,
    codes,
    content,
    corpus_texts,
    lines,
    table,
)

TEXTS = corpus_texts()
KEPT = [text for row, text in enumerate(TEXTS) if row not in ROWS]
# Formats that number their rows would number the expected ones anew.
UNNUMBERED = [
    name for name in FORMATS if not name.startswith(("kaldi", "rows.csv", "rows.parquet", "records"))
]
UNPACKERS = {
    "": bytes,
    ".gz": gzip.decompress,
    ".xz": lzma.decompress,
    ".bz2": bz2.decompress,
    ".zst": lambda data: zstandard.decompress(data, 1 << 22),
}


@pytest.mark.parametrize("packing", PACKERS)
@pytest.mark.parametrize("name", UNNUMBERED)
def test_the_training_copy_is_the_other_rows_byte_for_byte(write, tmp_path, small_pieces, name, packing):
    write(f"corpus/part/{name}{packing}", content(name, TEXTS, packing))
    small_pieces()
    report = goldline.leaks(ITEMS, tmp_path / "corpus", write_train=tmp_path / "copy")
    assert report.details["train_copy"]["removed"] == 4
    assert UNPACKERS[packing]((tmp_path / f"copy/part/{name}{packing}").read_bytes()) == content(name, KEPT)


@pytest.mark.parametrize("name", UNNUMBERED)
def test_the_test_copy_is_the_other_items_byte_for_byte(write, tmp_path, name):
    items = [KEPT[0][::-1], *ITEMS[:2], ITEMS[4], *ITEMS[2:4]]
    goldline.leaks(write(name, content(name, items)), TEXTS, write_test=tmp_path / "copy")
    assert (tmp_path / "copy").read_bytes() == content(name, [items[0], ITEMS[4]])


def test_parquet_keeps_its_other_columns(write, tmp_path):
    read = pytest.importorskip("pyarrow.parquet").read_table
    test, corpus = (
        write(f"{n}.parquet", content("rows.parquet", x)) for n, x in (("a", ITEMS), ("b", TEXTS))
    )
    goldline.leaks(test, corpus, write_test=tmp_path / "c.parquet", write_train=tmp_path / "copy")
    assert read(tmp_path / "c.parquet").to_pydict() == {"id": [4], "text": [ITEMS[4]]}
    ids = [row for row in range(400) if row not in ROWS]
    assert read(tmp_path / "copy/b.parquet").to_pydict() == {"id": ids, "text": KEPT}


def test_a_row_of_several_lines_goes_whole(write, tmp_path):
    rows = [
        ("text", "label"),
        ("one\ntwo", "a"),
        (ITEMS[0].replace(" ", "\n"), "b"),
        ("three", "c"),
        (ITEMS[2], "d"),
    ]
    goldline.leaks(ITEMS, write("a.csv", table(rows).rstrip()), write_train=tmp_path / "copy")
    assert (tmp_path / "copy/a.csv").read_text() == table([rows[0], rows[1], rows[3]])


def test_parallel_files_lose_the_same_lines(cli, write, tmp_path):
    write("test.en", lines(ITEMS))
    write("test.sw", lines("abcde"))
    write("train.en", lines(TEXTS))
    write("train.sw", lines(range(400)))
    scan = "leaks", "--test", "test.en", "train.en"
    assert cli(*scan, "--write-train", "copy", "--parallel", "train.sw").status == 0
    assert cli(*scan, "--write-test", "copy/test.en", "--parallel", "test.sw").status == 0
    assert (tmp_path / "copy/train.sw").read_text() == lines(row for row in range(400) if row not in ROWS)
    assert (tmp_path / "copy/test.sw").read_text() == "e\n"
    assert "unaligned-copy" in cli(*scan, "train.sw", "--write-train", "apart").err
    for options, message in (
        (["--write-train", "new", "--parallel", "test.sw"], "has 5 lines, but train.en has 400 items"),
        (["--write-test", "new", "--parallel", "test.sw"], "exists already"),
        (["--parallel", "test.sw"], "either --write-test or --write-train"),
        (["train.sw", "--write-train", "new", "--parallel", "train.sw"], "corpus of one file"),
    ):
        result = cli(*scan, *options)
        assert (result.status, message in result.err) == (2, True), result.err
    assert not (tmp_path / "new").exists()


def test_nothing_is_overwritten(write, tmp_path):
    test, corpus = write("test.txt", lines(ITEMS)), write("train.txt", lines(TEXTS))
    for options in (
        {"write_test": test},
        {"write_train": tmp_path},
        {"write_train": test},
        {"state": corpus},
    ):
        with pytest.raises(goldline.InputError):
            goldline.leaks(test, corpus, **options)
    assert (test.read_bytes(), corpus.read_bytes()) == (lines(ITEMS).encode(), lines(TEXTS).encode())


def test_a_file_that_was_not_searched_in_full_is_not_copied(write, tmp_path):
    files = [write("a.txt", lines(TEXTS)), write("b.txt.gz", content("plain.txt", TEXTS, ".gz")[:-99])]
    assert "incomplete-copy" in codes(goldline.leaks(ITEMS, files, write_train=tmp_path / "copy"))
    assert [path.name for path in (tmp_path / "copy").iterdir()] == ["a.txt"]
