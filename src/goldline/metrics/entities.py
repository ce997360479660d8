"""Precision, recall and F1 over whole entities, by exact and by partial matches."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from operator import itemgetter
from typing import Any, ClassVar, TypeAlias

import numpy as np

from goldline.counts import Counts, Entries, Floats, Ints, SparseCounts, ratio
from goldline.errors import InputError, unknown_choice
from goldline.metrics.base import FullMetric
from goldline.metrics.per_label import macro_f
from goldline.metrics.tags import gold_tags, paired_tags
from goldline.report import Json
from goldline.text.sequences import Mask, Sequences, ranges
from goldline.text.spans import ILL_FORMED, Chunks, Spans, read_chunks

# The credit that entities earn under each way of matching, in time linear in their number.
#
# No two entities of one side overlap, so there are fewer overlapping pairs than entities.


@dataclass(frozen=True, eq=False)
class Overlaps:
    """Pair k is ``gold[in_gold[k]]`` and ``found[in_found[k]]``; pairs are in text order."""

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


# Precision, recall and F1 over whole entities.
#
# Exact matching is that of CoNLL-2003 (Tjong Kim Sang and De Meulder 2003), and the SemEval schemes
# those of SemEval-2013 task 9 (Segura-Bedmar et al. 2013) as nervaluate counts them.

_PREDICTED_CREDIT, _GOLD_CREDIT, _PREDICTED, _GOLD = range(4)


def _chunks(tags: Sequences, name: str) -> Chunks:
    def refusal(token: int, cause: str, cure: str) -> InputError:
        sentence = tags.sentence_of(token)
        return InputError(cause, cure, file=f"{name}[{sentence}][{token - tags.offsets[sentence]}]")

    return tags if isinstance(tags, Chunks) else read_chunks(tags, refusal)


@dataclass(frozen=True, kw_only=True)
class _OverEntities(FullMetric):
    ill_formed: str = "repair"

    undefined_when = "neither the gold data nor the output has an entity"

    def __post_init__(self) -> None:
        if self.ill_formed not in ILL_FORMED:
            raise unknown_choice("treatment of ill-formed tags", str(self.ill_formed), ILL_FORMED)

    def _entities(self, gold: Any, outputs: Sequence[Any]) -> tuple[Chunks, Spans, list[Spans]]:
        tags = _chunks(gold_tags(gold), "gold")
        found = [_chunks(paired_tags(tags, output), "output") for output in outputs]
        return tags, tags.entities(self.ill_formed), [one.entities(self.ill_formed, tags) for one in found]


@dataclass(frozen=True, kw_only=True)
class _Pooled(_OverEntities):
    """A micro average. The columns are both sides' credit, and then their numbers of entities."""

    match: str = "exact"

    _measure: ClassVar[str]

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.match not in MATCHES:
            raise unknown_choice("way to match entities", str(self.match), list(MATCHES))

    @property
    def name(self) -> str:
        return self._measure if self.match == "exact" else f"{self.match}-{self._measure}"

    @property
    def title(self) -> str:
        title = self.name.replace("-", " ").capitalize()
        return title.replace("Semeval", "SemEval").replace("f1", "F1")

    def count(self, gold: Any, outputs: Sequence[Any]) -> Sequence[Counts]:
        tags, wanted, found = self._entities(gold, outputs)
        size, in_gold = len(tags), tags.sentences_of(wanted.starts)
        tables = []
        for spans in found:
            credit, gold_credit = MATCHES[self.match](Overlaps.of(wanted, spans))
            in_output = tags.sentences_of(spans.starts)
            parts = ((in_output, credit), (in_gold, gold_credit), (in_output, None), (in_gold, None))
            tables.append(np.stack([np.bincount(at, amounts, size) for at, amounts in parts], axis=1))
        return tables

    def details(self, sums: Floats) -> Json:
        return {"predicted": float(sums[_PREDICTED]), "gold": float(sums[_GOLD])}


@dataclass(frozen=True, kw_only=True)
class EntityPrecision(_Pooled):
    """The percentage of predicted entities that are right. ``EntityF1`` explains the settings."""

    _measure = "precision"
    undefined_when = "the output has no entity"

    def score(self, sums: Floats) -> Floats:
        return ratio(100 * sums[..., _PREDICTED_CREDIT], sums[..., _PREDICTED])

    def trials(self, sums: Floats) -> Floats:
        return sums[..., _PREDICTED]


@dataclass(frozen=True, kw_only=True)
class EntityRecall(_Pooled):
    """The percentage of gold entities that were found. ``EntityF1`` explains the settings."""

    _measure = "recall"
    decomposes = True
    undefined_when = "the gold data has no entity"

    def score(self, sums: Floats) -> Floats:
        return ratio(100 * sums[..., _GOLD_CREDIT], sums[..., _GOLD])

    def trials(self, sums: Floats) -> Floats:
        return sums[..., _GOLD]


@dataclass(frozen=True, kw_only=True)
class EntityF1(_Pooled):
    """The harmonic mean of precision and recall over whole entities; by default seqeval's F1.

    ``match`` is 'exact', 'partial', 'proportional', 'semeval-strict', 'semeval-exact',
    'semeval-partial' or 'semeval-type'. ``ill_formed`` is 'repair', which reads tags as conlleval
    does, or 'drop', as in seqeval's strict mode.

    >>> EntityF1()([["B-PER", "I-PER", "O", "B-LOC"]], [["B-PER", "O", "O", "B-LOC"]])
    50.0
    """

    _measure = "f1"

    def score(self, sums: Floats) -> Floats:
        credit, gold_credit, predicted, gold = (sums[..., column] for column in range(4))
        # 2PR / (P + R), multiplied out so that an output without entities scores 0.
        f1 = ratio(200 * credit * gold_credit, credit * gold + gold_credit * predicted, 0.0)
        return np.where(predicted + gold > 0, f1, np.nan)

    def trials(self, sums: Floats) -> Floats:
        return sums[..., _PREDICTED] + sums[..., _GOLD]


@dataclass(frozen=True, kw_only=True)
class EntityMacroF1(_OverEntities):
    """The mean exact-match F1 of the types that the gold data or the output has, as in seqeval."""

    name = "macro-f1"
    title = "Macro-F1"
    per_label = True

    def count(self, gold: Any, outputs: Sequence[Any]) -> Sequence[Counts]:
        return counts_by_type(*self._entities(gold, outputs))[1]

    def labels(self, gold: Any, outputs: Sequence[Any]) -> Sequence[str]:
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
