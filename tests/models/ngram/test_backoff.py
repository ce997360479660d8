"""The kernel that numbers n-grams, against a dictionary."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from goldline.models.ngram import backoff
from goldline.models.ngram.backoff import NgramIndex

PARTS = st.integers(-1, 6) | st.just(2**31 - 1)
PAIRS = st.lists(st.tuples(PARTS, PARTS), max_size=80)


def twin(known, pairs, add):
    numbers = []
    for pair in pairs:
        if add and min(pair) >= 0:
            known.setdefault(pair, len(known))
        numbers.append(known.get(pair, -1))
    return numbers


def columns(pairs):
    return np.array(pairs, np.int32).reshape(-1, 2).T


@given(st.lists(st.tuples(PAIRS, st.booleans()), max_size=5))
def test_the_index_equals_a_dictionary(calls):
    table, known = NgramIndex(), {}
    for pairs, add in calls:
        assert (table.add if add else table.find)(*columns(pairs)).tolist() == twin(known, pairs, add)
    assert list(zip(table.contexts, table.words, strict=True)) == list(known)


def test_numbers_survive_growth_across_blocks(monkeypatch):
    monkeypatch.setattr(backoff, "BLOCK", 100)
    pairs = list(map(tuple, np.random.default_rng(0).integers(-1, 90, (5000, 2)).tolist()))
    assert NgramIndex().add(*columns(pairs)).tolist() == twin({}, pairs, True)
