"""Imported scores that are all zeros and ones are proportions, on their own scale of 0 to 1."""

import numpy as np
import pytest
from statsmodels.stats.proportion import proportion_confint

import goldline


def scored(hits, **options):
    """Scores each system's hits twice: as the built-in accuracy, and as the imported metric 'hit'."""
    size = len(next(iter(hits.values()))[0])
    systems = {
        name: goldline.Runs(*(["x" if hit else "y" for hit in run] for run in runs))
        for name, runs in hits.items()
    }
    imported = {name: goldline.Runs(*(list(map(float, run)) for run in runs)) for name, runs in hits.items()}
    return goldline.score(
        "classification",
        gold=["x"] * size,
        systems=systems,
        metrics=["hit", "accuracy"],
        item_scores={"hit": imported},
        **options,
    )


@pytest.mark.parametrize(("ones", "size"), [(0, 30), (1, 12), (30, 30), (7, 20), (3, 20_000)])
@pytest.mark.parametrize("confidence", [0.95, 0.8])
def test_the_interval_equals_statsmodels(ones, size, confidence):
    report = scored({"a": [np.arange(size) < ones]}, confidence=confidence)
    score = report.system("a").scores["hit"]
    expected = proportion_confint(ones, size, 1 - confidence, method="wilson")
    assert (score.low, score.high) == pytest.approx(expected, rel=1e-5, abs=1e-12)
    assert report.metrics["hit"].interval == "Wilson"


@pytest.mark.parametrize("runs", [1, 3])
@pytest.mark.parametrize("groups", [None, [f"d{int(at**0.7)}" for at in range(60)]], ids=["items", "groups"])
def test_scores_and_differences_are_a_hundredth_of_accuracys(groups, runs):
    generator = np.random.default_rng(0)
    hits = {
        name: generator.random((runs, 60)) < share
        for name, share in {"a": 0.9, "b": 0.5, "c": 0, "d": 0}.items()
    }
    report = scored(hits, groups=groups)
    pairs = [(report.system(name).scores["hit"], report.system(name).scores["accuracy"]) for name in hits]
    tests = ([test for test in report.comparisons if test.metric == key] for key in ("hit", "accuracy"))
    for imported, builtin in [*pairs, *zip(*tests, strict=True)]:
        assert (100 * imported.low, 100 * imported.high) == pytest.approx((builtin.low, builtin.high))


def test_a_slice_gets_wilsons_interval():
    report = scored({"a": [np.arange(40) < 10]}, slices={"half": ["first"] * 10 + ["rest"] * 30})
    parts = report.details["slices"][0]["parts"]
    found = {part["name"]: part["scores"]["a"]["hit"] for part in parts}
    for name, ones, size in [("first", 10, 10), ("rest", 0, 30)]:
        expected = proportion_confint(ones, size, method="wilson")
        assert (found[name]["low"], found[name]["high"]) == pytest.approx(expected)


def test_one_other_score_of_any_system_makes_it_a_plain_mean():
    report = goldline.score(
        "classification",
        gold=["x"] * 12,
        systems={"a": ["x"] * 12, "b": ["y"] * 12},
        item_scores={"q": {"a": [0, 1] * 6, "b": [0, 1] * 5 + [1, 2]}},
    )
    assert report.metrics["q"].interval == "bootstrap and jackknife"


@pytest.mark.parametrize(("quoted", "warned"), [(80, True), (0.8, False)])
def test_a_quoted_percentage_is_warned_of(quoted, warned):
    report = scored({"a": [np.arange(30) < 20]}, previous_best=quoted)
    found = [notice.message for notice in report.warnings if "give 0.8." in notice.message]
    assert bool(found) == warned
