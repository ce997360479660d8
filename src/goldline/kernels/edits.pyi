"""Levenshtein alignment: the counts of hits, substitutions, deletions and insertions."""

import numpy as np
from numpy.typing import NDArray

from goldline.kernels.rows import Rows

def count_edits(rows: Rows, outputs: int) -> tuple[NDArray[np.int32], NDArray[np.int32]]: ...
