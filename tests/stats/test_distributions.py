import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from goldline.stats.distributions import t_critical, t_tail

DEGREES = st.one_of(st.floats(1, 50), st.sampled_from([1, 2, 170, 10**4, 10**6, 10**8]))


@given(st.floats(-60, 60), DEGREES)
def test_t_tail_equals_scipy(t, df):
    assert t_tail(t, df) == pytest.approx(2 * stats.t.sf(abs(t), df), rel=1e-6, abs=1e-12)


@given(st.floats(1e-4, 0.5), DEGREES)
def test_t_critical_equals_scipy(alpha, df):
    assert t_critical(alpha, df) == pytest.approx(stats.t.isf(alpha / 2, df), rel=1e-6)
