"""Writes the output only in a form that ``score`` reads back as the very same answers."""

import hashlib
import json
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from goldline.data import STDIN
from goldline.errors import InputError
from goldline.files import check_output
from goldline.overwrites import claim, guarded, protect
from goldline.tasks.base import Task
from goldline.zeroshot.layouts import layouts

_NOT_TEXT = (".xlsx", ".xls", ".ods", ".gz", ".zst", ".zip", ".parquet")
#: Warnings that a file's form would bring into every later report.
_DOUBTS = ("ambiguous-format", "ids-differ", "tokens-differ", "several-tag-columns", "tags-repaired")


def record_path(output: Path) -> Path:
    return output.with_name(f"{output.name}.record.json")


def check_target(output: Path, inputs: Iterable[Path]) -> None:
    """A file may be replaced only if it is still as an earlier run of this command wrote it."""
    if output == STDIN or output.suffix.lower() in _NOT_TEXT:
        raise InputError(
            "The output is a text file, with a record beside it.",
            "Give --write a name such as zeroshot.txt, zeroshot.tsv or zeroshot.jsonl.",
        )
    record = record_path(output)
    check_output(output)
    check_output(record)
    with guarded():
        protect(*inputs)
        claim(output, record)
    try:
        recorded = json.loads(record.read_bytes())["details"]["output"]["sha256"]
    except (OSError, ValueError, LookupError, TypeError):
        recorded = None
    if output.exists() and not (
        output.is_file() and hashlib.sha256(output.read_bytes()).hexdigest() == recorded
    ):
        taken = output
    elif record.exists() and recorded is None:
        taken = record
    else:
        return
    raise InputError(
        "This file exists, and isn't as goldline zeroshot left it.",
        "Choose another name, or remove it.",
        file=str(taken),
    )


def content_for(task: Task[Any], answers: Sequence[Any], output: Path) -> bytes:
    """The bytes of the first layout that the task reads as these answers, if possible without a warning."""
    reading, doubtful = task.options.reading, None
    with tempfile.TemporaryDirectory() as folder:
        for number, layout in enumerate(layouts(task.test, answers, reading, output.suffix.lower())):
            # A byte order mark outranks the --encoding that the gold data needs.
            content = layout().encode("utf-8" if reading.encoding is None else "utf-8-sig")
            trial = Path(folder, f"{number}{output.suffix}")
            trial.write_bytes(content)
            earlier = set(task.notices)
            try:
                found = task.plain(task.read_output(trial.name, trial))
            except InputError:
                continue
            if found == list(answers):
                if not any(notice.code in _DOUBTS for notice in set(task.notices) - earlier):
                    return content
                doubtful = doubtful or content
    if doubtful is None:
        raise InputError(
            "goldline score couldn't read the answers back from a file of this name with these options.",
            "Name it NAME.jsonl, and leave out --input-format if the gold data is read without it.",
            file=str(output),
        )
    return doubtful
