"""Encodes the lines of a text as integers, one for each distinct line."""

import numpy as np
from numpy.typing import NDArray

def code_lines(
    data: bytes, slots: NDArray[np.int32], codes: NDArray[np.int32], spans: NDArray[np.int64]
) -> int: ...
