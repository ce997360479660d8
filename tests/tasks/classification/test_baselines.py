"""The naive Bayes baseline against scikit-learn, which is also its kernel's plain twin."""

import unicodedata

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

from goldline.tasks.classification import baselines

TEXTS = st.text("abAe\u0301é語😀 \n", max_size=12)


def assert_likeliest(train, codes, test):
    def tidy(texts):
        return [unicodedata.normalize("NFC", " ".join(text.split())) for text in texts]

    peer = make_pipeline(CountVectorizer(analyzer="char", ngram_range=(1, 4)), MultinomialNB())
    scores = peer.fit(tidy(train), codes).predict_log_proba(tidy(test))
    chosen = scores[np.arange(len(test)), baselines.predict(train, codes, test)]
    np.testing.assert_allclose(chosen, scores.max(axis=1), atol=1e-9)


@given(st.lists(TEXTS, min_size=2, max_size=9), st.lists(TEXTS, min_size=1, max_size=5))
def test_generated_texts(train, test):
    assert_likeliest(["a", *train], np.arange(len(train) + 1) % 3, [*test, "zaz"])


def test_twi_tweets_in_many_batches(shared, monkeypatch):
    monkeypatch.setattr(baselines, "_BATCH", 5000)
    train, test = (
        [
            line.split("\t")
            for line in (shared / f"classification/afrisenti-twi/{name}.tsv")
            .read_text("utf-8")
            .split("\n")[1:-1]
        ]
        for name in ("train", "dev")
    )
    codes = np.unique([label for _, label in train], return_inverse=True)[1]
    assert_likeliest([text for text, _ in train], codes, [text for text, _ in test])


def test_blank_training_texts_leave_the_priors():
    assert baselines.predict(["", " ", ""], np.array([0, 1, 1]), ["a", ""]).tolist() == [1, 1]
