"""Runs one stage of a pipeline, unless its result for this command and these inputs is there already."""

import hashlib
import json
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from goldline.errors import InputError
from goldline.experiments.commands import Command, Runner
from goldline.files import write_file
from goldline.frozen import frozen
from goldline.overwrites import protect

#: Part of every key, so that a later layout of the folder never misreads this one.
_CACHE_VERSION = 1
#: Placeholders that every command has.
OUTPUT, PYTHON = "output", "python"
#: What may stand around a path inside one word, as in --data=a,b or in a line handed to a shell.
_AROUND_PATHS = re.compile(r"""[\s=,:;|&<>()'"@]+""")


@frozen
class StageStep:
    """What a stage does for one variant: run a ``command``, hand on a ``file``, or give an empty one.

    ``file`` is a path, or the name of an earlier stage or of an entry of [files].
    """

    stage: str
    command: Command | None = None
    file: Path | str | None = None
    suffix: str = ""
    needs: Sequence[Path] = ()

    @property
    def absent(self) -> bool:
        return self.command is None and self.file is None


@frozen
class Result:
    path: Path
    ran: bool = False


class Stages:
    """Commands run in ``home``, and their results lie in ``work``."""

    def __init__(self, home: Path, work: Path, runner: Runner) -> None:
        self._home, self._work, self._runner = home, work, runner
        self._hashes: dict[tuple[Path, int, int], str] = {}
        self._results: set[Path] = set()

    def run(self, step: StageStep, inputs: Mapping[str, Path], what: str) -> Result:
        if step.file is not None:
            return Result(inputs[step.file] if isinstance(step.file, str) else step.file)
        folder = self._work / f"{step.stage}-{self._key(step, inputs)[:16]}"
        output = folder / f"{OUTPUT}{step.suffix}"
        self._results.add(output)
        if output.exists():
            return Result(output)
        self._prepare()
        # A result gets its name only when it is whole, so a killed command leaves nothing to reuse.
        with tempfile.TemporaryDirectory(prefix="unfinished-", dir=self._work) as scratch:
            draft = Path(scratch, folder.name, output.name).absolute()
            draft.parent.mkdir()
            self._make(step.command, inputs, draft, what)
            if not output.exists():  # Another run may have finished it meanwhile.
                shutil.rmtree(folder, ignore_errors=True)
                draft.parent.rename(folder)
        return Result(output, ran=step.command is not None)

    def _make(self, command: Command | None, inputs: Mapping[str, Path], draft: Path, what: str) -> None:
        if command is None:
            draft.touch()
            return
        values = {name: path.absolute() for name, path in inputs.items()}
        arguments = command.arguments({**values, OUTPUT: draft, PYTHON: sys.executable})
        stdout = None if OUTPUT in command.placeholders else draft
        self._runner.run(arguments, what, cwd=self._home, stdout=stdout)
        if not draft.exists():
            raise InputError(
                f"{what} ended without writing {{{OUTPUT}}}.",
                "Have it write there, or leave the placeholder out to take what it prints.",
            )

    def _prepare(self) -> None:
        if not self._work.exists():
            self._work.mkdir(parents=True, exist_ok=True)
            write_file(self._work / ".gitignore", "*\n")

    def _key(self, step: StageStep, inputs: Mapping[str, Path]) -> str:
        """The command, and the content of all that it names: placeholders, scripts and other files."""
        words = () if step.command is None else step.command.words
        used = () if step.command is None else sorted(step.command.placeholders & inputs.keys())
        files = [*(inputs[name] for name in used), *step.needs, *sorted(set(self._named(words)))]
        described = [_CACHE_VERSION, words, step.suffix, [self.content(path) for path in files]]
        return hashlib.sha256(json.dumps(described).encode()).hexdigest()

    def _named(self, words: Sequence[str]) -> Iterator[Path]:
        """The files and folders that a command spells out, and a module that it runs with -m."""
        for before, word in zip(("", *words), words, strict=False):
            parts = {word, word.partition("=")[2], *_AROUND_PATHS.split(word)}
            if before == "-m":
                parts |= {word.partition(".")[0], f"{word}.py"}
            for part in filter(None, parts):
                path = self._home / part
                # os.path takes a word that is too long for a name as no file, where pathlib raises.
                if os.path.isfile(path) or (os.path.isdir(path) and self._is_data(part)):  # noqa: PTH112, PTH113
                    yield path

    def _is_data(self, folder: str) -> bool:
        """'.' and '/tmp' are places to work in, whose content changes with every run."""
        is_above = self._home.resolve().is_relative_to((self._home / folder).resolve())
        return not (is_above or Path(folder).anchor)

    def content(self, path: Path) -> str:
        """A hash of a file or folder. A stage's output counts with any files that it wrote beside it."""
        has_company = path in self._results and len(list(path.parent.iterdir())) > 1
        return self._hash(path.parent if has_company else path)

    def _hash(self, path: Path) -> str:
        if path.is_dir():
            inside = sorted(part for part in path.iterdir() if self._counts(part))
            listed = json.dumps([[part.name, self._hash(part)] for part in inside])
            return hashlib.sha256(listed.encode()).hexdigest()
        protect(path)
        status = path.stat()  # A stage, or the user during a long run, may change a file.
        if (state := (path, status.st_size, status.st_mtime_ns)) not in self._hashes:
            with path.open("rb") as stream:
                self._hashes[state] = hashlib.file_digest(stream, "sha256").hexdigest()
        return self._hashes[state]

    def _counts(self, path: Path) -> bool:
        """Whether an entry of a folder is input, and not something that running leaves there."""
        if path.name in ("__pycache__", ".git") or path.resolve() == self._work.resolve():
            return False
        is_loop = path.is_symlink() and any(path.resolve() == above.resolve() for above in path.parents)
        return path.is_file() or (path.is_dir() and not is_loop)
