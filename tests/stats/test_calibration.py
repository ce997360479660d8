"""A quick, seeded version of the calibration study; its bounds allow for the fewer trials."""

import numpy as np
import pytest

from benchmarks import calibration, simulations
from goldline.metrics import BLEU, WER, ChrF
from goldline.metrics.base import ImportedMean


@pytest.mark.parametrize("metric", [BLEU(), ChrF(), WER()], ids=lambda metric: metric.name)
def test_on_real_documents(shared, metric):
    documents = calibration.by_document(metric, ["GPT-4", "ONLINE-B"])
    assert min(simulations.document_coverage(metric, documents, 10, 200).values()) >= 88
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
