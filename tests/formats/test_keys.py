"""Rows pair by any key that both files share, and wrong pairs or columns are warned of."""

import json
from pathlib import Path

import pytest

import goldline
from goldline.cli.arguments import parse_systems

TEXTS = [
    "the ferry leaves at seven",
    "bring water and some food",
    "the market opens on monday",
    "he sells fish",
]
LABELS = ["pos", "neg", "neg", "pos"]
MOVED = (2, 0, 3, 1)
KEYS = [["q7", "q3", "q9", "q1"], ["3", "1", "4", "2"], ["70031", "70007", "70950", "70100"]]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def table(name, rows=range(4), **columns):
    if name.endswith(".jsonl"):
        lines = [json.dumps({key: cells[row] for key, cells in columns.items()}) for row in rows]
    else:
        lines = [",".join(columns), *(",".join(cells[row] for cells in columns.values()) for row in rows)]
    Path(name).write_text("\n".join(lines) + "\n", encoding="utf-8")
    return Path(name)


def scored(task, gold, system, **options):
    metric = {"translation": "chrf", "entities": "f1"}.get(task, "accuracy")
    return goldline.score(task, Path(gold), parse_systems([f"x={system}"]), metrics=metric, **options)


def value(report, name="x"):
    return next(iter(report.system(name).scores.values())).value


def said(report, code):
    return " ".join(notice.message for notice in report.warnings if notice.code == code)


@pytest.mark.parametrize("keys", KEYS)
@pytest.mark.parametrize("header", ["qid", "guid", "utt", "número"])
@pytest.mark.parametrize(("task", "answers"), [("classification", LABELS), ("translation", TEXTS)])
def test_any_key_pairs_outputs(task, answers, header, keys):
    table("g.csv", **{header: keys, "gold": answers})
    table("o.csv", (1, 3, 0, 2), **{header: keys, "prediction": answers})
    report = scored(task, "g.csv", "o.csv")
    assert value(report) == 100
    assert report.inputs[1].read_as.id_column == header
    assert not said(report, "misaligned")


def test_a_key_pairs_sentences_of_tags():
    tags = [["N", "V"], ["V", "N"], ["N", "N"], ["V", "V"]]
    table("g.jsonl", qid=KEYS[0], tags=tags)
    table("o.jsonl", MOVED, qid=KEYS[0], tags=tags)
    assert value(scored("tagging", "g.jsonl", "o.jsonl")) == 100


def test_the_input_text_is_a_key():
    table("g.csv", text=TEXTS, label=LABELS)
    table("o.csv", MOVED, sentence=TEXTS, prediction=LABELS)
    assert value(scored("classification", "g.csv", "o.csv")) == 100


@pytest.mark.parametrize("keys", KEYS)
@pytest.mark.parametrize("column", ["dialect", 2, None])
def test_a_key_pairs_slices(keys, column):
    table("g.csv", qid=keys, label=LABELS)
    table("o.csv", prediction=["pos", "neg", "pos", "neg"])
    meta = table("m.csv", (1, 3, 0, 2), qid=keys, dialect=["north", "north", "south", "south"])
    report = scored("classification", "g.csv", "o.csv", slices={"d": (meta, column) if column else meta})
    parts = report.details["slices"][0]["parts"]
    assert {part["name"]: part["scores"]["x"]["accuracy"]["value"] for part in parts} == {
        "north": 100,
        "south": 0,
    }


@pytest.mark.parametrize("keys", KEYS)
def test_a_key_pairs_item_scores(keys):
    table("g.csv", qid=keys, label=LABELS)
    scores = table("s.csv", MOVED, qid=keys, x=["1", "2", "3", "4"])
    report = goldline.score(
        "classification", Path("g.csv"), {"x": LABELS}, item_scores={"mine": scores}, per_item=True
    )
    assert report.system("x").details["item_scores"]["mine"] == [1, 2, 3, 4]


