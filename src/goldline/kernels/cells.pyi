"""Splits lines into cells and encodes them as integers, without a Python object for each cell."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

_Offsets: TypeAlias = NDArray[np.int64]
_Small: TypeAlias = NDArray[np.int32]

def scan_lines(text: bytes) -> tuple[_Offsets, _Offsets, _Small, _Small]:
    """Each line's start, its end without trailing blanks, and its cell counts by tabs and by blanks."""

def number_column(
    text: bytes, starts: _Offsets, ends: _Offsets, rows: _Offsets, column: int, tabs: bool
) -> tuple[_Small, list[str]]:
    """Encode one column of the lines ``rows``: a code for each line, and the distinct cell texts.

    Cells are trimmed. A line with too few cells gets the empty text.
    """

def number_cells(text: bytes, count: int) -> tuple[_Small, list[str]]:
    """Encode the first ``count`` cells between blanks and line ends: their codes and distinct texts."""
