"""A module for each kind of report, whose ``view(report)`` yields the blocks to show.

A view relies on the records in ``goldline.details``, and never looks at the name of the report's task.
"""

from importlib import import_module

from goldline.errors import InputError, quoted
from goldline.report import Report
from goldline.reporting.blocks import Block
from goldline.reporting.views import inputs

#: Each kind of report, and the module of its view. A module is imported when its kind is first shown.
VIEWS = {
    "score": "goldline.reporting.views.score",
    "agreement": "goldline.reporting.views.agreement",
    "ratings": "goldline.reporting.views.ratings",
    "campaign": "goldline.reporting.views.campaign",
    "perplexity": "goldline.reporting.views.perplexity",
    "split": "goldline.reporting.views.split",
    "crossval": "goldline.reporting.views.crossval",
    "leaks": "goldline.reporting.views.leaks",
    "ledger": "goldline.reporting.views.ledger",
    "audit": "goldline.reporting.views.audit",
    "zeroshot": "goldline.reporting.views.zeroshot",
    "experiment": "goldline.reporting.views.experiment",
    "plan": "goldline.reporting.views.plan",
}


def blocks_of(report: Report) -> list[Block]:
    """The blocks that show a report."""
    if report.kind not in VIEWS:
        raise InputError(
            f"This goldline can't show a report of kind {quoted(report.kind)}.", "Upgrade goldline."
        )
    blocks = [*import_module(VIEWS[report.kind]).view(report), *inputs.view(report)]
    if report.comparisons:
        from goldline.reporting.corrections import out_of_reach

        blocks[1:1] = out_of_reach(report)  # Under the title.
    return blocks
