"""Text normalization for ``--normalize``: applied to references and outputs, and named in the signature."""

import hashlib
import io
import json
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import regex

from goldline.errors import InputError, listing, quoted, unknown_choice
from goldline.frozen import frozen
from goldline.overwrites import protect
from goldline.text.languages import language_code
from goldline.text.mojibake import repair
from goldline.text.rulebook import Rule, apply_rules, built_in_rules, parse_rules

_DOTLESS_I = frozenset({"tr", "az", "crh", "gag", "tt"})
#: Irish writes a hyphen after a prefixed n or t only before a small vowel: 'nAthair' is 'n-athair'.
_IRISH_PREFIX = re.compile(r"\b([nt])(?=[AEIOUÁÉÍÓÚ])")
#: Lithuanian keeps the dot of a small i under an accent, by a combining dot that capitals lack.
_LITHUANIAN_DOT = re.compile("(?<=[ij])(\u0328?)\u0307(?=[\u0300\u0301\u0303])")

#: Languages in which an apostrophe at the edge of a word is never a letter.
_QUOTES_ONLY = frozenset(re.findall(r"\w+", "bg cs da de en es fi fr hi hu is mr no pl pt ro ru sv tr"))

_LETTER = r"[\p{L}\p{M}]"
_APOSTROPHE = r"['‘’]"
#: The scripts of orthographies that use an apostrophe as a letter.
_APOSTROPHE_SCRIPT = r"[\p{Latin}\p{Cyrillic}\p{Greek}\p{Hebrew}\p{Devanagari}\p{Bengali}\p{Inherited}]"
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_PART_OF_SPELLING = (
    rf"(?<={_APOSTROPHE_SCRIPT})['‘’‛′＇]+(?={_APOSTROPHE_SCRIPT})",
    r"(?<=\d)[.,:/٫٬](?=\d)",  # 3.5 is neither 35 nor 3 5.
    r"(?<=\p{Hebrew})(?:׳|[\"״”](?=\p{Hebrew}))",  # Geresh and gershayim.
    r"(?<=\p{Latin}\p{M}*)[·:](?=\p{Ll})",  # Catalan l·l; the length mark of Mohawk and others.
    rf"(?<!{_LETTER}|\p{{P}})!(?=\p{{Latin}})",  # The click of Khoekhoe, as keyboards give it.
    rf"(?<={_LETTER})[་༌](?={_LETTER})",  # Tibetan's syllable dot is its space.
)
_AT_EDGE = rf"(?<={_APOSTROPHE_SCRIPT}){_APOSTROPHE}|{_APOSTROPHE}(?={_APOSTROPHE_SCRIPT})"
_QUOTED = regex.compile(rf"(?<!{_LETTER})['‘]((?:[^'‘’]|(?<={_LETTER})['’](?={_LETTER}))++)['’](?!{_LETTER})")
#: Marks that leave no gap: Armenian's stand inside a word, and these scripts have no spaces.
_NO_GAP = regex.compile(rf"[՛՜՞]|(?<={_UNSPACED})\x00++(?=\S)|(?<=[^\s\x00])\x00++(?={_UNSPACED})")

NORMALIZERS = ("mojibake", "nfc", "script", "lower", "punct")

_SPACES = re.compile("  +")


def lower(texts: Sequence[str], language: str | None) -> list[str]:
    """Lower-case texts by the language's rules. This isn't case folding: 'Maße' doesn't become 'masse'."""
    # Python would turn the dotted capital into an i with a second dot.
    texts = [text.replace("İ", "i").replace("I\u0307", "i") for text in texts]
    if language in _DOTLESS_I:
        texts = [re.sub("I(?![\u0300-\u036f])", "ı", text) for text in texts]
    elif language == "ga":
        texts = [_IRISH_PREFIX.sub(r"\1-", text) for text in texts]
    elif language == "lt":
        return [_without_kept_dot(text.lower()) for text in texts]
    return [text.lower() for text in texts]


def _without_kept_dot(text: str) -> str:
    if "\u0307" not in text:
        return text
    return unicodedata.normalize("NFC", _LITHUANIAN_DOT.sub(r"\1", unicodedata.normalize("NFD", text)))


def strip_punctuation(texts: Sequence[str], language: str | None) -> list[str]:
    """Replace punctuation by spaces, except for marks that are part of a word's spelling.

    Runs of spaces become one. Without a language, apostrophes at the edges of words are removed only where
    they pair up as quotes.
    """
    kept = (
        [*_PART_OF_SPELLING, "[՛՜՞]"] if language in _QUOTES_ONLY else [*_PART_OF_SPELLING, "[՛՜՞]", _AT_EDGE]
    )
    marks = regex.compile(rf"(?=\p{{P}})(?:(?:{'|'.join(kept)})(*SKIP)(*FAIL)|.)")
    if language is None:
        texts = [_QUOTED.sub(r'"\1"', text) if "'" in text or "’" in text else text for text in texts]
    return [" ".join(_NO_GAP.sub("", marks.sub("\0", text)).replace("\0", " ").split()) for text in texts]


