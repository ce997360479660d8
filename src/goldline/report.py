"""The result of every command: frozen records, and their versioned JSON form.

``report.schema.json`` describes that form. What only one kind of report or one task has goes in
a ``details`` mapping of plain JSON values.
"""

import dataclasses
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import field
from typing import Any, Literal, Self, TypeAlias, TypeVar

from goldline.errors import InputError, unknown_choice
from goldline.frozen import frozen
from goldline.version import VERSION

FORMAT = "goldline-report"
FORMAT_VERSION = 1
#: On fewer units, a few long ones make the paired bootstrap reject too often, so swapping must agree.
BOOTSTRAP_ALONE = 500

Json: TypeAlias = dict[str, Any]
Role: TypeAlias = Literal["system", "baseline", "previous-best", "oracle", "human"]
_T = TypeVar("_T")


@frozen
class Notice:
    """A warning: a stable code for programs, and a message for people."""

    code: str
    message: str


class Notices:
    """Collects the warnings of one run, in order and without repeats."""

    def __init__(self) -> None:
        self._seen: dict[Notice, None] = {}

    def add(self, code: str, message: str) -> None:
        self._seen[Notice(code, message)] = None

    def __iter__(self) -> Iterator[Notice]:
        return iter(self._seen)


@frozen
class Score:
    """A value with its interval. None is undefined or withheld, and a warning says why.

    ``runs`` and ``spread`` are the single values behind a mean over runs or folds, and their
    sample standard deviation. ``rank`` is the best and worst rank that the tests leave open.
    """

    value: float | None
    low: float | None = None
    high: float | None = None
    rank: tuple[int, int] | None = None
    runs: tuple[float | None, ...] = ()
    spread: float | None = None
    details: Json = field(default_factory=dict)


@frozen
class Comparison:
    """``difference`` is a minus b. ``detectable`` is the true gap found with 80% power."""

    a: str
    b: str
    metric: str
    difference: float | None
    low: float | None
    high: float | None
    p: float | None
    p_adjusted: float | None
    significant: bool
    detectable: float | None = None


@frozen
class Verdict:
    """``tests`` are the ones behind it, against the baseline and others; each stands on its own."""

    code: str
    text: str
    tests: tuple[Comparison, ...] = ()


@frozen
class System:
    """A row of the scale: one of the user's systems, or a baseline or ceiling."""

    name: str
    role: Role
    scores: Mapping[str, Score]
    verdict: Verdict | None = None
    definition: str | None = None
    details: Json = field(default_factory=dict)


@frozen
class MetricInfo:
    """``title`` is the name as papers print it; ``sacrebleu`` the equal setting there, if any."""

    signature: str
    higher_is_better: bool
    title: str = ""
    sacrebleu: str | None = None
    interval: str | None = None
    detectable: float | None = None


@frozen
class Unit:
    """What was resampled: 'item' or 'group', how many, and what to call one in a sentence."""

    name: str
    count: int
    noun: str = "item"


@frozen
class Method:
    confidence: float
    resamples: int
    seed: int
    test: str | None = None
    correction: str | None = None


@frozen
class Input:
    """A file that was read. ``role`` is what it served as, such as 'gold' or 'system'."""

    role: str
    path: str
    sha256: str | None = None


@frozen
class Report:
    """Everything that one command found. The first of ``metrics`` is the primary one."""

    kind: str
    task: str | None = None
    items: int = 0
    unit: Unit | None = None
    metrics: Mapping[str, MetricInfo] = field(default_factory=dict)
    systems: tuple[System, ...] = ()
    comparisons: tuple[Comparison, ...] = ()
    scores: Mapping[str, Score] = field(default_factory=dict)
    counts: Mapping[str, int] = field(default_factory=dict)
    warnings: tuple[Notice, ...] = ()
    method: Method | None = None
    inputs: tuple[Input, ...] = ()
    details: Json = field(default_factory=dict)
    goldline: str = VERSION

    def system(self, name: str) -> System:
        """The row with this name."""
        for system in self.systems:
            if system.name == name:
                return system
        raise unknown_choice("system", name, [system.name for system in self.systems])

    def to_dict(self) -> Json:
        """The JSON form. Values are unrounded; infinity and NaN become None."""
        data: Json = {"format": FORMAT, "version": FORMAT_VERSION, **to_json(self)}
        data["metric_order"] = list(self.metrics)  # JSON's objects have no order, and tools sort them.
        if self.kind == "campaign" and "judges" in self.details:  # Programs look for the links here.
            data["judges"] = data["details"]["judges"]
        return data

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        """Read what ``to_dict`` of this or any earlier release wrote."""
        from goldline.records import restore

        if not isinstance(data, Mapping) or data.get("format") != FORMAT:
            raise InputError("This isn't a goldline report.", "Save one with -o report.json.")
        version = data.get("version")
        if isinstance(version, int) and version > FORMAT_VERSION:
            raise InputError(
                f"This report has format version {version}, and goldline {VERSION} reads "
                f"versions up to {FORMAT_VERSION}.",
                "Upgrade goldline to open it.",
            )
        if version != FORMAT_VERSION:
            raise InputError(f"The report's version is {version!r}.", "Save the report again.")
        report = restore(cls, data, "report")
        order = restore(
            tuple[str, ...], data.get("metric_order", list(report.metrics)), "report.metric_order"
        )
        return dataclasses.replace(
            report,
            metrics=_in_order(report.metrics, order),
            scores=_in_order(report.scores, order),
            systems=tuple(
                dataclasses.replace(row, scores=_in_order(row.scores, order)) for row in report.systems
            ),
        )

    def __str__(self) -> str:
        from goldline.reporting import render_as

        return render_as(self, "text")

    def _repr_pretty_(self, printer: Any, _cycle: bool) -> None:
        printer.text(str(self))

    def _repr_html_(self) -> str:
        from goldline.reporting import notebook_html

        return notebook_html(self)


def _in_order(entries: Mapping[str, _T], order: Sequence[str]) -> dict[str, _T]:
    return {**{name: entries[name] for name in order if name in entries}, **entries}


def to_json(value: Any) -> Any:
    """Records, mappings, sequences and NumPy values as plain JSON values."""
    if value is None or type(value) in (str, int, bool):
        return value
    if isinstance(value, float):
        return finite(value)
    if isinstance(value, Mapping):
        return {str(key): to_json(entry) for key, entry in value.items()}
    if isinstance(value, list | tuple):
        return [to_json(entry) for entry in value]
    if dataclasses.is_dataclass(value):
        return {entry.name: to_json(getattr(value, entry.name)) for entry in dataclasses.fields(value)}
    return to_json(value.tolist())


def finite(value: float | None) -> float | None:
    """The value as a Python float, or None if it is infinite or NaN."""
    return float(value) if value is not None and math.isfinite(value) else None
