"""A campaign's answers as the long table that ``goldline ratings`` reads."""

import csv
import hashlib
import io
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations, product
from pathlib import Path

from goldline.files import check_output, spreadsheet_safe, write_file
from goldline.formats.ratings import COLUMNS, DEGRADED, LOSS, REPEAT, REQUIRED, TIE, WIN
from goldline.formats.tables.table import Table
from goldline.human.campaigns.model import FIRST, SECOND, TIE_ANSWER
from goldline.human.campaigns.store import Answer, DueTie, open_store
from goldline.overwrites import claim, guarded

_PREFERENCES = {FIRST: WIN, TIE_ANSWER: TIE, SECOND: LOSS}
_CHECKS = {None: "", "degraded": DEGRADED, "repeat": REPEAT}

_Row = dict[str, str]


def export_table(folder: Path) -> Table:
    """The ratings so far, as a table whose line numbers are those of the exported CSV file."""
    with open_store(folder) as store, store.snapshot():
        answers, ties = store.answers(), store.ties()
    return long_table(str(folder), answers, ties)


def export_csv(folder: Path) -> bytes:
    table = export_table(folder)
    return _csv(table.headers or (), table.columns)


@guarded()
def write_export(folder: Path, path: Path) -> int:
    """Write the CSV, and return its number of rows."""
    check_output(path)
    claim(path)
    table = export_table(folder)
    write_file(path, _csv(table.headers or (), table.columns))
    return len(table)


def long_table(name: str, answers: Iterable[Answer], ties: Iterable[DueTie] = ()) -> Table:
    """The rows of these answers and ties. An optional column that would be blank is left out."""
    rows = [row for answer in answers for row in _rows(answer)]
    rows += _tie_rows(ties)
    headers = [column for column in COLUMNS if column in REQUIRED or any(row.get(column) for row in rows)]
    columns = [[row.get(column, "") for row in rows] for column in headers]
    digest = hashlib.sha256(_csv(headers, columns)).hexdigest()
    return Table(name, headers, columns, range(2, len(rows) + 2), digest)


def _rows(answer: Answer) -> Iterator[_Row]:
    """A row for each system, or pair of systems, that produced the rated text. A check has one row."""
    outputs, score = answer.outputs, float(answer.value)
    if len(outputs) == 2:
        score = _PREFERENCES[answer.value]
        # Put the pair in a fixed order, whichever was shown first. An original precedes its degraded copy.
        if (outputs[0].id, outputs[0].degraded) > (outputs[1].id, outputs[1].degraded):
            outputs, score = outputs[::-1], WIN - score
    shared = {
        "item": answer.item,
        "rater": answer.judge,
        "score": f"{score:g}",
        "doc": answer.doc or "",
        "criterion": answer.criterion,
        "output": "v".join(str(output.id) for output in outputs),
        "check": _CHECKS[answer.check],
    }
    for names in product(*(output.systems[:1] if answer.check else output.systems for output in outputs)):
        yield shared | dict(zip(("system", "opponent"), names, strict=False))


def _tie_rows(ties: Iterable[DueTie]) -> Iterator[_Row]:
    """The rows of automatic ties. Nobody judged them, so they have no rater."""
    for tie in ties:
        shared = {"item": tie.item, "score": f"{TIE:g}", "doc": tie.doc or "", "criterion": "preference"}
        for system, opponent in combinations(tie.systems, 2):
            yield shared | {"system": system, "opponent": opponent}


def _csv(headers: Sequence[str], columns: Sequence[Sequence[str]]) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(headers)
    writer.writerows(zip(*(map(spreadsheet_safe, column) for column in columns), strict=True))
    return text.getvalue().encode("utf-8", "backslashreplace")
