"""Where the disagreement lies, and the files that settle it."""

import csv
from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

import goldline

TABLE = "id,text,a,b,c\n1,=one,x,x,y\n2,two,x,x,x\n3,three,z,y,\n4,four,y,y,x\n"


def rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def test_pairs_and_confusions(write):
    details = goldline.agree(write("x.csv", TABLE)).details
    pairs = [(pair["a"], pair["b"], pair["items"], pair["raw"]) for pair in details["pairs"]]
    assert pairs == [("a", "b", 4, 0.75), ("a", "c", 3, approx(1 / 3)), ("b", "c", 3, approx(1 / 3))]
    assert details["confusions"] == [
        {"labels": ["x", "y"], "items": 2, "share": 4 / 5},
        {"labels": ["y", "z"], "items": 1, "share": 1 / 5},
    ]


def test_the_careless_annotator_stands_apart():
    random = np.random.default_rng(0)
    truth = random.integers(3, size=150)
    skills = {"a": 0.9, "b": 0.9, "careless": 0.3, "d": 0.9}
    labels = {
        name: np.where(random.random(150) < skill, truth, random.integers(3, size=150))
        for name, skill in skills.items()
    }
    report = goldline.agree(labels)
    assert "'careless' stands apart" in str(report)
    del labels["careless"]
    assert report.details["lowest"]["alpha_without"] == approx(goldline.agree(labels).scores["alpha"].value)


def test_disputes_and_a_majority_gold_that_score_reads(cli, write, tmp_path):
    result = cli("agree", write("x.csv", TABLE), "--disputes", "d.csv", "--majority", "gold.csv")
    assert "tied-votes" in result.err
    assert rows(tmp_path / "d.csv") == [
        ["id", "text", "a", "b", "c", "majority", "tie", "decision"],
        ["3", "three", "z", "y", "", "z", "yes", ""],
        ["1", "'=one", "x", "x", "y", "x", "", ""],
        ["4", "four", "y", "y", "x", "y", "", ""],
    ]
    output = write("new.csv", "id,label\n1,x\n2,x\n3,z\n4,x\n")
    assert cli(
        "score", "classification", "--gold", "gold.csv", output, "-m", "accuracy", "-b"
    ).out.startswith("75")


def test_entities_are_voted_on_whole(cli, write, tmp_path):
    """By token, 'Juma' would be an I-PER that nothing opens."""
    text = "Bi\tB-PER\tO\tO\nAmina\tI-PER\tB-PER\tO\nJuma\tI-PER\tI-PER\tO\n\nKisumu\tB-LOC\tO\tB-LOC\n"
    cli(
        "agree",
        write("x.conll", text),
        "--annotators",
        "2,3,4",
        "--majority",
        "gold.conll",
        "--disputes",
        "d.csv",
    )
    assert (tmp_path / "gold.conll").read_text() == "Bi\tO\nAmina\tO\nJuma\tO\n\nKisumu\tB-LOC\n"
    assert rows(tmp_path / "d.csv")[1][:2] == ["1:2", "Bi [Amina] Juma"]


@pytest.mark.parametrize("option", ["--disputes", "--majority"])
def test_no_file_is_replaced(cli, write, option):
    path = write("x.csv", TABLE)
    assert cli("agree", path, option, path).status == 2 and path.read_text() == TABLE
    assert cli("agree", path, option, "new.csv", "-o", "new.csv").status == 2


def test_the_demo_and_its_saved_report(cli):
    result = cli("demo", "agreement")
    assert "model-written" in result.err and "'annotator-3' stands apart" in result.out
    report = goldline.Report.from_dict(cli("demo", "agreement", "--format", "json").json)
    assert str(report).split() == result.out.split()


@pytest.mark.parametrize(
    ("annotations", "size"),
    [
        ({"a": [["N", "V"], ["N"]], "b": [["N", "N"], ["N"]]}, "3 tokens"),
        ({"a": ["N", "V", "N"], "b": ["N", "N", "N"]}, "3 items"),
    ],
)
def test_tokens_are_told_from_items_whatever_the_task_is_called(annotations, size):
    report = replace(goldline.agree(annotations), task="a-later-task")
    assert f"2 annotators, {size}" in goldline.render(report, "text")
    assert f"2 annotators on {size}" in " ".join(goldline.render(report, "html").split())
