"""Runs the search kernel over blocks of text, and keeps the best matches of each test item."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from goldline.datasets.leaks.blocks import Block, overlapping
from goldline.datasets.leaks.index import Index
from goldline.formats.items import Extent
from goldline.frozen import frozen
from goldline.text.match_keys import duplicate_key
from goldline.threads import in_parallel

# What a scan has found. Tallies merge in any order to the same result, and stay small.

#: Labels kept for one key, so that a wrongly chosen label column can't fill the memory.
_MOST_LABELS = 16


@dataclass(frozen=True, order=True)
class Place:
    """Where a copy stands; the least is the best copy, and among equals the first.

    ``missing`` counts the item's letters that it lacks, and ``partial`` says that the document
    holds more than the item. ``line`` counts from the start of the shard.
    """

    missing: int
    partial: bool
    shard: int
    line: int
    excerpt: str


@frozen
class Finding:
    """The copies of one key: in how many rows, and the best of them.

    ``exact`` has the first verbatim copy of each spelling, and ``labels`` the first whole copy
    under each label.
    """

    rows: int
    best: Place
    exact: Mapping[str, Place] = field(default_factory=dict)
    labels: Mapping[str, Place] = field(default_factory=dict)

    def merged(self, other: "Finding") -> "Finding":
        labels = sorted(_firsts(self.labels, other.labels).items())[:_MOST_LABELS]
        return Finding(
            self.rows + other.rows, min(self.best, other.best), _firsts(self.exact, other.exact), dict(labels)
        )


def _firsts(one: Mapping[str, Place], other: Mapping[str, Place]) -> dict[str, Place]:
    return {**one, **{name: min(place, one.get(name, place)) for name, place in other.items()}}


def merge_into(tally: dict[int, Finding], other: Mapping[int, Finding]) -> None:
    for key, finding in other.items():
        tally[key] = tally[key].merged(finding) if key in tally else finding


# Runs the kernel over blocks, and reduces each block's hits to findings.

#: The kernel's record of one key in one document; ``start`` and ``end`` are the document's bytes.
_HIT = np.dtype([(name, np.int64) for name in ("row", "start", "end", "key", "matched", "at", "whole")])
_EXCERPT, _LEAD = 160, 20


@frozen
class _Searched:
    """A block's hits. ``damaged`` is its first row that isn't UTF-8, or -1."""

    block: Block
    hits: NDArray[np.void]
    rows: int
    damaged: int


@frozen
class Stretch:
    """What some whole rows held. ``extents`` are those of the rows with hits; ``damaged`` is a line."""

    findings: dict[int, Finding]
    rows: int
    extents: list[Extent]
    damaged: int | None


def search(
    index: Index, blocks: Iterable[Block], *, shard: int = 0, row: int = 0, threads: int = 1
) -> Iterator[Stretch]:
    """Search consecutive blocks that begin after ``row`` rows of a shard."""
    findings: dict[int, Finding] = {}
    damaged = None
    for searched in _in_order(index, overlapping(blocks, index.reach), threads):
        hits = searched.hits
        found = _findings(index, searched, shard, row)
        hit_rows = set(hits["row"].tolist())
        if findings:  # The pieces of one long row count as one row.
            hit_rows.add(0)
            for key in findings.keys() & hits["key"][hits["row"] == 0].tolist():
                found[key] = replace(found[key], rows=found[key].rows - 1)
        merge_into(findings, found)
        if damaged is None and searched.damaged >= 0:
            damaged = _line(searched.block, row, searched.damaged)
        if not searched.block.cut_end:
            extents = [_extent(searched.block, row, at) for at in sorted(hit_rows)]
            yield Stretch(findings, searched.rows, extents, damaged)
            findings, damaged, row = {}, None, row + searched.rows


def _in_order(index: Index, blocks: Iterable[Block], threads: int) -> Iterator[_Searched]:
    """With several threads, this one reads ahead a little while the others search."""

    def scan(block: Block) -> _Searched:
        hits, rows, damaged = index.scanner().scan(block.text, block.cut_start, block.cut_end)
        return _Searched(block, _verified(index, block.text, np.frombuffer(hits, _HIT)), rows, damaged)

    return map(scan, blocks) if threads == 1 else in_parallel(scan, blocks, threads, read_ahead=2 * threads)


def _verified(index: Index, text: bytes, hits: NDArray[np.void]) -> NDArray[np.void]:
    """The kernel sees one key in all texts without letters, such as ':)' and ':('. Tell them apart."""
    letterless = np.flatnonzero(hits["matched"] == 0)
    if not len(letterless):
        return hits
    hits = hits.copy()
    hits["key"][letterless] = [
        index.letterless.get(duplicate_key(text[start:end].decode("utf-8", "replace")), -1)
        for _, start, end, *_ in hits[letterless].tolist()
    ]
    return hits[hits["key"] >= 0]


def _line(block: Block, before: int, row: int) -> int:
    return before + row + 1 if block.lines is None else int(block.lines[row])


def _extent(block: Block, before: int, row: int) -> Extent:
    return block.extents[row] if block.extents else (_line(block, before, row),) * 2


def _findings(index: Index, searched: _Searched, shard: int, before: int) -> dict[int, Finding]:
    hits, block = searched.hits, searched.block
    if not len(hits):
        return {}
    keys, rows = np.unique(np.unique(hits["key"] << 32 | hits["row"]) >> 32, return_counts=True)
    order = np.lexsort((hits["start"], -hits["whole"], -hits["matched"], hits["key"]))
    best = hits[order[np.searchsorted(hits["key"][order], keys)]]
    places = {
        key: Place(int(index.sizes[key]) - matched, not whole, shard, _line(block, before, row), excerpt)
        for (row, _, _, key, matched, _, whole), excerpt in _with_excerpts(index, block.text, best)
    }
    exact: dict[int, dict[str, Place]] = {key: {} for key in places}
    labels: dict[int, dict[str, Place]] = {key: {} for key in places}
    for row, start, end, key, *_ in hits[hits["whole"] == 1].tolist():
        text = block.text[start:end].decode("utf-8", "replace").strip()
        if text in index.written and text not in exact[key]:
            exact[key][text] = Place(0, False, shard, _line(block, before, row), _shortened(text))
        label = block.label(row) if block.label else None
        if label and label not in labels[key]:
            labels[key][label] = Place(0, False, shard, _line(block, before, row), _shortened(text))
    return {
        key: Finding(count, places[key], exact[key], labels[key])
        for key, count in zip(keys.tolist(), rows.tolist(), strict=True)
    }


def _with_excerpts(index: Index, text: bytes, hits: NDArray[np.void]) -> Iterator[tuple[list[int], str]]:
    """Each hit with the text around it; a document with many hits is walked only once."""
    alphabet = index.scanner().alphabet
    ordered = hits[np.lexsort((hits["at"], hits["start"]))].tolist()
    for (start, end), group in groupby(ordered, key=lambda hit: hit[1:3]):
        document, inside = text[start:end], list(group)
        offsets = alphabet.locate(document, np.array([hit[5] for hit in inside], np.int64))
        for hit, offset in zip(inside, offsets, strict=True):
            lead = document[max(0, offset - 4 * _LEAD - 4) : offset].decode("utf-8", "ignore")
            rest = document[offset : offset + 4 * _EXCERPT + 4].decode("utf-8", "ignore")
            yield hit, _shortened((lead if len(lead) <= _LEAD else "…" + lead[-_LEAD:]) + rest)


def _shortened(text: str) -> str:
    text = text.replace("\v", " ").strip()
    return text if len(text) <= _EXCERPT else text[: _EXCERPT - 1] + "…"
