"""Many tests at once: Holm's correction, and the ranks that the tests leave open."""

from collections.abc import Iterable, Sequence

from goldline.report import Comparison


def holm(p_values: Sequence[float | None]) -> list[float | None]:
    """Holm's adjusted p-values. A None is a test that couldn't be made, and doesn't count."""
    made = sorted((p, at) for at, p in enumerate(p_values) if p is not None)
    adjusted: list[float | None] = [None] * len(p_values)
    highest = 0.0
    for rank, (p, at) in enumerate(made):
        highest = max(highest, min(1.0, p * (len(made) - rank)))
        adjusted[at] = highest
    return adjusted


def rank_ranges(
    names: Sequence[str], comparisons: Iterable[Comparison], *, higher_is_better: bool
) -> dict[str, tuple[int, int]]:
    """Each system's best and worst rank: only a significant difference moves either end."""
    wins, losses = dict.fromkeys(names, 0), dict.fromkeys(names, 0)
    for pair in comparisons:
        if pair.significant and pair.difference and pair.a in wins and pair.b in wins:
            a_wins = (pair.difference > 0) == higher_is_better
            wins[pair.a if a_wins else pair.b] += 1
            losses[pair.b if a_wins else pair.a] += 1
    return {name: (losses[name] + 1, len(names) - wins[name]) for name in names}
