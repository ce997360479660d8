"""The error analysis of a score report: a little for the terminal, and all of it in details."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import groupby, zip_longest
from typing import TypeAlias

import regex
from rapidfuzz.distance import Levenshtein

from goldline.errors import plural
from goldline.report import Json, Report
from goldline.reporting.blocks import (
    Block,
    Cell,
    Chart,
    Detail,
    Example,
    Examples,
    Figure,
    Heading,
    Line,
    Mark,
    Paragraph,
    Piece,
    Table,
)
from goldline.reporting.numbers import alike, digits_for
from goldline.reporting.uncertainty import runs_of
from goldline.reporting.views import leaderboard

# Marks what differs between two versions of an item.

_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]"
#: A word with the space after it; of a script without spaces, or of punctuation, one cluster.
_TOKEN = regex.compile(rf"(?:(?:(?!{_UNSPACED})(?=\w)\X)+|(?!\s)\X)\s*|\s+")
#: The same for WER, to which punctuation is part of the word.
_WHOLE_WORD = regex.compile(rf"(?:(?:(?!{_UNSPACED}|\s)\X)+|(?!\s)\X)\s*|\s+")
_CLUSTER = regex.compile(r"\X")
#: Words at least so alike get their differing characters marked.
_ALIKE = 0.5


def differences(
    first: str, second: str, *, cut: bool = False, equals: bool = False, whole_words: bool = False
) -> tuple[list[Piece], list[Piece]]:
    """Both texts in pieces. The first is the reference, unless they are ``equals``.

    If they were ``cut``, what only one has at the end isn't a difference.
    """
    ours, theirs = map((_WHOLE_WORD if whole_words else _TOKEN).findall, (first, second))
    steps = Levenshtein.opcodes([word.strip() for word in ours], [word.strip() for word in theirs]).as_list()
    left: list[Piece] = []
    right: list[Piece] = []
    for step, (kind, start, end, other_start, other_end) in enumerate(steps, 1):
        words, others = ours[start:end], theirs[other_start:other_end]
        if kind == "replace":
            for word, other in zip(words, others, strict=True):
                left += _changed(word, other)
                right += _changed(other, word)
        else:
            same = kind == "equal" or (cut and step == len(steps))
            left += _spaced("".join(words), "same" if same else "extra" if equals else "missing")
            right += _spaced("".join(others), "same" if same else "extra")
    return _joined(left), _joined(right)


def labels(answer: Sequence[str], gold: Sequence[str]) -> list[Piece]:
    """One label for another is changed. Of several, each is right, added or missing."""
    if len(answer) == len(gold) == 1:
        return [Piece(answer[0], "same" if answer == gold else "changed")]
    marked = [Piece(label, "same" if label in gold else "extra") for label in answer]
    marked += [Piece(label, "missing") for label in gold if label not in answer]
    return [piece for label in marked for piece in (Piece(", "), label)][1:]


def tagged(
    words: Sequence[str], tags: Sequence[str], gold: Sequence[str], shown: Sequence[bool]
) -> list[Piece]:
    """A sentence with the tags of the ``shown`` words."""
    pieces = []
    for word, tag, wanted, is_shown in zip(words, tags, gold, shown, strict=True):
        mark: Mark = "entity" if tag == wanted else "wrong-entity"
        pieces += [Piece(word, mark, tag) if is_shown else Piece(word), Piece(" ")]
    return _joined(pieces[:-1])


def entities(
    text: str, spans: Sequence[tuple[int, int, str]], right: set[tuple[int, int, str]]
) -> list[Piece]:
    """A sentence with its entities, those outside ``right`` as wrong, and those it passed over as missing."""
    marked: list[tuple[int, int, str, Mark]] = [
        (*span, "entity" if span in right else "wrong-entity") for span in spans
    ]
    marked += [
        (start, end, kind, "missing")
        for start, end, kind in right
        if not any(start < last and first < end for first, last, _ in spans)
    ]
    pieces, done = [], 0
    for start, end, kind, mark in sorted(marked):
        pieces += [Piece(text[done:start]), Piece(text[start:end], mark, kind)]
        done = end
    return _joined([*pieces, Piece(text[done:])])


def _changed(word: str, other: str) -> Iterator[Piece]:
    ours, theirs = _CLUSTER.findall(word.rstrip()), _CLUSTER.findall(other.rstrip())
    if Levenshtein.normalized_similarity(ours, theirs) < _ALIKE:
        yield from _spaced(word, "changed")
        return
    for kind, start, end, _, _ in Levenshtein.opcodes(ours, theirs).as_list():
        yield Piece("".join(ours[start:end]), "changed" if kind == "equal" else "differs")
    yield Piece(word[len(word.rstrip()) :])


def _spaced(text: str, mark: Mark) -> list[Piece]:
    """The marked text, and the space after it unmarked."""
    return [Piece(text.rstrip(), mark), Piece(text[len(text.rstrip()) :])]


def _joined(pieces: Iterable[Piece]) -> list[Piece]:
    joined: list[Piece] = []
    for (mark, label), run in groupby((p for p in pieces if p.text), lambda p: (p.mark, p.label)):
        parts = list(run)
        joined += parts if label else [Piece("".join(piece.text for piece in parts), mark)]
    return joined


# A report's examples of errors, as marked lines.

TEXT_TASKS = ("translation", "transcription")
_NO_LABEL = "(no label)"
#: The input if it has a line of its own, the gold line, and each system's.
_Marked: TypeAlias = tuple[str | None, list[Piece], list[list[Piece]]]


def examples(report: Report, systems: Sequence[str], stored: Sequence[Json]) -> Iterator[Example]:
    marks: dict[str, Callable[[Json], _Marked]] = {
        "classification": _labels,
        "tagging": _tags,
        "entities": _entities,
        "translation": partial(_texts, whole_words=False),
        "transcription": partial(_texts, whole_words=True),
    }
    mark = marks[str(report.task)]
    names = ("source", "reference") if report.task in TEXT_TASKS else ("text", "gold")
    overall = report.system(systems[0]).scores[next(iter(report.metrics))]
    digits = digits_for([Figure(overall.value, overall.low, overall.high)])
    for item in stored:
        given, gold, answers = mark(item)
        lines = [] if given is None else [Line(names[0], [Piece(given)])]
        lines.append(Line(names[1], gold))
        for name, pieces, score in zip(systems, answers, item["scores"], strict=True):
            shown = None if score is None or mark is _labels else Figure(score, digits=digits)
            lines.append(Line(name, pieces or [Piece("(nothing)", "missing")], shown))
        yield Example(_title(report.details["noun"], item), lines)


def _title(noun: str, item: Json) -> str:
    number, line = item["number"], item["line"]
    title = f"{noun.capitalize()} {number if item['id'] is None else item['id']}"
    if line is not None and line != number:
        title += f", line {line}"
    return title + (" (shortened)" if item["cut"] else "")


def _texts(item: Json, *, whole_words: bool) -> _Marked:
    """One output is marked against the reference, and two against each other."""
    marked = partial(differences, cut=item["cut"], whole_words=whole_words)
    if len(item["answers"]) == 1:
        gold, answer = marked(item["gold"], item["answers"][0])
        return item["input"], gold, [answer]
    return item["input"], [Piece(item["gold"])], list(marked(*item["answers"], equals=True))


def _labels(item: Json) -> _Marked:
    gold = item["gold"]
    answers = [labels(answer, gold) for answer in item["answers"]]
    return item["input"], [Piece(", ".join(gold) or _NO_LABEL)], [a or [Piece(_NO_LABEL)] for a in answers]


def _tags(item: Json) -> _Marked:
    """Tags are shown on the words that any system got wrong."""
    words, gold = item["input"], item["gold"]
    disputed = [len(set(tags)) > 1 for tags in zip(gold, *item["answers"], strict=True)]
    lines = [tagged(words, tags, gold, disputed) for tags in (gold, *item["answers"])]
    return None, lines[0], lines[1:]


def _entities(item: Json) -> _Marked:
    rows = [[(start, end, kind) for start, end, kind in spans] for spans in (item["gold"], *item["answers"])]
    lines = [entities(item["input"], spans, set(rows[0])) for spans in rows]
    return None, lines[0], lines[1:]


#: Examples, and rows of edits, that stand outside a detail.
_BRIEF_EXAMPLES, _BRIEF_EDITS = 2, 5
_EDITS = {"substitutions": "Substituted", "deletions": "Deleted", "insertions": "Inserted"}


def analysis(report: Report) -> Iterator[Block]:
    found = report.details["errors"]
    title = leaderboard.title(report, next(iter(report.metrics)))
    if bands := found["length"]["bands"]:
        yield Heading(f"{title} by length")
        unit, noun = found["length"]["unit"], report.details["noun"]
        yield _bands(report, bands, f"Length in {unit}, with the number of {noun}s in brackets.")
    if bands := found["frequency"]["bands"]:
        yield Heading("By frequency in training")
        yield _bands(report, bands, f"{found['frequency']['measure']} Counts are in brackets.")
    if (excerpts := found.get("excerpts")) is None:
        yield Paragraph("The examples of errors are left out, since they quote the test set.", "note")
        return
    yield from _edits(report, excerpts["edits"])
    yield from _differing(report, excerpts["differing"])
    yield from _worst(report, excerpts)


def _bands(report: Report, bands: Sequence[Json], caption: str) -> Table:
    rows: list[list[Cell]] = [
        [system.name, *(Figure(**band["scores"][system.name]) for band in bands)]
        for system in leaderboard.ranked(report)
    ]
    return Chart(["System", *(f"{band['name']} ({band['count']:,})" for band in bands)], alike(rows), caption)


def _basis(report: Report, systems: Sequence[str]) -> str:
    """Which run and which reference are shown, where there is a choice."""
    said = " Of several runs, this is the first." if runs_of(report).keys() & systems else ""
    if report.task in TEXT_TASKS and "|refs:" in next(iter(report.metrics.values())).signature:
        said += f" Each reference is the one closest to {systems[0]}."
    return said


def _edits(report: Report, edits: Json) -> Iterator[Block]:
    names = (system.name for system in leaderboard.ranked(report))
    tables = {name: table for name in names if (table := _edit_table(edits.get(name, {}))).rows}
    if not tables:
        return
    name, best = next(iter(tables.items()))
    caption = f"{name}: reference → output, and how often.{_basis(report, [name])}"
    if report.task == "translation":
        caption += " A word that only moved isn't counted, and another wording may be just as good."
    yield Heading("Commonest edits")
    yield Table(best.headers, best.rows[:_BRIEF_EDITS], caption, keys=0)
    for name, table in tables.items():
        yield Detail(f"Commonest edits of {name}", [table])


def _edit_table(edits: Json) -> Table:
    columns = [
        [f"{' → '.join(edit['words'])} ({edit['count']:,})" for edit in edits.get(kind, ())]
        for kind in _EDITS
    ]
    return Table(list(_EDITS.values()), list(zip_longest(*columns)), keys=0)


def _differing(report: Report, lists: Sequence[Json]) -> Iterator[Block]:
    lists = [entry for entry in lists if entry["examples"]]
    if lists:
        yield Heading("Where systems differ most")
    for at, entry in enumerate(lists):
        (a, b), (ahead, behind) = entry["systems"], entry["wins"]
        caption = (
            f"{a} does better on {plural(ahead, report.details['noun'])} and {b} on {behind:,}. "
            "These move the score most, for each side in turn."
        )
        if report.task in TEXT_TASKS:
            caption += " The two outputs are marked against each other."
        yield from _listed(report, entry, f"{a} against {b}", caption, opening=at == 0)


def _worst(report: Report, excerpts: Json) -> Iterator[Block]:
    lists, noun = [entry for entry in excerpts["worst"] if entry["examples"]], report.details["noun"]
    if not lists:
        return
    yield Heading(f"Worst {noun}s")
    for at, entry in enumerate(lists):
        (name,) = entry["systems"]
        caption = f"The {noun}s that hurt the score of {name} most."
        yield from _listed(report, entry, f"Worst {noun}s of {name}", caption, opening=at == 0)
    count = len(leaderboard.ranked(report))
    pairs = count * (count - 1) // 2
    left_out = f"The HTML report lists up to {plural(excerpts['most'], noun)} for each system"
    left_out += " and pair" if pairs else ""
    if (shown := len(excerpts["differing"])) < pairs:
        left_out += f", and {shown:,} of the {pairs:,} pairs (--against chooses others)"
    yield Paragraph(f"{left_out}. --export-items FILE has every {noun}'s score.", "note")


def _listed(report: Report, entry: Json, title: str, caption: str, *, opening: bool) -> Iterator[Block]:
    """The list that opens a section shows its first examples, and folds only the rest away."""
    drawn = list(examples(report, entry["systems"], entry["examples"]))
    caption += _basis(report, entry["systems"])
    if opening:
        yield Examples(drawn[:_BRIEF_EXAMPLES], caption)
        title, caption, drawn = f"{title}, continued", "", drawn[_BRIEF_EXAMPLES:]
    if drawn:
        yield Detail(title, [Examples(drawn, caption)])
