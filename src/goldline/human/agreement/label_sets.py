"""Annotations that are sets of labels. Two sets agree if they have the same members, in any order."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain

from goldline.errors import quoted
from goldline.formats.label_cells import list_entries
from goldline.formats.numerals import is_number
from goldline.human.agreement.annotations import Annotations
from goldline.report import Notices
from goldline.text.labels import Coded, is_indicator_row, members, set_name

#: The name of the set without labels, which is an answer where a blank is none.
EMPTY_SET = "[]"
_SEPARATOR = re.compile("[,;|]")


def with_sets_unordered(annotations: Annotations, notices: Notices) -> Annotations:
    """The annotations with one name for each set, whether it is a list or has separators between labels."""
    written = list(dict.fromkeys(name for column in annotations.columns for name in column.labels.names))
    names = {
        name: found
        for name in written
        if name.startswith(("[", "{", "c(")) and (found := _listed(name)) is not None
    }
    if _are_ordered(names) and not any(name and name not in names and name[0] != "[" for name in written):
        names = {}
    names |= _separated([name for name in written if name not in names and name[:1] != "["], notices)
    if not names:
        return annotations
    columns = [
        replace(c, labels=Coded.merging([names.get(name, name) for name in c.labels.names], c.labels.codes))
        for c in annotations.columns
    ]
    return replace(annotations, columns=columns)


def shown(name: str) -> str:
    """A label, or a set of labels as ``score --multi-label`` reads it."""
    return ",".join(members(name))


def _are_ordered(sets: Mapping[str, str]) -> bool:
    """Whether the lists all have the same members, as rankings and one-hot pairs do."""
    return len(distinct := set(sets.values())) == 1 and len(members(distinct.pop())) > 1


def _listed(cell: str) -> str | None:
    entries = list_entries(cell, several=True)
    if entries is None or is_indicator_row(entries) or any(isinstance(e, list | dict) for e in entries):
        return None
    return set_name(entries) or EMPTY_SET


def _separated(labels: Sequence[str], notices: Notices) -> dict[str, str]:
    """One spelling for labels such as 'a;b' and 'b;a', unless they may be rankings or numbers."""
    groups: dict[tuple[str, ...], list[str]] = {}
    joined = list(filter(_SEPARATOR.search, labels))
    for label in joined:
        groups.setdefault(tuple(sorted(map(str.strip, _SEPARATOR.split(label)))), []).append(label)
    alike = [group for group in groups.values() if len(group) > 1 and not all(map(is_number, group))]
    if not alike:
        return {}
    example = " and ".join(map(quoted, alike[0][:2]))
    if len(set(map(len, groups))) < 2 and not set(labels).intersection(filter(None, chain(*groups))):
        notices.add(
            "unknown-label",
            f"{example} count as different, since they may be rankings. If they are sets, write each in "
            "the same order, or as a JSON list.",
        )
        return {}
    notices.add("unknown-label", f"{example} count as the same set of labels, whose order doesn't matter.")
    return {label: min(group) for group in alike for label in group}
