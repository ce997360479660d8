"""Metrics as frozen values. Calling one gives a bare number: ``BLEU()(references, outputs)``.

``__init__.pyi`` lists them. Each loads on first use, so a run pays for the start-up of its own metrics only.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
