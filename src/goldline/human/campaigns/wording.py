"""The instructions and labels that judges read: English defaults, which a campaign can replace."""

import re
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from goldline.errors import InputError, listing, quoted, unknown_choice
from goldline.formats.text_file import TextFile, open_file
from goldline.frozen import frozen
from goldline.human.campaigns.model import PROTOCOLS, Direction, main_direction
from goldline.report import Notices

FILE_NAME = "wording.toml"
ENGLISH = Path(__file__).with_name(FILE_NAME)
_VERSION = 1
_LANGUAGE = re.compile(r"[A-Za-z]{2,3}([-_][A-Za-z0-9]{1,8})*")


@frozen
class Wording:
    """All the words on a campaign's pages.

    ``sections`` has an entry for 'page' and one for each of the protocol's criteria. ``text`` is the content
    of the TOML file.
    """

    language: str
    direction: Direction
    sections: Mapping[str, Mapping[str, Any]]
    text: str


def read_wording(path: Path, protocol: str, notices: Notices) -> Wording:
    file = open_file(path)
    given, english = _parse(file), _parse(open_file(ENGLISH))
    if (version := given.get("version", _VERSION)) != _VERSION:
        raise file.error(
            f"Its version is {version!r}, and this goldline reads version {_VERSION}.",
            f"Upgrade goldline, or write version = {_VERSION}.",
        )
    _check(given, english, file)
    sections = {name: english[name] | given.get(name, {}) for name in ("page", *PROTOCOLS[protocol])}
    language = language_tag(given.get("language", english["language"]), file.name)
    entries = [(name, key, value) for name, section in sections.items() for key, value in section.items()]
    untranslated = [f"{name}.{key}" for name, key, value in entries if value == english[name][key]]
    if untranslated and language.partition("-")[0].lower() != "en":
        notices.add("untranslated", f"{file.name} leaves {listing(untranslated)} in English.")
    replaced = (value for name, key, value in entries if value != english[name][key])
    direction = main_direction(text for value in replaced for text in _texts(value))
    return Wording(language, direction, sections, file.text)


def language_tag(code: str, file: str | None = None) -> str:
    """A language code as HTML writes it: 'arb-Arab' for 'arb_Arab'."""
    if not _LANGUAGE.fullmatch(code):
        raise InputError(f"{quoted(code)} isn't a language code.", "Give one such as ar or pt-BR.", file=file)
    return code.replace("_", "-")


def _parse(file: TextFile) -> dict[str, Any]:
    text = file.text
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise file.error(f"This isn't valid TOML: {error}.", 'Write each line as name = "text".') from None


def _check(given: Mapping[str, Any], english: Mapping[str, Any], file: TextFile, section: str = "") -> None:
    """Refuse any entry that isn't shaped like its English counterpart."""
    for key, value in given.items():
        name = section + key
        if key not in english:
            raise unknown_choice("entry", name, [section + known for known in english], file=file.name)
        default = english[key]
        if isinstance(default, dict):
            if not isinstance(value, dict):
                raise file.error(f"{name} isn't a section.", f"Write [{name}] with its entries below.")
            _check(value, default, file, f"{name}.")
        elif isinstance(default, list):
            _check_labels(name, value, len(default), file)
        elif isinstance(default, str):
            _check_text(name, value, file)


def _check_labels(name: str, labels: object, count: int, file: TextFile) -> None:
    any_count = name == "quality.labels"
    if not isinstance(labels, list) or (len(labels) < 2 if any_count else len(labels) != count):
        raise file.error(
            f"{name} needs {'2 or more' if any_count else count} labels.", 'Write them as ["…", "…"].'
        )
    for label in labels:
        _check_text(name, label, file)


def _check_text(name: str, text: object, file: TextFile) -> None:
    if not isinstance(text, str) or not text.strip():
        raise file.error(f"{name} is blank or isn't text.", "Write it between double quotes.")
    if name == "page.progress" and set(re.findall(r"\{.*?\}", text)) - {"{done}", "{total}"}:
        raise file.error(f"{name} has an unknown name in braces.", "Keep {done} and {total} untranslated.")


def _texts(value: str | list[str]) -> Iterator[str]:
    yield from [value] if isinstance(value, str) else value
