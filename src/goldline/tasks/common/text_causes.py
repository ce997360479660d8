"""Why a text output scored below every baseline: the usual accidents, most certain first."""

from collections.abc import Sequence

from goldline.errors import plural
from goldline.text.scripts import main_script

_SHIFTS = (1, -1, 2, -2, 3, -3)
_COMPARED_ITEMS = 300


def likely_cause(
    references: Sequence[str], output: Sequence[str], sources: Sequence[str] | None
) -> str | None:
    blank = sum(not text.strip() for text in output)
    if 2 * blank > len(output):
        return f"{blank:,} of its {plural(len(output), 'line')} {'is' if blank == 1 else 'are'} blank."
    if sources is not None and 2 * sum(
        a.strip() == b.strip() for a, b in zip(sources, output, strict=True)
    ) > len(output):
        return "Most of its lines are copies of the source."
    ours, theirs = main_script(output), main_script(references)
    if ours and theirs and ours != theirs:
        return f"It is written in the {ours} script, and the reference in {theirs}."
    if len(output) >= 4 and 4 * len(set(output)) <= len(output) < 2 * len(set(references)):
        return f"Its {len(output):,} lines hold only {plural(len(set(output)), 'distinct text')}."
    if cause := _misalignment(references, output):
        return cause
    ratio = sum(map(len, output)) / max(1, sum(map(len, references)))
    if ratio < 0.6:
        return f"It is far too short: {ratio:.0%} of the reference's length."
    if ratio > 1.7:
        return f"It is far too long: {ratio:.1f} times the reference's length."
    return None


def _misalignment(references: Sequence[str], output: Sequence[str]) -> str | None:
    """A shift of a few lines, or another order, under which the output matches far better."""
    picked = range(0, len(output), max(1, len(output) // _COMPARED_ITEMS))
    ours = {at: _trigrams(output[at]) for at in picked}

    def match(shift: int) -> float:
        pairs = [
            (ours[at], _trigrams(references[at - shift])) for at in picked if 0 <= at - shift < len(output)
        ]
        return sum(_dice(*pair) for pair in pairs) / len(picked)

    needed = max(0.2, 1.5 * match(0))
    best = max(_SHIFTS, key=match)
    if match(best) > needed:
        return (
            f"It seems shifted: its lines match the reference {plural(abs(best), 'line')} "
            f"{'above' if best > 0 else 'below'} far better than their own."
        )
    folded = sum(_dice(_trigrams(output[at].lower()), _trigrams(references[at].lower())) for at in picked)
    if folded / len(picked) > needed:
        return "It differs from the reference in case: try --normalize lower."
    known = set(references)
    if 3 * sum(text in known and text != own for text, own in zip(output, references, strict=True)) > len(
        output
    ):
        return "Its lines seem to be in another order than the reference's."
    return None


def _trigrams(text: str) -> set[str]:
    return {text[at : at + 3] for at in range(min(len(text), 300) - 2)}


def _dice(ours: set[str], theirs: set[str]) -> float:
    return 2 * len(ours & theirs) / max(1, len(ours) + len(theirs))
