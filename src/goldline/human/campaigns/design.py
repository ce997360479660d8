"""Decides who rates what and in which order, with degraded outputs as attention checks."""

import heapq
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations, islice
from random import Random

import regex

from goldline.errors import InputError, plural
from goldline.frozen import frozen
from goldline.human.campaigns.model import PROTOCOLS, Assignment, Item, Output, Screen, Tie
from goldline.progress import step

# Damages an output, in any script, so that a judge who reads it will rate it lower.

# A shorter text has no room for damage that leaves it recognisable.
_FEWEST_PIECES = 4
_CLUSTER = regex.compile(r"\X")


def degrade(text: str, donor: str, random: Random) -> str | None:
    """``text`` with half of it replaced by jumbled pieces of ``donor``; None if that can't be done.

    The foreign pieces spoil the meaning and their order spoils the grammar, while the length gives
    nothing away. Pieces are words; in short or unspaced text they are grapheme clusters, so that
    no vowel sign loses its consonant.
    """
    by_words = len(text.split()) >= _FEWEST_PIECES
    pieces, foreign = (part.split() if by_words else _CLUSTER.findall(part) for part in (text, donor))
    if len(pieces) < _FEWEST_PIECES:
        return None
    length = (len(pieces) + 1) // 2
    start = random.randrange(len(pieces) - length + 1)
    removed = set(pieces[start : start + length])
    foreign = [piece for piece in foreign if piece not in removed and not piece.isspace()]
    if not foreign:
        return None
    enough = foreign * -(-length // len(foreign))
    pieces[start : start + length] = random.sample(enough, length)
    return (" " if by_words else "").join(pieces)


# Decides who rates what, and in which order.
#
# A judge gets whole items, with every system's output for them. A harsh judge then lowers all systems
# alike, and one who stops early leaves no system better covered than another.

#: Screens in one campaign, before attention checks.
MAX_SCREENS = 1_000_000

# By default a fifth of the items, and at least this many, get a second judge.
_FEWEST_SHARED = 30
# By default each judge gets at least this many items, or their scores couldn't be standardised.
_FEWEST_EACH = 10
# Items whose screens are mixed together: enough to keep one item's outputs well apart.
_ROUND = 10
# Degraded copies and repeats, each as a share of a judge's work and as a least number.
_DEGRADED = (0.08, 8)
_REPEATED = (0.04, 3)
_DONORS_TRIED = 5


@frozen
class CampaignDesign:
    """``judges_per_item`` is an average: 1.5 gives half of the items a second judge."""

    protocol: str
    judges: Sequence[str]
    judges_per_item: float | None = None
    checks: bool = True


def assign(items: Sequence[Item], design: CampaignDesign, random: Random) -> list[Assignment]:
    """Every judge's screens."""
    shares = _share_out(items, design, random)
    assignments = []
    with step("Assigning", len(shares)) as advance:
        for judge, share in zip(design.judges, shares, strict=True):
            assignments.append(_schedule(judge, share, items, design, random))
            advance(1)
    return assignments


def _size(item: Item, protocol: str) -> int:
    """The outputs, or pairs of them, that there are to judge."""
    return math.comb(len(item.outputs), 2) if protocol == "pairwise" else len(item.outputs)


def _copies(items: int, design: CampaignDesign) -> int:
    """How many (judge, item) pairs to make."""
    judges, wanted = len(design.judges), design.judges_per_item
    if wanted is None:
        shared = max(math.ceil(items / 5), _FEWEST_SHARED)
        return min(items * judges, max(items + min(items, shared), judges * _FEWEST_EACH))
    if not 1 <= wanted <= judges:
        raise InputError(
            f"An item can't have {wanted:g} judges when the campaign has {judges:,}.",
            f"Give --judges-per-item a number from 1 to {judges}.",
        )
    return round(items * wanted)


def _share_out(items: Sequence[Item], design: CampaignDesign, random: Random) -> list[list[Item]]:
    """Each judge's items: the largest go first, each to the judges with the least work so far."""
    sized = [(_size(item, design.protocol), item) for item in random.sample(items, len(items))]
    # An item whose outputs are all the same needs no comparing, and gives a judge no work.
    judged = sum(size > 0 for size, _ in sized)
    if not judged:
        raise InputError(
            "There is nothing to compare: no item has two different outputs.",
            "Give two systems or more that differ, or use --protocol da.",
        )
    each, extra = divmod(_copies(judged, design), judged)
    sized.sort(key=lambda entry: entry[0] == 0)
    jobs = [(each + (at < extra), size, item) for at, (size, item) in enumerate(sized)]
    _check_total(sum(copies * size for copies, size, _ in jobs) * len(PROTOCOLS[design.protocol]))
    shares: list[list[Item]] = [[] for _ in design.judges]
    # The random key breaks ties, so that the same two judges aren't always paired.
    loads = sorted((0, random.random(), judge) for judge in range(len(shares)))
    for copies, size, item in sorted(jobs, key=lambda job: job[:2], reverse=True):
        if not size:
            random.choice(shares).append(item)
            continue
        for load, _, judge in [heapq.heappop(loads) for _ in range(copies)]:
            shares[judge].append(item)
            heapq.heappush(loads, (load + size, random.random(), judge))
    if idle := sum(load == 0 for load, _, _ in loads):
        raise InputError(
            f"{plural(idle, 'judge')} would have nothing to rate.",
            "Ask for fewer --judges, or for more --judges-per-item.",
        )
    return shares


def _check_total(screens: int) -> None:
    if screens > MAX_SCREENS:
        raise InputError(
            f"The campaign would have {screens:,} screens, and the limit is {MAX_SCREENS:,}.",
            "Rate a sample with --items, or give fewer systems.",
        )


def _schedule(
    judge: str, share: Sequence[Item], donors: Sequence[Item], design: CampaignDesign, random: Random
) -> Assignment:
    """A judge's screens, in rounds of a few items.

    A round asks one criterion of all its outputs before the next, so no fluency question comes
    after its source has been seen, even beside another system's output.
    """
    criteria = PROTOCOLS[design.protocol]
    work = {item: _screens(item, criteria[0], random) for item in random.sample(share, len(share))}
    if design.checks:
        _add_checks(work, donors, random)
    screens: list[Screen] = []
    ties: list[Tie] = []
    for items in _rounds(list(work)):
        start = len(screens)
        for criterion in criteria:
            mixed = _interleave([work[item] for item in items], random)
            screens += [replace(screen, criterion=criterion) for screen in mixed]
        if design.protocol == "pairwise":
            ties += _ties(items, start, len(screens), random)
    return Assignment(judge, tuple(screens), tuple(ties))


def _screens(item: Item, criterion: str, random: Random) -> list[Screen]:
    shown = combinations(item.outputs, 2 if criterion == "preference" else 1)
    screens = [Screen(item, criterion, tuple(random.sample(outputs, len(outputs)))) for outputs in shown]
    random.shuffle(screens)
    return screens


def _add_checks(work: dict[Item, list[Screen]], donors: Sequence[Item], random: Random) -> None:
    real = [screen for screens in work.values() for screen in screens]
    degraded, repeated = (max(least, round(share * len(real))) for share, least in (_DEGRADED, _REPEATED))
    random.shuffle(real)
    for copy in islice(_degraded_copies(real, donors, random), degraded):
        screens = work[copy.item]
        screens.insert(random.randrange(len(screens) + 1), copy)
    # Taken from the other end, so that few screens serve both kinds of check.
    for screen in real[-repeated:]:
        work[screen.item].append(replace(screen, outputs=screen.outputs[::-1], check="repeat"))


def _degraded_copies(screens: Sequence[Screen], donors: Sequence[Item], random: Random) -> Iterator[Screen]:
    used: set[tuple[Item, Output]] = set()
    for screen in screens:
        original = screen.outputs[0]
        if (screen.item, original) not in used and (copy := _degraded(screen.item, original, donors, random)):
            used.add((screen.item, original))
            shown = random.sample([original, copy], 2) if len(screen.outputs) == 2 else [copy]
            yield replace(screen, outputs=tuple(shown), check="degraded")


def _degraded(item: Item, original: Output, donors: Sequence[Item], random: Random) -> Output | None:
    for _ in range(_DONORS_TRIED):
        donor = random.choice(donors)
        text = None if donor is item else degrade(original.text, random.choice(donor.outputs).text, random)
        if text is not None and all(text != output.text for output in item.outputs):
            return Output(text, original.systems, original)
    return None


def _rounds(items: Sequence[Item]) -> Iterator[Sequence[Item]]:
    count = max(1, round(len(items) / _ROUND))
    for at in range(count):
        yield items[at * len(items) // count : (at + 1) * len(items) // count]


def _interleave(lists: Sequence[Sequence[Screen]], random: Random) -> list[Screen]:
    """One order that spreads each list evenly over its length, keeping the list's own order."""
    placed = []
    for screens in lists:
        offset = random.random()
        placed += [((at + offset) / len(screens), screen) for at, screen in enumerate(screens)]
    return [screen for _, screen in sorted(placed, key=lambda pair: pair[0])]


def _ties(items: Sequence[Item], start: int, end: int, random: Random) -> Iterator[Tie]:
    """The ties of the round that fills the screens after ``start``, up to ``end``.

    Each falls due at a random screen of the round. Counting them all from the outset would make the
    systems of a half-done campaign look more alike than they are.
    """
    for item in items:
        for output in item.outputs:
            if len(output.systems) > 1:
                yield Tie(item, output, random.randint(start + 1, end) if end > start else max(1, end))
