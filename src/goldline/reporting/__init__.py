"""Reports in every format. This package sees only a ``Report``, and computes no result."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path

from goldline.errors import InputError, listing, unknown_choice
from goldline.files import check_output, write_file
from goldline.overwrites import claim, guarded, protect
from goldline.report import Report
from goldline.reporting.views import blocks_of

_SUFFIXES = {
    ".txt": "text",
    ".json": "json",
    ".md": "markdown",
    ".tex": "latex",
    ".csv": "csv",
    ".html": "html",
    ".htm": "html",
}
#: The modules here whose ``draw(report)`` gives a format.
_DRAWN_BY = {"markdown": "markdown", "latex": "latex", "csv": "csv", "html": "html"}


@guarded()
def render(
    report: Report | Path,
    format: str | None = None,
    *,
    output: Path | None = None,
    plot: Path | None = None,
    test_text: bool = True,
) -> str:
    """A report, or a saved one, as text, json, markdown, latex, csv or html.

    The result is returned, and also written to ``output``, whose suffix then gives the default
    format. ``plot`` gets the scale as a PDF, SVG or PNG figure. With ``test_text=False`` nothing of
    the test set is quoted.
    """
    from goldline.formats.reports import read_report
    from goldline.reporting import plot as plots
    from goldline.reporting.redaction import without_test_text

    saved = [] if isinstance(report, Report) else [report]
    report = read_report(report)
    targets = [path for path in (output, plot) if path is not None]
    for path in targets:
        if not isinstance(path, Path):
            raise InputError(f"A {type(path).__name__} isn't a path to write to.", "Pass a pathlib.Path.")
        check_output(path)
    protect(*(Path(entry.path) for entry in report.inputs))
    claim(*targets)
    with damage_explained(*saved):
        report = report if test_text else without_test_text(report)
        text = render_as(report, format_for(output, format))
        if plot is not None:
            write_file(plot, plots.plot(report, plots.plot_format(plot)))
    if output is not None:
        write_file(output, text)
    return text


def render_as(report: Report, format: str) -> str:
    if format == "json":
        return json.dumps(report.to_dict(), ensure_ascii=False, indent=1, allow_nan=False) + "\n"
    if format == "text":
        return render_for_terminal(report, width=80, colour=False, encoding="utf-8")
    if format not in _DRAWN_BY:
        raise unknown_choice("format", str(format), sorted(set(_SUFFIXES.values())))
    text: str = import_module(f"goldline.reporting.{_DRAWN_BY[format]}").draw(report)
    return text


def render_for_terminal(report: Report, *, width: int, colour: bool, encoding: str) -> str:
    from goldline.reporting.terminal import draw

    return draw(blocks_of(report), width=width, colour=colour, encoding=encoding)


def notebook_html(report: Report) -> str:
    from goldline.reporting.html import draw

    return draw(report, fragment=True)


@contextmanager
def damage_explained(path: Path | None = None) -> Iterator[None]:
    """Reading checks a report's records but not its ``details``, whose faults show only when drawn."""
    try:
        yield
    except InputError:
        raise
    except (
        LookupError,
        TypeError,
        ValueError,
        AttributeError,
        ArithmeticError,
        RuntimeError,
        StopIteration,
    ) as error:
        what = f"it lacks {error}" if isinstance(error, KeyError) else "its parts don't fit together"
        raise InputError(
            f"The report is damaged: {what}.",
            "Restore it, or run the command that wrote it again.",
            file=None if path is None else str(path),
        ) from error


def format_for(path: Path | None, format: str | None) -> str:
    """The format asked for, or else the one that the file's suffix names."""
    if format is not None or path is None:
        return format or "text"
    if path.suffix and path.suffix.lower() not in _SUFFIXES:
        raise InputError(
            f"The suffix {path.suffix} names no format.",
            f"Use one of {listing(_SUFFIXES, 10)}, or add --format.",
            file=str(path),
        )
    return _SUFFIXES.get(path.suffix.lower(), "text")
