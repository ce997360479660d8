"""A module for each kind of report, whose ``view(report)`` yields the blocks to show."""

from importlib import import_module

from goldline.errors import InputError, quoted
from goldline.report import Report
from goldline.reporting.blocks import Block

KINDS = (
    "score",
    "agreement",
    "ratings",
    "campaign",
    "perplexity",
    "split",
    "crossval",
    "leaks",
    "ledger",
    "audit",
    "zeroshot",
    "experiment",
)


def blocks_of(report: Report) -> list[Block]:
    if report.kind not in KINDS:
        raise InputError(
            f"This goldline can't show a report of kind {quoted(report.kind)}.", "Upgrade goldline."
        )
    return list(import_module(f"goldline.reporting.views.{report.kind}").view(report))
