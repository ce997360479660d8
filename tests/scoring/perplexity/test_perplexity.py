"""``goldline perplexity`` as a user meets it: log probabilities, comparisons, leaks and mistakes."""

import json
import math
import shutil
from importlib.resources import files

import jsonschema
import numpy as np
import pytest

import goldline
from goldline import InputError, Report
from goldline.cli import demo
from goldline.models.predictions import spells


def records(lines, split=str.split, logprob=-1.0):
    return [{"tokens": split(line), "logprobs": [logprob] * len(split(line))} for line in lines]


def codes(report):
    return [notice.code for notice in report.warnings]


def value(report, name, metric="perplexity"):
    return report.system(name).scores[metric].value


@pytest.fixture
def run(cli, tmp_path):
    """The command in a copy of the demo's folder; it returns the report."""
    shutil.copytree(demo.DEMOS / "perplexity", tmp_path, dirs_exist_ok=True)

    def call(arguments):
        data = cli("perplexity", "--test", "test.txt", "--format", "json", *arguments.split()).json
        jsonschema.validate(data, json.loads((files("goldline") / "report.schema.json").read_text("utf-8")))
        report = Report.from_dict(data)
        assert max(map(len, str(report).splitlines())) <= 80
        return report

    return call


def test_ten_equally_likely_digits_give_ten():
    lines = ["3 1 4", "1 5 9 2"]
    report = goldline.perplexity(lines, logprobs={"digits": records(lines, logprob=math.log(0.1))})
    assert value(report, "digits") == pytest.approx(10)
    assert value(report, "digits", "bits-per-byte") == pytest.approx(7 * math.log2(10) / 12)
    assert report.system("digits").verdict.code == "unanchored"


def test_tokens_are_pooled_and_bytes_are_utf8():
    given = [
        {"tokens": ["<s>", "ñ", "</s>"], "logprobs": [None, -4, -1]},
        {"tokens": ["a", "<unk>", "c", "<eos>"], "logprobs": [-1, -6, -1, -1]},
    ]
    report = goldline.perplexity(["ñ", "", "a bee c"], logprobs={"m": given})
    scores = [value(report, "m", key) for key in ("perplexity", "perplexity-known", "bits-per-byte")]
    assert scores == pytest.approx([math.exp(14 / 6), math.exp(8 / 5), 14 / math.log(2) / 9])
    assert report.system("m").details["unknown_rate"] == 25
    assert "text-differs" not in codes(report)


def test_a_zero_is_infinite_and_names_its_word(run):
    report = run("--train train.txt --order 1 --smoothing add-k --k 0")
    assert value(report, "1-gram") is None
    assert value(report, "1-gram", "perplexity-known") > 1
    assert "probability zero to 'turns' (test.txt, line 6)" in " ".join(n.message for n in report.warnings)
    assert report.system("1-gram").verdict.code == "below-baselines"
    assert "infinite" in str(report)


@pytest.mark.parametrize(("logprob", "expected"), [(-400, math.exp(400)), (-9999, None)])
def test_a_vast_perplexity_has_no_interval(logprob, expected):
    lines = ["a b"] * 30
    report = goldline.perplexity(lines, logprobs={"m": records(lines, logprob=logprob), "n": records(lines)})
    score = report.system("m").scores["perplexity"]
    assert (score.value, score.low) == (pytest.approx(expected), None)
    assert "undefined-score" in codes(report)


def test_orders_are_ranked_and_tested_above_the_uniform_floor(run, write):
    report = run("--train train.txt")
    assert [row.scores["perplexity"].rank for row in report.systems] == [(3, 3), (2, 2), (1, 1), None]
    assert [row.verdict.code for row in report.systems[:3]] == ["between"] * 3
    assert report.system("uniform").role == "baseline"
    assert len(report.comparisons) == 9
    write("days.txt", "".join(f"day {at // 4}\n" for at in range(32)))
    grouped = run("--train train.txt --groups days.txt")
    assert (grouped.unit.name, grouped.unit.count) == ("group", 8)
    assert min(pair.p for pair in grouped.comparisons) >= 2 / 2**8


def test_intervals_cover_the_true_perplexity():
    random, covered = np.random.default_rng(0), 0
    for _ in range(100):  # A line's tokens share its mean loss, which is 4 on average.
        sizes, means = random.integers(1, 12, 40), random.gamma(16, 1 / 4, 40)
        lines = [" ".join("a" * size) for size in sizes]
        given = [
            {"tokens": ["a"] * size, "logprobs": -random.exponential(mean, size)}
            for size, mean in zip(sizes, means, strict=True)
        ]
        score = (
            goldline.perplexity(lines, logprobs={"m": given}, resamples=200).systems[0].scores["perplexity"]
        )
        covered += score.low <= math.exp(4) <= score.high
    assert covered >= 90


