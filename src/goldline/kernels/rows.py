"""Ragged arrays: the form in which kernels take and return texts."""

import numpy as np
from numpy.typing import NDArray

from goldline.frozen import frozen


@frozen
class Rows:
    """A ragged array of code points or word ids: row i is ``values[bounds[i] : bounds[i + 1]]``."""

    values: NDArray[np.uint32]
    bounds: NDArray[np.int64]

    @property
    def lengths(self) -> NDArray[np.int64]:
        return self.bounds[1:] - self.bounds[:-1]
