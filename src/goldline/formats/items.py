"""What every reader returns, and how one file's items are paired with the gold data's."""

from collections.abc import Mapping, Sequence
from dataclasses import field
from typing import Any, Generic, Literal, TypeAlias, TypeVar

from goldline.errors import InputError, listing, place, plural, quoted
from goldline.frozen import frozen
from goldline.report import Notices

T_co = TypeVar("T_co", covariant=True)

#: What an item's answer is: a label, a tag for each token, spans of tokens, or a text.
ItemKind: TypeAlias = Literal["labels", "tags", "spans", "texts"]
#: The first and the last line that an item fills in its file.
Extent: TypeAlias = tuple[int, int]


@frozen
class Items(Generic[T_co]):
    """The items of one file, or of one sequence in memory (``lines`` is then None).

    ``values`` is what gets scored, and ``texts`` the input text where the file has it.
    ``columns`` holds further fields that ``--groups`` and ``--slice`` can name, and ``groups``
    the documents that the format itself marks. All run parallel to ``values``.
    """

    name: str
    values: Sequence[T_co]
    lines: Sequence[int] | None = None
    ids: Sequence[str] | None = None
    texts: Sequence[str] | None = None
    columns: Mapping[str, Sequence[str]] = field(default_factory=dict)
    groups: Sequence[str] | None = None
    sha256: str | None = None

    def __len__(self) -> int:
        return len(self.values)

    def place(self, index: int) -> str:
        """Where an item stands: 'gold.txt, line 7', or 'gold[6]' in memory."""
        return f"{self.name}[{index}]" if self.lines is None else place(self.name, int(self.lines[index]))

    def error(self, index: int, cause: str, cure: str) -> InputError:
        if self.lines is None:
            return InputError(cause, cure, file=self.place(index))
        return InputError(cause, cure, file=self.name, line=int(self.lines[index]))


def on_one_line(text: str) -> str:
    """The text as a corpus row holds it: a vertical tab for each line feed, and no NUL."""
    return text.replace("\n", "\v").replace("\0", " ")


def positions(items: Items[Any]) -> dict[str, int]:
    """Each id's index. A repeated id is refused."""
    ids = items.ids or ()
    index = dict(zip(ids, range(len(ids)), strict=True))
    if len(index) < len(ids):
        first: dict[str, int] = {}
        for at, item_id in enumerate(ids):
            if first.setdefault(item_id, at) != at:
                raise items.error(
                    at,
                    f"The id {quoted(item_id)} appears again, after {items.place(first[item_id])}.",
                    "Keep one line for each id.",
                )
    return index


def pair(
    gold: Items[Any],
    other: Items[Any],
    notices: Notices,
    *,
    allow_missing: bool = False,
    cure: str = "",
    whose: str = "gold",
) -> Sequence[int]:
    """For each gold item, the index of its partner in ``other``; -1 where ``allow_missing``.

    Items pair by id when both sides have ids, and by position otherwise. ``cure`` replaces the
    advice for gold ids that have no partner, and ``whose`` is what messages call ``gold``.
    """
    if gold.ids is None or other.ids is None:
        check_same_length(gold, other)
        return range(len(gold))
    wanted = positions(gold)
    if list(gold.ids) == list(other.ids):
        return range(len(gold))
    found = positions(other)
    order = [found.get(item_id, -1) for item_id in gold.ids]
    if -1 in order:
        _pair_ignoring_case(gold, other, order, notices, whose)
    absent = [at for at, partner in enumerate(order) if partner < 0]
    if absent:
        ids = listing(quoted(gold.ids[at]) for at in absent)
        if not allow_missing or len(absent) == len(wanted):
            raise InputError(
                f"Nothing here has {plural(len(absent), f'{whose} id')}: {ids} "
                f"(the first is at {gold.place(absent[0])}).",
                cure if cure and len(absent) < len(wanted) else f"Give every {whose} id a line.",
                file=other.name,
            )
        notices.add(
            "ids-differ", f"{other.name} lacks {plural(len(absent), f'{whose} id')}, counted as empty: {ids}."
        )
    used = set(order)
    if extra := [item_id for at, item_id in enumerate(other.ids) if at not in used]:
        notices.add(
            "ids-differ",
            f"{other.name} has {plural(len(extra), 'id')} that the {whose} data lacks, left out: "
            f"{listing(map(quoted, extra), 3)}.",
        )
    return order


def check_same_length(gold: Items[Any], other: Items[Any]) -> None:
    if len(gold) != len(other):
        longer = max(gold, other, key=len)
        raise InputError(
            f"{gold.name} has {plural(len(gold), 'item')} but {other.name} has {len(other):,}; "
            f"nothing pairs with {longer.place(min(len(gold), len(other)))}.",
            "Without ids, items pair by position: look for a missing, extra or blank line.",
        )


def _pair_ignoring_case(
    gold: Items[Any], other: Items[Any], order: list[int], notices: Notices, whose: str
) -> None:
    """Fill gaps in ``order`` where one free id on each side differs only in case, as sclite does."""
    used = set(order)
    free: dict[str, list[int]] = {}
    for at, item_id in enumerate(other.ids or ()):
        if at not in used:
            free.setdefault(item_id.lower(), []).append(at)
    open_items: dict[str, list[int]] = {}
    for at, item_id in enumerate(gold.ids or ()):
        if order[at] < 0:
            open_items.setdefault(item_id.lower(), []).append(at)
    paired = [key for key, ats in open_items.items() if len(ats) == len(free.get(key, ())) == 1]
    for key in paired:
        order[open_items[key][0]] = free[key][0]
    if paired:
        notices.add(
            "ids-differ",
            f"{other.name}: {plural(len(paired), 'id')} paired with the {whose} data's only when "
            f"case is ignored: {listing(map(quoted, paired), 3)}.",
        )
