"""COMET as a metric: the mean of the segment scores, with warnings about input on which it is unreliable."""

import hashlib
import os
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from goldline import progress
from goldline.cache import Cache
from goldline.counts import Counts, Floats, ratio
from goldline.errors import InputError, plural, quoted
from goldline.frozen import frozen
from goldline.metrics.base import UNBOUNDED, Metric, Traits, statistics_of_one
from goldline.metrics.texts import aligned_texts
from goldline.models.comet.network import Network, Vectors, read_checkpoint
from goldline.models.huggingface import batch_by_length
from goldline.report import Notices
from goldline.text.languages import shortest_code

#: XLM-R's training languages (Conneau et al. 2020, appendix A). The last six are further codes of these
#: that ``shortest_code`` leaves as they are.
_ENCODER_LANGUAGES = frozenset(
    re.findall(
        r"\w+",
        "af am ar as az be bg bn br bs ca cs cy da de el en eo es et eu fa fi fr fy ga gd gl gu ha he hi hr "
        "hu hy id is it ja jv ka kk km kn ko ku ky la lo lt lv mg mk ml mn mr ms my ne nl no om or pa pl ps "
        "pt ro ru sa sd si sk sl so sq sr su sv sw ta te th tl tr ug uk ur uz vi xh yi zh "
        "fil in iw jw nb pbt",
    )
)
#: The share of unknown tokens from which a script is taken to be outside the vocabulary.
_UNKNOWN_SHARE = 0.02
#: A reference with fewer tokens may well be translated in half as many.
_LONG_ENOUGH = 6

DEFAULT_MODEL = "Unbabel/wmt22-comet-da"

#: Tokens in a batch. On a CPU a batch should end within seconds, so that Ctrl-C acts.
_BATCH_TOKENS = {"cpu": 1024, "mps": 4096, "cuda": 8192}
_CHUNK = 512
#: The keys of a source, an output and a reference, if the model reads one.
_Triple: TypeAlias = tuple[bytes, bytes, bytes | None]


def check_language(language: str | None, notices: Notices) -> None:
    """Warn unless the language is one that COMET's encoder was trained on."""
    if language is None:
        notices.add(
            "comet-language-unchecked",
            "COMET is unreliable outside the 100 languages that its encoder was trained on. "
            "Give --language CODE to check the outputs' language.",
        )
    elif shortest_code(language) not in _ENCODER_LANGUAGES:
        notices.add(
            "comet-language",
            f"The language {quoted(language)} isn't among the 100 that COMET's encoder, XLM-R, was trained "
            "on, so its scores are unreliable here. Trust chrF, or a model that was adapted to the language.",
        )


@frozen
class _InputChecks:
    """Warns about texts that COMET scores badly: truncated, unknown, empty, short or copied ones.

    ``references`` holds each item's references. ``tokens`` counts a text's tokens without the start and end
    tokens.
    """

    sources: Sequence[str]
    references: Sequence[Sequence[str]]
    tokens: Callable[[str], int]
    limit: int
    notices: Notices

    def too_long(self, name: str, texts: Sequence[str]) -> None:
        if cut := sum(self.tokens(text) + 2 > self.limit for text in texts):
            self.notices.add(
                "comet-cut",
                f"COMET reads {self.limit} tokens of a text, so {plural(cut, 'segment')} of {name} "
                f"{'was' if cut == 1 else 'were'} cut, and the rest not judged. Split long segments.",
            )

    def unknown(self, name: str, unknown: int, tokens: int) -> None:
        if unknown > _UNKNOWN_SHARE * tokens:
            self.notices.add(
                "comet-language",
                f"COMET's encoder has no token for {unknown / tokens:.0%} of {name}: it reads all such "
                "characters alike, so its scores are unreliable here. Trust chrF.",
            )

    def output(self, name: str, texts: Sequence[str], written: Sequence[str]) -> None:
        empty, short, copied = [], [], []
        for at, (text, source, references) in enumerate(
            zip(texts, self.sources, self.references, strict=True)
        ):
            own, expected = {text.strip(), written[at].strip()}, min(map(self.tokens, references))
            if not own.isdisjoint(map(str.strip, references)):
                continue  # A name or an address is rightly copied, and a blank rightly left blank.
            if not text.strip():
                empty.append(at)
            elif source.strip() in own:
                copied.append(at)
            elif expected >= _LONG_ENOUGH and 2 * self.tokens(text) < expected:
                short.append(at)
        for code, items, what, effect in (
            ("comet-empty", empty, "is empty", "gives an empty text no lowest score"),
            ("comet-cut", short, "seems cut short, under half the reference,", "often misses an omission"),
            ("comet-copy", copied, "is a copy of the source", "can rate a copy like a translation"),
        ):
            if items:
                self.notices.add(
                    code,
                    f"{name} {what} for {len(items):,} of {plural(len(texts), 'segment')} (the first is "
                    f"number {items[0] + 1:,}). COMET {effect}, so it may flatter this system: compare chrF.",
                )


