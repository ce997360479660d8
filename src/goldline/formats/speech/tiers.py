"""The choice among the tiers of an ELAN or Praat file."""

from collections.abc import Sequence
from dataclasses import replace
from fnmatch import fnmatchcase

from goldline.errors import listing, quoted, unknown_choice
from goldline.formats.base import FileRows, Request
from goldline.formats.columns import folded
from goldline.formats.items import Segments
from goldline.formats.speech.timed import Cue, TimedFormat, segments_of
from goldline.formats.text_file import TextFile
from goldline.frozen import frozen


@frozen
class Tier:
    """A named row of annotations. ``kind`` is ELAN's linguistic type."""

    name: str
    cues: Sequence[Cue]
    participant: str = ""
    kind: str = ""
    #: Whether it marks moments and not stretches, so that it is seldom the transcript.
    points: bool = False

    @property
    def role(self) -> str:
        """The name without its speaker: 'tx' for ELAN's 'tx@A', and 'words' for an aligner's 'A - words'."""
        return self.name.partition("@")[0] if "@" in self.name else self.name.rpartition(" - ")[2]

    @property
    def speaker(self) -> str:
        named = self.name.partition("@")[2] or self.name.rpartition(" - ")[0]
        return self.participant or named or self.name


class TieredFormat(TimedFormat):
    """A format with tiers. A subclass implements ``read_tiers``."""

    has_rows = False

    def read_tiers(self, request: Request) -> Sequence[Tier]:
        raise NotImplementedError

    def read_texts(self, request: Request) -> Segments:
        tiers, options = self.read_tiers(request), request.options
        is_source = request.side == "source"
        name, option = (options.text_column, "--text-column") if is_source else (options.column, "--column")
        if request.wanted == "corpus" and name is None:
            return segments_of(request, _merged(tiers))
        chosen = _choose(request, tiers, name, option)
        items = replace(
            segments_of(request, _merged(chosen)),
            column=", ".join(dict.fromkeys(tier.name for tier in chosen)) or None,
            column_named=name is not None and bool(_named(tiers, name)),
        )
        if request.side == "gold" and options.text_column and (sources := _named(tiers, options.text_column)):
            from goldline.formats.speech.pairing import texts_by_time

            items = replace(items, texts=texts_by_time(_merged(chosen), _merged(sources)))
        return items

    def rows(self, file: TextFile, starts: Sequence[int]) -> FileRows:
        raise file.error(
            "A file of tiers describes one whole recording, so it can't be cut into parts.",
            "Export the annotations as a table with a row for each, and split that.",
        )


def _merged(tiers: Sequence[Tier]) -> list[Cue]:
    """The annotations of all the tiers, in the order of time."""
    cues = [cue._replace(speaker=tier.speaker, tier=tier.name) for tier in tiers for cue in tier.cues]
    return sorted(cues, key=lambda cue: (cue.recording, cue.start))


def _choose(request: Request, tiers: Sequence[Tier], name: str | None, option: str) -> Sequence[Tier]:
    """The tiers that the option names, or else the only ones that can be meant."""
    if name is not None and (found := _named(tiers, name)):
        return found
    filled = [tier for tier in tiers if any(cue.text for cue in tier.cues)]
    possible = [tier for tier in filled if not tier.points] or filled
    # One option describes all of a command's files, and a recognizer names its only tier as it likes.
    if name is not None and (len(possible) > 1 or request.gold is None):
        raise unknown_choice("tier", name, [tier.name for tier in tiers], file=request.file.name)
    if len(possible) < 2 or _differ_by_speaker(possible):
        return possible
    names = listing((quoted(tier.name) for tier in possible), 20)
    raise request.file.error(
        f"The tiers {names} could each hold the text.",
        f"Choose one with {option} NAME. For several speakers, put commas between their tiers' names.",
    )


def _named(tiers: Sequence[Tier], name: str) -> list[Tier]:
    """The tiers with this name, role, type, number or pattern, or with those in a list with commas."""
    key = folded(name)
    found = (
        [tier for tier in tiers if tier.name == name]
        or [tier for tier in tiers if folded(tier.name) == key]
        or [tier for tier in tiers if folded(tier.role) == key]
        or [tier for tier in tiers if tier.kind and folded(tier.kind) == key]
        or [tier for at, tier in enumerate(tiers, 1) if name == str(at) or fnmatchcase(tier.name, name)]
    )
    if found or "," not in name:
        return found
    parts = [_named(tiers, part.strip()) for part in name.split(",")]
    wanted = {id(tier) for part in parts for tier in part}
    return [tier for tier in tiers if id(tier) in wanted] if all(parts) else []


def _differ_by_speaker(tiers: Sequence[Tier]) -> bool:
    """Whether the tiers are one kind of text, each of another speaker."""
    if len({tier.speaker for tier in tiers}) < len(tiers):
        return False
    if len({tier.role for tier in tiers}) == 1:
        return True
    if not all(tier.participant for tier in tiers) or len({tier.kind for tier in tiers}) > 1:
        return False
    # What is left of 'A_words' and 'B_words' without the participants is the same.
    return len({tier.name.replace(tier.participant, "") for tier in tiers}) == 1
