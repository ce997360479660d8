"""Agreement between raters, on the outputs that several of them rated."""

import numpy as np

from goldline.details.ratings import RaterAgreement
from goldline.human.ratings.ranking import RatingMatrix
from goldline.report import Notices, finite
from goldline.stats.agreement import Codings, alpha, distinct, in_words, with_intervals
from goldline.stats.config import InferenceConfig


def rater_agreement(matrix: RatingMatrix, config: InferenceConfig, notices: Notices) -> RaterAgreement:
    """Krippendorff's alpha between the raters, with its interval.

    A preference is counted once for each of its two systems, so it doesn't matter which is named first.
    """
    sides, level = (1, "interval") if matrix.opponents is None else (2, "ordinal")
    data = matrix.from_both_sides()
    has_rater, size = data.raters >= 0, int(data.shown.max()) + 1
    values, labels = np.unique(data.scores[has_rater], return_inverse=True)
    codings = Codings.of(data.shown[has_rater], data.raters[has_rater], labels, values, size)
    outputs = int((codings.per_item >= 2).sum()) // sides
    coefficient = alpha(codings, level) if outputs else None
    if coefficient is None:
        if outputs:
            notices.add("undefined-score", "The raters' alpha is 0/0: all overlapping ratings are the same.")
        return {"outputs": outputs, "level": level, "alpha": None}
    units = np.zeros(size, dtype=np.int64)
    units[data.shown] = distinct(data.units)[1]
    score = with_intervals({"alpha": coefficient}, units, config)["alpha"]
    return {
        "outputs": outputs,
        "level": level,
        "alpha": {"value": finite(score.value), "low": finite(score.low), "high": finite(score.high)},
        "words": in_words(coefficient.value),
    }
