"""Frozen dataclasses that are quick to define.

A run defines some seventy, and before Python 3.13 each method of each is compiled on its own: a tenth
of the time of scoring twenty systems by BLEU. So they share one ``__eq__``, ``__hash__`` and ``__repr__``.
"""

from dataclasses import dataclass, field, fields
from typing import Any, TypeVar, dataclass_transform

T = TypeVar("T")


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def frozen(cls: type[T]) -> type[T]:
    """A class decorator that acts like ``@dataclass(frozen=True)``."""
    for name, method in (("__eq__", _equal), ("__hash__", _hash), ("__repr__", _repr)):
        if name not in vars(cls):
            setattr(cls, name, method)
    cls.__doc__ = cls.__doc__ or cls.__name__  # Or dataclass would write one from the signature.
    return dataclass(frozen=True, eq=False, repr=False)(cls)


def _compared(record: Any) -> tuple[object, ...]:
    return tuple(getattr(record, entry.name) for entry in fields(record) if entry.compare)


def _equal(record: Any, other: Any) -> Any:
    return _compared(record) == _compared(other) if type(other) is type(record) else NotImplemented


def _hash(record: Any) -> int:
    return hash(_compared(record))


def _repr(record: Any) -> str:
    parts = (f"{entry.name}={getattr(record, entry.name)!r}" for entry in fields(record) if entry.repr)
    return f"{type(record).__qualname__}({', '.join(parts)})"
