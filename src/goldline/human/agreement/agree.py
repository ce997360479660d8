"""``goldline.agree``: from annotations to a report, and the files that settle the disputes."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from goldline.data import as_list, as_path
from goldline.errors import InputError, unknown_choice
from goldline.files import write_file
from goldline.formats.items import ItemKind
from goldline.formats.text_file import ReadOptions
from goldline.human.agreement import adjudication
from goldline.human.agreement.adjudication import Votes
from goldline.human.agreement.annotations import LabelScale, Layout, Study, check_labels, check_overlap, code
from goldline.human.agreement.entities import Marked
from goldline.human.agreement.reading import marks_entities, read_annotations
from goldline.human.agreement.results import findings
from goldline.overwrites import guarded
from goldline.report import Json, Method, Notices, Report, Unit
from goldline.stats.agreement import DRAWS, LEVELS
from goldline.stats.config import InferenceConfig
from goldline.tasks import item_kind, task_for
from goldline.text.labels import canonical_label


@guarded()
def agree(
    annotations: Any,
    *,
    level: str | None = None,
    order: Iterable[Any] = (),
    blank: Iterable[Any] = (),
    task: str | None = None,
    annotators: Iterable[str | int] = (),
    rater_column: str | int | None = None,
    column: str | int | None = None,
    text_column: str | int | None = None,
    id_column: str | int | None = None,
    input_format: str | None = None,
    encoding: str | None = None,
    disputes: Path | None = None,
    majority: Path | None = None,
    resamples: int | None = None,
    confidence: float = 0.95,
    seed: int = 0,
) -> Report:
    """Measure agreement between annotators.

    ``annotations`` is a path, a list of paths, a DataFrame, or a mapping from each annotator to
    their labels: a list (None is no rating), a dict by item id, tagged sentences or a path.
    ``level`` is nominal by default, and ordinal with ``order``, which lists labels from the lowest.
    ``disputes`` and ``majority`` name new files for the disputed items and a majority-vote gold.

    >>> agree({"first": ["a", "a", "b", "b"], "second": ["a", "a", "b", "a"]}).scores["cohen"].value
    0.5
    """
    plan, notices, scale = (
        InferenceConfig(confidence, resamples, seed),
        Notices(),
        _scale(level, order, blank),
    )
    kind = item_kind(task)
    if kind == "texts" and scale.level != "nominal":
        raise InputError("Texts lie on no scale.", "Leave out --level and --order.")
    disputes, majority = _destination(disputes, "disputes"), _destination(majority, "majority")
    adjudication.check_new([path for path in (disputes, majority) if path is not None])
    names = [None if name is None else str(name) for name in (column, text_column, id_column, rater_column)]
    reading = ReadOptions(names[0], names[1], names[2], input_format, encoding)
    layout = Layout(reading, names[3], list(map(str, as_list(annotators, "annotators"))), kind)
    source = read_annotations(annotations, layout, notices)
    study = code(source, scale, () if source.selected else layout.annotators, notices)
    check_overlap(study)
    marked = None
    if source.sentences is not None:
        marked = Marked.of(source.sentences) if marks_entities(source.sentences, kind) else None
        found: ItemKind = "spans" if marked else "tags"
        task = task if kind == found else task_for(found)
    if kind == "texts":
        report = _of_texts(study, str(task), plan, notices)
    else:
        check_labels(study, scale.level, notices)
        report = findings(study, scale.level, marked, plan, notices)
    votes = Votes.of(study)
    written = _write(study, votes, marked, disputes, majority, notices)
    return replace(
        report,
        task=task,
        items=int((study.data.per_item > 0).sum()),
        counts=_counts(study, votes),
        method=Method(confidence, plan.draws(usual=DRAWS), int(seed)),
        inputs=tuple(source.inputs),
        warnings=tuple(notices),
        details={"level": scale.level, "ignored": list(source.ignored), **report.details, "written": written},
    )


def _scale(level: str | None, order: Iterable[Any], blank: Iterable[Any]) -> LabelScale:
    labels = list(map(canonical_label, as_list(order, "order")))
    level = ("ordinal" if labels else "nominal") if level is None else level
    if level not in LEVELS:
        raise unknown_choice("level", str(level), LEVELS)
    return LabelScale(level, labels, as_list(blank, "blank"))


def _destination(given: Path | None, name: str) -> Path | None:
    if given is not None and as_path(given) is None:
        raise InputError(f"{name} is a {type(given).__name__}, not a path.", "Pass pathlib.Path(...).")
    if as_path(given) == Path("-"):
        raise InputError(f"--{name} can't share standard output with the report.", "Name a file.")
    return as_path(given)


def _of_texts(study: Study, task: str, plan: InferenceConfig, notices: Notices) -> Report:
    from goldline.human.agreement.pairwise import text_agreement

    metrics, scores, pairs = text_agreement(study, task, plan, notices)
    unit = Unit("item", int((study.data.per_item >= 2).sum()))
    details = {"headline": None, "pairs": pairs, "pair_count": len(pairs)}
    return Report("agreement", unit=unit, metrics=metrics, scores=scores, details=details)


def _counts(study: Study, votes: Votes) -> dict[str, int]:
    sizes = study.data.per_item
    return {
        "annotators": len(study.annotators),
        "ratings": len(study.data.labels),
        "labels": len(study.labels),
        "rated-once": int((sizes == 1).sum()),
        "unrated": int((sizes == 0).sum()),
        "repeated": study.repeats,
        "disputed": int((votes.shares < 1).sum()),
        "ties": int(votes.tied.sum()),
    }


def _write(
    study: Study,
    votes: Votes,
    marked: Marked | None,
    disputes: Path | None,
    majority: Path | None,
    notices: Notices,
) -> Json:
    if disputes is not None:
        write_file(disputes, adjudication.disputes_file(study, votes, disputes), overwrite=False)
    if majority is not None:
        write_file(
            majority, adjudication.majority_file(study, votes, marked, majority, notices), overwrite=False
        )
    return {"disputes": disputes and str(disputes), "majority": majority and str(majority)}
