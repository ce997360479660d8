import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.proportion import proportion_confint

from goldline.counts import Entries, SparseCounts, dense, over_all_labels, sum_by
from goldline.metrics import MCC, WER, Accuracy, Cost, FScore
from goldline.metrics.base import ImportedMean, statistics_many
from goldline.report import Notices
from goldline.stats.config import InferenceConfig
from goldline.stats.inference import infer
from goldline.stats.resampling import pool
from goldline.stats.units import units_of
from goldline.threads import limited_to

MEAN = ImportedMean("mean")


def run(metric, rows, groups=None, **plan):
    notices = Notices()
    units = units_of(groups, next(iter(rows.values()))[0].shape[0], "item")
    family = [("a", "b")] if "b" in rows else []
    return infer(metric, rows, units, InferenceConfig(**plan), notices, family=family), list(notices)


def means(**scores):
    return {name: statistics_many(MEAN, None, np.atleast_2d(values)) for name, values in scores.items()}


def hits(**right):
    return {name: statistics_many(Accuracy(), [1] * len(row), [row]) for name, row in right.items()}


@pytest.mark.parametrize(("right", "items"), [(28, 30), (30, 30), (0, 12), (1, 2), (7000, 10_000)])
@pytest.mark.parametrize("confidence", [0.9, 0.95])
def test_accuracy_has_wilsons_interval(right, items, confidence):
    found, _ = run(Accuracy(), hits(a=[1] * right + [0] * (items - right)), confidence=confidence)
    expected = 100 * np.array(proportion_confint(right, items, 1 - confidence, "wilson"))
    assert [found.scores["a"].low, found.scores["a"].high] == pytest.approx(expected, abs=1e-4)


def test_copies_within_a_group_add_no_certainty():
    right = np.repeat([1] * 30 + [0] * 10, 25).tolist()
    score = run(Accuracy(), hits(a=right), groups=np.repeat(np.arange(40), 25).tolist())[0].scores["a"]
    low, high = 100 * np.array(proportion_confint(30, 40, method="wilson"))
    assert low - 2 < score.low <= low and high <= score.high < high + 2


def test_a_mean_has_at_least_the_t_interval_and_little_more():
    values = np.random.default_rng(0).normal(3, 2, 60)
    score = run(MEAN, means(a=values))[0].scores["a"]
    low, high = stats.ttest_1samp(values, 0).confidence_interval()
    assert 1 - 1e-6 <= (score.high - score.low) / (high - low) < 1.1


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4)), min_size=2, max_size=9))
def test_few_units_give_scipys_exact_permutation_p(pairs):
    a, b = np.array(pairs).T / 10
    exact = stats.permutation_test(
        (a, b), lambda x, y: abs(round(sum(x - y), 9)), permutation_type="samples", alternative="greater"
    )
    assert run(MEAN, means(a=a, b=b))[0].comparisons[0].p == pytest.approx(exact.pvalue)


def test_merged_rows_give_mcnemars_exact_p():
    a, b = [1] * 5000 + [1] * 60 + [0] * 40, [1] * 5000 + [0] * 60 + [1] * 40
    pair = run(Accuracy(), hits(a=a, b=b), resamples=40_000)[0].comparisons[0]
    assert pair.p == pytest.approx(stats.binomtest(60, 100).pvalue, abs=0.004)
    assert pair.difference == pytest.approx(100 * 20 / 5100)


@pytest.mark.parametrize("test", ["randomization", "bootstrap"])
@pytest.mark.parametrize("items", [3, 200, 7000])
def test_identical_outputs_give_p_1_and_a_gap_above_zero(test, items):
    values = np.random.default_rng(0).random(items)
    pair = run(MEAN, means(a=values, b=values), test=test, resamples=300)[0].comparisons[0]
    assert (pair.p, pair.difference, pair.significant) == (1, 0, False)
    assert pair.detectable is None if items == 3 else pair.detectable > 0


def test_the_detectable_gap_is_found_four_times_in_five():
    generator = np.random.default_rng(1)

    def pair(gap, seed):
        a, b = generator.normal(0, 1, (2, 50))
        return run(MEAN, means(a=a + gap, b=b), resamples=199, seed=seed)[0].comparisons[0]

    gap = np.median([pair(0, seed).detectable for seed in range(20)])
    assert 0.75 <= np.mean([pair(gap, seed).significant for seed in range(200)]) <= 0.92


def test_threads_change_nothing_and_the_seed_does():
    a, b = np.random.default_rng(0).random((2, 900))

    def result(threads, seed):
        with limited_to(threads):
            return run(MEAN, means(a=a, b=b), seed=seed)[0]

    assert result(1, 0) == result(3, 0) != result(1, 1)


def test_many_distinct_units_go_into_buckets_and_the_report_says_so():
    values = np.random.default_rng(0).normal(0, 1, 40_000)
    found, _ = run(MEAN, means(a=values), resamples=500)
    assert "2,000 random buckets" in found.interval
    assert found.scores["a"].high - found.scores["a"].value == pytest.approx(1.96 / 200, rel=0.15)


def test_runs_that_vary_take_away_a_difference_that_one_run_shows():
    generator = np.random.default_rng(0)
    items = generator.normal(0, 1, 2000)
    a, b = (items + np.array(shifts)[:, None] for shifts in ([0.3, -0.2, 0.1], [0.0, 0.25, -0.25]))
    assert run(MEAN, means(a=a[0], b=b[0]))[0].comparisons[0].significant
    found, _ = run(MEAN, means(a=a, b=b))
    assert found.comparisons[0].p == pytest.approx(stats.ttest_ind(a[:, 0], b[:, 0], equal_var=False).pvalue)
    assert found.scores["a"].spread == pytest.approx(np.std([0.3, -0.2, 0.1], ddof=1))


