from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st
from statsmodels.stats.multitest import multipletests

from goldline.report import Comparison, Score
from goldline.stats.compare import compare, family_of, holm, with_ranks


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
    assert found.detectable == 2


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
