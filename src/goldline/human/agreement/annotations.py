"""Who gave which label to which item: as it was read, and as integer codes."""

from collections.abc import Callable, Sequence
from dataclasses import field
from typing import TypeAlias

import numpy as np

from goldline.counts import Floats, Ints
from goldline.errors import InputError, listing, plural, quoted, unknown_choice
from goldline.formats.items import ItemKind
from goldline.formats.numerals import is_number, parse_numbers
from goldline.formats.ratings import warn_of_look_alikes
from goldline.formats.text_file import ReadOptions
from goldline.formats.tokens.tagged import Sentences
from goldline.frozen import frozen
from goldline.report import Input, Notices
from goldline.stats.agreement import Codings, distinct
from goldline.text.labels import Coded, canonical_label

# Who gave which label to which item, whatever shape the files had.


class OneAnnotatorError(InputError):
    """The data holds the labels of one annotator only."""


@frozen
class Layout:
    """What the user said about the files, where detection isn't enough.

    With a ``separator``, an annotator's file gives each item a set of labels.
    """

    reading: ReadOptions = field(default_factory=ReadOptions)
    rater_column: str | None = None
    annotators: Sequence[str] = ()
    kind: ItemKind | None = None
    separator: str | None = None


@frozen
class Column:
    """Entry i is the label that ``raters[i]`` gave to item ``items[i]``; a blank is no rating."""

    items: Ints
    raters: Coded
    labels: Coded
    error: Callable[[int, str, str], InputError]


@frozen
class Annotations:
    """``ids`` and ``texts`` have an entry an item, if the files give them.

    With ``sentences`` an item is a token, and the ``layers`` of those are the annotators' tags.
    ``ignored`` names a table's columns that weren't taken for annotators, ids or texts.
    """

    columns: Sequence[Column]
    size: int
    ids: Sequence[str] | None = None
    texts: Sequence[str] | None = None
    sentences: Sentences | None = None
    inputs: Sequence[Input] = ()
    ignored: Sequence[str] = ()
    #: Whether the reader has kept only the annotators asked for.
    selected: bool = False


def by_one(name: str, size: int) -> Coded:
    """The raters of a column that one annotator filled."""
    return Coded([name], np.zeros(size, dtype=np.int32))


# Annotations as numbers: missing and repeated ratings, and the order of the labels.

#: Makes the refusal for a label, at the first place where it stands.
Refusal: TypeAlias = Callable[[str, str, str], InputError]

_NOT_AVAILABLE = frozenset({"na", "n/a", "#n/a", "nan", "null"})
_FEW_LABELS = 11


@frozen
class LabelScale:
    """``order`` lists the labels from lowest to highest; ``blank`` those that mean no rating."""

    level: str = "nominal"
    order: Sequence[str] = ()
    blank: Sequence[str] = ()


@frozen
class Study:
    """``annotators`` and ``labels`` name the numbers in ``data``."""

    source: Annotations
    data: Codings
    annotators: Sequence[str]
    labels: Sequence[str]
    repeats: int


def code(source: Annotations, scale: LabelScale, only: Sequence[str], notices: Notices) -> Study:
    """``only`` keeps just these annotators, if any are named."""
    people: dict[str, int] = {}
    written: dict[str, int] = {}
    items = np.concatenate([column.items for column in source.columns])
    raters = np.concatenate([column.raters.codes_in(people) for column in source.columns], dtype=np.int64)
    labels = np.concatenate([column.labels.codes_in(written) for column in source.columns], dtype=np.int64)
    numbers = _numbers(list(written), scale, _refusal(source), notices)
    kept = ~np.isnan(numbers)[labels]
    if only:
        kept &= np.isin(raters, [_rater(name, people) for name in only])
    items, raters, labels = items[kept], raters[kept], labels[kept]
    present, raters = distinct(raters)
    values, firsts, codes = np.unique(numbers, return_index=True, return_inverse=True)
    data = Codings.of(items, raters, codes[labels], values, source.size)
    names, spellings = list(people), list(written)
    study = Study(
        source,
        data,
        [names[at] for at in present.tolist()],
        [spellings[at] for at in firsts[np.searchsorted(values, data.values)].tolist()],
        len(items) - len(data.items),
    )
    if study.repeats:
        _report_repeats(study, items * len(present) + raters, values[codes[labels]], notices)
    if idle := [
        name for name in only or names if name and name in people and name not in set(study.annotators)
    ]:
        notices.add("missing-ratings", f"Left out for having no ratings: {listing(idle)}.")
    return study


def _rater(name: str, people: dict[str, int]) -> int:
    if (found := people.get(name, people.get(canonical_label(name)))) is None:
        raise unknown_choice("annotator", name, [person for person in people if person])
    return found


def _refusal(source: Annotations) -> Refusal:
    def refuse(label: str, cause: str, cure: str) -> InputError:
        column = next(column for column in source.columns if label in column.labels.names)
        return column.error(column.labels.index(label), cause, cure)

    return refuse


