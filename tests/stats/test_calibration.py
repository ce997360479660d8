"""A quick, seeded version of the calibration study; its bounds allow for the fewer trials."""

import numpy as np
import pytest
from scipy import stats

from benchmarks import calibration, simulations
from goldline.metrics import BLEU, WER, ChrF
from goldline.metrics.base import ImportedMean


@pytest.mark.parametrize("metric", [BLEU(), ChrF(), WER()], ids=lambda metric: metric.name)
def test_on_real_documents(shared, metric):
    documents = calibration.by_document(metric, ["GPT-4", "ONLINE-B"])
    assert min(simulations.document_coverage(metric, documents, 10, 200).values()).percent >= 88
    assert 2 <= simulations.swapped_rejections(metric, *documents.values(), 171, "randomization", 250) <= 8.5


@pytest.mark.parametrize("test", ["randomization", "bootstrap"])
def test_tests_hold_their_level_on_uneven_documents(test):
    generator = np.random.default_rng(0)
    sizes = generator.geometric(0.1, 200)
    a, b = (np.column_stack([sizes * generator.beta(4, 4, 200), sizes]) for _ in range(2))
    assert 2 <= simulations.swapped_rejections(ImportedMean("m"), a, b, 30, test, 400) <= 8


@pytest.mark.parametrize(("metric", "setting", "size", "population"), calibration.LABEL_SETTINGS[:4])
def test_label_intervals_cover(metric, setting, size, population):
    covered, withheld = simulations.label_coverage(metric, population, size, 100)
    assert covered >= 90 and withheld == 0


@pytest.mark.parametrize(
    "setting", [calibration.LABEL_SETTINGS[-1], calibration.GROUP_SETTINGS[0]], ids=["cost", "groups"]
)
def test_intervals_allow_for_what_the_test_set_lacks(setting):
    metric, _, size, population, *group = setting
    assert simulations.label_coverage(metric, population, size, 100, *group)[0] >= 90


def test_entity_intervals_cover_on_ten_sentences():
    assert simulations.entity_coverage(0.9, 10, 100) >= 90


def test_several_runs_restore_the_level_that_one_run_loses():
    assert simulations.run_rejections(1, 2.0, 1000, 100) > 15
    assert simulations.run_rejections(5, 2.0, 1000, 100) <= 10


def test_width_and_power_match_the_t_test_on_normal_scores():
    generator = np.random.default_rng(0)
    noise = stats.zscore(generator.normal(size=5000))
    a, b = (np.column_stack([scores, np.ones(5000)]) for scores in (noise + 0.25, np.zeros(5000)))
    found = simulations.document_coverage(ImportedMean("m"), {"a": a}, 100, 200)["a"]
    assert found.percent >= 91 and 0.9 <= found.width <= 1.15
    power = 100 * stats.nct.sf(stats.t.ppf(0.975, 99), 99, 0.25 * 100**0.5)
    found = simulations.document_power(ImportedMean("m"), a, b, 100, "randomization", 200)
    assert found == pytest.approx(power, abs=9)
