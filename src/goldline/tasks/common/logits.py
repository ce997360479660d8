"""A model's answers from its logits, for ``compute_metrics``. Ids that were chosen already pass through."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray

from goldline.errors import InputError
from goldline.text.sequences import PADDING


def class_answers(predictions: Any, labels: Any, classes: int | None) -> tuple[Any, Any]:
    """The gold and the predicted id of each item, or with multi-hot labels a multi-hot row of each."""
    scores, gold = _array(predictions, "predictions"), _array(labels, "labels")
    scores, gold = (side[:, 0] if side.shape[1:] == (1,) else side for side in (scores, gold))
    if not _is_whole(gold):
        raise InputError("The labels are real numbers, and not classes.", "Pass each item's class as an id.")
    if gold.ndim == 2:
        return gold, _multi_hot(scores, gold, classes)
    chosen = _best(scores, gold, classes)
    return gold[gold != PADDING], chosen[gold != PADDING]


def tag_answers(predictions: Any, labels: Any, classes: int | None) -> tuple[Any, Any]:
    """The gold and the predicted ids of each sentence, still with their padding."""
    if isinstance(labels, list | tuple) and len(labels) == len(predictions):
        rows = [_array(row, "labels") for row in labels]
        pairs = zip(predictions, rows, strict=True)
        return rows, [_best(_array(scores, "predictions"), row, classes) for scores, row in pairs]
    gold = _array(labels, "labels")
    return gold, _best(_array(predictions, "predictions"), gold, classes)


def _array(data: Any, name: str) -> NDArray[Any]:
    if hasattr(data, "detach"):  # A tensor may be on a GPU, or of a type that NumPy lacks.
        data = data.detach().cpu()
        data = data.float() if data.is_floating_point() else data
    try:
        array = np.asarray(data)
    except ValueError:
        array = np.asarray(None)
    if array.dtype.kind not in "biuf" or not array.ndim:
        raise InputError(f"The {name} aren't an array of numbers.", "Pass a row of equal length an item.")
    return array


def _is_whole(array: NDArray[Any]) -> bool:
    return array.dtype.kind != "f" or bool((array == np.round(array)).all())


def _best(scores: NDArray[Any], gold: NDArray[Any], classes: int | None) -> NDArray[Any]:
    if scores.shape == gold.shape:
        if not _is_whole(scores):
            raise InputError(
                "The predictions have one score for each label, which could be a logit or a probability.",
                "Give a score for each class, or choose the ids in preprocess_logits_for_metrics.",
            )
        return scores
    _check_scores(scores, gold, scores.shape[:-1], classes)
    return np.asarray(scores.argmax(-1))


def _multi_hot(scores: NDArray[Any], gold: NDArray[Any], classes: int | None) -> NDArray[Any]:
    if not np.isin(gold, (0, 1)).all():
        raise InputError(
            "The labels have several ids for each item, and aren't multi-hot.",
            "For a label on each token, use the task tagging or entities.",
        )
    _check_scores(scores, gold, scores.shape, classes)
    if not _is_whole(scores) and scores.min() >= 0 and scores.max() <= 1:
        cause = "All multi-label scores lie between 0 and 1, as probabilities do and logits rarely do."
        cure = "Pass the logits, or the chosen labels as in probabilities > 0.5."
        if scores.max() > 0.5:
            raise InputError(cause, cure)
        # An untrained model's logits can all be slightly positive, and that mustn't end its training.
        warnings.warn(f"{cause} They were read as logits. {cure}", stacklevel=2)
    return scores > 0


def _check_scores(
    scores: NDArray[Any], gold: NDArray[Any], shape: tuple[int, ...], classes: int | None
) -> None:
    if shape != gold.shape:
        raise InputError(
            f"Predictions of shape {scores.shape} don't fit labels of shape {gold.shape}.",
            "Pass the logits first and the labels second, and check the task.",
        )
    if classes not in (None, scores.shape[-1]):
        raise InputError(
            f"The model scores {scores.shape[-1]:,} labels, but label_names has {classes:,}.",
            "Pass model.config.id2label.",
        )
    if np.isnan(scores.max(-1) if scores.ndim > gold.ndim else scores)[gold != PADDING].any():
        raise InputError("The logits hold NaN, so they choose no label.", "Check whether training diverged.")
