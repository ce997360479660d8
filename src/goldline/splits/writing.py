"""Writes the files of a split: all of them or none, and never over another."""

import contextlib
import gzip
import hashlib
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Self

import numpy as np

from goldline.counts import Ints
from goldline.errors import InputError, plural
from goldline.files import write_file
from goldline.overwrites import claim
from goldline.splits.datafile import DataFile, in_order
from goldline.splits.manifest import File


def file_names(part: str, endings: Sequence[str], *, folds: bool) -> list[str]:
    stems = [f"{part}/train", f"{part}/test"] if folds else [part]
    return [stem + ending for stem in stems for ending in endings]


def contents(files: Sequence[DataFile], parts: Ints, *, folds: bool) -> Iterator[list[bytes]]:
    """For each part, its files in the order of ``file_names``. Every file keeps its own order of rows."""
    orders = [np.arange(len(parts)), *(np.asarray(in_order(files[0], file)) for file in files[1:])]
    for number in range(int(parts.max()) + 1):
        sides = [parts != number, parts == number] if folds else [parts == number]
        yield [
            file.rows.cut(np.sort(order[side]).tolist())
            for side in sides
            for file, order in zip(files, orders, strict=True)
        ]


def hashed(name: str, content: bytes) -> File:
    return File(name, hashlib.sha256(content).hexdigest())


class Folder:
    """Leaving its ``with`` block by an error or Ctrl-C removes what it has written."""

    def __init__(self, path: Path, names: Sequence[str]) -> None:
        self.path = path
        self._made: list[Path] = []
        if os.path.lexists(path) and not path.is_dir():
            raise InputError("This is a file.", "Name a folder for the parts.", file=str(path))
        if taken := [name for name in names if os.path.lexists(path / name)]:
            others = f", and so {'does' if len(taken) == 2 else 'do'} {plural(len(taken) - 1, 'other')}"
            raise InputError(
                f"This file exists already{others if len(taken) > 1 else ''}. A split never overwrites.",
                "Choose another folder.",
                file=str(path / taken[0]),
            )
        claim(path, *(path / name for name in names))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        for path in reversed(self._made if failure else ()):
            with contextlib.suppress(OSError):
                path.rmdir() if path.is_dir() else path.unlink()

    def write(self, name: str, content: bytes) -> None:
        target = self.path / name
        try:
            for folder in reversed([folder for folder in target.parents if not folder.exists()]):
                folder.mkdir(exist_ok=True)
                self._made.append(folder)
        except OSError as error:
            raise InputError(
                f"The folder can't be made: {error.strerror}.", "Choose another.", file=str(target.parent)
            ) from None
        packed = name.lower().endswith(".gz")
        write_file(target, gzip.compress(content, 6, mtime=0) if packed else content, overwrite=False)
        self._made.append(target)
