"""``goldline ratings``."""

from pathlib import Path
from typing import Any

import click

from goldline.cli import options
from goldline.cli.output import plot_option, reporting
from goldline.report import Report


@click.command("ratings")
@click.argument("file", type=options.FILE)
@click.option("--lower-is-better", is_flag=True, help="The scores are penalties, as in MQM.")
@click.option(
    "--report",
    type=options.FILE,
    metavar="SCORE.json",
    help="Show how well this score report's metrics follow the people.",
)
@click.option("--drop-failing", is_flag=True, help="Leave out raters who fail the attention checks.")
@click.option("--fixed-raters", is_flag=True, help="Draw conclusions about these raters only, not others.")
@click.option("--language-pair", metavar="SRC-TGT", help="Which one to take from an Appraise export.")
@click.option("--input-format", metavar="NAME", help="The table's format, where detection isn't enough.")
@options.encoding
@options.correction_without_swaps
@options.resampling
@plot_option
@reporting
def command(file: Path, **settings: Any) -> Report:
    """Rank systems by human ratings.

    FILE is a table with the columns system, item, rater and score, the CSV that Appraise exports
    for WMT, or the folder of a `goldline rate` campaign.
    """
    from goldline.human.ratings.ratings import ratings

    return ratings(file, **settings)
