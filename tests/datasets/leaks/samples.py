"""A test set, and a corpus with known leaks in every format."""

import bz2
import csv
import gzip
import io
import json
import lzma

import pytest
import zstandard

from benchmarks.planted import Writer

ITEMS = [
    "The ferry leaves the northern pier at seven every morning.",
    "Ẹ̀gbọ́n mi ra ẹja tuntun ní ọjà àárọ̀ yìí.",
    "Nobody repaired the bridge before the rains came back.",
    "My grandmother keeps her seeds in a clay jar under the wooden stairs.",
    "This sentence about copper kettles stands in no corpus.",
]
#: The corpus's row, from 0, that holds each of the first four items.
ROWS = (3, 150, 151, 399)
WAYS = ("exact", "normalized", "inside", "near")
PACKERS = {
    "": bytes,
    ".gz": gzip.compress,
    ".zst": zstandard.compress,
    ".xz": lzma.compress,
    ".bz2": bz2.compress,
}


def corpus_texts():
    texts = Writer("Latin", words=500).lines(400, 12)
    copies = (
        ITEMS[0],
        ITEMS[1].upper().replace(" ", "  ").replace(".", "!"),
        f'She wrote, "{ITEMS[2]}" and left.',
        ITEMS[3].replace("clay", "glass"),
    )
    for row, copy in zip(ROWS, copies, strict=True):
        texts[row] = copy
    return texts


def lines(texts):
    return "".join(f"{text}\n" for text in texts)


def table(rows, delimiter=","):
    out = io.StringIO()
    csv.writer(out, delimiter=delimiter, lineterminator="\n").writerows(rows)
    return out.getvalue()


def records(rows):
    return lines(map(json.dumps, rows))


def parquet(columns, group=50):
    arrow = pytest.importorskip("pyarrow")
    out = io.BytesIO()
    pytest.importorskip("pyarrow.parquet").write_table(arrow.table(columns), out, row_group_size=group)
    return out.getvalue()


def _conllu(text):
    words = (f"{at}\t{word}\t_\tNOUN\t_\t_\t0\troot\t_\t_" for at, word in enumerate(text.split(), 1))
    return lines([*words, ""])


#: For each file name, what makes the file's content from texts.
FORMATS = {
    "plain.txt": lines,
    "windows.txt": lambda texts: "\ufeff" + lines(texts).replace("\n", "\r\n"),
    "old-mac.txt": lambda texts: lines(texts).replace("\n", "\r"),
    "utf-16.txt": lambda texts: lines(texts).encode("utf-16"),
    "kaldi.txt": lambda texts: lines(f"utt_{at:04} {text}" for at, text in enumerate(texts)),
    "rows.csv": lambda texts: table([("id", "text", "label"), *((at, x, "a") for at, x in enumerate(texts))]),
    "rows.tsv": lambda texts: table([("text", "label"), *((text, "a") for text in texts)], "\t"),
    "records.jsonl": lambda texts: records({"id": at, "text": text} for at, text in enumerate(texts)),
    "tokens.jsonl": lambda texts: records({"tokens": text.split()} for text in texts),
    "words.conll": lambda texts: "".join(lines([*(f"{word} O" for word in x.split()), ""]) for x in texts),
    "words.conllu": lambda texts: "".join(map(_conllu, texts)),
    "rows.parquet": lambda texts: parquet({"id": range(len(texts)), "text": texts}),
}


def content(name, texts, packing=""):
    made = FORMATS[name](texts)
    return PACKERS[packing](made.encode() if isinstance(made, str) else made)


def places(report):
    return [(hit["item"], hit["way"], hit["line"]) for hit in report.details["hits"]]


def expected(first_line=1):
    return [(item, WAYS[item], row + first_line) for item, row in enumerate(ROWS)]


def codes(report):
    return [warning.code for warning in report.warnings]
