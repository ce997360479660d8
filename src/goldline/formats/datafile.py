"""What a split needs to know of a file in any task's format: its items, texts and labels."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from goldline.data import STDIN
from goldline.errors import InputError
from goldline.formats import detect_task
from goldline.formats.base import FileRows, Format, Request
from goldline.formats.columns import LABEL_WORDS, REFERENCE_WORDS, SOURCE_WORDS, folded
from goldline.formats.items import ItemKind, Items, Side, pair
from goldline.formats.label_columns import assign_roles
from goldline.formats.labels import LabelReader
from goldline.formats.lines import are_labels
from goldline.formats.registry import detect, format_named
from goldline.formats.tables.cells import determines
from goldline.formats.tables.table import Table, TableFormat, known_headers, read_table
from goldline.formats.text_file import ReadOptions, TextFile, open_file
from goldline.formats.texts.segments import segments_of
from goldline.formats.tokens.sentences import sentences_of
from goldline.formats.tokens.tagged import Sentences
from goldline.frozen import frozen
from goldline.report import Notices
from goldline.text.labels import members
from goldline.text.match_keys import duplicate_key
from goldline.text.spans import entity_types, split_tag

#: A column that says the same as the answers in this share of rows is a copy of them.
_COPY = 0.8


@frozen
class DataFile:
    """Items that agree in any one of ``texts`` are duplicates. ``strata`` are the labels to balance.

    ``format`` is a name that ``--input-format`` takes. ``source`` is None for data in memory.
    """

    items: Items[Any]
    texts: Sequence[Sequence[str]] = ()
    strata: Sequence[str] | None = None
    source: TextFile | None = None
    format: str = "memory"
    table: Table | None = None
    #: The table's column that holds the items' values.
    scored: int | None = None

    @cached_property
    def rows(self) -> FileRows:
        assert self.source is not None
        extents = self.items.extents if isinstance(self.items, Sentences) else None
        starts = (self.items.lines or ()) if extents is None else extents[:, 0].tolist()
        return self._format.rows(self.source, starts)

    @property
    def _format(self) -> Format:
        return format_named("token-table" if self.format == "table" else self.format)

    def without_answers(
        self, answers: "DataFile", options: ReadOptions, kind: ItemKind
    ) -> tuple[FileRows, list[str]]:
        """The rows for a system to work on, and the names of the columns that were emptied.

        This file is the one with the ``answers``, or their source, whose table may hold them too.
        """
        format, table = self._format, self.table
        if table is None:
            return format.blank(self.items, self.rows, options, kind) if self is answers else (self.rows, [])
        assert isinstance(format, TableFormat)
        hidden = _telling_columns(self, table, answers, kind == "labels")
        names = [table.headers[at] if table.headers else str(at + 1) for at in hidden]
        return format.blank_columns(table, self.rows, hidden), names


@frozen
class Reading:
    """``separator`` stands between the labels of an item that may have several."""

    options: ReadOptions
    kind: ItemKind | None = None
    separator: str | None = None


def read_files(paths: Sequence[Path], reading: Reading, notices: Notices) -> list[DataFile]:
    """Parallel files. With a task, the first holds its answers and is read as ``score`` reads gold data."""
    if STDIN in paths:
        raise InputError("Standard input can't be split, since it can't be read again.", "Save it to a file.")
    sources = [open_file(path, reading.options.encoding) for path in paths]
    files = [_first(sources[0], reading, notices)]
    # The options describe the first file; only plain lines are sure to describe the others too.
    format = "lines" if reading.options.input_format == "lines" else None
    others = replace(reading.options, column=None, input_format=format)
    files += [_beside(source, replace(reading, options=others), files[0], notices) for source in sources[1:]]
    by_line = all(file.table is None and not isinstance(file.items, Sentences) for file in files)
    differ = reading.kind is None and by_line and len({len(file.items) for file in files}) > 1
    if differ and len({len(source.lines()) for source in sources}) == 1:  # What looked like ids was text.
        plain = replace(reading.options, input_format="lines")
        return [_of_texts(source, plain, "gold", None) for source in sources]
    return files


def in_order(first: DataFile, other: DataFile) -> Sequence[int]:
    """For each item of the first file, its row in a parallel one: by id if both have ids."""
    order = pair(first.items, other.items, Notices(), cure="Give parallel files the same ids.")
    if len(other.items) > len(order):
        extra = min(set(range(len(other.items))).difference(order))
        raise other.items.error(
            extra, f"This id isn't in {first.items.name}.", "Give parallel files the same ids."
        )
    return order


def rarest(label_sets: Sequence[Sequence[str]]) -> list[str]:
    """An item with several labels is balanced by its rarest, which has the most to lose."""
    counts = Counter(label for labels in label_sets for label in labels)
    return [min(labels, key=lambda label: (counts[label], label), default="") for labels in label_sets]


def of_sentences(sentences: Sentences, source: TextFile | None, kind: ItemKind | None) -> DataFile:
    tags = sentences.values
    strata = None
    if kind == "spans" or (kind is None and entity_types(tags.names)):
        types = {name: parts[1] for name in tags.names if (parts := split_tag(name)) and parts[1]}
        strata = rarest([sorted({types[tag] for tag in row if tag in types}) for row in tags])
    texts = () if sentences.texts is None else (sentences.texts,)
    return DataFile(sentences, texts, strata, source, sentences.format)


def _gold_sentences(source: TextFile, options: ReadOptions) -> Sentences:
    """Of several tag columns the first is the gold one, as in ``score``."""
    found = sentences_of(source, options)
    return found if options.column else replace(found, values=next(iter(found.layers.values())))


def _first(source: TextFile, reading: Reading, notices: Notices) -> DataFile:
    options = reading.options
    if reading.kind is None:
        return _guessed(source, options, None, notices)
    if reading.kind in ("tags", "spans"):
        return of_sentences(_gold_sentences(source, options), source, reading.kind)
    if reading.kind == "labels":
        return _of_labels(source, LabelReader(options, notices, reading.separator))
    file = _of_texts(source, options, "gold", None)
    return replace(file, texts=[file.items.values, *filter(None, [file.items.texts])], strata=None)


def _beside(source: TextFile, reading: Reading, first: DataFile, notices: Notices) -> DataFile:
    """With a task, it is read as ``score`` reads a source, if it can be one."""
    options = reading.options
    if reading.kind is not None:
        with suppress(InputError):
            if len((file := _of_texts(source, options, "source", first)).items) == len(first.items):
                return file
    plain = replace(options, text_column=None, id_column=None)
    try:
        return _guessed(source, options, first, notices)
    except InputError:
        if options == plain:
            raise
        return _guessed(source, plain, first, notices)


def _guessed(source: TextFile, options: ReadOptions, first: DataFile | None, notices: Notices) -> DataFile:
    request = Request(source, "any", options, known=known_headers(options))
    format = detect(request)
    content, by_suffix = format.guess_content(request), source.suffix in format.suffixes
    if content == "sentences":
        return of_sentences(_gold_sentences(source, options), source, None)
    if content == "labels":
        return _of_labels(source, LabelReader(options, notices))
    if content == "table":
        # Lines that are all cut by tabs are TSV, whatever other marks they hold.
        name = options.input_format or ("tsv" if format.name == "tsv" and not by_suffix else None)
        table = read_table(source, input_format=name, known=request.known)
        detect_task.doubt_first_row(table, notices)
        return _of_table(source, table, options)
    name = options.input_format or (format.name if by_suffix else None)
    file = _of_texts(source, replace(options, input_format=name), "source", first)
    if file.format == "lines" and file.strata is not None:  # This reader knows a header line.
        wanted = len(first.items) if first else 0
        labels = LabelReader(ReadOptions(input_format="lines"), notices).of_source(source, "gold", wanted)
        return DataFile(labels, (), list(labels.values), source, "lines")
    return file


def _of_texts(source: TextFile, options: ReadOptions, side: Side, first: DataFile | None) -> DataFile:
    items = segments_of(source, options, side=side, gold=first.items if first else None)
    if items.format == "table":
        table = _table(source, options, len(items))
        same = [at for at, cells in enumerate(table.columns) if list(cells) == items.values]
        # Of two equal columns, the scored one is the one that the reader doesn't list beside it.
        scored = min(
            same, key=lambda at: (table.headers[at] if table.headers else str(at + 1)) in items.columns
        )
        return DataFile(items, [items.values], None, source, table.format, table, scored)
    if are_labels(items.values):
        return DataFile(items, (), [value.strip() for value in items.values], source, items.format)
    return DataFile(items, [items.values], None, source, items.format)


def _of_labels(source: TextFile, reader: LabelReader) -> DataFile:
    labels, table = reader.of_source(source, "gold"), reader.table(source)
    strata = rarest(list(map(members, labels.values))) if reader.separator else list(labels.values)
    if table is None:
        return DataFile(labels, [labels.texts] if labels.texts else (), strata, source, labels.format)
    roles = assign_roles(table, reader.options, "gold")
    texts = detect_task.input_text(table, roles.text, {roles.label, roles.id})
    return DataFile(labels, texts, strata, source, table.format, table, roles.label)


def _of_table(source: TextFile, table: Table, options: ReadOptions) -> DataFile:
    label, key, texts = detect_task.table_roles(table, options)
    headers = table.headers or [str(at + 1) for at in range(len(table.columns))]
    items = Items(
        table.name,
        table.columns[label or 0],
        table.lines,
        None if key is None else table.ids(key),
        columns=dict(zip(headers, table.columns, strict=True)),
        sha256=table.sha256,
    )
    strata = None if label is None else rarest(detect_task.strata_of(table.columns[label]))
    return DataFile(items, texts, strata, source, table.format, table)


def _table(source: TextFile, options: ReadOptions, items: int) -> Table:
    """The table behind texts that were read from one."""
    format = options.input_format
    table = read_table(source, input_format=format, known=known_headers(options))
    if len(table) != items:
        table = read_table(source, input_format=format, header=len(table) > items)
    if len(table) != items:
        raise source.error("It isn't clear which row is the header.", "Remove the rows above it.")
    return table


def _telling_columns(file: DataFile, table: Table, answers: DataFile, labels: bool) -> list[int]:
    truth = [""] * len(table)
    for item, row in enumerate(in_order(answers, file)):
        value = answers.items.values[item]
        truth[row] = value if isinstance(value, str) else " ".join(value)
    scored = file.scored if file is answers else None
    kept = [file.items.ids, file.items.texts if file is answers else file.items.values]
    name = (
        ""
        if answers.table is None or not answers.table.headers
        else answers.table.headers[answers.scored or 0]
    )
    return [
        at
        for at, cells in enumerate(table.columns)
        if at == scored
        or (
            not any(column is not None and list(column) == list(cells) for column in kept)
            and _tells(table.headers[at] if table.headers else "", cells, folded(name), truth, labels)
        )
    ]


def _tells(header: str, cells: Sequence[str], scored: str, answers: Sequence[str], labels: bool) -> bool:
    words = folded(header).replace(".", "_").split("_")
    same = sum(
        duplicate_key(cell) == duplicate_key(answer) for cell, answer in zip(cells, answers, strict=True)
    )
    if same >= _COPY * len(cells):
        return True
    named = bool(scored) and scored in (word.rstrip("0123456789") for word in words)
    stems = [re.sub(r"\d+$", "", word) for word in words]
    if labels:
        return named or not LABEL_WORDS.isdisjoint(stems) or determines(cells, answers)
    # 'target_language' recurs, and a second reference doesn't.
    filled = list(filter(None, cells))
    is_input = not SOURCE_WORDS.isdisjoint(words)
    return (
        (named or not REFERENCE_WORDS.isdisjoint(stems))
        and not is_input
        and 2 * len(set(filled)) > len(filled)
    )
