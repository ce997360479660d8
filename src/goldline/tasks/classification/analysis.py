"""Labelled items, one by one."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain
from statistics import median_low

import numpy as np

from goldline.counts import Indices
from goldline.report import Json
from goldline.tasks.analysis import MOST_CHARACTERS, ErrorAnalyzer, Matches, shortened
from goldline.tasks.classification.task import Classification
from goldline.text.labels import Coded, members
from goldline.text.scripts import is_unspaced
from goldline.text.units import ErrorUnits

_UNITS = ErrorUnits("mixed")


class LabelAnalyzer(ErrorAnalyzer[Coded]):
    def __init__(self, task: Classification) -> None:
        self._gold = task.gold
        self._texts = None if task.texts is None else task.texts.values
        self._frequencies: Indices | None = None
        self.measure = "The share of items that are labelled right, by how often "
        if self._texts is not None:
            self.length_noun = "characters" if is_unspaced(self._texts) else "words"
            words = _UNITS.prepare(self._texts)
            self.lengths = np.array([len(text.split()) for text in words])
        if self._texts is not None and task.train_texts is not None:
            seen = Counter(chain.from_iterable(map(str.split, _UNITS.prepare(task.train_texts.values))))
            self._frequencies = np.array(
                [median_low([seen[word] for word in text.split()] or [0]) for text in words]
            )
            self.measure += "their median word occurs in the training text."
        elif task.train is not None:
            seen = Counter(task.train.values)
            self._frequencies = np.array([seen[name] for name in self._gold.names])[self._gold.codes]
            self.measure += "their gold label occurs in the training data."

    def judge(self, output: Coded) -> Matches:
        index: dict[str, int] = {}
        right = self._gold.codes_in(index) == output.codes_in(index)
        return Matches(np.arange(len(right)), self._frequencies, right)

    def example(self, at: int, outputs: Sequence[Coded]) -> Json:
        text = None if self._texts is None else self._texts[at]
        gold, *answers = (members(labels[at]) for labels in (self._gold, *outputs))
        cut = len(text or "") > MOST_CHARACTERS
        return {"input": text and shortened(text), "gold": gold, "answers": answers, "cut": cut}
