"""The step-down correction over shared swaps (Westfall and Young 1993).

A test's statistic is its own p, so that tests with unlike null distributions count alike (min-P). On few
units, or with more tests than draws, many tests share the smallest p. Such ties are broken by the
difference in units of its root mean square over the swaps (max-T).
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from goldline.counts import Floats

#: Differences are compared in single precision. Those this close are tied, and ties count as extreme.
_TIE = 1e-6


class _Tail(NamedTuple):
    """One test's observed statistic, and the draws in which it is at least as extreme, with their values.

    No other draw can matter: a test is only held against those that are at least as extreme as itself.
    """

    observed: float
    draws: NDArray[np.int32]
    values: Floats


class StepDown:
    """Takes a family's tests a few at a time, so that their draws need never be in memory together.

    With ``exact``, the ``draws`` are all the ways to swap, the observed one among them.
    """

    def __init__(self, draws: int, *, exact: bool = False) -> None:
        self._draws, self._unseen = draws, 0 if exact else 1
        self._tails: list[_Tail] = []

    def add(self, observed: Sequence[float] | Floats, swapped: NDArray[np.floating[Any]]) -> None:
        """Add tests, given their [tests] differences and the [tests, draws] differences under the swaps."""
        tails = [self._tail(gap, row) for gap, row in zip(observed, swapped, strict=True)]
        for at, raised, _ in self._successive_maxima(tails):  # A draw that raises no maximum here never will.
            tails[at] = _Tail(tails[at].observed, tails[at].draws[raised], tails[at].values[raised])
        self._tails += tails

    def adjusted(self) -> list[float]:
        """The adjusted p of each test, in the order in which they were added."""
        order, p_values = [], []
        for at, _, highest in self._successive_maxima(self._tails):
            reached = np.count_nonzero(highest >= self._tails[at].observed - _TIE)
            order.append(at)
            p_values.append((reached + self._unseen) / (self._draws + self._unseen))
        adjusted = np.empty(len(order))
        adjusted[order[::-1]] = np.maximum.accumulate(p_values[::-1])
        return [float(p) for p in adjusted]

    def _tail(self, difference: float, swapped: NDArray[np.floating[Any]]) -> _Tail:
        gap, gaps = float(np.float32(abs(difference))), np.abs(swapped, dtype=np.float32)
        squares = float(np.einsum("i,i", gaps, gaps, dtype=np.float64))
        if not np.isfinite(squares):  # An undefined difference counts as more extreme than any other.
            defined = np.isfinite(gaps)
            squares = float(np.square(gaps[defined], dtype=np.float64).sum())
            gaps[~defined] = np.finfo(np.float32).max
        scale = ((squares + self._unseen * gap**2) / (self._draws + self._unseen)) ** 0.5 or 1.0
        draws = np.flatnonzero(gaps >= gap * (1 - _TIE)).astype(np.int32)
        draws = draws[np.argsort(gaps[draws])]
        values = gaps[draws].astype(np.float64)
        tied = values <= gap * (1 + _TIE)
        values[tied] = gap
        # The statistic is minus the number of values that are as large, plus a fraction that breaks ties.
        first = np.where(np.diff(values, prepend=-1.0) > 0, np.arange(len(values)), 0)
        as_large = len(values) - np.maximum.accumulate(first) + self._unseen * tied
        observed = gap / (gap + scale) / 2 - (len(values) + self._unseen)
        return _Tail(observed, draws, values / (values + scale) / 2 - as_large)

    def _successive_maxima(self, tails: Sequence[_Tail]) -> Iterator[tuple[int, NDArray[np.bool_], Floats]]:
        """From the least extreme test up: its place, the draws that it raises, and each draw's maximum."""
        highest = np.full(self._draws, -np.inf)
        for at in sorted(range(len(tails)), key=lambda at: tails[at].observed):
            _, draws, values = tails[at]
            raised = values > highest[draws]
            highest[draws[raised]] = values[raised]
            yield at, raised, highest


def step_down(
    observed: Sequence[float] | Floats, swapped: NDArray[np.floating[Any]], *, exact: bool = False
) -> list[float]:
    """Two-sided adjusted p-values from [tests] differences and their [tests, draws] values under swaps.

    Every test must have had the same swaps, and its differences must be centred on zero under them. With
    ``exact``, the draws are all the ways to swap, the observed one among them. A lone test keeps its own p.
    """
    family = StepDown(swapped.shape[1], exact=exact)
    family.add(observed, swapped)
    return family.adjusted()
