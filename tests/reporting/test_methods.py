"""Each statement of the methods paragraph is true of its run."""

import re

import pytest

import goldline
from goldline.reporting import citations
from tests.reporting.samples import by_hand, parsed_markdown, saved

GOLD = list("ab" * 15)
GOOD, FAIR, WEAK = (GOLD[:right] + ["a"] * (30 - right) for right in (26, 22, 10))


def paragraph(report):
    return parsed_markdown(goldline.render(report, "markdown")).text.partition("For a paper")[2]


def test_it_says_what_was_done():
    text = paragraph(by_hand())
    for fact in (
        "3 systems on 300 utterances in 40 speakers",
        "wer|tok:none",
        "the speaker as the sampling unit (n = 40)",
        "two-sided approximate randomization test",
        "5,000 resamples (seed 7)",
        "Holm's method (Holm, 1979) corrects each metric's p-values for the 3 pairs",
        "training data was not checked",
        "used 3 times",
    ):
        assert fact in text
    assert re.findall(r"@\w+\{([a-z]+)", text) == ["hesterberg", "riezler", "holm"]


def test_a_run_without_resampling_claims_no_tests():
    report = goldline.score("classification", GOLD, {"x": GOOD, "y": WEAK}, resamples=0)
    text = goldline.render(report, "markdown")
    assert "No intervals were computed" in text
    assert not re.search("Holm|randomization|Brackets|Bold", text)


@pytest.mark.parametrize("format", ["text", "latex", "html"])
def test_runs_replace_the_test_that_was_asked_for(format):
    systems = {"x": goldline.Runs(GOOD, FAIR), "y": goldline.Runs(FAIR, WEAK)}
    text = goldline.render(goldline.score("classification", GOLD, systems, resamples=200), format)
    assert "Welch" in text and "randomization" not in text


def test_both_tests_are_named_where_both_were_used():
    assert re.search("approximate randomization.*several runs.*Welch", paragraph(saved("score-runs")))


@pytest.mark.parametrize(("resamples", "words"), [(256, "all 256 ways"), (255, "255 resamples")])
def test_few_units_get_an_exact_test(resamples, words):
    report = goldline.score("classification", GOLD[:8], {"x": GOLD[:8], "y": GOLD[1:9]}, resamples=resamples)
    assert words in paragraph(report)


def test_a_withheld_interval_is_given_no_method():
    gold = [f"label {at // 2}" for at in range(40)]
    text = paragraph(goldline.score("classification", gold, {"x": gold[:20] * 2}, resamples=200))
    assert "No interval is given for macro-F1" in text and "bootstrap" not in text


def test_leaks_are_counted_and_no_file_is_named(write):
    train = write("my-name.txt", "the cat sat on the mat today\n")
    gold = ["the cat sat on the mat today", "nothing like it was seen before"]
    text = paragraph(goldline.score("translation", gold, {"x": gold}, train=train, resamples=200))
    assert "1 of the 2 references (1 identical)" in text and "my-name" not in text


@pytest.mark.parametrize(
    ("name", "signature", "label"),
    [
        ("chrf++", "chrf++|word_order:2", "Popović, 2017"),
        ("comet", "comet|model:own", "Rei et al., 2020"),
        ("comet", "comet|model:Unbabel/wmt22-comet-da", "Rei et al., 2022"),
        ("f1", "f1|ill_formed:repair|match:exact", "Tjong Kim Sang and De Meulder, 2003"),
        ("f1", "f1|positive:spam|beta:1", None),
        ("fluency-strength", "strength|Bradley-Terry", "Bradley and Terry, 1952"),
        ("accuracy", "accuracy", None),
    ],
)
def test_a_metric_is_cited_by_its_name_and_signature(name, signature, label):
    work = citations.for_metric(name, signature)
    assert (work and work.label) == label
