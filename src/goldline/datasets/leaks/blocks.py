"""Corpus text of any format in the one shape that the kernel takes, in pieces of bounded size.

That shape is UTF-8 with a line for each row. NUL separates several texts of one row, and a
vertical tab stands for a line feed inside a text.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from goldline.formats.items import Extent, on_one_line
from goldline.formats.streams import BLOCK
from goldline.frozen import frozen


@frozen
class Block:
    """Whole rows, or a piece of one very long row.

    ``label`` gives the label of a row, counted from 0. ``lines`` and ``extents`` place the rows in
    the file, unless each is simply the next line. ``cut_start`` says that the first text began earlier.
    """

    text: bytes
    label: Callable[[int], str | None] | None = None
    lines: Sequence[int] | None = None
    extents: Sequence[Extent] | None = None
    cut_start: bool = False

    @property
    def cut_end(self) -> bool:
        return not self.text.endswith(b"\n")


def verbatim(text: str) -> str:
    """What must be equal for an exact copy: all but the white space around the text."""
    return on_one_line(text).strip()


def blocks_of_texts(
    texts: Iterable[str],
    lines: Sequence[int],
    labels: Sequence[str] | None = None,
    extents: Sequence[Extent] | None = None,
) -> Iterator[Block]:
    """A row for each text, which must have been through ``on_one_line``."""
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


def overlapping(blocks: Iterable[Block], reach: int) -> Iterator[Block]:
    """Repeat the last ``reach`` bytes of a cut row, so that no match falls between two pieces."""
    held, cut = b"", False
    for block in blocks:
        text = held + block.text
        if not block.cut_end:
            yield replace(block, text=text, cut_start=cut)
            held, cut = b"", False
        elif len(text) < 2 * reach:
            held = text
        else:
            yield replace(block, text=text[: _character_start(text, len(text) - 1)], cut_start=cut)
            held, cut = text[_character_start(text, len(text) - reach) :], True


def _character_start(text: bytes, at: int) -> int:
    return next((start for start in range(at, at - 4, -1) if text[start] & 0xC0 != 0x80), at)
