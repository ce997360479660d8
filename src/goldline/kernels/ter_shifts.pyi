"""TER's edit count, with its greedy search for shifts."""

import numpy as np
from numpy.typing import NDArray

from goldline.kernels.rows import Rows

def count_edits(rows: Rows, references: int, outputs: int) -> NDArray[np.int32]: ...
