"""Tagging: one tag for each word."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from goldline.counts import Indices
from goldline.data import Data
from goldline.errors import InputError, plural, unknown_choice
from goldline.formats.tokens.tagged import Sentences
from goldline.metrics.base import FullMetric
from goldline.metrics.tags import SentenceAccuracy, TagAccuracy, TagMacroF1
from goldline.report import Json, Notices
from goldline.tasks.base import Options, SystemEntry
from goldline.tasks.common.tokens import TOKEN_OPTIONS, UNFILLED, TokenTask
from goldline.tasks.tagging import analysis
from goldline.tasks.tagging.baselines import Tagged, guessing_rows, oracle_rows, unigram_row
from goldline.text.sequences import Mask, Sequences, all_names, offsets_of
from goldline.text.spans import OUTSIDE, entity_types

_METRICS = {metric.name: metric for metric in (TagAccuracy(), TagMacroF1(), SentenceAccuracy())}


class Tagging(TokenTask[Sequences]):
    name = "tagging"
    accepts = TOKEN_OPTIONS | {"lexicon"}

    def __init__(self, options: Options, notices: Notices) -> None:
        super().__init__(options, notices)
        self.gold = self.test.values
        trained = [] if self.train is None else self.train.values.used()
        self._check_tag_sets("tags", self.gold.used(), trained)
        self._sources: dict[str, Tagged] = {}
        if self.train is not None and self.train_words is not None:
            self._sources["the training data"] = Tagged(self.train_words, self.train.values)
        if options.lexicon is not None:
            self._sources["the lexicon"] = self._read_lexicon(options.lexicon)
        if OUTSIDE in self.gold.names and entity_types(self.gold.names):
            share = 100 * self.gold.frequencies[self.gold.names.index(OUTSIDE)] / len(self.gold.codes)
            notices.add(
                "imbalanced",
                f"{self.test.name} has entity tags, where accuracy flatters: tagging everything O gets "
                f"{share:.1f}%. Use `goldline score entities`, or choose another column with --column.",
            )

    def default_metrics(self) -> Sequence[str]:
        return ("accuracy",)

    def metric(self, name: str) -> FullMetric:
        if name not in _METRICS:
            raise unknown_choice("tagging metric", name, list(_METRICS))
        return _METRICS[name]

    def anchors(self, primary: FullMetric) -> Iterator[SystemEntry]:
        yield from guessing_rows(self.gold, None if self.train is None else self.train.values)
        words = self.words
        if words is None or not self._sources:
            return
        if train := self._sources.get("the training data"):
            yield self._looking_up(unigram_row(words, train))
        sources, origin = list(self._sources.values()), " or ".join(self._sources)
        exact = isinstance(primary, TagAccuracy | SentenceAccuracy)
        yield from oracle_rows(Tagged(words, self.gold), sources, origin, exact=exact)

    def choose(self, outputs: Sequence[Sequences], choices: Indices) -> Sequences:
        names, picks = all_names(outputs), np.repeat(choices, self.gold.lengths)
        codes = np.zeros_like(self.gold.codes)
        for at, output in enumerate(outputs):
            np.copyto(codes, output.codes_in(names), where=picks == at)
        return Sequences(names, codes, self.gold.offsets)

    def describe(self, output: Sequences) -> Json:
        return analysis.describe(self.gold, output, self.test.words, self._known)

    def likely_cause(self, output: Sequences) -> str | None:
        return analysis.likely_cause(self.gold, output)

    @cached_property
    def _known(self) -> Mask | None:
        """Known words are those of the training data; without any, those of the lexicon."""
        if self.words is None or not self._sources:
            return None
        return self.words.codes_in(next(iter(self._sources.values())).words.names) >= 0

    def _output(self, sentences: Sentences) -> Sequences:
        tags, known = sentences.values, set(self.gold.used())
        counts = dict(zip(tags.names, tags.frequencies.tolist(), strict=True))
        unknown = {name: count for name, count in counts.items() if count and name not in known}
        if blank := unknown.pop(UNFILLED, 0):
            self.notices.add(
                "empty-output",
                f"{sentences.name} has no tag ({UNFILLED}) for {plural(blank, 'word')}, counted wrong.",
            )
        self._name_unknown(sentences, "tags", unknown)
        return tags

    def _read_lexicon(self, data: Data) -> Tagged:
        from goldline.formats.side_files.lexicon import read_lexicon

        if self.test.words is None:
            raise InputError(
                f"{self.test.name} has no words to look up in the lexicon.", "Give them with --source."
            )
        entries = read_lexicon(data, self.options.reading.encoding)
        self.record("lexicon", entries)
        offsets = offsets_of([len(entries)])
        words, tags = (
            Sequences.of_flat([entry[side] for entry in entries.values], offsets) for side in (0, 1)
        )
        if set(tags.names).isdisjoint(self.gold.names):
            raise InputError(
                "None of the lexicon's tags occurs in the gold data.",
                "Write a word, a tab and its tags on each line, in the gold data's tag set.",
                file=entries.name,
            )
        words = self._lookup_form(words)
        self._check_forms(entries.name, words)
        return Tagged(words, tags)
