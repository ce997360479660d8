"""Scores, intervals, tests and rank ranges of the systems on one criterion."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Self

import numpy as np

from goldline.counts import Floats, Ints
from goldline.errors import listing, plural
from goldline.formats.ratings import WIN, Ratings
from goldline.frozen import frozen
from goldline.report import Comparison, MetricInfo, Notices, Score
from goldline.stats import ratings
from goldline.stats.agreement import distinct, joint
from goldline.stats.compare import MetricResults, compare, family_of
from goldline.stats.config import InferenceConfig
from goldline.stats.ratings import FIXED_METHOD, METHOD, Crossed, RatingsEstimator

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
            yield self._ranked("mean", "mean", "mean of item means", self._means("mean", data), higher)
            yield self._ranked("z", "z", "standardised within rater|sd:sample", self._z(), higher)
        else:
            rule = "Bradley-Terry|scale:log|tie:half a win"
            yield self._ranked("strength", "strength", rule, self._strengths(data.opponents), True)
            both = data.from_both_sides()
            rates = replace(
                self._means("win-rate", replace(both, scores=100 * both.scores)), bounds=(0.0, 100.0)
            )
            yield self._ranked("win-rate", "win rate", "tie:half a win", rates, True, tested=False)

    def _sampled(self, raters: Ints) -> Ints:
        """Fixed raters are one panel, from which no variance is estimated."""
        return np.zeros_like(raters) if self.fixed_raters else raters

    def _means(self, kind: str, data: RatingMatrix) -> RatingsEstimator:
        crossed = Crossed(
            ratings.means(data.systems, data.items, data.scores), data.units, self._sampled(data.raters)
        )
        bounds = (float(data.scores.min()), float(data.scores.max()))
        return RatingsEstimator(self.prefix + kind, data.names, crossed, self.plan.alpha, bounds)

    def _z(self) -> RatingsEstimator | None:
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
        crossed = Crossed(estimates, data.units[kept], self._sampled(data.raters[kept]))
        return RatingsEstimator(
            f"{self.prefix}z", [data.names[at] for at in present], crossed, self.plan.alpha
        )

    def _strengths(self, opponents: Ints) -> RatingsEstimator | None:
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
        least = model.covariance if model.padded else None
        return RatingsEstimator(
            f"{self.prefix}strength", data.names, crossed, self.plan.alpha, least_covariance=least
        )

    def _ranked(
        self,
        kind: str,
        title: str,
        rule: str,
        estimator: RatingsEstimator | None,
        higher: bool,
        *,
        tested: bool = True,
    ) -> Ranked:
        name, resampled = self.prefix + kind, self.plan.resamples != 0
        heading = f"{self.design.criterion} {title}" if self.prefix else title
        method = FIXED_METHOD if self.fixed_raters else METHOD
        info = MetricInfo(f"{kind}|{rule}", higher, heading, interval=method if resampled else None)
        scores = dict.fromkeys(self.design.names, Score(None))
        values = dict(zip(estimator.names, estimator.crossed.values, strict=True)) if estimator else {}
        if estimator is None or not resampled:
            return Ranked(name, info, scores | {system: Score(value) for system, value in values.items()})
        best_first = sorted(values, key=values.__getitem__, reverse=higher) if tested else []
        results = compare(
            estimator,
            family_of(best_first),
            higher_is_better=higher,
            alpha=self.plan.alpha,
            ranked=best_first,
        )
        self._warn_of_gaps(name, results)
        return Ranked(name, info, scores | results.scores, results.family)

    def _warn_of_gaps(self, metric: str, results: MetricResults) -> None:
        if bare := [system for system, score in results.scores.items() if score.low is None]:
            self.notices.add(
                "no-interval",
                f"{metric} has no interval for {listing(bare)}: that takes ratings that vary, "
                "of two units or more.",
            )
        if untested := [f"{pair.a} against {pair.b}" for pair in results.family if pair.p is None]:
            self.notices.add(
                "no-test",
                f"{metric} isn't tested for {listing(untested, 3)}: one of the two has a single unit, or a "
                "single rater whose severity can't be told from the system's quality.",
            )
