"""The path through a lattice with the smallest edit distance to an output."""

import numpy as np
from numpy.typing import NDArray

def closest_path(
    edges: NDArray[np.int32], units: NDArray[np.uint32], output: NDArray[np.uint32], cells: int = ...
) -> list[int]: ...
