"""The units that an error rate counts: words, tokens, characters, grapheme clusters, or a mixture."""

import re
from collections.abc import Sequence
from typing import Literal

from goldline.frozen import frozen
from goldline.kernels.texts import strings
from goldline.text.scripts import UNSPACED, script_of

_PIECE = re.compile(" *+(?:u|w+)")


class _CharacterClasses(dict[int, str]):
    """A table for ``str.translate``: ' ' for a space, 'u' for an unspaced script, else 'w'."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        self[code] = kind = " " if character.isspace() else "u" if script_of(character) in UNSPACED else "w"
        return kind


_CHARACTER_CLASSES = _CharacterClasses()


def _mixed_pieces(text: str) -> list[str]:
    return [
        text[found.start() : found.end()]
        for found in _PIECE.finditer(text.rstrip().translate(_CHARACTER_CLASSES))
    ]


@frozen
class ErrorUnits:
    """How a text is cut into units for alignment.

    The kind 'mixed' counts characters in scripts without spaces, and words elsewhere. ``language`` is the
    locale of the tokenizer ``icu``.
    """

    kind: Literal["words", "mixed", "characters", "graphemes"] = "words"
    tokenizer: str | None = None
    language: str | None = None

    @property
    def spaced(self) -> bool:
        """Whether spaces separate the units of a prepared text, instead of being units."""
        return self.kind in ("words", "mixed")

    def prepare(self, texts: Sequence[str]) -> Sequence[str]:
        """Tokenize or strip raw texts, so that ``split`` finds their units."""
        if not self.spaced:
            return list(map(str.strip, texts))
        if self.kind == "mixed":
            return [text if text.isascii() else " ".join(_mixed_pieces(text)) for text in texts]
        if self.tokenizer is None:
            return texts
        from goldline.text.tokenizers import tokenize

        return tokenize(texts, self.tokenizer, self.language)

    def split(self, prepared: str) -> Sequence[str]:
        if self.kind == "graphemes":
            import regex

            return regex.findall(r"\X", prepared)
        return prepared.split() if self.spaced else prepared

    def pieces(self, text: str) -> list[str]:
        """The words of a raw text, each with the space before it. Joined, they give the prepared text."""
        if self.tokenizer is not None:
            from goldline.text.tokenizers import token_rows

            text = strings(token_rows([text], self.tokenizer, self.language))[0]
        if self.spaced:
            words = _mixed_pieces(text) if self.kind == "mixed" else text.split()
            return [f" {word.lstrip()}" for word in words]
        return _mixed_pieces(f" {text.strip()}")
