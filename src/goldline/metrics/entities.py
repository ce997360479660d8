"""Precision, recall and F1 over whole entities, by exact and by partial matches.

Exact matching is that of CoNLL-2003 (Tjong Kim Sang and De Meulder 2003), and the SemEval schemes are
those of SemEval-2013 task 9 (Segura-Bedmar et al. 2013) as nervaluate counts them.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from operator import itemgetter
from typing import Any, ClassVar, TypeAlias

import numpy as np

from goldline.counts import Counts, Entries, Floats, Ints, SparseCounts, ratio
from goldline.errors import InputError, unknown_choice
from goldline.metrics.base import PerLabel, Proportion, Traits
from goldline.metrics.per_label import macro_f
from goldline.metrics.tags import OverTags
from goldline.report import Json
from goldline.text.sequences import Mask, Sequences, ranges
from goldline.text.spans import ILL_FORMED, Chunks, Spans, read_chunks

_PREDICTED_CREDIT, _GOLD_CREDIT, _PREDICTED, _GOLD = range(4)
_NO_ENTITY = "neither the gold data nor the output has an entity"


@dataclass(frozen=True, eq=False)
class Overlaps:
    """The pairs of a gold and a predicted entity that overlap, in text order.

    Pair k is ``gold[in_gold[k]]`` and ``found[in_found[k]]``. No two entities of one side overlap, so
    there are fewer pairs than entities, and matching takes linear time.
    """

    gold: Spans
    found: Spans
    in_gold: Ints
    in_found: Ints

    @classmethod
    def of(cls, gold: Spans, found: Spans) -> "Overlaps":
        first = np.searchsorted(gold.ends, found.starts, side="right")
        counts = np.searchsorted(gold.starts, found.ends) - first
        return cls(gold, found, ranges(first, counts), np.repeat(np.arange(len(found)), counts))

    @cached_property
    def distance(self) -> Ints:
        """How far apart the starts are, plus how far the ends."""
        starts = self.gold.starts[self.in_gold] - self.found.starts[self.in_found]
        return np.asarray(
            np.abs(starts) + np.abs(self.gold.ends[self.in_gold] - self.found.ends[self.in_found])
        )

    @cached_property
    def same_ends(self) -> Mask:
        return np.asarray(self.distance == 0)

    @cached_property
    def same_type(self) -> Mask:
        return np.asarray(
            self.gold.types[self.in_gold] == self.found.types_in(self.gold.names)[self.in_found]
        )

    @cached_property
    def shared(self) -> Ints:
        """The tokens that a pair has in common."""
        return (self.gold.lengths[self.in_gold] + self.found.lengths[self.in_found] - self.distance) // 2

    def by_entity(self, amounts: Mask | Ints | Floats) -> tuple[Floats, Floats]:
        """The sums of the pairs' amounts for each predicted entity and for each gold one."""
        weights = amounts.astype(np.float64)
        return (
            np.bincount(self.in_found, weights, len(self.found)).astype(np.float64),
            np.bincount(self.in_gold, weights, len(self.gold)).astype(np.float64),
        )


#: The credit of each predicted entity, for precision, and of each gold one, for recall.
Match: TypeAlias = Callable[[Overlaps], tuple[Floats, Floats]]


def _exact(pairs: Overlaps) -> tuple[Floats, Floats]:
    return pairs.by_entity(pairs.same_ends & pairs.same_type)


def _partial(pairs: Overlaps) -> tuple[Floats, Floats]:
    found, gold = pairs.by_entity(pairs.same_type)
    return np.minimum(found, 1), np.minimum(gold, 1)


def _proportional(pairs: Overlaps) -> tuple[Floats, Floats]:
    found, gold = pairs.by_entity(pairs.shared * pairs.same_type)
    return found / pairs.found.lengths, gold / pairs.gold.lengths


def _semeval_exact(pairs: Overlaps) -> tuple[Floats, Floats]:
    return pairs.by_entity(pairs.same_ends)


def _semeval_partial(pairs: Overlaps) -> tuple[Floats, Floats]:
    return pairs.by_entity(_one_to_one(pairs, pairs.same_ends) * np.where(pairs.same_ends, 1.0, 0.5))


def _semeval_type(pairs: Overlaps) -> tuple[Floats, Floats]:
    return pairs.by_entity(_one_to_one(pairs, pairs.same_type) & pairs.same_type)


def _one_to_one(pairs: Overlaps, correct: Mask) -> Mask:
    """The pairs that nervaluate forms: each prediction in turn takes one unused gold entity.

    It takes the nearest correct one, or else the first, of those that it covers at least 1% of.
    """
    taken = pairs.same_ends.copy()  # Such a pair overlaps nothing else.
    rest = np.flatnonzero(~taken & (100 * pairs.shared >= pairs.gold.lengths[pairs.in_gold]))
    ranks = np.where(correct, pairs.distance, np.iinfo(np.int64).max)
    columns = (pairs.in_found[rest], ranks[rest], rest, pairs.in_gold[rest])
    used = -1  # Of the gold entities already taken, only the latest can overlap a later prediction.
    for _, choices in groupby(zip(*(column.tolist() for column in columns), strict=True), itemgetter(0)):
        if best := min((choice for choice in choices if choice[3] != used), default=None):
            _, _, pair, used = best
            taken[pair] = True
    return taken


