"""Marks what differs between two versions of a test item: of a text, its labels, its tags or its entities."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

import regex
from rapidfuzz.distance import Levenshtein

from goldline.details.analysis import Mark
from goldline.reporting.blocks import Span

_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]"
#: A word with the space after it. In punctuation and in scripts without spaces, one grapheme cluster.
_TOKEN = regex.compile(rf"(?:(?:(?!{_UNSPACED})(?=\w)\X)+|(?!\s)\X)\s*|\s+")
#: The same for WER, which counts punctuation as part of the word.
_WHOLE_WORD = regex.compile(rf"(?:(?:(?!{_UNSPACED}|\s)\X)+|(?!\s)\X)\s*|\s+")
_CLUSTER = regex.compile(r"\X")
#: In two words that are at least this similar, the characters that differ are marked.
_ALIKE = 0.5


def differences(
    first: str, second: str, *, cut: bool = False, equals: bool = False, whole_words: bool = False
) -> tuple[list[Span], list[Span]]:
    """Both texts as marked spans. The first is the reference, unless they are ``equals``: two outputs.

    If the texts were ``cut`` short, what only one of them has at the end isn't marked.
    """
    ours, theirs = map((_WHOLE_WORD if whole_words else _TOKEN).findall, (first, second))
    steps = Levenshtein.opcodes([word.strip() for word in ours], [word.strip() for word in theirs]).as_list()
    left: list[Span] = []
    right: list[Span] = []
    for step, (kind, start, end, other_start, other_end) in enumerate(steps, 1):
        words, others = ours[start:end], theirs[other_start:other_end]
        if kind == "replace":
            for word, other in zip(words, others, strict=True):
                left += _changed(word, other)
                right += _changed(other, word)
        else:
            same = kind == "equal" or (cut and step == len(steps))
            left += _spaced("".join(words), "same" if same else "extra" if equals else "missing")
            right += _spaced("".join(others), "same" if same else "extra")
    return _joined(left), _joined(right)


def labels(answer: Sequence[str], gold: Sequence[str]) -> list[Span]:
    """An answer's labels. A single wrong label is marked as changed; in a set, each is added or missing."""
    if len(answer) == len(gold) == 1:
        return [Span(answer[0], "same" if answer == gold else "changed")]
    marked = [Span(label, "same" if label in gold else "extra") for label in answer]
    marked += [Span(label, "missing") for label in gold if label not in answer]
    return [span for label in marked for span in (Span(", "), label)][1:]


def tagged(
    words: Sequence[str], tags: Sequence[str], gold: Sequence[str], shown: Sequence[bool]
) -> list[Span]:
    """A sentence with the tags of the ``shown`` words."""
    spans = []
    for word, tag, wanted, is_shown in zip(words, tags, gold, shown, strict=True):
        mark: Mark = "entity" if tag == wanted else "wrong-entity"
        spans += [Span(word, mark, tag) if is_shown else Span(word), Span(" ")]
    return _joined(spans[:-1])


def entities(
    text: str, found: Sequence[tuple[int, int, str]], right: set[tuple[int, int, str]]
) -> list[Span]:
    """A sentence with its entities. Those not in ``right`` are wrong, and any that it skips are missing."""
    marked: list[tuple[int, int, str, Mark]] = [
        (*span, "entity" if span in right else "wrong-entity") for span in found
    ]
    marked += [
        (start, end, kind, "missing")
        for start, end, kind in right
        if not any(start < last and first < end for first, last, _ in found)
    ]
    spans, done = [], 0
    for start, end, kind, mark in sorted(marked):
        spans += [Span(text[done:start]), Span(text[start:end], mark, kind)]
        done = end
    return _joined([*spans, Span(text[done:])])


def _changed(word: str, other: str) -> Iterator[Span]:
    ours, theirs = _CLUSTER.findall(word.rstrip()), _CLUSTER.findall(other.rstrip())
    if Levenshtein.normalized_similarity(ours, theirs) < _ALIKE:
        yield from _spaced(word, "changed")
        return
    for kind, start, end, _, _ in Levenshtein.opcodes(ours, theirs).as_list():
        yield Span("".join(ours[start:end]), "changed" if kind == "equal" else "differs")
    yield Span(word[len(word.rstrip()) :])


def _spaced(text: str, mark: Mark) -> list[Span]:
    """The marked text, and the space after it unmarked."""
    return [Span(text.rstrip(), mark), Span(text[len(text.rstrip()) :])]


def _joined(spans: Iterable[Span]) -> list[Span]:
    joined: list[Span] = []
    for (mark, label), run in groupby((p for p in spans if p.text), lambda p: (p.mark, p.label)):
        parts = list(run)
        joined += parts if label else [Span("".join(span.text for span in parts), mark)]
    return joined
