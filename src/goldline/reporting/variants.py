"""The commonest near misses of a transcription report, as the draft of a file for ``--variants``."""

from collections import Counter

from goldline.details import details_of
from goldline.details.score import SpellingPair, SystemDetails
from goldline.errors import InputError
from goldline.report import Report

_HEADER = """\
# goldline variants, version 1
# A draft: these pairs only look alike. Delete each line whose two spellings are
# different words, or it will hide real errors. A list drawn from the outputs
# that it then scores flatters them: draft it on development data.
"""


def commonest_pairs(report: Report) -> list[tuple[str, str, int]]:
    """Two spellings and how often one stood for the other, over all systems, the commonest first."""
    counts: Counter[tuple[str, str]] = Counter()
    for spellings in _spellings(report):
        for entry in spellings:
            pair = entry["reference"], entry["output"]
            counts[pair[::-1] if pair[::-1] in counts else pair] += entry["count"]
    return [(*pair, count) for pair, count in counts.most_common()]


def draft_variants(report: Report) -> str:
    """The text of the file: one pair on each line, with its count in a comment."""
    if not _spellings(report):
        raise InputError(
            "This report has no list of spellings to draft variants from.",
            "Score a transcription, without --resamples 0.",
        )
    # A spelling that opens with '# ' would be read back as a comment.
    pairs = [pair for pair in commonest_pairs(report) if "#" not in (pair[0].split()[0], pair[1].split()[0])]
    return _HEADER + "".join(f"{first}\t{second}\t# {count}\n" for first, second, count in pairs)


def _spellings(report: Report) -> list[list[SpellingPair]]:
    """The list of each system that has one."""
    excerpts = (details_of(system, SystemDetails).get("excerpts", {}) for system in report.systems)
    return [own["spellings"] for own in excerpts if "spellings" in own]