MATCHES: dict[str, Match] = {
    "exact": _exact,
    "partial": _partial,
    "proportional": _proportional,
    "semeval-strict": _exact,
    "semeval-exact": _semeval_exact,
    "semeval-partial": _semeval_partial,
    "semeval-type": _semeval_type,
}


def _chunks(tags: Sequences, name: str) -> Chunks:
    def refusal(token: int, cause: str, cure: str) -> InputError:
        sentence = tags.sentence_of(token)
        return InputError(cause, cure, file=f"{name}[{sentence}][{token - tags.offsets[sentence]}]")

    return tags if isinstance(tags, Chunks) else read_chunks(tags, refusal)


@dataclass(frozen=True, kw_only=True)
class _OverEntities(OverTags):
    ill_formed: str = "repair"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.ill_formed not in ILL_FORMED:
            raise unknown_choice("treatment of ill-formed tags", str(self.ill_formed), ILL_FORMED)

    def _entities(self, gold: Any, outputs: Sequence[Any]) -> tuple[Chunks, Spans, list[Spans]]:
        wanted, aligned = self._aligned(gold, outputs)
        tags, found = _chunks(wanted, "gold"), [_chunks(output, "output") for output in aligned]
        return tags, tags.entities(self.ill_formed), [one.entities(self.ill_formed, tags) for one in found]


@dataclass(frozen=True, kw_only=True)
class _Pooled(_OverEntities):
    """A micro average. The columns are both sides' credit, and then their numbers of entities."""

    match: str = "exact"

    _measure: ClassVar[str]
    _denominator: ClassVar[tuple[int, ...]]
    _undefined_when = _NO_ENTITY
    _decomposes = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.match not in MATCHES:
            raise unknown_choice("way to match entities", str(self.match), list(MATCHES))

    @property
    def name(self) -> str:
        return self._measure if self.match == "exact" else f"{self.match}-{self._measure}"

    @property
    def _traits(self) -> Traits:
        title = self.name.replace("-", " ").capitalize().replace("Semeval", "SemEval").replace("f1", "F1")
        kind = Proportion(self._denominator)
        return Traits(title, kind, decomposes=self._decomposes, undefined_when=self._undefined_when)

    def _statistics_many(self, gold: Any, outputs: Sequence[Any]) -> Sequence[Counts]:
        tags, wanted, found = self._entities(gold, outputs)
        size, in_gold = len(tags), tags.sentences_of(wanted.starts)
        tables = []
        for spans in found:
            credit, gold_credit = MATCHES[self.match](Overlaps.of(wanted, spans))
            in_output = tags.sentences_of(spans.starts)
            parts = ((in_output, credit), (in_gold, gold_credit), (in_output, None), (in_gold, None))
            tables.append(np.stack([np.bincount(at, amounts, size) for at, amounts in parts], axis=1))
        return tables

    def _score_details(self, sums: Floats) -> Json:
        return {"predicted": float(sums[_PREDICTED]), "gold": float(sums[_GOLD])}


@dataclass(frozen=True, kw_only=True)
class EntityPrecision(_Pooled):
    """The percentage of predicted entities that are right.

    ``gold`` and ``output`` hold a sequence of tags for each sentence, with one tag a word.

    Parameters
    ----------
    ill_formed
        'repair' or 'drop', as in ``EntityF1``.
    match
        When an entity earns credit, as in ``EntityF1``.
    label_names
        The name of each id, as a list or a dict, for tags that are ids. A gold id of -100 is left out.

    Returns
    -------
    float
        ``metric(gold, output)`` gives the score from 0 to 100, or NaN if the output has no entity.

    Examples
    --------
    >>> from goldline.metrics import EntityPrecision
    >>> gold, output = [["B-PER", "I-PER", "O", "B-LOC"]], [["O", "O", "O", "B-LOC"]]
    >>> EntityPrecision()(gold, output)
    100.0
    """

    _measure = "precision"
    _denominator = (_PREDICTED,)
    _undefined_when = "the output has no entity"

    def score(self, sums: Floats) -> Floats:
        return ratio(100 * sums[..., _PREDICTED_CREDIT], sums[..., _PREDICTED])


