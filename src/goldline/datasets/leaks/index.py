"""The test set as tables for the kernel: its distinct keys, and the seeds that lead to them."""

import threading
from collections.abc import Sequence
from functools import cached_property
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from goldline.datasets.leaks.blocks import verbatim
from goldline.errors import InputError
from goldline.frozen import frozen
from goldline.kernels.overlap import Alphabet, Scanner, Seeds, hash_seeds, hash_spans
from goldline.text.match_keys import duplicate_key, letters_of

#: The default share of an item that a near copy must hold.
THRESHOLD = 0.7
#: An item with fewer letters turns up inside other text by chance, so it only matches whole.
SHORT = 16
#: A near copy shares at least this many letters, whatever the threshold.
NEAR_LETTERS = 24
#: A run of this many letters that the test set has this many times is a template.
TEMPLATE_RUN, TEMPLATE_TIMES = 20, 5
#: With fewer letters outside templates, an item can't be told from others of its pattern.
OWN_LETTERS = 12
#: A gram that the test set has this many times is a poor seed.
CROWDED = 32
#: For items from each length up: the letters in a seed, and the step between probes.
TIERS = ((SHORT, 10, 3), (48, 14, 5), (96, 18, 10))
#: Building the tables takes about 60 bytes a letter.
MAX_LETTERS = 100_000_000

Integers: TypeAlias = NDArray[np.int64]
Hashes: TypeAlias = NDArray[np.uint64]
Mask: TypeAlias = NDArray[np.bool_]


@frozen
class _Tables:
    letters: NDArray[np.uint32]
    own: NDArray[np.uint8]
    owners: NDArray[np.int32]
    starts: Integers
    spare: Integers
    short_keys: Seeds
    tiers: Sequence[Seeds]


class Index:
    """Test texts, ready to be searched for. Items that are equal once normalized share a key."""

    def __init__(self, texts: Sequence[str], threshold: float = THRESHOLD) -> None:
        self.texts = texts
        self.threshold = threshold
        #: The texts as an exact copy has them.
        self.written = frozenset(map(verbatim, texts))
        #: The keys of texts that are all punctuation.
        self.letterless: dict[str, int] = {}
        #: Each item's key, or -1 for a blank one.
        self.keys = np.full(len(texts), -1, np.int64)
        alphabet, spellings, numbers = Alphabet(letters_of), list[bytes](), dict[bytes | str, int]()
        for item, text in enumerate(texts):
            spelling = alphabet.spell(text.encode("utf-8", "replace"))
            if name := spelling or duplicate_key(text):
                self.keys[item] = key = numbers.setdefault(name, len(numbers))
                if key == len(spellings):
                    spellings.append(spelling)
                if isinstance(name, str):
                    self.letterless[name] = key
        #: The letters in each key.
        self.sizes = np.fromiter(map(len, spellings), np.int64, len(spellings)) // 4
        if self.sizes.sum() > MAX_LETTERS:
            raise InputError(
                f"The test set has {self.sizes.sum():,} letters, and the leak check takes {MAX_LETTERS:,}.",
                "Search for it in parts, and check that the test set and the corpus aren't swapped.",
            )
        self._tables = _build(spellings, self.sizes, threshold)
        self._local = threading.local()

    def __reduce__(self) -> tuple[type["Index"], tuple[Sequence[str], float]]:
        """A worker gets the texts, which are far smaller than the tables, and builds its own."""
        return Index, (self.texts, self.threshold)

    @cached_property
    def reach(self) -> int:
        """More bytes than the passage around any item takes."""
        return max(1 << 16, 16 * int(self.sizes.max(initial=0)))

    @property
    def allows_near(self) -> Mask:
        """For each key, whether it is long and distinctive enough for a search for near copies."""
        return self._tables.spare[:, 0] >= 0

    def scanner(self) -> Scanner:
        """The calling thread's scanner."""
        if not hasattr(self._local, "scanner"):
            self._local.scanner = Scanner(Alphabet(letters_of), **vars(self._tables))
        scanner: Scanner = self._local.scanner
        return scanner


