"""``goldline.compute_metrics``: bare scores from a model's logits, for a training loop."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from goldline.errors import InputError
from goldline.formats.reader import Reader
from goldline.tasks import get_task
from goldline.tasks.base import LogitDecoder, TaskData
from goldline.tasks.settings import TaskSettings
from goldline.text.label_ids import LabelNames, names_by_id


def compute_metrics(task: str, label_names: LabelNames | None = None) -> Callable[[Any], dict[str, float]]:
    """Make the function that a Hugging Face ``Trainer`` takes as ``compute_metrics``.

    The function takes an ``EvalPrediction``, or a pair of predictions and labels. Predictions are logits,
    a tuple of outputs that starts with them, or ids that were chosen already. Positions whose label is -100
    are left out. With multi-hot labels, an item gets every label whose logit is above 0.

    Parameters
    ----------
    task
        'classification', 'tagging' or 'entities'.
    label_names
        The name of each id, as a list or as a dict such as ``model.config.id2label``. Entities need it.

    Returns
    -------
    callable
        A function that gives the task's default metrics by name, on the scale of a report: mostly from
        0 to 100. An undefined score is NaN. It computes no intervals, and counts as no use in a ledger.

    Raises
    ------
    InputError
        If the task's outputs are texts, which only the model's tokenizer can decode. The function itself
        raises it if the predictions don't fit the labels.

    Examples
    --------
    >>> evaluate = compute_metrics("entities", ["O", "B-LOC", "I-LOC"])
    >>> logits = [[[0.1, 0.8, 0.1], [0.1, 0.8, 0.1], [0.2, 0.1, 0.7], [0.9, 0.0, 0.1]]]
    >>> evaluate((logits, [[-100, 1, 2, 0]]))
    {'f1': 100.0, 'precision': 100.0, 'recall': 100.0}
    """
    definition = get_task(task)
    names = None if label_names is None else names_by_id(label_names)
    decode = definition.logit_decoder(None if names is None else list(names.values()))
    settings = definition.settings.from_keywords({"label_names": names}, task, "score")
    return partial(_scores, task, settings, decode)


def _scores(task: str, settings: TaskSettings, decode: LogitDecoder, evaluated: Any) -> dict[str, float]:
    gold: list[Any] = []
    output: list[Any] = []
    for predictions, labels in _batches(evaluated):
        if isinstance(predictions, tuple) and np.ndim(predictions[0]):
            predictions = predictions[0]
        wanted, found = decode(predictions, labels)
        gold.append(wanted)
        output.append(found)
    definition = get_task(task)
    test = definition.load(TaskData((_joined(gold),)), settings, Reader())
    answers = test.read_output("predictions", _joined(output))
    metrics = (definition.metric(test, name) for name in definition.default_metrics(test))
    return {metric.name: metric(test.gold, answers) for metric in metrics}


def _batches(evaluated: Any) -> list[tuple[Any, Any]]:
    """Pairs of predictions and labels: one, unless the ``Trainer`` was told not to join its batches."""
    if hasattr(evaluated, "label_ids"):
        predictions, labels = evaluated.predictions, evaluated.label_ids
        if isinstance(labels, list) and isinstance(predictions, list) and hasattr(labels[0], "shape"):
            return list(zip(predictions, labels, strict=True))
    elif isinstance(evaluated, tuple | list) and len(evaluated) == 2:
        predictions, labels = evaluated
    else:
        raise InputError(
            f"The metrics were given a {type(evaluated).__name__}.",
            "Pass an EvalPrediction, or the pair (logits, labels).",
        )
    if labels is None:
        raise InputError("There are no labels to score against.", "Give the evaluation data 'labels'.")
    return [(predictions, labels)]


def _joined(batches: list[Any]) -> Any:
    return batches[0] if len(batches) == 1 else [row.tolist() for batch in batches for row in batch]
