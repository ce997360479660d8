"""Chooses the metrics of a run, and turns each row into counts for one of them."""

from collections.abc import Mapping, Sequence
from typing import Any

from goldline.counts import Counts, Floats, relabelled
from goldline.data import Runs, as_path
from goldline.errors import InputError, listing, plural, quoted, unknown_choice
from goldline.metrics.base import FullMetric, ImportedMean, Metric, UserMetric, full
from goldline.scoring.request import Request
from goldline.tasks.base import SystemEntry, Task


def chosen_metrics(task: Task[Any], request: Request) -> list[FullMetric]:
    """The metrics asked for or the task's own, the primary first, then any other imported ones."""
    for name in request.lower_is_better:
        if name not in request.item_scores:
            raise unknown_choice(
                "imported metric", name, list(request.item_scores) or ["those of --item-scores"]
            )
    asked = list(request.metrics or task.default_metrics())
    metrics: dict[str, FullMetric] = {}
    for wanted in [*asked, *request.item_scores]:
        if isinstance(wanted, str) and wanted in request.item_scores:
            metric: FullMetric = ImportedMean(wanted, wanted not in request.lower_is_better)
        elif isinstance(wanted, str):
            metric = task.metric(wanted.lower())
        elif isinstance(wanted, Metric):
            metric = full(wanted)
        else:
            raise InputError(f"{wanted!r} isn't a metric.", "Give a name, or an instance of goldline.Metric.")
        if metrics.setdefault(metric.name, metric).signature != metric.signature:
            raise InputError(
                f"Two different metrics are named {quoted(metric.name)}.", "Score them in separate calls."
            )
    return list(metrics.values())


class StatisticsCollector:
    """Counts outputs by the route that a metric needs: built in, a user's own, or imported."""

    def __init__(self, task: Task[Any], request: Request, given: Sequence[SystemEntry]) -> None:
        self.task = task
        self.imported = {name: _imported(task, name, request, given) for name in request.item_scores}

    def of_outputs(self, metric: FullMetric, outputs: Sequence[Any]) -> Sequence[Counts]:
        if isinstance(metric, ImportedMean):
            raise InputError(
                f"No oracle can be built by {metric.name}, since its scores are imported.",
                "Put a built-in metric first.",
            )
        if isinstance(metric, UserMetric):
            return metric.count(self.task.plain(), [self.task.plain(output) for output in outputs])
        return metric.count(self.task.gold, outputs)

    def of_rows(self, metric: FullMetric, rows: Sequence[SystemEntry]) -> dict[str, Sequence[Counts]]:
        """Each row's counts by run. Rows that have no score on this metric are left out."""
        if isinstance(metric, ImportedMean):
            return {name: metric.count(None, runs) for name, runs in self.imported[metric.name].items()}
        if isinstance(metric, UserMetric):
            rows = [row for row in rows if not row.builtin_only]
        tables = iter(self.of_outputs(metric, [output for row in rows for output in row.runs]))
        counts: dict[str, Sequence[Counts]] = {}
        for row in rows:
            if row.runs:
                counts[row.name] = [next(tables) for _ in row.runs]
            elif row.counts is not None and (own := row.counts(metric)) is not None:
                counts[row.name] = [own]
        return self._in_one_layout(metric, rows, counts) if metric.per_label else counts

    def _in_one_layout(
        self, metric: FullMetric, rows: Sequence[SystemEntry], counts: dict[str, Sequence[Counts]]
    ) -> dict[str, Sequence[Counts]]:
        """Annotators may use labels that no output has, and the reverse."""
        own = {row.name: row.labels(metric) for row in rows if row.labels is not None}
        if not own:
            return counts
        usual = metric.labels(self.task.gold, [output for row in rows for output in row.runs])
        labels = sorted(set(usual).union(*own.values()))
        return {
            name: [relabelled(run, own.get(name, usual), labels) for run in runs]
            for name, runs in counts.items()
        }


def _imported(
    task: Task[Any], metric: str, request: Request, given: Sequence[SystemEntry]
) -> dict[str, list[Floats]]:
    from goldline.formats.side_files.item_scores import in_gold_order, read_many_systems, read_one_system

    rows = {row.name: row for row in given if row.runs}
    source, encoding = request.item_scores[metric], task.options.reading.encoding
    if isinstance(source, Mapping):
        if unknown := [name for name in source if name not in rows]:
            raise unknown_choice("system", str(unknown[0]), list(rows))
        columns = {
            name: [
                read_one_system(run, metric, encoding)
                for run in (data.parts if isinstance(data, Runs) else [data])
            ]
            for name, data in source.items()
        }
    elif (path := as_path(source)) is not None:
        columns = read_many_systems(path, metric, rows, encoding)
    else:
        raise InputError(
            f"item_scores[{metric!r}] is a {type(source).__name__}.",
            "Pass a pathlib.Path, or a dict from each system's name to its scores.",
        )
    if lacking := [name for name, row in rows.items() if row.role == "system" and name not in columns]:
        raise InputError(
            f"There are no {metric} scores for {listing(lacking)}.", "Give them for every system."
        )
    for name, runs in columns.items():
        if len(runs) != len(rows[name].runs):
            raise InputError(
                f"{name} has {plural(len(rows[name].runs), 'run')}, but {metric} scores for {len(runs)}.",
                "Give scores for each run.",
            )
        for run in runs:
            task.record("item-scores", run)
    return {
        name: [in_gold_order(run, task.test, task.notices) for run in runs] for name, runs in columns.items()
    }
