"""Metrics as frozen values. Calling one gives a bare number: ``BLEU()(references, outputs)``."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from goldline.metrics.base import Metric
    from goldline.metrics.bleu import BLEU
    from goldline.metrics.chrf import ChrF
    from goldline.metrics.entities import EntityF1, EntityMacroF1, EntityPrecision, EntityRecall
    from goldline.metrics.error_rates import CER, MER, WER, WIL, MixedErrorRate, MultiReferenceWER
    from goldline.metrics.labels import MCC, Accuracy, BalancedAccuracy, Cost, FScore, Precision, Recall
    from goldline.metrics.tags import SentenceAccuracy, TagAccuracy, TagMacroF1
    from goldline.metrics.ter import TER

__all__ = [
    "BLEU",
    "CER",
    "MCC",
    "MER",
    "TER",
    "WER",
    "WIL",
    "Accuracy",
    "BalancedAccuracy",
    "ChrF",
    "Cost",
    "EntityF1",
    "EntityMacroF1",
    "EntityPrecision",
    "EntityRecall",
    "FScore",
    "Metric",
    "MixedErrorRate",
    "MultiReferenceWER",
    "Precision",
    "Recall",
    "SentenceAccuracy",
    "TagAccuracy",
    "TagMacroF1",
]

# Loaded on first use: a run pays the start-up of its own metrics only.
_MODULES = {
    "base": ("Metric",),
    "bleu": ("BLEU",),
    "chrf": ("ChrF",),
    "entities": ("EntityF1", "EntityMacroF1", "EntityPrecision", "EntityRecall"),
    "error_rates": ("CER", "MER", "WER", "WIL", "MixedErrorRate", "MultiReferenceWER"),
    "labels": ("MCC", "Accuracy", "BalancedAccuracy", "Cost", "FScore", "Precision", "Recall"),
    "tags": ("SentenceAccuracy", "TagAccuracy", "TagMacroF1"),
    "ter": ("TER",),
}


def __dir__() -> list[str]:
    return __all__


if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        for module, names in _MODULES.items():
            if name in names:
                return getattr(import_module(f"goldline.metrics.{module}"), name)
        raise AttributeError(f"module 'goldline.metrics' has no attribute {name!r}")
