"""What a scoring run was asked for, in the shapes that the rest of the package takes."""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import field
from pathlib import Path
from typing import Any, TypeAlias

from goldline.data import Data, Runs
from goldline.errors import InputError
from goldline.formats.side_files.partitions import Partition
from goldline.formats.text_file import ReadOptions
from goldline.frozen import frozen
from goldline.metrics.base import Metric
from goldline.report import Report
from goldline.stats.config import InferenceConfig
from goldline.tasks.base import Options

# The loose shapes that the Python functions accept, as the ones that tasks take.


def optional_text(value: object) -> str | None:
    return None if value is None else str(value)


def read_options(
    column: object, text_column: object, id_column: object, input_format: str | None, encoding: str | None
) -> ReadOptions:
    """Columns may be given by name or by number."""
    return ReadOptions(
        optional_text(column), optional_text(text_column), optional_text(id_column), input_format, encoding
    )


def several(value: Any) -> tuple[Any, ...]:
    return tuple(value) if isinstance(value, list | tuple) else (value,)


def names_of(value: Any) -> tuple[Any, ...]:
    """One or several, where a string may hold several with commas."""
    parts = (entry.split(",") if isinstance(entry, str) else [entry] for entry in several(value))
    return tuple(
        name.strip() if isinstance(name, str) else name for part in parts for name in part if name != ""
    )


def refuse_unused(options: Options, task: str, accepts: frozenset[str]) -> None:
    """An option that the task would ignore is a mistake, and the score not the one that was meant."""
    for entry in dataclasses.fields(options):
        if entry.name in accepts or entry.name in ("gold", "reading"):
            continue
        value = getattr(options, entry.name)
        if type(value) is not type(entry.default) or value != entry.default:
            raise InputError(f"--{entry.name.replace('_', '-')} doesn't apply to {task}.", "Leave it out.")


# What a scoring run was asked for, apart from what its task is given.

Outputs: TypeAlias = Mapping[str, Data | Runs]
#: One output, outputs by name, or a number quoted from a paper.
ReferenceScore: TypeAlias = Data | Runs | Outputs | float
#: For each imported metric, a table of all systems, or each system's own scores.
ItemScores: TypeAlias = Mapping[str, Path | Outputs]


@frozen
class Request:
    """The fields are ``goldline.score``'s arguments."""

    systems: Outputs
    plan: InferenceConfig
    metrics: Sequence[str | Metric] = ()
    groups: Partition | None = None
    slices: Mapping[str, Partition] = field(default_factory=dict)
    baselines: Outputs = field(default_factory=dict)
    previous_best: ReferenceScore | None = None
    human: ReferenceScore | None = None
    annotations: Sequence[Data] = ()
    best_of_systems: bool = False
    against: str | None = None
    item_scores: ItemScores = field(default_factory=dict)
    lower_is_better: Sequence[str] = ()
    per_item: bool = False
    leaks: Path | Report | None = None
    require: Sequence[str] = ()
    errors: bool = False
