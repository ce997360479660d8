"""The forms that an output file can take, the one that its suffix suggests first.

``score`` reads an output with the gold data's options, so columns take the names or the places
that those give.
"""

import csv
import io
import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, TypeAlias

from goldline.formats.items import Items
from goldline.formats.text_file import ReadOptions
from goldline.formats.texts.segments import Segments
from goldline.formats.tokens.conllu import COLUMNS
from goldline.formats.tokens.tagged import Sentences

Layout: TypeAlias = Callable[[], str]
#: Each column's usual name, the option that names it otherwise, and its cells.
_Columns: TypeAlias = Sequence[tuple[str, str | None, Sequence[Any]]]

_KEYED = {"tab": "{0}\t{1}", "bar": "{0}|{1}", "trn": "{1} ({0})", "kaldi": "{0} {1}"}
_CONTAINERS = ("csv", "tsv", "json", "jsonl")


def layouts(test: Items[Any], answers: Sequence[Any], reading: ReadOptions, suffix: str) -> Iterator[Layout]:
    if isinstance(test, Sentences):
        forms = _sentence_forms(test, answers, reading)
        usual = "jsonl" if test.by_character else "conll"
    else:
        forms = _item_forms(test, answers, reading)
        usual = "lines" if test.ids is None else "tsv"
        if isinstance(test, Segments) and test.format in _KEYED:
            usual = test.format
    for name in dict.fromkeys([reading.input_format, suffix.lstrip("."), usual, "jsonl", "tsv"]):
        if name in forms:
            yield forms[name]


def _item_forms(test: Items[Any], answers: Sequence[Any], reading: ReadOptions) -> dict[Any, Layout]:
    cells = [answer if isinstance(answer, str) else _json(answer) for answer in answers]
    # Row numbers keep a row with a blank answer from being an empty row, which is no item.
    keys = (
        ("row", reading.id_column, range(1, len(cells) + 1))
        if test.ids is None
        else ("id", reading.id_column, test.ids)
    )
    forms: dict[Any, Layout] = {"lines": lambda: _lines(cells)}
    for name in _CONTAINERS:
        values = answers if name.startswith("json") else cells
        forms[name] = partial(_table, [keys, ("prediction", reading.column, values)], name)
    for name, form in _KEYED.items() if test.ids is not None else ():
        forms[name] = partial(lambda form: _lines(list(map(form.format, test.ids or (), cells))), form)
    return forms


def _sentence_forms(test: Sentences, tags: Sequence[list[str]], reading: ReadOptions) -> dict[Any, Layout]:
    words = list(test.words or ())
    pairs = list(zip(words, tags, strict=True))
    numbers = [at for at, sentence in enumerate(words, 1) for _ in sentence]
    tokens: _Columns = [
        ("sentence", reading.id_column, numbers),
        ("token", reading.text_column, [word for sentence in words for word in sentence]),
        ("tag", reading.column, [tag for sentence in tags for tag in sentence]),
    ]
    forms: dict[Any, Layout] = {
        "conll": lambda: _conll(pairs, reading),
        "conllu": lambda: _conllu(pairs, reading),
        "word-tag": lambda: _lines([" ".join(map("{}/{}".format, *pair)) for pair in pairs]),
        "tags": lambda: _lines([" ".join(sentence) for sentence in tags]),
        "brackets": lambda: _lines([_bracketed(*pair) for pair in pairs]),
        "csv": partial(_table, tokens, "csv"),
        "tsv": partial(_table, tokens, "tsv"),
    }
    records: dict[str, Sequence[Any]] = {
        reading.text_column or "tokens": words,
        reading.column or "tags": tags,
    }
    if test.by_character:
        records = {
            reading.text_column or "text": list(map("".join, words)),
            reading.column or "spans": list(map(_spans, tags)),
        }
    if reading.id_column is not None:
        records = {reading.id_column: list(test.ids or range(1, len(words) + 1)), **records}
    return forms | {name: partial(_records, records, name) for name in ("json", "jsonl")}


def _placed(columns: _Columns, rows: int) -> dict[str, Sequence[Any]]:
    """The columns by name, in order, with fillers before those whose option is a number."""
    numbered = {
        int(option) - 1: (name, cells) for name, option, cells in columns if _is_number(option) and option
    }
    rest = [(option or name, cells) for name, option, cells in columns if not _is_number(option)]
    placed = []
    for at in range(max(len(columns), max(numbered, default=0) + 1)):
        placed.append(numbered.get(at) or (rest.pop(0) if rest else (f"unused{at + 1}", ["_"] * rows)))
    return dict(placed)


def _is_number(option: str | None) -> bool:
    return option is not None and option.isdecimal()


def _table(columns: _Columns, form: str) -> str:
    placed = _placed(columns, len(columns[0][2]))
    if form.startswith("json"):
        return _records(placed, form)
    text = io.StringIO()
    writer = csv.writer(text, delimiter="," if form == "csv" else "\t", lineterminator="\n")
    writer.writerows([list(placed), *zip(*placed.values(), strict=True)])
    return text.getvalue()


def _records(columns: Mapping[str, Sequence[Any]], form: str) -> str:
    rows = [_json(dict(zip(columns, row, strict=True))) for row in zip(*columns.values(), strict=True)]
    return _lines(rows) if form == "jsonl" else "[\n" + ",\n".join(rows) + "\n]\n"


def _conll(pairs: Sequence[tuple[list[str], list[str]]], reading: ReadOptions) -> str:
    lines: list[str] = []
    for words, tags in pairs:
        placed = _placed([("token", reading.text_column, words), ("tag", reading.column, tags)], len(words))
        if not lines and any(name and not _is_number(name) for name in (reading.column, reading.text_column)):
            lines.append("\t".join(placed))
        lines += [*map("\t".join, zip(*placed.values(), strict=True)), ""]
    return _lines(lines)


def _conllu(pairs: Sequence[tuple[list[str], list[str]]], reading: ReadOptions) -> str:
    def place(option: str) -> int:
        return int(option) - 1 if option.isdecimal() else [*COLUMNS, option.upper()].index(option.upper())

    word_at, tag_at, lines = place(reading.text_column or "FORM"), place(reading.column or "UPOS"), []
    for words, tags in pairs:
        for number, (word, tag) in enumerate(zip(words, tags, strict=True), 1):
            cells = {0: str(number), word_at: word, tag_at: tag}
            lines.append("\t".join(cells.get(at, "_") for at in range(len(COLUMNS))))
        lines.append("")
    return _lines(lines)


def _spans(tags: Sequence[str]) -> list[dict[str, Any]]:
    spans: list[dict[str, Any]] = []
    for at, tag in enumerate(tags):
        if tag.startswith(("B-", "S-")):
            spans.append({"start": at, "end": at + 1, "label": tag[2:]})
        elif tag.startswith(("I-", "E-")) and spans:
            spans[-1]["end"] = at + 1
    return spans


def _bracketed(words: Sequence[str], tags: Sequence[str]) -> str:
    pieces = [word.replace("[", r"\[").replace("]", r"\]") for word in words]
    for span in _spans(tags):
        pieces[span["start"]] = f"[{span['label']} {pieces[span['start']]}"
        pieces[span["end"] - 1] += "]"
    return " ".join(pieces)


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _lines(lines: Sequence[str]) -> str:
    return "".join(f"{line}\n" for line in lines)
