"""Word breaking by dictionary or model, from the extra ``scripts``: MeCab, ICU and SentencePiece."""

import re
import threading
from collections.abc import Callable
from functools import cache, lru_cache
from pathlib import Path

from goldline.errors import InputError, import_extra, quoted
from goldline.frozen import frozen
from goldline.overwrites import protect

SENTENCEPIECE = "spm:"

# C libraries stop at U+0000 and can't be given a lone surrogate.
_UNSAFE = "([\0\ud800-\udfff])"
# The zero-width space and the Tibetan tsheg stand where other scripts put a space. As tokens
# they would be up to half of a text, and nearly always right.
_SEPARATORS = "[\u200b\u0f0b\u0f0c]"
# Models take a few megabytes; this keeps a corpus given by mistake from being read whole.
_LARGEST_MODEL = 2**28


@frozen
class Segmenter:
    signature: str
    #: Puts whitespace between the words of a text that a C library can take.
    library: Callable[[str], str]

    def split(self, text: str) -> str:
        """The text with whitespace between its words; what the library can't take is a word."""
        parts = re.split(_UNSAFE, text)
        parts[::2] = map(self.library, parts[::2])
        return " ".join(parts)


def segmenter(name: str, language: str | None = None) -> Segmenter:
    if name.startswith(SENTENCEPIECE):
        return _sentencepiece_file(name.removeprefix(SENTENCEPIECE))
    return _mecab() if name == "ja-mecab" else _icu(language or "und")


@cache
def _mecab() -> Segmenter:
    mecab = import_extra("MeCab", "scripts", "The tokenizer ja-mecab")
    ipadic = import_extra("ipadic", "scripts", "The tokenizer ja-mecab")
    tagger = mecab.Tagger(f"{ipadic.MECAB_ARGS} -Owakati")
    turn = threading.Lock()  # A tagger has one lattice for all its callers.

    def words(text: str) -> str:
        with turn:
            parsed: str | None = tagger.parse(text.strip())
        if parsed is None:
            raise InputError(
                f"MeCab can't take the {len(text):,} characters that begin {quoted(text)}.",
                "Split the text into shorter segments.",
            )
        return parsed

    return Segmenter(f"ja-mecab-{tagger.version()}-IPA", words)


@cache
def _icu(locale: str) -> Segmenter:
    icu = import_extra("icu4py", "scripts", "The tokenizer icu")
    breaker = import_extra("icu4py.breakers", "scripts", "The tokenizer icu").WordBreaker
    return Segmenter(
        f"icu-{icu.icu_version}", lambda text: " ".join(breaker(re.sub(_SEPARATORS, " ", text), locale))
    )


def _sentencepiece_file(file: str) -> Segmenter:
    cure = f"Give the .model file that SentencePiece wrote, as {SENTENCEPIECE}FILE."
    if not file:
        raise InputError(f"The tokenizer '{SENTENCEPIECE}' names no file.", cure)
    try:
        # The shell leaves a tilde alone after the colon.
        path = Path(file).expanduser().resolve()
        protect(path)
        status = path.stat()
        if not path.is_file() or not 0 < status.st_size <= _LARGEST_MODEL:
            raise InputError("This isn't a SentencePiece model.", cure, file=file)
        return _sentencepiece(path, (status.st_mtime_ns, status.st_size))
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"This file can't be read: {error.strerror}.", cure, file=file) from error
    except (RuntimeError, ValueError) as error:
        raise InputError("This isn't a SentencePiece model.", cure, file=file) from error


@lru_cache(maxsize=4)
def _sentencepiece(path: Path, _version: tuple[int, int]) -> Segmenter:
    """``_version`` keeps a file that was written again from being served from the cache."""
    from hashlib import sha256

    library = import_extra("sentencepiece", "scripts", "A SentencePiece tokenizer")
    model = path.read_bytes()
    processor = library.SentencePieceProcessor(model_proto=model)
    return Segmenter(
        f"spm-{sha256(model).hexdigest()[:12]}", lambda text: " ".join(processor.encode(text, out_type=str))
    )
