"""Agreement between raters, on the outputs that several of them rated."""

import numpy as np

from goldline.human.ratings.ranking import RatingMatrix
from goldline.report import Json, Notices, to_json
from goldline.stats.agreement import Codings, alpha, distinct, in_words, with_intervals
from goldline.stats.config import InferenceConfig


def agreement(design: RatingMatrix, plan: InferenceConfig, notices: Notices) -> Json:
    """Krippendorff's alpha. Preferences count from both sides, so their order changes nothing."""
    sides, level = (1, "interval") if design.opponents is None else (2, "ordinal")
    data = design.from_both_sides()
    human, size = data.raters >= 0, int(data.shown.max()) + 1
    values, labels = np.unique(data.scores[human], return_inverse=True)
    codings = Codings.of(data.shown[human], data.raters[human], labels, values, size)
    outputs = int((codings.per_item >= 2).sum()) // sides
    found = alpha(codings, level) if outputs else None
    if found is None:
        if outputs:
            notices.add("undefined-score", "The raters' alpha is 0/0: all overlapping ratings are the same.")
        return {"outputs": outputs, "level": level, "alpha": None}
    units = np.zeros(size, dtype=np.int64)
    units[data.shown] = distinct(data.units)[1]
    score = with_intervals({"alpha": found}, units, plan)["alpha"]
    figure = to_json({"value": score.value, "low": score.low, "high": score.high})
    return {"outputs": outputs, "level": level, "alpha": figure, "words": in_words(found.value)}
