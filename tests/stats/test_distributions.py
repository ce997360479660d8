from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.multitest import multipletests

from goldline.report import Comparison
from goldline.stats.compare import holm, rank_ranges
from goldline.stats.distributions import t_critical, t_tail

DEGREES = st.one_of(st.floats(1, 50), st.sampled_from([1, 2, 170, 10**4, 10**6, 10**8]))


@given(st.floats(-60, 60), DEGREES)
def test_t_tail_equals_scipy(t, df):
    assert t_tail(t, df) == pytest.approx(2 * stats.t.sf(abs(t), df), rel=1e-6, abs=1e-12)


@given(st.floats(1e-4, 0.5), DEGREES)
def test_t_critical_equals_scipy(alpha, df):
    assert t_critical(alpha, df) == pytest.approx(stats.t.isf(alpha / 2, df), rel=1e-6)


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
    assert rank_ranges("abc", pairs, higher_is_better=higher_is_better) == expected
