"""The interval of corpus scores, against margins worked out with SciPy's quantiles."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from goldline.stats.intervals import bootstrap_and_jackknife

#: Evenly spread draws whose quantile q is q - 0.25, so that a score of 0 has a long upper tail.
DRAWS = np.linspace(-0.25, 0.75, 100_001)


def expanded(units):
    tail = stats.norm.cdf(-np.sqrt(units / (units - 1)) * stats.t.ppf(0.975, units - 1))
    return 0.25 - tail, 0.75 - tail


@pytest.mark.parametrize(("units", "share"), [(5, 1), (20, 1), (50, 1), (100, 0.5), (1000, 0.05)])
def test_the_shorter_margin_is_stretched_less_as_units_grow(units, share):
    short, long = expanded(units)
    margins = bootstrap_and_jackknife(0, DRAWS, 0, units, 0.05)
    assert margins == pytest.approx((short + share * (long - short), long), abs=1e-4)


def test_each_side_reaches_the_jackknife_t_interval():
    margins = bootstrap_and_jackknife(0, DRAWS, 0.2**2, 1000, 0.05)
    assert margins == pytest.approx((0.2 * stats.t.ppf(0.975, 999), expanded(1000)[1]), abs=1e-4)


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.integers(2, 5000), st.floats(0, 1), st.integers(0, 100))
def test_negating_a_difference_mirrors_its_interval(units, variance, seed):
    draws = np.random.default_rng(seed).exponential(size=500)
    margins = bootstrap_and_jackknife(1, draws, variance, units, 0.05)
    assert bootstrap_and_jackknife(-1, -draws, variance, units, 0.05) == pytest.approx(margins[::-1])
