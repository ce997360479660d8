"""Decodes entity spans from IOB1, IOB2, BIOES and BILOU tags, and finds those that are ill-formed."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from goldline.counts import Indices, Ints
from goldline.errors import InputError, quoted
from goldline.text.sequences import Codes, Mask, Sequences, ranges

OUTSIDE = "O"
#: The type of entities whose tags are a bare B or I.
UNTYPED = "untyped"

SCHEMES = ("IOB2", "IOB1", "BIOES", "IO")
ILL_FORMED = ("repair", "drop")

_OUT, _BEGIN, _INSIDE, _END, _SINGLE = range(5)
_PREFIXES = {"B": _BEGIN, "I": _INSIDE, "M": _INSIDE, "E": _END, "L": _END, "S": _SINGLE, "U": _SINGLE}
_PREFIXED = re.compile(r"([BIMELSU])(?:[-_](.+))?", re.IGNORECASE | re.ASCII)
#: The prefix may stand last, as in LOC-B.
_SUFFIXED = re.compile(r"([^\W\d_][\w./-]*)[-_]([BIMELSUbi])")
_JOINED = re.compile(r"[,|;+ ](?:[BIELSU]-|O$)")
_BARE_TYPE = re.compile(r"[^\W\d_][\w.-]*(?<![-_][BIELSUbielsu])")
#: What scripts for BERT give to special tokens and the later pieces of a word.
_MODEL_TAGS = ("[CLS]", "[SEP]", "[PAD]", "<pad>", "<s>", "</s>", "X")
#: A file in which fewer entities than this have an end tag is IOB with stray tags, not BIOES.
_END_TAG_SHARE = 0.1

#: Builds the error for a bad tag from the index of its token, the cause and the cure.
Refusal = Callable[[int, str, str], InputError]


def split_tag(tag: str) -> tuple[int, str] | None:
    """A tag's prefix, as a number, and its entity type; None if it isn't an entity tag."""
    if tag in (OUTSIDE, "o"):
        return _OUT, ""
    found = _PREFIXED.fullmatch(tag)
    if found is None and (last := _SUFFIXED.fullmatch(tag)):
        return _PREFIXES[last[2].upper()], last[1]
    if found is None or _JOINED.search(tag):
        return None
    return _PREFIXES[found[1].upper()], found[2] or UNTYPED


def entity_types(names: Sequence[str]) -> set[str] | None:
    """The entity types of these tags, or None unless all are entity tags."""
    types = set()
    for name in names:
        if (parts := split_tag(name)) is None:
            return None
        types.add(parts[1])
    return types - {""}


@dataclass(frozen=True, eq=False)
class Spans:
    """Sorted entity spans that don't overlap: tokens ``starts[i]:ends[i]`` of type ``names[types[i]]``."""

    starts: Ints
    ends: Ints
    types: Codes
    names: Sequence[str]

    def __len__(self) -> int:
        return len(self.starts)

    @cached_property
    def lengths(self) -> Ints:
        return self.ends - self.starts

    def where(self, kept: Mask | Indices) -> "Spans":
        return Spans(self.starts[kept], self.ends[kept], self.types[kept], self.names)

    def types_in(self, names: Sequence[str]) -> Codes:
        """The types numbered by another list of names; -1 for those that it lacks."""
        index = {name: code for code, name in enumerate(names)}
        return np.array([index.get(name, -1) for name in self.names], dtype=np.int32)[self.types]

    def used(self) -> list[str]:
        """The types that occur."""
        return [self.names[code] for code in np.flatnonzero(np.bincount(self.types)).tolist()]