def test_one_unit_has_no_interval_and_five_can_never_differ():
    found, notices = run(MEAN, means(a=[1.0, 2.0], b=[0.0, 0.0]), groups=["d", "d"])
    assert found.scores["a"].low is None and notices[0].code == "few-units"
    for test in ("randomization", "bootstrap"):
        found, notices = run(MEAN, means(a=np.arange(5) + 100.0, b=np.zeros(5)), test=test)
        assert found.comparisons[0].p >= 2 / 32
        assert "no difference can be significant" in notices[0].message


def test_a_runaway_output_is_warned_of():
    gold, output = ["a b c d"] * 60, ["a b c x", "a b c d"] * 30
    assert not run(WER(), {"a": statistics_many(WER(), gold, [output])})[1]
    _, notices = run(WER(), {"a": statistics_many(WER(), gold, [["x " * 300, *output[1:]]])})
    assert "dominate" in notices[0].message


def test_an_average_over_many_rare_labels_has_no_interval():
    gold = [*range(40), *[0] * 200]
    metric = FScore(average="macro")
    found, notices = run(metric, {"a": statistics_many(metric, gold, [[0, *gold[:-1]]])})
    assert found.scores["a"].value > 0 and found.scores["a"].low is None
    assert [notice.code for notice in notices] == ["interval-withheld"]


def test_rare_labels_leave_mcc_its_interval():
    gold = [*range(40), *[0] * 200]
    found, notices = run(MCC(), {"a": statistics_many(MCC(), gold, [gold])})
    assert found.scores["a"].low < 0.99 and not notices


def test_a_label_is_rare_if_few_groups_hold_it():
    gold = np.repeat(np.arange(20), 40)
    rows = {"a": statistics_many(FScore(), gold, [np.roll(gold, 3)])}
    assert run(FScore(), rows, [at % 40 for at in range(800)], resamples=99)[0].scores["a"].low is not None
    assert run(FScore(), rows, [at // 20 for at in range(800)], resamples=99)[0].scores["a"].low is None


@pytest.mark.parametrize("runs", [1, 2])
def test_the_bias_of_many_small_labels_is_inside_the_interval(runs):
    generator, labels = np.random.default_rng(0), 5000
    gold = generator.integers(0, labels, 100_000)
    wrong = (gold + generator.integers(1, labels, len(gold))) % labels
    output = np.where(generator.random(len(gold)) < 0.85, gold, wrong)
    a, b = statistics_many(FScore(), gold, [output, gold])
    found, _ = run(FScore(), {"a": [a] * runs, "b": [b] * runs})
    score = found.scores["a"]
    # All labels are alike, so the true macro-F1 is the true accuracy.
    accuracy = 100 * np.mean(gold == output)
    assert score.value < accuracy - 0.2 and score.high > accuracy + 0.1
    assert found.comparisons[0].high > accuracy - 100


def test_a_dear_error_that_was_never_seen_still_counts():
    cost = Cost(costs={("a", "b"): 50})
    score = run(cost, {"a": statistics_many(cost, [*"ab"] * 20, [[*"ab"] * 20])})[0].scores["a"]
    assert [score.low, score.high] == pytest.approx(50 * np.array(proportion_confint(0, 40, method="wilson")))


def test_a_gap_that_hangs_on_five_units_is_not_settled_by_a_pilot():
    gold = np.arange(60_000) % 101
    a, b = statistics_many(FScore(), gold, [[*[999] * 5, *gold[5:]], gold])
    rows = {"a": [a], "b": [b]}
    # The stray label costs one side alone only if all five items stay together: 2 ways in 32.
    for seed in range(8):
        assert 0.02 < run(FScore(), rows, resamples=300, seed=seed)[0].comparisons[0].p < 0.14


def test_too_few_resamples_are_warned_of():
    a, b = np.random.default_rng(0).random((2, 50))
    assert [notice.code for notice in run(MEAN, means(a=a, b=b), resamples=10)[1]] == ["few-resamples"]


@given(st.integers(0, 100), st.sampled_from([10, 300, 6000]), st.sampled_from([2, 1000]), st.booleans())
def test_pooling_keeps_every_total(seed, items, values, grouped):
    generator = np.random.default_rng(seed)
    columns = generator.integers(0, 6, items)
    amounts = generator.integers(0, values, items)
    sparse = SparseCounts((items, 6), (Entries(None, columns, amounts),), (np.ones(items), np.arange(6.0)))
    table = np.eye(6)[columns] * amounts[:, None] + np.arange(6.0)
    assert (dense(sparse) == table).all()
    assert (over_all_labels(sparse) == table[:, ::2] + table[:, 1::2]).all()
    units = units_of((np.arange(items) // 2).tolist() if grouped else None, items, "item")
    keep = generator.random(items) < 0.9
    pooled = pool([sparse, table], units.within(keep), InferenceConfig())
    assert (pooled.total(pooled.tables) == table[keep].sum(axis=0)).all()
    assert (sum_by(sparse, np.where(keep, 0, -1), 1) == table[keep].sum(axis=0)).all()


@pytest.mark.parametrize("items", [12, 30, 100, 1000])
@pytest.mark.parametrize("rival", [False, True])
def test_the_detectable_gap_in_accuracy_allows_for_the_six_items_that_must_differ(items, rival):
    # Even if every item that differs favours one system, p = 2 / 2**k is under 0.05 only from k = 6.
    perfect = [1] * items
    systems = hits(a=perfect, b=[0, *perfect[1:]]) if rival else hits(a=perfect)
    gap = run(Accuracy(), systems, resamples=200)[0].detectable
    assert 0.8 <= stats.binom.sf(5, items, gap / 100) <= 0.95
