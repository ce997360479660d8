"""Agreement coefficients with intervals: Cohen's and Fleiss' kappa, Gwet's AC1, Krippendorff's alpha.

Each has the form 1 - observed / expected disagreement, and is None where that is 0/0. Distances between
labels are summed without a table of labels by labels, so the time is about linear. Missing ratings
follow Gwet's Handbook of Inter-Rater Reliability: an item rated once counts towards the labels' shares
in kappa and AC1, and not at all in alpha.

For an interval, both disagreements are split into each item's part, to first order, and the parts are
reweighted by the Bayesian bootstrap (Rubin 1981). A small sample often lacks the very items that would
move the coefficient most, so each end is drawn with a share of one such item added. For a plain
proportion, the result lies between the Jeffreys and the Clopper-Pearson interval.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Literal, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from goldline import progress
from goldline.counts import Floats, Ints, ratio
from goldline.frozen import frozen
from goldline.report import Score
from goldline.stats.config import InferenceConfig
from goldline.stats.distributions import t_tail

Distance: TypeAlias = Literal["nominal", "absolute", "squared", "ratio"]

LEVELS = ("nominal", "ordinal", "interval", "ratio")
METHOD = "Bayesian bootstrap with an unseen item at each end"
DRAWS = 4000
#: More units than this are summed into as many random buckets.
BUCKETS = 2000
#: The share of an unseen item that each end gets, chosen by simulation.
_UNSEEN = 0.6
_BLOCK = 500
#: Pairs of ratings of the same item. Their number grows with the square of the raters.
MAX_PAIRS = 100_000_000
_BATCH = 200_000
#: Up to this many distinct labels in a group, visiting each pair beats the integral.
_FEW_LABELS = 128
#: The trapezoid rule's relative error at this step is about 1e-12.
_STEP = 0.3


@frozen
class Cells:
    """The distinct (group, label) pairs among ratings, sorted; ``of`` is each rating's cell."""

    groups: Ints
    labels: Ints
    of: Ints

    @classmethod
    def build(cls, groups: Ints, labels: Ints) -> Self:
        width = int(labels.max(initial=0)) + 1
        keys, of = distinct(groups * width + labels)
        return cls(keys // width, keys % width, of)

    def count(self, weights: Floats | None = None) -> Floats:
        return sums(self.of, weights, len(self.groups))

    def neighbours(self) -> Iterator[tuple[Ints, Ints]]:
        """Every pair of cells in the same group, in batches within which no side repeats a cell."""
        first, gap = np.arange(len(self.groups)), 1
        while True:
            first = first[first + gap < len(self.groups)]
            first = first[self.groups[first] == self.groups[first + gap]]
            if not len(first):
                return
            yield first, first + gap
            gap += 1

    def widest(self) -> int:
        """The most distinct labels in one group."""
        return int(np.bincount(self.groups).max(initial=0))


def sums(index: Ints, weights: Floats | None = None, size: int = 0) -> Floats:
    """The sum of the weights, or the count, at each index."""
    return np.bincount(index, weights, size).astype(np.float64, copy=False)


def distinct(keys: Ints) -> tuple[Ints, Ints]:
    """The sorted distinct keys and each key's place among them; dense keys need no sort."""
    if len(keys) and keys.max() < 4 * len(keys):
        used = np.bincount(keys) > 0
        return np.flatnonzero(used), (np.cumsum(used) - 1)[keys]
    return np.unique(keys, return_inverse=True)


def joint(*columns: Ints) -> Ints:
    """One number from 0 for each distinct combination of the columns."""
    keys = np.zeros(len(columns[0]), dtype=np.int64)
    for column in columns:
        keys = distinct(keys * (int(column.max(initial=0)) + 1) + column)[1]
    return keys


def between(distance: Distance, first: Floats, second: Floats) -> Floats:
    """The distance between two arrays of label values, element by element."""
    if distance == "nominal":
        return np.asarray(first != second, dtype=np.float64)
    if distance == "ratio":
        return ratio(first - second, first + second, 0.0) ** 2
    return np.abs(first - second) if distance == "absolute" else (first - second) ** 2


def distance_sums(distance: Distance, cells: Cells, values: Floats, weights: Floats) -> Floats:
    """For each cell, the weighted sum of its distances to the cells of its group.

    ``values`` has each label's number, ascending, and ``weights`` each cell's weight.
    """
    groups, points = cells.groups, values[cells.labels]
    if distance == "nominal":
        return sums(groups, weights)[groups] - weights
    if distance == "absolute":
        return _absolute(groups, points, weights)
    if distance == "squared":
        return _squared(groups, points, weights)
    if cells.widest() > _FEW_LABELS:
        return _ratio_by_integral(groups, points, weights)
    totals = np.zeros(len(points))
    for first, second in cells.neighbours():
        gaps = between("ratio", points[first], points[second])
        totals[first] += gaps * weights[second]
        totals[second] += gaps * weights[first]
    return totals


def _squared(groups: Ints, points: Floats, weights: Floats) -> Floats:
    size = sums(groups, weights)
    squares = (points - ratio(sums(groups, weights * points), size, 0.0)[groups]) ** 2
    return size[groups] * squares + sums(groups, weights * squares)[groups]


def _absolute(groups: Ints, points: Floats, weights: Floats) -> Floats:
    starts = np.searchsorted(groups, groups)
    points = points - points[starts]

    def below_minus_above(amounts: Floats) -> Floats:
        running = np.cumsum(amounts)
        return 2 * (running - (running - amounts)[starts]) - sums(groups, amounts)[groups]

    return points * below_minus_above(weights) - below_minus_above(weights * points)


def _ratio_by_integral(groups: Ints, points: Floats, weights: Floats) -> Floats:
    """((a - b) / (a + b))² is the integral of (ta - tb)² exp(-ta) exp(-tb) over log t.

    At each t that is a weighted squared distance, which takes linear time.
    """
    with np.errstate(divide="ignore"):
        logs = np.log(points)
    totals = np.zeros(len(points))
    for log_t in np.arange(math.log(2e-7) - logs.max(), math.log(35) - logs[points > 0].min(), _STEP):
        scaled = np.exp(np.minimum(logs + log_t, 5.0))
        decay = np.exp(-scaled)
        totals += decay * _squared(groups, scaled, weights * decay)
    return totals * _STEP


@frozen
class Disagreement:
    """A coefficient as each item's part: ``observed`` sums to 1 - value, and ``expected`` to 1.

    ``worst`` and ``best`` are the (observed, expected) parts of one further item that would lower
    and raise the value most. ``floor`` is the lowest possible value.
    """

    value: float
    observed: Floats
    expected: Floats
    worst: tuple[float, float]
    best: tuple[float, float]
    floor: float = -1.0

    @property
    def influence(self) -> Floats:
        """How far each item moves the value."""
        return (1 - self.value) * self.expected - self.observed


def proportion(misses: Floats, trials: Floats, most: float = 1.0) -> Disagreement:
    """One minus the share of misses among trials, where one trial can hold ``most`` misses."""
    size = float(trials.sum())
    return Disagreement(
        1 - float(misses.sum()) / size,
        misses / size,
        trials / size,
        (most / size, 1 / size),
        (0.0, 1 / size),
        0.0,
    )


def with_intervals(
    found: Mapping[str, Disagreement], units: Ints, config: InferenceConfig
) -> dict[str, Score]:
    """Each coefficient with its interval. ``units`` numbers what each item is resampled with."""
    used = np.any([(part.expected != 0) | (part.observed != 0) for part in found.values()], axis=0)
    names, members = distinct(units[used])
    draws = config.draws(usual=DRAWS)
    if not draws or len(names) < 2:
        return {name: Score(part.value) for name, part in found.items()}
    if len(names) > BUCKETS:
        members = (config.generator("agreement buckets").permutation(len(names)) % BUCKETS)[members]
    table = np.array([sums(members, side[used]) for p in found.values() for side in (p.observed, p.expected)])
    totals = _reweighted(table, draws, config).reshape(len(found), 2, draws)
    unseen = config.generator("unseen item").standard_gamma(_UNSEEN, draws)
    return {
        name: _score(part, drawn, unseen, config.alpha)
        for (name, part), drawn in zip(found.items(), totals, strict=True)
    }


def p_of_difference(first: Disagreement, second: Disagreement, units: Ints) -> float:
    """The two-sided p of the gap between two coefficients of the same items."""
    moves = sums(distinct(units)[1], first.influence - second.influence)
    if len(moves) < 2 or not moves.any():
        return 1.0
    error = float(np.sqrt(moves @ moves * len(moves) / (len(moves) - 1)))
    return t_tail((first.value - second.value) / error, len(moves) - 1)


def _reweighted(table: Floats, draws: int, config: InferenceConfig) -> Floats:
    blocks = []
    with progress.step("Resampling", draws) as advance:
        for start in range(0, draws, _BLOCK):
            shape = (table.shape[1], min(_BLOCK, draws - start))
            blocks.append(table @ config.generator("agreement", start).standard_exponential(shape))
            advance(shape[1])
    return np.concatenate(blocks, axis=1)


def _score(part: Disagreement, drawn: Floats, unseen: Floats, alpha: float) -> Score:
    def end(extra: tuple[float, float], level: float) -> float:
        observed, expected = drawn + np.outer(extra, unseen)
        values = 1 - ratio(observed, np.maximum(expected, 0), 1 - part.floor)
        return float(np.clip(np.quantile(values, level), part.floor, 1))

    low, high = end(part.worst, alpha / 2), end(part.best, 1 - alpha / 2)
    return Score(part.value, min(low, part.value), max(high, part.value))


@frozen
class Codings:
    """Ratings sorted by item and then rater, at most one for each pair of the two.

    ``values`` has each label's number, ascending; for nominal labels any distinct numbers do.
    ``size`` is the number of items, some of which may have no rating.
    """

    items: Ints
    raters: Ints
    labels: Ints
    values: Floats
    size: int

    @classmethod
    def of(cls, items: Ints, raters: Ints, labels: Ints, values: Floats, size: int) -> Self:
        """Ratings in any order. Of a rater's repeated ratings of an item, the first is kept."""
        kept = np.unique(items * (int(raters.max(initial=0)) + 1) + raters, return_index=True)[1]
        used, codes = distinct(labels[kept])
        return cls(items[kept], raters[kept], codes, values[used], size)

    def where(self, kept: NDArray[np.bool_]) -> Self:
        return replace(self, items=self.items[kept], raters=self.raters[kept], labels=self.labels[kept])

    @cached_property
    def per_item(self) -> Floats:
        return sums(self.items, None, self.size)

    @cached_property
    def paired(self) -> Self:
        """The ratings of items that were rated twice or more."""
        return self.where(self.per_item[self.items] >= 2) if (self.per_item == 1).any() else self

    @cached_property
    def cells(self) -> Cells:
        return Cells.build(self.items, self.labels)

    @cached_property
    def scaled(self) -> Floats:
        """The values in a range whose squares neither overflow nor vanish; no coefficient changes."""
        return np.ldexp(self.values, -math.frexp(np.abs(self.values).max())[1])

    def within_items(self, distance: Distance, values: Floats) -> Floats:
        """For each item, the distances between all ordered pairs of its ratings, summed."""
        counts = self.cells.count()
        return sums(
            self.cells.groups, counts * distance_sums(distance, self.cells, values, counts), self.size
        )


def raw(data: Codings) -> Disagreement:
    """The share of agreeing pairs within an item, averaged over items rated twice or more."""
    sizes = data.per_item
    misses = ratio(data.within_items("nominal", data.values), sizes * (sizes - 1), 0.0)
    return proportion(misses, (sizes >= 2).astype(np.float64))


def chance(data: Codings) -> Disagreement:
    """How often two labels drawn from everyone's ratings agree: the chance term of Fleiss' kappa."""
    weights = 1 / data.per_item[data.items]
    shares = sums(data.labels, weights, len(data.values)) / np.count_nonzero(data.per_item)
    parts = 1 - 2 * shares + shares @ shares
    misses = sums(data.items, weights * parts[data.labels], data.size)
    found = proportion(misses, (data.per_item > 0).astype(np.float64), 1 + float(shares @ shares))
    return replace(found, value=float(shares @ shares))


def fleiss(data: Codings, agreed: Disagreement, by_chance: Disagreement) -> Disagreement | None:
    """Fleiss' kappa (Fleiss 1971), from the results of ``raw`` and ``chance``."""
    if np.ptp(data.labels) == 0:
        return None
    rare = by_chance.worst[0]
    return _corrected(agreed, by_chance, by_chance.observed, (rare / 2, rare))


def ac1(data: Codings, agreed: Disagreement, by_chance: Disagreement) -> Disagreement | None:
    """Gwet's AC1 (Gwet 2008), from the results of ``raw`` and ``chance``."""
    if len(data.values) < 2:
        return None
    expected = by_chance.expected - by_chance.observed / (len(data.values) - 1)
    usual = float(expected.sum()) * by_chance.best[1]
    return _corrected(agreed, by_chance, expected, (usual, usual))


def _corrected(
    agreed: Disagreement, by_chance: Disagreement, expected: Floats, unseen: tuple[float, float]
) -> Disagreement:
    total = float(expected.sum())
    return Disagreement(
        1 - (1 - agreed.value) / total,
        agreed.observed / total,
        # The two disagreements are means over different items where some were rated once.
        expected / total + agreed.expected - by_chance.expected,
        (agreed.worst[0] / total, unseen[0] / total),
        (0.0, unseen[1] / total),
    )


@frozen
class PooledCodings:
    """All ratings as one pool: their ``mean`` distance, and one rating's part in it by label.

    ``worst`` and ``best`` are a dispute between the most usual label and the most unusual one, and
    an item that everyone gives the most unusual one.
    """

    mean: float
    parts: Floats
    worst: tuple[float, float]
    best: tuple[float, float]

    @classmethod
    def of(cls, data: Codings, distance: Distance, values: Floats) -> Self:
        cells, size = Cells.build(np.zeros_like(data.labels), data.labels), len(data.labels)
        counts, points = cells.count(), values[cells.labels]
        mean_distances = distance_sums(distance, cells, values, counts) / size
        mean = float(counts @ mean_distances) / size
        parts = np.zeros(len(values))
        parts[cells.labels] = (2 * mean_distances - mean) / (mean * size)
        order = np.argsort(mean_distances)
        usual, rare = parts[cells.labels[order[[0, -1]]]]
        gap = float(between(distance, points[order[:1]], points[order[-1:]])[0])
        best = (0.0, rare * size / np.count_nonzero(data.per_item))
        return cls(mean, parts, (2 * gap / (mean * size), usual + rare), best)


def alpha(data: Codings, level: str) -> Disagreement | None:
    """Krippendorff's alpha. The ordinal one is the interval one of the labels' mid-ranks."""
    data = data.paired
    counts, size = sums(data.labels, None, len(data.values)), len(data.labels)
    if np.count_nonzero(counts) < 2:
        return None
    distance: Distance = "nominal" if level == "nominal" else "ratio" if level == "ratio" else "squared"
    values = (np.cumsum(counts) - counts / 2) / size if level == "ordinal" else data.scaled
    pool = PooledCodings.of(data, distance, values)
    scale = (size - 1) / (pool.mean * size * size)
    observed = ratio(data.within_items(distance, values), data.per_item - 1, 0.0) * scale
    share = float(observed.sum())
    expected = sums(data.items, pool.parts[data.labels], data.size)
    if level == "ordinal" and share > 0:
        expected -= _moved_ranks(data, values, share, scale, pool.mean) / share
    return Disagreement(1 - share, observed, expected, pool.worst, pool.best)


def _moved_ranks(data: Codings, ranks: Floats, share: float, scale: float, mean: float) -> Floats:
    """What each item adds to ordinal disagreement by shifting the ranks of the labels above its own."""
    size, own, sizes = len(data.labels), ranks[data.labels], data.per_item[data.items]
    within = (sizes * own - sums(data.items, own)[data.items]) / (sizes - 1)
    slopes = sums(data.labels, 4 * (scale * within - share * (own - 0.5) / (mean * size)), len(ranks))
    above = (slopes.sum() - np.cumsum(slopes) + slopes / 2) / size
    return sums(data.items, above[data.labels], data.size)


@frozen
class Pairs:
    """One entry for each pair of raters who share an item. An undefined kappa is NaN."""

    first: Ints
    second: Ints
    items: Floats
    raw: Floats
    kappas: dict[Distance, Floats]
    means: dict[Distance, Disagreement | None]


def pair_count(data: Codings) -> int:
    return int(data.per_item @ (data.per_item - 1)) // 2


def rating_pairs(data: Codings) -> Iterator[tuple[Ints, Ints]]:
    """All pairs of ratings of one item, in batches that never split a pair of raters."""
    later = np.searchsorted(data.items, data.items, "right") - np.arange(len(data.items)) - 1
    loads = sums(data.raters, later.astype(np.float64))
    batches = ((np.cumsum(loads) - loads) // _BATCH).astype(np.int64)[data.raters]
    order = np.flatnonzero(later)
    order = order[np.argsort(batches[order], kind="stable")]
    with progress.step("Comparing annotators", float(loads.sum())) as advance:
        for ratings in np.split(order, np.flatnonzero(np.diff(batches[order])) + 1):
            counts = later[ratings]
            first = np.repeat(ratings, counts)
            yield first, first + 1 + np.arange(len(first)) - np.repeat(np.cumsum(counts) - counts, counts)
            advance(len(first))


def cohen(data: Codings, distances: Sequence[Distance]) -> Pairs:
    """Cohen's kappa (Cohen 1960) for each pair of raters and each distance. Some item must be rated twice."""
    width = int(data.raters.max()) + 1
    means = {distance: _Mean(data, distance) for distance in distances}
    keys, sizes, agreed = [], [], []
    for first, second in rating_pairs(data):
        key, pairs = distinct(data.raters[first] * width + data.raters[second])
        left, right = data.labels[first], data.labels[second]
        cells = Cells.build(np.tile(pairs, 2), np.concatenate([left, right]))
        for mean in means.values():
            mean.add(data.items[first], pairs, cells)
        keys.append(key)
        sizes.append(sums(pairs))
        agreed.append(sums(pairs[left == right], None, len(key)))
    key, size = np.concatenate(keys), np.concatenate(sizes)
    return Pairs(
        key // width,
        key % width,
        size,
        np.concatenate(agreed) / size,
        {distance: np.concatenate(mean.kappas) for distance, mean in means.items()},
        {distance: mean.result() for distance, mean in means.items()},
    )


def cohen_chance(data: Codings) -> Disagreement:
    """For two raters, how often they would agree by chance, each keeping their own label shares."""
    data = data.paired
    left, right, size = data.labels[::2], data.labels[1::2], len(data.labels) // 2
    of_left, of_right = (sums(side, None, len(data.values)) / size for side in (left, right))
    value = float(of_left @ of_right)
    misses = sums(data.items[::2], 1 - of_right[left] - of_left[right] + value, data.size)
    worst, best = ((1 + value) / size, 1 / size), (0.0, 1 / size)
    return Disagreement(value, misses / size, data.per_item / (2 * size), worst, best, 0.0)


class _Mean:
    """Gathers the mean kappa under one distance, batch by batch."""

    def __init__(self, data: Codings, distance: Distance) -> None:
        self.data, self.distance = data, distance
        self.kappas: list[Floats] = []
        self.observed, self.expected, self.if_perfect = np.zeros((3, data.size))

    def add(self, items: Ints, pairs: Ints, cells: Cells) -> None:
        values, size = self.data.scaled, sums(pairs)
        left, right = np.split(cells.of, 2)
        to_right, to_left = (
            distance_sums(self.distance, cells, values, sums(side, None, len(cells.groups)))[other]
            / size[pairs]
            for side, other in ((right, left), (left, right))
        )
        total = np.where(sums(cells.groups) > 1, sums(pairs, to_right), 0.0)
        gaps = between(self.distance, values[cells.labels[left]], values[cells.labels[right]])
        shares = ratio(sums(pairs, gaps), total)
        self.kappas.append(1 - shares)
        scale = ratio(np.ones(len(size)), total, 0.0)[pairs]
        parts = (to_right + to_left - (total / size)[pairs]) * scale
        np.add.at(self.observed, items, gaps * scale)
        np.add.at(self.expected, items, parts * np.nan_to_num(shares)[pairs])
        np.add.at(self.if_perfect, items, parts)

    def result(self) -> Disagreement | None:
        kappas = np.concatenate(self.kappas)
        kappas = kappas[~np.isnan(kappas)]
        if not len(kappas):
            return None
        expected = self.expected if self.observed.any() else self.if_perfect
        pool = PooledCodings.of(self.data.paired, self.distance, self.data.scaled)
        return Disagreement(
            float(kappas.mean()),
            self.observed / len(kappas),
            expected / expected.sum(),
            pool.worst,
            pool.best,
        )


def in_words(kappa: float) -> str:
    """The strength of a chance-corrected agreement, in words."""
    value = round(kappa, 9)  # A kappa of exactly 0.6 may be computed as 0.5999999999999999.
    if value < 0.6:
        return "very weak" if value < 0.4 else "weak"
    return "moderate" if value < 0.8 else "strong" if value <= 0.9 else "almost perfect"
