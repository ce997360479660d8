import math
from dataclasses import replace
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm, t
from statsmodels.stats.multitest import multipletests

from goldline.report import Comparison, Score
from goldline.stats.compare import compare, correct, family_of, holm, with_ranks


class Given:
    """An estimator with fixed scores, and a fixed p and detectable difference for each pair."""

    def __init__(self):
        self.values = {"a": 3.0, "b": 2.0, "c": 1.0, "floor": 0.0}
        self.tests = {
            ("a", "b"): (0.03, 1),
            ("a", "c"): (0.01, 2),
            ("b", "c"): (0.04, 9),
            ("c", "floor"): (0.04, 50),
        }

    def scores(self):
        return {name: Score(value) for name, value in self.values.items()}

    def degrees(self, pair):
        return math.inf

    def differences(self, pairs):
        return [
            Comparison(a, b, "m", self.values[a] - self.values[b], None, None, p, p, p <= 0.05, detectable)
            for a, b in pairs
            for p, detectable in [self.tests[a, b]]
        ]


def test_only_the_family_is_corrected_ranked_and_summarized():
    found = compare(
        Given(), family_of("abc"), higher_is_better=True, alpha=0.05, uncorrected=[("c", "floor")]
    )
    assert [test.p_adjusted for test in found.family] == pytest.approx([0.06, 0.03, 0.06])
    assert [test.significant for test in found.family] == [False, True, False]
    assert [(test.p_adjusted, test.significant) for test in found.uncorrected] == [(0.04, True)]
    assert [score.rank for score in found.scores.values()] == [(1, 2), (1, 3), (2, 3), None]
    # Two pairs are in doubt, so the noisier one is tested at 0.025, and the significant pair doesn't count.
    error = 9 / (norm.isf(0.025) + norm.ppf(0.8))
    assert found.detectable == pytest.approx((norm.isf(0.0125) + norm.ppf(0.8)) * error)


def t_test(difference, df=9):
    """A test whose standard error is 1."""
    margin, p = t.isf(0.025, df), 2 * t.sf(abs(difference), df)
    ends = difference - margin, difference + margin
    return Comparison("a", "b", "m", difference, *ends, p, p, p <= 0.05, margin + t.ppf(0.8, df))


def test_simultaneous_intervals_are_bonferronis():
    tests = correct([t_test(9), t_test(-2.5), t_test(0.1)], 0.05, degrees=[9] * 3)
    margin = t.isf(0.025 / 3, 9)
    for test in tests:
        expected = test.difference - margin, test.difference + margin
        assert (test.simultaneous_low, test.simultaneous_high) == pytest.approx(expected)
    assert tests[1].high < 0 < tests[1].simultaneous_high


@given(st.lists(st.tuples(st.floats(-9, 9), st.floats(0, 1)), min_size=1, max_size=6), st.booleans())
def test_a_pair_in_doubt_has_zero_in_its_interval_and_a_gap_under_the_detectable(drawn, stepped):
    family = [replace(t_test(gap), p=p, p_adjusted=p) for gap, p in drawn]
    for test in correct(family, 0.05, "step-down" if stepped else "holm", degrees=[9] * len(family)):
        assert test.simultaneous_low <= test.low < test.high <= test.simultaneous_high
        if not test.significant:
            assert test.simultaneous_low <= 0 <= test.simultaneous_high
            assert abs(test.difference) < test.detectable


def test_nothing_is_detectable_where_no_p_is_sure_to_survive():
    # On 7 units no p is under 1/64, which survives a correction for three pairs and not for four.
    assert all(test.detectable for test in correct([t_test(1)] * 3, 0.05, units=7))
    assert not any(test.detectable for test in correct([t_test(1)] * 4, 0.05, units=7))


def test_without_a_correction_each_test_stands_alone():
    tests = correct([t_test(2.5)] * 5, 0.05, "none", degrees=[9] * 5)
    assert {(test.p_adjusted, test.significant, test.simultaneous_low) for test in tests} == {
        (tests[0].p, True, None)
    }


def test_a_family_against_one_system_gives_no_ranks():
    found = compare(Given(), family_of("abc", against="c"), higher_is_better=True, alpha=0.05)
    assert [(test.a, test.p_adjusted) for test in found.family] == [("a", 0.02), ("b", 0.04)]
    assert {score.rank for score in found.scores.values()} == {None}


@given(st.lists(st.floats(0, 1), min_size=1, max_size=12))
def test_holm_equals_statsmodels(p_values):
    with mock.patch("gc.collect"):  # statsmodels collects garbage on every call, for most of a second.
        assert holm(p_values) == pytest.approx(list(multipletests(p_values, method="holm")[1]))


def test_holm_does_not_count_tests_that_were_not_made():
    assert holm([0.01, None, 0.04]) == [0.02, None, 0.04]


@pytest.mark.parametrize(
    ("higher_is_better", "expected"),
    [(True, {"a": (1, 2), "b": (1, 3), "c": (2, 3)}), (False, {"a": (2, 3), "b": (1, 3), "c": (1, 2)})],
)
def test_only_significant_differences_narrow_a_rank(higher_is_better, expected):
    def pair(a, b, significant):
        return Comparison(a, b, "m", 1.0, None, None, None, None, significant)

    pairs = [pair("a", "b", False), pair("b", "c", False), pair("a", "c", True)]
    scores = with_ranks(dict.fromkeys("abc", Score(0.0)), "abc", pairs, higher_is_better=higher_is_better)
    assert {name: score.rank for name, score in scores.items()} == expected
