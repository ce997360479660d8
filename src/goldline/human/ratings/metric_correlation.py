"""Meta-evaluation: how well each automatic metric of a score report correlates with human ratings."""

from collections.abc import Mapping
from itertools import combinations

import numpy as np

from goldline.counts import Floats, Ints, ratio
from goldline.details.ratings import (
    CorrectedCorrelationGap,
    CorrelationGap,
    Estimate,
    ItemLevelCorrelation,
    MetricCorrelation,
    MetricCorrelations,
    SystemLevelCorrelation,
)
from goldline.errors import InputError, listing, plural, quoted
from goldline.frozen import frozen
from goldline.human.ratings.ranking import Ranking, RatingMatrix
from goldline.report import Notices, Report, Score
from goldline.stats import correlation
from goldline.stats.agreement import Cells, p_of_difference, proportion, with_intervals
from goldline.stats.compare import holm
from goldline.stats.config import InferenceConfig
from goldline.stats.ratings import Crossed, RatingEstimate
from goldline.text.labels import canonical_label

#: If shifting the item ids by one raises the correlation by this much, they are probably off by one.
_SHIFT_GAIN = 0.15


@frozen
class MetaEvaluation:
    """Compares the metrics of a score report with the human scores on one criterion.

    Correlations are signed so that +1 always means full agreement, whether a metric is better high or low.
    ``from_appraise`` says that the ratings are an Appraise export, which numbers its segments from 0.
    """

    report: Report
    matrix: RatingMatrix
    human: Ranking
    config: InferenceConfig
    notices: Notices
    from_appraise: bool

    def correlations(self) -> MetricCorrelations:
        """Each metric's correlation by system and by item, and the tests between the metrics."""
        scored = {system.name for system in self.report.systems}
        names = [name for name in self.matrix.names if name in scored]
        if not names:
            raise InputError(
                f"The ratings are of {listing(self.matrix.names)}, and the score report has none of them.",
                "Name the systems alike, with NAME=PATH in `goldline score`.",
            )
        if absent := [name for name in self.matrix.names if name not in scored]:
            self.notices.add("ids-differ", f"The score report lacks {listing(absent)}, left out of its part.")
        by_item, tests = self._by_item(names)
        metrics: list[MetricCorrelation] = [
            {
                "metric": metric,
                "title": info.title or metric,
                "by_system": self._by_system(metric, names),
                "by_item": by_item.get(metric),
            }
            for metric, info in self.report.metrics.items()
        ]
        first_line = int(not self._numbered_from_zero) if self._numbered_by_line else None
        return {"metrics": metrics, "comparisons": tests, "first_line": first_line}

    @property
    def _numbered_by_line(self) -> bool:
        """Whether the scored files had no ids, so that the report numbers its items from 1."""
        ids = self.report.details.get("item_ids")
        return isinstance(ids, list) and ids == list(map(str, range(1, len(ids) + 1)))

    @property
    def _numbered_from_zero(self) -> bool:
        return self.from_appraise or "0" in self.matrix.item_ids

    def _sign(self, metric: str) -> int:
        return 1 if self.report.metrics[metric].higher_is_better == self.human.info.higher_is_better else -1

    def _by_system(self, metric: str, names: list[str]) -> SystemLevelCorrelation:
        values = [
            (self.human.scores[name].value, self.report.system(name).scores.get(metric, Score(None)).value)
            for name in names
        ]
        table = np.array(values, dtype=np.float64)
        human, automatic = table[np.isfinite(table).all(axis=1)].T
        automatic = automatic * self._sign(metric)
        r = correlation.pearson(human, automatic)
        discordant, pairs = correlation.ordered_pairs(
            np.zeros(len(automatic), dtype=np.int64), human, automatic, 1
        )
        return {
            "systems": len(automatic),
            "pearson": self._estimate(
                None if r is None else correlation.fisher_interval(r.value, len(automatic), self.config.alpha)
            ),
            "pairs": int(pairs[0]),
            "pairs_alike": float(pairs[0] - discordant[0]),
        }

    def _by_item(
        self, names: list[str]
    ) -> tuple[dict[str, ItemLevelCorrelation], list[CorrectedCorrelationGap]]:
        rows = self._report_rows()
        if rows is None:
            return {}, []
        data = self.matrix.from_both_sides()
        outputs = Cells.build(data.items, data.systems)
        human = ratio(outputs.count(data.scores), outputs.count())
        units = np.zeros(len(rows), dtype=np.int64)
        units[data.items] = data.units
        sizes, accuracies, correlations = {}, {}, {}
        for metric in self.report.metrics:
            table = self._item_scores(metric, names)
            automatic = table[outputs.labels, rows[outputs.groups]]
            if not (kept := np.isfinite(automatic)).any():
                continue
            self._check_numbering(human, table, outputs.labels, rows[outputs.groups])
            discordant, pairs = correlation.ordered_pairs(
                outputs.groups[kept], human[kept], automatic[kept], len(rows)
            )
            if pairs.any():
                accuracies[metric] = proportion(discordant, pairs)
            if (r := correlation.pearson(human, automatic)) is not None:
                correlations[metric] = r
            sizes[metric] = int(kept.sum()), int(pairs.sum())
        scores = with_intervals(accuracies, units, self.config) if accuracies else {}
        pearsons, tests = self._pearson_tests(correlations, units[outputs.groups])
        results: dict[str, ItemLevelCorrelation] = {
            metric: {
                "outputs": output_count,
                "pairs": pair_count,
                "pearson": self._estimate(pearsons.get(metric)),
                "accuracy": self._estimate(scores.get(metric), 100),
            }
            for metric, (output_count, pair_count) in sizes.items()
        }
        for a, b in combinations(sorted(accuracies, key=lambda metric: -accuracies[metric].value), 2):
            gap = accuracies[a].value - accuracies[b].value
            p = p_of_difference(accuracies[a], accuracies[b], units)
            tests.append({"measure": "accuracy", "a": a, "b": b, "difference": 100 * gap, "p": p})
        return results, self._corrected(tests)

    def _report_rows(self) -> Ints | None:
        """Each rated item's index in the score report, or -1. None if the items can't be matched at all."""
        ids, rated = self.report.details.get("item_ids"), self.matrix.item_ids
        if not isinstance(ids, list):
            return None
        if self._numbered_from_zero and self._numbered_by_line:
            ids = list(map(str, range(len(ids))))
        places = {canonical_label(item): at for at, item in enumerate(ids)}
        rows = np.array([places.get(item, -1) for item in rated], dtype=np.int64)
        if len(set(rated)) < len(rated) or len(places) < len(ids):
            self.notices.add("ids-differ", "Metrics aren't compared by item, since some items share an id.")
            return None
        if absent := [item for item in rated if item not in places]:
            self.notices.add(
                "ids-differ",
                f"The score report lacks {len(absent):,} of {plural(len(rated), 'rated item')}: "
                f"{listing(map(quoted, absent), 3)}. Its ids begin {listing(map(quoted, list(places)[:3]))}.",
            )
        return rows

    def _item_scores(self, metric: str, names: list[str]) -> Floats:
        """The metric's signed scores as an array of systems by items, with NaN where there is none.

        An extra last column of NaN is what the index -1 of an unmatched item selects.
        """
        size = len(self.report.details["item_ids"])
        table = np.full((len(self.matrix.names), size + 1), np.nan)
        for name in names:
            try:
                scores = self.report.system(name).details.get("item_scores", {}).get(metric, [None] * size)
                table[self.matrix.names.index(name), :size] = np.array(scores, dtype=np.float64).reshape(size)
            except (AttributeError, TypeError, ValueError):
                raise InputError(
                    f"The score report is damaged: {name} doesn't have one {metric} score for each item.",
                    "Run `goldline score --per-item` again.",
                ) from None
        return np.asarray(table * self._sign(metric))

    def _check_numbering(self, human: Floats, table: Floats, systems: Ints, rows: Ints) -> None:
        """Warn if the ratings correlate better with the scores of the previous or the next item."""

        def shifted_r(shift: int) -> float:
            r = correlation.pearson(human, table[systems, np.where(rows < 0, -1, rows + shift)])
            return r.value if r else 0.0

        if max(shifted_r(-1), shifted_r(1)) > max(shifted_r(0), 0) + max(
            _SHIFT_GAIN, 4 / np.sqrt(len(human))
        ):
            self.notices.add(
                "ids-differ",
                "The ratings fit the scores of the neighbouring items better than their own. Check that both "
                "number the items alike.",
            )

    def _pearson_tests(
        self, estimates: Mapping[str, RatingEstimate], units: Ints
    ) -> tuple[dict[str, Score], list[CorrelationGap]]:
        """Each metric's r with its interval, and a test for each pair, the better metric first."""
        if not estimates:
            return {}, []
        names = sorted(estimates, key=lambda metric: -estimates[metric].value)
        crossed = Crossed((estimates[name] for name in names), units, np.zeros_like(units))
        scores = {
            name: correlation.clustered_interval(
                estimates[name].value, crossed.standard_error(at), self.config.alpha
            )
            for at, name in enumerate(names)
        }
        tests: list[CorrelationGap] = []
        for a, b in combinations(range(len(names)), 2):
            gap, error = crossed.values[a] - crossed.values[b], crossed.standard_error(a, b)
            p = error.p(gap) if error and error.error else 1.0
            tests.append({"measure": "pearson", "a": names[a], "b": names[b], "difference": gap, "p": p})
        return scores, tests

    def _corrected(self, tests: list[CorrelationGap]) -> list[CorrectedCorrelationGap]:
        if self.config.resamples == 0:
            return []
        own = [test["p"] for test in tests]
        return [
            {**test, "p_adjusted": p, "significant": p is not None and p <= self.config.alpha}
            for test, p in zip(tests, own if self.config.correction == "none" else holm(own), strict=True)
        ]

    def _estimate(self, score: Score | None, scale: float = 1) -> Estimate:
        score = score or Score(None)
        value, low, high = (None if x is None else scale * x for x in (score.value, score.low, score.high))
        if self.config.resamples == 0:
            low = high = None
        return {"value": value, "low": low, "high": high}
