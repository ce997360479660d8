"""Names that were probably meant to be one, as happens in a table typed by hand."""

import unicodedata
from collections.abc import Iterable

from goldline.errors import listing, quoted
from goldline.report import Notices


def warn_of_twins(names: Iterable[str], what: str, notices: Notices) -> None:
    """Twins differ only in case, width, spacing or a final stop. They still count as different."""
    alike: dict[str, list[str]] = {}
    for name in names:
        plain = " ".join(unicodedata.normalize("NFKC", name).casefold().split())
        alike.setdefault(plain.rstrip(".,;") or plain, []).append(name)
    if twins := [" and ".join(map(quoted, group)) for group in alike.values() if len(group) > 1]:
        notices.add(
            "unknown-label",
            f"These {what} count as different; if they are one, spell them alike: {listing(twins, 3)}.",
        )
