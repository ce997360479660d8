"""The toy task's test set, metric, baseline and error analysis."""

from dataclasses import dataclass, replace
from statistics import median

import numpy as np

from goldline import Metric
from goldline.errors import unknown_choice
from goldline.formats.items import pair
from goldline.tasks.analysis import ErrorAnalyzer, Matches
from goldline.tasks.base import LeakSide, SystemEntry, Task, TestSet
from tests.tasks.estimation import Settings


@dataclass(frozen=True)
class Close(Metric):
    tolerance: float

    def statistics(self, gold, output):
        return [[abs(float(a) - float(b)) <= self.tolerance, 1] for a, b in zip(gold, output, strict=True)]

    def score(self, sums):
        return 100 * sums[..., 0] / sums[..., 1]


class Numbers(TestSet):
    def __init__(self, task, data, settings, reader):
        super().__init__(task, data, settings, reader)
        self.items = self._read(data.gold[0], "gold", "gold")
        self.gold = list(self.items.values)
        self.train = None if data.train is None else self._read(data.train, "train", "gold")

    def read_output(self, name, data):
        file = self._read(data, "system", "output", self.items)
        return [file.values[at] for at in pair(self.items, file, self.notices)]

    def leak_sides(self):
        if self.train is None or self.train.texts is None:
            return ()
        return [LeakSide("source", *(replace(side, values=side.texts) for side in (self.items, self.train)))]

    def _read(self, data, role, side, gold=None):
        file = self.reader.texts(data, role, side=side, gold=gold)
        self.record(role, file)
        return file


class Analyzer(ErrorAnalyzer):
    measure = "The share of close estimates."

    def __init__(self, test):
        self.test = test

    def match(self, output):
        right = np.array(Close(self.test.settings.tolerance).statistics(self.test.gold, output))[:, 0] > 0
        return Matches(np.arange(len(right)), None, right)

    def example(self, at, outputs):
        lines = [("question", self.test.items.texts[at]), ("answer", self.test.gold[at])]
        return {
            "lines": [{"name": name, "spans": [{"text": text}]} for name, text in lines],
            "outputs": [[{"text": output[at], "mark": "changed"}] for output in outputs],
        }


class Estimation(Task):
    name = "estimation"
    noun = "question"
    kind = "texts"
    settings = Settings
    test_set = Numbers
    inputs = frozenset({"train"})

    def default_metrics(self, test):
        return ["close"]

    def metric(self, test, name):
        if name != "close":
            raise unknown_choice("estimation metric", name, ["close"])
        return Close(test.settings.tolerance)

    def baselines(self, test, primary):
        if test.train is not None:
            usual = str(median(map(float, test.train.values)))
            yield SystemEntry("median", "baseline", "The training median.", ([usual] * len(test),))

    def breakdown(self, test, output):
        errors = [float(said) - float(gold) for gold, said in zip(test.gold, output, strict=True)]
        counts = {
            "too high": sum(error > 0 for error in errors),
            "too low": sum(error < 0 for error in errors),
        }
        rows = [[{"text": direction}, {"count": count}] for direction, count in counts.items()]
        return {"tables": [{"title": "Direction of errors", "headers": ["Direction", "Items"], "rows": rows}]}

    def error_analyzer(self, test):
        return Analyzer(test)


TASK = Estimation()
