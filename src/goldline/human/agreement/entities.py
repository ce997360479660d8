"""Agreement on whole entities, which kappa over tokens flatters: most tokens are O."""

from collections.abc import Mapping
from itertools import combinations

import numpy as np

from goldline.counts import Ints
from goldline.formats.tokens.tagged import Sentences
from goldline.frozen import frozen
from goldline.stats.agreement import Disagreement, proportion, sums
from goldline.text.sequences import Sequences
from goldline.text.spans import Chunks, Spans, read_chunks


@frozen
class Marked:
    """Every distinct entity that anyone marked, in order, and for each annotator which are theirs."""

    spans: Spans
    marks: Mapping[str, Ints]
    offsets: Ints

    @classmethod
    def of(cls, sentences: Sentences) -> "Marked":
        own = [read_chunks(tags, sentences.token_error).spans for tags in sentences.layers.values()]
        names = sorted({name for spans in own for name in spans.used()})
        rows = [np.stack([spans.starts, spans.ends, spans.types_in(names)], axis=1) for spans in own]
        found, which = np.unique(np.concatenate(rows), axis=0, return_inverse=True)
        marks = np.split(which.reshape(-1), np.cumsum([len(spans) for spans in own])[:-1])
        spans = Spans(found[:, 0], found[:, 1], found[:, 2].astype(np.int32), names)
        return cls(spans, dict(zip(sentences.layers, marks, strict=True)), sentences.values.offsets)

    def f1(self) -> tuple[Disagreement | None, dict[frozenset[str], float]]:
        """The mean F1 of the pairs who marked anything, as a share, and each pair's out of 100."""
        size, starts = int(self.offsets[-1]), self.spans.starts
        observed, expected, if_perfect = np.zeros((3, size))
        values, unseen = {}, 0.0
        for (a, first), (b, second) in combinations(self.marks.items(), 2):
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

        Where exactly half did, the first annotator decides; no two winners can then overlap.
        """
        marks = list(self.marks.values())
        doubled = 2 * np.bincount(np.concatenate(marks), minlength=len(self.spans))
        ties = int((doubled == len(marks)).sum())
        doubled[marks[0]] += 1
        return Chunks.of_spans(self.spans.where(doubled > len(marks)), self.offsets), ties
