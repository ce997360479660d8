"""chrF's F-score, precision and recall from summed n-gram counts."""

import numpy as np
from numpy.typing import NDArray

def mean_f_scores(sums: NDArray[np.float64], beta: float) -> NDArray[np.float64]: ...
