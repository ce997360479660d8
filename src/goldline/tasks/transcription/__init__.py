"""Speech recognition, and any other task that is scored by error rates, such as OCR."""

from goldline.data import Data
from goldline.frozen import frozen
from goldline.tasks.settings import FILE, FLAG, TextSettings, option


@frozen
class Settings(TextSettings):
    variants: Data | None = option(
        FILE, "FILE", "Spellings that count as one word, a set a line.", metrics_only=True
    )
    graphemes: bool = option(FLAG, None, "CER counts grapheme clusters.")
    word_languages: Data | None = option(
        FILE, "FILE", "A language tag for each reference word.", metrics_only=True
    )
