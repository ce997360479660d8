"""N-best lists of texts: Moses, JSON Lines, repeated ids, or lists in memory."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

from goldline.data import Data, as_list, pick
from goldline.errors import InputError
from goldline.formats.base import Request
from goldline.formats.columns import ANY_SEGMENT_ID_NAMES, CANDIDATE_NAMES
from goldline.formats.items import Items
from goldline.formats.json_records import looks_like_records, read_records
from goldline.formats.keys import repeated_key
from goldline.formats.reader import Reader
from goldline.formats.registry import binary_format, detect
from goldline.formats.text_file import ReadOptions, TextFile
from goldline.formats.texts.segments import texts_in_memory

_OPENS_LIST = re.compile(r'\s*\[\s*(\[\s*)?"(?:[^"\\\n]|\\.)*+"\s*[,\]]')


def read_nbest(data: Data, reader: Reader, gold: Items[str]) -> Items[list[str]]:
    """Each item's candidates, best first. An ordinary output is a list of one for each item."""
    file, options = reader.file(data), reader.options
    if file is None:
        entries = enumerate(as_list(data, "candidates"))
        lists = [[x] if isinstance(x, str) else texts_in_memory(x, f"candidates[{at}]") for at, x in entries]
        return Items("candidates", lists)
    options = replace(options, column=file.column or options.column)
    if binary_format(file) is None and options.input_format != "lines":
        rows = [(number, line) for number, line in enumerate(file.lines(), 1) if line.strip()]
        if 2 * sum(" ||| " in line for _, line in rows) > len(rows):
            return _numbered(_grouped(_moses(file, rows), gold), gold)
        request = Request(file, "texts", options, reader.notices, "output", gold)
        if (format := detect(request)).name == "fairseq":
            from goldline.formats.texts.fairseq import read_ranked

            best, ranked = read_ranked(request)
            return Items(file.name, ranked, best.lines, best.ids, **format.stamped(best, file).origin)
        if looks_like_records(file) or _OPENS_LIST.match(file.text):
            records = read_records(file)
            if len(gold) == 1 and all(isinstance(value, str) for _, value in records):
                records = [(records[0][0], [value for _, value in records])]
            if _json_entry(records[0][1], options) is not None:
                return _json_lists(file, records, options, gold)
    return _numbered(_grouped(reader.texts(file, side="output", gold=gold), gold), gold)


def _moses(file: TextFile, rows: Sequence[tuple[int, str]]) -> Items[str]:
    ids, texts = [], []
    for number, line in rows:
        fields = line.split("|||", 2)
        if len(fields) < 2:
            raise file.error("The line lacks '|||'.", "Write each candidate as 'id ||| text'.", number)
        ids.append(fields[0].strip())
        texts.append(fields[1].strip())
    return Items(
        file.name, texts, [number for number, _ in rows], ids, sha256=file.sha256, file_format="moses"
    )


def _grouped(items: Items[str], gold: Items[str]) -> Items[list[str]]:
    """The rows as lists, by their ids or by a key that the gold data has too."""
    key = None if items.ids is not None else repeated_key(gold, items)
    if (ids := items.ids or (key and key.cells)) is None or items.lines is None:
        values = [[text] for text in items.values]
        return Items(items.name, values, items.lines, columns=items.columns, **items.origin)
    lists: dict[str, list[str]] = {}
    firsts: dict[str, int] = {}
    for row, (item_id, text) in enumerate(zip(ids, items.values, strict=True)):
        lists.setdefault(item_id, []).append(text)
        firsts.setdefault(item_id, row)
    lines = pick(items.lines, firsts.values())
    columns = {header: pick(cells, firsts.values()) for header, cells in items.columns.items()}
    own = items.ids and list(lists)
    return Items(items.name, list(lists.values()), lines, own, columns=columns, **items.origin)


def _numbered(lists: Items[list[str]], gold: Items[str]) -> Items[list[str]]:
    """The lists in the order of their numbers, if a decoder's numbers from 0 or 1 aren't the gold ids."""
    ids, lines = lists.ids, lists.lines
    if ids is None or lines is None or not all(item_id.isdecimal() and len(item_id) < 19 for item_id in ids):
        return lists
    if (gold.ids is not None and any(map(str.isdecimal, gold.ids))) or repeated_key(gold, lists):
        return lists
    order = sorted(range(len(ids)), key=lambda at: int(ids[at]))
    for expected, at in enumerate(order, min(1, int(ids[order[0]]))):
        if int(ids[at]) != expected:
            raise lists.error(at, f"No candidate has the number {expected}.", "Give every item at least one.")
    return replace(
        lists,
        values=[lists.values[at] for at in order],
        lines=[lines[at] for at in order],
        ids=None,
        columns={},
    )


def _json_lists(
    file: TextFile, rows: Sequence[tuple[int, Any]], options: ReadOptions, gold: Items[str]
) -> Items[list[str]]:
    ids: list[Any] = []
    lists = []
    for number, record in rows:
        entry = _json_entry(record, options)
        if entry is None or (ids and (entry[0] is None) != (ids[0] is None)):
            raise file.error(
                "This isn't an n-best list like the first.",
                'Write each as {"id": "u1", "candidates": ["best", "next"]}, or as a bare list of texts.',
                number,
            )
        ids.append(entry[0])
        lists.append(entry[1])
    keys = None if ids[0] is None else [str(item_id) for item_id in ids]
    fields = [record if isinstance(record, dict) else {} for _, record in rows]
    names = [name for name, value in fields[0].items() if isinstance(value, str | int)]
    columns = {name: [str(record.get(name, "")).strip() for record in fields] for name in names}
    return _numbered(
        Items(
            file.name,
            lists,
            [n for n, _ in rows],
            keys,
            columns=columns,
            sha256=file.sha256,
            file_format="jsonl",
        ),
        gold,
    )


def _json_entry(value: Any, options: ReadOptions) -> tuple[Any, list[str]] | None:
    """The id and the texts of a record that holds one list of texts, bare or in an object."""
    fields = value if isinstance(value, dict) else {"candidates": value}
    lists = {
        key: entry
        for key, entry in fields.items()
        if isinstance(entry, list) and entry and all(isinstance(text, str) for text in entry)
    }
    if not lists:
        return None
    name = next((key for key in (*chain(*CANDIDATE_NAMES.ranks), options.column) if key in lists), None)
    if name is None and len(lists) > 1:
        raise InputError(
            "The candidates' file has several lists of texts.", "Call the n-best list 'candidates'."
        )
    id_names = {options.id_column.casefold()} if options.id_column else ANY_SEGMENT_ID_NAMES
    id_keys = sorted(
        (key for key in fields if key.casefold() in id_names), key=lambda key: key.casefold() != "id"
    )
    return (fields[id_keys[0]] if id_keys else None), lists[name or next(iter(lists))]