@pytest.mark.parametrize(("task", "answers"), [("classification", LABELS), ("translation", TEXTS)])
def test_a_key_pairs_n_best_lists(task, answers):
    table("g.csv", qid=KEYS[0], gold=answers)
    wrong = [*answers[2:], *answers[:2]]
    rows = table("n.csv", (2, 6, 0, 4, 3, 7, 1, 5), qid=KEYS[0] * 2, prediction=wrong + answers)
    lists = table("n.jsonl", MOVED, qid=KEYS[0], candidates=list(zip(wrong, answers, strict=True)))
    for candidates in (rows, lists):
        assert value(scored(task, "g.csv", "g.csv", candidates=candidates), "oracle") == 100


def test_a_key_pairs_annotators():
    files = [
        table(f"{n}.csv", rows, qid=KEYS[0], label=LABELS)
        for n, rows in enumerate([range(4), range(4), MOVED])
    ]
    assert goldline.agree(files).scores["alpha"].value == 1


def test_renumbered_rows_show_in_their_texts():
    table("g.csv", id=KEYS[1], text=TEXTS, label=LABELS)
    table("o.csv", id=list("1234"), text=[text.upper() for text in TEXTS], prediction=LABELS)
    assert "first at o.csv, line 2" in said(scored("classification", "g.csv", "o.csv"), "misaligned")


def test_other_texts_are_warned_of_and_cleaned_ones_are_not():
    table("g.csv", text=TEXTS, label=LABELS)
    table("o.csv", text=[f"Classify: {text.title()} !" for text in TEXTS], prediction=LABELS)
    assert not said(scored("classification", "g.csv", "o.csv"), "misaligned")
    table("o.csv", text=[*TEXTS[:2], "quite a different sentence", TEXTS[3]], prediction=LABELS)
    assert "o.csv, line 4" in said(scored("classification", "g.csv", "o.csv"), "misaligned")


@pytest.mark.parametrize(
    ("task", "answers", "column"),
    [
        ("classification", LABELS, "label"),
        ("translation", TEXTS, "output"),
        ("tagging", [["N", "V"], ["V", "N"], ["V", "N"], ["N", "V"]], "tags"),
    ],
)
def test_a_copy_of_the_gold_column_is_named_and_its_cure_works(task, answers, column):
    mine = [answers[1], *answers[1:]]
    table("g.jsonl", gold=answers)
    table("clean.jsonl", **{column: mine})
    table("o.jsonl", **{column: answers, "antwort": mine})
    assert "as in o.jsonl:antwort." in said(scored(task, "g.jsonl", "o.jsonl", resamples=0), "same-as-gold")
    cured = scored(task, "g.jsonl", "o.jsonl:antwort")
    assert value(cured) == value(scored(task, "g.jsonl", "clean.jsonl")) < 100
    assert not said(cured, "same-as-gold")


def test_a_perfect_output_is_quiet():
    table("g.csv", id=KEYS[0], text=TEXTS, topic=list("abab"), label=LABELS)
    table("o.csv", id=KEYS[0], text=TEXTS, topic=list("abab"), label=LABELS, score=["0.9"] * 4)
    assert not said(scored("classification", "g.csv", "o.csv"), "same-as-gold")
    assert not said(scored("classification", "g.csv", "g.csv"), "same-as-gold")


def test_a_gold_column_that_is_no_answer():
    stances = ["favor", "against", "against", "favor"]
    table("g.csv", target=["tax", "tax", "war", "war"], stance=stances)
    table("o.csv", prediction=stances)
    assert "as in g.csv:stance." in said(scored("classification", "g.csv", "o.csv"), "ambiguous-format")
    assert value(scored("classification", "g.csv:stance", "o.csv")) == 100


@pytest.mark.parametrize(
    ("gold", "output", "warned"),
    [
        ("0 1 2 -1", "0 1 2 2", True),
        ("yes no - no", "yes no no no", True),
        ("0 1 -1 1", "0 1 1 1", True),
        ("0 1 -1 1", "0 1 -1 -1", False),
        ("1 -1 1 -1", "1 1 1 1", False),
        ("-2 -1 1 2", "1 1 1 1", False),
        ("+ - 0 -", "+ + + +", False),
    ],
)
def test_gold_items_without_an_answer(gold, output, warned):
    report = goldline.score("classification", gold.split(), {"x": output.split()}, resamples=0)
    assert bool(said(report, "unlabelled-gold")) == warned
