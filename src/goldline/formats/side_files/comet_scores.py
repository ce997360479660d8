"""What comet-score prints, and what it saves with --to_json: each segment's score for each system's file."""

import json
import re
from collections.abc import Collection
from pathlib import PurePosixPath

from goldline.formats.items import Items
from goldline.formats.text_file import TextFile

_LINE = re.compile(r"(?:([^\t]*)\t)?Segment (\d{1,18})\tscore: (\S+)(?:\t.*)?")


def read_comet_scores(file: TextFile) -> dict[str, Items[str]]:
    """The scores as written, by the name of the file that was scored. It is empty for another format."""
    return _saved(file) if file.head.lstrip().startswith("{") else _printed(file)


def system_of(scored: str, names: Collection[str]) -> str | None:
    """The system that a scored file belongs to: the one with the longest ending of its path as a name."""
    parts = PurePosixPath(scored.replace("\\", "/")).parts
    endings = ["/".join(parts[at:]) for at in range(len(parts))]
    forms = (form for ending in endings for form in (ending, ending.rpartition(".")[0]))
    return next((form for form in forms if form in names), None)


def _printed(file: TextFile) -> dict[str, Items[str]]:
    found: dict[str, tuple[list[str], list[int]]] = {}
    for number, line in enumerate(file.lines(), 1):
        if row := _LINE.fullmatch(line.strip()):
            scores, lines = found.setdefault(row[1] or "", ([], []))
            if int(row[2]) != len(scores):
                raise file.error(
                    f"Segment {row[2]} stands where segment {len(scores)} should.",
                    "Give the whole output of one run of comet-score, in its order.",
                    number,
                )
            scores.append(row[3])
            lines.append(number)
    return {name: _items(file, *own) for name, own in found.items()}


def _saved(file: TextFile) -> dict[str, Items[str]]:
    try:
        systems = json.loads(file.text)
        return {name: _items(file, [str(row["COMET"]) for row in rows]) for name, rows in systems.items()}
    except (ValueError, RecursionError, KeyError, TypeError):
        return {}


def _items(file: TextFile, scores: list[str], lines: list[int] | None = None) -> Items[str]:
    return Items(file.name, scores, lines, sha256=file.sha256, file_format="comet")