def test_saved_models_and_exports_score_as_the_model_did(run):
    first = run("--train train.txt --save-arpa saved.arpa.gz --export-logprobs out")
    again = run("--model saved=saved.arpa.gz --logprobs out/3-gram.jsonl")
    for key in first.metrics:
        expected = pytest.approx(value(first, "3-gram", key))
        assert value(again, "saved", key) == expected
        assert value(again, "3-gram", key) == expected
    assert codes(again) == []
    assert [entry.role for entry in again.inputs] == ["test", "logprobs", "model"]


def test_other_tokens_are_ranked_by_bits_per_byte():
    lines = [f"{word} {word}" for word in ("ab", "abc", "abcd") * 10]
    letters = records(lines, lambda line: [*line, "</s>"], -1.0)
    words = records(lines, logprob=-2.0)
    report = goldline.perplexity(lines, logprobs={"letters": letters, "words": words})
    assert value(report, "letters") < value(report, "words")
    assert next(iter(report.metrics)) == "bits-per-byte"
    assert report.system("words").scores["bits-per-byte"].rank == (1, 1)
    assert value(report, "letters", "bits-per-byte") == pytest.approx(
        1 / math.log(2)
    )  # Without its end marks.
    assert [pair.metric for pair in report.comparisons] == ["bits-per-byte"]
    assert codes(report) == ["tokens-differ", "vocabulary-assumed"]


def test_other_vocabularies_are_neither_ranked_nor_tested(run):
    run("--train dev.txt --order 2 --save-arpa small.arpa")
    report = run("--train train.txt --order 2,3 --model small.arpa")
    assert {(pair.a, pair.b) for pair in report.comparisons} == {("2-gram", "3-gram")}
    assert not any(score.rank for row in report.systems for score in row.scores.values())
    assert "different vocabularies can't be compared" in " ".join(n.message for n in report.warnings)
    assert report.system("small").verdict.tests[0].b == "uniform-small"


def test_models_that_spell_everything_compare_beside_one_that_does_not(run, tmp_path):
    run("--train train.txt --order 4 --characters --save-arpa letters.arpa")
    lines = (tmp_path / "test.txt").read_text().splitlines()
    pairs = records(lines, lambda line: [line[at : at + 2] for at in range(0, len(line), 2)])
    (tmp_path / "pairs.jsonl").write_text("\n".join(map(json.dumps, pairs)))
    report = run("--train train.txt --order 2 --model letters.arpa --logprobs pairs.jsonl")
    assert [(pair.a, pair.b, pair.metric) for pair in report.comparisons] == [
        ("letters", "pairs", "bits-per-byte")
    ]
    assert "Differences in Bits per byte" in str(report)


@pytest.mark.parametrize(
    ("tokens", "fits"),
    [
        (["né", "ne", "wa"], True),
        (["▁né", "ne", "▁wa"], True),
        (["né", "##ne", "wa"], True),
        (["né@@", "ne", "wa"], True),
        (["nÃ", "©ne", "Ġwa"], True),
        (["▁n", "<0xC3>", "<0xA9>", "ne", "▁wa"], True),
        (["<unk>", "wa"], True),
        (["né", "<unk>", "<unk>"], True),
        (["néne"], False),
        (["nene", "wa"], False),
        (["néne", "<unk>", "wa"], False),
        (["néne", "wa", "<unk>"], False),
    ],
)
def test_tokens_must_spell_the_line(tokens, fits):
    assert spells(tokens, "néne wa") == fits


@pytest.mark.parametrize("nested", [False, True])
def test_a_first_token_without_context_is_passed_over(nested):
    record = {"tokens": ["a", " b", " c"], "token_logprobs": [None, -1.0, -3.0]}
    report = goldline.perplexity(["a b c"], logprobs={"m": [{"logprobs": record} if nested else record]})
    assert report.system("m").scores["perplexity"].value == pytest.approx(math.exp(2))
    assert "text-differs" in codes(report)


def test_shuffled_log_probabilities_are_noticed():
    report = goldline.perplexity(["a b", "c"], logprobs={"m": records(["c", "a b"])})
    assert "text-differs" in codes(report)


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ('{"tokens": ["b"], "logprobs": [-1]', "isn't JSON"),
        ('{"tokens": ["b"]}', "keys 'tokens' and 'logprobs'"),
        ('{"tokens": "b", "logprobs": -1}', "both lists"),
        ('{"tokens": [7], "logprobs": [-1]}', "isn't a string"),
        ('{"tokens": ["b"], "logprobs": [-1, -1]}', "add the token </s>"),
        ('{"tokens": ["a", "b"], "logprobs": [-1, null]}', "no number"),
        ('{"tokens": ["<s>", "b"], "logprobs": [null, null]}', "no number"),
        ('{"tokens": ["b"], "logprobs": [NaN]}', "no number"),
        ('{"tokens": ["b"], "logprobs": [0.3]}', "not probabilities or losses"),
    ],
)
def test_bad_log_probabilities_are_refused_at_their_line(line, said, write):
    path = write("m.jsonl", '{"tokens": ["a"], "logprobs": [-Infinity]}\n\n' + line)
    with pytest.raises(InputError, match=said) as refusal:
        goldline.perplexity(["a", "b"], logprobs={"m": path})
    assert refusal.value.line == 3


