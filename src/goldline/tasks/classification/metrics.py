"""The classification metrics by name."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from goldline.errors import InputError, unknown_choice
from goldline.frozen import frozen
from goldline.metrics.base import Metric
from goldline.metrics.labels import AVERAGES, MCC, Accuracy, BalancedAccuracy, Cost, FScore, Precision, Recall

_PLAIN = {metric.name: metric for metric in (Accuracy(), BalancedAccuracy(), MCC())}
_RATES = ("f1", "precision", "recall", "fbeta")
_NAMES = (*_PLAIN, "cost", *_RATES, *(f"{average}-{rate}" for average in AVERAGES for rate in _RATES))


class _AsAsked:
    """A mixin that makes a metric keep the name by which the user asked for it."""

    asked: str

    @property
    def name(self) -> str:
        return self.asked


@dataclass(frozen=True, kw_only=True)
class _Precision(_AsAsked, Precision):
    asked: str


@dataclass(frozen=True, kw_only=True)
class _Recall(_AsAsked, Recall):
    asked: str


@dataclass(frozen=True, kw_only=True)
class _FScore(_AsAsked, FScore):
    asked: str


@frozen
class LabelMetrics:
    """Builds the classification metrics by name, for one run's settings.

    ``pooled`` says that precision and recall over all labels differ from accuracy.
    """

    positive: str | None
    beta: float | None
    costs: Mapping[tuple[str, str], Any] | None
    pooled: bool

    def defaults(self) -> list[str]:
        scope = "macro-" if self.positive is None else ""
        names = [] if self.costs is None else ["cost"]
        if self.beta is not None:
            names.append(f"{scope}fbeta")
        if self.positive is not None:
            return [*names, "f1", "precision", "recall", "macro-f1", "accuracy"]
        return [*names, "macro-f1", "accuracy", *(["precision", "recall"] if self.pooled else [])]

    def named(self, name: str) -> Metric:
        if name not in _NAMES:
            raise unknown_choice("classification metric", name, _NAMES)
        if name in _PLAIN:
            return _PLAIN[name]
        if name == "cost":
            if self.costs is None:
                raise InputError("The metric cost needs the cost of each error.", "Add --costs FILE.")
            return Cost(costs=self.costs)
        average, _, rate = name.rpartition("-")
        if not average and self.positive is None and not self.pooled:
            raise InputError(
                f"The metric {name} is about one label.", f"Add --positive LABEL, or ask for macro-{name}."
            )
        scope: dict[str, Any] = {"average": average or "micro"}
        if not average and self.positive is not None:
            scope = {"positive": self.positive}
        if rate in ("precision", "recall"):
            return (_Precision if rate == "precision" else _Recall)(asked=name, **scope)
        if rate == "f1":
            return _FScore(asked=name, **scope)
        if self.beta is None:
            raise InputError(f"The metric {name} needs a beta.", "Add --beta B, such as --beta 2.")
        return _FScore(asked=name, beta=self.beta, **scope)
