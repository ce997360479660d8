"""A sentence a line: ``word/TAG word/TAG``, or the tags alone."""

from functools import partial

import numpy as np

from goldline.errors import quoted
from goldline.formats.tokens.lines import ByteLines
from goldline.formats.tokens.tagged import Sentences, one_a_line
from goldline.text.sequences import Sequences
from goldline.text.spans import OUTSIDE, entity_types


def has_tag(token: str) -> bool:
    word, _, tag = token.rpartition("/")
    return bool(word and tag)


def read_word_tag(lines: ByteLines) -> Sentences:
    """The tag follows the last slash, so ``1/2/NUM`` and ``//SYM`` are words with tags."""
    tokens, rows = lines.words(), lines.filled
    if (bad := tokens.first(lambda token: not has_tag(token))) is not None:
        raise lines.error(
            rows[tokens.sentence_of(bad)],
            f"{quoted(tokens.token(bad))} isn't a word, a slash and a tag.",
            "Write every token as word/TAG, with no space inside.",
        )
    words = tokens.renamed(lambda token: token.rpartition("/")[0])
    tags = tokens.renamed(lambda token: token.rpartition("/")[2])
    return one_a_line(
        lines.source, rows + 1, tags, words=words, without_answers=partial(_untagged, words, tags)
    )


def read_tag_lines(lines: ByteLines) -> Sentences:
    tags = lines.words()
    return one_a_line(lines.source, lines.filled + 1, tags, without_answers=partial(_untagged, None, tags))


def _untagged(words: Sequences | None, tags: Sequences) -> str:
    blank = OUTSIDE if entity_types(tags.names) else "_"
    if words is None:
        tokens = Sequences([blank], np.zeros_like(tags.codes), tags.offsets)
    else:
        tokens = words.renamed(lambda word: f"{word}/{blank}")
    return "".join(" ".join(sentence) + "\n" for sentence in tokens)
