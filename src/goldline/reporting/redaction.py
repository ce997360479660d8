"""A report without the test set's text, so that publishing it leaks nothing.

Text quoted on purpose lives under keys named ``excerpts``. It can also get in by accident: as
the example in a warning, or as a "label" where a system wrote a sentence in place of one.
"""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from goldline.errors import quoted
from goldline.report import Report

# From the first opening quote to the last closing one, since the text between may hold quotes too.
_QUOTATION = re.compile(r"(?<!\w)'.*'(?!\w)", re.DOTALL)
_LEFT_OUT = "'…'"
#: The keys in ``details`` whose values are sentences, and those whose own keys are users' names.
_SENTENCES, _BY_NAME = ("cause", "message", "reason"), ("scores", "worst", "item_scores")


def without_test_text(report: Report) -> Report:
    if report.details.get("test_text") is False:
        return report
    redactor = _Redactor(report)
    systems = tuple(
        replace(
            system,
            verdict=system.verdict and replace(system.verdict, text=redactor.sentence(system.verdict.text)),
            definition=system.definition and redactor.sentence(system.definition),
            details=redactor.details(system.details),
            scores={key: replace(s, details=redactor.details(s.details)) for key, s in system.scores.items()},
        )
        for system in report.systems
    )
    return replace(
        report,
        systems=systems,
        warnings=tuple(
            replace(notice, message=redactor.sentence(notice.message)) for notice in report.warnings
        ),
        details=redactor.details(report.details) | {"test_text": False},
    )


class _Redactor:
    def __init__(self, report: Report) -> None:
        uses = _label_uses(report)
        # Real labels repeat. Where most don't, they are texts; nor is an answer that is never right a label.
        texts = 2 * sum(0 < count <= 1 for count in uses.values()) > sum(count > 0 for count in uses.values())
        names = {*report.metrics, *(system.name for system in report.systems), report.details.get("noun")}
        hidden = [
            label
            for label, count in uses.items()
            if (count == 0 or (texts and count <= 1))
            and label
            and label not in names
            and not _is_number(label)
        ]
        self.aliases = {label: f"(label {at})" for at, label in enumerate(hidden, 1)}
        self.harmless = {quoted(name) for name in (*uses, *names) if name and name not in self.aliases}

    def sentence(self, text: str) -> str:
        """The sentence without what it quotes, unless that is a gold label or a system's name."""
        masked = re.sub(
            r"(?<!\w)'[^']*'(?!\w)",
            lambda found: "_" * len(found[0]) if found[0] in self.harmless else found[0],
            text,
        )
        found = _QUOTATION.search(masked)
        return text if found is None else text[: found.start()] + _LEFT_OUT + text[found.end() :]

    def details(self, value: Any, key: str = "") -> Any:
        if isinstance(value, Mapping):
            if value.get("format") == "goldline-report":
                return without_test_text(Report.from_dict(value)).to_dict()
            if key == "parts":  # A split counts each label in each part.
                return {self.aliases.get(label, label): counts for label, counts in value.items()}
            named = key in _BY_NAME
            return {k: self.details(v, k) for k, v in value.items() if named or k != "excerpts"}
        if isinstance(value, list | tuple):
            return [self.details(entry, key) for entry in value]
        if isinstance(value, str):
            return self.sentence(value) if key in _SENTENCES else self.aliases.get(value, value)
        return value


def _label_uses(report: Report) -> dict[str, float]:
    """Each label that the report names, and about how many gold items have it."""
    if report.kind == "split":
        return {
            label: sum(counts)
            for label, counts in (report.details["labels"] or {"parts": {}})["parts"].items()
        }
    if report.kind == "agreement":
        people = max(1, report.counts["annotators"])
        uses = {label: 1.0 for row in report.details.get("confusions", ()) for label in row["labels"]}
        return uses | {row["label"]: row["ratings"] / people for row in report.details.get("labels", ())}
    return {
        row["label"]: row["gold"]
        for system in report.systems
        for key in ("labels", "tags", "types")
        for row in system.details.get(key, ())
    }


def _is_number(label: str) -> bool:
    return re.fullmatch(r"[+-]?\d+([.,]\d+)?", label) is not None
