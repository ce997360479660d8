"""A quick run of the calibration study; 150 trials put a true 95% above 90%."""

import pytest

from benchmarks.human_calibration import COEFFICIENTS, Annotation, agreement_rates


@pytest.mark.parametrize(
    "study",
    [
        Annotation(50, 2, (9, 1), 0.8),
        Annotation(100, 5, (6, 3, 1), 0.7, missing=0.4),
        Annotation(50, 3, (1, 2, 4, 2, 1), 0.8, level="ordinal"),
    ],
    ids=str,
)
def test_intervals_cover_and_equal_annotators_do_not_stand_apart(study):
    rates = agreement_rates(study, 150)
    assert min(rates[name] for name in COEFFICIENTS) >= 90 and rates["apart"] <= 9
