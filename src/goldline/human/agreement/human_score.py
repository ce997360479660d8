"""The human row of a score report, from several annotators' work."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from goldline.counts import Counts, Ints, total
from goldline.data import Data, as_path
from goldline.errors import InputError, listing, plural, quoted
from goldline.formats.text_file import ReadOptions
from goldline.human.agreement.annotations import (
    Annotations,
    LabelScale,
    Layout,
    OneAnnotatorError,
    Study,
    check_overlap,
    code,
)
from goldline.human.agreement.pairwise import AnnotatorPairs
from goldline.human.agreement.reading import read_annotations
from goldline.metrics.base import Metric, column_labels
from goldline.report import Notices, finite
from goldline.tasks.base import SystemEntry, TestSet
from goldline.text.labels import coded_labels, label_names

#: These read the source beside each text, so they can't score pairs of annotators.
_NEED_SOURCES = ("comet",)


def human_score(test: TestSet[Any], annotations: Sequence[Data], primary: Metric) -> SystemEntry:
    """Each annotator scored against each other one; against the gold data if there is only one.

    Annotations of other items than the test set's give a quoted score on the ``primary`` metric.
    """
    notices = test.notices
    try:
        source = read_annotations(_given(annotations), _layout(test, len(annotations)), notices)
    except OneAnnotatorError:
        definition = "One annotator against the gold data, which flatters if it was made from their work."
        return SystemEntry("human", "human", definition, (test.read_output("human", annotations[0]),))
    test.reader.inputs.extend(source.inputs)
    study = code(source, LabelScale(), (), notices)
    check_overlap(study)
    crossing, places = _crossing(test, study), _places(test, source)
    _check_labels(test, crossing, notices)
    how = f"Each of {len(study.annotators):,} annotators scored against each other one"
    annotated = np.unique(crossing.items)
    if places is None or not (places[annotated] >= 0).any():
        return _quoted(crossing, f"{how}, on {plural(len(annotated), test.task.noun)}", primary)

    def counts(metric: Metric) -> Counts | None:
        return None if metric.name in _NEED_SOURCES else crossing.counts(metric, places, len(test))

    def labels(metric: Metric) -> Sequence[str]:
        return column_labels(metric, crossing.references, [crossing.answers])

    covered = int((np.unique(places[annotated]) >= 0).sum())
    definition = (
        f"{how}, on {covered:,} of the {plural(len(test), 'test ' + test.task.noun)}. "
        "An adjudicated gold is easier to match than one annotator, so a system may pass this."
    )
    return SystemEntry(
        "human", "human", definition, counts=counts, labels=labels, partial=covered < len(test)
    )


def _given(annotations: Sequence[Data]) -> Any:
    if len(annotations) == 1 and _is_whole(annotations[0]):
        return annotations[0]
    if all(as_path(entry) for entry in annotations):
        return list(annotations)
    if len(annotations) == 1:
        raise OneAnnotatorError("There is one annotator.")
    return {f"annotator {at}": entry for at, entry in enumerate(annotations, 1)}


def _is_whole(data: Any) -> bool:
    """Whether data in memory is a table or a mapping of annotators, not one annotator's answers."""
    return hasattr(data, "columns") or isinstance(data, dict)


def _layout(test: TestSet[Any], files: int) -> Layout:
    """The column options describe the gold file, and so fit only files with one annotator each."""
    options = test.reader.options
    reading = options if files > 1 else ReadOptions(encoding=options.encoding)
    return Layout(reading, kind=test.task.kind, separator=test.label_separator)


def _crossing(test: TestSet[Any], study: Study) -> AnnotatorPairs:
    if study.source.sentences is not None:
        return AnnotatorPairs.of_complete(list(study.source.sentences.layers.values()))
    return AnnotatorPairs.of_labels(study, test.from_annotations(study.labels))


def _check_labels(test: TestSet[Any], crossing: AnnotatorPairs, notices: Notices) -> None:
    """A label such as 'unsure', which adjudication removed, makes the annotators' task a harder one."""
    if test.task.kind != "labels":
        return
    used, known = (set(label_names(coded_labels(side, "labels"))) for side in (crossing.answers, test.gold))
    if extra := sorted(used - known):
        notices.add(
            "unknown-label",
            f"The annotators use {listing(map(quoted, extra))}, which the gold data doesn't. Each counts as "
            "a class in the human row; leave its cells blank if it means no answer.",
        )


def _places(test: TestSet[Any], source: Annotations) -> Ints | None:
    """Each annotated item's place in the test set, by id, by text or by position; None if it has none."""
    items, own = test.items, source.sentences
    size, ids, texts = (
        (source.size, source.ids, source.texts) if own is None else (len(own), own.ids, own.texts)
    )
    if texts is not None and items.texts is not None:
        if list(texts) == list(items.texts):
            return np.arange(size)
        if ids is None or items.ids is None:
            return _matched(texts, items.texts)
    if ids is not None and items.ids is not None:
        return _matched(ids, items.ids)
    return np.arange(size) if size == len(items) else None


def _matched(own: Sequence[str], test: Sequence[str]) -> Ints | None:
    """A few keys in common are a coincidence: half of the smaller side must match."""
    free: dict[str, list[int]] = {}
    for at, key in reversed(list(enumerate(test))):
        free.setdefault(key, []).append(at)
    places = np.array([free[key].pop() if free.get(key) else -1 for key in own], dtype=np.int64)
    return places if 2 * (places >= 0).sum() >= min(len(own), len(test)) else None


def _quoted(crossing: AnnotatorPairs, how: str, primary: Metric) -> SystemEntry:
    value = None
    if primary.name not in _NEED_SOURCES:
        counts = crossing.counts(primary, np.zeros(int(crossing.items.max()) + 1, dtype=np.int64), 1)
        value = finite(float(primary.score(total(counts))))
    if value is None:
        raise InputError(
            "The annotated items aren't the test items, and give no score on the primary metric.",
            "Give the annotations the gold data's ids, or quote a number with --human.",
        )
    definition = f"{how} that aren't the test items. It is quoted: it has no interval, and can't be tested."
    return SystemEntry("human", "human", definition, quoted=value)
