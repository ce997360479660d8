"""The metrics over labels against scikit-learn, hand calculations and enumeration."""

import itertools
import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as peer
from sklearn.preprocessing import MultiLabelBinarizer

from goldline.counts import total
from goldline.errors import InputError
from goldline.metrics import MCC, Accuracy, BalancedAccuracy, Cost, FScore, Precision, Recall
from goldline.metrics.base import statistics_many
from goldline.metrics.labels import Guess
from goldline.text.labels import Coded, canonical_label

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "error::RuntimeWarning")

LABELS = st.sampled_from("abcd")
AVERAGES = st.sampled_from(["macro", "weighted", "micro"])


def rates(beta, **scope):
    return [Precision(**scope), Recall(**scope), FScore(beta=beta, **scope)]


@given(st.lists(st.tuples(LABELS, LABELS), min_size=1, max_size=30), AVERAGES, st.sampled_from([0.5, 1, 2]))
def test_equal_to_scikit_learn(pairs, average, beta):
    gold, output = map(list, zip(*pairs, strict=True))
    expected = peer.precision_recall_fscore_support(gold, output, beta=beta, average=average, zero_division=0)
    assert [rate(gold, output) / 100 for rate in rates(beta, average=average)] == pytest.approx(expected[:3])
    assert Accuracy()(gold, output) == pytest.approx(100 * peer.accuracy_score(gold, output))
    assert BalancedAccuracy()(gold, output) == pytest.approx(100 * peer.balanced_accuracy_score(gold, output))
    constant = len(set(gold)) == 1 or len(set(output)) == 1
    correlation = math.nan if constant else peer.matthews_corrcoef(gold, output)
    assert MCC()(gold, output) == pytest.approx(correlation, nan_ok=True)


@given(st.lists(st.tuples(st.sets(LABELS), st.sets(LABELS)), max_size=20), AVERAGES)
def test_sets_equal_to_scikit_learn(pairs, average):
    gold, output = zip(({"a", "b"}, {"a"}), *pairs, strict=True)
    tables = list(map(MultiLabelBinarizer().fit(gold + output).transform, (gold, output)))
    expected = peer.precision_recall_fscore_support(*tables, average=average, zero_division=0)
    assert [rate(gold, output) / 100 for rate in rates(1, average=average)] == pytest.approx(expected[:3])
    assert Accuracy()(gold, output) == pytest.approx(100 * peer.accuracy_score(*tables))


def test_a_positive_label():
    # TP 3, FP 1, FN 2.
    assert [rate([*"PPNPNNPNPN"], [*"PNNPPNPNNN"]) for rate in rates(2, positive="P")] == [75, 60, 62.5]
    assert math.isnan(Precision(positive="P")(["P", "N"], ["N", "N"]))


def test_no_answer_lowers_recall_but_not_precision():
    gold, output = [*"aabb"], ["a", None, "b", "a"]
    assert [rate(gold, output) for rate in rates(1, average="micro")] == pytest.approx([200 / 3, 50, 400 / 7])
    assert FScore()(gold, output) == pytest.approx((50 + 200 / 3) / 2)
    assert MCC()(gold, output) == pytest.approx(peer.matthews_corrcoef(gold, [*"a?ba"]))


def test_one_systems_stray_label_leaves_anothers_average_alone():
    counts = statistics_many(FScore(), [*"aabb"], [[*"aabb"], [*"aabc"]])
    assert counts[0].shape == counts[1].shape
    assert [FScore().score(total(table)) for table in counts] == pytest.approx([100, 500 / 9])


def test_costs():
    cost = Cost(costs={("ham", "spam"): 10, ("spam", None): 0.5})
    assert cost(["ham", "ham", "spam", "spam"], ["spam", "ham", "ham", None]) == (10 + 0 + 1 + 0.5) / 4
    assert cost.signature != Cost(costs={("ham", "spam"): 9}).signature


@pytest.mark.parametrize(
    ("gold", "answers"), [([*"aac"], "ab"), ([{"a"}, {"a", "b"}, {"c"}], [set(), {"a"}, {"b"}, {"a", "b"}])]
)
def test_a_guess_has_the_mean_counts_of_all_possible_outputs(gold, answers):
    outputs = list(itertools.product(answers, repeat=len(gold)))
    metrics = [Accuracy(), FScore(), FScore(positive="a"), FScore(average="micro")]
    for metric in metrics + [Cost(costs={("a", "b"): 7})] * isinstance(answers, str):
        guess, *drawn = map(total, statistics_many(metric, gold, [Guess(["a", "b"]), *outputs]))
        assert guess == pytest.approx(np.mean(drawn, axis=0))


@pytest.mark.parametrize(
    "output",
    [
        np.array([1, 0, 0]),
        np.array([1, 0, 0], dtype=np.float32),
        np.array([True, False, False]),
        pd.Series([1, 0, 0], index=[7, 5, 3], dtype="Int64"),
        pd.Series(["1.0", "0", "0"], dtype="category"),
        list(np.array([1, 0, 0])),
    ],
)
def test_arrays_and_columns(output):
    assert Recall(positive=1)([1, 0, 1], output) == 50


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: Accuracy()("ab", "ab"), "single string"),
        (lambda: Accuracy()([1, 2], [1]), "2 items but"),
        (lambda: Accuracy()([], []), "no items"),
        (lambda: Accuracy()([1, None], [1, 1]), r"gold\[1\] has no label"),
        (lambda: Accuracy()([0, 1], np.eye(2)), "several columns"),
        (lambda: Accuracy()([0, 1], [[0.9, 0.1], [0.2, 0.8]]), "scores"),
        (lambda: Accuracy()([[1, 0, 0], [1]], [[1, 0, 0], [1]]), "indicators"),
        (lambda: MCC()([{"a"}], [{"a"}]), "one label an item"),
        (lambda: FScore(positive="x")([*"ab"], [*"ab"]), "positive label 'x'"),
        (lambda: FScore(positive="a", average="macro"), "Give one"),
        (lambda: FScore(beta=0), "Beta"),
        (lambda: Cost(costs={("a", "b"): math.nan}), "number"),
    ],
)
def test_refusals(call, words):
    with pytest.raises(InputError, match=words):
        call()


def test_which_labels_are_the_same():
    for same in ([1, 1.0, "1.00", "+1", " 1 ", "1.000e+00", "1,0"], ["é", "e\u0301"], [True, "TRUE", "true"]):
        assert len(set(map(canonical_label, same))) == 1
    apart = [
        "1",
        "01",
        "-1",
        "1.1",
        "1.10",
        "1e5",
        "100000",
        "NA",
        "None",
        "nan",
        "a",
        "A",
        2**53,
        2**53 + 1,
        None,
    ]
    assert len(set(map(canonical_label, apart))) == len(apart)


@given(st.lists(st.text("abé ", max_size=3), min_size=1))
def test_the_line_kernel_equals_a_dictionary(lines):
    coded = Coded.of_lines("\n".join(lines) + "\n")
    assert (coded.names, list(coded)) == (list(dict.fromkeys(lines)), lines)
