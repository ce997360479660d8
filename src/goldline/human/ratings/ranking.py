"""Scores, intervals, tests and rank ranges of the systems on one criterion."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations
from typing import Self

import numpy as np

from goldline import progress
from goldline.counts import Floats, Ints
from goldline.errors import listing, plural
from goldline.formats.ratings import WIN, Ratings
from goldline.frozen import frozen
from goldline.report import Comparison, MetricInfo, Notices, Score
from goldline.stats import ratings
from goldline.stats.agreement import distinct, joint
from goldline.stats.compare import holm, rank_ranges
from goldline.stats.config import InferenceConfig
from goldline.stats.ratings import FIXED_METHOD, METHOD, Crossed, Margin

# One criterion's ratings as numbers: who rated which system on which item.


@frozen
class RatingMatrix:
    """A row a rating. ``opponents`` is None unless they are preferences; rater -1 is nobody.

    ``shown`` is equal on rows where raters saw the same thing, under whichever system's name.
    """

    criterion: str
    names: Sequence[str]
    item_ids: Sequence[str]
    systems: Ints
    opponents: Ints | None
    items: Ints
    units: Ints
    raters: Ints
    shown: Ints
    scores: Floats

    @classmethod
    def of(cls, ratings: Ratings) -> Self:
        index: dict[str, int] = {}
        systems = ratings.system.codes_in(index).astype(np.int64)
        paired = ratings.opponent.names != [""]
        items = items_of(ratings)
        named = ratings.output.equals("")
        firsts = np.unique(items, return_index=True)[1]
        opponents = ratings.opponent.codes_in(index).astype(np.int64) if paired else None
        return cls(
            ratings.criterion.names[0],
            list(index),
            [ratings.item.names[code] for code in ratings.item.codes[firsts].tolist()],
            systems,
            opponents,
            items,
            ratings.doc.numbers if len(ratings.doc.names) > 1 else items,
            np.where(ratings.rater.equals(""), -1, ratings.rater.numbers),
            joint(
                items, ratings.output.numbers, *(side * named for side in _sorted_sides(systems, opponents))
            ),
            ratings.score,
        )

    def from_both_sides(self) -> Self:
        """Each preference twice, once as a rating of either system; other ratings as they are."""
        if self.opponents is None:
            return self
        systems = np.concatenate([self.systems, self.opponents])
        flipped = self._flipped(self.opponents)
        return replace(
            self,
            systems=systems,
            opponents=None,
            items=np.tile(self.items, 2),
            units=np.tile(self.units, 2),
            raters=np.tile(self.raters, 2),
            shown=np.concatenate([2 * self.shown + flipped, 2 * self.shown + 1 - flipped]),
            scores=np.concatenate([self.scores, WIN - self.scores]),
        )

    def _flipped(self, opponents: Ints) -> Ints:
        """1 where a row names the pair of systems the other way round from its first row."""
        first = np.unique(self.shown, return_index=True)[1][self.shown]
        return np.asarray((self.systems == opponents[first]) & (opponents == self.systems[first]), np.int64)


def items_of(ratings: Ratings) -> Ints:
    """Item ids may start again in each document."""
    return joint(ratings.item.numbers, ratings.doc.numbers)


def _sorted_sides(systems: Ints, opponents: Ints | None) -> list[Ints]:
    return (
        [systems] if opponents is None else [np.minimum(systems, opponents), np.maximum(systems, opponents)]
    )


@frozen
class Ranked:
    """One kind of score on one criterion: 'mean', 'z', 'strength' or 'win-rate'."""

    name: str
    info: MetricInfo
    scores: dict[str, Score]
    comparisons: Sequence[Comparison] = ()


@frozen
class _Fit:
    """``least`` is a covariance below which no error may fall."""

    names: Sequence[str]
    crossed: Crossed
    bounds: tuple[float, float] = (-math.inf, math.inf)
    least: Floats | None = None

    def margin(self, first: int, second: int | None = None) -> Margin | None:
        margin = self.crossed.margin(first, second)
        if margin is None or self.least is None:
            return margin
        variance = self.least[first, first]
        if second is not None:
            variance += self.least[second, second] - 2 * self.least[first, second]
        return replace(margin, error=max(margin.error, math.sqrt(variance)))


@frozen
class Ranker:
    """``prefix`` sets this criterion's metric names apart from those of others."""

    design: RatingMatrix
    prefix: str
    lower_is_better: bool
    fixed_raters: bool
    plan: InferenceConfig
    notices: Notices

    def rank(self) -> Iterator[Ranked]:
        """The primary score first."""
        data, higher = self.design, not self.lower_is_better
        if data.opponents is None:
            yield self._ranked("mean", "mean", "mean of item means", self._means(data), higher)
            yield self._ranked("z", "z", "standardised within rater|sd:sample", self._z(), higher)
        else:
            rule = "Bradley-Terry|scale:log|tie:half a win"
            yield self._ranked("strength", "strength", rule, self._strengths(data.opponents), True)
            both = data.from_both_sides()
            rates = replace(self._means(replace(both, scores=100 * both.scores)), bounds=(0.0, 100.0))
            yield self._ranked("win-rate", "win rate", "tie:half a win", rates, True, tested=False)

    def _sampled(self, raters: Ints) -> Ints:
        """Fixed raters are one panel, from which no variance is estimated."""
        return np.zeros_like(raters) if self.fixed_raters else raters

    def _means(self, data: RatingMatrix) -> _Fit:
        crossed = Crossed(
            ratings.means(data.systems, data.items, data.scores), data.units, self._sampled(data.raters)
        )
        return _Fit(data.names, crossed, (float(data.scores.min()), float(data.scores.max())))

    def _z(self) -> _Fit | None:
        data = self.design
        z = ratings.standardized(data.raters, data.scores)
        kept = ~np.isnan(z)
        if not kept.all():
            self.notices.add(
                "undefined-score",
                f"{self.prefix}z leaves out {plural(int((~kept).sum()), 'rating')} by "
                f"{plural(len(np.unique(data.raters[~kept])), 'rater')} who gave one score only, "
                "which can't be standardised.",
            )
        if not kept.any():
            return None
        present, systems = distinct(data.systems[kept])
        estimates = ratings.z_means(systems, data.items[kept], data.raters[kept], z[kept])
        return _Fit(
            [data.names[at] for at in present],
            Crossed(estimates, data.units[kept], self._sampled(data.raters[kept])),
        )

    def _strengths(self, opponents: Ints) -> _Fit | None:
        data = self.design
        model = ratings.BradleyTerry.fit(data.systems, opponents, data.scores)
        if model is None:
            self.notices.add(
                "undefined-score",
                f"{self.prefix}strength is undefined: the systems fall into sets that were never compared "
                "with each other. Add comparisons that link them.",
            )
            return None
        if model.padded:
            self.notices.add(
                "one-sided-preferences",
                "Some systems won every comparison with the rest, which makes their strength infinite. "
                "One tie was added to each pair of systems that met, so the gaps are understated.",
            )
        crossed = Crossed(
            model.estimates(data.systems, opponents, data.scores), data.units, self._sampled(data.raters)
        )
        return _Fit(data.names, crossed, least=model.covariance if model.padded else None)

    def _ranked(
        self, kind: str, title: str, rule: str, fit: _Fit | None, higher: bool, *, tested: bool = True
    ) -> Ranked:
        name, resampled = self.prefix + kind, self.plan.resamples != 0
        heading = f"{self.design.criterion} {title}" if self.prefix else title
        method = FIXED_METHOD if self.fixed_raters else METHOD
        info = MetricInfo(f"{kind}|{rule}", higher, heading, interval=method if resampled else None)
        scores = dict.fromkeys(self.design.names, Score(None))
        if fit is None or not resampled:
            values = zip(fit.names, fit.crossed.values, strict=True) if fit else ()
            return Ranked(name, info, scores | {system: Score(value) for system, value in values})
        scores |= self._scores(name, fit)
        if not tested:
            return Ranked(name, info, scores)
        comparisons = self._comparisons(name, fit, higher)
        for system, rank in rank_ranges(fit.names, comparisons, higher_is_better=higher).items():
            scores[system] = replace(scores[system], rank=rank)
        return Ranked(name, info, scores, comparisons)

    def _scores(self, metric: str, fit: _Fit) -> dict[str, Score]:
        scores = {}
        for at, (system, value) in enumerate(zip(fit.names, fit.crossed.values, strict=True)):
            margin = fit.margin(at)
            scores[system] = Score(value)
            if margin and margin.error:
                reach = margin.reach(self.plan.alpha)
                scores[system] = Score(
                    value, max(fit.bounds[0], value - reach), min(fit.bounds[1], value + reach)
                )
        if bare := [system for system, score in scores.items() if score.low is None]:
            self.notices.add(
                "no-interval",
                f"{metric} has no interval for {listing(bare)}: that takes ratings that vary, "
                "of two units or more.",
            )
        return scores

    def _comparisons(self, metric: str, fit: _Fit, higher: bool) -> list[Comparison]:
        best_first = sorted(range(len(fit.names)), key=fit.crossed.values.__getitem__, reverse=higher)
        pairs = list(combinations(best_first, 2))
        found = []
        with progress.step("Testing", len(pairs)) as advance:
            for first, second in pairs:
                found.append(self._comparison(metric, fit, first, second))
                advance(1)
        if untested := [f"{pair.a} against {pair.b}" for pair in found if pair.p is None]:
            self.notices.add(
                "no-test",
                f"{metric} isn't tested for {listing(untested, 3)}: one of the two has a single unit, or a "
                "single rater whose severity can't be told from the system's quality.",
            )
        return [
            replace(pair, p_adjusted=p, significant=p is not None and p <= self.plan.alpha)
            for pair, p in zip(found, holm([pair.p for pair in found]), strict=True)
        ]

    def _comparison(self, metric: str, fit: _Fit, first: int, second: int) -> Comparison:
        gap = fit.crossed.values[first] - fit.crossed.values[second]
        bare = Comparison(fit.names[first], fit.names[second], metric, gap, None, None, None, None, False)
        margin = fit.margin(first, second)
        if margin is None:
            return bare
        # With the same gap on every unit there is no t, and the sign test stands in.
        if not margin.error:
            return replace(bare, p=0.5 ** (fit.crossed.units(first, second) - 1) if abs(gap) > 1e-12 else 1.0)
        reach = margin.reach(self.plan.alpha)
        return replace(
            bare,
            low=gap - reach,
            high=gap + reach,
            p=margin.p(gap),
            detectable=margin.detectable(self.plan.alpha),
        )
