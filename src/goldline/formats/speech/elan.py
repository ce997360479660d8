"""ELAN's annotation files (EAF).

pympi-ling isn't used: it parses the XML itself, with entities, and its errors name no line.
"""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import TypeAlias

from goldline.errors import quoted
from goldline.formats.base import Request
from goldline.formats.json_records import MAX_DEPTH
from goldline.formats.speech.tiers import Tier, TieredFormat
from goldline.formats.speech.timed import Cue, one_line, seconds
from goldline.formats.text_file import TextFile
from goldline.formats.xml import Element, parse_xml

#: The time of each slot in seconds, or None if it is unaligned.
Slots: TypeAlias = dict[str, float | None]


class Eaf(TieredFormat):
    """ELAN's own format. An annotation in a reference tier has the time of the one that it refers to."""

    def read_tiers(self, request: Request) -> Sequence[Tier]:
        file = request.file
        root = parse_xml(file)
        if root.tag != "ANNOTATION_DOCUMENT":
            raise file.error("This XML is no ELAN document.", "Save it again from ELAN.", root.line)
        tiers = [(tier, tier.children("ANNOTATION/*")) for tier in root.children("TIER")]
        slots = _slots(file, root)
        for _, annotations in tiers:
            _share_out(slots, annotations)
        times = _filled(slots)
        by_id = {entry.get("ANNOTATION_ID", ""): entry for _, entries in tiers for entry in entries}
        ranks = _ranks(by_id)

        def placed(annotation: Element) -> tuple[tuple[float, list[int]], Cue]:
            aligned, path = _aligned_ancestor(file, annotation, by_id, ranks)
            start, end = (_time(file, aligned, f"TIME_SLOT_REF{n}", times) for n in (1, 2))
            return (start, path), Cue(start, end, one_line(annotation.all_text), annotation.line)

        return [
            Tier(
                tier.get("TIER_ID", ""),
                [cue for _, cue in sorted(map(placed, annotations), key=lambda entry: entry[0])],
                tier.get("PARTICIPANT", "").strip(),
                tier.get("LINGUISTIC_TYPE_REF", ""),
            )
            for tier, annotations in tiers
        ]


def _slots(file: TextFile, root: Element) -> Slots:
    slots: Slots = {}
    for slot in root.children("TIME_ORDER/TIME_SLOT"):
        written = slot.get("TIME_VALUE")
        value = None if written is None else seconds(written.strip())
        if written is not None and value is None:
            raise file.error(f"The time {quoted(written)} is no number.", "Give milliseconds.", slot.line)
        slots[slot.get("TIME_SLOT_ID", "")] = None if value is None else value / 1000
    return slots


def _share_out(slots: Slots, annotations: Sequence[Element]) -> None:
    """Give equal shares of their stretch to annotations that follow each other through unaligned slots."""
    following = {entry.get("TIME_SLOT_REF1", ""): entry.get("TIME_SLOT_REF2", "") for entry in annotations}
    for first in [slot for slot in following if slots.get(slot) is not None]:
        chain = [first, following.pop(first)]
        while slots.get(chain[-1]) is None and chain[-1] in following:
            chain.append(following.pop(chain[-1]))
        start, end = slots[first], slots.get(chain[-1])
        if start is not None and end is not None:
            for at, slot in enumerate(chain[1:-1], 1):
                slots[slot] = start + (end - start) * at / (len(chain) - 1)


def _filled(slots: Slots) -> dict[str, float]:
    """Every slot's time. ELAN lists slots in order, so those still unaligned lie between their neighbours."""
    values = list(slots.values())
    known = [(-1, 0.0), *((at, value) for at, value in enumerate(values) if value is not None)]
    known.append((len(values), max(value for _, value in known) + len(values) - known[-1][0]))
    times = [
        start + (end - start) * (at - first) / (last - first)
        for (first, start), (last, end) in pairwise(known)
        for at in range(first, last)
    ]
    return dict(zip(slots, times[1:], strict=True))


def _ranks(by_id: Mapping[str, Element]) -> dict[str, int]:
    """The place of each annotation among those that divide one parent, where it isn't the first."""
    following = {entry.get("PREVIOUS_ANNOTATION"): key for key, entry in by_id.items()}
    ranks = {}
    for key in [key for key, entry in by_id.items() if entry.get("PREVIOUS_ANNOTATION") is None]:
        rank, current = 0, key
        while current in following:
            rank, current = rank + 1, following.pop(current)
            ranks[current] = rank
    return ranks


def _aligned_ancestor(
    file: TextFile, annotation: Element, by_id: Mapping[str, Element], ranks: Mapping[str, int]
) -> tuple[Element, list[int]]:
    """The annotation that gives this one its time, and the ranks on the way down from it."""
    path: list[int] = []
    current = annotation
    while (parent := current.get("ANNOTATION_REF")) is not None:
        if parent not in by_id or len(path) > MAX_DEPTH:
            raise file.error(
                f"This annotation refers to {quoted(parent)}, which leads to none with a time.",
                "Remove it, or restore the annotation that it belongs to.",
                current.line,
            )
        path.append(ranks.get(current.get("ANNOTATION_ID", ""), 0))
        current = by_id[parent]
    return current, path[::-1]


def _time(file: TextFile, annotation: Element, attribute: str, times: Mapping[str, float]) -> float:
    if (slot := annotation.get(attribute, "")) not in times:
        raise file.error(
            f"This annotation has the time slot {quoted(slot)}, which the file doesn't list.",
            "Remove the annotation, or restore the slot.",
            annotation.line,
        )
    return times[slot]