def _numbers(names: list[str], scale: LabelScale, refuse: Refusal, notices: Notices) -> Floats:
    """Each label's value, NaN where it is no rating. Nominal labels are numbered as they sort."""
    blank = {"", *map(canonical_label, scale.blank)}
    given = [name for name in names if name not in blank]
    unavailable = [name for name in given if name.casefold() in _NOT_AVAILABLE and name not in scale.order]
    rest = [name for name in given if name not in unavailable]
    numeric = bool(rest) and all(map(is_number, rest))
    if unavailable and (numeric or scale.order):
        notices.add("missing-ratings", f"{listing(map(quoted, unavailable))} is read as a missing rating.")
        given = rest
    elif unavailable:
        notices.add(
            "unknown-label",
            f"{quoted(unavailable[0])} counts as a label. If it means no rating, "
            f"add --blank {unavailable[0]}.",
        )
    found: Sequence[float | None]
    if scale.order:
        found = _places(given, scale.order, refuse)
    elif scale.level == "nominal":
        given.sort(key=_natural)
        found = range(len(given))
    else:
        found = _parsed(given, scale.level, refuse)
    values = dict(zip(given, found, strict=True))
    return np.array([values.get(name) for name in names], dtype=np.float64)


def _natural(label: str) -> tuple[int, float, str]:
    whole = label.removeprefix("-").isdecimal() and len(label) < 100
    return (0, int(label), label) if whole else (1, 0, label)


def _places(names: Sequence[str], order: Sequence[str], refuse: Refusal) -> list[float]:
    places = {label: float(at) for at, label in enumerate(order, 1)}
    if len(places) < len(order):
        raise InputError("--order names a label twice.", "List each once, from lowest to highest.")
    for name in names:
        if name not in places:
            raise refuse(name, f"The label {quoted(name)} isn't in --order.", "Add it there, or to --blank.")
    return [places[name] for name in names]


def _parsed(names: Sequence[str], level: str, refuse: Refusal) -> list[float | None]:
    def unreadable(at: int, cause: str, cure: str) -> InputError:
        if not is_number(names[at]):
            cure = "List the labels from lowest to highest with --order, or name non-answers with --blank."
        return refuse(names[at], cause, cure)

    numbers = parse_numbers(names, unreadable)
    for at, number in enumerate(numbers):
        if number is None:
            raise unreadable(at, f"{quoted(names[at])} isn't a number.", "")
        if level == "ratio" and number < 0:
            raise unreadable(
                at, f"A ratio scale has no negative values such as {names[at]}.", "Use --level interval."
            )
    return numbers


def _report_repeats(study: Study, keys: Ints, values: Floats, notices: Notices) -> None:
    _, firsts, same = np.unique(keys, return_index=True, return_inverse=True)
    changed = int((values != values[firsts][same]).sum())
    doubt = " If different items share an id, give each its own." if 4 * study.repeats > len(keys) else ""
    notices.add(
        "repeated-ratings",
        f"An annotator rated the same item again in {plural(study.repeats, 'rating')}, {changed:,} of them "
        f"with another label. Only the first rating counts.{doubt}",
    )


def check_overlap(study: Study) -> None:
    if len(study.annotators) < 2:
        raise InputError(
            f"The ratings are by {plural(len(study.annotators), 'annotator')}.",
            "Agreement takes two or more.",
        )
    if study.data.per_item.max() < 2:
        raise InputError(
            "No item was rated by two annotators.",
            "Check that they use the same ids, or name the items' column with --id-column.",
        )


def check_labels(study: Study, level: str, notices: Notices) -> None:
    """Warn of names that are probably one, and of labels that are probably no unrelated categories."""
    warn_of_look_alikes(study.annotators, "annotators", notices)
    if level != "nominal":
        return
    warn_of_look_alikes(study.labels, "labels", notices)
    _warn_of_digits(study.labels, notices)
    numeric = all(map(is_number, study.labels))
    if numeric and len(study.labels) > _FEW_LABELS:
        notices.add(
            "many-labels",
            f"The {len(study.labels):,} labels are numbers, and count as unrelated categories. "
            "If they lie on a scale, add --level interval or --level ordinal.",
        )
    elif len(study.labels) > max(_FEW_LABELS, study.data.size // 2):
        notices.add(
            "many-labels",
            f"There are {len(study.labels):,} different labels for {plural(study.data.size, 'item')}. "
            "If they are tagged sentences or texts, name their task with --task.",
        )


def _warn_of_digits(labels: Sequence[str], notices: Notices) -> None:
    """Annotators' keyboards may write one number in the digits of different scripts."""
    spellings: dict[tuple[int, ...], list[str]] = {}
    for label in filter(str.isdecimal, labels):
        spellings.setdefault(tuple(map(int, label)), []).append(label)
    if twins := [" and ".join(map(quoted, group)) for group in spellings.values() if len(group) > 1]:
        notices.add(
            "unknown-label",
            f"These labels count as different, though they are one number in different digits: "
            f"{listing(twins, 3)}. Write them alike, or on a scale add --level ordinal.",
        )
