"""Checks stored JSON against the annotations of a dataclass or a ``TypedDict``, with msgspec.

msgspec is imported only when a stored file is read.
"""

import re
from collections.abc import Iterator
from typing import TypeVar

from goldline.errors import InputError

T = TypeVar("T")


class DamagedError(InputError):
    """A stored file isn't what goldline wrote. ``fault`` says where in it, and what is wrong."""

    def __init__(self, fault: str, noun: str = "file") -> None:
        super().__init__(
            f"The {noun} is damaged: {fault}.", "Restore it, or run the command that wrote it again."
        )
        self.fault = fault


def restore(record: type[T], data: object, path: str) -> T:
    """``data`` as a ``record``. ``path`` names the data in the message of a ``DamagedError``.

    Unknown fields are passed over, since a later release may add some.
    """
    import msgspec

    try:
        return msgspec.convert(data, record)
    except (msgspec.ValidationError, UnicodeError) as error:  # The latter for a lone surrogate in a key.
        problem, _, inner = str(error).partition(" - at `$")
        path += inner.removesuffix("`")
        if missing := re.fullmatch(r"Object missing required field `(.*)`", problem):
            raise DamagedError(f"{path}.{missing[1]} is missing") from None
        raise DamagedError(f"{path} has the wrong type ({problem[:1].lower()}{problem[1:200]})") from None


def type_faults(record: type, data: object, path: str) -> Iterator[str]:
    """The first way in which ``data`` doesn't follow the record, if there is one."""
    try:
        restore(record, data, path)
    except DamagedError as error:
        yield error.fault
