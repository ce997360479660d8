"""``score --annotations``."""

import numpy as np
import pytest
from pytest import approx
from sklearn.metrics import f1_score

import goldline

GOLD = list("bbccddbc")
FIRST, SECOND = list("bbccddbb"), list("bcccdabb")


def score(task, gold, output, annotations, **options):
    return goldline.score(task, gold, {"new": output}, annotations=annotations, **options)


def test_annotators_and_outputs_may_use_labels_that_the_other_lacks():
    output = list("bbccddez")
    report = score("classification", GOLD, output, {"x": FIRST, "y": SECOND})
    human = report.system("human")
    assert (human.role, human.scores["accuracy"].value) == ("human", 75)
    expected = f1_score(FIRST + SECOND, SECOND + FIRST, average="macro")
    assert human.scores["macro-f1"].value == approx(100 * expected)
    alone = goldline.score("classification", GOLD, {"new": output})
    for row in alone.systems:
        assert report.system(row.name).scores["macro-f1"].value == approx(row.scores["macro-f1"].value)
    assert any("annotators use 'a'" in notice.message for notice in report.warnings)


@pytest.mark.parametrize(("task", "expected"), [("entities", 50), ("tagging", 100 * (1 + 0 + 2 / 3) / 3)])
def test_tags_that_only_the_annotators_use(task, expected):
    gold = [["B-PER", "O"], ["B-PER", "O"]]
    annotations = {"x": gold, "y": [["B-PER", "B-LOC"], ["B-PER", "O"]]}
    report = score(task, gold, gold, annotations, metrics=["macro-f1"])
    assert report.system("human").scores["macro-f1"].value == approx(expected)
    assert report.system("new").scores["macro-f1"].value == 100


def test_texts_are_scored_in_the_tasks_metric():
    annotations = {"x": ["open the gate", "now"], "y": ["open a gate", "now please"]}
    report = score("transcription", annotations["x"], ["open", "no"], annotations)
    assert report.system("human").scores["wer"].value == approx(100 * 4 / 9)


def test_items_are_matched_by_id_and_each_counts_once(cli, write):
    gold = write("gold.csv", "id,label\n1,x\n2,y\n3,x\n4,y\n")
    labels = write("labels.csv", "id,a,b,c\n3,x,x,y\n1,x,x,\n9,x,y,y\n")
    report = cli(
        "score", "classification", "--gold", gold, f"new={gold}", "--annotations", labels, "--format", "json"
    )
    [human] = [row for row in report.json["systems"] if row["role"] == "human"]
    assert human["scores"]["accuracy"]["value"] == approx(100 * (1 / 3 + 1) / 2)
    assert "2 of the 4" in human["definition"]


def test_annotations_of_other_items_are_quoted():
    report = score("classification", GOLD, GOLD, {"x": FIRST[:4], "y": SECOND[:4]}, metrics=["accuracy"])
    found = report.system("human").scores["accuracy"]
    assert (found.value, found.low) == (75, None)


def test_one_annotator_is_scored_against_the_gold(write):
    report = score("classification", GOLD, GOLD, write("one.txt", "\n".join(FIRST)))
    assert report.system("human").scores["accuracy"].value == 100 * 7 / 8


def test_a_human_row_on_few_of_the_items_is_not_beaten_by_chance():
    """The system is right, and the annotators agree, on 70%."""
    random, gold, rejected = np.random.default_rng(0), np.arange(600) % 2, 0
    for _ in range(60):
        output, second = (gold ^ (random.random(600) < 0.3) for _ in range(2))
        annotations = {"x": gold.tolist(), "y": second[:40].tolist() + [None] * 560}
        report = score("classification", gold, output, annotations, metrics=["accuracy"], against="human")
        rejected += report.comparisons[0].significant
    assert rejected <= 7
