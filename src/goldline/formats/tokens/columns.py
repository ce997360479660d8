"""Which columns of a file hold the words, and which the tags."""

from collections.abc import Callable, Collection, Sequence

import numpy as np

from goldline.formats.columns import (
    GOLD_TAG_NAMES,
    OUTPUT_TAG_NAMES,
    SENTENCE_NAMES,
    TAG_NAMES,
    WORD_NAMES,
    ColumnChooser,
)
from goldline.formats.text_file import ReadOptions
from goldline.frozen import frozen
from goldline.text.sequences import Sequences, ranges
from goldline.text.spans import OUTSIDE, entity_types

#: How many columns are searched for other tags, and the most different tags that such a column has.
_WIDEST, _MOST_TAGS = 20, 500
_CHUNK_TYPES = frozenset(["NP", "VP", "PP", "NC", "VC"])


@frozen
class Choice:
    """The words, the tags to score, and all tag columns of their kind, by index and by name."""

    words: Sequences | None
    tags: Sequences
    columns: Sequence[int]
    layers: dict[str, Sequences]
    unread: Sequence[str]


@frozen
class TokenColumns(ColumnChooser):
    """Columns with a cell for each token. Without a header row, ``headers`` are numbers from 1."""

    headers: Sequence[str]
    cells: Callable[[int], Sequences]

    @property
    def width(self) -> int:
        return len(self.headers)

    def find(self, names: Collection[str]) -> list[int]:
        """Here a header may repeat, as in 'word tag tag', and 'POS tag' isn't taken for 'pos_tag'."""
        return [at for at, header in enumerate(self.headers) if header.casefold() in names]

    def words_and_tags(self, options: ReadOptions) -> Choice:
        """By default the words come first, after any running number, and the tags last."""
        asked = None if options.column is None else self.index(options.column)
        words = self._word_column(options.text_column, asked)
        skipped = [words, *self.find(SENTENCE_NAMES | {"id"})]
        others = [at for at in range(self.width) if at not in skipped]
        columns = self.tag_columns(others, asked)
        names = [self.headers[at] for at in columns]
        if len(set(names)) < len(names):
            names = [str(at + 1) for at in columns]
        return Choice(
            None if words is None else self.cells(words),
            self.cells(columns[-1] if asked is None else asked),
            columns,
            dict(zip(names, map(self.cells, columns), strict=True)),
            [self.heading(at) or "" for at in others if at not in columns],
        )

    def tag_columns(self, others: Sequence[int], asked: int | None) -> list[int]:
        """Of these columns, the one to score and those with its tag set; gold first, output last."""
        named = [at for at in self.find(TAG_NAMES) if at in others]
        if asked is None and not others:
            raise self.refusal(TAG_NAMES, [])
        anchor = (named or others)[-1] if asked is None else asked
        columns = [at for at in sorted({*others, anchor}) if at == anchor or self._alike(at, anchor)]
        rivals = named or [at for at in others if not self.headers[at].isdecimal()]
        if asked is None and not set(rivals) <= set(columns):
            raise self.refusal(TAG_NAMES, sorted({*rivals, anchor}))
        columns.sort(key=lambda at: (at in self.find(OUTPUT_TAG_NAMES)) - (at in self.find(GOLD_TAG_NAMES)))
        return columns

    def passed_over(self, choice: Choice) -> int | None:
        """Another column that could be meant: entities beside entities, or else parts of speech."""
        entities = entity_types(choice.tags.names) is not None or OUTSIDE in choice.tags.names
        for at in range(1, min(self.width, _WIDEST)):
            names = [] if at in choice.columns or self.cells(at) is choice.words else self.cells(at).names
            if not 1 < len(names) <= _MOST_TAGS:
                continue
            if entities:  # CoNLL-2003 has its chunks before the entities, and nobody means those.
                found = bool(types := entity_types(names)) and _CHUNK_TYPES.isdisjoint(types or ())
            else:
                found = 2 * sum(map(str.isupper, names)) > len(names)
            if found:
                return at
        return None

    def _word_column(self, asked: str | None, tags: int | None) -> int | None:
        if (named := self.choose(WORD_NAMES, asked)) is not None:
            return named
        last = self.width - 1
        free = [at for at in range(last + 1) if at not in self.find(SENTENCE_NAMES | TAG_NAMES)]
        if len(free) > 1 and _counts_tokens(self.cells(free[0])):
            free.pop(0)
        if not free or free[0] == (last if tags is None else tags):
            return None
        # A file of gold and predicted tags may have no words at all.
        first, final = self.cells(free[0]), self.cells(last)
        alike = free[0] != last and _share_in(final, first) > 0.8 and _share_in(first, final) > 0.8
        return None if alike else free[0]

    def _alike(self, column: int, anchor: int) -> bool:
        """Whether two columns draw on one tag set."""
        other, tags = self.cells(column), self.cells(anchor)
        if {column, anchor} <= set(self.find(GOLD_TAG_NAMES | OUTPUT_TAG_NAMES)):
            return True
        types, other_types = entity_types(tags.names), entity_types(other.names)
        if types is not None and other_types is not None:
            # Chunks and names share O and the prefixes, so only the types tell them apart.
            return bool(types & other_types) or not (types if column < anchor else other_types)
        return _share_in(tags, other) > 0.5


def _share_in(column: Sequences, other: Sequences) -> float:
    """The share of a column's cells whose text also occurs in the other."""
    names = set(column.names).intersection(other.names)
    if not names:
        return 0.0
    shared = np.array([name in names for name in column.names], dtype=bool)
    return float(column.frequencies[shared].sum() / max(1, len(column.codes)))


def _counts_tokens(column: Sequences) -> bool:
    """Whether a column numbers the tokens, within each sentence or through the file."""
    if len(column.codes) < 2 or not all(name.isdecimal() and len(name) < 10 for name in column.names):
        return False
    numbers = np.array(list(map(int, column.names)))[column.codes]
    return bool((numbers == ranges(numbers[column.offsets[:-1]], column.lengths)).all())
