"""Class labels: their canonical spelling, and sequences of labels or label sets as integer codes."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from dataclasses import dataclass
from itertools import compress, count
from typing import Any, Self, overload

import numpy as np
from numpy.typing import NDArray

from goldline.data import as_list, is_missing
from goldline.errors import InputError

# '01' and '1.10' are left alone: as codes in a taxonomy they differ from '1' and '1.1'.
_WHOLE = re.compile(r"[+-]?(0|[1-9][0-9]*)(\.0+|,00?)?")
_EXPONENT = re.compile(r"[+-]?[0-9](\.[0-9]+)?[eE][+-]?[0-9]{2}|[+-]?[0-9]\.[0-9]+[eE][+-]?[0-9]")
_BOOLEANS = {"True": "true", "TRUE": "true", "False": "false", "FALSE": "false"}

#: Joins the labels of one set into a name, so that sets are paired and compared as labels are.
_SEPARATOR = "\0"
FASTTEXT_PREFIX = "__label__"
_BINARY = {"0": "false", "1": "true"}


def canonical_label(value: object) -> str:
    """A label as NFC text without padding; '' if it is missing.

    Spellings that programs give to one value become one: 1, 1.0 and 1e+00; true, True and TRUE.
    """
    if isinstance(value, np.generic):
        value = value.item()
    if is_missing(value):
        return ""
    text = value.decode("utf-8", "backslashreplace") if isinstance(value, bytes) else str(value)
    text = unicodedata.normalize("NFC", text.strip().strip("\ufeff").strip())
    if whole := _WHOLE.fullmatch(text):
        return f"-{whole[1]}" if text[0] == "-" and whole[1] != "0" else whole[1]
    if _EXPONENT.fullmatch(text) and abs(number := float(text)) < 1e15:
        return str(int(number) if number.is_integer() else number)
    return _BOOLEANS.get(text, text)


def look_alikes(names: Iterable[str], *, strict: bool = False) -> list[list[str]]:
    """The groups of names that were probably meant to be one, as happens in a table typed by hand.

    Such names differ only in case, width, spacing or final punctuation. ``strict`` is for tag sets, in
    which '$,' and '$.' are different tags: it overlooks only case, width and one full stop after a word.

    >>> look_alikes(["Amina", "Bola", "amina."])
    [['Amina', 'amina.']]
    """
    groups: dict[str, list[str]] = {}
    for name in names:
        key = unicodedata.normalize("NFKC", name).casefold()
        if not strict:
            key = " ".join(key.split())
            key = key.rstrip(".,;") or key
        elif key[:1].isalpha():
            key = key.removesuffix(".")
        groups.setdefault(key, []).append(name)
    return [group for group in groups.values() if len(group) > 1]


@dataclass(frozen=True, eq=False)
class Coded(Sequence[str]):
    """A categorical sequence of strings: entry i is ``names[codes[i]]``."""

    names: Sequence[str]
    codes: NDArray[np.int32]

    @classmethod
    def of(cls, values: Sequence[Any], name: Callable[[Any], str] = str) -> Self:
        """Encode values in order of first appearance, calling ``name`` once for each distinct value."""
        index: dict[Any, int] = defaultdict(count().__next__)
        codes = np.fromiter(map(index.__getitem__, values), np.int32, len(values))
        return cls.merging(list(map(name, index)), codes)

    @classmethod
    def of_lines(cls, text: str) -> Self:
        """Encode the lines of a text with LF line ends."""
        from goldline.kernels.line_codes import code_lines

        data = (text if text.endswith("\n") else f"{text}\n").encode("utf-8", "surrogatepass")
        lines = data.count(b"\n")
        codes, spans = np.empty(lines, dtype=np.int32), np.empty((lines, 2), dtype=np.int64)
        distinct = code_lines(data, np.zeros(2 << lines.bit_length(), dtype=np.int32), codes, spans)
        names = (data[start : start + size] for start, size in spans[:distinct].tolist())
        return cls([name.decode("utf-8", "surrogatepass") for name in names], codes)

    @classmethod
    def merging(cls, names: Sequence[str], codes: NDArray[np.integer]) -> Self:
        """Like the constructor, but equal ``names`` are merged into one code."""
        index: dict[str, int] = defaultdict(count().__next__)
        merged = np.fromiter(map(index.__getitem__, names), np.int32, len(names))
        return cls(
            list(index), merged[codes] if len(index) < len(names) else codes.astype(np.int32, copy=False)
        )

    def __len__(self) -> int:
        return len(self.codes)

    @overload
    def __getitem__(self, at: int) -> str: ...
    @overload
    def __getitem__(self, at: slice) -> list[str]: ...
    def __getitem__(self, at: int | slice) -> str | list[str]:
        if isinstance(at, slice):
            return [self.names[code] for code in self.codes[at].tolist()]
        return self.names[int(self.codes[at])]

    def __iter__(self) -> Iterator[str]:
        return map(self.names.__getitem__, self.codes.tolist())

    def part(self, rows: slice | NDArray[np.integer]) -> Self:
        """Some of the entries, with only the names that they use."""
        codes = self.codes[rows]
        used = np.bincount(codes, minlength=len(self.names)) > 0
        if used.all():
            return type(self)(self.names, codes)
        return type(self)(list(compress(self.names, used)), (np.cumsum(used, dtype=np.int32) - 1)[codes])

    def codes_in(self, index: dict[str, int]) -> NDArray[np.int32]:
        """The codes under a shared ``index`` of names, which grows by the names that it lacks."""
        shared = np.array([index.setdefault(name, len(index)) for name in self.names], dtype=np.int32)
        return shared[self.codes]


class LabelSets(Coded):
    """Multi-label data. Each name stands for a whole set of labels, and '' for the empty set."""


def set_name(labels: Iterable[object]) -> str:
    """The name that stands for a set of labels in ``LabelSets``."""
    return _SEPARATOR.join(sorted(set(map(canonical_label, labels)) - {""}))


def members(name: str) -> list[str]:
    """The labels that a name stands for: none for '', and one for a plain label."""
    return name.split(_SEPARATOR) if name else []


def label_names(labels: Coded) -> list[str]:
    """The distinct labels that items have, sorted."""
    used = np.flatnonzero(np.bincount(labels.codes)).tolist()
    return sorted({label for code in used for label in members(labels.names[code])})


def is_indicator_row(labels: Sequence[object]) -> bool:
    """Whether a list holds one indicator or probability per class, like [0, 1, 0], instead of labels."""
    names = list(map(canonical_label, labels))
    if len(set(names)) < len(names) and set(names) <= {*_BINARY, *_BINARY.values()}:
        return True
    return len(names) > 1 and all(name.startswith("0.") and name[2:].isdecimal() for name in names)


def multi_hot(data: Any, *, expected: bool = False) -> NDArray[np.bool_] | None:
    """Data in memory as a matrix with a row for each item and a column for each label, if it is one.

    Lists that are all [0, 1] could be the set of those two labels, and count only if one is ``expected``.
    """
    if hasattr(data, "columns"):
        return None
    if hasattr(data, "toarray"):
        data = data.toarray()
    is_array = getattr(data, "ndim", 1) == 2
    if not is_array:
        if (
            isinstance(data, Coded | Iterator)
            or not isinstance(data, Iterable)
            or getattr(data, "ndim", 1) != 1
        ):
            return None
        first = next(iter(data), None)
        if not isinstance(first, list | tuple) and len(getattr(first, "shape", ())) != 1:
            return None
    try:
        rows = np.asarray(data if isinstance(data, np.ndarray) and is_array else as_list(data, "labels"))
    except ValueError:
        return None
    if (
        rows.ndim != 2
        or rows.shape[1] < 2
        or rows.dtype.kind not in "biuf"
        or not np.isin(rows, (0, 1)).all()
    ):
        return None
    return rows != 0 if is_array or expected or rows.shape[1] > 2 or (rows != (0, 1)).any() else None


def paired_multi_hot(gold: NDArray[np.bool_] | None, output: Any, name: str) -> Any:
    """An output as a multi-hot matrix if it is one, checked to be as wide as the ``gold`` matrix."""
    if gold is None or (rows := multi_hot(output, expected=True)) is None:
        return output
    if rows.shape[1] != gold.shape[1]:
        raise InputError(
            f"The gold data has {gold.shape[1]:,} columns of labels but {name} has {rows.shape[1]:,}.",
            "Give both a column for every label, in the same order.",
        )
    return rows


def coded_labels(data: object, name: str) -> Coded:
    """Encode labels passed from Python. Entries that are sets, lists or tuples give ``LabelSets``.

    So does a multi-hot matrix, whose labels are the numbers of its columns from 0.
    """
    if isinstance(data, Coded):
        return data
    if (rows := multi_hot(data)) is not None:
        patterns, codes = np.unique(rows, axis=0, return_inverse=True)
        return LabelSets.merging([set_name(np.flatnonzero(row)) for row in patterns], codes.reshape(-1))
    if getattr(data, "ndim", 1) > 1:
        raise InputError(
            f"{name} has several columns.",
            "Pass one column with a label an item (the argmax of scores), a set of labels an item, "
            "or a multi-hot array such as scores > 0.5.",
        )
    if isinstance(data, np.ndarray) and data.dtype.kind in "iub":
        distinct, codes = np.unique(data, return_inverse=True)
        return Coded.merging(list(map(canonical_label, distinct.reshape(-1))), codes.reshape(-1))
    values = as_list(data, name)
    kinds = set(map(type, values))
    if all(issubclass(kind, str | bytes) or not issubclass(kind, Iterable) for kind in kinds):
        # Other types are named first: True and 1, for one, are the same key of a dictionary.
        simple = kinds <= {str, int, float, type(None)}
        return Coded.of(values if simple else list(map(canonical_label, values)), canonical_label)
    if all(getattr(value, "ndim", None) == 0 for value in values):
        return Coded.of([value.item() for value in values], canonical_label)
    return LabelSets.of([_set_in_memory(value, f"{name}[{at}]") for at, value in enumerate(values)])


def align_boolean_spelling(gold: Coded, other: Coded) -> Coded:
    """Respell binary labels in ``other`` as ``gold`` spells them: true and false, or 1 and 0."""
    ours, theirs = set(gold.names) - {""}, set(other.names) - {""}
    for spelling in (_BINARY, {word: digit for digit, word in _BINARY.items()}):
        if theirs <= spelling.keys() and ours <= set(spelling.values()):
            return type(other)([spelling.get(name, name) for name in other.names], other.codes)
    return other


def align_spelling(gold: Coded, other: Coded) -> Coded:
    """Respell ``other`` as ``gold`` is spelled: its booleans, and with or without fastText's prefix."""
    ours = {name.startswith(FASTTEXT_PREFIX) for name in gold.names if name}
    if len(ours) == 1 and ours != {name.startswith(FASTTEXT_PREFIX) for name in other.names if name}:
        prefix = FASTTEXT_PREFIX if True in ours else ""
        names = (
            set_name(prefix + label.removeprefix(FASTTEXT_PREFIX) for label in members(name))
            for name in other.names
        )
        other = type(other).merging(list(names), other.codes)
    return align_boolean_spelling(gold, other)


def _set_in_memory(value: Any, place: str) -> str:
    if isinstance(value, str | bytes) or not isinstance(value, Iterable):
        return canonical_label(value)
    labels = list(value) if isinstance(value, Set) else as_list(value, place)
    if is_indicator_row(labels) or any(isinstance(label, list | tuple | dict) for label in labels):
        raise InputError(
            f"{place} holds indicators, scores or further lists, not labels.",
            "Pass the item's label, or the set of its labels.",
        )
    return set_name(labels)
