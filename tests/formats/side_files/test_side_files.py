"""Labels, costs and lexicons, written in each format and read again."""

import csv
import io
import json

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from goldline.formats.reader import Reader
from goldline.formats.side_files.costs import read_costs
from goldline.formats.side_files.lexicon import read_lexicon


def delimited(separator, **options):
    def write(rows):
        text = io.StringIO()
        csv.writer(text, delimiter=separator, **options).writerows(rows)
        return text.getvalue().encode()

    return write


def workbook(rows):
    book, data = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(list(row))
    book.save(data)
    return data.getvalue()


def records(rows):
    return [dict(zip(rows[0], row, strict=True)) for row in rows[1:]]


WRITERS = {
    "commas.csv": delimited(","),
    "semicolons.csv": delimited(";"),
    "quoted.tsv": delimited("\t", quoting=csv.QUOTE_ALL),
    "raw.tsv": lambda rows: "".join("\t".join(map(str, row)) + "\n" for row in rows).encode("utf-16"),
    "book.xlsx": workbook,
    "array.json": lambda rows: json.dumps(records(rows)).encode(),
    "lines.jsonl": lambda rows: "".join(json.dumps(row) + "\n" for row in records(rows)).encode(),
}
names = st.sampled_from(["NA", "None", "null", "007", "1", "a,b", "a;b", "5'", "ọ̀run", "کوردی", "😀", "#"])


@pytest.fixture(scope="module")
def save(tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved")

    def write(name, rows):
        (folder / name).write_bytes(WRITERS[name](rows))
        return folder / name

    return write


@pytest.mark.parametrize("name", WRITERS)
@settings(max_examples=15)
@given(labels=st.lists(names, min_size=1, max_size=6))
def test_labels(save, name, labels):
    ids = [str(10**18 + at) for at in range(len(labels))]
    path = save(name, [("Label", "ID"), *zip(labels, ids, strict=True)])
    found = Reader().labels(path)
    assert (list(found.values), list(found.ids)) == (labels, ids)


@pytest.mark.parametrize("name", WRITERS)
@settings(max_examples=15)
@given(costs=st.dictionaries(st.tuples(names, names), st.integers(0, 400).map(lambda n: n / 4), min_size=1))
def test_costs(save, name, costs):
    path = save(name, [("cost", "gold", "predicted"), *((cost, *pair) for pair, cost in costs.items())])
    assert read_costs(path, set(), Reader()).pairs == costs


@pytest.mark.parametrize("name", WRITERS)
@settings(max_examples=15)
@given(entries=st.lists(st.tuples(names, st.lists(st.sampled_from("NVX"), min_size=1)), min_size=1))
def test_lexicons(save, name, entries):
    path = save(
        name, [("Tags", "Word", "Remarks"), *((" ".join(tags), word, "seen") for word, tags in entries)]
    )
    assert read_lexicon(path, Reader()).values == [(word, tag) for word, tags in entries for tag in tags]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", "word\tN\tV\ncan X\n"),
        ("a.csv", "word,N V\ncan,X\n"),
        ("a.tsv", '"word"\t"N V"\n"can"\t"X"\n'),
        ("a.json", '{"word": ["N", "V"], "can": "X"}'),
        ("a.jsonl", '{"word": "word", "tags": ["N", "V"]}\n{"word": "can", "tags": ["X"]}'),
    ],
)
def test_a_lexicon_may_open_with_the_word_word(write, name, text):
    assert read_lexicon(write(name, text), Reader()).values == [("word", "N"), ("word", "V"), ("can", "X")]
