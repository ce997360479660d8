"""The settings of the intervals and tests in one report."""

import math
import zlib

import numpy as np

from goldline.errors import InputError, unknown_choice
from goldline.frozen import frozen

TESTS = ("randomization", "bootstrap")
CORRECTIONS = ("step-down", "holm", "none")
DEFAULT_RESAMPLES = 10_000
MAX_RESAMPLES = 10_000_000


@frozen
class InferenceConfig:
    """The settings of all intervals and tests in one report.

    If ``resamples`` is None, the number depends on the size of the job. With 0 there are only scores.
    ``correction`` is the one asked for: step-down gives way to Holm's where a test doesn't swap units.
    """

    confidence: float = 0.95
    resamples: int | None = None
    seed: int = 0
    test: str = "randomization"
    correction: str = "step-down"

    def __post_init__(self) -> None:
        if not isinstance(self.confidence, int | float) or not 0.5 <= self.confidence <= 0.9999:
            raise InputError(
                f"The confidence is {self.confidence!r}.", "Give a share from 0.5 to 0.9999, such as 0.95."
            )
        count = self.resamples
        if count is not None and (not isinstance(count, int | np.integer) or not 0 <= count <= MAX_RESAMPLES):
            raise InputError(
                f"The number of resamples is {count!r}.", f"Give a whole number from 0 to {MAX_RESAMPLES:,}."
            )
        if not isinstance(self.seed, int | np.integer) or self.seed < 0:
            raise InputError(f"The seed is {self.seed!r}.", "Give a whole number, 0 or more.")
        if self.test not in TESTS:
            raise unknown_choice("test", str(self.test), TESTS)
        if self.correction not in CORRECTIONS:
            raise unknown_choice("correction", str(self.correction), CORRECTIONS)

    @property
    def alpha(self) -> float:
        return round(1 - self.confidence, 12)

    def draws(self, family: int = 1, usual: int = DEFAULT_RESAMPLES) -> int:
        """The number of resamples: by default enough for the smallest p to survive a family's correction."""
        if self.resamples is not None:
            return int(self.resamples)
        return max(usual, math.ceil(2 * family / self.alpha))

    def generator(self, purpose: str, block: int = 0) -> "np.random.Generator":
        """A random stream for each purpose and block, so that no draw depends on the order of work."""
        return np.random.default_rng([int(self.seed), zlib.crc32(purpose.encode()), block])
