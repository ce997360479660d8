"""The changes of ``--normalize``, made to both sides before any metric and named in the signature."""

import hashlib
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from goldline.errors import InputError, listing, quoted, unknown_choice
from goldline.frozen import frozen
from goldline.overwrites import protect
from goldline.text.case import lower
from goldline.text.languages import language_code
from goldline.text.mojibake import repair
from goldline.text.rulebook import Rule, apply_rules, built_in_rules, parse_rules

NORMALIZERS = ("mojibake", "nfc", "script", "lower", "punct")

_SPACES = re.compile("  +")


@frozen
class Normalizer:
    """Called on texts. The steps have a fixed order, so the order of ``names`` changes no score."""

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
            from goldline.text.punctuation import strip_punctuation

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
    """``names`` are steps out of NORMALIZERS, ``language`` an ISO 639 tag, ``rules`` a user's rule files."""
    for name in names:
        if name not in NORMALIZERS:
            raise unknown_choice("normalizer", str(name), NORMALIZERS)
    code = None if language is None else language_code(language)
    return Normalizer(
        frozenset(names), code, tuple(rule for path in rules for rule in _own_rules(path, code))
    )


def _own_rules(path: Path, language: str | None) -> list[Rule]:
    import regex

    protect(path)
    try:
        rules = parse_rules(path.read_text(encoding="utf-8-sig"), str(path))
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
