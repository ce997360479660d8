"""Agreement on whole entities. Kappa over tokens overstates it, because most tokens are O."""

from collections.abc import Mapping
from itertools import combinations
from typing import Self

import numpy as np

from goldline.counts import Ints
from goldline.formats.tokens.tagged import Sentences
from goldline.frozen import frozen
from goldline.stats.agreement import Disagreement, proportion, sums
from goldline.text.sequences import Sequences
from goldline.text.spans import Chunks, Spans, read_chunks


@frozen
class EntityAnnotations:
    """The entities that several annotators marked in the same sentences.

    ``spans`` has every distinct entity that anyone marked, in order. ``by_annotator`` has the indices of
    each annotator's entities in it, and ``offsets`` the token at which each sentence starts.
    """

    spans: Spans
    by_annotator: Mapping[str, Ints]
    offsets: Ints

    @classmethod
    def of(cls, sentences: Sentences) -> Self:
        annotated = [read_chunks(tags, sentences.token_error).spans for tags in sentences.layers.values()]
        names = sorted({name for spans in annotated for name in spans.used()})
        rows = [np.stack([spans.starts, spans.ends, spans.types_in(names)], axis=1) for spans in annotated]
        distinct, indices = np.unique(np.concatenate(rows), axis=0, return_inverse=True)
        by_annotator = np.split(indices.reshape(-1), np.cumsum([len(spans) for spans in annotated])[:-1])
        spans = Spans(distinct[:, 0], distinct[:, 1], distinct[:, 2].astype(np.int32), names)
        return cls(spans, dict(zip(sentences.layers, by_annotator, strict=True)), sentences.values.offsets)

    def f1(self) -> tuple[Disagreement | None, dict[frozenset[str], float]]:
        """The mean F1 over pairs of annotators, from 0 to 1, and each pair's F1, from 0 to 100.

        A pair in which neither annotator marked anything is left out.
        """
        size, starts = int(self.offsets[-1]), self.spans.starts
        observed, expected, if_perfect = np.zeros((3, size))
        values, unseen = {}, 0.0
        for (a, first), (b, second) in combinations(self.by_annotator.items(), 2):
            if len(first) + len(second):
                misses = sums(starts[np.setxor1d(first, second)], None, size)
                pair = proportion(misses, sums(starts[np.concatenate([first, second])], None, size))
                values[frozenset((a, b))] = 100 * pair.value
                observed += pair.observed
                expected += pair.expected * (1 - pair.value)
                if_perfect += pair.expected
                unseen += 2 * pair.best[1]
        if not values:
            return None, values
        expected, unseen = expected if observed.any() else if_perfect, unseen / len(values)
        mean = sum(values.values()) / len(values) / 100
        parts = (observed / len(values), expected / expected.sum())
        return Disagreement(mean, *parts, (unseen, unseen), (0.0, unseen), 0.0), values

    def majority(self) -> tuple[Sequences, int]:
        """The entities that most annotators marked, as IOB2 tags, and the number of ties.

        If exactly half marked an entity, the first annotator decides. That way no two winners overlap.
        """
        by_annotator = list(self.by_annotator.values())
        doubled_votes = 2 * np.bincount(np.concatenate(by_annotator), minlength=len(self.spans))
        ties = int((doubled_votes == len(by_annotator)).sum())
        doubled_votes[by_annotator[0]] += 1
        return Chunks.of_spans(self.spans.where(doubled_votes > len(by_annotator)), self.offsets), ties
