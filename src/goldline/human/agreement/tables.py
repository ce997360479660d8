"""A table of several annotators' labels: a row a rating, a column or a row an annotator, or slots."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from goldline.counts import Ints
from goldline.errors import InputError, listing, plural, quoted
from goldline.formats.columns import (
    ANNOTATED_ITEM_NAMES,
    ANNOTATED_TEXT_NAMES,
    ANNOTATION_NAMES,
    ANNOTATOR_NAMES,
    DOCUMENT_NAMES,
    DOCUMENT_PART_NAMES,
    NO_ANNOTATOR_ENDINGS,
    NO_ANNOTATOR_WORDS,
    PERSON_WORDS,
    RATING_COLUMNS,
    RATING_KIND_NAMES,
    TEXT_NAMES,
    folded,
)
from goldline.formats.numerals import is_number
from goldline.formats.tables.table import Table, read_table
from goldline.formats.text_file import TextFile
from goldline.human.agreement.annotations import Annotations, Column, Layout, OneAnnotatorError, by_one
from goldline.report import Notices
from goldline.text.labels import Coded, canonical_label

# Which rows of a table with a row a rating are about the same item.


def qualifiers(table: Table, key: int, taken: Sequence[int], *, asked: bool) -> list[int]:
    """The columns that tell apart different items with one id.

    Ids recur for each system's output, and may start again in each document. A document's id names no
    single item if its segments are rated, unless the user ``asked`` for that column.
    """
    ids, docs = table.columns[key], table.find(DOCUMENT_NAMES)
    found = [at for at in table.find(RATING_COLUMNS["system"]) if at not in (key, *taken)]
    parts = (
        [at for names in (DOCUMENT_PART_NAMES, TEXT_NAMES) for at in table.find(names)]
        if key in docs and not asked
        else []
    )
    for at in (*docs, *parts):
        if at not in (key, *taken) and all(table.columns[at]):
            known = [ids, *(table.columns[other] for other in found)]
            items = _distinct([*known, table.columns[at]])
            # An id that gives each row an item of its own numbers the ratings.
            if items > _distinct(known) and (at in docs or items < len(ids)):
                found.append(at)
    return found


def item_keys(table: Table, key: int, qualifying: Sequence[int]) -> Sequence[str]:
    keys = table.ids(key)
    for at in qualifying:
        keys = [f"{name} ({part})" for name, part in zip(keys, table.columns[at], strict=True)]
    return keys


def _distinct(columns: Sequence[Sequence[str]]) -> int:
    return len(set(zip(*columns, strict=True)))


# Which columns of a table are annotators, when no header says so.

#: Fewer rising numbers than this may well be somebody's ratings.
_FEWEST_COUNTED = 6
#: With more different values than this, nearly all used once, a column holds ids or texts.
_MANY = 20
#: The shares of a column's values that others use too: an odd one's, and an annotator's on a short scale.
_ODD_SHARE, _USUAL_SHARE = 0.5, 0.8
_CURE = (
    "Name the annotators' columns with --annotators, or for a row a rating use --rater-column and --column."
)


def annotator_columns(
    table: Table, asked: Sequence[str], item: int | None, text: int | None, notices: Notices
) -> tuple[list[int], int | None, int | None]:
    """The annotators' columns, and those of the ids and the texts, which their content may reveal."""
    if asked:
        chosen = list(dict.fromkeys(map(table.index, asked)))
        return chosen, None if item in chosen else item, text
    free = [at for at, cells in enumerate(table.columns) if at not in (item, text) and any(cells)]
    plain = [at for at in free if not _named_otherwise(table, at)]
    values = {at: _values(table.columns[at]) for at in (plain if len(plain) > 1 else free)}
    for at in [at for at in values if _describes_items(at, values) or _counts_rows(at, values)]:
        wordy = any(" " in value for value in values.pop(at))
        if wordy and text is None:
            text = at
        elif not wordy and item is None and all(table.columns[at]):
            item = at
    _check_shared(table, values, notices)
    return list(values), item, text


