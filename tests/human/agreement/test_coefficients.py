"""The coefficients against hand calculations and peers, and their invariants."""

import itertools
import json
from pathlib import Path

import krippendorff
import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from pytest import approx
from sklearn.metrics import cohen_kappa_score
from statsmodels.stats.inter_rater import aggregate_raters, fleiss_kappa

import goldline
from goldline.stats.agreement import LEVELS, in_words

IRRCAC = json.loads(Path(__file__).with_name("irrcac.json").read_text("utf-8"))["cases"]
POINTS = [0, 1, 2, 5, 9]


def agree(rows, **options):
    return goldline.agree({f"a{at}": list(row) for at, row in enumerate(rows)}, **options)


def values(rows, **options):
    return {name: score.value for name, score in agree(rows, resamples=0, **options).scores.items()}


@st.composite
def tables(draw, missing=True):
    """A row for each annotator, in which the first two share two different labels."""
    label = st.sampled_from(POINTS + [None, None] * missing)
    size = draw(st.integers(1, 12))
    rows = draw(st.lists(st.lists(label, min_size=size, max_size=size), min_size=2, max_size=5))
    return [[*draw(st.permutations(POINTS))[:2], *row] for row in rows]


def test_high_raw_agreement_with_a_low_kappa():
    pairs = [("A", "A")] * 145 + [("A", "B")] * 15 + [("B", "A")] * 25 + [("B", "B")] * 15
    report = agree(zip(*pairs, strict=True))
    pooled = 0.825**2 + 0.175**2
    assert {name: score.value for name, score in report.scores.items()} == approx(
        {
            "raw": 0.8,
            "chance": 0.8 * 0.85 + 0.2 * 0.15,
            "cohen": (0.8 - 0.71) / (1 - 0.71),
            "fleiss": (0.8 - pooled) / (1 - pooled),
            "alpha": 1 - 399 * 80 / (2 * 330 * 70),
            "ac1": (0.8 - (1 - pooled)) / pooled,
        }
    )
    text = " ".join(str(report).split())
    assert "Raw agreement of 80% hides a kappa of 0.31" in text and "Agreement is very weak" in text


@pytest.mark.parametrize(
    ("kappa", "words"),
    [
        (-0.2, "very weak"),
        (0.399, "very weak"),
        (0.4, "weak"),
        (0.599, "weak"),
        (1 - 0.1 / 0.25, "moderate"),
        (0.799, "moderate"),
        (0.7 + 0.1, "strong"),
        (0.9, "strong"),
        (0.901, "almost perfect"),
    ],
)
def test_words(kappa, words):
    assert in_words(kappa) == words


def test_weights_go_by_value_and_not_by_position():
    found = values([[1, 2, 5, 5, 1], [2, 1, 5, 2, 1]], level="ordinal")
    assert found["cohen-quadratic"] == approx(1 - (11 / 5) / (147 / 25))


@pytest.mark.parametrize("case", IRRCAC)
def test_equal_to_irrcac(case):
    found = values([[None if label == "." else label for label in row] for row in case["annotators"]])
    names = ["raw", "fleiss", "ac1"] + ["chance"] * (len(case["annotators"]) > 2)
    assert [found[name] for name in names] == approx([case[name] for name in names], abs=1e-12)


@given(tables(), st.sampled_from(LEVELS))
def test_alpha_equals_the_krippendorff_package(rows, level):
    expected = krippendorff.alpha(np.array(rows, dtype=float), level_of_measurement=level)
    assert values(rows, level=level)["alpha"] == approx(expected, abs=1e-10)


@pytest.mark.parametrize("level", LEVELS[1:])
def test_alpha_on_a_continuous_scale(level):
    random = np.random.default_rng(0)
    rows = (random.lognormal(0, 2, 50) * random.lognormal(0, 0.5, (3, 50))).round(5)
    rows[0, 0] = 0
    expected = krippendorff.alpha(rows, level_of_measurement=level)
    assert values(rows, level=level)["alpha"] == approx(expected, abs=1e-10)


@given(tables(missing=False))
def test_fleiss_equals_statsmodels(rows):
    assert values(rows)["fleiss"] == approx(fleiss_kappa(aggregate_raters(np.array(rows).T)[0]), abs=1e-12)


@given(tables(), st.sampled_from([None, "linear", "quadratic"]))
def test_cohen_is_the_mean_of_scikit_learns_over_pairs(rows, weights):
    kappas = []
    for pair in itertools.combinations(rows, 2):
        both = [labels for labels in zip(*pair, strict=True) if None not in labels]
        kappas.append(cohen_kappa_score(*zip(*both, strict=True), labels=range(10), weights=weights))
    found = values(rows, level="interval")[f"cohen-{weights}" if weights else "cohen"]
    assert found == approx(np.mean(kappas), abs=1e-12)


@given(tables(), st.randoms(use_true_random=False))
def test_order_and_names_change_nothing(rows, random):
    order = random.sample(range(len(rows[0])), len(rows[0]))
    moved = [[None if row[at] is None else f"label{9 - row[at]}" for at in order] for row in rows[::-1]]
    assert values(moved) == approx(values(rows))


@given(tables(), st.sampled_from([1e-150, 3, 1e150]))
def test_the_unit_of_a_scale_changes_nothing(rows, factor):
    scaled = [[None if label is None else (label - 4) * factor for label in row] for row in rows]
    assert values(scaled, level="interval") == approx(values(rows, level="interval"), abs=1e-9)


@given(tables(), st.sampled_from(LEVELS))
def test_intervals_hold_their_value(rows, level):
    for score in agree(rows, level=level, resamples=200).scores.values():
        assume(score.value is not None)
        assert score.low is None or score.low <= score.value <= score.high <= 1


def test_one_label_throughout_is_undefined_with_the_reason():
    report = agree([["yes"] * 5] * 2)
    assert [report.scores[name].value for name in ("raw", "cohen", "fleiss", "alpha", "ac1")] == [1] + [
        None
    ] * 4
    [message] = [notice.message for notice in report.warnings if notice.code == "undefined-score"]
    assert "0/0" in message and "'yes'" in message and "undefined" in str(report)


def test_perfect_agreement_on_few_items_is_not_certain():
    score = agree(["abab" * 5] * 2).scores["raw"]
    jeffreys, clopper_pearson = 0.8834, 0.025 ** (1 / 20)
    assert score.high == 1 and clopper_pearson < score.low < jeffreys


def test_the_seed_decides_the_intervals():
    rows = ["aabbabab" * 4, "aabbabba" * 4]
    assert agree(rows).scores == agree(rows).scores != agree(rows, seed=1).scores
