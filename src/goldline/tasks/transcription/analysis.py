"""Where a transcription's errors lie: in spelling, in one script or language, at switch points."""

from collections.abc import Callable, Sequence
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from goldline import progress
from goldline.details import Excerpt
from goldline.details.score import SpellingErrors, SpellingPair, SystemDetails, WordClassErrors
from goldline.frozen import frozen
from goldline.metrics.error_rates import ErrorRate
from goldline.text.alignment import Words, align_texts, batches
from goldline.text.code_switching import Scripts, SwitchCounts, at_switch, errors_by_word, project_tags
from goldline.text.near_misses import NearMisses, add_near_misses

#: Pairs of spellings kept for each system.
MOST_PAIRS = 200
_PLACES = np.array(["elsewhere", "switch points"], dtype=object)


@frozen
class TaggedWords:
    """Each item's reference in the metric's units, and a language tag for each unit."""

    texts: Sequence[str]
    tags: Sequence[Sequence[str]]


def tagged_words(
    written: Sequence[str], tags: Sequence[Sequence[str]], prepare: Callable[[list[str]], Sequence[str]]
) -> TaggedWords:
    """Normalize and tokenize tagged words. If a word is cut up, each of its parts keeps its tag."""
    words = list({word for text in written for word in text.split()})
    units = dict(zip(words, map(str.split, prepare(words)), strict=True))
    return TaggedWords(
        [" ".join(unit for word in text.split() for unit in units[word]) for text in written],
        [
            [tag for word, tag in zip(text.split(), line, strict=True) for _ in units[word]]
            for text, line in zip(written, tags, strict=True)
        ],
    )


@frozen
class WordErrors:
    """Breaks down the errors that ``metric`` counts. With ``tagged``, languages replace scripts."""

    metric: ErrorRate
    gold: Any
    scripts: Scripts
    tagged: TaggedWords | None

    def describe(self, output: Sequence[str]) -> SystemDetails:
        references, said = self.metric.closest(self.gold, output)
        misses, classes, places = NearMisses(), SwitchCounts(), SwitchCounts()
        words = errors = 0
        with progress.step("Sorting errors", len(said)) as advance:
            for part in batches(references):
                alignment = align_texts(references[part], said[part], part.start)
                paired = int((alignment.partners >= 0).sum())
                words += len(alignment.reference)
                errors += int((~alignment.correct).sum()) + len(alignment.output) - paired
                add_near_misses(alignment, misses)
                if self.tagged is not None or self.scripts.several:
                    tags, wrong = self._tags(alignment.reference, part), errors_by_word(alignment)
                    classes.add(tags, wrong)
                    places.add(_PLACES[at_switch(tags, alignment.reference.items).astype(int)], wrong)
                advance(len(alignment.reference.texts))
        found: SystemDetails = {"spelling": self._spelling(misses, words, errors)}
        if classes.words:
            found["by_script" if self.tagged is None else "by_language"] = _rates(classes)
        if places.words[_PLACES[1]]:
            found["by_position"] = _rates(places)
        pairs = sorted(misses.pairs.items(), key=lambda entry: (-entry[1], entry[0]))[:MOST_PAIRS]
        spellings: list[SpellingPair] = [
            {"reference": Excerpt(gold), "output": Excerpt(said), "count": count}
            for (gold, said), count in pairs
        ]
        return {**found, "excerpts": {"spellings": spellings}}

    def _tags(self, reference: Words, part: slice) -> NDArray[np.object_]:
        if self.tagged is None:
            return np.fromiter(map(self.scripts.__getitem__, reference.words), object, len(reference))
        tags = list(chain.from_iterable(self.tagged.tags[part]))
        return project_tags(reference.texts, self.tagged.texts[part], tags)

    def _spelling(self, misses: NearMisses, words: int, errors: int) -> SpellingErrors:
        forgiven = misses.near_misses + misses.splits
        return {
            "metric": self.metric.name,
            "errors": errors,
            "near_misses": misses.near_misses,
            "splits": misses.splits,
            "share": 100 * forgiven / errors if errors else None,
            "rate_without": 100 * (errors - forgiven) / words if words else None,
        }


def _rates(tally: SwitchCounts) -> dict[str, WordClassErrors]:
    return {
        key: {"words": words, "errors": tally.errors[key], "rate": 100 * tally.errors[key] / words}
        for key, words in sorted(tally.words.items(), key=lambda entry: (-entry[1], entry[0]))
    }
