"""``score --train`` and ``score --leaks``: each system is right on the leaked items and wrong on the rest."""

import json

import pytest

from tests.datasets.leaks.samples import ITEMS, content, lines, table

TEST = [ITEMS[0], ITEMS[4], ITEMS[2], ITEMS[3]]
TRAIN = ["Some other sentence.", ITEMS[2].upper(), ITEMS[0]]
RIGHT_IF_LEAKED = [ITEMS[0], "zzz", ITEMS[2], "zzz"]


def labelled(texts, labels):
    return table([("text", "label"), *zip(texts, labels, strict=True)])


def tagged(texts, tags):
    return "".join(
        lines([*(f"{word} {tag}" for word in text.split()), ""])
        for text, tag in zip(texts, tags, strict=True)
    )


def token_files(right, wrong):
    return tagged(TEST, [right] * 4), tagged(TRAIN, [wrong, right, right]), tagged(TEST, [right, wrong] * 2)


# The suffix, the metric, its values when all is wrong and all is right, and gold, train and output.
TASKS = {
    "classification": (
        "csv",
        "accuracy",
        [0, 100],
        labelled(TEST, "aabb"),
        labelled(TRAIN, "aba"),
        labelled(TEST, "abba"),
    ),
    "tagging": ("conll", "accuracy", [0, 100], *token_files("NOUN", "VERB")),
    "entities": ("conll", "f1", [0, 100], *token_files("B-PER", "B-LOC")),
    "translation": ("txt", "chrf", [0, 100], lines(TEST), lines(TRAIN), lines(RIGHT_IF_LEAKED)),
    "transcription": ("txt", "wer", [100, 0], lines(TEST), lines(TRAIN), lines(RIGHT_IF_LEAKED)),
}


def parts(report, metric):
    return [
        (part["items"], part["scores"]["s"][metric]["value"]) for part in report["details"]["leaks"]["parts"]
    ]


def warnings(report):
    return [warning["code"] for warning in report["warnings"]]


@pytest.mark.parametrize("option", ["--train", "--leaks"])
@pytest.mark.parametrize("task", TASKS)
def test_each_score_is_given_on_the_unleaked_and_the_leaked_items(cli, write, task, option):
    suffix, metric, values, *contents = TASKS[task]
    gold, train, output = (write(f"{name}.{suffix}", x) for name, x in zip("gts", contents, strict=True))
    cli("leaks", "--test", gold, train, "-o", "scan.json")
    arguments = "score", task, "--gold", gold, option, train if option == "--train" else "scan.json", output
    report = cli(*arguments, "-m", metric, "--format", "json").json
    assert parts(report, metric) == [(2, value) for value in values]
    assert "train-overlap" in warnings(report)
    assert "unleaked" in cli(*arguments).out


def test_translation_is_checked_on_both_sides(cli, write):
    sources = ["Feri huondoka saa moja.", "Birika za shaba zimepotea.", "Daraja halikutengenezwa.", "Mbegu."]
    files = {
        "--gold": TEST,
        "--source": sources,
        "--train": [ITEMS[0], "b"],
        "--train-source": ["a", sources[2]],
    }
    options = [part for option, texts in files.items() for part in (option, write(option[2:], lines(texts)))]
    output = write("s.txt", lines(RIGHT_IF_LEAKED))
    report = cli("score", "translation", *options, output, "-m", "chrf", "--format", "json").json
    sides = report["details"]["leaks"]["sides"]
    assert {name: [hit["item"] for hit in side["hits"]] for name, side in sides.items()} == {
        "source": [2],
        "reference": [0],
    }
    assert parts(report, "chrf") == [(2, 0), (2, 100)]


@pytest.mark.parametrize("option", ["--source", "--gold"])
def test_a_scan_of_a_file_in_another_order_is_matched_by_id(cli, write, option):
    def with_ids(name, texts, order):
        return write(name, table([("id", "text"), *((f"u{at}", texts[at]) for at in order)]))

    other = with_ids("other.csv", TEST, [1, 0, 3, 2])
    cli("leaks", "--test", other, write("train.txt", lines(TRAIN)), "-o", "scan.json")
    gold, output = with_ids("gold.csv", TEST, range(4)), with_ids("s.csv", RIGHT_IF_LEAKED, range(4))
    arguments = (
        "--gold",
        gold,
        option,
        other,
        "--leaks",
        "scan.json",
        output,
        "-m",
        "chrf",
        "--format",
        "json",
    )
    assert parts(cli("score", "translation", *arguments).json, "chrf") == [(2, 0), (2, 100)]


@pytest.fixture
def score(cli, write):
    gold, output = write("gold.txt", lines(TEST)), write("s.txt", lines(RIGHT_IF_LEAKED))
    return lambda *options: cli("score", "transcription", "--gold", gold, output, *options)


def test_no_leak_is_reported_as_none_found(score, write):
    result = score("--train", write("train.txt", "Some other sentence.\n"))
    assert "none found in these files" in " ".join(result.out.split())
    assert "train-overlap" not in result.err


def test_an_incomplete_scan_stays_incomplete(cli, score, write):
    cli(
        "leaks",
        "--test",
        "gold.txt",
        write("a.gz", content("plain.txt", TRAIN, ".gz")[:-4]),
        "-o",
        "scan.json",
    )
    assert "incomplete-scan" in warnings(score("--leaks", "scan.json", "--format", "json").json)


def test_a_scan_of_something_else_is_refused(cli, score, write, tmp_path):
    train = write("train.txt", lines(TRAIN))
    cli("leaks", "--test", write("other.txt", lines(TEST[::-1])), train, "-o", "other.json")
    score("-o", "score.json")
    damaged = cli("leaks", "--test", "gold.txt", train, "--format", "json").json
    damaged["details"]["hits"][0]["item"] = 99
    write("damaged.json", json.dumps(damaged))
    for name, message in (
        ("other", "another test set"),
        ("score", "kind 'score'"),
        ("damaged", "is damaged"),
    ):
        result = score("--leaks", f"{name}.json")
        assert (result.status, message in result.err) == (2, True), result.err


def test_scoring_twi_warns_unasked(cli, shared):
    test, train = (shared / "classification/afrisenti-twi" / name for name in ("test.tsv", "train.tsv"))
    result = cli("score", "classification", "--gold", test, "--train", train, f"s={test}", "--resamples", 200)
    assert "train-overlap" in result.err
    assert "195 verbatim" in result.err


def test_every_reference_is_searched_for_and_an_item_counts_once(cli, write):
    # Item 0 is leaked by both references, and item 2 by the second alone.
    first = write("first.txt", lines([ITEMS[0].upper(), ITEMS[4], "The bridge stayed broken.", ITEMS[3]]))
    golds = "--gold", first, "--gold", write("second.txt", lines([ITEMS[0], "", ITEMS[2], "Other words."]))
    train, output = write("train.txt", lines(TRAIN)), write("s.txt", lines(RIGHT_IF_LEAKED))
    report = cli("score", "transcription", *golds, "--train", train, output, "--format", "json").json
    side = report["details"]["leaks"]["sides"]["reference"]
    assert [(hit["item"], hit["way"], hit["reference"]) for hit in side["hits"]] == [
        (0, "exact", 2),
        (2, "normalized", 2),
    ]
    assert [side["counts"][name] for name in ("items", "leaked", "exact", "normalized")] == [4, 2, 1, 1]
    assert [part["items"] for part in report["details"]["leaks"]["parts"]] == [2, 2]
