"""Searches a corpus for exact and near copies of test items."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

def hash_spans(
    letters: NDArray[np.uint32], starts: NDArray[np.int64], sizes: NDArray[np.int64], out: NDArray[np.uint64]
) -> None: ...
def hash_seeds(
    letters: NDArray[np.uint32], starts: NDArray[np.int64], size: int, out: NDArray[np.uint64]
) -> None: ...

class Alphabet:
    def __init__(self, letters_of: Callable[[int], Sequence[int]]) -> None: ...
    def spell(self, text: bytes) -> bytes: ...
    def locate(self, text: bytes, places: NDArray[np.int64]) -> list[int]: ...

class Seeds:
    def __init__(self, postings: NDArray[np.uint64], size: int, stride: int) -> None: ...

class Scanner:
    @property
    def alphabet(self) -> Alphabet: ...
    def __init__(
        self,
        alphabet: Alphabet,
        letters: NDArray[np.uint32],
        own: NDArray[np.uint8],
        owners: NDArray[np.int32],
        starts: NDArray[np.int64],
        spare: NDArray[np.int64],
        short_keys: Seeds,
        tiers: Sequence[Seeds],
    ) -> None: ...
    def scan(self, block: bytes, cut_start: bool, cut_end: bool) -> tuple[bytes, int, int]: ...
