"""``goldline score classification`` as users run it."""

import random

import numpy as np
import pandas as pd
import pytest

import goldline

GOLD = "id,text,label\n1,buy now,spam\n2,see you,ham\n3,at noon,ham\n4,win cash,spam\n"
SYSTEM = "id,label\n4,spam\n3,ham\n2,spam\n1,spam\n"


@pytest.fixture
def run(cli, write):
    def call(gold, system, *options, suffixes=(".csv", ".csv")):
        files = write("gold" + suffixes[0], gold).name, write("system" + suffixes[1], system).name
        return cli("score", "classification", "--gold", *files, "--resamples=0", "--format=json", *options)

    return call


def row(report, name="system"):
    return next(entry for entry in report["systems"] if entry["name"] == name)


def value(report, metric="accuracy", name="system"):
    return row(report, name)["scores"][metric]["value"]


def warnings(report):
    return {warning["code"]: warning["message"] for warning in report["warnings"]}


def score(gold, output, **options):
    return goldline.score("classification", gold, {"system": output}, **{"resamples": 0} | options).to_dict()


@pytest.mark.parametrize(
    ("suffix", "system"),
    [
        (".csv", SYSTEM),
        (".txt", "spam\nspam\nham\nspam\n\n\n"),
        (".txt", "Prediction\r\nspam\r\n spam\r\nham\r\nspam"),
        (".txt", "4\tspam\n3\tham\n2\tspam\n1\tspam\n"),
        (".txt", "4,spam\n3,ham\n2,spam\n1,spam\n"),
        (".csv", "nr;klasse\n1;spam\n2;spam\n3;ham\n4;spam\n"),
        (".csv", ",0\n0,spam\n1,spam\n2,ham\n3,spam\n"),
        (".txt", "Run 2\n\nlabel\nspam\nspam\nham\nspam\n"),
        (".csv", "# Exported: Monday\nprediction\nspam\nspam\nham\nspam\n"),
        (".csv", "# Exported: Monday\nnr,klasse\n1,spam\n2,spam\n3,ham\n4,spam\n"),
        (".tsv", "Run 2\t\n\t\n4\tspam\n3\tham\n2\tspam\n1\tspam\n"),
        (".tsv", "4;spam\n3;ham\n2;spam\n1;spam\n"),
        (".csv", "Run 2\n\nlabel\nspam\nspam\nham\nspam\n"),
        (".csv", "ID,label,prediction\n1,spam,spam\n2,ham,spam\n3,ham,ham\n4,spam,spam\n"),
        (".tsv", "spam\t0.9\nspam\t0.6\nham\t0.7\nspam\t0.8\n"),
        (".json", '{"4": "spam", "3": "ham", "2": "spam", "1": "spam"}'),
        (".json", '["spam", "spam", "ham", "spam"]'),
        (
            ".jsonl",
            "".join(
                f'{{"id": {n}.0, "label": "{x}"}}\n' for n, x in enumerate(["spam", "spam", "ham", "spam"], 1)
            ),
        ),
    ],
)
def test_forms_of_an_output(run, suffix, system):
    assert value(run(GOLD, system, suffixes=(".csv", suffix)).json) == 75


def test_labels_named_like_headers_are_labels(run):
    labels = "topic\nNA\ntopic\nNone\n"
    for suffix in (".txt", ".csv"):
        assert run(labels, labels, suffixes=(suffix, suffix)).json["items"] == 4


@pytest.mark.parametrize(
    ("gold", "system", "options", "words"),
    [
        ("label,gold\na,b\n", "label\na\n", [], "--column"),
        ("a,b,c\nd,e,f\n", "label\na\n", [], "--column"),
        ("id,label\n1,a\n2,\n", SYSTEM, [], "gold.csv, line 3: This item has no label"),
        ("id,label\n1,a\n1,b\n", "id,label\n1,a\n1,b\n", [], "appears again"),
        (GOLD, "id,label\n1,spam\n", [], "--missing empty"),
        ("text,label\nx,a\ny,b\nx,a\n", "text,label\ny,b\nx,a\nx,a\n", [], "another order"),
        ("id,label\n1,\"['a', 'b']\"\n", SYSTEM, [], "--multi-label"),
        (GOLD, SYSTEM, ["--positive", "Spam"], "Did you mean 'spam'"),
        ("id\n1\n2\n", SYSTEM, [], "No column holds the labels"),
        (GOLD, "```\nspam\nham\n```\n", [], "code fence"),
        ("id,joy,anger\n1,1,0\n2,0,1\n", SYSTEM, ["--multi-label"], "--column"),
        (GOLD, SYSTEM, ["-m", "f1"], "--positive"),
        (GOLD, SYSTEM, ["-m", "cost"], "--costs"),
        (GOLD, SYSTEM, ["--abstain", "ham"], "also a gold label"),
        (GOLD, SYSTEM, ["--label-separator", "|"], "--multi-label"),
    ],
)
def test_refusals(run, gold, system, options, words):
    result = run(gold, system, *options)
    assert result.status == 2
    assert words in result.err


