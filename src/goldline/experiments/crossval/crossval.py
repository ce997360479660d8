"""``goldline.crossval``: k-fold cross-validation of the user's systems, the baselines and the oracle."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from numbers import Real
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np

from goldline import progress
from goldline.counts import Floats, sum_by
from goldline.data import Data
from goldline.datasets.splits.stratify import checked_folds
from goldline.errors import InputError, listing
from goldline.experiments.commands import Command
from goldline.experiments.crossval.folds import Folds
from goldline.experiments.crossval.runs import (
    Function,
    Systems,
    parse_systems,
    plain_answers,
    run_commands,
    run_functions,
)
from goldline.formats.side_files.partitions import Partition
from goldline.frozen import frozen
from goldline.metrics.base import FullMetric, Metric
from goldline.report import (
    Comparison,
    Input,
    Json,
    Method,
    MetricInfo,
    Notices,
    Report,
    Score,
    System,
    Unit,
    finite,
    to_json,
)
from goldline.scoring.request import Request, names_of, optional_text, read_options, refuse_unused, several
from goldline.scoring.statistics import StatisticsCollector, chosen_metrics
from goldline.scoring.systems import record_in_ledger
from goldline.scoring.verdict import Leaderboard, VerdictContext, make_verdict
from goldline.stats.compare import rank_ranges
from goldline.stats.config import InferenceConfig
from goldline.stats.folds import FoldTest
from goldline.stats.inference import corrected
from goldline.tasks import task_class
from goldline.tasks.base import Options, Scored, SystemEntry, quoted_entry
from goldline.text.sequences import Sequences
from goldline.threads import limited_to

# From each fold's answers to the rows, tests and verdicts of a cross-validation.

INTERVAL = "corrected resampled t"


@frozen
class Measured:
    """One metric's findings. ``values`` holds each row's score in each fold."""

    values: dict[str, Floats]
    scores: dict[str, Score]
    comparisons: list[Comparison]
    info: MetricInfo


def built_rows(folds: Folds, primary: FullMetric) -> list[SystemEntry]:
    """Baselines and oracles, each fitted on one fold's training data and answering that fold.

    A row has one run, its answers for the whole data. Random guessing has no answers but expected
    counts, and so keeps a run for each fold.
    """
    found: dict[str, list[tuple[SystemEntry, Any]]] = {}
    with progress.step("Fitting baselines", folds.count) as advance:
        for fold in range(folds.count):
            task = folds.fold_task(fold, Notices(), trained=True)
            for row in task.anchors(primary):
                answers = row.runs[0] if row.builtin_only else plain_answers(task, row.runs[0])
                found.setdefault(row.name, []).append((replace(row, runs=()), answers))
            advance(1)
    rows, notices = [], folds.task.notices
    folds.task.notices = Notices()  # What a baseline's answers lack is no fault of the user's.
    for name, parts in found.items():
        first, runs = parts[0][0], tuple(answers for _, answers in parts)
        if not first.builtin_only:
            # An oracle may leave a word without a tag, which a list of tags from a user may not.
            whole = folds.whole(runs)
            runs = (
                Sequences.of(whole) if folds.task.name == "tagging" else folds.task.read_output(name, whole),
            )
        same = len({row.definition for row, _ in parts}) == 1
        definition = first.definition if same else f"{first.definition} That is fold 1; each fits its own."
        rows.append(replace(first, runs=runs, definition=definition))
    folds.task.notices = notices
    return rows


def measure(
    folds: Folds, metric: FullMetric, rows: Sequence[SystemEntry], counter: StatisticsCollector, alpha: float
) -> Measured:
    task, test = folds.task, FoldTest(len(folds.fold_of), metric.bounds, alpha)
    values, scores = {}, {}
    for name, runs in counter.of_rows(metric, rows).items():
        if len(runs) == 1:
            sums = sum_by(runs[0], folds.fold_of, folds.count)
        else:
            sums = np.stack(
                [sum_by(run, np.where(folds.fold_of == at, 0, -1), 1)[0] for at, run in enumerate(runs)]
            )
        values[name] = np.asarray(metric.score(sums), dtype=np.float64)
        pooled = sums.sum(axis=0)
        details = {**to_json(metric.details(pooled)), "pooled": finite(float(metric.score(pooled)))}
        scores[name] = replace(test.score(values[name], expected=len(runs) > 1), details=details)
    if undefined := [name for name, score in scores.items() if score.value is None]:
        task.notices.add(
            "undefined-score",
            f"In some folds {metric.title} is undefined for {listing(undefined)}, because "
            f"{metric.undefined_when}. So there is no mean: see the pooled score, or use fewer folds.",
        )
    own = [row.name for row in rows if row.role == "system" and row.name not in undefined]
    pairs = itertools.combinations(own, 2)
    family = corrected([test.compare(a, b, metric.name, values[a] - values[b]) for a, b in pairs], alpha)
    if family:
        for name, rank in rank_ranges(own, family, higher_is_better=metric.higher_is_better).items():
            scores[name] = replace(scores[name], rank=rank)
    gaps = [pair.detectable for pair in family if pair.detectable is not None]
    info = MetricInfo(
        signature="|".join(filter(None, [metric.signature, task.preparation])),
        higher_is_better=metric.higher_is_better,
        title=metric.title,
        sacrebleu=None if task.preparation else metric.sacrebleu_signature(task.gold),
        interval=INTERVAL,
        detectable=median(gaps) if gaps else None,
    )
    return Measured(values, scores, family, info)


def check_outputs(
    folds: Folds, metrics: Sequence[FullMetric], rows: Sequence[SystemEntry], found: Mapping[str, Measured]
) -> None:
    """The task's own warnings, on each system's pooled answers."""

    def pooled(name: str) -> dict[str, float]:
        values = {key: entry.scores[name].details["pooled"] for key, entry in found.items()}
        return {key: math.nan if value is None else value for key, value in values.items()}

    folds.task.check(
        metrics, [Scored(row.name, row.runs[0], pooled(row.name)) for row in rows if row.role == "system"]
    )


def with_verdicts(
    folds: Folds,
    primary: FullMetric,
    rows: Sequence[SystemEntry],
    found: Mapping[str, Measured],
    facts: VerdictContext,
    alpha: float,
) -> tuple[System, ...]:
    lead, test = found[primary.name], FoldTest(len(folds.fold_of), primary.bounds, alpha)
    means = {name: score.value for name, score in lead.scores.items() if score.value is not None}
    standing = Leaderboard(primary.title, primary.higher_is_better, rows, means)
    floor = standing.best("baseline")
    systems = []
    for row in rows:
        scores = {key: entry.scores[row.name] for key, entry in found.items() if row.name in entry.scores}
        verdict = None
        if row.role == "system":
            against = [floor] if floor and row.name in means else []
            tests = [
                test.compare(row.name, b, primary.name, lead.values[row.name] - lead.values[b])
                for b in against
            ]
            verdict = make_verdict(row.name, standing, tests, replace(facts, data="these folds"))
        systems.append(System(row.name, row.role, scores, verdict, row.definition))
    return tuple(systems)


def crossval(
    task: str,
    data: Data,
    systems: Systems | None = None,
    *,
    folds: int = 10,
    metrics: str | Metric | Sequence[str | Metric] | None = None,
    groups: Partition | None = None,
    source: Data | None = None,
    previous_best: float | None = None,
    confidence: float = 0.95,
    seed: int = 0,
    threads: int | None = None,
    fresh: bool = False,
    column: str | int | None = None,
    text_column: str | int | None = None,
    id_column: str | int | None = None,
    input_format: str | None = None,
    encoding: str | None = None,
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
    """Cross-validate ``systems``, a mapping of names to commands or functions, on ``data``.

    A function is called as ``function(train, test)`` with a list of (input, answer) pairs and a list
    of inputs, and returns an answer for each of those. Functions run one fold at a time unless
    ``threads`` is given. Each keyword is the option of ``goldline crossval`` with that name.
    """
    kind, plan, notices = task_class(task), InferenceConfig(confidence, seed=seed), Notices()
    options = Options(
        gold=(_once(data),),
        reading=read_options(column, text_column, id_column, input_format, encoding),
        source=_once(source) if source is not None else None,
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
    refuse_unused(options, kind.name, kind.accepts | {"source"})
    parsed = parse_systems({} if systems is None else systems)
    request = Request({}, plan, names_of(metrics or ()))
    with limited_to(threads):
        cut = Folds(kind, options, checked_folds(folds), groups, int(seed), notices)
        chosen = chosen_metrics(cut.task, request)
        # The user's systems may take hours, so whatever else can fail comes first.
        others = [*_quoted(previous_best, chosen[0]), *built_rows(cut, chosen[0])]
        own = _own_rows(cut, parsed, int(seed), fresh=fresh, parallel=threads is not None)
        return _report(cut, request, chosen, [*own, *others], parsed)


def _once(data: Data) -> Data:
    """An iterator's values, which are needed more than once."""
    return list(data) if isinstance(data, Iterator) else data


