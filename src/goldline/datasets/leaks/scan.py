"""Scans the shards of a corpus on threads, and sums up what the scan covered."""

import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import field, replace
from pathlib import Path

from goldline.datasets.leaks.blocks import Block
from goldline.datasets.leaks.corpus import CorpusFile, Problem, Shard
from goldline.datasets.leaks.index import Index
from goldline.datasets.leaks.search import Finding, Place, search
from goldline.datasets.leaks.shards import ShardReader
from goldline.details import Message
from goldline.details.leaks import CorpusSummary, ScanDetails, ScanProblem
from goldline.errors import InputError, listing, place, plural
from goldline.formats.text_file import uncompressed_name
from goldline.frozen import frozen
from goldline.report import Notices
from goldline.threads import thread_count, thread_map

# The scan of a shard, a pure function of the index and the shard, and a pool of threads to run it.

_NOT_UTF8 = "The line isn't valid UTF-8, so copies may be missed. Convert the file, or name its --encoding."


@frozen
class Status:
    """How far a shard's scan has come, in rows and in bytes."""

    rows: int = 0
    position: int = 0
    done: bool = False
    problems: Mapping[str, Problem] = field(default_factory=dict)
    searched: tuple[str, ...] = ()


@frozen
class ScanStep:
    """What a shard held between its previous status and this one."""

    shard: int
    status: Status
    findings: Mapping[int, Finding]


def scan_shard(index: Index, shard: Shard, status: Status, threads: int = 1) -> Iterator[ScanStep]:
    """Go on from ``status`` to the end of the shard."""
    reader = ShardReader(shard)
    reader.problems.update(status.problems)
    blocks = _after(reader.blocks(), status.rows)
    for stretch in search(index, blocks, shard=shard.number, row=status.rows, threads=threads):
        if stretch.damaged is not None:
            reader.problems.setdefault("encoding", Problem(_NOT_UTF8, stretch.damaged))
        position = max(status.position, reader.position)
        status = Status(status.rows + stretch.rows, position, problems=dict(reader.problems))
        yield ScanStep(shard.number, status, stretch.findings)
    searched = tuple(sorted(reader.searched))
    status = replace(status, position=shard.size, done=True, problems=reader.problems, searched=searched)
    yield ScanStep(shard.number, status, {})


def _after(blocks: Iterable[Block], rows: int) -> Iterator[Block]:
    """A file always falls into the same blocks, and a status is only ever taken between two."""
    for block in blocks:
        if rows <= 0:
            yield block
        else:
            rows -= block.text.count(b"\n")


def scan_on_threads(
    index: Index, work: Sequence[tuple[Shard, Status]], take: Callable[[ScanStep], None]
) -> None:
    """Threads that get no shard of their own help with the others', as for one large gzip file."""
    helpers = -(-thread_count() // max(1, len(work)))
    stop = threading.Event()

    def run(job: tuple[Shard, Status]) -> None:
        for step in scan_shard(index, *job, helpers):
            if stop.is_set():
                return
            take(step)

    try:
        thread_map(run, work, "Scanning")
    finally:
        stop.set()


# What a finished scan covered: the lines of its places, its files, and what it couldn't read.

_NAMED = 5


class Coverage:
    def __init__(self, shards: Sequence[Shard], statuses: Sequence[Status]) -> None:
        self._shards, self._statuses = shards, statuses
        # A shard in the middle of a file counts lines from its own start.
        self._before = []
        rows = 0
        for shard, status in zip(shards, statuses, strict=True):
            rows = rows if shard.start and shard.file.is_seekable else 0
            self._before.append(rows)
            rows += status.rows
        self.files = list({shard.file.path: shard.file for shard in shards}.values())
        self.problems = self._problems()

    def locate(self, where: Place) -> tuple[str, int]:
        return self._shards[where.shard].file.name, self._before[where.shard] + where.line

    def _problems(self) -> list[ScanProblem]:
        """The first problem of each kind in each file."""
        found: dict[tuple[str, str], ScanProblem] = {}
        for shard, status, before in zip(self._shards, self._statuses, self._before, strict=True):
            for kind, problem in sorted(status.problems.items()):
                line = problem.line and before + problem.line
                entry = ScanProblem(file=shard.file.name, line=line, cause=Message(problem.cause))
                found.setdefault((shard.file.name, kind), entry)
        return list(found.values())

    def sound_files(self) -> list[CorpusFile]:
        damaged = {problem["file"] for problem in self.problems}
        return [file for file in self.files if file.name not in damaged]

    def seemingly_parallel(self) -> list[str]:
        """Text files of equally many lines that are the only two, or are named like a.es and a.gn."""
        rows = Counter[str]()
        for shard, status in zip(self._shards, self._statuses, strict=True):
            if shard.file.format == "lines":
                rows[shard.file.name] += status.rows
        groups = defaultdict(list)
        for name, count in rows.items():
            groups[count, len(rows) > 2 and Path(uncompressed_name(name)).with_suffix("")].append(name)
        return next((names for names in groups.values() if len(names) > 1), [])

    def details(self) -> ScanDetails:
        corpus: CorpusSummary = {
            "files": len(self.files),
            "bytes": sum(file.size for file in self.files),
            "rows": sum(status.rows for status in self._statuses),
            "formats": dict(Counter(file.format for file in self.files if file.problem is None)),
            "columns": sorted({column for status in self._statuses for column in status.searched}),
        }
        return {"complete": not self.problems, "corpus": corpus, "problems": self.problems}

    def check(self, notices: Notices) -> None:
        """Warn about what is missing from the scan, and refuse one that read nothing at all."""
        if not any(status.rows for status in self._statuses):
            for problem in self.problems:
                raise InputError(problem["cause"], file=problem["file"], line=problem["line"])
            raise InputError(
                "The corpus is empty.", "Check that whatever wrote it has finished.", file=self.files[0].name
            )
        if self.problems:
            damaged = list(dict.fromkeys(problem["file"] for problem in self.problems))
            first = self.problems[0]
            notices.add(
                "incomplete-scan",
                f"The scan is incomplete: {plural(len(damaged), 'file')} couldn't be read in full "
                f"({listing(damaged, _NAMED)}), so there may be more leaks. "
                f"{place(first['file'], first['line'])}: {first['cause']}",
            )
        if empty := [file.name for file in self.files if not file.size and file.problem is None]:
            notices.add("empty-file", f"{listing(empty, _NAMED)}: empty, so there was nothing to search.")