@dataclass(frozen=True, slots=True)
class _Tokenized:
    """A summary of a text's tokens. ``key`` hashes them after truncation; the counts are from before it."""

    key: bytes
    tokens: int
    unknown: int


def comet_metric(
    sources: Sequence[str], model: str | None, language: str | None, notices: Notices
) -> "Comet":
    """COMET for the test set with these source texts."""
    network = Network(read_checkpoint(DEFAULT_MODEL if model is None else os.fspath(model)))
    check_language(language, notices)
    return Comet(network, sources, notices)


class Comet(Metric):
    """COMET for one test set. Each distinct text is encoded once, however many systems give it."""

    _traits = Traits("COMET", bounds=UNBOUNDED, decomposes=True)

    statistics = statistics_of_one

    def __init__(self, network: Network, sources: Sequence[str], notices: Notices) -> None:
        self._network, self._sources, self._notices = network, sources, notices
        self._texts: dict[str, _Tokenized] = {}
        self._vectors: dict[bytes, Vectors] = {}
        # Kept so that equal outputs get the very same score, which rounding in other batches would spoil.
        self._scores: dict[_Triple, float] = {}

    @property
    def signature(self) -> str:
        checkpoint = self._network.checkpoint
        path = Path(checkpoint.name).expanduser()
        name = path.resolve().name if path.exists() else checkpoint.name
        free = "" if checkpoint.settings.uses_reference else "|reference-free"
        return f"comet|model:{name}|weights:{checkpoint.sha256[:12]}{free}"

    def _statistics_many(self, gold: Any, outputs: Sequence[Any]) -> Sequence[Counts]:
        """With several references, a segment's score is its mean over those that it has."""
        sets, checked = aligned_texts(gold, outputs)
        items = len(self._sources)
        if len(sets[0]) != items:
            raise InputError(
                f"COMET has {plural(items, 'source text')} but {plural(len(sets[0]), 'reference')}.",
                "Give one source for each item.",
            )
        pairs = self._pairs(sets)
        self._encode(chain(self._sources, *checked, (text for _, text in pairs if text is not None)))
        owners = np.array([at for at, _ in pairs])
        shares = 1 / np.bincount(owners)[owners]
        sides = [
            (at, self._key(self._sources[at]), None if text is None else self._key(text))
            for at, text in pairs
        ]
        wanted = [[(source, self._key(out[at]), ref) for at, source, ref in sides] for out in checked]
        self._estimate(chain(*wanted))
        means = (np.bincount(owners, shares * [self._scores[key] for key in keys]) for keys in wanted)
        return [np.column_stack([scores, np.ones(items)]) for scores in means]

    def score(self, sums: Floats) -> Floats:
        return ratio(sums[..., 0], sums[..., 1])

    def check(self, gold: Any, outputs: Iterable[tuple[str, Sequence[str], Sequence[str]]]) -> None:
        """Warn about unreliable scores. Each output is its name, its normalized texts and its raw texts."""
        sets, _ = aligned_texts(gold, [])
        references = [[text for text in texts if text is not None] for texts in zip(*sets, strict=True)]
        self._tokenize(chain(self._sources, *references))
        checks = _InputChecks(
            self._sources,
            references,
            lambda text: self._texts[text].tokens - 2,
            self._network.limit,
            self._notices,
        )
        sides = {"the source": self._sources}
        if self._network.settings.uses_reference:
            sides["the reference"] = list(chain(*references))
        for name, texts in sides.items():
            checks.too_long(name, texts)
            known = [self._texts[text] for text in texts]
            checks.unknown(name, sum(text.unknown for text in known), sum(text.tokens - 2 for text in known))
        for name, texts, written in outputs:
            self._tokenize(texts)
            checks.too_long(name, texts)
            checks.output(name, texts, written)

    def _pairs(self, sets: Sequence[Sequence[str | None]]) -> list[tuple[int, str | None]]:
        """Each item with each reference that it has."""
        if not self._network.settings.uses_reference:
            return [(at, None) for at in range(len(self._sources))]
        return [(at, text) for texts in sets for at, text in enumerate(texts) if text is not None]

    def _key(self, text: str) -> bytes:
        return self._texts[text].key

    def _tokenize(self, texts: Iterable[str]) -> None:
        new = [text for text in dict.fromkeys(texts) if text not in self._texts]
        unknown = self._network.checkpoint.tokenizer.unk_token_id
        with progress.step("Tokenizing for COMET", len(new)) as advance:
            for start in range(0, len(new), _CHUNK):
                chunk = new[start : start + _CHUNK]
                for text, tokens in zip(chunk, self._network.tokens(chunk), strict=True):
                    key = hashlib.sha256(np.array(self._network.cut(tokens), "<i4").tobytes()).digest()
                    self._texts[text] = _Tokenized(key, len(tokens), tokens.count(unknown))
                advance(len(chunk))

    def _encode(self, given: Iterable[str]) -> None:
        """Get each text's embedding: from memory, from the cache on disk, or else from the encoder."""
        network, distinct = self._network, list(dict.fromkeys(given))
        self._tokenize(distinct)
        texts = {self._key(text): text for text in distinct if self._key(text) not in self._vectors}
        with Cache("comet", network.identity, self._notices) as cache:
            stored = cache.get(texts)
            self._vectors.update({key: np.frombuffer(value, "<f4") for key, value in stored.items()})
            new = [text for key, text in texts.items() if key not in stored]
            lengths = [min(self._texts[text].tokens, network.limit) for text in new]
            with progress.step(f"Encoding {plural(len(new), 'text')} for COMET", sum(lengths)) as advance:
                for batch in batch_by_length(lengths, _BATCH_TOKENS[network.device]):
                    # Tokenizing again costs next to nothing, and keeping every token would cost memory.
                    tokens = list(map(network.cut, network.tokens([new[at] for at in batch])))
                    vectors = self._finite(network.encode(tokens))
                    found = dict(zip((self._key(new[at]) for at in batch), vectors, strict=True))
                    self._vectors.update(found)
                    cache.put({key: vector.astype("<f4").tobytes() for key, vector in found.items()})
                    advance(sum(map(len, tokens)))

    def _estimate(self, triples: Iterable[_Triple]) -> None:
        new = [triple for triple in dict.fromkeys(triples) if triple not in self._scores]
        with progress.step("Scoring with COMET", len(new)) as advance:
            for start in range(0, len(new), _CHUNK):
                chunk = new[start : start + _CHUNK]
                sources, outputs, *references = (
                    np.stack([self._vectors[key] for key in keys])
                    for keys in zip(*chunk, strict=True)
                    if keys[0] is not None
                )
                scores = self._network.estimate(sources, outputs, references[0] if references else None)
                self._scores.update(zip(chunk, self._finite(scores).tolist(), strict=True))
                advance(len(chunk))

    def _finite(self, values: Vectors) -> Vectors:
        if not np.isfinite(values).all():
            raise InputError(
                f"The model {self._network.checkpoint.name} gives NaN or infinity.",
                "Its weights are damaged: fetch it again.",
            )
        return values