def _quoted(score: float | None, primary: FullMetric) -> list[SystemEntry]:
    if score is None:
        return []
    lowest, highest = primary.bounds
    if not isinstance(score, Real) or not lowest <= float(score) <= highest:
        raise InputError(
            f"The previous best is {score!r}, which is no {primary.title} score.",
            f"Give a number from {lowest:g} to {highest:g}.",
        )
    return [quoted_entry("previous-best", float(score))]


def _own_rows(
    folds: Folds, systems: dict[str, Command | Function], seed: int, *, fresh: bool, parallel: bool
) -> list[SystemEntry]:
    task = folds.task
    commands = {name: system for name, system in systems.items() if isinstance(system, Command)}
    functions = {name: system for name, system in systems.items() if not isinstance(system, Command)}
    done = run_commands(folds, commands, seed, task.notices, fresh=fresh) if commands else {}
    if functions:
        done |= run_functions(folds, functions, parallel=parallel)
    rows = []
    for name in systems:
        firsts = {notice.code: notice for part in reversed(done[name]) for notice in part.warnings}
        for notice in firsts.values():
            task.notices.add(notice.code, notice.message)
        output = task.read_output(name, folds.whole([part.answers for part in done[name]]))
        rows.append(SystemEntry(name, "system", runs=(output,)))
    return rows