@dataclass(frozen=True, eq=False)
class Chunks(Sequences):
    """Tag sequences with their entity spans, decoded as conlleval does.

    ``well_formed`` says, for each tagging scheme, which of the spans are valid in it.
    """

    spans: Spans
    well_formed: dict[str, Mask]
    has_end_tags: bool = False
    has_prefixes: bool = True

    @classmethod
    def of_spans(cls, spans: Spans, offsets: Ints) -> "Chunks":
        """Encode spans as IOB2 tags. They count as well-formed in every scheme."""
        codes = np.zeros(offsets[-1], dtype=np.int32)
        codes[ranges(spans.starts, spans.lengths)] = np.repeat(2 * spans.types + 2, spans.lengths)
        codes[spans.starts] -= 1
        names = [OUTSIDE, *(f"{mark}-{name}" for name in spans.names for mark in "BI")]
        return cls(names, codes, offsets, spans, dict.fromkeys(SCHEMES, np.ones(len(spans), dtype=bool)))

    def scheme(self, gold: "Chunks | None" = None) -> str:
        """The tagging scheme to validate these tags against. BILOU is BIOES with other letters.

        An output is held to the gold data's scheme, so that a stray I- tag isn't accepted as valid IOB1.
        """
        if not self.has_prefixes:
            return "IO"
        if self.has_end_tags:
            return "BIOES"
        expected = None if gold is None else gold.scheme()
        if expected == "BIOES":
            return expected
        if self.well_formed["IOB2"].all():
            return "IOB2"
        if expected == "IOB1":
            return max(("IOB2", "IOB1"), key=lambda scheme: int(self.well_formed[scheme].sum()))
        return "IOB1" if expected != "IOB2" and self.well_formed["IOB1"].all() else "IOB2"

    def entities(self, ill_formed: str, gold: "Chunks | None" = None) -> Spans:
        """The entities that count, with ill-formed ones kept ('repair') or not ('drop')."""
        return self.spans if ill_formed == "repair" else self.spans.where(self.well_formed[self.scheme(gold)])


def read_chunks(tags: Sequences, refusal: Refusal) -> Chunks:
    """Decode tags into spans.

    B and S start an entity. So do I and E after O, E, S, another type or the end of a sentence.
    """
    parts, has_prefixes = _split_all(tags, refusal)
    kinds = Sequences.of([[name for _, name in parts]])
    tag_prefixes = np.array([mark for mark, _ in parts], dtype=np.int8)
    inside = np.flatnonzero((tag_prefixes != _OUT)[tags.codes])
    prefixes, types = tag_prefixes[tags.codes[inside]], kinds.codes[tags.codes[inside]]

    opens_sentence = np.zeros(len(tags.codes) + 1, dtype=bool)
    opens_sentence[tags.offsets] = True
    adjoins = np.zeros(len(inside), dtype=bool)
    adjoins[1:] = (np.diff(inside) == 1) & (types[1:] == types[:-1]) & ~opens_sentence[inside[1:]]
    opens = ~adjoins | (prefixes == _BEGIN) | (prefixes == _SINGLE)
    opens[1:] |= prefixes[:-1] >= _END
    first = np.flatnonzero(opens)
    last = np.flatnonzero(np.roll(opens, -1))

    head, ended = prefixes[first], prefixes[last] >= _END
    well_formed = {
        "IO": np.ones(len(first), dtype=bool),
        "IOB1": ~ended & ((head == _INSIDE) | adjoins[first]),
        "IOB2": ~ended & (head == _BEGIN),
        "BIOES": ended & ((head == _BEGIN) | (head == _SINGLE)),
    }
    spans = Spans(inside[first], inside[last] + 1, types[first], kinds.names)
    has_end_tags = bool(ended.sum() > _END_TAG_SHARE * len(first))
    return Chunks(tags.names, tags.codes, tags.offsets, spans, well_formed, has_end_tags, has_prefixes)


def _split_all(tags: Sequences, refusal: Refusal) -> tuple[list[tuple[int, str]], bool]:
    """The prefix and type of each distinct tag, and whether the tags have prefixes at all."""
    parts = [split_tag(name) for name in tags.names]
    bad = tags.first(lambda name: split_tag(name) is None) if None in parts else None
    if bad is None:
        return [part or (_OUT, "") for part in parts], True
    used = tags.used()
    # Without an O among them, bare names are more likely a column of parts of speech.
    if OUTSIDE in used and all(_is_bare_type(name) for name in used if name != OUTSIDE):
        return [(_OUT, "") if name == OUTSIDE else (_INSIDE, name) for name in tags.names], False
    tag = tags.token(bad)
    if tag.lstrip("-").isdecimal():
        cure = (
            "Name the label numbers with --label-names (label_names in Python), and write the letter O "
            "outside entities."
        )
    elif tag in _MODEL_TAGS:
        cure = "Keep one tag for each word: remove the lines of special tokens and of later word pieces."
    elif _JOINED.search(tag):
        cure = "Give each token one tag; score nested entities a layer at a time."
    else:
        cure = (
            "Write a word and its tag on each line, with O or a prefix and a type as in B-LOC; "
            "if the tags are in another column, pass --column."
        )
    raise refusal(bad, f"{quoted(tag)} isn't an entity tag.", cure)


def _is_bare_type(name: str) -> bool:
    return split_tag(name) is None and _BARE_TYPE.fullmatch(name) is not None
