"""The records in which any task can give its breakdowns and its examples of errors.

They say how they are to be shown, so every output format draws them without knowing the task.
"""

from typing import Literal, NotRequired, TypeAlias, TypedDict

from goldline.details import Excerpt, Label


class Cell(TypedDict, total=False):
    """One cell of a breakdown. It has one of ``text``, ``label``, ``excerpt``, ``count`` and ``score``.

    ``text`` is the task's own wording, never the test set's. A label comes with ``gold``, the number of gold
    items that have it: without that number, a report without test text hides the label. A score may come
    with its interval.
    """

    text: str
    label: Label
    gold: int
    excerpt: Excerpt
    count: int
    score: float | None
    low: float | None
    high: float | None


class Breakdown(TypedDict):
    """A titled table about one system. Each row has a cell for each header."""

    title: str
    headers: list[str]
    rows: list[list[Cell]]
    caption: NotRequired[str]


#: How a span is marked. ``differs`` is for the characters that differ inside a ``changed`` word.
Mark: TypeAlias = Literal["same", "changed", "differs", "missing", "extra", "entity", "wrong-entity"]


class Span(TypedDict):
    """A stretch of a line, unmarked by default. ``label`` is shown beside it, as an entity's type is."""

    text: Excerpt
    mark: NotRequired[Mark]
    label: NotRequired[Label]


class Line(TypedDict):
    """One line of an example, under a name such as 'source' or 'reference'."""

    name: str
    spans: list[Span]


class MarkedExample(TypedDict):
    """One test item: the lines that come from the test set, then the output of each system in turn.

    ``cut`` says that the item was too long to show whole.
    """

    lines: list[Line]
    outputs: list[list[Span]]
    cut: NotRequired[bool]
