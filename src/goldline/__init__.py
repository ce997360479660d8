"""Evaluate NLP systems, and learn whether the number means anything.

Only the names in ``__all__`` and in ``goldline.metrics`` are public. They load on first use,
so that the command line starts without NumPy.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from goldline.version import VERSION

if TYPE_CHECKING:
    from goldline.data import References, Runs
    from goldline.datasets.leaks.leaks import leaks
    from goldline.datasets.splits.split import split
    from goldline.errors import InputError
    from goldline.experiments.crossval.crossval import crossval
    from goldline.human.agreement.agree import agree
    from goldline.human.ratings.ratings import ratings
    from goldline.metrics.base import Metric
    from goldline.report import Report
    from goldline.reporting import render
    from goldline.scoring.perplexity.perplexity import perplexity
    from goldline.scoring.score import score

__version__ = VERSION
__all__ = [
    "InputError",
    "Metric",
    "References",
    "Report",
    "Runs",
    "agree",
    "crossval",
    "leaks",
    "metrics",
    "perplexity",
    "ratings",
    "render",
    "score",
    "split",
]

# No package shares a function's name: importing it would replace the function here.
_HOMES = {
    "InputError": "errors",
    "Metric": "metrics.base",
    "References": "data",
    "Report": "report",
    "Runs": "data",
    "agree": "human.agreement.agree",
    "crossval": "experiments.crossval.crossval",
    "leaks": "datasets.leaks.leaks",
    "perplexity": "scoring.perplexity.perplexity",
    "ratings": "human.ratings.ratings",
    "render": "reporting",
    "score": "scoring.score",
    "split": "datasets.splits.split",
}


def __dir__() -> list[str]:
    return [*__all__, "__version__"]


if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name == "metrics":
            return import_module("goldline.metrics")
        if name in _HOMES:
            return getattr(import_module(f"goldline.{_HOMES[name]}"), name)
        raise AttributeError(f"module 'goldline' has no attribute {name!r}")
