"""Accuracy and macro-F1 over the tags of words."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np

from goldline.counts import Counts, Floats, ratio
from goldline.errors import InputError, plural
from goldline.metrics.base import UNSIGNED, Metric, PerLabel, Proportion, Traits, statistics_of_one
from goldline.metrics.labels import Guess
from goldline.metrics.per_label import expected_counts, label_counts, macro_f
from goldline.text.label_ids import LabelNames, check_comparable, namer, names_by_id
from goldline.text.sequences import NO_TAG, Mask, Sequences, all_names, as_tags

Tags: TypeAlias = Sequences | Guess


@dataclass(frozen=True, kw_only=True)
class OverTags(Metric):
    """The base of the metrics that take a sequence of tags for each sentence."""

    label_names: LabelNames | None = field(default=None, repr=False, hash=False, metadata=UNSIGNED)

    statistics = statistics_of_one

    def __post_init__(self) -> None:
        if self.label_names is not None:
            object.__setattr__(self, "label_names", names_by_id(self.label_names))

    def _aligned(self, gold: Any, outputs: Sequence[Any]) -> tuple[Sequences, list[Any]]:
        """The gold tags and each output's, checked, without padding, and with their ids named."""
        tags = self._named(gold_tags(gold), gold, "gold")
        found: list[Tags] = []
        for output in outputs:
            if not isinstance(output, Guess):
                given, output = output, self._named(paired_tags(tags, output), output, "output")
                if not isinstance(given, Sequences):
                    check_comparable(tags.names, output.names, gold, given, "output")
            found.append(output)
        return tags, found

    def _named(self, tags: Sequences, data: object, name: str) -> Sequences:
        if not isinstance(self.label_names, dict):
            return tags
        return tags.renamed(namer(tags.names, self.label_names, data, name))


def paired_tags(gold: Sequences, output: object) -> Sequences:
    """An output's tags, checked to be one for each of the gold data's."""
    tags = as_tags(output, "output", gold)
    if len(tags) != len(gold):
        raise InputError(
            f"The gold data has {plural(len(gold), 'sentence')} but the output has {len(tags):,}.",
            "Pass one sequence of tags for each sentence.",
        )
    if (differs := np.flatnonzero(tags.lengths != gold.lengths)).size:
        at = int(differs[0])
        raise InputError(
            f"gold[{at}] has {plural(int(gold.lengths[at]), 'tag')} "
            f"but output[{at}] has {tags.lengths[at]:,}.",
            "Give each word one tag, or mark padding and subwords with -100 in the gold data.",
        )
    return tags


def gold_tags(gold: object) -> Sequences:
    tags = as_tags(gold, "gold")
    if not len(tags):
        raise InputError("The gold data has no sentences.", "Pass at least one.")
    return tags


def right_tags(gold: Sequences, output: Sequences) -> Mask:
    return np.asarray(output.codes_in(gold.names) == gold.codes)


def _chances(gold: Sequences, guess: Guess) -> Floats:
    """Each word's chance of the right tag."""
    return (gold.codes_in(guess.labels) >= 0) / len(guess.labels)


class _Accuracy(OverTags):
    """The base of the accuracies, whose columns are successes and trials."""

    def _statistics_many(self, gold: Any, outputs: Sequence[Any]) -> Sequence[Counts]:
        tags, aligned = self._aligned(gold, outputs)
        return [np.stack(self._columns(tags, output), axis=1) for output in aligned]

    @abstractmethod
    def _columns(self, gold: Sequences, output: Tags) -> tuple[Any, Any]: ...

    def score(self, sums: Floats) -> Floats:
        return ratio(100 * sums[..., 0], sums[..., 1])


