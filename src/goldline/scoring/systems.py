"""Gathers the systems of a run: the user's outputs, then the baselines, oracles and human scores."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np

from goldline.counts import Counts, Floats, Indices, by_label, dense, over_all_labels, ratio
from goldline.data import Data, Runs, as_path
from goldline.datasets.ledger import OutputHashes, Use, record_use
from goldline.errors import InputError, quoted
from goldline.metrics.base import FullMetric
from goldline.report import Role
from goldline.scoring.request import Outputs, ReferenceScore, Request
from goldline.scoring.statistics import StatisticsCollector
from goldline.tasks.base import BUILT_IN_NAMES, SystemEntry, Task, quoted_entry

# The best pick, item by item, among several outputs: the n-best oracle and best-of-systems.

_ROUNDS = 20


def best_choices(metric: FullMetric, candidates: Sequence[Counts]) -> Indices:
    """For each item, the candidate to take. Ties go to the earlier one.

    This is the true best only if the metric decomposes. Otherwise it is greedy: from the best
    start, items switch to the candidate that helps the corpus score most, while that rises.
    """
    if metric.per_label:
        hits, gold, predicted = by_label(np.stack([over_all_labels(counts) for counts in candidates]))
        return np.asarray(ratio(hits, gold + predicted, 1.0)[..., 0].argmax(axis=0))
    tables = np.stack([dense(counts) for counts in candidates])
    items = np.arange(tables.shape[1])

    def merit(scores: Floats) -> Floats:
        return np.where(np.isnan(scores), -np.inf, scores if metric.higher_is_better else -scores)

    def corpus(choices: Indices) -> float:
        return float(merit(metric.score(tables[choices, items].sum(axis=0))))

    starts = [
        merit(metric.item_scores(tables)).argmax(axis=0),
        *(np.full(len(items), at) for at in range(len(tables))),
    ]
    best: Indices = max(starts, key=corpus)
    for _ in range(_ROUNDS):
        chosen = tables[best, items]
        switched = merit(metric.score(chosen.sum(axis=0) - chosen + tables)).argmax(axis=0)
        if corpus(switched) <= corpus(best):
            break
        best = switched
    return best


# Gathers the rows of the scale: the user's outputs, then everything that can be built.

_DEFINITIONS = {
    "baseline": "A baseline that you gave.",
    "previous-best": "The best earlier system.",
    "human": "A person's answers, scored like any output.",
}


def given_rows(task: Task[Any], request: Request) -> list[SystemEntry]:
    """The user's systems, baselines, previous best and human rows, read and paired with the gold."""
    systems = request.systems
    if not systems and (own := task.own_output()) is not None:
        path = as_path(own)
        systems = {"system" if path is None else path.stem: own}
    if not systems:
        raise InputError(
            "There is no system to score.", "Name at least one system's output after the options."
        )
    rows = [
        *_read(task, systems, "system"),
        *_read(task, request.baselines, "baseline"),
        *_landmark(task, request.previous_best, "previous-best"),
        *_landmark(task, request.human, "human"),
    ]
    seen: set[str] = set()
    for row in rows:
        if row.name in seen:
            raise InputError(f"Two rows are named {quoted(row.name)}.", "Rename one, as in NAME=PATH.")
        seen.add(row.name)
    return rows


def built_rows(
    task: Task[Any],
    request: Request,
    given: Sequence[SystemEntry],
    primary: FullMetric,
    counter: StatisticsCollector,
) -> list[SystemEntry]:
    """Baselines, oracles and human rows from whatever was given."""
    rows = list(task.anchors(primary))
    if request.annotations:
        from goldline.human.agreement.human_score import human_row

        rows.append(human_row(task, request.annotations, task.notices, primary))
    if candidates := [output for data in task.options.candidates for output in task.read_candidates(data)]:
        row = _best_pick(task, "oracle", "of its candidates", candidates, primary, counter)
        rows = [*(other for other in rows if other.name != "oracle"), replace(row, exact=primary.decomposes)]
    if request.best_of_systems:
        outputs = [output for row in given if row.role == "system" for output in row.runs]
        rows.append(_best_pick(task, "best-of-systems", "of the systems' outputs", outputs, primary, counter))
    names = {row.name for row in given}
    for at, row in enumerate(rows):
        while rows[at].name in names:  # Only 'human' can be taken: the other names are refused.
            rows[at] = replace(row, name=f"{rows[at].name}-agreement")
        names.add(rows[at].name)
    return rows


def _best_pick(
    task: Task[Any],
    name: str,
    among: str,
    outputs: Sequence[Any],
    primary: FullMetric,
    counter: StatisticsCollector,
) -> SystemEntry:
    choices = best_choices(primary, counter.of_outputs(primary, outputs))
    definition = f"For each {task.noun}, the best {among} by {primary.title}, chosen with the gold answer."
    if not primary.decomposes:
        definition += f" The choice is greedy, since {primary.title} isn't a sum over {task.noun}s."
    return SystemEntry(name, "oracle", definition, (task.choose(outputs, choices),))


def _landmark(task: Task[Any], given: ReferenceScore | None, role: Role) -> Iterator[SystemEntry]:
    if isinstance(given, Real | float | int):
        if not math.isfinite(given):
            raise InputError(f"The {role} score is {given}.", "Give a number on the primary metric's scale.")
        yield quoted_entry(role, float(given))
    elif given is not None:
        yield from _read(task, given if isinstance(given, Mapping) else {role: given}, role)


def _read(task: Task[Any], outputs: Outputs, role: Role) -> Iterator[SystemEntry]:
    for name, data in outputs.items():
        if not isinstance(name, str) or not name.strip():
            raise InputError(f"A system is named {name!r}.", "Names are strings, and not blank.")
        if name in BUILT_IN_NAMES:
            raise InputError(
                f"{quoted(name)} is the name of a built-in row.", f"Choose another, as in my-{name}=PATH."
            )
        parts: Sequence[Data] = data.parts if isinstance(data, Runs) else (data,)
        runs = [task.read_output(run_name(name, at, len(parts)), part) for at, part in enumerate(parts)]
        yield SystemEntry(name, role, _DEFINITIONS.get(role), tuple(runs))


def run_name(name: str, index: int, runs: int) -> str:
    return name if runs == 1 else f"{name} (run {index + 1})"


# Tells the ledger, where there is one, that a test set was scored.


def record_in_ledger(task: Task[Any], given: Sequence[SystemEntry], command: str = "score") -> Use | None:
    """``given`` are the user's rows. People's answers aren't tuned, and so are no use of the test set."""
    test = task.test

    def outputs() -> OutputHashes:
        from goldline.datasets.fingerprints import as_text, output_hashes

        items = list(map(as_text, test.ids or test.texts or test.values))
        return {
            # Texts count as written, so that another --normalize is no new output.
            run_name(row.name, at, len(row.runs)): output_hashes(
                getattr(output, "written", None) or task.plain(output), items
            )
            for row in given
            if row.role != "human"
            for at, output in enumerate(row.runs)
        }

    # A file with ids or texts of its own is another test set, even if its labels are the same.
    bare = test.sha256 is None or (test.ids is None and test.texts is None)
    return record_use(
        f"{command} {task.name}",
        task.options.gold,
        outputs,
        task.notices,
        encoding=task.options.reading.encoding,
        answers=test.values if bare else None,
    )