def _report(
    folds: Folds,
    request: Request,
    metrics: list[FullMetric],
    rows: list[SystemEntry],
    systems: dict[str, Command | Function],
) -> Report:
    task, plan, primary = folds.task, request.plan, metrics[0]
    counter = StatisticsCollector(task, request, ())
    found = {metric.name: measure(folds, metric, rows, counter, plan.alpha) for metric in metrics}
    found[primary.name].scores.update({row.name: Score(row.quoted) for row in rows if row.quoted is not None})
    check_outputs(folds, metrics, rows, found)
    own = {row.name: row for row in rows if row.role == "system"}
    use = record_in_ledger(task, list(own.values()), "crossval") if own else None
    checked = folds.bonds.duplicates is not None
    facts = VerdictContext(
        Unit("group", folds.count, "fold"),
        testable=True,
        baseline_advice="Give the inputs with --source.",
        likely_cause=lambda name: task.likely_cause(own[name].runs[0]),
        leaks="Duplicates shared a fold, but near copies weren't looked for."
        if checked
        else "Leaks weren't checked.",
        uses=use.sentence if use else "Ask how many systems were tried on this data.",
    )
    judged = with_verdicts(folds, primary, rows, found, facts, plan.alpha)
    inputs = [*task.inputs]
    for role, items in (("source", folds.files[-1].items), ("groups", folds.bonds.groups)):
        if items is not None and items.sha256 not in (None, task.test.sha256):
            inputs.append(Input(role, items.name, items.sha256))
    return Report(
        kind="crossval",
        task=task.name,
        items=len(task.test),
        unit=facts.unit,
        metrics={name: entry.info for name, entry in found.items()},
        systems=judged,
        comparisons=tuple(pair for entry in found.values() for pair in entry.comparisons),
        counts={"folds": folds.count},
        method=Method(plan.confidence, 0, int(plan.seed), "corrected-resampled-t", "holm"),
        inputs=tuple(dict.fromkeys(inputs)),
        details={**_details(folds, systems), "test_uses": use.count if use else None},
        warnings=tuple(task.notices),
    )


def _details(folds: Folds, systems: dict[str, Command | Function]) -> Json:
    bonds = folds.bonds
    commands = {name: str(system) for name, system in systems.items() if isinstance(system, Command)}
    return {
        "noun": folds.task.noun,
        "folds": [{"items": size} for size in np.bincount(folds.fold_of).tolist()],
        "stratified": bonds.strata is not None,
        "groups": bonds.groups and {"noun": bonds.group_noun, "count": len(set(bonds.groups.values))},
        "duplicates": bonds.duplicates,
        "commands": commands,
        "emptied": folds.unanswered[1] if commands else [],
    }
