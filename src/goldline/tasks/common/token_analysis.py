"""Tagged sentences, word by word and entity by entity."""

from collections import Counter
from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from goldline.formats.tokens.tagged import Sentences
from goldline.metrics.entities import Overlaps
from goldline.metrics.tags import right_tags
from goldline.report import Json
from goldline.tasks.analysis import MOST_CHARACTERS, MOST_TOKENS, ErrorAnalyzer, Matches
from goldline.tasks.entities.task import Entities
from goldline.tasks.tagging.task import Tagging
from goldline.text.sequences import Sequences
from goldline.text.spans import Chunks, Spans


class TagAnalyzer(ErrorAnalyzer[Sequences]):
    measure = "The share of words that are tagged right, by how often each occurs in the training data."

    def __init__(self, task: Tagging) -> None:
        self._test, self._gold, self.lengths = task.test, task.gold, task.gold.lengths
        self._frequencies = None
        if task.words is not None and (seen := task.train_words) is not None:
            self._frequencies = np.append(seen.frequencies, 0)[task.words.codes_in(seen.names)]

    def judge(self, output: Sequences) -> Matches:
        return Matches(self._gold.owners(), self._frequencies, right_tags(self._gold, output))

    def example(self, at: int, outputs: Sequence[Sequences]) -> Json:
        rows = [tags[at] for tags in (self._gold, *outputs)]
        first = next((word for word, tags in enumerate(zip(*rows, strict=True)) if len(set(tags)) > 1), 0)
        shown = _window(len(rows[0]), first, MOST_TOKENS)
        return {
            "input": _words(self._test, at)[shown],
            "gold": rows[0][shown],
            "answers": [tags[shown] for tags in rows[1:]],
            "cut": len(rows[0]) > MOST_TOKENS,
        }


class EntityAnalyzer(ErrorAnalyzer[Chunks]):
    measure = "The share of gold entities that are found exactly, by how often each is marked in training."

    def __init__(self, task: Entities) -> None:
        self._task, self._test, self.lengths = task, task.test, task.gold.lengths
        self.length_noun = "characters" if task.test.by_character else "words"
        self._frequencies = None
        words, train_words = task.words, task.train_words
        if words is not None and train_words is not None and task.mentions is not None:
            seen = Counter(_mentions(train_words, task.mentions))
            self._frequencies = np.array([seen[name] for name in _mentions(words, task.wanted)], dtype=int)

    def judge(self, output: Chunks) -> Matches:
        wanted = self._task.wanted
        pairs = Overlaps.of(wanted, self._task.found(output))
        right = np.zeros(len(wanted), dtype=bool)
        right[pairs.in_gold[pairs.same_ends & pairs.same_type]] = True
        return Matches(self._task.gold.sentences_of(wanted.starts), self._frequencies, right)

    def example(self, at: int, outputs: Sequence[Chunks]) -> Json:
        """The sentence as one text, and entities as [start, end, type] in its characters."""
        start, end = self._task.gold.offsets[at : at + 2].tolist()
        rows = [_within(spans, start, end) for spans in (self._task.wanted, *map(self._task.found, outputs))]
        disputed = set().union(*rows) - set(rows[0]).intersection(*rows[1:])
        most, gap = (MOST_CHARACTERS, "") if self._test.by_character else (MOST_TOKENS, " ")
        shown = _window(end - start, min(disputed, default=(0,))[0], most)
        words = _words(self._test, at)[shown]
        edges = [0, *accumulate(len(word) + len(gap) for word in words)]
        marked = [
            [
                [
                    edges[max(0, first - shown.start)],
                    edges[min(last, shown.stop) - shown.start] - len(gap),
                    kind,
                ]
                for first, last, kind in row
                if first < shown.stop and last > shown.start
            ]
            for row in rows
        ]
        return {"input": gap.join(words), "gold": marked[0], "answers": marked[1:], "cut": end - start > most}


def _window(length: int, first_error: int, most: int) -> slice:
    start = max(0, min(first_error - most // 10, length - most))
    return slice(start, min(length, start + most))


def _words(test: Sentences, at: int) -> list[str]:
    """A sentence's words, or their numbers where the file has tags alone."""
    if test.words is not None:
        return test.words[at]
    return [str(number + 1) for number in range(test.values.lengths[at])]


def _mentions(words: Sequences, spans: Spans) -> list[tuple[str, ...]]:
    ends = zip(spans.starts.tolist(), spans.ends.tolist(), strict=True)
    return [tuple(map(words.token, range(start, end))) for start, end in ends]


def _within(spans: Spans, start: int, end: int) -> list[tuple[int, int, str]]:
    """The entities of one sentence, counted from its first token."""
    return [
        (int(spans.starts[at]) - start, int(spans.ends[at]) - start, spans.names[int(spans.types[at])])
        for at in range(*np.searchsorted(spans.starts, [start, end]))
    ]
