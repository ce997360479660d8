"""Evaluate NLP systems, and learn whether the number means anything.

Only the names in ``__all__`` and in ``goldline.metrics`` are public. ``__init__.pyi`` lists them, and they
load on first use, so that the command line starts without NumPy.
"""

import lazy_loader

from goldline.version import VERSION

__version__ = VERSION
__getattr__, _, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
