"""``goldline.score``: checks the shape of its arguments, and hands them on."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from goldline.data import STDIN, Data, References, Runs, as_path
from goldline.errors import InputError
from goldline.formats.side_files.partitions import Partition
from goldline.metrics.base import Metric
from goldline.report import Notices, Report
from goldline.scoring.evaluation import Evaluation
from goldline.scoring.request import (
    ItemScores,
    Outputs,
    ReferenceScore,
    Request,
    names_of,
    optional_text,
    read_options,
    refuse_unused,
    several,
)
from goldline.scoring.requirements import check_form
from goldline.stats.config import InferenceConfig
from goldline.tasks import task_class
from goldline.tasks.base import Options
from goldline.threads import limited_to

T = TypeVar("T")


def score(
    task: str,
    gold: Data | References,
    systems: Outputs,
    *,
    metrics: str | Metric | Sequence[str | Metric] | None = None,
    groups: Partition | None = None,
    slices: Mapping[str, Partition] | None = None,
    source: Data | None = None,
    train: Data | None = None,
    train_source: Data | None = None,
    baselines: Outputs | None = None,
    previous_best: ReferenceScore | None = None,
    human: ReferenceScore | None = None,
    annotations: Data | Sequence[Path] | None = None,
    candidates: Data | Sequence[Path] | None = None,
    best_of_systems: bool = False,
    leaks: Path | Report | None = None,
    against: str | None = None,
    test: str = "randomization",
    resamples: int | None = None,
    confidence: float = 0.95,
    seed: int = 0,
    threads: int | None = None,
    item_scores: ItemScores | None = None,
    lower_is_better: str | Sequence[str] = (),
    per_item: bool = False,
    errors: bool = False,
    require: str | Sequence[str] = (),
    column: str | int | None = None,
    text_column: str | int | None = None,
    id_column: str | int | None = None,
    input_format: str | None = None,
    encoding: str | None = None,
    missing: str = "refuse",
    tokenize: str | None = None,
    smooth: str | None = None,
    smooth_value: float | None = None,
    normalize: str | Sequence[str] = (),
    language: str | None = None,
    rules: Path | Sequence[Path] = (),
    variants: Data | None = None,
    graphemes: bool = False,
    word_languages: Data | None = None,
    comet_model: str | None = None,
    positive: object = None,
    beta: float | None = None,
    costs: Data | None = None,
    abstain: object = None,
    multi_label: bool = False,
    label_separator: str | None = None,
    lexicon: Data | None = None,
    ill_formed: str | None = None,
) -> Report:
    """Score ``systems``, a mapping of names to outputs, against ``gold``.

    Data is a ``pathlib.Path``, or one entry an item in memory; a ``str`` is never a path. Each
    keyword is the option of ``goldline score`` with that name, and docs/python.md lists the shapes
    that they take. Bad input raises ``InputError``.
    """
    kind = task_class(task)
    options = Options(
        gold=gold.parts if isinstance(gold, References) else (gold,),
        reading=read_options(column, text_column, id_column, input_format, encoding),
        source=source,
        train=train,
        train_source=train_source,
        candidates=_files_or_data(candidates),
        missing=missing,
        tokenize=tokenize,
        smooth=smooth,
        smooth_value=smooth_value,
        normalize=names_of(normalize),
        language=language,
        rules=several(rules),
        variants=variants,
        graphemes=graphemes,
        word_languages=word_languages,
        comet_model=comet_model,
        positive=optional_text(positive),
        beta=beta,
        costs=costs,
        abstain=optional_text(abstain),
        multi_label=multi_label,
        label_separator=label_separator,
        lexicon=lexicon,
        ill_formed=ill_formed,
    )
    request = Request(
        systems=_by_name(systems, "systems"),
        plan=InferenceConfig(confidence, resamples, seed, test),
        metrics=names_of(metrics or ()),
        groups=groups,
        slices=_by_name(slices, "slices"),
        baselines=_by_name(baselines, "baselines"),
        previous_best=previous_best,
        human=human,
        annotations=_files_or_data(annotations),
        best_of_systems=best_of_systems,
        against=against,
        item_scores=_by_name(item_scores, "item_scores"),
        lower_is_better=names_of(lower_is_better),
        per_item=per_item,
        leaks=leaks,
        require=several(require),
        errors=errors,
    )
    refuse_unused(options, kind.name, kind.accepts)
    if _uses_of_stdin([*vars(options).values(), *vars(request).values()]) > 1:
        raise InputError(
            "Standard input is named twice, and can be read only once.", "Put the rest in files."
        )
    for expression in request.require:
        check_form(expression)
    with limited_to(threads):
        return Evaluation(kind(options, Notices()), request).report()


def _files_or_data(value: Any) -> tuple[Data, ...]:
    if isinstance(value, list | tuple) and all(map(as_path, value)):
        return tuple(value)
    return () if value is None else (value,)


def _by_name(value: Mapping[str, T] | None, argument: str) -> Mapping[str, T]:
    if value is not None and not isinstance(value, Mapping):
        raise InputError(
            f"{argument} is a {type(value).__name__}, but must map names to data.",
            f"Write {argument}={{'name': ...}}.",
        )
    return value or {}


def _uses_of_stdin(value: object) -> int:
    if isinstance(value, Runs):
        return _uses_of_stdin(value.parts)
    if isinstance(value, Mapping):
        return _uses_of_stdin(list(value.values()))
    if isinstance(value, list | tuple) and value and not isinstance(value[0], str | int | float | list):
        return sum(map(_uses_of_stdin, value))
    return isinstance(value, Path) and value == STDIN
