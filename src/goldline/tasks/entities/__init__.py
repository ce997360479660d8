"""Entity recognition: typed spans of tokens, scored whole."""

from goldline.frozen import frozen
from goldline.tasks.settings import TEXT, NormalizeSettings, option


@frozen
class Settings(NormalizeSettings):
    ill_formed: str | None = option(TEXT, "repair|drop", "Ill-formed entity tags.  [default: repair]")
