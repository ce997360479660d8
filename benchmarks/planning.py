"""The power of the test sets that ``plan`` asks for: ``python -m benchmarks.planning [TRIALS [METRIC]]``.

A pilot is drawn from a population and planned for the population's true gap. Test sets of the planned size
are then drawn, and given to the product's own test and correction.
"""

import math
import sys
from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

import numpy as np

import goldline
from benchmarks.calibration import by_document
from benchmarks.harness import print_table
from goldline.counts import Floats, sum_by
from goldline.metrics import BLEU, WER, Accuracy, ChrF, FScore
from goldline.metrics.base import Metric, statistics_many, traits
from goldline.report import Method, MetricInfo, Notices, Report, System, Unit
from goldline.stats.config import InferenceConfig
from goldline.stats.inference import infer
from goldline.stats.resampling import Pool, randomization
from goldline.stats.units import units_of
from goldline.threads import limited_to

#: The first two are the pair that is planned for.
SYSTEMS = ("GPT-4", "IOL-Research", "IKUN", "ONLINE-B")
ACCURACIES = (0.82, 0.74, 0.78, 0.7)
PILOTS = (20, 100)
TESTS_PER_PILOT = 10
#: Accuracy, agreement and difference.
ASSUMED = ((80, 90, 2), (80, 90, 5), (80, 90, 10), (60, 60, 5), (50, 50, 30), (95, 97, 1), (90, 98, 2))
_SHARES = (0.5, 0.3, 0.15, 0.05)


def classifiers(metric: Metric, items: int = 5000) -> Floats:
    """[systems, items, columns] counts of classifiers that tend to fail on the same items."""
    generator, labels = np.random.default_rng(0), len(_SHARES)
    gold, hardness = generator.choice(labels, items, p=_SHARES), generator.random(items)
    outputs = []
    for accuracy in ACCURACIES:
        wrong = np.where(generator.random(items) < 0.7, hardness, generator.random(items)) > accuracy
        outputs.append((gold + wrong * generator.integers(1, labels, items)) % labels)
    return np.array(
        [sum_by(counts, np.arange(items), items) for counts in statistics_many(metric, gold, outputs)]
    )


def populations() -> Iterator[tuple[Metric, Floats, str]]:
    for metric in (BLEU(), ChrF(), WER()):
        yield metric, np.array(list(by_document(metric, SYSTEMS).values()), dtype=np.float64), "group"
    for metric in (Accuracy(), FScore()):
        yield metric, classifiers(metric), "item"


def pilot_report(metric: Metric, tables: Floats, unit: str, seed: int) -> Report:
    """What ``score`` reports on these counts, as far as a plan reads it."""
    size, rows = tables.shape[1], {str(at): [table] for at, table in enumerate(tables)}
    config, family = InferenceConfig(resamples=499, seed=seed), list(combinations(rows, 2))
    found = infer(metric, rows, units_of(None, size, "item"), config, Notices(), family=family)
    return Report(
        "score",
        items=size,
        unit=Unit(unit, size),
        metrics={metric.name: MetricInfo("", metric.higher_is_better, interval=found.interval)},
        systems=tuple(System(name, "system", {metric.name: found.scores[name]}) for name in rows),
        comparisons=tuple(found.family),
        method=Method(0.95, 499, seed, "randomization", "step-down"),
    )


def finds(metric: Metric, tables: Floats, gap: float, seed: int) -> bool:
    """Whether the first pair is significant after the correction, and in the true direction."""
    pairs = list(combinations(range(len(tables)), 2))
    pool = Pool(tables, np.ones(tables.shape[1], dtype=np.int64), bucketed=False)
    draws = 199 if len(pairs) == 1 else 399
    test = randomization(metric, pool, pairs, InferenceConfig(seed=seed), draws, len(pairs))[0]
    a, b = metric.score(tables[:2].sum(axis=1))
    return bool(test.p_adjusted <= 0.05 and (a - b) * gap > 0)


def planned_power(
    metric: Metric, population: Floats, unit: str, pilot: int, trials: int, *, errors: bool = True
) -> tuple[float, float, int]:
    """The power in percent, the median planned size, and the pilots that were refused and drawn again."""
    generator, (a, b) = np.random.default_rng(pilot), metric.score(population[:2].sum(axis=1))
    sizes, found, refused = [], [], 0

    def drawn(size: int) -> Floats:
        return population[:, generator.integers(0, population.shape[1], size)]

    while len(found) < trials:
        report = pilot_report(metric, drawn(pilot), unit, len(found))
        if not errors:
            bare = tuple(replace(test, standard_error=None) for test in report.comparisons)
            report = replace(report, comparisons=bare)
        try:
            sizes.append(goldline.plan(report, difference=abs(a - b), pair="0,1").counts["units"])
        except goldline.InputError:
            refused += 1
            continue
        found += [finds(metric, drawn(sizes[-1]), a - b, len(found) + at) for at in range(TESTS_PER_PILOT)]
    return 100 * float(np.mean(found)), float(np.median(sizes)), refused


def mcnemar_power(items: int, agreement: float, difference: float) -> float:
    """The exact power of the exact McNemar test, which is what swapping right and wrong items comes to."""
    from scipy.stats import binom

    discordant, counts = 1 - agreement / 100, np.arange(items + 1)
    most_losses = binom.ppf(0.025, counts, 0.5)
    most_losses -= binom.cdf(most_losses, counts, 0.5) > 0.025
    losing = max(0.0, (1 - difference / 100 / discordant) / 2)
    return 100 * math.fsum(binom.pmf(counts, items, discordant) * binom.cdf(most_losses, counts, losing))


def _rows(trials: int, only: str | None) -> Iterator[list[object]]:
    for metric, population, unit in populations():
        if only not in (None, metric.name):
            continue
        a, b = metric.score(population[:2].sum(axis=1))
        for systems, errors in ((2, True), (4, True), (2, False)):
            row: list[object] = [
                traits(metric).title,
                f"{abs(a - b):.1f}",
                systems,
                "yes" if errors else "no",
            ]
            for pilot in PILOTS:
                power, size, refused = planned_power(
                    metric, population[:systems], unit, pilot, trials, errors=errors
                )
                row.append(f"{power:.1f} ({size:,.0f}{f'; {refused} refused' if refused else ''})")
            yield row


def main(trials: int = 2000, only: str | None = None) -> None:
    with limited_to(1):
        print("Power in percent, with the median planned size, by the size of the pilot\n")
        print_table(["Metric", "Gap", "Systems", "Standard errors", *map(str, PILOTS)], _rows(trials, only))
    print("Plans from assumptions, with their exact power\n")
    rows = []
    for accuracy, agreement, difference in ASSUMED:
        items = goldline.plan(accuracy=accuracy, agreement=agreement, difference=difference).items
        rows.append(
            [accuracy, agreement, difference, items, f"{mcnemar_power(items, agreement, difference):.1f}"]
        )
    print_table(["Accuracy", "Agreement", "Difference", "Items", "Power"], rows)


if __name__ == "__main__":
    main(*(int(argument) if argument.isdecimal() else argument for argument in sys.argv[1:]))