@frozen
class Normalizer:
    """A set of normalization steps, called on a list of texts.

    The steps always run in the same order, so the order of ``names`` changes no score. ``own_rules`` come
    from the user's rule files.
    """

    names: frozenset[str] = frozenset()
    language: str | None = None
    own_rules: tuple[Rule, ...] = ()

    @property
    def signature(self) -> str:
        """The signature's fields, or '' if nothing is changed."""
        fields = []
        if names := [name for name in NORMALIZERS if name in self.names]:
            fields.append(f"normalize:{','.join(names)}")
        if self.language and self.names & {"script", "lower", "punct"}:
            fields.append(f"language:{self.language}")
        if self.own_rules:
            content = [(sorted(rule.replace.items()), rule.within, rule.script) for rule in self.own_rules]
            fields.append(f"rules:{hashlib.sha256(ascii(content).encode()).hexdigest()[:8]}")
        return "|".join(fields)

    @property
    def composes(self) -> bool:
        """Whether the result is in Unicode normalization form C."""
        return bool(self.names & {"nfc", "script"} or self.own_rules)

    def with_step(self, name: str, language: str | None = None) -> "Normalizer":
        return replace(self, names=self.names | {name}, language=self.language or language)

    def __call__(self, texts: Sequence[str]) -> list[str]:
        result = repair(texts) if "mojibake" in self.names else list(texts)
        if self.composes:
            result = nfc(result)
        if self.own_rules:
            result = apply_rules(self.own_rules, result)
        # Before the script's rules, which make a glottal stop letter look like a quotation mark.
        if "punct" in self.names:
            result = strip_punctuation(result, self.language)
        if "script" in self.names:
            result = apply_rules(built_in_rules(self.language), result)
            result = [_SPACES.sub(" ", text) if "  " in text else text for text in result]
        if "lower" in self.names:
            result = lower(result, self.language)
            if "punct" in self.names and self.language == "ga":  # Lowering 'nAthair' writes a hyphen.
                result = [text.replace("-", " ") for text in result]
        # Removing or lowering a character can leave a pair that composes.
        return nfc(result) if self.composes and (self.names != {"nfc"} or self.own_rules) else result


def nfc(texts: Sequence[str]) -> list[str]:
    return [unicodedata.normalize("NFC", text) for text in texts]


def normalizer(names: Sequence[str], language: str | None = None, rules: Sequence[Path] = ()) -> Normalizer:
    """Build a ``Normalizer`` from names in ``NORMALIZERS``, an ISO 639 tag and the user's rule files."""
    for name in names:
        if name not in NORMALIZERS:
            raise unknown_choice("normalizer", str(name), NORMALIZERS)
    code = None if language is None else language_code(language)
    return Normalizer(
        frozenset(names), code, tuple(rule for path in rules for rule in _own_rules(path, code))
    )


def _own_rules(path: Path, language: str | None) -> list[Rule]:
    """The rules in a user's file that apply to the language. A file without any is refused."""
    if not isinstance(path, Path):
        raise InputError(f"A rule file was given as a {type(path).__name__}.", "Pass a pathlib.Path.")
    protect(path)
    try:
        data = path.read_bytes()
        rules = parse_rules(io.TextIOWrapper(io.BytesIO(data), json.detect_encoding(data)).read(), str(path))
    except OSError as error:
        raise InputError(
            f"The file can't be read: {error.strerror}.", "Check the path.", file=str(path)
        ) from None
    except UnicodeDecodeError:
        raise InputError("The rule file isn't UTF-8.", "Save it as UTF-8.", file=str(path)) from None
    for number, rule in enumerate(rules, 1):
        try:
            rule.context.search("")
        except (regex.error, RecursionError, OverflowError, ValueError) as error:
            raise InputError(
                f"Rule {number}: {quoted(rule.within or '')} isn't a regular expression: {error}.",
                "Correct its 'within'.",
                file=str(path),
            ) from None
    if chosen := [rule for rule in rules if rule.serves(language)]:
        return chosen
    named = sorted({code for rule in rules for code in rule.languages})
    raise InputError(
        f"None of its rules is for the language {language}." if language else "Its rules need a language.",
        f"Pass --language with one of: {listing(named)}." if named else "Check its 'unless' lists.",
        file=str(path),
    )
