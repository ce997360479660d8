"""Power and sample sizes, against exact distributions and simulation."""

import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from benchmarks import planning
from goldline.metrics import Accuracy
from goldline.stats.power import Design, fewest_units


@pytest.mark.parametrize(("effect", "units"), [(0.2, 199), (0.5, 34), (0.8, 15), (1.0, 10)])
def test_sizes_are_those_of_the_paired_t_test(effect, units):
    def exact(n):
        return stats.nct.sf(stats.t.isf(0.025, n - 1), n - 1, effect * math.sqrt(n))

    assert exact(units - 1) < 0.8 < exact(units)
    assert Design(1.0, 0.05).units_for(effect, 0.8) == units
    assert Design(1.0, 0.05).power(effect, units) == pytest.approx(exact(units), abs=0.003)


def test_an_uncertain_variance_is_averaged_over():
    # With 1 / variance distributed as chi²(df) / df, the mean of the normal power is a noncentral t.
    expected = stats.nct.cdf(0.03 * math.sqrt(10_000), 8, stats.norm.isf(0.025))
    assert Design(1.0, 0.05, variance_df=8).power(0.03, 10_000) == pytest.approx(expected, abs=0.005)


def test_no_swapping_test_is_planned_on_too_few_units():
    assert [fewest_units(0.05 / pairs) for pairs in (1, 10)] == [6, 9]  # 2 / 2**6 < 0.05 < 2 / 2**5.
    assert Design(1.0, 0.05, least=6, swaps=True).units_for(50, 0.8) == 6
    # On six units all must agree, and each does with the chance 0.933.
    assert Design(1.0, 0.05, least=6, swaps=True).power(1.5, 6) == pytest.approx(0.9332**6, abs=1e-3)


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.floats(0.1, 30), st.floats(500, 5000), st.booleans(), st.sampled_from([3, 30, math.inf]))
def test_the_size_and_the_difference_are_inverses(difference, variance, binary, df):
    design = Design(variance, 0.05, df, least=6, binary=binary, swaps=True)
    units = design.units_for(difference, 0.8)
    assert design.difference_for(units, 0.8) <= difference * 1.001
    assert (design.difference_for(units - 1, 0.8) or math.inf) >= difference


def test_planned_test_sets_have_the_power():
    population = planning.classifiers(Accuracy())[:2]
    assert 72 < planning.planned_power(Accuracy(), population, "item", 100, 300)[0] < 95
