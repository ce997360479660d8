"""Runs the search kernel over blocks of corpus text, and keeps the best matches of each test item.

The kernel takes text of any format in one shape: UTF-8 with a line for each row. NUL separates the
texts of one row, and a vertical tab stands for a line feed inside a text.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from goldline.datasets.leaks.index import Index
from goldline.formats.streams import BLOCK
from goldline.frozen import frozen
from goldline.text.match_keys import duplicate_key
from goldline.threads import in_parallel

#: The most labels kept for one key, so that a wrongly chosen label column can't fill the memory.
_MOST_LABELS = 16
#: The kernel's record of one key in one document, whose bytes run from ``start`` to ``end``.
_HIT = np.dtype([(name, np.int64) for name in ("row", "start", "end", "key", "matched", "at", "whole")])
#: The characters in an excerpt, and how many of them come before the match.
_EXCERPT, _LEAD = 160, 20

#: The first and the last line that an item fills in its file.
Extent: TypeAlias = tuple[int, int]


@frozen
class Block:
    """A piece of corpus text for the kernel: whole rows, or a part of one very long row.

    ``label`` gives the label of a row, counted from 0. ``lines`` and ``extents`` give the rows' lines in
    the file, and are None if each row is simply the next line. ``cut_start`` says that the first text
    began in the previous block. ``member`` names the file within an archive.
    """

    text: bytes
    label: Callable[[int], str | None] | None = None
    lines: Sequence[int] | None = None
    extents: Sequence[Extent] | None = None
    cut_start: bool = False
    member: str = ""

    @property
    def cut_end(self) -> bool:
        return not self.text.endswith(b"\n")


def blocks_of_texts(
    texts: Iterable[str],
    lines: Sequence[int],
    labels: Sequence[str] | None = None,
    extents: Sequence[Extent] | None = None,
) -> Iterator[Block]:
    """Blocks with a row for each text. The texts must have been through ``on_one_line``."""
    first = 0
    for batch in _batches(texts):
        rows = slice(first, first := first + len(batch))
        text = "\n".join([*batch, ""]).encode("utf-8", "replace")
        label = None if labels is None else labels[rows].__getitem__
        step = BLOCK if len(batch) == 1 else len(text)
        for start in range(0, len(text), step):
            yield Block(text[start : start + step], label, lines[rows], extents and extents[rows])


def _batches(texts: Iterable[str]) -> Iterator[list[str]]:
    batch: list[str] = []
    size = 0
    for text in texts:
        if batch and size + len(text) > BLOCK:
            yield batch
            batch, size = [], 0
        batch.append(text)
        size += len(text) + 8  # Blank rows must fill a batch too.
    if batch:
        yield batch


def _overlapping(blocks: Iterable[Block], overlap: int) -> Iterator[Block]:
    """Repeat the last ``overlap`` bytes of a row that was cut, so that no match falls between two pieces."""
    held, cut = b"", False
    for block in blocks:
        text = held + block.text
        if not block.cut_end:
            yield replace(block, text=text, cut_start=cut)
            held, cut = b"", False
        elif len(text) < 2 * overlap:
            held = text
        else:
            yield replace(block, text=text[: _character_start(text, len(text) - 1)], cut_start=cut)
            held, cut = text[_character_start(text, len(text) - overlap) :], True


def _character_start(text: bytes, at: int) -> int:
    return next((start for start in range(at, at - 4, -1) if text[start] & 0xC0 != 0x80), at)


@dataclass(frozen=True, order=True)
class Match:
    """One copy of a test item in the corpus. Matches sort best first, and then in corpus order.

    ``missing`` counts the item's letters that the copy lacks, and ``partial`` says that the document
    holds more than the item. ``line`` counts from the start of the shard.
    """

    missing: int
    partial: bool
    shard: int
    line: int
    excerpt: str
    member: str = ""


@frozen
class Finding:
    """All copies of one key: the number of rows that hold one, and the best match.

    ``exact`` has the first verbatim copy of each spelling, and ``labels`` the first whole copy
    under each label. Findings give the same result in whatever order they are merged.
    """

    rows: int
    best: Match
    exact: Mapping[str, Match] = field(default_factory=dict)
    labels: Mapping[str, Match] = field(default_factory=dict)

    def merged(self, other: "Finding") -> "Finding":
        labels = sorted(_earliest(self.labels, other.labels).items())[:_MOST_LABELS]
        return Finding(
            self.rows + other.rows,
            min(self.best, other.best),
            _earliest(self.exact, other.exact),
            dict(labels),
        )


def _earliest(one: Mapping[str, Match], other: Mapping[str, Match]) -> dict[str, Match]:
    return {**one, **{name: min(match, one.get(name, match)) for name, match in other.items()}}


def merge_into(findings: dict[int, Finding], other: Mapping[int, Finding]) -> None:
    for key, finding in other.items():
        findings[key] = findings[key].merged(finding) if key in findings else finding


@frozen
class _BlockHits:
    """The kernel's hits in one block. ``damaged`` is the first row that isn't UTF-8, or -1."""

    block: Block
    hits: NDArray[np.void]
    rows: int
    damaged: int


@frozen
class SearchedRows:
    """The findings in a run of whole rows.

    ``extents`` are the lines of the rows with hits, and ``damaged`` is the first line that isn't UTF-8.
    """

    findings: dict[int, Finding]
    rows: int
    extents: list[Extent]
    damaged: int | None
    member: str = ""


def search(
    index: Index, blocks: Iterable[Block], *, shard: int = 0, row: int = 0, threads: int = 1
) -> Iterator[SearchedRows]:
    """Search consecutive blocks, the first of which begins after ``row`` rows of the shard."""
    findings: dict[int, Finding] = {}
    damaged = None
    for searched in _scan_blocks(index, _overlapping(blocks, index.context_bytes), threads):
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
            yield SearchedRows(findings, searched.rows, extents, damaged, searched.block.member)
            findings, damaged, row = {}, None, row + searched.rows


def _scan_blocks(index: Index, blocks: Iterable[Block], threads: int) -> Iterator[_BlockHits]:
    """The hits of each block, in order. With several threads, this one reads ahead of the others."""

    def scan(block: Block) -> _BlockHits:
        hits, rows, damaged = index.scanner().scan(block.text, block.cut_start, block.cut_end)
        return _BlockHits(
            block, _resolve_letterless(index, block.text, np.frombuffer(hits, _HIT)), rows, damaged
        )

    return map(scan, blocks) if threads == 1 else in_parallel(scan, blocks, threads, read_ahead=2 * threads)


def _resolve_letterless(index: Index, text: bytes, hits: NDArray[np.void]) -> NDArray[np.void]:
    """Tell apart the texts without letters, such as ':)' and ':(', which the kernel takes for one key."""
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


def _findings(index: Index, searched: _BlockHits, shard: int, before: int) -> dict[int, Finding]:
    hits, block = searched.hits, searched.block
    if not len(hits):
        return {}
    keys, rows = np.unique(np.unique(hits["key"] << 32 | hits["row"]) >> 32, return_counts=True)
    order = np.lexsort((hits["start"], -hits["whole"], -hits["matched"], hits["key"]))
    best = hits[order[np.searchsorted(hits["key"][order], keys)]]
    matches = {
        key: Match(
            int(index.sizes[key]) - matched,
            not whole,
            shard,
            _line(block, before, row),
            excerpt,
            block.member,
        )
        for (row, _, _, key, matched, _, whole), excerpt in _with_excerpts(index, block.text, best)
    }
    exact: dict[int, dict[str, Match]] = {key: {} for key in matches}
    labels: dict[int, dict[str, Match]] = {key: {} for key in matches}
    for row, start, end, key, *_ in hits[hits["whole"] == 1].tolist():
        text = block.text[start:end].decode("utf-8", "replace").strip()
        if text in index.verbatim_texts and text not in exact[key]:
            exact[key][text] = Match(
                0, False, shard, _line(block, before, row), _shortened(text), block.member
            )
        label = block.label(row) if block.label else None
        if label and label not in labels[key]:
            labels[key][label] = Match(
                0, False, shard, _line(block, before, row), _shortened(text), block.member
            )
    return {
        key: Finding(count, matches[key], exact[key], labels[key])
        for key, count in zip(keys.tolist(), rows.tolist(), strict=True)
    }


def _with_excerpts(index: Index, text: bytes, hits: NDArray[np.void]) -> Iterator[tuple[list[int], str]]:
    """Each hit with the text around it. A document with many hits is traversed only once."""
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
