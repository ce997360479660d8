"""Which columns of a table hold the label, the id and the text."""

from collections.abc import Sequence
from typing import Literal, TypeAlias

from goldline.errors import InputError, listing
from goldline.formats.columns import (
    GOLD_LABEL_NAMES,
    ID_NAMES,
    LABEL_NAMES,
    OUTPUT_LABEL_NAMES,
    PREDICTION_NAMES,
    ROW_NUMBER_NAMES,
    TEXT_NAMES,
    folded,
    is_named,
)
from goldline.formats.numerals import is_number
from goldline.formats.tables.table import Table
from goldline.formats.text_file import ReadOptions
from goldline.frozen import frozen

Side: TypeAlias = Literal["gold", "train", "output"]

_SAMPLE = 1000


@frozen
class Roles:
    label: int
    id: int | None = None
    text: int | None = None


def known_names(options: ReadOptions) -> frozenset[str]:
    named = (options.column, options.id_column, options.text_column)
    return (
        ID_NAMES
        | LABEL_NAMES
        | TEXT_NAMES
        | {folded(name) for name in named if name and not name.isdecimal()}
    )


def assign_roles(table: Table, options: ReadOptions, side: Side) -> Roles:
    """The options decide, then the headers, then what the columns hold."""
    label = _named(table, options.column, required=side != "output")
    key = _named(table, options.id_column, required=side == "gold")
    text = _named(table, options.text_column, required=side == "gold")
    if side == "output" and options.column and not options.column.isdecimal() and label is None:
        label = _stand_in(table, options.column)
    if key is None:
        key = _id_by_name(table, {label, text})
    if label is None:
        label = _label_column(table, side, {key, text})
    free = [at for at in _data_columns(table) if at not in (label, key, text)]
    if key is None and table.headers is None and free and _holds_ids(table.columns[free[0]]):
        key = free.pop(0)
    if text is None and side != "output":
        text = _text_column(table, free)
    return Roles(label, None if key == label else key, None if text == label else text)


def _named(table: Table, column: str | None, *, required: bool) -> int | None:
    """The options name columns of the gold data, which other files needn't all have."""
    if column is None:
        return None
    if column.isdecimal():
        present = len(column) < 10 and int(column) <= len(table.columns)
    else:
        present = any(is_named(header, [folded(column)]) for header in table.headers or ())
    return table.index(column) if present or (required and len(table.columns) > 1) else None


def _stand_in(table: Table, column: str) -> int | None:
    """An output without the named column is read only if it leaves no doubt about another."""
    others = set(_data_columns(table)) - set(table.find(ID_NAMES | TEXT_NAMES))
    if table.headers is None or len(others) == 1 or table.find(PREDICTION_NAMES):
        return None
    return table.index(column)


def _data_columns(table: Table) -> list[int]:
    if table.headers is None or len(table.columns) == 1:
        return list(range(len(table.columns)))
    return [at for at, header in enumerate(table.headers) if header.casefold() not in ROW_NUMBER_NAMES]


def _id_by_name(table: Table, taken: set[int | None]) -> int | None:
    if table.headers is None or len(table.columns) == 1:
        return None
    names = {folded(header) for at, header in enumerate(table.headers) if at not in taken}
    if "id" in names or names & ID_NAMES:
        return table.only({"id"} & names or names & ID_NAMES, "ids", "--id-column")
    # A name like 'review_id' is the item's if it tells the rows apart, as 'speaker_id' doesn't.
    found = [at for at in table.find({name for name in names if name.endswith("_id")}) if at not in taken]
    unique = [at for at in found if len(set(table.columns[at])) == len(table) > 1]
    return unique[0] if len(unique) == 1 and len(_data_columns(table)) > 1 else None


def _label_column(table: Table, side: Side, taken: set[int | None]) -> int:
    free = [at for at in _data_columns(table) if at not in taken]
    if table.headers is not None:
        offered = {folded(table.headers[at]) for at in free}
        for names in (OUTPUT_LABEL_NAMES if side == "output" else GOLD_LABEL_NAMES).ranks:
            if (found := table.only(offered.intersection(names), "labels", "--column")) is not None:
                return found
        free = [at for at in free if not is_named(table.headers[at], TEXT_NAMES | {"id"})]
    if len(free) > 1:
        free = [at for at in free if any(table.columns[at]) or at == free[-1] == 1] or free
    if len(free) == 1:
        return free[0]
    if len(free) == 2 and (found := _beside_keys(*(table.columns[at][:_SAMPLE] for at in free))) is not None:
        return free[found]
    if not free:
        raise InputError(
            "No column is left for the labels.", "Add one, or name it with --column.", file=table.name
        )
    raise InputError(
        f"It isn't clear which of the columns {listing(map(table.title, range(len(table.columns))), 8)} "
        "holds the labels.",
        "Name it with --column.",
        file=table.name,
    )


def _beside_keys(first: Sequence[str], second: Sequence[str]) -> int | None:
    """Of two columns, the one whose values repeat while the other's tell the rows apart."""
    if {*first, *second} <= {"0", "1"}:
        return None
    sizes = len(set(first)), len(set(second))
    if 2 * max(sizes) <= len(first) or (sizes[0] == sizes[1] < len(first)):
        return None
    if sizes[0] == sizes[1]:
        return 0 if _holds_prose(second) and not _holds_prose(first) else 1
    return int(sizes[1] < sizes[0])


def _holds_prose(cells: Sequence[str]) -> bool:
    return any(" " in cell for cell in cells[:_SAMPLE])


def _holds_ids(cells: Sequence[str]) -> bool:
    sample = cells[:_SAMPLE]
    fractions = any(is_number(cell) and not cell.removesuffix(".0").isdecimal() for cell in sample)
    words = not any(character.isdigit() for character in "".join(sample)) and not "".join(sample).isascii()
    return 2 * len(set(sample)) > len(sample) and not (_holds_prose(sample) or fractions or words)


def _text_column(table: Table, free: Sequence[int]) -> int | None:
    if table.headers is not None:
        for names in (TEXT_NAMES.ranks[0], TEXT_NAMES):
            if len(found := [at for at in table.find(names) if at in free]) == 1:
                return found[0]
    free = [at for at in free if _holds_text(table.columns[at][:_SAMPLE])]
    return free[0] if len(free) == 1 else None


def _holds_text(cells: Sequence[str]) -> bool:
    """Scores and a few recurring values, such as domains, are no input text."""
    return 2 * len(set(cells)) > len(cells) and not all(is_number(cell) for cell in cells if cell)