def _named_otherwise(table: Table, column: int) -> bool:
    if table.headers is None:
        return False
    words = folded(table.headers[column]).split("_")
    if words == [""] or words[0] == "unnamed:":  # The index that pandas and R write.
        return column == 0
    return words[-1] in NO_ANNOTATOR_ENDINGS or NO_ANNOTATOR_WORDS.issuperset(words)


def _values(cells: Sequence[str]) -> Counter[str]:
    found: Counter[str] = Counter()
    for cell, count in Counter(cells).items():
        found[canonical_label(cell)] += count
    del found[""]
    return found


def _describes_items(column: int, values: dict[int, Counter[str]]) -> bool:
    """Ids and texts hardly repeat, and lie outside what the other columns hold."""
    own, others = values[column], [found for at, found in values.items() if at != column]
    if len(own) < 0.6 * own.total() or (len(others) < 2 and len(own) <= _MANY):
        return False
    if not all(map(is_number, own)):
        return sum(any(value in other for other in others) for value in own) < 0.2 * len(own)
    if not all(value.isdecimal() and len(value) < 100 for value in own):
        return False
    labels = [
        abs(float(value)) for other in others for value in other if value.replace(".", "", 1).isdecimal()
    ]
    return max(map(int, own), default=0) > 2 * max(labels, default=0)


def _counts_rows(column: int, values: dict[int, Counter[str]]) -> bool:
    """Whole numbers that rise on every row are ids, unless another column ranks the items with them too."""
    own = values[column]
    if len(values) < 3 or not own.total() == len(own) >= _FEWEST_COUNTED:
        return False
    if not all(value.isdecimal() and len(value) < 100 for value in own):
        return False
    numbers = list(map(int, own))
    ranked = any(other.keys() == own.keys() for at, other in values.items() if at != column)
    counted = numbers[-1] - numbers[0] == len(numbers) - 1 or len(numbers) > _MANY
    return column == 0 and counted and not ranked and numbers == sorted(numbers)


def _check_shared(table: Table, values: dict[int, Counter[str]], notices: Notices) -> None:
    """A column with none of the others' labels is more likely something else than an annotator."""
    if len(values) < 2:
        raise OneAnnotatorError(
            "Fewer than two columns hold annotators' labels.",
            f"Give a file for each annotator. {_CURE}",
            file=table.name,
        )
    numeric = {at for at, own in values.items() if all(map(is_number, own))}
    users = Counter(value for own in values.values() for value in own)
    apart = [
        table.title(at)
        for at, own in values.items()
        if not (at in numeric and len(numeric) > 1) and all(users[value] == 1 for value in own)
    ]
    if apart and len(values) > 2:
        raise InputError(
            f"No other column has any of the labels in column {listing(apart)}.", _CURE, file=table.name
        )
    if apart:
        notices.add("unknown-label", f"The columns {listing(apart)} have no label in common. {_CURE}")
    shared = {
        at: sum(count for value, count in own.items() if users[value] > 1) / own.total()
        for at, own in values.items()
        if own
    }
    odd = [table.title(at) for at, share in shared.items() if share < _ODD_SHARE]
    if odd and sum(share > _USUAL_SHARE for share in shared.values()) >= max(2, len(shared) - len(odd)):
        notices.add(
            "unknown-label",
            f"Column {listing(odd)} counts as an annotator, though most of its values occur in no other. "
            "If it is something else, name the annotators' columns with --annotators.",
        )


KNOWN = ANNOTATOR_NAMES | ANNOTATION_NAMES | TEXT_NAMES | ANNOTATED_ITEM_NAMES
_SLOT = re.compile(r"(\D+?)_?(?:id_?)?(\d+)(?:_id)?")


