"""Each annotator scored against each other one, in a task's own metrics."""

from collections.abc import Sequence
from itertools import combinations, permutations
from typing import Any, Self

import numpy as np

from goldline.counts import Counts, Entries, Floats, Indices, Ints, SparseCounts, dense, sum_by, total
from goldline.details.agreement import AnnotatorPair, annotator_pair
from goldline.errors import InputError
from goldline.formats.reader import Reader
from goldline.frozen import frozen
from goldline.human.agreement.annotations import Study
from goldline.metrics.base import Metric, statistics_many, traits
from goldline.report import MetricInfo, Notices, Score, finite
from goldline.stats.agreement import pair_count, rating_pairs
from goldline.stats.config import InferenceConfig
from goldline.stats.inference import infer
from goldline.stats.units import units_of
from goldline.tasks import get_task
from goldline.tasks.base import TaskData

#: The limit on ordered pairs of answers, since each is held in memory as an item to score.
MAX_PAIRS = 20_000_000


@frozen
class AnswerPairs:
    """Every ordered pair of two annotators' answers to the same item, laid out for a metric to score.

    Entry i scores ``answers[i]`` against ``references[i]``, and belongs to the item ``items[i]``.
    The ``weights`` of an item's entries sum to 1, so it counts once however many annotated it.
    """

    references: Sequence[Any]
    answers: Sequence[Any]
    items: Ints
    weights: Floats

    @classmethod
    def of_labels(cls, study: Study, values: Sequence[Any]) -> Self:
        """The pairs of a study. ``values`` has, for each of its labels, the answer that the metric scores."""
        data = study.data
        if 2 * pair_count(data) > MAX_PAIRS:
            raise InputError(
                f"The annotations hold {2 * pair_count(data):,} ordered pairs of ratings, and the limit is "
                f"{MAX_PAIRS:,}.",
                "Give those of a sample of the items.",
            )
        one, other = (np.concatenate(side) for side in zip(*rating_pairs(data), strict=True))
        sides = np.concatenate([one, other]), np.concatenate([other, one])
        references, answers = ([values[code] for code in data.labels[side].tolist()] for side in sides)
        items = data.items[sides[0]]
        return cls(references, answers, items, 1 / (data.per_item[items] * (data.per_item[items] - 1)))

    @classmethod
    def of_complete(cls, annotators: Sequence[Sequence[Any]]) -> Self:
        """The pairs of annotators who all answered every item."""
        pairs, size = list(permutations(map(list, annotators), 2)), len(annotators[0])
        references, answers = (
            [entry for part in side for entry in part] for side in zip(*pairs, strict=True)
        )
        return cls(
            references, answers, np.tile(np.arange(size), len(pairs)), np.full(len(answers), 1 / len(pairs))
        )

    def counts(self, metric: Metric, item_rows: Indices, size: int) -> Counts:
        """The metric's weighted statistics, in ``size`` rows.

        Item i is added to the row ``item_rows[i]``, or is left out if that is -1.
        """
        table, rows = statistics_many(metric, self.references, [self.answers])[0], item_rows[self.items]
        if not isinstance(table, SparseCounts) or table.spread is not None:
            return sum_by(dense(table) * self.weights[:, None], rows, size)
        weights = self.weights * (rows >= 0)
        entries = []
        for part in table.entries:
            own = slice(None) if part.items is None else part.items
            entries.append(Entries(np.maximum(rows, 0)[own], part.columns, part.values * weights[own]))
        return SparseCounts((size, table.shape[1]), tuple(entries))


def text_agreement(
    study: Study, task_name: str, config: InferenceConfig, notices: Notices
) -> tuple[dict[str, MetricInfo], dict[str, Score], list[AnnotatorPair]]:
    """Agreement between people's texts, such as translations, in the task's default metrics.

    Returns the metrics, their scores over all ordered pairs of annotators, and each pair's own scores.
    """
    task = get_task(task_name)
    test = task.load(TaskData((list(study.labels),)), task.settings(), Reader())
    metrics = [task.metric(test, name) for name in task.default_metrics(test)]
    data, answer_pairs = study.data, AnswerPairs.of_labels(study, study.labels)
    shared = data.per_item >= 2
    item_rows, size = np.where(shared, np.cumsum(shared) - 1, -1), int(shared.sum())
    infos, scores = {}, {}
    for metric in metrics:
        rows = {"the annotators": [answer_pairs.counts(metric, item_rows, size)]}
        results = infer(
            metric,
            rows,
            units_of(None, size, task.noun),
            config,
            notices,
            advice="Look for empty or runaway texts.",
        )
        scores[metric.name] = results.scores["the annotators"]
        infos[metric.name] = MetricInfo(
            metric.signature, metric.higher_is_better, traits(metric).title, interval=results.interval
        )
    pairs = []
    for a, b in combinations(range(len(study.annotators)), 2):
        both = data.where((data.raters == a) | (data.raters == b)).paired
        if len(both.labels):
            first, second = (
                [study.labels[code] for code in both.labels[side::2].tolist()] for side in (0, 1)
            )
            sums = [total(statistics_many(metric, first + second, [second + first])[0]) for metric in metrics]
            values = {m.name: finite(float(m.score(own))) for m, own in zip(metrics, sums, strict=True)}
            pairs.append(annotator_pair(study.annotators[a], study.annotators[b], len(first), values))
    return infos, scores, pairs
