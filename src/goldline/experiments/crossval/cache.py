"""Outputs of finished folds, kept so that a rerun needn't train them again."""

import contextlib
import hashlib
import json
import os
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path

from goldline.errors import InputError
from goldline.experiments.commands import Command
from goldline.files import cache_folder, write_file
from goldline.frozen import frozen

#: An entry of another version has another key, and is never read.
_VERSION = 1
#: A file larger than this is known by its size and time, not by its content.
_HASHED = 1 << 24
_CODE = frozenset({".py", ".sh", ".pl", ".r", ".js", ".rb", ".jl", ".toml", ".yaml", ".yml", ".cfg", ".ini"})


@frozen
class Saved:
    """The place of one command's output on one fold."""

    path: Path
    command: Command

    @classmethod
    def of(cls, command: Command, files: Mapping[str, tuple[str, bytes]], *settings: int) -> "Saved":
        hashes = [(name, hashlib.sha256(content).hexdigest()) for name, content in files.values()]
        program = shutil.which(command.words[0])
        key = json.dumps([_VERSION, str(Path.cwd()), program, command.words, hashes, settings])
        return cls(cache_folder() / "folds" / hashlib.sha256(key.encode()).hexdigest(), command)

    def named_files(self) -> dict[str, str]:
        """A fingerprint of each file that the command names, such as its script."""
        found = {}
        for name in possible_files(self.command):
            with contextlib.suppress(OSError, ValueError):
                if (path := Path(name)).is_file():
                    size, time = (status := path.stat()).st_size, status.st_mtime_ns
                    found[name] = (
                        f"{size} {time}" if size > _HASHED else hashlib.sha256(path.read_bytes()).hexdigest()
                    )
        return found

    def load(self) -> bytes | None:
        """The output, unless it is damaged or a file that the command names has changed since."""
        try:
            top, _, output = self.path.read_bytes().partition(b"\n")
            record, now = json.loads(top), self.named_files()
            unchanged = all(now.get(name, was) == was for name, was in record["files"].items())
            return output if unchanged and record["sha256"] == hashlib.sha256(output).hexdigest() else None
        except (OSError, ValueError, KeyError, TypeError, AttributeError):
            return None

    def store(self, output: bytes, before: Mapping[str, str]) -> bool:
        """``before`` are the named files as the run began. Those that it wrote to (logs) don't count."""
        after = self.named_files()
        read = {name: was for name, was in before.items() if after.get(name) == was or _is_code(name)}
        top = json.dumps({"files": read, "sha256": hashlib.sha256(output).hexdigest()})
        try:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            write_file(self.path, top.encode() + b"\n" + output)
        except (OSError, InputError):
            return False
        return True


def possible_files(command: Command) -> Iterator[str]:
    yield shutil.which(command.words[0]) or command.words[0]
    for before, word in zip(command.words, command.words[1:], strict=False):
        yield from (word, word.partition("=")[2])
        if before == "-m":
            yield from (word.replace(".", "/") + ending for ending in (".py", "/__main__.py"))


def _is_code(name: str) -> bool:
    return Path(name).suffix.lower() in _CODE or (os.name != "nt" and os.access(name, os.X_OK))