@dataclass(frozen=True, kw_only=True)
class TagAccuracy(_Accuracy):
    """The percentage of words with the right tag, pooled over sentences.

    ``gold`` and ``output`` hold a sequence of tags for each sentence, with one tag a word.

    Parameters
    ----------
    label_names
        The name of each id, as a list or a dict, for tags that are ids. A gold id of -100 is left out.

    Returns
    -------
    float
        ``metric(gold, output)`` gives the score from 0 to 100, or NaN if there are no words.

    Examples
    --------
    >>> from goldline.metrics import TagAccuracy
    >>> gold, output = [["DET", "NOUN"], ["DET", "NOUN"]], [["DET", "NOUN"], ["DET", "VERB"]]
    >>> TagAccuracy()(gold, output)
    75.0
    """

    name = "accuracy"
    _traits = Traits("Accuracy", Proportion(), decomposes=True, undefined_when="there are no words")

    def _columns(self, gold: Sequences, output: Tags) -> tuple[Any, Any]:
        if isinstance(output, Guess):
            return np.bincount(gold.owners(), _chances(gold, output), len(gold)), gold.lengths
        return gold.lengths - gold.per_sentence(~right_tags(gold, output)), gold.lengths


@dataclass(frozen=True, kw_only=True)
class SentenceAccuracy(_Accuracy):
    """The percentage of sentences in which every tag is right.

    ``gold`` and ``output`` hold a sequence of tags for each sentence, with one tag a word.

    Parameters
    ----------
    label_names
        The name of each id, as a list or a dict, for tags that are ids. A gold id of -100 is left out.

    Returns
    -------
    float
        ``metric(gold, output)`` gives the score, from 0 to 100.

    Examples
    --------
    >>> from goldline.metrics import SentenceAccuracy
    >>> gold, output = [["DET", "NOUN"], ["DET", "NOUN"]], [["DET", "NOUN"], ["DET", "VERB"]]
    >>> SentenceAccuracy()(gold, output)
    50.0
    """

    name = "sentence-accuracy"
    _traits = Traits("Sentence accuracy", Proportion(), decomposes=True)

    def _columns(self, gold: Sequences, output: Tags) -> tuple[Any, Any]:
        if isinstance(output, Guess):
            possible = gold.per_sentence(_chances(gold, output) == 0) == 0
            with np.errstate(under="ignore"):
                return possible * (1 / len(output.labels)) ** gold.lengths, np.ones(len(gold))
        return gold.per_sentence(~right_tags(gold, output)) == 0, np.ones(len(gold), dtype=np.int64)


@dataclass(frozen=True, kw_only=True)
class TagMacroF1(OverTags):
    """The mean F1 of the tags that the gold data or the output has, as in scikit-learn.

    ``gold`` and ``output`` hold a sequence of tags for each sentence, with one tag a word.

    Parameters
    ----------
    label_names
        The name of each id, as a list or a dict, for tags that are ids. A gold id of -100 is left out.

    Returns
    -------
    float
        ``metric(gold, output)`` gives the score from 0 to 100, or NaN if there are no words.

    Examples
    --------
    >>> from goldline.metrics import TagMacroF1
    >>> gold, output = [["DET", "NOUN"], ["DET", "NOUN"]], [["DET", "NOUN"], ["DET", "VERB"]]
    >>> round(TagMacroF1()(gold, output), 1)
    55.6
    """

    name = "macro-f1"
    _traits = Traits("Macro-F1", PerLabel(), undefined_when="there are no words")

    def _statistics_many(self, gold: Any, outputs: Sequence[Any]) -> Sequence[Counts]:
        return counts_by_tag(*self._aligned(gold, outputs))[1]

    def _column_labels(self, gold: Any, outputs: Sequence[Any]) -> Sequence[str]:
        return counts_by_tag(*self._aligned(gold, outputs))[0]

    def score(self, sums: Floats) -> Floats:
        return macro_f(sums)


def counts_by_tag(gold: Sequences, outputs: Sequence[Tags]) -> tuple[list[str], list[Counts]]:
    """The tags, and each output's counts in the per-label layout."""
    drawn = [name for output in outputs if isinstance(output, Guess) for name in output.labels]
    found = all_names([gold, *(output for output in outputs if isinstance(output, Sequences))])
    # Sorted, so that seeded draws don't depend on the order of the outputs.
    names = sorted({*found, *drawn} - {NO_TAG})
    codes, owners = gold.codes_in(names), gold.owners()
    counts: list[Counts] = []
    for output in outputs:
        if isinstance(output, Guess):
            chances = np.isin(names, output.labels) / len(output.labels)
            counts.append(expected_counts(codes, chances, len(gold), owners))
        else:
            counts.append(label_counts(codes, output.codes_in(names), len(names), len(gold), owners))
    return names, counts
