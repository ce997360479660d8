"""Tables of counts, with a row for each item and a column for each label."""

from collections.abc import Sequence

import numpy as np

from goldline.errors import InputError, quoted
from goldline.formats.columns import NO_COUNT_NAMES, ROW_NUMBER_NAMES, is_named
from goldline.formats.numerals import is_number
from goldline.formats.tables.table import Table
from goldline.human.agreement.annotations import Annotations, RatingColumn
from goldline.text.labels import Coded, canonical_label

#: The most votes in a table, since each becomes a rating in memory.
MAX_VOTES = 10_000_000


def read_counts(table: Table, asked: Sequence[str], item: int | None, text: int | None) -> Annotations:
    """One rating for each vote. Nothing says who gave it, so an item's votes are just numbered.

    ``asked`` names the labels' columns, where the user did. ``item`` and ``text`` are columns too.
    """
    chosen = list(dict.fromkeys(map(table.index, asked))) or [
        at for at in range(table.width) if at not in (item, text) and _holds_counts(table, at)
    ]
    if len(chosen) < 2:
        raise InputError(
            "Fewer than two columns hold counts.",
            "Give each label a column, with the number of annotators who chose it for each item.",
            file=table.name,
        )
    counts = np.array([_counts(table, at) for at in chosen]).T
    if counts.sum() > MAX_VOTES:
        raise InputError(
            f"The table has more than {MAX_VOTES:,} votes, which is the limit.",
            "Name the labels' columns with --annotators, if another holds large numbers.",
            file=table.name,
        )
    cells = np.repeat(np.arange(counts.size), counts.astype(np.int64).ravel())
    items, labels = np.divmod(cells, len(chosen))
    places = np.arange(len(items)) - np.searchsorted(items, items)
    column = RatingColumn(
        items,
        Coded([f"vote {at + 1}" for at in range(int(counts.sum(axis=1).max()))], places.astype(np.int32)),
        Coded.merging([canonical_label(table.column_names[at]) for at in chosen], labels),
        lambda at, cause, cure: table.error(int(items[at]), cause, cure),
    )
    return Annotations(
        [column],
        len(table),
        None if item is None else table.ids(item),
        None if text is None else table.columns[text],
        ignored=[
            name for at, name in enumerate(table.column_names) if name and at not in (item, text, *chosen)
        ],
        selected=True,
        anonymous=True,
    )


def _holds_counts(table: Table, column: int) -> bool:
    header, cells = table.column_names[column], table.columns[column]
    if is_named(header, NO_COUNT_NAMES | ROW_NUMBER_NAMES) or header.casefold().endswith(("_id", " id")):
        return False
    numbered = column == 0 and len(cells) > 3 and list(cells) == [str(at + 1) for at in range(len(cells))]
    return not numbered and (any(map(is_number, set(cells))) or not any(cells))


def _counts(table: Table, column: int) -> list[float]:
    numbers = [number or 0.0 for number in table.numbers(column)]
    for row, number in enumerate(numbers):
        if number < 0 or not float(number).is_integer():
            raise table.error(
                row,
                f"{quoted(table.columns[column][row])} in column {table.title(column)} isn't a count.",
                "Give whole numbers and not shares, or name the labels' columns with --annotators.",
            )
    return numbers
