"""The human score of a transcription: each transcriber's error rate against the others."""

from collections.abc import Sequence

import numpy as np

from goldline.counts import Counts, Floats, total
from goldline.data import References
from goldline.errors import plural
from goldline.metrics.base import Metric
from goldline.metrics.error_rates import ErrorRate
from goldline.tasks.base import SystemEntry


class Transcribers:
    """Several people's prepared references, blank where one of them lacks an item.

    ``transcripts`` has the same texts as plain outputs, without alternatives.
    """

    def __init__(self, gold: Sequence[Sequence[str]], transcripts: Sequence[Sequence[str]]) -> None:
        self._gold, self._transcripts = gold, transcripts
        self._present = np.array([[bool(text.strip()) for text in texts] for texts in gold])
        self._people = self._present.sum(axis=0)
        self.overlap = bool((self._people > 1).any())

    def own_score(self, metric: ErrorRate) -> float:
        return float(metric.score(total(self._leave_one_out(metric, self._transcripts))))

    def score_of(self, metric: ErrorRate, output: Sequence[str]) -> float:
        """A system's score on the transcribers' own terms: the same items and references."""
        return float(metric.score(total(self._leave_one_out(metric, [output] * len(self._gold)))))

    def _leave_one_out(self, metric: Metric, outputs: Sequence[Sequence[str]]) -> Floats:
        """The counts of each ``outputs[i]`` against everyone but transcriber i.

        An item's counts are the mean over its transcribers, so that every item weighs as it does
        for a system. They are zero where it has only one.
        """
        sums = np.zeros((len(self._people), 4))
        for person, output in enumerate(outputs):
            if items := np.flatnonzero(self._present[person] & (self._people > 1)).tolist():
                others = (
                    [texts[at] for at in items] for who, texts in enumerate(self._gold) if who != person
                )
                counts = metric.statistics(References(*others), [output[at] for at in items])
                sums[items] += np.asarray(counts)
        return np.asarray(sums / np.maximum(self._people, 1)[:, None])

    def entry(self) -> SystemEntry:
        transcripts = self._transcripts

        def counts(metric: Metric) -> Counts | None:
            return self._leave_one_out(metric, transcripts) if isinstance(metric, ErrorRate) else None

        definition = (
            f"Each of the {len(transcripts)} transcribers, scored against the "
            f"{'other' if len(transcripts) == 2 else 'others'}. Systems have one more reference to match, "
            "which favours them."
        )
        if alone := int((self._people == 1).sum()):
            definition += f" This leaves out {plural(alone, 'utterance')} with one transcriber."
        return SystemEntry("transcribers", "human", definition, counts=counts)
