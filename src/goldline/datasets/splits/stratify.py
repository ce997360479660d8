"""The parts of a split, and a random assignment that gives each its share of the items and labels."""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from numbers import Integral
from pathlib import Path
from typing import TypeAlias

import numpy as np

from goldline.counts import Ints
from goldline.errors import InputError, plural, quoted
from goldline.formats.text_file import uncompressed_name
from goldline.stats.units import encode

#: '80,10,10', 'train=70,dev=10,test=20', the numbers alone, or a number for each name.
Ratios: TypeAlias = str | Sequence[float] | Mapping[str, float]

MOST_PARTS = 1000
_USUAL_NAMES = {2: ("train", "test"), 3: ("train", "dev", "test")}
_NAME = re.compile(r"[^\W_][\w-]{0,59}")
_FORM = "Write --ratios 80,10,10, or name the parts: --ratios train=70,dev=10,devtest=10,test=10."
#: Whole numbers with a sum up to this are weights, as in 3,1,1; a larger sum must be a round one.
_MOST_WEIGHT = 20
#: An assignment is kept if every part's size is within this share of its target. Else the best try is.
_CLOSE = 0.05
_MOST_TRIES, _MOST_WORK = 200, 400_000


def named_ratios(ratios: Ratios) -> dict[str, float]:
    """Each part's name and ratio. A part with the ratio 0 is left out."""
    entries = _entries(ratios)
    names = [name for name, _ in entries]
    if not any(names) and len(entries) in _USUAL_NAMES:
        names = list(_USUAL_NAMES[len(entries)])
    if not all(names):
        raise InputError(f"The ratios give {plural(len(entries), 'part')}, and not each has a name.", _FORM)
    for name in names:
        if not _NAME.fullmatch(name) or name.casefold() == "manifest":
            raise InputError(f"A part can't be named {quoted(name)}.", "Use letters, digits, - and _.")
    if len({name.casefold() for name in names}) < len(names):
        raise InputError("Two parts have the same name.", _FORM)
    parts = {
        name: ratio for name, (_, given) in zip(names, entries, strict=True) if (ratio := _number(given))
    }
    if not 2 <= len(parts) <= MOST_PARTS:
        raise InputError(
            f"The ratios give {plural(len(parts), 'part')}, and a split needs two or more.", _FORM
        )
    return parts


def check_sum(parts: Mapping[str, float], items: int) -> None:
    """Refuse ratios with an odd sum. 80,10,5 is a mistake, and scaling it would hide that."""
    total = math.fsum(parts.values())
    weights = total <= _MOST_WEIGHT and all(ratio == int(ratio) for ratio in parts.values())
    if not weights and not any(math.isclose(total, whole) for whole in (1, 10, 100, 1000, items)):
        raise InputError(
            f"The ratios add up to {total:g}.", f"Make them add up to 100, to 1, or to the {items:,} items."
        )


def checked_folds(folds: object) -> int:
    if not isinstance(folds, Integral) or not 2 <= int(folds) <= MOST_PARTS:
        raise InputError(
            f"The number of folds is {folds!r}.", f"Give a whole number from 2 to {MOST_PARTS:,}."
        )
    return int(folds)


def fold_names(folds: int) -> list[str]:
    return [f"fold-{number:0{len(str(folds))}}" for number in range(1, folds + 1)]


def is_test(part: str) -> bool:
    return part.casefold().startswith("test") or part.casefold().endswith(("-test", "_test"))


def endings(paths: Sequence[Path], suffixes: Sequence[str | None]) -> list[str]:
    """For each input, what follows a part's name: its suffix, or enough of its path to be unique.

    An entry of ``suffixes`` that isn't None replaces the input's own suffix.
    """
    choices = []
    for path, other in zip(paths, suffixes, strict=True):
        plain = Path(uncompressed_name(path.name))
        suffix = (other or plain.suffix) + path.name.removeprefix(plain.name)
        folder = path.absolute().parent.name
        choices.append((suffix, f".{plain.stem}{suffix}", f".{folder}.{plain.stem}{suffix}"))
    for level in zip(*choices, strict=True):
        if len({ending.casefold() for ending in level}) == len(paths) and (all(level) or len(paths) == 1):
            return list(level)
    raise InputError("Two of the files have the same name and folder name.", "Give each once, or rename one.")


def _entries(ratios: Ratios) -> list[tuple[str, object]]:
    if isinstance(ratios, Mapping):
        return [(str(name), ratio) for name, ratio in ratios.items()]
    if isinstance(ratios, str):
        pieces = (piece.rpartition("=") for piece in re.split("[,/:]", ratios))
        return [(name.strip(), ratio.strip().removesuffix("%")) for name, _, ratio in pieces]
    if not hasattr(ratios, "__iter__"):
        raise InputError(f"The ratios are {ratios!r}.", "Give a number for each part, as in (80, 10, 10).")
    return [("", ratio) for ratio in ratios]


def _number(given: object) -> float:
    try:
        ratio = float(str(given))
    except ValueError:
        ratio = math.nan
    if not 0 <= ratio < 1e15:
        raise InputError(f"The ratio {quoted(str(given))} isn't a number from 0 up.", _FORM)
    return ratio