def _build(spellings: Sequence[bytes], sizes: Integers, threshold: float) -> _Tables:
    """All keys stand in one array, each between zeros."""
    letters = np.frombuffer(bytes(4).join([b"", *spellings, b""]), np.uint32)
    starts = np.concatenate([[1], 1 + np.cumsum(sizes + 1)])
    owners = np.repeat(np.arange(len(sizes) + 1, dtype=np.int32), np.append(sizes + 1, 1))
    own = (letters != 0) & ~_in_templates(letters, _places(starts[:-1], sizes - TEMPLATE_RUN + 1))
    spare = _spare_letters(sizes, np.bincount(owners[own], minlength=len(sizes)), threshold)
    tier_of = np.searchsorted([least for least, _, _ in TIERS], sizes, "right") - 1
    tiers = []
    for tier, (_, size, stride) in enumerate(TIERS):
        keys = np.flatnonzero(tier_of == tier)
        grams = sizes[keys] - size + 1
        places = _places(starts[keys], grams)
        hashes = np.empty(len(places), np.uint64)
        hash_seeds(letters, places, size, hashes)
        crowding = _repeats(hashes, CROWDED)
        useful = (spare[owners[places], 0] >= 0) & (own[places] | own[places + size - 1]) & (crowding == 0)
        useful[_rarest_run(crowding, grams, stride)] = True
        tiers.append(Seeds(_postings(hashes[useful], places[useful]), size, stride))
    # One key stands in for all that have no letters.
    short = np.append(np.flatnonzero((tier_of < 0) & (sizes > 0)), np.flatnonzero(sizes == 0)[:1])
    short_keys = Seeds(_postings(_hashes(letters, starts[short], sizes[short]), short), SHORT, 1)
    return _Tables(letters, own.view(np.uint8), owners, starts, spare, short_keys, tiers)


def _places(starts: Integers, counts: Integers) -> Integers:
    """``counts[i]`` places in a row from each ``starts[i]``."""
    counts = np.maximum(counts, 0)
    offsets: Integers = np.repeat(starts - (np.cumsum(counts) - counts), counts)
    return np.arange(len(offsets), dtype=np.int64) + offsets


def _hashes(letters: NDArray[np.uint32], places: Integers, sizes: int | Integers) -> Hashes:
    hashes = np.empty(len(places), np.uint64)
    hash_spans(letters, places, np.broadcast_to(np.asarray(sizes, np.int64), len(places)), hashes)
    return hashes


def _postings(hashes: Hashes, places: Integers) -> Hashes:
    return np.sort(hashes << np.uint64(32) | places.astype(np.uint64))


def _repeats(hashes: Hashes, least: int) -> Integers:
    """How often each hash occurs, or 0 if that is fewer than ``least`` times."""
    ordered = _postings(hashes, np.arange(len(hashes)))
    values = ordered >> np.uint64(32)
    common = np.unique(values[least - 1 :][values[least - 1 :] == values[: 1 - least]])
    first = np.searchsorted(values, common)
    times = np.searchsorted(values, common, "right") - first
    repeats = np.zeros(len(hashes), np.int64)
    repeats[ordered[_places(first, times)].astype(np.uint32)] = np.repeat(times, times)
    return repeats


def _in_templates(letters: NDArray[np.uint32], places: Integers) -> Mask:
    runs = places[_repeats(_hashes(letters, places, TEMPLATE_RUN), TEMPLATE_TIMES) > 0]
    steps = np.zeros(len(letters), np.int8)
    steps[runs] += 1
    steps[runs + TEMPLATE_RUN] -= 1
    return np.cumsum(steps, dtype=np.int8) > 0


def _spare_letters(sizes: Integers, own: Integers, threshold: float) -> Integers:
    """How many of each key's letters, and of its own ones, a near copy may lack; -1 for no search."""
    needed = np.ceil(threshold * np.stack([sizes, own], axis=1) - 1e-9).astype(np.int64)
    spare = np.stack([sizes - np.maximum(needed[:, 0], NEAR_LETTERS), own - needed[:, 1]], axis=1)
    spare[(spare[:, 0] <= 0) | (own < OWN_LETTERS)] = -1
    return spare


def _rarest_run(crowding: Integers, grams: Integers, stride: int) -> Integers:
    """For each key, its least crowded ``stride`` grams in a row.

    A probe lands on one of them in any full copy, so those are found however common the rest is.
    """
    if not len(grams):
        return grams
    ends = np.cumsum(grams)
    count = len(crowding) - stride + 1
    cost = crowding[:count].copy()
    for step in range(1, stride):
        np.maximum(cost, crowding[step : step + count], out=cost)
    cost = cost << 32 | np.arange(count)
    cost[_places(ends[:-1] - stride + 1, np.full(len(ends) - 1, stride - 1))] = np.iinfo(np.int64).max
    return _places(np.minimum.reduceat(cost, ends - grams) & 0xFFFFFFFF, np.full(len(grams), stride))
