"""Praat's TextGrid, in its long and short text forms.

Both are one sequence of numbers, quoted texts and flags, with all else a comment, and Praat reads them so.
praatio isn't used: it looks for keywords instead, which a transcript may hold, and its errors name no line.
"""

import re
from collections.abc import Iterator, Sequence

from goldline.errors import InputError, quoted
from goldline.formats.base import Request
from goldline.formats.speech.tiers import Tier, TieredFormat
from goldline.formats.speech.timed import DECIMAL, Cue, one_line, seconds
from goldline.formats.text_file import TextFile

_TOKEN = re.compile(
    rf'"(?P<text>(?:[^"]++|"")*+)"|![^\n]*|\[[^\]\n]{{0,20}}\]|<(?P<flag>exists|absent)>'
    rf"|(?<![^\s=])(?P<number>{DECIMAL})(?![^\s!])"
)
_SAVE_AS_TEXT = "Open it in Praat, and choose 'Save as text file'."


class TextGrid(TieredFormat):
    """A TextGrid. Blank intervals are the pauses between the items."""

    def read_tiers(self, request: Request) -> Sequence[Tier]:
        file = request.file
        if file.data.startswith(b"ooBinaryFile"):
            raise file.error("This is Praat's binary form, which isn't read.", _SAVE_AS_TEXT)
        values = _Values(file)
        if not values.take("text").startswith("ooTextFile") or values.take("text") != "TextGrid":
            raise file.error("This is no TextGrid in Praat's long or short text form.", _SAVE_AS_TEXT, 1)
        values.time(), values.time()
        tiers = [_tier(values) for _ in range(values.count())] if values.take("flag") == "exists" else []
        values.check_end()
        return tiers


class _Values:
    """The file's values, which are taken one by one. ``line`` is that of the last."""

    def __init__(self, file: TextFile) -> None:
        self._file, self.line = file, 1
        self._values = self._scan(file.unix_text)

    def _scan(self, text: str) -> Iterator[tuple[str, str]]:
        done = 0
        for found in _TOKEN.finditer(text):
            if found.lastgroup is not None:
                self.line += text.count("\n", done, found.start())
                done = found.start()
                yield found.lastgroup, found[found.lastgroup]

    def take(self, kind: str) -> str:
        found, value = next(self._values, (None, ""))
        if found != kind:
            what = "ends" if found is None else f"has {quoted(value)}"
            raise self.error(f"The TextGrid {what} where a {kind} is due.")
        return value.replace('""', '"')

    def time(self) -> float:
        return seconds(self.take("number")) or 0.0

    def count(self) -> int:
        return int(self.time())

    def check_end(self) -> None:
        if next(self._values, None) is not None:
            raise self.error("The TextGrid goes on after the last of its tiers.")

    def error(self, cause: str) -> InputError:
        return self._file.error(
            cause,
            'Check that the file is whole, that each "size" is right, and that a quote in a text is doubled.',
            self.line,
        )


def _tier(values: _Values) -> Tier:
    if (kind := values.take("text")) not in ("IntervalTier", "TextTier"):
        raise values.error(f"The TextGrid has {quoted(kind)} where a tier is due.")
    name, points = values.take("text"), kind == "TextTier"
    values.time(), values.time()
    cues = []
    for _ in range(values.count()):
        start = values.time()
        end = start if points else values.time()
        if text := one_line(values.take("text")):
            cues.append(Cue(start, end, text, values.line))
    return Tier(name, cues, points=points)
