"""Built-in n-gram models, against hand calculations, a plain implementation, lmplz and nltk."""

import math
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import goldline
from goldline.cli import demo
from goldline.formats.items import Items
from goldline.models import predictions
from goldline.models.ngram import backoff
from goldline.models.ngram.arpa import write_arpa
from goldline.models.ngram.training import K_GRID
from tests.models.ngram.direct import line_logprobs, load_model, train_model

LINES = st.lists(st.sampled_from("abcd"), max_size=7).map(" ".join)
TEXTS = st.lists(LINES, min_size=1, max_size=12).filter(any)
ORDERS = st.integers(1, 5)
SETTINGS = st.sampled_from([{}, {"smoothing": "add-k"}, {"smoothing": "add-k", "k": 0.03}])
TRAIN, DEV, TEST = (
    (demo.DEMOS / "perplexity" / f"{part}.txt").read_text("utf-8").splitlines()
    for part in ("train", "dev", "test")
)


def probabilities(model, line):
    return np.exp(model.predict(Items("test", [line])).logprobs)


def value(report, name, metric="perplexity"):
    return report.system(name).scores[metric].value


def plain_kneser_ney(lines, order):
    """Chen and Goodman's recursion over dictionaries."""
    rows = [("<s>", *line.split(), "</s>") for line in lines]
    raw = Counter(
        row[at : at + n] for row in rows for n in range(1, order + 1) for at in range(len(row) - n + 1)
    )
    del raw["<s>",]
    before = Counter(gram[1:] for gram in raw)
    counts = {gram: raw[gram] if len(gram) == order or gram[0] == "<s>" else before[gram] for gram in raw}
    discounts = {}
    for n in range(1, order + 1):
        t = Counter(count for gram, count in counts.items() if len(gram) == n)
        y = t[1] / max(1, t[1] + 2 * t[2])
        found = [k - (k + 1) * y * t[k + 1] / t[k] if t[k] else 0 for k in (1, 2, 3)]
        discounts[n] = [0, *(found if min(found) > 0 else (0.5, 1, 1.5))]

    def probability(gram):
        if not gram:
            return 1 / (sum(len(gram) == 1 for gram in raw) + 1)
        seen = [count for other, count in counts.items() if other[:-1] == gram[:-1]]
        if not seen:
            return probability(gram[1:])
        own, taken = counts.get(gram, 0), discounts[len(gram)]
        freed = sum(taken[min(count, 3)] for count in seen)
        return (own - taken[min(own, 3)] + freed * probability(gram[1:])) / sum(seen)

    def of_line(line):
        row = ("<s>", *line.split(), "</s>")
        return [probability(row[max(0, end - order) : end]) for end in range(2, len(row) + 1)]

    return of_line


def test_add_one_by_hand():
    # V is a, b, </s> and <unk>. The contexts <s>, a and b occur 2, 2 and 1 times.
    model = train_model(["a b", "a"], 2, smoothing="add-k")
    assert probabilities(model, "a b z") == pytest.approx([3 / 6, 2 / 6, 1 / 5, 1 / 4])
    assert line_logprobs(model, ["a", ""]) == pytest.approx([math.log(3 / 6 * 2 / 6), math.log(1 / 6)])


def test_kneser_ney_by_hand():
    # Fallback discounts. a, b and </s> follow 1, 1 and 2 words, so P(a) = (0.5 + 2 / 4) / 4.
    # <s> was followed twice by a, and a once each by b and </s>.
    first, unknown, end = probabilities(train_model(["a b", "a"], 2), "a z")
    assert (first, unknown, end) == pytest.approx([(1 + 1 / 4) / 2, 1 / 2 * (2 / 4) / 4, (1 + 2 / 4) / 4])


@given(TEXTS, ORDERS, LINES)
def test_kneser_ney_equals_the_plain_recursion(text, order, line):
    line += " z a"
    assert probabilities(train_model(text, order), line) == pytest.approx(plain_kneser_ney(text, order)(line))


def test_estimated_discounts_hold_across_blocks_and_batches(monkeypatch):
    monkeypatch.setattr(backoff, "BLOCK", 97)
    monkeypatch.setattr(predictions, "_BATCH_CHARACTERS", 500)
    assert probabilities(train_model(TRAIN, 4), TEST[7]) == pytest.approx(plain_kneser_ney(TRAIN, 4)(TEST[7]))


