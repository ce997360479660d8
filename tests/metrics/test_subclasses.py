"""A subclass of a built-in metric."""

import goldline
from goldline.metrics import Accuracy


class Caseless(Accuracy):
    def statistics(self, gold, output):
        return super().statistics([label.lower() for label in gold], [label.lower() for label in output])


def test_its_own_statistics_are_used():
    gold, output = ["A", "b", "b", "A"], ["a", "b", "b", "b"]
    report = goldline.score("classification", gold, {"mine": output}, metrics=Caseless())
    assert Caseless()(gold, output) == report.system("mine").scores[Caseless().name].value == 75
    assert Accuracy()(gold, output) == 50
