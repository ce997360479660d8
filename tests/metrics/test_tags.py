"""Tagging metrics against scikit-learn and hand calculations."""

from itertools import chain, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import accuracy_score, f1_score

from goldline.counts import total
from goldline.metrics import SentenceAccuracy, TagAccuracy, TagMacroF1
from goldline.metrics.base import statistics_many
from goldline.metrics.labels import Guess

tag = st.sampled_from(["NOUN", "VERB", "X", "NA"])


@given(st.lists(st.lists(st.tuples(tag, tag), min_size=1, max_size=6), min_size=1, max_size=6))
def test_equal_to_scikit_learn(rows):
    gold, output = ([[pair[side] for pair in row] for row in rows] for side in (0, 1))
    flat = list(chain(*gold)), list(chain(*output))
    assert TagAccuracy()(gold, output) == pytest.approx(100 * accuracy_score(*flat))
    assert TagMacroF1()(gold, output) == pytest.approx(100 * f1_score(*flat, average="macro"))
    whole = [a == b for a, b in zip(gold, output, strict=True)]
    assert SentenceAccuracy()(gold, output) == pytest.approx(100 * np.mean(whole))


def test_tags_are_compared_as_labels():
    assert TagAccuracy()(np.array([[1, 2], [3, 3]]), [("1", 2.0), ["3", "4"]]) == 75
    assert TagAccuracy()([["é"]], [["e\u0301"]]) == 100


def test_another_outputs_tags_stay_out_of_the_macro_average():
    metric, gold = TagMacroF1(), [["A", "B"]]
    perfect, _ = statistics_many(metric, gold, [gold, [["C", "D"]]])
    assert metric.score(total(perfect)) == 100


@pytest.mark.parametrize("metric", [TagAccuracy(), SentenceAccuracy(), TagMacroF1()])
def test_guessing_has_the_mean_counts_of_every_possible_output(metric):
    gold = [["A", "B"], ["Z"], ["A"]]
    outputs = [[[a, b], [c], [d]] for a, b, c, d in product("ABC", repeat=4)]
    guess, *counts = statistics_many(metric, gold, [Guess(["A", "B", "C"]), *outputs])
    assert total(guess) == pytest.approx(np.mean(list(map(total, counts)), axis=0))
