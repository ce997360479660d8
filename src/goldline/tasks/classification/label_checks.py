"""Finds labels that are something else: probabilities, or several labels with a mark between them."""

from collections import Counter
from collections.abc import Collection
from dataclasses import replace
from functools import partial

import numpy as np

from goldline.errors import quoted
from goldline.formats.label_cells import is_scores
from goldline.formats.labels import Labels, scores_error
from goldline.report import Notices
from goldline.text.labels import LabelSets, members, set_name

#: What people put between labels in place of a comma.
_MARKS = "|;\t"


def refuse_scores(output: Labels, known: Collection[str]) -> None:
    """Refuse an output that mostly holds fractions, unless the gold data has such labels too."""
    values = output.values
    scores = [any(map(is_scores, members(name))) for name in values.names]
    if any(scores) and not any(map(is_scores, known)):
        marked = np.array(scores)[values.codes]
        if 2 * np.count_nonzero(marked) >= len(values):
            at = int(marked.argmax())
            raise scores_error(" ".join(members(values[at])), partial(output.error, at))


def other_mark(labels: Labels, known: Collection[str] = ()) -> str | None:
    """The mark between an item's labels, in a file that never has a comma there.

    The labels that it gives must recur, in other items or among the ``known`` ones.
    """
    names = [name for name in labels.values.names if name]
    if any(len(members(name)) > 1 for name in names):
        return None
    for mark in _MARKS:
        lists = [set(map(str.strip, name.split(mark))) for name in names]
        counts = Counter(part for parts in lists for part in parts) + Counter(known)
        joined = [
            parts for name, parts in zip(names, lists, strict=True) if mark in name and name not in known
        ]
        if any(counts[part] > 1 for parts in joined for part in parts):
            return mark
    return None


def cut_at(labels: Labels, mark: str, notices: Notices) -> Labels:
    """The labels with each one cut at a mark, which a warning says."""
    names = labels.values.names
    if (example := next((name for name in names if mark in name), None)) is None:
        return labels
    notices.add(
        "ambiguous-format",
        f"{quoted(', '.join(members(example)))} in {labels.name} was read as several labels. Pass "
        f"--label-separator {mark!r} to confirm that, or --label-separator ',' if it is one.",
    )
    cut = [set_name(part for label in members(name) for part in label.split(mark)) for name in names]
    return replace(labels, values=LabelSets.merging(cut, labels.values.codes))