def read_sheet_table(source: TextFile, layout: Layout, notices: Notices) -> Table:
    """Annotators can be called anything, so a header is also known by not recurring as a label."""
    named = (*layout.annotators, layout.rater_column or "", layout.reading.id_column or "")
    known = KNOWN.union(folded(name) for name in named if name and not name.isdecimal())
    table = read_table(source, input_format=layout.reading.input_format, known=known)
    if table.headers is not None or len(table.columns) < 2:
        return table
    first = [canonical_label(column[0]) for column in table.columns if column[0]]
    below = {canonical_label(cell) for column in table.columns for cell in set(column[1:])} - {""}
    if below and below.isdisjoint(first) and not (all(map(is_number, first)) and all(map(is_number, below))):
        return read_table(source, input_format=layout.reading.input_format, header=True)
    notices.add(
        "no-header", f"{source.name} seems to have no header row, so its first row counts as an item."
    )
    return table


def is_long(table: Table, layout: Layout) -> bool:
    """'judge,coder' names two annotators, while 'item,judge,label' has a row a rating."""
    if layout.rater_column is not None:
        return True
    labelled = layout.reading.column is not None or table.find(ANNOTATION_NAMES)
    return bool(table.find(ANNOTATOR_NAMES) and labelled)


def read_sheet(table: Table, layout: Layout, notices: Notices) -> Annotations:
    if is_long(table, layout):
        return read_long([table], layout)[0]
    item, text = _item_column(table, layout), _text_column(table, layout)
    if layout.reading.column is not None:
        raise InputError(
            "--column names the labels of a table with a row a rating, and no column names the raters.",
            "Add --rater-column, or name a column for each annotator with --annotators.",
            file=table.name,
        )
    if item is None and text is None and _has_a_row_a_rater(table):
        items = range(1, len(table.columns))
        columns = [_rated(table, np.full(len(table), at - 1), 0, at) for at in items]
        return Annotations(columns, len(items), [_name(table, at) for at in items])
    rows, ignored = np.arange(len(table)), []
    if slots := _slots(table):
        columns = [_rated(table, rows, rater, label) for rater, label in slots]
    else:
        named = (item, text)
        chosen, item, text = annotator_columns(table, layout.annotators, item, text, notices)
        columns = [
            Column(rows, by_one(_name(table, at), len(table)), _labels(table, at), table.error)
            for at in chosen
        ]
        ignored = [_name(table, at) for at in range(len(table.columns)) if at not in (*chosen, *named)]
    ids = None if item is None else table.ids(item)
    _check_repeated_ids(table, ids or (), notices)
    return Annotations(
        columns,
        len(table),
        ids,
        None if text is None else table.columns[text],
        ignored=ignored,
        selected=not slots,
    )


def _has_a_row_a_rater(table: Table) -> bool:
    """The first column is headed like 'rater', and holds names or a count instead of labels."""
    names = list(map(canonical_label, table.columns[0]))
    if list(table.find(ANNOTATOR_NAMES)) != [0] or len(table.columns) < 3 or len(set(names)) < len(names):
        return False
    if all(map(is_number, names)):
        return names == list(map(str, range(1, len(names) + 1)))
    return set(names).isdisjoint(canonical_label(cell) for cells in table.columns[1:] for cell in set(cells))


def _item_column(table: Table, layout: Layout) -> int | None:
    return table.choose(ANNOTATED_ITEM_NAMES, layout.reading.id_column)


def _text_column(table: Table, layout: Layout) -> int | None:
    return table.choose(ANNOTATED_TEXT_NAMES, layout.reading.text_column)


def _name(table: Table, column: int) -> str:
    header = table.headers[column] if table.headers else ""
    return header if header and list(table.headers or ()).count(header) == 1 else f"column {column + 1}"


def _labels(table: Table, column: int) -> Coded:
    return Coded.of(table.columns[column], canonical_label)


