"""The same ratings in every layout, and the refusals."""

import json

import pandas as pd
import pytest
from pytest import approx

import goldline

#: 17 ratings can be paired, with 4 disagreeing pairs: alpha is 1 - 16 * 4 / 144.
LABELS = {
    "a": ["yes", "yes", "", "no", "yes", "no", "yes", "yes"],
    "b": ["yes", "yes", "no", "no", "", "no", "yes", ""],
    "c": ["yes", "", "no", "no", "no", "", "no", ""],
}
ALPHA = 5 / 9
ROWS = list(zip(*LABELS.values(), strict=True))
LONG = [(f"s{at}", name, label) for name, own in LABELS.items() for at, label in enumerate(own) if label]


def lines(*rows, separator=","):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


def numbered(make):
    return [make(at, row) for at, row in enumerate(ROWS)]


LAYOUTS = {
    "wide": {"x.csv": lines(LABELS, *ROWS)},
    "wide without a header": {"x.csv": lines(*ROWS)},
    "excel": {"x.csv": "\ufeff" + lines(LABELS, *ROWS, separator=";").replace("\n", "\r\n")},
    "ids and texts": {
        "x.tsv": lines(
            ["id", "text", *LABELS, "notes"],
            *numbered(lambda at, row: [at, f"text {at}", *row, "hard"]),
            separator="\t",
        )
    },
    "ids and texts of other names": {
        "x.csv": lines(["namba", "sentensi", *LABELS], *numbered(lambda at, row: [f"s{at}", f"a {at}", *row]))
    },
    "an index and a gold": {
        "x.csv": lines(["", *LABELS, "gold"], *numbered(lambda at, row: [at, *row, "no"]))
    },
    "a running number": {"x.csv": lines(["q", *LABELS], *numbered(lambda at, row: [at, *row]))},
    "a row each": {"x.csv": lines(["coder", *"ijklmnop"], *([name, *own] for name, own in LABELS.items()))},
    "long": {"x.csv": lines(["item", "rater", "label"], *LONG)},
    "crowd": {"x.csv": lines(["Answer", "Worker", "Question"], *(row[::-1] for row in LONG))},
    "json lines": {
        "x.jsonl": "".join(json.dumps({"id": a, "annotator": b, "label": c}) + "\n" for a, b, c in LONG)
    },
    "long in parts": {f"part{at}.csv": lines(["item", "rater", "label"], *LONG[at::2]) for at in range(2)},
    "slots": {
        "x.csv": lines(
            ["annotator_1", "annotator_2", "annotator_3", "label_1", "label_2", "label_3"],
            *numbered(lambda at, row: [*"cba", *row[::-1]] if at % 2 else [*"abc", *row]),
        )
    },
    "a file each": {f"{name}.txt": "\n".join(own) + "\n" for name, own in LABELS.items()},
    "a file each, by id": {
        f"{name}.csv": lines(["id", "label"], *(row[::2] for row in LONG[::-1] if row[1] == name))
        for name in LABELS
    },
}


@pytest.fixture
def agree(cli, write):
    def run(files, *options):
        return cli("agree", *(write(name, text) for name, text in files.items()), *options)

    return run


@pytest.mark.parametrize("layout", LAYOUTS)
def test_files(agree, layout):
    report = agree(LAYOUTS[layout], "--format", "json").json
    assert (report["items"], report["counts"]["annotators"], report["counts"]["ratings"]) == (8, 3, 18)
    assert report["scores"]["alpha"]["value"] == approx(ALPHA)


@pytest.mark.parametrize(
    "data",
    [
        {name: [label or None for label in own] for name, own in LABELS.items()},
        {name: {item: label for item, who, label in LONG if who == name} for name in LABELS},
        pd.DataFrame(LABELS).replace("", float("nan")),
        pd.DataFrame(LONG, columns=["item", "rater", "label"]),
        [{"item": item, "rater": rater, "label": label} for item, rater, label in LONG],
    ],
)
def test_data_in_memory(data):
    assert goldline.agree(data).scores["alpha"].value == approx(ALPHA)


def test_a_running_number_within_the_scale_is_no_annotator_but_a_ranking_is(agree):
    scores = lines(["utt", "a", "b"], *([at, at * 37 % 100, at * 37 % 100] for at in range(1, 40)))
    ranks = lines("abc", *([at, 7 - at, at % 6 + 1] for at in range(1, 7)))
    found = (
        agree({"x.csv": text}, "--level", "interval", "--format", "json").json for text in (scores, ranks)
    )
    assert [report["counts"]["annotators"] for report in found] == [2, 3]


@pytest.mark.parametrize("twin", ["Yes", "yes.", "\uff59es"])
def test_labels_that_are_probably_one_are_named(twin):
    report = goldline.agree({"a": ["yes", "no"], "b": [twin, "no"]})
    assert report.scores["raw"].value == 0.5 and "spell them alike" in report.warnings[0].message


def test_columns_can_be_named(agree):
    options = ["--id-column", "x", "--rater-column", "y", "--column", "z", "--annotators", "a,c"]
    report = agree({"x.csv": lines("xyz", *LONG)}, *options, "--format", "json").json
    assert report["scores"]["raw"]["value"] == approx(2 / 4)


