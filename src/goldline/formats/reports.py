"""Reads a report that was saved as JSON."""

import json
import math
from pathlib import Path

from goldline.data import as_path
from goldline.errors import InputError
from goldline.formats.text_file import open_file
from goldline.report import Report


def read_report(given: Path | Report) -> Report:
    """The report in a file, checked against its records. A report in memory is returned as it is."""
    if isinstance(given, Report):
        return given
    if (path := as_path(given)) is None:
        raise InputError(f"A {type(given).__name__} isn't a report.", "Pass a Report, or a pathlib.Path.")
    source = open_file(path)
    try:
        data = json.loads(source.text, parse_float=_finite, parse_constant=_finite)
    except (ValueError, RecursionError) as error:
        raise source.error(
            "This isn't a JSON report.", "Save one with -o report.json.", getattr(error, "lineno", None)
        ) from None
    try:
        return Report.from_dict(data)
    except InputError as error:
        raise source.error(error.cause, error.cure) from None


def _finite(text: str) -> float:
    if not math.isfinite(value := float(text)):
        raise ValueError(text)
    return value
