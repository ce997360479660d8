"""Pairs the rows of two files that name the same audio clips differently: 'clips/a.mp3' and 'a'."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from goldline.formats.columns import FILE_NAMES, is_named
from goldline.formats.items import Items, Segments, file_stem


def with_gold_ids(gold: Items[Any], other: Segments) -> Segments:
    """``other`` with the gold's id for each clip that both have, if that pairs more rows than its ids do."""
    ids = gold.ids or ()
    best, most = other, len(set(ids).intersection(other.ids or ()))
    for _, ours in _names(gold):
        by_stem = dict(zip(ours, ids, strict=True))
        for column, theirs in _names(other):
            found = [by_stem.get(stem, stem) for stem in theirs]
            paired = sum(stem in by_stem for stem in theirs)
            if paired > most and len(set(found)) == len(found):
                best = replace(other, ids=found, id_column=column, remark="paired by file name")
                most = paired
    return best


def _names(items: Items[Any]) -> Iterator[tuple[str | None, Sequence[str]]]:
    """The ids and each column of file names, without folders and suffixes, if they still all differ."""
    files = [(header, cells) for header, cells in items.columns.items() if is_named(header, FILE_NAMES)]
    for header, cells in [(items.id_column, items.ids or ()), *files]:
        stems = list(map(file_stem, cells))
        # Bare numbers may only count the rows.
        if len(set(stems)) == len(items) and not all(map(str.isdecimal, cells)):
            yield header, stems
