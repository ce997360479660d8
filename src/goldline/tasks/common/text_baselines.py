"""Baselines that write text without any model."""

from collections import Counter
from collections.abc import Sequence

from goldline.errors import plural
from goldline.tasks.base import SystemEntry
from goldline.tasks.common.texts import TextTestSet
from goldline.text.scripts import is_unspaced


def constant(references: Sequence[str], train: Sequence[str] | None = None) -> SystemEntry:
    """The baseline that gives the same frequent words for every item. Both arguments are normalized texts.

    It has the median length, since following each reference's length would use the gold data.
    """
    texts = references if train is None else train
    by_character = is_unspaced(texts)
    counts: Counter[str] = Counter()
    lengths = []
    for text in texts:
        if units := "".join(text.split()) if by_character else text.split():
            counts.update(units)
            lengths.append(len(units))
    length = sorted(lengths)[len(lengths) // 2] if lengths else 0
    frequent = [unit for unit, _ in counts.most_common(length)]
    units_used = plural(len(frequent), "character" if by_character else "word")
    origin = "the test references, as no training data was given" if train is None else "the training data"
    return SystemEntry(
        "constant",
        "baseline",
        f"The same output for every item: the {units_used} most frequent in {origin}.",
        runs=([("" if by_character else " ").join(frequent)] * len(references),),
    )


def constant_baseline(test: TextTestSet) -> SystemEntry:
    train = None if test.train is None else test.prepare(test.train.values)
    return constant(test.prepare(test.first_references), train)


def copy_source(sources: list[str]) -> SystemEntry:
    return SystemEntry("copy-source", "baseline", "The source text, left untranslated.", runs=(sources,))
