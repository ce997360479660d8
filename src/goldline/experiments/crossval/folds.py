"""The data of a cross-validation: its folds, as tasks for the baselines and as files for commands."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from goldline.data import STDIN, Data, as_list, as_path
from goldline.datasets.splits.diagnostics import check_labels, check_sizes
from goldline.datasets.splits.grouping import bonds_of
from goldline.datasets.splits.split import item_kind
from goldline.datasets.splits.stratify import assign_parts, fold_names
from goldline.errors import InputError
from goldline.formats.blanking import without_answers, without_tags
from goldline.formats.datafile import DataFile, Reading, in_order, of_sentences, rarest, read_files
from goldline.formats.items import Items
from goldline.formats.rows import FileRows
from goldline.formats.side_files.partitions import Partition
from goldline.formats.text_file import uncompressed_name
from goldline.formats.texts.segments import Segments
from goldline.formats.tokens.tagged import Sentences
from goldline.report import Notices
from goldline.tasks.base import Options, Task

T = TypeVar("T")


class Folds:
    """``task`` holds the whole data as gold, and ``fold_of`` each item's fold, as ``split`` deals them."""

    def __init__(
        self,
        kind: type[Task[Any]],
        options: Options,
        count: int,
        groups: Partition | None,
        seed: int,
        notices: Notices,
    ) -> None:
        data, source = options.gold[0], options.source
        if STDIN in (as_path(data), as_path(source)):
            raise InputError("Standard input can't be cut into folds.", "Save it to a file.")
        # A transcription's source names the audio, which only the user's systems can read.
        self.task = kind(options if "source" in kind.accepts else replace(options, source=None), notices)
        self.count = count
        self.files = self._read(data, source)
        self.bonds = bonds_of(
            self.files, groups, count, (kind.noun, "fold"), notices, options.reading.encoding
        )
        self.fold_of = assign_parts(self.bonds.units, self.bonds.strata, [1.0] * count, seed)
        check_sizes(dict.fromkeys(fold_names(count), 1.0), self.fold_of, self.bonds, notices)
        if kind.name == "classification" and self.bonds.strata is not None:
            check_labels(fold_names(count), self.fold_of, self.bonds.strata, notices)

    def tested(self, fold: int) -> list[int]:
        return list(np.flatnonzero(self.fold_of == fold).tolist())

    def trained(self, fold: int) -> list[int]:
        return list(np.flatnonzero(self.fold_of != fold).tolist())

    @cached_property
    def answers(self) -> Sequence[Any]:
        """Each item's label, tags or text, as written."""
        test = self.task.test
        return test.values if isinstance(test, Segments) else list(self.task.plain())

    @cached_property
    def inputs(self) -> Sequence[Any] | None:
        """Each item's text, or its words."""
        test = self.task.test
        if isinstance(test, Sentences):
            return None if test.words is None else list(test.words)
        if len(self.files) > 1:
            return pick(self.files[1].items.values, in_order(*self.files))
        return test.texts

    def whole(self, parts: Sequence[Sequence[Any]]) -> list[Any]:
        """Each fold's answers, put back in the data's order."""
        pending = [iter(part) for part in parts]
        return [next(pending[fold]) for fold in self.fold_of.tolist()]

    def fold_task(self, fold: int, notices: Notices, *, trained: bool) -> Task[Any]:
        """The fold as a task of its own, to read outputs with or, if ``trained``, to build baselines.

        It is made in memory, since a few rows of a file may be detected as another format than all are.
        """
        kind, test, train = type(self.task), self.tested(fold), self.trained(fold)
        inputs = self.inputs if "source" in kind.accepts else None
        options = replace(
            self.task.options,
            gold=(pick(self.answers, test),),
            source=inputs and pick(inputs, test),
            train=pick(self.answers, train) if trained else None,
            train_source=pick(inputs, train) if inputs and trained else None,
            # These tune metrics, which only the whole task computes, and may name what a fold lacks.
            positive=None,
            beta=None,
            costs=None,
            variants=None,
            word_languages=None,
        )
        task = kind(options, notices)
        whole = self.task.test
        known: dict[str, Any] = {
            "name": f"fold {fold + 1} of {whole.name}",
            "ids": whole.ids and pick(whole.ids, test),
            "lines": whole.lines and pick(whole.lines, test),
        }
        if isinstance(whole, Sentences):
            known |= {"format": whole.format, "by_character": whole.by_character}
        elif isinstance(whole, Segments):
            known["format"] = whole.format
        elif whole.texts is not None:  # By these, an output in another order is noticed.
            known["columns"] = {
                name: pick(cells, test) for name, cells in whole.columns.items() if cells is whole.texts
            }
        task.test = replace(task.test, **known)
        return task

    @cached_property
    def unanswered(self) -> tuple[FileRows, list[str]]:
        """The rows of the file that systems answer, and the names of the columns that were emptied."""
        first, name = self.files[0], self.task.name
        if len(self.files) == 1 and isinstance(first.items, Sentences):
            return without_tags(
                first.items, first.rows, self.task.options.reading, entities=name == "entities"
            )
        return without_answers(self.files[-1], first, labels=name == "classification")

    def fold_files(self, fold: int) -> dict[str, tuple[str, bytes]]:
        """For each placeholder that is an input, its file's name and content."""
        first, last, train = self.files[0], self.files[-1], self.trained(fold)
        order = in_order(first, last)
        files = {
            "train": ("train" + _suffix(first), first.rows.cut(train, ended=True)),
            "test": (
                "test" + _suffix(last),
                self.unanswered[0].cut(pick(order, self.tested(fold)), ended=True),
            ),
        }
        if last is not first:
            files["train_source"] = (
                "train-source" + _suffix(last),
                last.rows.cut(pick(order, train), ended=True),
            )
        return files

    def _read(self, data: Data, source: Data | None) -> list[DataFile]:
        options, test = self.task.options, self.task.test
        separator = (options.label_separator or ",") if options.multi_label else None
        paths = [path for part in (data, source) if (path := as_path(part)) is not None]
        if as_path(data) is not None:
            files = read_files(
                paths, Reading(options.reading, item_kind(self.task.name), separator), Notices()
            )
        elif paths:
            raise InputError("The source is a file, but the data is in memory.", "Pass both alike.")
        elif isinstance(test, Sentences):
            return [of_sentences(test, None, item_kind(self.task.name))]
        elif isinstance(test, Segments):
            files = [DataFile(test, [test.values])]
        else:
            labels = rarest(self.answers) if options.multi_label else self.answers
            files = [DataFile(test, [test.texts] if test.texts else [], labels)]
        if source is not None and as_path(source) is None:
            values = test.words if isinstance(test, Sentences) and test.words else as_list(source, "source")
            files.append(DataFile(Items("source", values), [list(map(str, values))]))
        return files


def pick(values: Sequence[T], chosen: Sequence[int]) -> list[T]:
    return [values[at] for at in chosen]


def _suffix(file: DataFile) -> str:
    """Commands get their files unpacked."""
    return ".xlsx" if file.rows.form == "sheet" else Path(uncompressed_name(file.items.name)).suffix
