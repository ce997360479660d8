"""The typed records behind every ``details`` mapping of a report, a module for each kind of report.

The records are ``TypedDict``s. At run time they are the plain dictionaries that users get, so building one
costs nothing, while mypy checks the code that writes them and the views that read them. Saved reports are
checked against them, and the JSON Schema is generated from them.

A writer annotates its dictionary, and hands over a copy::

    details: SplitDetails = {"seed": seed, ...}
    return Report(kind="split", details=dict(details))

A view asks for ``details_of(report, SplitDetails)``, and likewise for a system's or a score's.

A key that may be absent is ``NotRequired``. A number that may be undefined or infinite is ``float | None``.
msgspec checks the records, so a union holds at most one kind of mapping, one of list and one of string.
Strings that can hold text of the test set have the types below. ``--no-test-text`` finds them by type.
"""

from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from importlib import import_module
from typing import Annotated, Any, NamedTuple, NewType, NotRequired, TypeAlias, TypedDict, TypeVar, cast

from goldline.report import Report, Score, System

_T = TypeVar("_T")

#: Text that is quoted from the test set or from an output. A report without test text has '…' in its place.
Excerpt = NewType("Excerpt", str)
#: A label, tag or entity type. It is hidden where it seems to be a text that was read as a label.
#: It may also be the key of a mapping.
Label = NewType("Label", str)
#: A sentence of goldline's that may quote test text between single quotes. The quotation is removed.
Message = NewType("Message", str)
#: A part that exists to quote the test set, as in ``excerpts: NotRequired[Excerpts[Mistakes]]``.
#: A report without test text leaves out the whole key.
Excerpts: TypeAlias = Annotated[_T, "excerpts"]
#: A report inside another, as ``Report.to_dict`` gives it. It is checked and redacted as a report.
NestedReport: TypeAlias = Annotated[dict[str, Any], "report"]


class ReportDetails(TypedDict):
    """The base of every report-level record. ``test_text`` is false once the test text has been removed."""

    test_text: NotRequired[bool]


class NoDetails(TypedDict):
    """The record of a ``details`` mapping that holds nothing."""


class Records(NamedTuple):
    """The records of one kind of report, and what can't be said in types."""

    #: The records of ``Report.details``, of each ``System.details`` and of each ``Score.details``.
    report: type
    system: type = NoDetails
    score: type = NoDetails
    #: Checks a loaded report, whose types are known to be right, for whatever else its view relies on,
    #: such as names and lengths. It yields a phrase for each fault: "details.folds is empty".
    faults: Callable[[Report], Iterable[str]] = lambda _report: ()
    #: Each label that the report names, and about how many gold items have it. Redaction hides the labels
    #: that no gold item has, and those that occur once if most do.
    label_counts: Callable[[Report], Mapping[str, float]] = lambda _report: {}


#: Each kind of report, and where its ``Records`` are. A module is imported when its kind is first needed.
KINDS: Mapping[str, str] = {
    "agreement": "goldline.details.agreement:AGREEMENT",
    "ratings": "goldline.details.ratings:RATINGS",
    "campaign": "goldline.details.ratings:CAMPAIGN",
    "split": "goldline.details.datasets:SPLIT",
    "leaks": "goldline.details.leaks:LEAKS",
    "ledger": "goldline.details.datasets:LEDGER",
    "audit": "goldline.details.datasets:AUDIT",
    "zeroshot": "goldline.details.zeroshot:ZEROSHOT",
}


def records_of(kind: str) -> Records | None:
    """The records of a kind of report, or None if this release doesn't know the kind."""
    if kind not in KINDS:
        return None
    module, name = KINDS[kind].split(":")
    return cast(Records, getattr(import_module(module), name))


def missing_keys(path: str, present: Container[str], needed: Iterable[str]) -> Iterator[str]:
    """A fault for each needed key that the mapping at ``path`` lacks."""
    return (f"{path}.{key} is missing" for key in needed if key not in present)


def details_of(holder: Report | System | Score, _record: type[_T]) -> _T:
    """The holder's ``details``, typed as the given record. Nothing is checked or copied."""
    return cast(_T, holder.details)
