"""Labels as a model gives them: the names of ids, and the refusal of numbers that can't be the labels."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from itertools import islice
from numbers import Real
from typing import Any, TypeAlias

from goldline.data import as_list
from goldline.errors import InputError, listing, quoted
from goldline.text.labels import canonical_label

#: The name of each id: a list in the order of the ids, or a dict such as a model's ``id2label``.
LabelNames: TypeAlias = Iterable[Any] | Mapping[Any, Any]

#: How many entries at the start of each sequence show whether data holds numbers.
_SAMPLE = 50
_FRACTION = re.compile(r"-?[0-9]+(\.[0-9]+|(\.[0-9]+)?e-[0-9]+)")


def names_by_id(label_names: LabelNames) -> dict[str, str]:
    """Check ``label_names``, and give it as a dict in which the ids are text."""
    if isinstance(label_names, Mapping):
        pairs = list(label_names.items())
    else:
        pairs = list(enumerate(as_list(label_names, "label_names")))
    names = {canonical_label(key): canonical_label(name) for key, name in pairs}
    if not all(map(_is_id, names)):
        raise InputError("The keys of label_names aren't ids.", "Pass id2label, and not label2id.")
    if not names or "" in names.values():
        raise InputError("label_names is empty, or has a blank name.", "Give each id a name.")
    return names


def namer(labels: Collection[str], names: Mapping[str, str], data: object, name: str) -> Callable[[str], str]:
    """The function that names the ids among ``labels``, which were read from ``data``. Names stay."""
    ids = [label for label in labels if _is_id(label)]
    if ids and set(names.values()).issuperset(ids) and not holds_numbers(data):
        if not names.keys() >= set(ids):
            return str
        if any(names[key] != key for key in ids):
            raise InputError(
                f"The labels of {name} ({listing(map(quoted, ids), 3)}) could be ids or names.",
                "Pass ids as integers, or give names on both sides and leave out label_names.",
            )
    if unknown := [key for key in ids if key not in names]:
        raise InputError(
            f"{name} has the id {unknown[0]}, which label_names lacks.",
            "If it marks padding, remove those positions from the gold data and the outputs."
            if unknown[0] == "-100"
            else "Give every id a name. A list of names counts from 0, and a dict may have any ids.",
        )
    return lambda label: names.get(label, label)


def check_comparable(
    gold: Collection[str], output: Collection[str], gold_data: object, output_data: object, name: str
) -> None:
    """Refuse numbers in memory that can't match the other side: scores for labels, or ids against names.

    ``gold`` and ``output`` are the distinct labels that were read from ``gold_data`` and ``output_data``.
    """
    ours, theirs = set(gold) - {""}, set(output) - {""}
    if not ours or theirs <= ours:
        return
    scores, gold_scores = (sorted(filter(_FRACTION.fullmatch, side)) for side in (theirs, ours))
    cure = "Choose each label first, as in scores.argmax(-1) or scores > 0.5."
    if scores and not gold_scores and holds_numbers(output_data):
        raise InputError(f"{name} holds probabilities or scores, such as {scores[0]}, and not labels.", cure)
    if not ours.isdisjoint(theirs):
        return
    if len(gold_scores) > 2 and not scores and holds_numbers(gold_data):
        raise InputError(
            f"The gold data holds probabilities or scores, such as {gold_scores[0]}, and not labels.",
            f"Pass the gold labels first. {cure}",
        )
    sides = [(name, theirs, output_data), ("the gold data", ours, gold_data)]
    for (numbered, ids, data), (named, words, _) in (sides, sides[::-1]):
        if all(map(_is_id, ids)) and not any(map(_is_id, words)) and holds_numbers(data):
            raise InputError(
                f"There are ids in {numbered} ({listing(sorted(ids), 3)}) but names in {named} "
                f"({listing(map(quoted, sorted(words)), 3)}), so nothing can match.",
                "Turn the ids into names, or pass label_names=[...] to score or to a metric over tags.",
            )


def holds_numbers(data: Any) -> bool:
    """Whether data in memory has numbers near its start, and not only text. A file has only text."""
    if getattr(data, "ndim", None) == 0:
        data = data.item()
    if isinstance(data, Real):
        return data == data
    if isinstance(data, str | bytes | Mapping | Iterator) or hasattr(data, "columns"):
        return False
    return isinstance(data, Iterable) and any(map(holds_numbers, islice(data, _SAMPLE)))


def _is_id(label: str) -> bool:
    return label.isascii() and label.removeprefix("-").isdecimal()
