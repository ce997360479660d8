"""The hash table that numbers the n-grams of a language model."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

_Codes: TypeAlias = NDArray[np.int32]

def number_pairs(
    contexts: _Codes, words: _Codes, numbers: _Codes, slots: _Codes, pairs: _Codes, count: int, add: bool
) -> int:
    """Look up (context, word) pairs in a hash table, write their ids to ``numbers``, and return its size.

    The id is -1 if a part is negative, or if the pair is new and ``add`` is false. The first ``count`` rows
    of ``pairs`` are the known pairs. ``slots`` starts as zeros, and its length is a power of two. Both must
    have room for every pair to be new, and ``slots`` for one more.
    """
