"""A report as one HTML file that needs nothing else, or as a fragment for a notebook."""

import base64
import hashlib
import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from importlib.resources import files
from typing import Any

import jinja2
import regex
from markupsafe import Markup, escape

from goldline.details.analysis import Mark
from goldline.frozen import frozen
from goldline.report import Notice, Report
from goldline.reporting import layout, methods, numbers, printable
from goldline.reporting.blocks import (
    Block,
    Detail,
    Example,
    Examples,
    Heading,
    Matrix,
    Point,
    Scale,
    Significance,
    Span,
    Spread,
    Table,
)
from goldline.reporting.document import document, main_table
from goldline.reporting.layout import MEANINGS, Axis, MarkedRun, marked_runs, marks_in
from goldline.reporting.numbers import cell_text
from goldline.reporting.views import leaderboard
from goldline.reporting.views.inputs import reading

#: Bytes for all examples together; the tables of 20 systems take under a megabyte more.
BUDGET = 3_500_000

#: One-letter tags, since a page holds a hundred thousand of them. The style sheet gives their look.
_TAGS: dict[Mark, tuple[str, str]] = {
    "same": ("span", ""),
    "changed": ("u", ""),
    "missing": ("s", ""),
    "extra": ("ins", ""),
    "entity": ("mark", ""),
    "wrong-entity": ("mark", " class=x"),
}
# What a font draws as one shape: lam with alef, or clusters that a virama binds together.
_SHAPE = regex.compile(
    r"\u0644\p{M}*[\u0622\u0623\u0625\u0627]\p{M}*|\X(?:(?<=\p{ccc=9}\u200d?)(?=\p{L})\X)*"
)
_RTL_LETTER = regex.compile(r"[\p{Bidi_Class=R}\p{Bidi_Class=AL}]+")
_LEFT_TO_RIGHT = regex.compile(r"\p{Bidi_Class=L}+")
#: More warnings of one kind than this would push the results out of sight.
_MOST_ALIKE = 5
_OPTION = re.compile(r"(?<![\w-])--[a-z][a-z-]{1,20}\b")
_RTL_RUN = regex.compile(r"(?:[\p{bc=R}\p{bc=AL}][\p{M}\u200c\u200d]*(?: (?=[\p{bc=R}\p{bc=AL}]))?)+")
#: Each verdict's tone, and its name in words.
_VERDICTS = {
    "above-oracle": ("bad", "Above the oracle"),
    "below-baselines": ("bad", "Below the baselines"),
    "no-better-than-baseline": ("doubt", "No better than a baseline"),
    "above-human": ("doubt", "Above the human row"),
    "new-best": ("good", "New best"),
    "between": ("good", "Above the baselines"),
    "unanchored": ("doubt", "No baseline"),
}


