"""What translation and transcription share: texts against one or more references."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from goldline.counts import Indices
from goldline.data import Data, References
from goldline.errors import plural, unknown_choice
from goldline.formats.items import Items, check_same_length, pair
from goldline.formats.texts.segments import (
    Segments,
    check_columns,
    check_formats,
    merge_references,
    read_segments,
)
from goldline.formats.texts.tables import Side
from goldline.metrics.base import FullMetric
from goldline.report import Notices
from goldline.tasks.base import LeakSide, Options, Scored, SystemEntry, Task
from goldline.tasks.common import text_baselines as baselines
from goldline.text.normalizers import normalizer

#: The fields of ``Options`` that every text task accepts.
TEXT_OPTIONS = frozenset({"train", "candidates", "missing", "tokenize", "normalize", "language", "rules"})

_MISSING = ("refuse", "empty")
_MISSING_CURE = "Give every gold id a line, or pass --missing empty to count those as empty outputs."


class Prepared(list[str]):
    """Texts as the metrics see them, which remember how they were ``written``."""

    def __init__(self, texts: Sequence[str], written: Sequence[str]) -> None:
        super().__init__(texts)
        self.written = written


def as_written(output: list[str]) -> Sequence[str]:
    return output.written if isinstance(output, Prepared) else output


class TextTask(Task[list[str]]):
    """``references`` holds each reference set as written, blank where it lacks an item.

    ``prepare`` and ``gold_of`` are first called by ``__init__``, after ``format`` and ``test`` are set.
    """

    test: Segments

    def __init__(self, options: Options, notices: Notices) -> None:
        super().__init__(options, notices)
        if options.missing not in _MISSING:
            raise unknown_choice("--missing rule", str(options.missing), _MISSING)
        self.normalize = normalizer(options.normalize, options.language, options.rules)
        self.preparation = self.normalize.signature
        self.test, self.references = merge_references(self._read_gold())
        self.format = self.test.format
        self.gold = self.gold_of(self.references)

    @property
    def expects_blanks(self) -> bool:
        """Whether a blank reference is ordinary, and draws no warning."""
        return False

    def prepare(self, texts: Sequence[str]) -> list[str]:
        """The changes asked for, made alike to references, outputs and baselines."""
        return self.normalize(texts)

    def gold_of(self, references: Sequence[Sequence[str]]) -> Any:
        """Reference sets as written, of all items or of some, as the metrics take them."""
        prepared = [self.prepare(texts) for texts in references]
        return prepared[0] if len(prepared) == 1 else References(*prepared)

    def output_of(self, written: Sequence[str]) -> Prepared:
        return Prepared(self.prepare(written), written)

    def read_output(self, name: str, data: Data) -> list[str]:
        file = read_segments(data, name, self.options.reading, side="output", gold=self.test)
        self.record("system", file)
        self._check_reading(file, self.test)
        order = pair(
            self.test, file, self.notices, allow_missing=self.options.missing == "empty", cure=_MISSING_CURE
        )
        written = [file.values[at] if at >= 0 else "" for at in order]
        empty = [at for at, text in enumerate(written) if not text or text.isspace()]
        if blank := [at for at in empty if self.first_references[at]]:
            first = file.place(order[blank[0]]) if order[blank[0]] >= 0 else self.test.place(blank[0])
            self.notices.add(
                "empty-output",
                f"{name} is blank for {len(blank):,} of {plural(len(written), self.noun)} where the "
                f"reference isn't (first at {first}).",
            )
        return self.output_of(written)

    def read_candidates(self, data: Data) -> Sequence[list[str]]:
        from goldline.formats.texts.nbest import read_nbest

        file = read_nbest(data, self.options.reading, self.test)
        self.record("candidates", file)
        order = pair(
            self.test, file, self.notices, allow_missing=self.options.missing == "empty", cure=_MISSING_CURE
        )
        lists = [file.values[at] if at >= 0 else [""] for at in order]
        return [
            self.output_of([texts[min(rank, len(texts) - 1)] for texts in lists])
            for rank in range(max(map(len, lists)))
        ]

    def choose(self, outputs: Sequence[list[str]], choices: Indices) -> list[str]:
        return [outputs[choice][at] for at, choice in enumerate(choices.tolist())]

    def plain(self, output: list[str] | None = None) -> Any:
        if output is not None:
            return list(output)
        prepared = [self.prepare(texts) for texts in self.references]
        return prepared[0] if len(prepared) == 1 else References(*prepared)

    def check(self, metrics: Sequence[FullMetric], scored: Sequence[Scored[list[str]]]) -> None:
        from goldline.tasks.common.text_hazards import check_hazards

        if not self.expects_blanks:
            self._check_blank_references([run.output for run in scored])
        check_hazards(self, metrics, scored)

    def likely_cause(self, output: list[str]) -> str | None:
        from goldline.tasks.common.text_causes import likely_cause

        sources = None if self.source is None else self.prepare(self.source.values)
        return likely_cause(self.prepare(self.first_references), output, sources)

    def leak_sides(self) -> Sequence[LeakSide]:
        sides = []
        if self.source is not None and self.train_source is not None:
            sides.append(LeakSide("source", self.source, self.train_source))
        if self.train is not None:
            first = replace(self.test, values=self.first_references)
            sides.append(LeakSide("reference", first, self.train, further=self.references[1:]))
        return sides

    def constant_row(self) -> SystemEntry:
        train = None if self.train is None else self.prepare(self.train.values)
        return baselines.constant(self.prepare(self.first_references), train)

    @cached_property
    def first_references(self) -> list[str]:
        """Each item's first reference that isn't blank, as written; '' where there is none."""
        return [next(filter(str.strip, texts), "") for texts in zip(*self.references, strict=True)]

    @cached_property
    def source(self) -> Items[str] | None:
        """The input texts in gold order, from ``--source`` or from the gold table."""
        if self.options.source is None:
            usable = self.test.texts is not None and "source" in self.accepts
            return replace(self.test, values=self.test.texts or ()) if usable else None
        file = self._read_aside(self.options.source, "source", "source", self.test)
        order = pair(self.test, file, self.notices)
        lines = None if file.lines is None else [file.lines[at] for at in order]
        return Items(file.name, [file.values[at] for at in order], lines, self.test.ids, sha256=file.sha256)

    @cached_property
    def train(self) -> Items[str] | None:
        """The training data's target texts, as written."""
        return None if self.options.train is None else self._read_aside(self.options.train, "train", "gold")

    @cached_property
    def train_source(self) -> Items[str] | None:
        """The training data's source texts, in the order of ``train`` if that is given."""
        train = self.train
        if self.options.train_source is None:
            return None if train is None or train.texts is None else replace(train, values=train.texts)
        file = self._read_aside(self.options.train_source, "train-source", "source", train)
        if train is None or file.ids is None or train.ids is None or list(file.ids) == list(train.ids):
            check_same_length(train or file, file)
            return file
        order = pair(
            train, file, self.notices, cure="Give every training target its source.", whose="training"
        )
        lines = None if file.lines is None else [file.lines[at] for at in order]
        return Items(file.name, [file.values[at] for at in order], lines, train.ids, sha256=file.sha256)

    def _read_gold(self) -> list[Segments]:
        several = len(self.options.gold) > 1
        files: list[Segments] = []
        for number, data in enumerate(self.options.gold, 1):
            name = f"reference {number}" if several else "gold"
            first = files[0] if files else None
            files.append(read_segments(data, name, self.options.reading, gold=first, allow_missing=several))
            self.record("gold", files[-1])
            self._check_reading(files[-1], first)
        return files

    def _check_blank_references(self, outputs: Sequence[Sequence[str]]) -> None:
        empty = [at for at, text in enumerate(self.first_references) if not text]
        if blank := [at for at in empty if any(output[at].strip() for output in outputs)]:
            self.notices.add(
                "empty-reference",
                f"The reference is blank for {len(blank):,} of {plural(len(self.test), self.noun)} where an "
                f"output isn't (first at {self.test.place(blank[0])}). Nothing there can match.",
            )

    def _check_reading(self, file: Segments, gold: Segments | None) -> None:
        if self.options.reading.input_format is None or file.format == "table":
            check_columns(file, self.notices)
            if gold is not None:
                check_formats(gold, file, self.notices)

    def _read_aside(self, data: Data, role: str, side: Side, partner: Items[str] | None = None) -> Segments:
        """Source and training files often come in another format than the one named for the test set."""
        reading = self.options.reading
        if reading.input_format != "lines":
            reading = replace(reading, input_format=None)
        file = read_segments(data, role.replace("-", "_"), reading, side=side, gold=partner)
        self.record(role, file)
        for doubt in file.doubts:
            self.notices.add("ambiguous-format", doubt)
        return file
