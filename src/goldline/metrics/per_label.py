"""Counts in the per-label layout of ``goldline.counts``, and the scores that are computed from them.

A score takes sums of shape [..., 3 * labels] to shape [...], and runs from 0 to 100. As in scikit-learn,
0/0 counts as 0 inside an average, and a macro average covers the labels with a gold or a predicted count.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, cast

import numpy as np

from goldline.counts import Entries, Floats, Indices, SparseCounts, by_label, ratio
from goldline.report import finite

if TYPE_CHECKING:
    from goldline.details.score import LabelScores

_TINY = np.finfo(np.float64).tiny


def label_counts(
    gold: Indices, output: Indices, labels: int, items: int, owners: Indices | None = None
) -> SparseCounts:
    """Hits, gold counts and predicted counts from label codes. An output code of -1 is no answer.

    Each code belongs to one item, or to one token of the item that ``owners`` gives.
    """
    answered = output >= 0
    return SparseCounts(
        (items, 3 * labels),
        (
            Entries(owners, gold, gold == output),
            Entries(owners, gold + labels),
            Entries(owners, np.maximum(output, 0) + 2 * labels, 1.0 if answered.all() else answered),
        ),
    )


def expected_counts(
    gold: Indices, chances: Floats, items: int, owners: Indices | None = None
) -> SparseCounts:
    """The expected ``label_counts`` of guessing label k with probability ``chances[k]``."""
    labels = len(chances)
    guesses = np.ones(items) if owners is None else np.bincount(owners, minlength=items).astype(np.float64)
    return SparseCounts(
        (items, 3 * labels),
        (Entries(owners, gold, chances[gold]), Entries(owners, gold + labels)),
        (guesses, np.concatenate([np.zeros(2 * labels), chances])),
    )


def f_beta(hits: Floats, gold: Floats, predicted: Floats, beta: float = 1.0) -> Floats:
    """F-beta of matching counts; NaN where there is nothing on either side."""
    return ratio(100 * (1 + beta**2) * hits, beta**2 * gold + predicted)


def macro_precision(sums: Floats) -> Floats:
    hits, gold, predicted = by_label(sums)
    return _macro(_share(hits, predicted), gold + predicted)


def macro_recall(sums: Floats) -> Floats:
    hits, gold, predicted = by_label(sums)
    return _macro(_share(hits, gold), gold + predicted)


def macro_f(sums: Floats, beta: float = 1.0) -> Floats:
    hits, gold, predicted = by_label(sums)
    size = gold + predicted if beta == 1 else beta**2 * gold + predicted
    return (1 + beta**2) * _macro(_share(hits, size), size)


def weighted_precision(sums: Floats) -> Floats:
    hits, gold, predicted = by_label(sums)
    return _weighted(_share(hits, predicted), gold)


def weighted_recall(sums: Floats) -> Floats:
    hits, gold, _ = by_label(sums)
    return ratio(100 * hits.sum(axis=-1), gold.sum(axis=-1))


def weighted_f(sums: Floats, beta: float = 1.0) -> Floats:
    hits, gold, predicted = by_label(sums)
    return (1 + beta**2) * _weighted(_share(hits, beta**2 * gold + predicted), gold)


def balanced_accuracy(sums: Floats) -> Floats:
    """The mean recall of the labels that the gold data has."""
    hits, gold, _ = by_label(sums)
    return _macro(_share(hits, gold), gold)


def mcc(sums: Floats) -> Floats:
    """Matthews correlation for any number of classes (Gorodkin 2004); NaN if one side is constant.

    Items without a predicted label form a class of their own, which is never right.
    """
    hits, gold, predicted = by_label(sums)
    items = gold.sum(axis=-1)
    unanswered = items - predicted.sum(axis=-1)
    covariance = hits.sum(axis=-1) * items - _dot(gold, predicted)
    spread_gold = items**2 - _dot(gold, gold)
    spread_predicted = items**2 - _dot(predicted, predicted) - unanswered**2
    # Sums of fractions leave rounding noise where the spread is really zero.
    varies = np.minimum(spread_gold, spread_predicted) > 1e-12 * items**2
    return np.clip(ratio(covariance, np.sqrt(np.where(varies, spread_gold * spread_predicted, 0))), -1, 1)


def label_table(names: Sequence[str], sums: Floats, beta: float = 1.0) -> "list[LabelScores]":
    """A record for each label that either side has, the commonest in gold first; 0/0 is None."""
    hits, gold, predicted = by_label(sums)
    counts = {"gold": gold, "predicted": predicted, "correct": hits}
    rates = {
        "precision": ratio(100 * hits, predicted),
        "recall": ratio(100 * hits, gold),
        "f1": f_beta(hits, gold, predicted),
    }
    if beta != 1:
        rates["fbeta"] = f_beta(hits, gold, predicted, beta)
    columns = {key: np.rint(values).astype(np.int64).tolist() for key, values in counts.items()}
    columns |= {key: list(map(finite, values.tolist())) for key, values in rates.items()}
    rows = zip(names, *columns.values(), strict=True)
    keys = ("label", *columns)
    records = [cast("LabelScores", dict(zip(keys, row, strict=True))) for row in rows if row[1] or row[2]]
    return sorted(records, key=lambda entry: (-entry["gold"], -entry["predicted"], entry["label"]))


def _share(hits: Floats, size: Floats) -> Floats:
    """hits / size, with 0/0 as 0. Hits never exceed the size, so a tiny floor does that without a mask."""
    floor = np.maximum(size, _TINY)
    return np.divide(np.minimum(hits, floor), floor, out=floor)


def _macro(shares: Floats, size: Floats) -> Floats:
    return ratio(100 * shares.sum(axis=-1), (size > 0).sum(axis=-1))


def _weighted(shares: Floats, gold: Floats) -> Floats:
    return ratio(100 * _dot(shares, gold), gold.sum(axis=-1))


def _dot(left: Floats, right: Floats) -> Floats:
    return np.asarray(np.einsum("...i,...i->...", left, right))