def read_long(tables: Sequence[Table], layout: Layout) -> list[Annotations]:
    """Tables with a row a rating. Those with the same header name their items alike."""
    asked, sheets = layout.reading.id_column is not None, []
    qualifying: dict[tuple[str, ...], list[int]] = {}
    for table in tables:
        key, rater, label = _long_columns(table, layout)
        if (header := tuple(table.headers or ())) not in qualifying:
            alike = [other for other in tables if header and other.headers == table.headers]
            whole = _joined(alike) if len(alike) > 1 else table
            qualifying[header] = qualifiers(whole, key, (rater, label), asked=asked)
        sheets.append(_long(table, layout, key, rater, label, qualifying[header]))
    return sheets


def _joined(tables: Sequence[Table]) -> Table:
    parts = zip(*(table.columns for table in tables), strict=True)
    return replace(tables[0], columns=[list(chain(*cells)) for cells in parts])


def _long_columns(table: Table, layout: Layout) -> tuple[int, int, int]:
    """The columns of the item, the rater and the label."""
    item, text = _item_column(table, layout), _text_column(table, layout)
    rater = table.choose(ANNOTATOR_NAMES, layout.rater_column)
    label = table.choose(ANNOTATION_NAMES, layout.reading.column)
    key = text if item is None else item
    if rater is None or label is None or key is None or len({rater, label, key}) < 3:
        raise InputError(
            "A table with a row a rating needs a column each for the item, the rater and the label.",
            "Name them with --id-column, --rater-column and --column.",
            file=table.name,
        )
    for at in table.find(RATING_KIND_NAMES):
        if len(set(table.columns[at])) > 1:
            raise InputError(
                f"The column {table.title(at)} mixes ratings of different kinds.",
                "Use `goldline ratings`, which gives the agreement on each.",
                file=table.name,
            )
    return key, rater, label


def _long(
    table: Table, layout: Layout, key: int, rater: int, label: int, qualifying: Sequence[int]
) -> Annotations:
    items, text = Coded.of(item_keys(table, key, qualifying)), _text_column(table, layout)
    firsts = np.unique(items.codes, return_index=True)[1].tolist()
    return Annotations(
        [_rated(table, items.codes.astype(np.int64), rater, label)],
        len(items.names),
        None if key == text and not qualifying and not layout.reading.id_column else items.names,
        None if text is None else [table.columns[text][row] for row in firsts],
    )


def _rated(table: Table, items: Ints, rater: int, label: int) -> Column:
    raters, labels = _labels(table, rater), _labels(table, label)
    if "" in raters.names:
        for row, (who, what) in enumerate(zip(raters, labels, strict=True)):
            if what and not who:
                raise table.error(row, f"The label {quoted(what)} has no rater.", "Name the rater.")
    return Column(items, raters, labels, table.error)


def _slots(table: Table) -> list[tuple[int, int]]:
    """Pairs of columns such as annotator_1 and label_1, where the first says who gave the second."""
    raters, labels = {}, {}
    for at, header in enumerate(table.headers or ()):
        if found := _SLOT.fullmatch(folded(header)):
            if found[1] in PERSON_WORDS:
                raters[found[2]] = at
            elif found[1] in ANNOTATION_NAMES:
                labels[found[2]] = at
    return [(raters[slot], labels[slot]) for slot in raters] if raters.keys() == labels.keys() else []


def _check_repeated_ids(table: Table, ids: Sequence[str], notices: Notices) -> None:
    repeats = len(ids) - len(set(ids))
    if repeats > 1 and 5 * repeats > 2 * len(ids):
        raise InputError(
            f"{repeats:,} of {plural(len(ids), 'row')} repeat an id, as if each row were one rating.",
            "If so, name the columns with --rater-column and --column; if not, the ids with --id-column.",
            file=table.name,
        )
    if repeats:
        coded = Coded.of(ids)
        again = (quoted(coded.names[at]) for at in np.flatnonzero(np.bincount(coded.codes) > 1).tolist())
        notices.add(
            "repeated-ids",
            f"{table.name} repeats an earlier id in {plural(repeats, 'row')}: {listing(again, 2)}. "
            "Each row counts as an item of its own.",
        )
