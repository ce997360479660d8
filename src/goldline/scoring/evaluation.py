"""One scoring run: from a task and the rows of its scale to the report."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from goldline.counts import Counts, dense, total
from goldline.errors import InputError, listing, unknown_choice
from goldline.metrics.base import FullMetric
from goldline.report import Comparison, Json, Method, MetricInfo, Report, Score, System, finite, to_json
from goldline.scoring import groups, requirements, slices
from goldline.scoring.request import Request
from goldline.scoring.statistics import StatisticsCollector, chosen_metrics
from goldline.scoring.systems import built_rows, given_rows, record_in_ledger, run_name
from goldline.scoring.verdict import Leaderboard, VerdictContext, make_verdict
from goldline.stats.differences import can_be_significant
from goldline.stats.inference import MetricResults, Pair, infer, run_scores
from goldline.tasks.base import Scored, SystemEntry, Task

if TYPE_CHECKING:
    from goldline.datasets.leaks.training import TrainingCheck


class Evaluation:
    """Building one reads and checks all input; ``report`` then does the work."""

    def __init__(self, task: Task[Any], request: Request) -> None:
        self.task, self.request, self.plan, self.notices = task, request, request.plan, task.notices
        self.metrics = chosen_metrics(task, request)
        self.primary = self.metrics[0]
        self.units = groups.resampling_units(task, request.groups)
        self.slices = groups.slice_breakdowns(task, request.slices, self.units)
        self.given = given = given_rows(task, request)
        self.counter = StatisticsCollector(task, request, given)
        self.rows = [*given, *built_rows(task, request, given, self.primary, self.counter)]
        self.systems = [row for row in self.rows if row.role == "system"]
        self.family = self._family()
        self.requirements = self._requirements()
        self.leak_check: TrainingCheck | None = groups.leak_check(task, request.leaks)
        leaked = self.leak_check.leaked if self.leak_check is not None else None
        self.by_leak = slices.by_leak(leaked) if leaked is not None and leaked.any() else None
        self.item_scores: dict[str, dict[str, list[Any]]] = {row.name: {} for row in self.systems}
        self.errors: Json | None = None

    def report(self) -> Report:
        found = {metric.name: self._measure(metric) for metric in self.metrics}
        self.task.check(self.metrics, self._scored(found))
        self.use = record_in_ledger(self.task, self.given)
        primary = found[self.primary.name]
        standing = self._standing({name: score.value for name, score in primary.scores.items()})
        systems = tuple(self._system(row, found, standing) for row in self.rows)
        family = set(self.family)
        return Report(
            kind="score",
            task=self.task.name,
            items=len(self.task.test),
            unit=self.units.record,
            metrics={metric.name: self._info(metric, found[metric.name]) for metric in self.metrics},
            systems=systems,
            comparisons=tuple(
                pair for entry in found.values() for pair in entry.comparisons if (pair.a, pair.b) in family
            ),
            method=self._method(found),
            details=self._details(found),
            inputs=tuple(dict.fromkeys(self.task.inputs)),
            warnings=tuple(self.notices),
        )

    def _family(self) -> list[Pair]:
        names, against = [row.name for row in self.systems], self.request.against
        if against is None:
            return list(itertools.combinations(names, 2))
        testable = [row.name for row in self.rows if row.quoted is None]
        if against not in testable:
            raise unknown_choice("system to test against named", against, testable)
        return [(name, against) for name in names if name != against]

    def _requirements(self) -> list[requirements.Requirement]:
        names = [row.name for row in self.rows], [row.name for row in self.systems]
        metrics = [metric.name for metric in self.metrics]
        parsed = [requirements.parse(expression, *names, metrics) for expression in self.request.require]
        if self.plan.resamples == 0 and any(isinstance(entry.other, str) for entry in parsed):
            raise InputError(
                "--require compares two systems, which needs a test.", "Leave out --resamples 0."
            )
        return parsed

    def _measure(self, metric: FullMetric) -> MetricResults:
        """All that needs this metric's counts, so that only one metric's are in memory at a time."""
        counts = self.counter.of_rows(metric, self.rows)
        own = {row.name: counts[row.name] for row in self.systems}
        apart = self._pairs_apart(metric, counts)
        partial = [row.name for row in self.rows if row.partial]
        found = infer(
            metric,
            counts,
            self.units,
            self.plan,
            self.notices,
            family=self.family,
            apart=apart,
            watch=own,
            partial=partial,
            expected=[row.name for row in self.rows if row.builtin_only],
        )
        for name, runs in counts.items():
            details = to_json(metric.details(total(runs[0]))) if len(runs) == 1 else {}
            found.scores[name] = replace(found.scores[name], details=details)
        if undefined := [name for name, score in found.scores.items() if score.value is None]:
            self.notices.add(
                "undefined-score",
                f"{metric.title} is undefined for {listing(undefined)} because {metric.undefined_when}.",
            )
        if metric is self.primary:
            found.scores.update({row.name: self._quoted(row) for row in self.rows if row.quoted is not None})
        for breakdown in filter(None, [*self.slices, self.by_leak]):
            for notice in breakdown.add(metric, own, self.units, self.plan):
                self.notices.add(notice.code, notice.message)
        if self.request.errors and metric is self.primary:
            from goldline.scoring.error_analysis import analyse

            outputs = {row.name: row.runs for row in self.systems}
            self.errors = analyse(
                self.task, metric, outputs, own, self.units, self.plan, self.request.against
            )
        if self.request.per_item and not metric.per_label:
            for name, runs in own.items():
                mean = sum(metric.item_scores(dense(run)) for run in runs) / len(runs)
                self.item_scores[name][metric.name] = to_json(mean)
        return found

    def _quoted(self, row: SystemEntry) -> Score:
        (lowest, highest), value = self.primary.bounds, row.quoted or 0.0
        if not lowest <= value <= highest:
            raise InputError(
                f"The {row.role} score {value:g} lies outside {self.primary.title}'s range.",
                f"Give a number from {lowest:g} to {highest:g}.",
            )
        if highest >= 100 and lowest == 0 < value <= 1:
            self.notices.add(
                "quoted-scale",
                f"The {row.role} score is {value:g}, and {self.primary.title} runs from 0 to 100. "
                f"If it is a share, give {100 * value:g}.",
            )
        return Score(value)

    def _pairs_apart(self, metric: FullMetric, counts: Mapping[str, Sequence[Counts]]) -> list[Pair]:
        """The tests that verdicts and requirements need beyond the family."""
        pairs: list[Pair] = []
        if metric is self.primary and self.plan.resamples != 0:
            others = [row.name for row in self.rows if row.role != "system" and row.name in counts]
            standing = self._standing(
                {name: run_scores(metric, counts[name], self.units).mean() for name in others}
            )
            landmarks = [standing.best("baseline"), standing.best("previous-best"), standing.best("human")]
            pairs = [(row.name, other) for row in self.systems for other in landmarks if other is not None]
        for entry in self.requirements:
            if isinstance(entry.other, str) and entry.metric == metric.name:
                pairs.append((entry.systems[0], entry.other))
        tested = {*self.family, *((b, a) for a, b in self.family)}
        return [pair for pair in dict.fromkeys(pairs) if pair not in tested]

    def _standing(self, values: Mapping[str, float | None]) -> Leaderboard:
        defined = {name: known for name, value in values.items() if (known := finite(value)) is not None}
        return Leaderboard(self.primary.title, self.primary.higher_is_better, self.rows, defined)

    def _scored(self, found: Mapping[str, MetricResults]) -> list[Scored[Any]]:
        scored = []
        for row in self.systems:
            for at, output in enumerate(row.runs):
                scores = {key: entry.scores[row.name] for key, entry in found.items()}
                values = {key: score.runs[at] if score.runs else score.value for key, score in scores.items()}
                numbers = {key: math.nan if value is None else value for key, value in values.items()}
                scored.append(Scored(run_name(row.name, at, len(row.runs)), output, numbers))
        return scored

    def _system(self, row: SystemEntry, found: Mapping[str, MetricResults], standing: Leaderboard) -> System:
        scores = {key: entry.scores[row.name] for key, entry in found.items() if row.name in entry.scores}
        if row.role != "system":
            return System(row.name, row.role, scores, definition=row.definition)
        facts = VerdictContext(
            self.units.record,
            testable=can_be_significant(self.units.count, self.plan.alpha),
            baseline_advice=self.task.baseline_advice,
            likely_cause=lambda _name: self.task.likely_cause(row.runs[0]),
            leaks=None if self.leak_check is None else self.leak_check.summary,
            uses=None if self.use is None else self.use.sentence,
        )
        verdict = make_verdict(row.name, standing, self._own_tests(row, found[self.primary.name]), facts)
        details = to_json(self.task.describe(row.runs[0])) if self.plan.resamples != 0 else {}
        if len(row.runs) > 1:
            details["runs"] = len(row.runs)
        if self.request.per_item:
            details["item_scores"] = self.item_scores[row.name]
        return System(row.name, row.role, scores, verdict, details=details)

    def _own_tests(self, row: SystemEntry, found: MetricResults) -> list[Comparison]:
        """Its tests against baselines and ceilings, each on its own even where it is in the family."""
        return [
            replace(test, p_adjusted=test.p, significant=test.p is not None and test.p <= self.plan.alpha)
            for test in found.comparisons
            if test.a == row.name and test.b not in self.item_scores
        ]

    def _info(self, metric: FullMetric, found: MetricResults) -> MetricInfo:
        preparation = "" if metric.name in self.request.item_scores else self.task.preparation
        references = len(self.task.options.gold)
        settings = [metric.signature, f"refs:{references}" if references > 1 else "", preparation]
        return MetricInfo(
            signature="|".join(filter(None, settings)),
            higher_is_better=metric.higher_is_better,
            title=metric.title,
            sacrebleu=None if preparation else metric.sacrebleu_signature(self.task.gold),
            interval=found.interval,
            detectable=found.detectable,
        )

    def _method(self, found: Mapping[str, MetricResults]) -> Method:
        # Averages over very many labels get fewer draws; the report mustn't claim more than any got.
        resamples = min((entry.resamples for entry in found.values() if entry.resamples), default=0)
        test = self.plan.test if resamples else None
        return Method(self.plan.confidence, resamples, int(self.plan.seed), test, test and "holm")

    def _details(self, found: Mapping[str, MetricResults]) -> Json:
        details: Json = {"noun": self.task.noun, "against": self.request.against, "leaks": None}
        details["test_uses"] = None if self.use is None else self.use.count
        if self.leak_check is not None:
            details["leaks"] = {"summary": self.leak_check.summary, **to_json(self.leak_check.details)}
            if self.by_leak is not None:
                details["leaks"]["parts"] = self.by_leak.summary(self.primary, self.units)["parts"]
        if self.slices:
            details["slices"] = [breakdown.summary(self.primary, self.units) for breakdown in self.slices]
        if self.errors is not None:
            details["errors"] = self.errors
        if self.request.per_item:
            details["item_ids"] = list(self.task.test.ids or map(str, range(1, len(self.task.test) + 1)))
        if self.requirements:
            direction = {metric.name: metric.higher_is_better for metric in self.metrics}
            details["requirements"] = [
                requirements.outcome(
                    entry,
                    found[entry.metric].scores,
                    found[entry.metric].comparisons,
                    higher_is_better=direction[entry.metric],
                )
                for entry in self.requirements
            ]
        return details