def draw(report: Report, *, fragment: bool = False) -> str:
    """The report as an HTML page, or as a ``fragment`` to put inside another page."""
    page = document(report)
    body = _with_pictures(report, page.body)
    every = list(_flat(body))
    shown = [block for block in every if isinstance(block, Examples) and block.examples]
    paragraph, script = methods.paragraph(report), _asset("report.js")
    return _template().render(
        report=report,
        reading=reading,
        title=page.title,
        opening=page.opening,
        warnings=list(_folded(report.warnings)),
        sections=_sections(body),
        examples=within_budget(shown),
        unfolded=[_first_holding(body, Matrix), _first_holding(body, Examples)],
        paragraph=Markup(methods.written(paragraph, _text, lambda text: f"<code>{_text(text)}</code>")),
        bibtex=escape(methods.bibtex(paragraph)),
        fragment=fragment,
        style=Markup(_asset("report.css")),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _folded(notices: Sequence[Notice]) -> Iterator[tuple[Notice, list[Notice]]]:
    """Each warning to show, with those that fold away under it."""
    kinds: dict[str, list[Notice]] = {}
    for notice in notices:
        kinds.setdefault(notice.code, []).append(notice)
    for alike in kinds.values():
        if len(alike) > _MOST_ALIKE:
            yield alike[0], alike[1:]
        else:
            yield from ((notice, []) for notice in alike)


def _with_pictures(report: Report, blocks: Sequence[Block]) -> list[Block]:
    """The blocks with each scale above its table, and any pictures that they lack after the main table."""
    body = list(blocks)
    for at in range(1, len(body)):
        if isinstance(body[at], Scale) and isinstance(body[at - 1], Table):
            body[at - 1], body[at] = body[at], body[at - 1]
    have = {type(block) for block in _flat(body)}
    lacking = [
        *(() if Spread in have else leaderboard.spread(report)),
        *(() if Significance in have else leaderboard.significance_matrix(report)),
    ]
    headings = (at for at in range(main_table(body) or 0, len(body)) if isinstance(body[at], Heading))
    end = next(headings, len(body))
    return [*body[:end], *lacking, *body[end:]]


def _sections(blocks: Sequence[Block]) -> list[tuple[str, list[Block]]]:
    sections: list[tuple[str, list[Block]]] = [("Results", [])]
    for block in blocks:
        if isinstance(block, Heading):
            sections.append((block.text, []))
        else:
            sections[-1][1].append(block)
    return sections if sections[0][1] else sections[1:]


def _flat(blocks: Sequence[Block]) -> Iterator[Block]:
    for block in blocks:
        yield block
        if isinstance(block, Detail):
            yield from _flat(block.blocks)


def _holds(blocks: Sequence[Block], kind: type) -> bool:
    return any(isinstance(block, kind) for block in _flat(blocks))


def _first_holding(blocks: Sequence[Block], kind: type) -> int | None:
    """The ``id`` of the first block that holds this kind of block. That one starts unfolded."""
    return next((id(block) for block in blocks if _holds([block], kind)), None)


def _with_digits(points: Sequence[Point]) -> list[Point]:
    column = numbers.with_digits([[point.figure] for point in points])
    return [replace(point, figure=figure) for point, (figure,) in zip(points, column, strict=True)]  # type: ignore[arg-type]


def _prose(text: str) -> Markup:
    """Text as HTML. Options aren't broken, and right-to-left words can't reorder the numbers near them."""
    return Markup(_RTL_RUN.sub(r"<bdi>\g<0></bdi>", _OPTION.sub(r"<kbd>\g<0></kbd>", _text(text))))


def _cell(text: str) -> Markup:
    """A table cell as HTML. A pair, such as 'reference → output', reads from the left in any script."""
    if text.isascii():
        return Markup(_text(text))
    return _prose(text) if " → " in text or " / " in text else Markup(f"<bdi>{_text(text)}</bdi>")


def _finalize(value: Any) -> Any:
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _asset(name: str) -> str:
    return files("goldline.reporting").joinpath("templates", name).read_text(encoding="utf-8")


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(_asset),
        autoescape=True,
        finalize=_finalize,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.globals.update(
        Axis=Axis,
        VERDICTS=_VERDICTS,
        prose=_prose,
        cell_markup=_cell,
        numbers=numbers,
        tables=layout,
        direction=direction,
        legend_of=legend_of,
        has_examples=lambda blocks: _holds(blocks, Examples),
        with_digits=_with_digits,
        kind=lambda block: type(block).__name__,
        is_table=lambda block: isinstance(block, Table),
        id=id,
        zip=zip,
    )
    return environment.get_template("report.html")


# Marked test items as compact HTML, as many as keep the page small enough to send.


@frozen
class RenderedExamples:
    """The HTML of a list of examples, and how many were left out to keep the page small."""

    html: Markup
    left_out: int


def within_budget(blocks: Sequence[Examples]) -> dict[int, RenderedExamples]:
    """Each block's HTML, by its ``id``. The blocks take turns, so each keeps its first examples."""
    kept: list[list[str]] = [[] for _ in blocks]
    room = BUDGET
    for turn in range(max((len(block.examples) for block in blocks), default=0)):
        for block, own in zip(blocks, kept, strict=True):
            if len(own) == turn < len(block.examples):
                html = _example(block.examples[turn])
                if (size := len(html.encode())) <= room:
                    own.append(html)
                    room -= size
    return {
        id(block): RenderedExamples(Markup("".join(own)), len(block.examples) - len(own))
        for block, own in zip(blocks, kept, strict=True)
    }


def direction(text: str) -> str:
    """The direction of most letters. A browser goes by the first, but Arabic may open with a Latin name."""
    if text.isascii():
        return "ltr"
    right, left = (sum(map(len, letters.findall(text))) for letters in (_RTL_LETTER, _LEFT_TO_RIGHT))
    return "rtl" if right > left else "ltr"


def legend_of(block: Examples) -> Markup:
    """The legend of a block: the meaning of each mark that it uses, drawn with that mark."""
    keys = [_marked_run(MarkedRun(mark, "", [Span(MEANINGS[mark], mark)])) for mark in marks_in(block)]
    if any(p.mark == "differs" for example in block.examples for line in example.lines for p in line.spans):
        keys.append("<u><b>letters that differ</b></u>")
    return Markup(" ".join(keys))


def _text(text: str) -> str:
    return str(escape(printable(text)))


def _example(example: Example) -> str:
    rows = []
    for line in example.lines:
        score = f" <small>{cell_text(line.score)}</small>" if line.score else ""
        side = " dir=rtl" if direction("".join(span.text for span in line.spans)) == "rtl" else ""
        text = "".join(map(_marked_run, marked_runs(line)))
        rows.append(f"<dt><bdi>{_text(line.name)}</bdi>{score}</dt><dd{side}>{text}</dd>")
    return f"<article><h4>{_text(example.title)}</h4><dl>{''.join(rows)}</dl></article>\n"


def _marked_run(marked: MarkedRun) -> str:
    if marked.mark == "same" and not marked.label:
        return _text(marked.text)
    tag, attributes = _TAGS[marked.mark]
    label = f' data-l="{_text(marked.label)}"' if marked.label else ""
    return f"<{tag}{attributes}{label}>{_letters(marked)}</{tag}>"


def _letters(marked: MarkedRun) -> str:
    """The run with its differing letters marked. Marks cover whole ligatures, which a tag would break."""
    differs = [span.mark == "differs" for span in marked.spans for _ in span.text]
    if not any(differs):
        return _text(marked.text)
    shapes = itertools.groupby(
        _SHAPE.finditer(marked.text), lambda shape: any(differs[shape.start() : shape.end()])
    )
    runs = ((differing, _text("".join(shape[0] for shape in run))) for differing, run in shapes)
    return "".join(f"<b>{text}</b>" if differing else text for differing, text in runs)
