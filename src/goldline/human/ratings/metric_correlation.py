"""How well each automatic metric of a score report follows the people."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import combinations

import numpy as np

from goldline.counts import Floats, Ints, ratio
from goldline.errors import InputError, listing, plural, quoted
from goldline.frozen import frozen
from goldline.human.ratings.ranking import Ranked, RatingMatrix
from goldline.report import Json, Notices, Report, Score
from goldline.stats import correlation
from goldline.stats.agreement import Cells, p_of_difference, proportion, with_intervals
from goldline.stats.compare import holm
from goldline.stats.config import InferenceConfig
from goldline.stats.ratings import Crossed, RatingEstimate
from goldline.text.labels import canonical_label

#: Ids moved by one that raise the correlation by this much were probably numbered differently.
_SHIFT_GAIN = 0.15


@frozen
class MetricCorrelation:
    """Correlations are signed so that +1 always means following the people.

    With ``appraised`` the ratings are Appraise's, which numbers segments from 0.
    """

    report: Report
    design: RatingMatrix
    people: Ranked
    plan: InferenceConfig
    notices: Notices
    appraised: bool

    def study(self) -> Json:
        scored = {system.name for system in self.report.systems}
        names = [name for name in self.design.names if name in scored]
        if not names:
            raise InputError(
                f"The ratings are of {listing(self.design.names)}, and the score report has none of them.",
                "Name the systems alike, with NAME=PATH in `goldline score`.",
            )
        if absent := [name for name in self.design.names if name not in scored]:
            self.notices.add("ids-differ", f"The score report lacks {listing(absent)}, left out of its part.")
        by_item, tests = self._by_item(names)
        metrics = [
            {
                "metric": metric,
                "title": info.title or metric,
                "by_system": self._by_system(metric, names),
                "by_item": by_item.get(metric),
            }
            for metric, info in self.report.metrics.items()
        ]
        first_line = int(not self._from_zero) if self._by_line else None
        return {"metrics": metrics, "comparisons": tests, "first_line": first_line}

    @property
    def _by_line(self) -> bool:
        """Whether the report's items have no ids but their positions."""
        ids = self.report.details.get("item_ids")
        return isinstance(ids, list) and ids == list(map(str, range(1, len(ids) + 1)))

    @property
    def _from_zero(self) -> bool:
        return self.appraised or "0" in self.design.item_ids

    def _sign(self, metric: str) -> int:
        return 1 if self.report.metrics[metric].higher_is_better == self.people.info.higher_is_better else -1

    def _by_system(self, metric: str, names: list[str]) -> Json:
        values = [
            (self.people.scores[name].value, self.report.system(name).scores.get(metric, Score(None)).value)
            for name in names
        ]
        table = np.array(values, dtype=np.float64)
        people, ours = table[np.isfinite(table).all(axis=1)].T
        ours = ours * self._sign(metric)
        r = correlation.pearson(people, ours)
        wrong, pairs = correlation.ordered_pairs(np.zeros(len(ours), dtype=np.int64), people, ours, 1)
        return {
            "systems": len(ours),
            "pearson": self._figure(
                None if r is None else correlation.fisher_interval(r.value, len(ours), self.plan.alpha)
            ),
            "pairs": int(pairs[0]),
            "pairs_alike": float(pairs[0] - wrong[0]),
        }

    def _by_item(self, names: list[str]) -> tuple[dict[str, Json], list[Json]]:
        rows = self._rows()
        if rows is None:
            return {}, []
        data = self.design.from_both_sides()
        outputs = Cells.build(data.items, data.systems)
        people = ratio(outputs.count(data.scores), outputs.count())
        units = np.zeros(len(rows), dtype=np.int64)
        units[data.items] = data.units
        found: dict[str, Json] = {}
        accuracies, correlations = {}, {}
        for metric in self.report.metrics:
            table = self._item_scores(metric, names)
            ours = table[outputs.labels, rows[outputs.groups]]
            if not (kept := np.isfinite(ours)).any():
                continue
            self._check_numbering(people, table, outputs.labels, rows[outputs.groups])
            wrong, pairs = correlation.ordered_pairs(
                outputs.groups[kept], people[kept], ours[kept], len(rows)
            )
            if pairs.any():
                accuracies[metric] = proportion(wrong, pairs)
            if (r := correlation.pearson(people, ours)) is not None:
                correlations[metric] = r
            found[metric] = {"outputs": int(kept.sum()), "pairs": int(pairs.sum())}
        scores = with_intervals(accuracies, units, self.plan) if accuracies else {}
        pearsons, tests = self._correlations(correlations, units[outputs.groups])
        for metric, entry in found.items():
            entry |= {
                "pearson": self._figure(pearsons.get(metric)),
                "accuracy": self._figure(scores.get(metric), 100),
            }
        for a, b in combinations(sorted(accuracies, key=lambda metric: -accuracies[metric].value), 2):
            gap, p = (
                accuracies[a].value - accuracies[b].value,
                p_of_difference(accuracies[a], accuracies[b], units),
            )
            tests.append({"measure": "accuracy", "a": a, "b": b, "difference": 100 * gap, "p": p})
        return found, self._corrected(tests)

    def _rows(self) -> Ints | None:
        """Each rated item's place among the report's items, or -1."""
        ids, rated = self.report.details.get("item_ids"), self.design.item_ids
        if not isinstance(ids, list):
            return None
        if self._from_zero and self._by_line:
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
        """[systems, items + 1], NaN where there is no score; the last column serves item -1."""
        size = len(self.report.details["item_ids"])
        table = np.full((len(self.design.names), size + 1), np.nan)
        for name in names:
            try:
                scores = self.report.system(name).details.get("item_scores", {}).get(metric, [None] * size)
                table[self.design.names.index(name), :size] = np.array(scores, dtype=np.float64).reshape(size)
            except (AttributeError, TypeError, ValueError):
                raise InputError(
                    f"The score report is damaged: {name} doesn't have one {metric} score for each item.",
                    "Run `goldline score --per-item` again.",
                ) from None
        return np.asarray(table * self._sign(metric))

    def _check_numbering(self, people: Floats, table: Floats, systems: Ints, rows: Ints) -> None:
        def fit(shift: int) -> float:
            r = correlation.pearson(people, table[systems, np.where(rows < 0, -1, rows + shift)])
            return r.value if r else 0.0

        if max(fit(-1), fit(1)) > max(fit(0), 0) + max(_SHIFT_GAIN, 4 / np.sqrt(len(people))):
            self.notices.add(
                "ids-differ",
                "The ratings fit the scores of the neighbouring items better than their own. Check that both "
                "number the items alike.",
            )

    def _correlations(
        self, found: Mapping[str, RatingEstimate], units: Ints
    ) -> tuple[dict[str, Score], list[Json]]:
        """Each metric's r with its interval, and a test for each pair, the better metric first."""
        if not found:
            return {}, []
        names = sorted(found, key=lambda metric: -found[metric].value)
        crossed = Crossed((found[name] for name in names), units, np.zeros_like(units))
        scores = {
            name: correlation.clustered_interval(found[name].value, crossed.margin(at), self.plan.alpha)
            for at, name in enumerate(names)
        }
        tests = []
        for a, b in combinations(range(len(names)), 2):
            gap, margin = crossed.values[a] - crossed.values[b], crossed.margin(a, b)
            p = margin.p(gap) if margin and margin.error else 1.0
            tests.append({"measure": "pearson", "a": names[a], "b": names[b], "difference": gap, "p": p})
        return scores, tests

    def _corrected(self, tests: list[Json]) -> list[Json]:
        if self.plan.resamples == 0:
            return []
        return [
            test | {"p_adjusted": p, "significant": p is not None and p <= self.plan.alpha}
            for test, p in zip(tests, holm([test["p"] for test in tests]), strict=True)
        ]

    def _figure(self, score: Score | None, scale: float = 1) -> Json:
        score = score or Score(None)
        if self.plan.resamples == 0:
            score = replace(score, low=None, high=None)
        ends = {"value": score.value, "low": score.low, "high": score.high}
        return {key: None if end is None else scale * end for key, end in ends.items()}
