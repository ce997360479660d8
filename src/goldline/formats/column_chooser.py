"""Chooses a file's columns: by the user's options first, and then by the headers of a role.

Each reader adds only its own rules about what the cells look like, and hands what those leave to
``one_of``, so that every command refuses an ambiguous or absent column in the same words.
"""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence

from goldline.errors import InputError, listing, quoted, unknown_choice
from goldline.formats.columns import Role, folded, is_named
from goldline.frozen import frozen


@frozen
class ColumnChooser(ABC):
    """The base of anything that has columns. Its methods give a column as its index from 0.

    ``name`` is the file's name for messages, and ``headers`` is None without a header row.
    """

    name: str
    headers: Sequence[str] | None

    @property
    @abstractmethod
    def width(self) -> int:
        """The number of columns."""

    @property
    def column_names(self) -> Sequence[str]:
        """The headers, or without a header row the columns' numbers from 1."""
        return self.headers or [str(at + 1) for at in range(self.width)]

    def title(self, column: int) -> str:
        """A column as messages name it."""
        return quoted(self.headers[column]) if self.headers and self.headers[column] else str(column + 1)

    def choose(
        self, role: Role, option: str | None = None, *, skip: Collection[int | None] = ()
    ) -> int | None:
        """The column for a role, or None if neither the option nor a header names one.

        Parameters
        ----------
        role
            What the column holds.
        option
            The header or number that the user gave, if any.
        skip
            Columns that have another role already. The user may still name them.
        """
        if option is not None:
            return self.index(option)
        found = self.by_header(role, skip=skip)
        return self.one_of(role, found[:1] if role.leftmost else found) if found else None

    def index(self, option: str) -> int:
        """The column that the user named, by its header or by its number from 1."""
        if self.headers and self.headers.count(option) == 1:
            return self.headers.index(option)
        if found := self.find({option.casefold(), folded(option)}):
            return found[0]
        if option.isdecimal() and len(option) < 10 and 1 <= int(option) <= self.width:
            return int(option) - 1
        raise unknown_choice("column", option, self.column_names, file=self.name)

    def by_header(self, role: Role, *, skip: Collection[int | None] = ()) -> list[int]:
        """The columns in the first of the role's ranks that has any, apart from those in ``skip``."""
        for rank in role.ranks:
            if found := [at for at in self.find(rank) if at not in skip]:
                return found
        return []

    def find(self, names: Collection[str]) -> list[int]:
        """The columns whose header is one of the lower-case ``names``. A repeated header is refused."""
        headers = self.headers or ()
        found = [at for at, header in enumerate(headers) if is_named(header, names)]
        first: dict[str, int] = {}
        for at in found:
            if (other := first.setdefault(folded(headers[at]), at)) != at:
                raise InputError(
                    f"Columns {other + 1} and {at + 1} are both named {quoted(headers[at])}.",
                    "Rename one, or choose the column by its number.",
                    file=self.name,
                )
        return found

    def one_of(self, role: Role, candidates: Sequence[int]) -> int:
        """The only candidate for a role. Several, or none, are refused."""
        if len(candidates) != 1:
            raise self.refusal(role, candidates)
        return candidates[0]

    def refusal(self, role: Role, candidates: Sequence[int]) -> InputError:
        """The error for a role that several columns could have, or none."""
        header = quoted(role.ranks[0][0])
        if candidates:
            cause = f"The columns {listing(map(self.title, candidates), 8)} could each hold the {role.noun}."
            cure = f"Choose one with {role.option}" if role.option else f"Keep one, under the header {header}"
        else:
            cause = f"No column holds the {role.noun}."
            cure = f"Name one with {role.option}" if role.option else f"Add one, under the header {header}"
        return InputError(cause, f"{cure}, or {role.advice}." if role.advice else f"{cure}.", file=self.name)