def test_the_first_of_repeated_ratings_counts(agree):
    again = [("s0", "a", "no"), ("s1", "a", "yes")]
    report = agree({"x.csv": lines(["item", "rater", "label"], *LONG, *again)}, "--format", "json").json
    assert report["scores"]["alpha"]["value"] == approx(ALPHA) and report["counts"]["repeated"] == 2
    assert any("2 ratings, 1 of them with another" in notice["message"] for notice in report["warnings"])


def test_words_on_a_scale_and_non_answers():
    words = {"a": ["low", "mid", "high", "high", "?"], "b": ["mid", "mid", "high", "low", "low"]}
    numbers = {"a": [1, 2, 3, 3, "NA"], "b": [2, 2.0, "3", 1, 1]}
    found = goldline.agree(words, order=["low", "mid", "high"], blank=["?"])
    assert found.scores == goldline.agree(numbers, level="ordinal").scores
    assert found.scores["cohen-linear"].value == approx(1 - (3 / 4) / (14 / 16))


WORDS = [["Amina", "Juma", "left", "Mombasa"], ["to", "Kisumu"]]
TAGS = {
    "a": [["B-PER", "I-PER", "O", "B-LOC"], ["O", "B-LOC"]],
    "b": [["B-PER", "O", "O", "B-LOC"], ["O", "O"]],
}


def conll(*layers):
    sentences = zip(WORDS, *layers, strict=True)
    return "\n".join(lines(*zip(*sentence, strict=True), separator="\t") for sentence in sentences)


@pytest.mark.parametrize(
    "files",
    [
        {"x.conll": conll(*TAGS.values())},
        {"x.csv": "word,a,b\n" + conll(*TAGS.values()).replace("\t", ",").replace("\n\n", "\n,,\n")},
        {f"{name}.txt": conll(tags) for name, tags in TAGS.items()},
        {"a.conll": conll([["B-PER", "E-PER", "O", "S-LOC"], ["O", "S-LOC"]]), "b.conll": conll(TAGS["b"])},
        {
            f"{name}.jsonl": "".join(
                json.dumps({"tokens": words, "ner_tags": own}) + "\n"
                for words, own in zip(WORDS, tags, strict=True)
            )
            for name, tags in TAGS.items()
        },
    ],
)
def test_entities(agree, files):
    scores = agree(files, "--format", "json").json["scores"]
    assert scores["span-f1"]["value"] == approx(100 * 2 / (3 + 2)) and scores["raw"]["value"] == approx(4 / 6)


def test_a_column_with_other_tags_is_never_left_out_silently(agree):
    files = {"x.conll": conll([["NNP", "NNP", "VBD", "NNP"], ["TO", "NNP"]], *TAGS.values())}
    result = agree(files, "--format", "json")
    assert result.json["counts"]["annotators"] == 2 and "Column 2" in result.json["warnings"][0]["message"]
    assert "Column 2" not in agree(files, "--annotators", "3,4").err


def test_tags_that_mark_no_entities():
    report = goldline.agree({"a": [["N", "V"], ["N", "N"]], "b": [["N", "V"], ["N", "V"]]})
    assert (report.task, report.scores["cohen"].value) == ("tagging", 0.5) and "span-f1" not in report.scores


def test_transcripts(agree):
    files = {"a.txt": "open the gate\nnow\n", "b.txt": "open a gate\nnow please\n"}
    scores = agree(files, "--task", "transcription", "--format", "json").json["scores"]
    assert scores["wer"]["value"] == approx(100 * (2 + 2) / (4 + 5))


@pytest.mark.parametrize(
    ("files", "options", "says"),
    [
        ({"x.txt": "yes\nno\n"}, [], "one annotator"),
        ({"a.txt": "yes\nno\nno\n", "b.txt": "yes\nno\n"}, [], "b.txt"),
        ({"x.csv": "item,rater,label\n1,a,x\n2,b,x\n"}, [], "No item was rated by two"),
        ({"x.csv": "item,rater,label\n1,a,x\n1,,y\n"}, [], "line 3"),
        ({"x.csv": "a,b\n1,2\n2,high\n"}, ["--level", "ordinal"], "--order"),
        ({"x.csv": "a,b\n1,2\n2,-1\n"}, ["--level", "ratio"], "negative"),
        ({"x.csv": "a,b\nlow,low\nlow,mid\n"}, ["--order", "low,high"], "'mid' isn't in --order"),
        ({"x.csv": "a,b,colour\nx,y,red\ny,y,red\nx,x,red\n"}, [], "--annotators"),
        ({"x.csv": lines("xyz", *LONG)}, [], "--rater-column"),
        ({"x.csv": "item,rater,criterion,score\n1,a,f,1\n1,a,g,2\n"}, [], "goldline ratings"),
        ({"x.csv": ""}, [], "x.csv"),
    ],
)
def test_refusals(agree, files, options, says):
    result = agree(files, *options)
    assert result.status == 2 and says in result.err
