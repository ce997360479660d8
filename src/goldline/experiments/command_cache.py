"""Keeps the results of users' commands, so that a pipeline stage or a fold runs only when something changed.

A result depends on the command line, on the data handed to it, and on the files and folders that the command
names, such as its script. What a script imports or opens by itself can't be seen.
"""

import hashlib
import json
import os
import re
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from goldline.errors import InputError
from goldline.experiments.commands import Command
from goldline.files import write_file
from goldline.overwrites import protect

#: Part of every key, so that a later layout of the cache never misreads this one.
_VERSION = 1
#: What may stand around a path inside one word, as in --data=a,b or in a line handed to a shell.
_AROUND_PATHS = re.compile(r"""[\s=,:;|&<>()'"@]+""")
#: Bytes. A fingerprint of a larger file is its size and modification time.
_LARGEST_HASHED = 1 << 24
_CODE = frozenset({".py", ".sh", ".pl", ".r", ".js", ".rb", ".jl", ".toml", ".yaml", ".yml", ".cfg", ".ini"})


def cache_key(*parts: object) -> str:
    """A hash of JSON values that together decide a result."""
    return _sha256(json.dumps([_VERSION, *parts]).encode())


def named_paths(command: Command, home: Path = Path()) -> list[Path]:
    """The files and folders that a command names, if it runs in ``home``, and the module after ``-m``.

    ``home``, the folders above it and absolute folders don't count: '.' and '/tmp' are places to work in,
    whose content changes with every run.
    """
    names: set[str] = set()
    for before, word in zip(("", *command.words), command.words, strict=False):
        names |= {word, word.partition("=")[2], *_AROUND_PATHS.split(word)}
        if before == "-m":
            names |= {word.partition(".")[0], f"{word}.py"}

    def counts(name: str) -> bool:
        # os.path takes a word that is too long for a name as no file, where pathlib raises.
        if os.path.isdir(path := home / name):  # noqa: PTH112
            return not (Path(name).anchor or home.resolve().is_relative_to(path.resolve()))
        return os.path.isfile(path)  # noqa: PTH113

    return sorted({home / name for name in names if name and counts(name)})


def program_files(command: Command) -> list[Path]:
    """The files that a command starts: its program on the PATH, and the source of a module after ``-m``."""
    names = [shutil.which(command.words[0]) or command.words[0]]
    for before, word in zip(command.words, command.words[1:], strict=False):
        if before == "-m":
            names += [word.replace(".", "/") + ending for ending in (".py", "/__main__.py")]
    return [Path(name) for name in names if os.path.isfile(name)]  # noqa: PTH113


class CommandCache:
    """A folder of results, each under a key.

    A pipeline's result is a folder that later stages read in place, and its key holds the ``content_hash`` of
    every input. A fold's command may also name a log, and only running it tells a log from an input. So its
    result is stored with the ``fingerprints`` of the files that it left alone, and ``load`` checks those.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._hashes: dict[tuple[Path, int, int], str] = {}
        self._inputs: set[str] = set()

    @contextmanager
    def creating(self, output: Path) -> Iterator[Path]:
        """Yield a path to write, which becomes ``output`` with all that lies beside it if the block succeeds.

        ``output`` is in a folder of its own in the cache. A killed command leaves nothing to reuse.
        """
        if not self.folder.exists():
            self.folder.mkdir(parents=True, exist_ok=True)
            write_file(self.folder / ".gitignore", "*\n")
        with tempfile.TemporaryDirectory(prefix="unfinished-", dir=self.folder) as scratch:
            draft = Path(scratch, output.parent.name, output.name).absolute()
            draft.parent.mkdir()
            yield draft
            if not output.exists():  # Another run may have finished it meanwhile.
                shutil.rmtree(output.parent, ignore_errors=True)
                draft.parent.rename(output.parent)

    def load(self, key: str) -> bytes | None:
        """A stored output, or None if there is none, it is damaged, or one of its inputs has changed."""
        try:
            header, _, output = (self.folder / key).read_bytes().partition(b"\n")
            record = json.loads(header)
            current = self.fingerprints(list(map(Path, record["files"])))
            unchanged = all(current.get(str(Path(name)), old) == old for name, old in record["files"].items())
            if not unchanged or record["sha256"] != _sha256(output):
                return None
        except (OSError, ValueError, KeyError, TypeError, AttributeError):
            return None
        self._inputs.update(record["files"])
        return output

    def store(self, key: str, output: bytes, before: Mapping[str, str]) -> bool:
        """Store an output, and return whether that worked.

        ``before`` holds the ``fingerprints`` from before the command ran. What has changed since is taken for
        a log and left out, unless it is code or settings, which the user may have edited meanwhile.
        """
        after = self.fingerprints(list(map(Path, before)))
        inputs = {name: old for name, old in before.items() if after.get(name) == old or _is_code(Path(name))}
        self._inputs.update(inputs)
        header = json.dumps({"files": inputs, "sha256": _sha256(output)})
        try:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            write_file(self.folder / key, header.encode() + b"\n" + output)
        except (OSError, InputError):
            return False
        return True

    def content_hash(self, path: Path) -> str:
        """The SHA-256 of a file, or a hash of all that a folder holds. An unchanged file is read once."""
        if path.is_dir():
            return _sha256(json.dumps([[p.name, self.content_hash(p)] for p in self._entries(path)]).encode())
        protect(path)
        status = path.stat()  # A command, or the user during a long run, may change a file.
        if (state := (path, status.st_size, status.st_mtime_ns)) not in self._hashes:
            with path.open("rb") as stream:
                self._hashes[state] = hashlib.file_digest(stream, "sha256").hexdigest()
        return self._hashes[state]

    def fingerprints(self, paths: list[Path]) -> dict[str, str]:
        """For each readable path, a text that changes with it. Large files and folders aren't read."""
        found = {}
        for path in paths:
            with suppress(OSError):
                is_small = path.is_file() and path.stat().st_size <= _LARGEST_HASHED
                found[str(path)] = self.content_hash(path) if is_small else self._size_and_time(path)
        return found

    def protect_inputs(self) -> None:
        """Keep outputs from replacing the inputs of loaded and stored results, also inside folders."""
        paths = list(map(Path, self._inputs))
        while paths:
            protect(path := paths.pop())
            with suppress(OSError):
                paths += self._entries(path) if path.is_dir() else ()

    def _size_and_time(self, path: Path) -> str:
        if path.is_dir():
            return cache_key([[entry.name, self._size_and_time(entry)] for entry in self._entries(path)])
        status = path.stat()
        return f"{status.st_size} {status.st_mtime_ns}"

    def _entries(self, folder: Path) -> Iterator[Path]:
        """What a folder holds, without links that loop and without what running a command leaves there."""
        for path in sorted(folder.iterdir()):
            if path.name in ("__pycache__", ".git"):
                continue
            if path.is_file():
                yield path
            elif path.is_dir() and (target := path.resolve()) != self.folder.resolve():
                is_loop = path.is_symlink() and any(target == above.resolve() for above in path.parents)
                if not is_loop:
                    yield path


def _is_code(path: Path) -> bool:
    is_executable = os.name != "nt" and os.access(path, os.X_OK)
    return not path.is_dir() and (path.suffix.lower() in _CODE or is_executable)


def _sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
