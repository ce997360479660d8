"""Baselines and oracles for tagging."""

from collections.abc import Iterator, Sequence

import numpy as np

from goldline.counts import Indices, Ints
from goldline.errors import plural, quoted
from goldline.frozen import frozen
from goldline.metrics.labels import Guess
from goldline.tasks.base import SystemEntry
from goldline.text.sequences import NO_TAG, Sequences, all_names, ranges


@frozen
class Tagged:
    """Words, and a tag for each."""

    words: Sequences
    tags: Sequences


def guessing_baselines(gold: Sequences, train: Sequences | None) -> Iterator[SystemEntry]:
    """The ``random`` and ``most-frequent`` baselines, fitted on the test set if there is no ``train``."""
    tags, origin = (gold, "the test set itself") if train is None else (train, "the training data")
    names = tags.used()
    yield SystemEntry(
        "random",
        "baseline",
        f"The expected score of drawing each tag uniformly from the {plural(len(names), 'tag')} of {origin}.",
        (Guess(names),),
        builtin_only=True,
    )
    tag = tags.names[_most_frequent(tags)]
    output = Sequences([tag], np.zeros_like(gold.codes), gold.offsets)
    yield SystemEntry(
        "most-frequent", "baseline", f"Always {quoted(tag)}, the commonest tag of {origin}.", (output,)
    )


def unigram(words: Sequences, train: Tagged) -> SystemEntry:
    fallback = _most_frequent(train.tags)
    best = commonest(train.words.codes, train.tags.codes, len(train.words.names))
    codes = np.append(best, fallback)[words.codes_in(train.words.names)]
    return SystemEntry(
        "unigram",
        "baseline",
        "Each word gets its commonest training tag (on a tie, the first seen with it); "
        f"unseen words get {quoted(train.tags.names[fallback])}.",
        (Sequences(train.tags.names, codes.astype(np.int32), words.offsets),),
    )


def copy(words: Sequences) -> SystemEntry:
    return SystemEntry("copy", "baseline", "Each word is its own lemma.", (words,))


def lemma_lookup(words: Sequences, written: Sequences, train: Tagged) -> SystemEntry:
    """The ``unigram`` baseline for lemmas. It looks ``words`` up, and copies them as ``written``."""
    names = all_names([train.tags, written])
    best = commonest(train.words.codes, train.tags.codes_in(names), len(train.words.names))
    found = np.append(best, -1)[words.codes_in(train.words.names)]
    codes = np.where(found >= 0, found, written.codes_in(names))
    return SystemEntry(
        "unigram",
        "baseline",
        "Each word gets its commonest training lemma (on a tie, the first seen with it); an unseen word is "
        "copied.",
        (Sequences(names, codes.astype(np.int32), words.offsets),),
    )


def neighbour_baselines(heads: Sequences) -> Iterator[SystemEntry]:
    """For heads: every word attaches to its neighbour, and the word without that neighbour is the root."""
    names = list(map(str, range(int(heads.lengths.max()) + 1)))
    before = ranges(np.zeros_like(heads.lengths), heads.lengths)
    after = np.where(before + 2 > np.repeat(heads.lengths, heads.lengths), 0, before + 2)
    for side, end, codes in (("previous", "first", before), ("next", "last", after)):
        yield SystemEntry(
            f"{side}-word",
            "baseline",
            f"Each word's head is the {side} word, and the {end} word is the root.",
            (Sequences(names, codes.astype(np.int32), heads.offsets),),
        )


def oracles(test: Tagged, sources: Sequence[Tagged], origin: str, *, exact: bool) -> Iterator[SystemEntry]:
    """The two oracles that choose among the tags that a word has in any of the ``sources``."""
    names = [*all_names([test.tags, *(source.tags for source in sources)]), NO_TAG]
    words = np.concatenate([source.words.codes_in(test.words.names) for source in sources])
    tags = np.concatenate([source.tags.codes_in(names) for source in sources])[words >= 0]
    words = words[words >= 0].astype(np.int64)
    gold = test.tags.codes_in(names)
    offered = np.isin(test.words.codes.astype(np.int64) * len(names) + gold, words * len(names) + tags)
    usual = commonest(words, tags, len(test.words.names))[test.words.codes]

    def output(unseen: Indices | int) -> tuple[Sequences]:
        codes = np.where(offered, gold, np.where(usual >= 0, usual, unseen))
        return (Sequences(names, codes.astype(np.int32), test.tags.offsets),)

    definition = (
        f"Right whenever the gold tag is among the word's tags in {origin}; an unseen word may take any tag."
    )
    greedy = (
        "" if exact else " It chooses word by word, so for this metric it is greedy and decides no verdict."
    )
    yield SystemEntry("oracle", "oracle", definition + greedy, output(gold), exact=exact)
    yield SystemEntry(
        "oracle-closed",
        "oracle",
        "The oracle with unseen words counted wrong: the limit of the lexicon. It decides no verdict.",
        output(len(names) - 1),
    )


def commonest(keys: Indices, values: Indices, size: int) -> Ints:
    """For each key below ``size``, its most frequent value, the first seen on a tie; -1 if none."""
    base = int(values.max(initial=0)) + 1
    pairs, first, counts = np.unique(keys.astype(np.int64) * base + values, True, return_counts=True)
    order = np.lexsort((first, -counts, pairs // base))
    owners, best = np.unique(pairs[order] // base, return_index=True)
    found = np.full(size, -1, dtype=np.int64)
    found[owners] = pairs[order[best]] % base
    return found


def _most_frequent(tags: Sequences) -> int:
    leads = tags.frequencies == tags.frequencies.max()
    return int(tags.codes[leads[tags.codes].argmax()])