def test_a_named_column_that_shadows_the_predictions_is_reported(run):
    system = "label,prediction\nspam,ham\nham,ham\nham,ham\nspam,ham\n"
    assert "'prediction'" in warnings(run(GOLD, system, "--column", "label").json)["ambiguous-format"]


@pytest.mark.parametrize(
    ("labels", "code", "words"),
    [
        ("good bad Good bad. 1 1.", "similar-labels", "'Good' / 'good' and 'bad' / 'bad.'."),
        ("klasse 1 0 1 0", "ambiguous-format", "'klasse'. If it is a header"),
        ("a b a|b a", "ambiguous-format", "--multi-label --label-separator '|'"),
        ("a1 a2 a3 a4 a5 a6 a7 a8", "ambiguous-format", "No two items"),
        ("klasse a b a b a b", "ambiguous-format", "'klasse'. If it is a header"),
    ],
)
def test_doubtful_gold_labels_are_named(run, labels, code, words):
    lines = labels.replace(" ", "\n")
    assert words in warnings(run(lines, lines, suffixes=(".txt", ".txt")).json)[code]


def test_blank_and_missing_answers_are_wrong(run):
    report = run(GOLD, "id,label\n1,spam\n2,\n3,ham\n", "--missing", "empty").json
    assert value(report) == 50
    assert "2 of 4 items (first at system.csv, line 3)" in warnings(report)["empty-output"]


def test_abstaining_separates_precision_from_recall():
    report = score([*"aabb"], [*"a?ba"], abstain="?", resamples=99)
    assert (value(report, "precision"), value(report, "recall")) == pytest.approx((200 / 3, 50))
    assert not {"unknown-label", "empty-output"} & set(warnings(report))
    assert ["a", None, 1] in row(report)["details"]["confusion"]["cells"]
    assert "abstain:?" in report["metrics"]["recall"]["signature"]


@pytest.mark.parametrize(
    "costs",
    [
        "gold,predicted,cost\nham,spam,10\nspam,?,0.5\n",
        "Cost;Predicted;Gold\n10;spam;ham\n0,5;?;spam\n",
        "ham,spam,10\nspam,?,0.5\n",
        ",ham,spam,?\nham,0,10,1\nspam,1,0,0.5\n",
        "predicted \\ gold,ham,spam\nspam,10,0\n?,1,０．５\n",
        "gold,spam,?\nham,10,\nspam,0,0.5\n",
        '{"ham": {"spam": 10}, "spam": {"?": 0.5}}',
    ],
)
def test_costs(run, write, costs):
    report = run(GOLD, "label\nham\nspam\nham\n?\n", "--costs", write("costs.txt", costs), "--abstain=?").json
    assert value(report, "cost") == (1 + 10 + 0 + 0.5) / 4
    assert next(iter(report["metrics"])) == "cost"


def test_several_labels_an_item(run):
    gold = "id,labels\n1,a|b\n2,\n3,c\n"
    system = '{"id": 1, "labels": ["b", "a"]}\n{"id": 2, "labels": ["a"]}\n{"id": 3, "labels": []}\n'
    options = ["--multi-label", "--label-separator=|", "-m", "accuracy,micro-f1,macro-f1"]
    report = run(gold, system, *options, suffixes=(".csv", ".jsonl")).json
    assert [value(report, name) for name in report["metrics"]] == pytest.approx([100 / 3, 200 / 3, 500 / 9])


def test_never_spam():
    report = score(["spam"] * 10 + ["ham"] * 99_990, ["ham"] * 100_000, resamples=99)
    assert "99.99% accuracy but 0% recall of 'spam' (0 of 10)" in warnings(report)["imbalanced"]
    assert row(report)["details"]["labels"][1] == {
        "label": "spam",
        "gold": 10,
        "predicted": 0,
        "correct": 0,
        "precision": None,
        "recall": 0,
        "f1": 0,
    }
    assert "'spam'" in warnings(report)["undefined-score"]
    assert "imbalanced" not in warnings(score([*"aabb"], [*"aaaa"]))


def test_a_stray_label_is_named():
    assert (
        "Is 'Work.' meant as 'work'?" in warnings(score(["work", "spam"], ["Work.", "spam"]))["unknown-label"]
    )


