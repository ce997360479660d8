"""CoNLL columns: a token a line, with blank lines between sentences."""

import re
from functools import cache, partial

import numpy as np

from goldline.counts import Ints
from goldline.formats.columns import TAG_NAMES, WORD_NAMES
from goldline.formats.text_file import ReadOptions
from goldline.formats.tokens.columns import TokenColumns
from goldline.formats.tokens.lines import Blocks, ByteLines, split_blanks
from goldline.formats.tokens.tagged import Sentences
from goldline.text.sequences import Mask

_METADATA = re.compile(r"# (?:new(?:doc|par)\b|[^\W\d][\w. -]*=)[^\t]*")


def read_conll(lines: ByteLines, reading: ReadOptions) -> Sentences:
    documents = lines.starting(b"-DOCSTART-")
    breaks = lines.by_blanks == 0
    breaks[documents] = True
    for boundary in (b"-X- ", b"-X-\t"):
        breaks[lines.starting(boundary)] = True
    comments = _comments(lines, breaks)
    is_row = ~breaks
    is_row[comments] = False
    blocks = Blocks.of(lines, np.flatnonzero(is_row), breaks)
    tabs, width = lines.separator(blocks.rows)
    headers = _headers(blocks, tabs, width)
    top = 0 if headers is None else int(blocks.rows[0]) + 1
    if headers is not None:
        blocks = Blocks.of(lines, blocks.rows[1:], breaks)
    names = headers or [str(at + 1) for at in range(width)]
    choice = TokenColumns(lines.source.name, names, cache(partial(blocks.column, tabs=tabs))).words_and_tags(
        reading
    )
    return blocks.sentences(
        choice.tags,
        comments,
        documents.tolist(),
        top,
        words=choice.words,
        layers=choice.layers,
        without_answers=partial(
            lines.with_cells, blocks.rows, tabs, dict.fromkeys(choice.columns, choice.placeholder)
        ),
    )


def _comments(lines: ByteLines, breaks: Mask) -> Ints:
    """'#' and '#tag' are tokens too. A comment stands above its sentence and fits no row."""
    marked = np.sort(np.concatenate([lines.starting(b"# "), lines.starting(b"#\t")]))
    if not len(marked):
        return marked
    is_plain = ~breaks
    is_plain[marked] = False
    plain = np.flatnonzero(is_plain)
    if not len(plain):
        return marked[:0]
    tabs, width = lines.separator(plain)
    widths = lines.by_tabs if tabs else lines.by_blanks
    tags = cache(lambda: set(lines.column(plain, width - 1, tabs, np.array([0, len(plain)])).names))
    comments: list[int] = []
    for line, text in zip(marked.tolist(), lines.texts(marked), strict=True):
        if line and not breaks[line - 1] and comments[-1:] != [line - 1]:
            continue
        if _METADATA.fullmatch(text) or (widths[line] != width and split_blanks(text)[-1] not in tags()):
            comments.append(line)
    return np.array(comments, dtype=np.int64)


def _headers(blocks: Blocks, tabs: bool, width: int) -> list[str] | None:
    """The first row, if it names the columns: 'word tag', or 'token' and one name an annotator."""
    text = blocks.lines.text(int(blocks.rows[0]))
    cells = [cell.strip() for cell in text.split("\t")] if tabs else split_blanks(text)
    folded = {cell.casefold() for cell in cells}
    has_words = not WORD_NAMES.isdisjoint(folded)
    if len(blocks.rows) < 2 or not (has_words or folded <= TAG_NAMES):
        return None
    if not (folded & TAG_NAMES or len(folded) == width > 2):
        return None
    # 'word POS' could be a token, but then its tag would be likely to come again.
    return cells if blocks.column(width - 1, tabs).frequencies[0] == 1 else None
