"""The files that follow from a study: the disputed items, and a gold file by majority vote."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from goldline.counts import Floats, Ints
from goldline.errors import InputError, plural
from goldline.files import check_output, spreadsheet_safe
from goldline.formats.numerals import is_number
from goldline.formats.text_file import compression_for
from goldline.formats.tokens.tagged import Sentences
from goldline.frozen import frozen
from goldline.human.agreement.annotations import Study
from goldline.human.agreement.entities import Marked
from goldline.overwrites import claim
from goldline.report import Notices
from goldline.stats.agreement import sums
from goldline.text.sequences import Sequences

#: More annotators than this share one column, since each rates few of the items.
_MOST_COLUMNS = 30
_CONTEXT = 8


@frozen
class Votes:
    """For each item its most frequent label (-1 if unrated), and that label's share of the ratings.

    Among tied labels, that of the annotator who comes first in the files wins.
    """

    winners: Ints
    shares: Floats
    tied: NDArray[np.bool_]

    @classmethod
    def of(cls, study: Study) -> Self:
        data, counts = study.data, study.data.cells.count()
        most = np.zeros(data.size)
        np.maximum.at(most, data.cells.groups, counts)
        leading = counts == most[data.cells.groups]
        ratings = np.flatnonzero(leading[data.cells.of])
        items, firsts = np.unique(data.items[ratings], return_index=True)
        winners = np.full(data.size, -1)
        winners[items] = data.labels[ratings[firsts]]
        shares = np.where(most > 0, most / np.maximum(data.per_item, 1), 1.0)
        return cls(winners, shares, sums(data.cells.groups[leading], None, data.size) > 1)

    @property
    def disputed(self) -> Ints:
        """Ties first, then the items with the smallest majority."""
        items = np.flatnonzero(self.shares < 1)
        return items[np.lexsort((self.shares[items], ~self.tied[items]))]


def check_new(paths: Sequence[Path]) -> None:
    """Someone may have worked on an earlier file of the same name."""
    for path in paths:
        check_output(path)
        if path.is_file():
            raise InputError(
                "This file exists already.", "Choose another name, or remove it.", file=str(path)
            )
        if path.suffix.lower() in (".xlsx", ".json", ".jsonl", ".conllu") or compression_for(path.name):
            raise InputError(
                f"goldline doesn't write {path.suffix} here.",
                "End the name in .csv or .tsv, or for a gold file of tags in .conll.",
                file=str(path),
            )
    claim(*paths)


def disputes_file(study: Study, votes: Votes, path: Path) -> str:
    """A table for a spreadsheet, whose last column is left for the adjudicator."""
    data, wide = study.data, len(study.annotators) <= _MOST_COLUMNS
    items = votes.disputed
    starts, ends = (np.searchsorted(data.items, items, side).tolist() for side in ("left", "right"))

    def rows() -> Iterator[list[str]]:
        yield ["id", "text", *(study.annotators if wide else ["labels"]), "majority", "tie", "decision"]
        for item, start, end in zip(items.tolist(), starts, ends, strict=True):
            given = {
                study.annotators[data.raters[at]]: study.labels[data.labels[at]] for at in range(start, end)
            }
            cells = (
                [given.get(name, "") for name in study.annotators]
                if wide
                else ["; ".join(map(": ".join, given.items()))]
            )
            winner = study.labels[votes.winners[item]]
            yield [*_item(study, item), *cells, winner, "yes" if votes.tied[item] else "", ""]

    safe = ([cell if is_number(cell) else spreadsheet_safe(cell) for cell in row] for row in rows())
    return "\ufeff" + _table(safe, path)  # Without the mark, Excel misreads UTF-8.


def _item(study: Study, item: int) -> tuple[str, str]:
    """An item's id and text. A token is 'sentence:token', from 1, in brackets among its neighbours."""
    source = study.source
    if source.sentences is None:
        return source.ids[item] if source.ids else str(item + 1), source.texts[item] if source.texts else ""
    tags, words = source.sentences.values, source.sentences.words
    sentence = int(tags.sentence_of(item))
    start, end = tags.offsets[sentence : sentence + 2].tolist()
    near = range(max(start, item - _CONTEXT), min(end, item + _CONTEXT + 1))
    text = " ".join(f"[{words.token(at)}]" if at == item else words.token(at) for at in near) if words else ""
    return f"{sentence + 1}:{item - start + 1}", text


def majority_file(study: Study, votes: Votes, marked: Marked | None, path: Path, notices: Notices) -> str:
    """A gold file for ``score``. Entities are voted on whole, so that the tags stay well-formed."""
    sentences, ties = study.source.sentences, int(votes.tied.sum())
    if unrated := int((votes.winners < 0).sum()):
        notices.add(
            "missing-ratings", f"{path} has no label for {plural(unrated, 'item')} that nobody rated."
        )
    if sentences is None:
        text = _labels_file(study, votes, path)
    elif marked is None:
        names = [*study.labels, "_"]
        tags = Sequences(names, (votes.winners % len(names)).astype(np.int32), sentences.values.offsets)
        text = _tags_file(sentences, tags, path)
    else:
        tags, ties = marked.majority()
        text = _tags_file(sentences, tags, path)
    if ties:
        notices.add(
            "tied-votes",
            f"In {plural(ties, 'tied vote')}, {path} follows the annotator who comes first in the input; "
            "settle them by hand, from the file that --disputes writes.",
        )
    return text


def _labels_file(study: Study, votes: Votes, path: Path) -> str:
    """An item that nobody rated keeps its row, with a blank label."""
    source = study.source
    labels = [study.labels[code] if code >= 0 else "" for code in votes.winners.tolist()]
    columns = {"id": source.ids, "text": source.texts, "label": labels}
    given = {name: cells for name, cells in columns.items() if cells is not None}
    if len(given) == 1 and path.suffix.lower() not in (".csv", ".tsv"):
        return "".join(f"{label}\n" for label in labels)
    return _table([list(given), *zip(*given.values(), strict=True)], path)


def _tags_file(sentences: Sentences, tags: Sequences, path: Path) -> str:
    """CoNLL columns, or for the name of a table a row a token."""
    words = sentences.words or [["_"] * len(sentence) for sentence in tags]
    tokens = [list(zip(*pair, strict=True)) for pair in zip(words, tags, strict=True)]
    if path.suffix.lower() == ".csv":
        rows = [(str(at), *token) for at, sentence in enumerate(tokens, 1) for token in sentence]
        return _table([("sentence_id", "word", "tag"), *rows], path)
    blocks = ["".join(f"{word.strip() or '_'}\t{tag}\n" for word, tag in sentence) for sentence in tokens]
    for at, group in enumerate(groups := sentences.groups or ()):
        if at == 0 or group != groups[at - 1]:
            blocks[at] = f"-DOCSTART-\tO\n\n{blocks[at]}"
    return "\n".join(blocks)


def _table(rows: Iterable[Sequence[str]], path: Path) -> str:
    text = io.StringIO()
    csv.writer(text, delimiter="\t" if path.suffix.lower() == ".tsv" else ",", lineterminator="\n").writerows(
        rows
    )
    return text.getvalue()
