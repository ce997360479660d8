"""A user's subclass of Metric, which must not be affected by what built-in metrics add."""

import inspect
from dataclasses import make_dataclass

import pytest

import goldline
from goldline import Metric

NAMES = [
    *(
        "count",
        "labels",
        "kind",
        "details",
        "title",
        "bounds",
        "trials",
        "per_label",
        "item_scores",
        "traits",
    ),
    *("statistics_many", "sacrebleu_signature", "_labels", "_details", "_count", "_title"),
]
GOLD, OUTPUTS = [*"aabbabab"], {"good": [*"aabbabaa"], "poor": [*"bbbaabaa"]}


class Plain(Metric):
    name = signature = "mine"

    def statistics(self, gold, output):
        assert type(gold) is type(output) is list
        return [[a == b, 1] for a, b in zip(gold, output, strict=True)]

    def score(self, sums):
        return 100 * sums[..., 0] / sums[..., 1]


def report(metric):
    options = {"metrics": [metric], "resamples": 50, "per_item": True, "errors": True}
    return goldline.score("classification", GOLD, OUTPUTS, **options).to_dict()


def test_fields_without_defaults_stay_required():
    own = make_dataclass("Own", [*NAMES, "last"], bases=(Plain,), frozen=True)
    assert {entry.default for entry in inspect.signature(own).parameters.values()} == {
        inspect.Parameter.empty
    }
    assert report(own(*range(len(NAMES) + 1))) == report(Plain())


@pytest.mark.parametrize("value", [3, "text", (0, 1), None, True])
def test_fields_with_defaults_change_no_report(value):
    own = make_dataclass("Own", [(name, object, value) for name in NAMES], bases=(Plain,), frozen=True)
    assert report(own()) == report(Plain())


def test_methods_of_its_own_are_never_called():
    own = type("Own", (Plain,), dict.fromkeys(NAMES, lambda *_: pytest.fail("This is the user's method.")))
    assert own()(GOLD, OUTPUTS["good"]) == 87.5
    assert report(own()) == report(Plain())


@pytest.mark.parametrize("method", ["statistics", "score"])
def test_both_methods_are_required(method):
    with pytest.raises(TypeError, match="abstract"):
        type("Own", (Metric,), {method: getattr(Plain, method)})()