def test_baselines_say_where_they_were_fitted():
    alone = score([*"aaab"], [*"aabb"])
    assert (value(alone, name="most-frequent"), value(alone, name="random")) == (75, 50)
    trained = score([*"aaab"], [*"aabb"], train=[*"abbcd"])
    assert (value(trained, name="most-frequent"), value(trained, name="random")) == (25, 25)
    for name in ("random", "most-frequent"):
        assert "test set" in row(alone, name)["definition"]
        assert "test set" not in row(trained, name)["definition"]


def test_texts_give_naive_bayes_and_a_leak_check(run, write):
    train = write("train.tsv", "tweet\tlabel\nbuy cash now win\tspam\nsee you\tham\nat noon then\tham\n")
    report = run(GOLD, SYSTEM, "--train", train).json
    assert value(report, name="naive-bayes") == 100
    assert "train-overlap" in warnings(report)
    apart = score([0, 1], [0, 0], source=["aa", "zz"], train=[1, 0], train_source=["zzz", "aaa"])
    assert value(apart, name="naive-bayes") == 100


@pytest.mark.parametrize(
    "candidates",
    [
        "id,label\n1,ham\n1,spam\n2,ham\n3,spam\n4,ham\n4,spam\n",
        "ham,spam\nham\nspam\nham,spam\n",
        '{"candidates": ["ham", "spam"]}\n{"candidates": ["ham"]}\n'
        '{"candidates": []}\n{"candidates": ["spam"]}\n',
    ],
)
def test_the_oracle_picks_among_candidates(run, write, candidates):
    assert value(run(GOLD, SYSTEM, "--candidates", write("n.txt", candidates)).json, name="oracle") == 75


@pytest.mark.parametrize(
    ("accident", "words"),
    [
        (lambda labels: [{"a": "b", "b": "c", "c": "a"}[label] for label in labels], "'b' as 'a'"),
        (lambda labels: [label.upper() for label in labels], "spells labels differently"),
        (lambda labels: [labels[-1], *labels[:-1]], "1 row above"),
        (lambda labels: [""] * len(labels), "no label"),
    ],
)
def test_likely_causes(accident, words):
    draw, gold = random.Random(0), ["a"]
    while len(gold) < 90:
        gold.append(draw.choice([label for label in "abc" if label != gold[-1]]))
    verdict = row(score(gold, accident(gold), resamples=200))["verdict"]
    assert verdict["code"] == "below-baselines"
    assert words in verdict["text"]


def test_data_frames_pair_by_id():
    gold = pd.DataFrame({"id": [1, 2, 3], "label": [0, 1, 1]})
    assert value(score(gold, pd.DataFrame({"id": [3, 2, 1], "pred": [1.0, 1.0, 0.0]}))) == 100


def test_the_terminal_shows_the_confusion_matrix():
    lines = str(goldline.score("classification", [*"aaab"], {"system": [*"abbb"]}, resamples=99)).splitlines()
    assert ["a", "3", "1", "100.0", "33.3", "50.0"] in map(str.split, lines)
    assert ["a", "1", "2"] in map(str.split, lines)


def test_thousands_of_labels_keep_the_report_small():
    gold = list(range(3000)) + [0] * 5
    report = goldline.score("classification", gold, {"system": list(range(3000)) + [1] * 5}, resamples=99)
    assert report.system("system").details["confusion"] == {"cells": [["0", "1", 5]], "omitted": 3000}
    assert len(str(report).splitlines()) < 80


def test_the_demo(cli):
    report = cli("demo", "classification", "--format=json").json
    assert {"naive-bayes", "encoder"} <= {entry["name"] for entry in report["systems"]}


def test_few_draws_over_many_labels_give_the_interval_of_many():
    generator = np.random.default_rng(0)
    gold, noise, swaps = generator.integers(1100, size=(3, 40_000))
    output = np.where(swaps < 880, gold, noise)
    quick, full = (row(score(gold, output, resamples=draws, metrics=["macro-f1"])) for draws in (None, 400))
    found, wanted = quick["scores"]["macro-f1"], full["scores"]["macro-f1"]
    margin = (wanted["high"] - wanted["low"]) / 8
    assert [found["low"], found["high"]] == pytest.approx([wanted["low"], wanted["high"]], abs=margin)
    assert quick["verdict"]["code"] == "between"


def test_a_close_pair_over_many_labels_is_tested_in_full():
    generator = np.random.default_rng(0)
    gold, noise, *swaps = generator.integers(1100, size=(4, 20_000))
    systems = {name: np.where(swap < 880, gold, noise) for name, swap in zip("ab", swaps, strict=True)}
    report = goldline.score("classification", gold, systems, metrics=["macro-f1"], resamples=99)
    assert report.to_dict()["comparisons"][0]["p"] > 0.05