def test_a_model_that_saw_its_test_text_is_caught(run):
    report = run("--train test.txt --order 2")
    assert "train-overlap" in codes(report)
    assert report.details["leaks"]["leaked"] == 32


def test_a_sealed_test_set_counts_new_models_only(run, cli):
    assert cli("ledger", "init").status == cli("ledger", "seal", "test.txt").status == 0
    uses = [run(f"--train train.txt --resamples 0 --order {order}") for order in (2, 2, 3)]
    assert [report.details["test_uses"] for report in uses] == [1, 1, 2]
    assert ["test-reused" in codes(report) for report in uses] == [False, False, True]


def test_typed_sentence_marks_and_tables_change_no_score(write):
    train, lines = ["a b c", "b c a", "c c"], ["a b", "c b a"]
    plain = value(goldline.perplexity(lines, train=train, order=2), "2-gram")
    marked = goldline.perplexity([f"<s> {line} </s>" for line in lines], train=train, order=2)
    table = goldline.perplexity(write("t.csv", "id,text\nx,a b\ny,c b a\n"), train=train, order=2)
    assert value(marked, "2-gram") == value(table, "2-gram") == plain
    assert "sentence-marks" in codes(marked)
    with pytest.raises(InputError, match=r"test\[1\].*inside the text"):
        goldline.perplexity(["a", "a </s> b"], train=train)


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("", "no model to evaluate"),
        ("--train train.txt --order 6", "from 1 to 5"),
        ("--train train.txt --order two", "whole numbers"),
        ("--train train.txt --k 1", "only to add-k"),
        ("--train train.txt --smoothing add-k --k -1", "from 0 to"),
        ("--train train.txt --smoothing add-k --k nan", "from 0 to"),
        ("--train train.txt --smoothing kneser", "Did you mean 'kneser-ney'"),
        ("--train train.txt --dev test.txt", "This is the test text"),
        ("--train train.txt --window 8", "only to a neural"),
        ("--train train.txt --save-arpa train.txt", "would be overwritten"),
        ("--train train.txt --export-logprobs dev.txt", "Give --export-logprobs a folder"),
        ("--train train.txt --model 2-gram=dev.txt", "is taken"),
        ("--model uniform=dev.txt", "is taken"),
        ("--model dev.txt --order 2", "--order needs --train"),
        ("--model dev.txt", "isn't an ARPA file"),
        ("--model missing.arpa", "no such file"),
        ("--logprobs a=dev.txt --logprobs a=train.txt", "given twice"),
    ],
)
def test_mistakes_are_explained(arguments, said, run, cli):
    result = cli("perplexity", "--test", "test.txt", *arguments.split())
    assert (result.status, result.out) == (2, "")
    assert said in result.err


def test_the_demo_runs(cli):
    result = cli("demo", "perplexity")
    assert result.status == 0
    assert all(name in result.out for name in ("1-gram", "2-gram", "3-gram", "uniform"))


def test_a_tagged_corpus_gives_its_words_and_never_its_tags(cli, write):
    lines = [f"w{at} v{at} u{at % 7} ." for at in range(40)]
    tagged = "".join("".join(f"{word} O\n" for word in line.split()) + "\n" for line in lines)
    treebank = "".join(
        (f"# newdoc id = d{at}\n" if at % 2 == 0 else "")
        + "".join(f"{n}\t{word}\t_\tX\t_\t_\t0\troot\t_\t_\n" for n, word in enumerate(line.split(), 1))
        + "\n"
        for at, line in enumerate(lines)
    )
    # Each word has the probability 1/e.
    write("m.jsonl", "".join(json.dumps(record) + "\n" for record in records(lines)))

    def scored(name, content, *more):
        return cli("perplexity", "--test", write(name, content), "--logprobs", "m.jsonl", *more)

    assert "--input-format conll" in scored("t.txt", tagged).err
    for given in (("t.conll", tagged), ("t.txt", tagged, "--input-format", "conll"), ("t.conllu", treebank)):
        report = Report.from_dict(scored(*given, "--format", "json").json)
        assert (report.items, value(report, "m")) == (40, pytest.approx(math.e))
        assert "text-differs" not in codes(report)
    assert report.unit.count == 20


def test_lines_that_dominate_get_advice_that_fits_a_model():
    lines = [f"a{at} b" for at in range(30)]
    found = records(lines[:1], logprob=-60.0) + records(lines[1:])
    (message,) = (notice.message for notice in goldline.perplexity(lines, logprobs={"m": found}).warnings)
    assert "--export-logprobs" in message and "--errors" not in message
