"""Prediction by naive Bayes over character n-grams, for the classification baseline."""

import numpy as np
from numpy.typing import NDArray

def fill_slots(grams: NDArray[np.uint64], slots: NDArray[np.int32]) -> None: ...
def best_labels(
    letters: NDArray[np.uint16],
    order: int,
    slots: NDArray[np.int32],
    grams: NDArray[np.uint64],
    starts: NDArray[np.int64],
    labels: NDArray[np.int32],
    weights: NDArray[np.float64],
    priors: NDArray[np.float64],
    charges: NDArray[np.float64],
    scores: NDArray[np.float64],
    best: NDArray[np.int32],
) -> None: ...