def assign_parts(units: Ints, strata: Sequence[str] | None, ratios: Sequence[float], seed: int) -> Ints:
    """Each item's part, stratified by ``strata``. Items with the same number in ``units`` stay together.

    There must be at least as many units as parts, and no part stays empty.
    """
    shares = [ratio / math.fsum(ratios) for ratio in ratios]
    labels = np.zeros(len(units), np.int64) if strata is None else encode(strata)[0]
    sizes = np.bincount(units)
    alone = sizes[units] == 1
    groups: dict[int, Counter[int]] = {}
    for unit, label in zip(units[~alone].tolist(), labels[~alone].tolist(), strict=True):
        groups.setdefault(unit, Counter())[label] += 1
    wanted = np.array(_apportion(len(units), shares))
    # NumPy promises the same raw bits in every version, but not the same shuffles.
    bits = np.random.PCG64(seed)
    best: tuple[float, Ints] | None = None
    for _ in range(max(1, min(_MOST_TRIES, _MOST_WORK // (len(units) + len(groups) * len(shares))))):
        draws = bits.random_raw(len(sizes))
        large = min(shares) * len(units) / 2
        order = sorted(groups, key=lambda unit: (-sizes[unit] if sizes[unit] > large else 0, draws[unit]))
        parts = np.zeros(len(sizes), np.int64)
        held = np.zeros((int(labels.max()) + 1, len(shares)), np.int64)
        if order:
            parts[order], held[:] = _assign_groups([groups[unit] for unit in order], shares, len(held), large)
        singles = np.flatnonzero(alone)
        singles = singles[np.argsort(draws[units[singles]], kind="stable")]
        parts[units[singles]] = _assign_singles(labels[singles], held, shares, wanted)
        _fill_empty(parts, sizes, len(shares))
        gaps = np.abs(np.bincount(parts[units], minlength=len(shares)) - wanted)
        error = math.fsum((gaps**2 / np.maximum(wanted, 1)).tolist())
        if best is None or error < best[0]:
            best = error, parts[units]
        if not groups or (gaps <= _CLOSE * wanted).all():
            return parts[units]
    assert best is not None
    return best[1]


def _apportion(count: int, shares: Sequence[float]) -> list[int]:
    """Divide ``count`` into whole numbers with these shares, by the largest remainder method."""
    whole = [int(count * share + 1e-9) for share in shares]
    by_remainder = sorted(range(len(shares)), key=lambda part: round(whole[part] - count * shares[part], 9))
    for part in by_remainder[: count - sum(whole)]:
        whole[part] += 1
    return whole


def _assign_groups(
    groups: Sequence[Counter[int]], shares: Sequence[float], labels: int, large: float
) -> tuple[list[int], list[list[int]]]:
    """Each group's part, and how many items of each label every part then holds.

    A group, given by its label counts, goes to the part that is furthest behind in items and in those
    labels. Unless it is ``large``, it is weighed at the average size, or long documents would seldom
    be tested.
    """
    held = [[0] * len(shares) for _ in range(labels)]
    sizes, seen, assigned, parts = [0] * len(shares), [0] * labels, 0, []
    small = [size for group in groups if (size := group.total()) <= large]
    usual = sum(small) / max(1, len(small))
    for group in groups:
        size = group.total()
        weight = size if size > large else usual
        surplus = [have - share * (assigned + weight) for have, share in zip(sizes, shares, strict=True)]
        for label, count in group.items():
            coming = seen[label] + weight * count / size
            for part, share in enumerate(shares):
                surplus[part] += count / size * (held[label][part] - share * coming)
        parts.append(part := surplus.index(min(surplus)))
        sizes[part] += size
        assigned += size
        for label, count in group.items():
            held[label][part] += count
            seen[label] += count
    return parts, held


def _assign_singles(labels: Ints, held: Ints, shares: Sequence[float], wanted: Ints) -> Ints:
    """The parts of the ungrouped items, which come in random order.

    They fill what each part still lacks of each label, and the remainders even out the parts' sizes.
    """
    counts = np.bincount(labels, minlength=len(held))
    lacking = np.maximum(np.outer(counts + held.sum(axis=1), shares) - held, 0)
    due = lacking * (counts / np.maximum(lacking.sum(axis=1), 1e-12))[:, None]
    quotas = np.floor(due + 1e-9).astype(np.int64)
    needs = (wanted - held.sum(axis=0) - quotas.sum(axis=0)).tolist()
    left_over = counts - quotas.sum(axis=1)
    for label in dict.fromkeys(labels[left_over[labels] > 0].tolist()):
        fractions = np.round(due[label] - quotas[label], 9).tolist()
        order = sorted(
            range(len(shares)), key=lambda part: (fractions[part] <= 0, -needs[part], -fractions[part])
        )
        for part in order[: left_over[label]]:
            quotas[label, part] += 1
            needs[part] -= 1
    parts = np.empty(len(labels), np.int64)
    parts[np.argsort(labels, kind="stable")] = np.repeat(
        np.tile(np.arange(len(shares)), len(held)), quotas.ravel()
    )
    return parts


def _fill_empty(parts: Ints, sizes: Ints, count: int) -> None:
    """Give each empty part the smallest unit of the part that has the most units."""
    for empty in np.flatnonzero(np.bincount(parts, minlength=count) == 0).tolist():
        members = np.flatnonzero(parts == np.bincount(parts).argmax())
        parts[members[sizes[members].argmin()]] = empty
