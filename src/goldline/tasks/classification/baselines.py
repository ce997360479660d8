"""The baselines for classification: random guessing, the most frequent label and naive Bayes."""

import sys
import unicodedata
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from goldline.counts import Indices, Ints
from goldline.errors import listing, plural, quoted
from goldline.kernels.bayes import best_labels, fill_slots
from goldline.metrics.labels import Guess
from goldline.tasks.base import SystemEntry
from goldline.text.labels import Coded, LabelSets, label_names, members
from goldline.threads import thread_map

#: The longest n-gram: four letters of 16 bits fill one integer.
ORDER = 4
#: Characters in one job, so that memory stays small and progress shows.
_BATCH = 1 << 20
_UNSEEN = 0xFFFF
_FROM_TEST = " Fitted on the test set itself, as there is no --train."


def random(gold: Coded, train: Coded | None) -> SystemEntry:
    labels = label_names(train or gold)
    pool = plural(len(labels), "label" if train is None else "training label")
    if isinstance(gold, LabelSets):
        rule = f"Gives each of the {pool} with probability one half"
    else:
        rule = f"Guesses uniformly among the {pool}"
    definition = f"{rule}; scored on its expected counts.{_FROM_TEST if train is None else ''}"
    return SystemEntry("random", "baseline", definition, (Guess(labels),), builtin_only=True)


def most_frequent(gold: Coded, train: Coded | None) -> SystemEntry:
    fitted = train or gold
    counts = np.bincount(fitted.codes)
    name = min(fitted.names[code] for code in np.flatnonzero(counts == counts.max()).tolist())
    what = "set of labels" if isinstance(gold, LabelSets) else "label"
    definition = (
        f"Always answers {listing(map(quoted, members(name))) or 'nothing'}, the commonest {what}"
        f"{'.' + _FROM_TEST if train is None else ' in the training data.'}"
    )
    return SystemEntry(
        "most-frequent", "baseline", definition, (type(gold)([name], np.zeros(len(gold), np.int32)),)
    )


def naive_bayes(train_texts: Sequence[str], train: Coded, texts: Sequence[str]) -> SystemEntry:
    names = sorted(train.names)
    codes = predict(train_texts, train.codes_in({name: at for at, name in enumerate(names)}), texts)
    definition = (
        f"Multinomial naive Bayes on lower-cased character 1- to {ORDER}-grams with add-one smoothing, "
        f"fitted on {plural(len(train), 'training text')}."
    )
    if isinstance(train, LabelSets):
        definition += " Each set of labels is one class."
    return SystemEntry("naive-bayes", "baseline", definition, (type(train)(names, codes),))


def predict(train: Sequence[str], codes: Indices, test: Sequence[str]) -> NDArray[np.int32]:
    """Train multinomial naive Bayes on character n-grams, and return each test text's likeliest label.

    ``codes`` are the training labels, which run from 0 without gaps. A tie goes to the lowest code.

    The result equals that of scikit-learn's ``MultinomialNB``, with add-one smoothing, over
    ``CountVectorizer(analyzer="char", ngram_range=(1, 4))`` on NFC texts whose white space is single spaces.
    """
    sizes = np.bincount(codes)
    order = np.argsort(codes, kind="stable").tolist()
    jobs = [
        (label, batch)
        for label, (start, end) in enumerate(pairwise([0, *np.cumsum(sizes).tolist()]))
        for batch in _batches([train[at] for at in order[start:end]], _BATCH)
    ]
    alphabet = _alphabet([batch for _, batch in jobs])
    counted = thread_map(lambda job: _count_grams(_letters(job[1], alphabet)), jobs, "Training naive Bayes")
    grams, starts, labels, counts = _merged([label for label, _ in jobs], counted)
    slots = np.full(1 << (2 * len(grams)).bit_length(), -1, dtype=np.int32)
    fill_slots(grams, slots)
    # log P(gram | label) is log(1 + count), which is zero for most pairs, less a charge for the label.
    charges = -np.log(np.bincount(labels, counts, len(sizes)) + max(1, len(grams)))
    model = (slots, grams, starts, labels, np.log1p(counts), np.log(sizes / len(codes)), charges)

    def classify(texts: Sequence[str]) -> NDArray[np.int32]:
        best = np.empty(len(texts), dtype=np.int32)
        best_labels(_letters(texts, alphabet), ORDER, *model, np.zeros(len(sizes)), best)
        return best

    batches = _batches(test, _BATCH // (1 + len(sizes) // 100))
    return np.concatenate(thread_map(classify, batches, "Running naive Bayes"))


def _batches(texts: Sequence[str], size: int) -> list[Sequence[str]]:
    ends = np.cumsum(np.fromiter(map(len, texts), np.int64, len(texts)) + 1) // size
    cuts = [0, *(np.flatnonzero(np.diff(ends)) + 1).tolist(), len(texts)]
    return [texts[start:end] for start, end in pairwise(cuts)]


def _code_points(texts: Sequence[str]) -> NDArray[np.uint32]:
    """The texts in lower case, each followed by a line feed."""
    joined = "\n".join([" ".join(text.split()) for text in texts]) + "\n"
    return np.frombuffer(
        unicodedata.normalize("NFC", joined.lower()).encode("utf-32-le", "surrogatepass"), "<u4"
    )


def _alphabet(batches: Sequence[Sequence[str]]) -> NDArray[np.uint16]:
    """Each code point's letter: 0 ends a text, and characters that training lacks share the last."""
    seen = np.zeros(sys.maxunicode + 1, dtype=bool)
    for batch in batches:
        seen[_code_points(batch)] = True
    letters = np.where(seen, np.minimum(np.cumsum(seen), _UNSEEN - 1), _UNSEEN).astype(np.uint16)
    letters[ord("\n")] = 0
    return letters


def _letters(texts: Sequence[str], alphabet: NDArray[np.uint16]) -> NDArray[np.uint16]:
    return alphabet[_code_points(texts)]


def _count_grams(letters: NDArray[np.uint16]) -> tuple[NDArray[np.uint64], Ints]:
    grams, whole = letters.astype(np.uint64), letters > 0
    found = [grams[whole]]
    for length in range(1, ORDER):
        grams = (grams[:-1] << np.uint64(16)) | letters[length:]
        whole = whole[:-1] & (letters[length:] > 0)
        found.append(grams[whole])
    return np.unique(np.concatenate(found), return_counts=True)


def _merged(
    owners: Sequence[int], counted: Sequence[tuple[NDArray[np.uint64], Ints]]
) -> tuple[NDArray[np.uint64], Ints, NDArray[np.int32], Ints]:
    """The distinct grams, where each one's entries start, and each entry's label and count."""
    grams, counts = (np.concatenate(parts) for parts in zip(*counted, strict=True))
    labels = np.repeat(np.array(owners, dtype=np.int32), [len(part) for part, _ in counted])
    order = np.argsort(grams, kind="stable")
    grams, labels = grams[order], labels[order]
    new = np.ones(len(grams), dtype=bool)
    new[1:] = (grams[1:] != grams[:-1]) | (labels[1:] != labels[:-1])
    counts = np.bincount(np.cumsum(new) - 1, counts[order]).astype(np.int64)
    distinct, starts = np.unique(grams[new], return_index=True)
    return distinct, np.append(starts, len(counts)).astype(np.int64), labels[new], counts
