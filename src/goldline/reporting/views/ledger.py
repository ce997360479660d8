"""The report of ``goldline ledger``."""

from collections.abc import Iterator

from goldline.details import details_of
from goldline.details.datasets import LedgerDetails, LedgerTestSet
from goldline.errors import listing, plural
from goldline.report import Report
from goldline.reporting.blocks import Block, Cell, Heading, Paragraph, Table


def view(report: Report) -> Iterator[Block]:
    tests = details_of(report, LedgerDetails)["test_sets"]
    yield Heading(f"Ledger: {plural(report.counts['sealed'], 'sealed test set')}")
    if tests:
        rows: list[list[Cell]] = [
            [
                test["file"],
                test["hash"][:8],
                (test["sealed"] or "no")[:10],
                test["uses"],
                len(test["evaluations"]),
            ]
            for test in tests
        ]
        caption = "A use is an evaluation with outputs that weren't scored on this set before."
        yield Table(["Test set", "Hash", "Sealed", "Uses", "Evaluations"], rows, caption)
    else:
        yield Paragraph("Seal a test set with `goldline ledger seal FILE`; `goldline split` seals its own.")
    for test in tests:
        if test["evaluations"] or test["sent"]:
            yield from _history(test)
    yield Paragraph(f"Kept in {report.inputs[0].path}", tone="note")


def _history(test: LedgerTestSet) -> Iterator[Block]:
    yield Heading(test["file"])
    uses = [entry for entry in test["evaluations"] if entry["new"]]
    if uses:
        rows: list[list[Cell]] = [
            [number, _to_the_minute(use["time"]), use["command"], listing(use["new"], 4)]
            for number, use in enumerate(uses, 1)
        ]
        yield Table(["Use", "Time (UTC)", "Command", "New outputs"], rows)
    if test["sent"]:
        hosts = listing(dict.fromkeys(entry["host"] for entry in test["sent"]))
        yield Paragraph(
            f"Sent to {hosts}, first on {test['sent'][0]['time'][:10]}. "
            "Later models from there may have seen it."
        )


def _to_the_minute(timestamp: str) -> str:
    return timestamp[:16].replace("T", " ")