@dataclass(frozen=True, kw_only=True)
class EntityRecall(_Pooled):
    """The percentage of gold entities that were found.

    ``gold`` and ``output`` hold a sequence of tags for each sentence, with one tag a word.

    Parameters
    ----------
    ill_formed
        'repair' or 'drop', as in ``EntityF1``.
    match
        When an entity earns credit, as in ``EntityF1``.
    label_names
        The name of each id, as a list or a dict, for tags that are ids. A gold id of -100 is left out.

    Returns
    -------
    float
        ``metric(gold, output)`` gives the score from 0 to 100, or NaN if the gold data has no entity.

    Examples
    --------
    >>> from goldline.metrics import EntityRecall
    >>> gold, output = [["B-PER", "I-PER", "O", "B-LOC"]], [["O", "O", "O", "B-LOC"]]
    >>> EntityRecall()(gold, output)
    50.0
    """

    _measure = "recall"
    _denominator = (_GOLD,)
    _decomposes = True
    _undefined_when = "the gold data has no entity"

    def score(self, sums: Floats) -> Floats:
        return ratio(100 * sums[..., _GOLD_CREDIT], sums[..., _GOLD])


@dataclass(frozen=True, kw_only=True)
class EntityF1(_Pooled):
    """The harmonic mean of precision and recall over whole entities. By default it is seqeval's F1.

    ``gold`` and ``output`` hold a sequence of tags for each sentence, with one tag a word.

    Parameters
    ----------
    ill_formed
        How to read tags that break their scheme, such as I-PER after O. 'repair' reads them as conlleval
        does, and 'drop' leaves those entities out, as seqeval's strict mode does.
    match
        When an entity earns credit. 'exact' needs the same span and type. 'partial' needs an overlap of
        the same type, and 'proportional' gives that overlap's share of the entity's tokens. The SemEval
        schemes are 'semeval-strict', 'semeval-exact', 'semeval-partial' and 'semeval-type'.
    label_names
        The name of each id, as a list or a dict, for tags that are ids. A gold id of -100 is left out.

    Returns
    -------
    float
        ``metric(gold, output)`` gives the score from 0 to 100, or NaN if neither side has an entity.

    Examples
    --------
    >>> from goldline.metrics import EntityF1
    >>> gold, output = [["B-PER", "I-PER", "O", "B-LOC"]], [["O", "O", "O", "B-LOC"]]
    >>> round(EntityF1()(gold, output), 1)
    66.7
    """

    _measure = "f1"
    _denominator = (_PREDICTED, _GOLD)

    def score(self, sums: Floats) -> Floats:
        credit, gold_credit, predicted, gold = (sums[..., column] for column in range(4))
        # 2PR / (P + R), multiplied out so that an output without entities scores 0.
        f1 = ratio(200 * credit * gold_credit, credit * gold + gold_credit * predicted, 0.0)
        return np.where(predicted + gold > 0, f1, np.nan)


@dataclass(frozen=True, kw_only=True)
class EntityMacroF1(_OverEntities):
    """The mean exact-match F1 of the entity types that the gold data or the output has, as in seqeval.

    ``gold`` and ``output`` hold a sequence of tags for each sentence, with one tag a word.

    Parameters
    ----------
    ill_formed
        'repair' or 'drop', as in ``EntityF1``.
    label_names
        The name of each id, as a list or a dict, for tags that are ids. A gold id of -100 is left out.

    Returns
    -------
    float
        ``metric(gold, output)`` gives the score from 0 to 100, or NaN if neither side has an entity.

    Examples
    --------
    >>> from goldline.metrics import EntityMacroF1
    >>> gold, output = [["B-PER", "I-PER", "O", "B-LOC"]], [["O", "O", "O", "B-LOC"]]
    >>> EntityMacroF1()(gold, output)
    50.0
    """

    name = "macro-f1"
    _traits = Traits("Macro-F1", PerLabel(), undefined_when=_NO_ENTITY)

    def _statistics_many(self, gold: Any, outputs: Sequence[Any]) -> Sequence[Counts]:
        return counts_by_type(*self._entities(gold, outputs))[1]

    def _column_labels(self, gold: Any, outputs: Sequence[Any]) -> Sequence[str]:
        return counts_by_type(*self._entities(gold, outputs))[0]

    def score(self, sums: Floats) -> Floats:
        return macro_f(sums)


def counts_by_type(tags: Sequences, gold: Spans, outputs: Sequence[Spans]) -> tuple[list[str], list[Counts]]:
    """The types, and each output's exact matches in the per-label layout."""
    # With no entity anywhere, one empty column keeps the layout.
    names = sorted({name for spans in (gold, *outputs) for name in spans.used()}) or [""]
    size, types, sentences = len(names), gold.types_in(names), tags.sentences_of(gold.starts)
    counts: list[Counts] = []
    for spans in outputs:
        entries = (
            Entries(sentences, types, MATCHES["exact"](Overlaps.of(gold, spans))[1]),
            Entries(sentences, types + size),
            Entries(tags.sentences_of(spans.starts), spans.types_in(names) + 2 * size),
        )
        counts.append(SparseCounts((len(tags), 3 * size), entries))
    return names, counts
