"""What all language models share: their predictions for a text, and tokenization into words or characters."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from goldline.counts import Floats, Ints
from goldline.details.perplexity import ModelDetails
from goldline.errors import quoted
from goldline.formats.items import Items
from goldline.kernels import cells
from goldline.text.sequences import Codes, Mask, Sequences, offsets_of

START, END, UNKNOWN, SPACE = "<s>", "</s>", "<unk>", "<space>"
#: The white space that separates words, as in KenLM: a no-break space stays inside its word.
BLANKS = " \t\n\r\v\f"

_BATCH_CHARACTERS = 1 << 24

_SUBWORD_MARKS = re.compile(r"\s|▁|##|@@|</w>|<space>|<sp>|<U\+000[9A-D]>")
_BYTE = re.compile(r"<0x([0-9A-Fa-f]{2})>")
_VISIBLE = [*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)]
#: Byte-level tokenizers write a byte as its Latin-1 character, and an invisible one from U+0100 on.
_BYTE_OF = {0x100 + at: byte for at, byte in enumerate(sorted(set(range(256)).difference(_VISIBLE)))}


def tokenize(text: Items[str], *, characters: bool) -> Sequences:
    """Split every line, blank ones included, into words or characters."""
    numbers: dict[str, int] = {}
    codes, lengths = [], []
    for batch in _batches(text.values):
        local, names, sizes = _characters(batch) if characters else _words(batch)
        renumbered = np.fromiter((numbers.setdefault(name, len(numbers)) for name in names), np.int32)
        codes.append(renumbered[local])
        lengths.append(sizes)
    return Sequences(list(numbers), np.concatenate(codes), offsets_of(np.concatenate(lengths)))


def tokenize_sentences(text: Items[str], *, characters: bool) -> Sequences:
    """Like ``tokenize``, but refuse text that holds <s> or </s>, which the model adds itself."""
    tokens = tokenize(text, characters=characters)
    for mark in (START, END):
        if mark in tokens.names:
            at = tokens.sentence_of(int(np.argmax(tokens.codes == tokens.names.index(mark))))
            raise text.error(
                at,
                f"The sentence mark {quoted(mark)} stands inside the text.",
                "Put each sentence on a line of its own; the marks are added for you.",
            )
    return tokens


def character_name(character: str) -> str:
    """How an ARPA file writes a character, since its words can't hold white space."""
    if character == " ":
        return SPACE
    return f"<U+{ord(character):04X}>" if character in BLANKS else character


def add_sentence_marks(codes: Codes, offsets: Ints, start: int, end: int) -> tuple[Codes, Ints]:
    """Concatenate all lines, each between ``start`` and ``end``. Also returns where each line starts."""
    bounds = offsets + 2 * np.arange(len(offsets))
    stream = np.full(bounds[-1], end, np.int32)
    inner = np.ones(bounds[-1], np.bool_)
    inner[bounds[:-1]] = inner[bounds[1:] - 1] = False
    stream[inner] = codes
    stream[bounds[:-1]] = start
    return stream, bounds[:-1]


def _batches(lines: Sequence[str]) -> Iterator[Sequence[str]]:
    start = size = 0
    for at, line in enumerate(lines):
        size += len(line) + 1
        if size >= _BATCH_CHARACTERS:
            yield lines[start : at + 1]
            start, size = at + 1, 0
    if start < len(lines):
        yield lines[start:]


def _words(lines: Sequence[str]) -> tuple[Codes, list[str], Codes]:
    text = "\n".join([*lines, ""])
    if text.count("\n") != len(lines):  # A text in memory or in a table's cell can hold line feeds.
        text = "".join(line.replace("\n", " ") + "\n" for line in lines)
    data = text.encode().replace(b"\v", b" ").replace(b"\f", b" ")
    sizes = cells.scan_lines(data)[3]
    return *cells.number_cells(data, int(sizes.sum())), sizes


def _characters(lines: Sequence[str]) -> tuple[Codes, list[str], Codes]:
    points = np.frombuffer("".join(lines).encode("utf-32-le"), "<u4")
    present = np.bincount(points) > 0
    names = [character_name(chr(point)) for point in np.flatnonzero(present).tolist()]
    sizes = np.fromiter(map(len, lines), np.int32, len(lines))
    return (np.cumsum(present, dtype=np.int32) - 1)[points], names, sizes


@dataclass(frozen=True, eq=False)
class Predictions:
    """A language model's tokens for a text, and the log probability of each.

    ``logprobs`` (natural logarithms), ``unknown`` and ``ends`` have an entry for each token; ``ends`` marks
    the end-of-line tokens. ``choices`` is the size of the model's vocabulary and ``vocabulary`` a hash of it,
    or None if unknown. ``whole`` is False if the tokens, joined, differ from the text.
    """

    tokens: Sequences
    logprobs: Floats
    unknown: Mask
    ends: Mask
    unit: str
    choices: int | None = None
    vocabulary: int | None = None
    whole: bool = True
    definition: str = ""
    details: ModelDetails = field(default_factory=ModelDetails)

    @cached_property
    def _owners(self) -> np.ndarray:
        return self.tokens.owners()

    def by_line(self, values: Floats | Mask) -> Floats:
        """The sum of ``values`` over each line's tokens."""
        return np.bincount(self._owners, values, len(self.tokens)).astype(np.float64)


def spells(tokens: Sequence[str], line: str) -> bool:
    """Whether the tokens, joined, give the line, under any of the usual ways to write subwords.

    White space is ignored, and the unknown token matches any text.
    """
    if "".join(tokens) == "".join(line.split()):
        return True
    wanted = _SUBWORD_MARKS.sub("", line)
    readings = (_decode_pieces(tokens), _decode_byte_level(tokens))
    return any(
        _matches_with_gaps(_SUBWORD_MARKS.sub("", text).split(UNKNOWN), wanted)
        for text in readings
        if text is not None
    )


def _decode_pieces(tokens: Sequence[str]) -> str:
    parts = (
        bytes.fromhex(byte[1]) if (byte := _BYTE.fullmatch(token)) else token.encode(errors="replace")
        for token in tokens
    )
    return b"".join(parts).decode(errors="replace")


def _decode_byte_level(tokens: Sequence[str]) -> str | None:
    try:
        return "".join(tokens).translate(_BYTE_OF).encode("latin-1").decode()
    except UnicodeError:
        return None


def _matches_with_gaps(pieces: Sequence[str], text: str) -> bool:
    """Whether the text consists of these pieces in order, with some text between each two."""
    if len(pieces) == 1:
        return pieces[0] == text
    at = len(pieces[0])
    for piece in pieces[1:-1]:
        if (found := text.find(piece, at + 1)) < 0:
            return False
        at = found + len(piece)
    return text.startswith(pieces[0]) and text[at + 1 :].endswith(pieces[-1]) and at < len(text)
