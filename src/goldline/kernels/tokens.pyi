"""The rule-based tokenizers, on rows of code points."""

import numpy as np
from numpy.typing import NDArray

from goldline.kernels.rows import Rows

PLAIN: int
ALONE: int
MARK: int
DIGIT: int
HYPHEN: int

def separate(rows: Rows, kinds: NDArray[np.uint8], padded: bool) -> Rows: ...
def detach_punctuation(rows: Rows) -> Rows: ...
