"""Tagging: one tag for each word."""

from goldline.data import Data
from goldline.frozen import frozen
from goldline.tasks.settings import FILE, LabelIdSettings, NormalizeSettings, option


@frozen
class Settings(LabelIdSettings, NormalizeSettings):
    lexicon: Data | None = option(FILE, "FILE", "Each word's possible tags, for the oracle.")
