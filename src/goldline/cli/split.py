"""``goldline split``."""

from pathlib import Path
from typing import Any

import click

from goldline.cli import options
from goldline.cli.arguments import parse_column_source
from goldline.cli.options import FILE
from goldline.cli.output import check_destination, emit, output_options
from goldline.tasks import TASKS


@click.command("split")
@click.argument("files", type=FILE, nargs=-1, metavar="FILE...")
@click.option("-d", "--directory", type=FILE, required=True, metavar="DIR", help="Where the parts go.")
@click.option("--ratios", metavar="N,N,N", help="Of train, dev and test; or NAME=N,...  [default: 80,10,10]")
@click.option("--folds", type=int, metavar="K", help="Write K folds, each with a train and a test file.")
@click.option("--groups", metavar="FILE[:COLUMN]", help="Each item's document or speaker; or a column.")
@options.seed
@click.option("--manifest", type=FILE, metavar="FILE", help="Make an earlier split again.")
@click.option(
    "--task",
    type=click.Choice(list(TASKS)),
    metavar="TASK",
    help="The first file's task, where detection isn't enough.",
)
@options.reading
@output_options
def command(
    files: tuple[Path, ...],
    directory: Path,
    groups: str | None,
    format: str | None,
    output: Path | None,
    **settings: Any,
) -> None:
    """Make train, dev and test parts or folds, with a manifest.

    Rows are copied byte for byte. Labels are balanced, and groups and duplicates stay on one side.
    Several files are parallel, and split alike. Nothing is overwritten.

    \b
      goldline split reviews.csv -d data
      goldline split corpus.en corpus.sw -d data --groups documents.txt
      goldline split --manifest data/manifest.json -d again
    """
    from goldline.datasets.splits.split import split

    check_destination(output, format)
    report = split(files, directory, groups=groups and parse_column_source(groups), **settings)
    emit(report, format, output)
