"""Cells that hold several labels, as JSON, Python, NumPy, R and annotation tools write them."""

import ast
import json
import re
from typing import Any

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
#: What stands around the entries of a list, a tuple, a set, an array or a vector of R.
_WRAPPED = r"(?s)(?:array|tensor)\(\[(.*)\](?:,[^\]]*)?\)|\[(.*)\]|c?\((.*)\)|\{(.*)\}|set\(()\)"
_FRACTION = r"[-+]?(?:\d*+\.\d++(?:[eE][-+]?\d++)?|\d[eE]-\d++|0,\d\d++)"
#: The longest cell that is parsed as Python. No list of labels comes near it.
_LONGEST = 100_000
#: The score from which spaCy counts a category among an item's several labels.
THRESHOLD = 0.5


def is_scores(cell: str) -> bool:
    """Whether a cell is a fraction or a row of them, as probabilities and logits are."""
    if not cell or cell[-1] not in "0123456789.])" or cell.isdecimal():
        return False
    numbers = re.split(r"[,; \t]+", cell.removeprefix("tensor").removeprefix("array").strip("[]() "))
    fractions = sum(re.fullmatch(_FRACTION, number) is not None for number in numbers)
    whole = sum(number in ("0", "1", "0.", "1.") for number in numbers)
    return bool(re.fullmatch(_FRACTION, cell)) or 0 < fractions == len(numbers) - whole


def list_entries(cell: str, *, several: bool) -> list[Any] | None:
    """The labels in a cell that holds a list or an object; None for any other cell.

    Unless items have ``several`` labels, only what can't be a label itself counts as a list.
    """
    if cell[:1] not in ("[{(acts" if several else "[{") or not cell:
        return None
    value = _decoded(cell)
    if isinstance(value, dict):
        return _entries_of_object(value, several)
    if isinstance(value, list):
        return value
    if (wrapped := re.fullmatch(_WRAPPED, cell)) is None or len(cell) > _LONGEST:
        return None
    inner = wrapped[wrapped.lastindex or 0]
    if re.fullmatch(rf"(?:\s*+(?:np\.str_\()?(?:{_QUOTED})\)?\s*+,?)++\s*", inner) and (
        several or cell[0] == "["
    ):
        return [_unquoted(entry) for entry in re.findall(_QUOTED, inner)]
    if not several or re.search(r"""[\[\](){}'":]""", inner):
        return None
    # Without quotes, only commas or numbers show a list of several: '[no answer]' is one label.
    if "," in inner or not inner.strip() or (cell[0] == "[" and " " not in inner):
        return [entry for entry in map(str.strip, inner.split(",")) if entry]
    numbers = all(re.fullmatch(r"-?\d+\.?\d*", entry) for entry in inner.split())
    return [entry.removesuffix(".") for entry in inner.split()] if numbers else None


def _unquoted(entry: str) -> str:
    return re.sub(r"""\\(['"\\])""", r"\1", entry[1:-1])


def _decoded(cell: str) -> Any:
    try:
        return json.loads(cell)
    except (ValueError, RecursionError):
        pass
    if len(cell) > _LONGEST or not cell.startswith("{'") or "\\" in cell:
        return None
    try:
        return ast.literal_eval(cell)
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return None


def _entries_of_object(fields: dict[Any, Any], several: bool) -> list[Any] | None:
    """Label Studio's choices, or spaCy's categories: the best one, or all that reach the threshold."""
    if list(fields) == ["choices"] and isinstance(fields["choices"], list):
        return list(fields["choices"])
    if isinstance(fields.get("cats"), dict):
        fields = fields["cats"]
    if not fields.keys().isdisjoint(("label", "score", "id")):
        return None
    try:
        scores = {name: float(score) for name, score in fields.items()}
    except (TypeError, ValueError, OverflowError):
        return None
    if not all(0 <= score <= 1.001 for score in scores.values()):
        return None
    if several or len(scores) < 2 or set(scores.values()) <= {0, 1}:
        return [name for name, score in scores.items() if score >= THRESHOLD]
    return [max(scores, key=scores.__getitem__)]