@given(TEXTS, ORDERS, SETTINGS, LINES)
def test_probabilities_sum_to_one_after_any_history(text, order, settings, history):
    model, at = train_model(text, order, **settings), len(history.split())
    words = [*set(" ".join(text).split()), "<unk>", ""]
    assert sum(probabilities(model, f"{history} {word}")[at] for word in words) == pytest.approx(1)


@given(TEXTS, ORDERS, SETTINGS, st.booleans(), st.sampled_from(["m.arpa", "m.arpa.gz"]))
def test_a_saved_model_scores_as_before(text, order, settings, characters, name):
    model, lines = train_model([*text, "a\tñ"], order, characters=characters, **settings), [*text, "d z\tñ"]
    with tempfile.TemporaryDirectory() as folder:
        write_arpa(model, Path(folder, name))
        assert line_logprobs(load_model(Path(folder, name)), lines) == pytest.approx(
            line_logprobs(model, lines)
        )


@pytest.mark.parametrize("order", [1, 2, 3, 5])
def test_add_k_equals_nltk(order):
    from nltk.lm import Lidstone
    from nltk.util import ngrams

    # nltk counts every word of its vocabulary as a possible one, so the start mark stays out of it.
    def grams(line):
        return list(ngrams([*["the-start"] * (order - 1), *line.split(), "</s>"], order))

    known = [line for line in TEST if set(line.split()) <= set(" ".join(TRAIN).split())]
    peer = Lidstone(0.1, order)
    peer.fit(map(grams, TRAIN), [*" ".join(TRAIN).split(), "</s>"])
    report = goldline.perplexity(known, train=TRAIN, order=order, smoothing="add-k", k=0.1, resamples=0)
    assert value(report, f"{order}-gram") == pytest.approx(
        peer.perplexity([g for x in known for g in grams(x)])
    )


def test_wolof_equals_lmplz(shared):
    folder = shared / "language-model" / "wolof"
    report = goldline.perplexity(folder / "test.txt", train=folder / "train.txt", resamples=0)
    assert [system.name for system in report.systems] == ["1-gram", "2-gram", "3-gram", "uniform"]
    found = [
        value(report, name, key)
        for name in ("2-gram", "3-gram")
        for key in ("perplexity", "perplexity-known")
    ]
    assert found == pytest.approx([326.583137, 147.287017, 315.355429, 141.513345], rel=1e-6)
    assert report.system("3-gram").details["unknown_rate"] == pytest.approx(100 * 1658 / 10403)
    assert value(report, "uniform") == pytest.approx(3862)


def test_characters_include_the_space():
    # a: 2, space: 1, ñ: 1, </s>: 1, and <unk>.
    model = train_model(["a ña"], 1, smoothing="add-k", characters=True)
    assert probabilities(model, "a zñ") == pytest.approx([0.3, 0.2, 0.1, 0.2, 0.2])


def test_a_written_unknown_word_is_the_unknown_word():
    model = train_model(["a <unk> <unk>"], 1, smoothing="add-k", k=0)
    assert probabilities(model, "z <unk> a") == pytest.approx([0.5, 0.5, 0.25, 0.25])


@pytest.mark.parametrize("smoothing", ["add-k", "kneser-ney"])
def test_dev_chooses_the_best_there_whatever_the_test_text(smoothing):
    options = {"train": TRAIN, "smoothing": smoothing, "resamples": 0}
    report = goldline.perplexity(TEST, dev=DEV, **options)
    choice = report.details["dev"]
    assert goldline.perplexity(["the the the"], dev=DEV, **options).details["dev"] == choice
    tried = {
        (order, k): -line_logprobs(train_model(TRAIN, order, smoothing=smoothing, k=k), DEV).sum()
        for order in (1, 2, 3)
        for k in ([k for k in K_GRID if 1e-4 <= k <= 5] if smoothing == "add-k" else [None])
    }
    order, k = min(tried, key=tried.get)
    assert (choice["order"], choice["k"]) == (order, k)
    words = sum(len(line.split()) + 1 for line in DEV)
    for trial in choice["trials"]:
        assert trial["perplexity"] == pytest.approx(math.exp(tried[trial["order"], trial["k"]] / words))
    assert [system.name for system in report.systems] == [f"{order}-gram", "uniform"]
    direct = goldline.perplexity(TEST, order=order, k=k, **options)
    assert value(report, f"{order}-gram") == value(direct, f"{order}-gram")
