"""Clipped n-gram matches, for BLEU and chrF."""

import numpy as np
from numpy.typing import NDArray

from goldline.kernels.rows import Rows

MAX_ORDER: int

def clipped_matches(
    rows: Rows, references: int, outputs: int, order: int, pooled: bool
) -> NDArray[np.int32]: ...
