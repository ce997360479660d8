"""The columns in which spaCy and Prodigy leave their labels, whatever the usual headers say."""

from goldline.formats.annotation.records import warn_unaccepted
from goldline.formats.columns import PREDICTION_NAMES, SURE_LABEL_NAMES
from goldline.formats.items import Side
from goldline.formats.tables.table import Table
from goldline.report import Notices

_ANSWERS = {"accept", "reject", "ignore"}


def tool_column(table: Table, side: Side) -> int | None:
    """spaCy's ``cats``, or Prodigy's ``accept`` or ``answer``, if that holds the labels."""
    if table.headers is None:
        return 1 if table.width == 2 and '"cats": {' in table.columns[1][0] else None
    if side == "output" and table.find(PREDICTION_NAMES):
        return None
    labelled = table.find(SURE_LABEL_NAMES)
    if (cats := table.find({"cats"})) and not labelled and table.columns[cats[0]][0].startswith("{"):
        return cats[0]
    if (answer := _answer_column(table)) is None:
        return None
    if chosen := table.find({"accept"}):
        return None if labelled else chosen[0]
    # With a rejection among the answers, the label is the question that the annotator was asked.
    return answer if labelled and "reject" in table.columns[answer] else None


def _answer_column(table: Table) -> int | None:
    return next((at for at in table.find({"answer"}) if set(table.columns[at]) <= _ANSWERS), None)


def check_answers(table: Table, label: int, side: Side, notices: Notices, *, named: bool) -> None:
    """Say that Prodigy's decisions were scored in place of its labels, and warn of ignored gold items."""
    if (answer := _answer_column(table)) is None:
        return
    if label == answer and not named and (labelled := table.find(SURE_LABEL_NAMES)):
        notices.add(
            "ambiguous-format",
            f"In {table.name}, 'answer' says whether the column {table.title(labelled[0])} was accepted, so "
            "'answer' was scored. Choose a column with --column.",
        )
    if side != "output" and (label == answer or label in table.find({"accept", *SURE_LABEL_NAMES})):
        unusable = ("ignore",) if label == answer else ("reject", "ignore")
        warn_unaccepted(table.name, table.columns[answer], table.lines, unusable, notices)
