"""``goldline.leaks``: find test items in training text."""

import os
from collections.abc import Iterable, Sequence
from numbers import Real
from pathlib import Path

from goldline import progress
from goldline.data import Data, as_list, as_path
from goldline.datasets.leaks import copies
from goldline.datasets.leaks.corpus import CorpusFile, HeldOut, Shard, find_files, read_held_out, shards_of
from goldline.datasets.leaks.index import SHORT, THRESHOLD, Index
from goldline.datasets.leaks.outcome import Outcome, found_sentence, outcome_of
from goldline.datasets.leaks.scan import Coverage, ScanStep, scan_on_threads
from goldline.datasets.leaks.state import ScanState
from goldline.datasets.leaks.training import search_side
from goldline.details.leaks import CleanTrainCopy, CorpusSummary, LeaksDetails, ScanDetails
from goldline.errors import InputError, listing, plural, quoted
from goldline.files import cleanup_guard
from goldline.formats.columns import folded
from goldline.formats.items import Items
from goldline.formats.registry import format_named
from goldline.formats.text_file import ReadOptions, check_encoding
from goldline.formats.texts.segments import texts_in_memory
from goldline.overwrites import guarded
from goldline.report import Input, Notices, Report
from goldline.tasks.base import LeakSide
from goldline.threads import limited_to


@guarded()
def leaks(
    test: Data,
    corpus: Data | Iterable[Path],
    *,
    text_column: str | int | None = None,
    column: str | int | None = None,
    input_format: str | None = None,
    encoding: str | None = None,
    threshold: float = THRESHOLD,
    write_test: Path | None = None,
    write_train: Path | None = None,
    parallel: Sequence[Path] = (),
    state: Path | None = None,
    scheduler: str | None = None,
    threads: int | None = None,
) -> Report:
    """Search a corpus for test items: verbatim, normalized, inside longer texts, and nearly.

    ``test`` is a file or a list of texts. ``corpus`` is a path to a file, a folder or a glob pattern,
    a list of such paths, or a list of texts. ``column`` names the labels. A near copy holds at least
    ``threshold`` of an item. ``write_test`` is a new file for the items that weren't found, and
    ``write_train`` a folder for the corpus without its hits; ``parallel`` files lose the same lines.
    An interrupted scan resumes from the file ``state``, by default one in the user's cache.
    ``scheduler`` is a Dask address, or 'local'.
    """
    _check_options(threshold, scheduler, write_test=write_test, write_train=write_train, state=state)
    if input_format is not None:
        format_named(input_format)
    check_encoding(encoding)
    threshold, notices = float(threshold), Notices()
    columns = [None if name is None else str(name) for name in (column, text_column)]
    reading = ReadOptions(columns[0], columns[1], input_format=input_format, encoding=encoding)
    held_out = read_held_out(test, reading)
    beside = _parallel_files(parallel, write_test, write_train, encoding)
    if write_test is not None:
        copies.check_test_copy(held_out, write_test, beside)
    entries = [corpus] if as_path(corpus) else as_list(corpus, "corpus")
    paths = [path for path in map(as_path, entries) if path is not None]
    with limited_to(threads):
        index = _index_of(held_out, threshold)
        if paths and len(paths) == len(entries):
            files = find_files(paths, held_out.path, reading, notices)
            if write_train is not None:
                copies.check_train_copy(files, write_train, beside)
            outcome, coverage = _search_files(index, held_out, files, state, scheduler, notices)
            details = coverage.details()
            if write_train is not None:
                details["train_copy"] = _write_train(index, coverage, write_train, beside, notices)
            _check_text_column(reading.text_column, held_out, details["corpus"]["columns"], notices)
        elif write_train or state or scheduler:
            raise InputError("write_train, state and scheduler need a corpus of files.", "Pass paths.")
        else:
            outcome, details = _search_texts(index, held_out, _corpus_texts(entries))
    if write_test is not None:
        details["test_copy"] = copies.write_test_copy(
            held_out, [hit["item"] for hit in outcome.hits], write_test, beside
        )
    return _report(held_out, paths, outcome, details, threshold, notices)


def _check_options(threshold: float, scheduler: str | None, **paths: object) -> None:
    if not (isinstance(threshold, Real) and 0.5 <= float(threshold) <= 1):
        raise InputError(f"The threshold is {threshold!r}.", "Give a share from 0.5 to 1, such as 0.8.")
    for name, path in paths.items():
        if path is not None and not isinstance(path, Path):
            raise InputError(f"{name} is a {type(path).__name__}, not a path.", "Pass pathlib.Path(...).")
    if scheduler is not None:
        from goldline.datasets.leaks.cluster import check_address

        check_address(scheduler)


def _parallel_files(
    parallel: Sequence[Path], write_test: Path | None, write_train: Path | None, encoding: str | None
) -> list[CorpusFile]:
    if not isinstance(parallel, list | tuple) or not all(isinstance(path, Path) for path in parallel):
        raise InputError("parallel isn't a list of paths.", "Pass [pathlib.Path(...)].")
    folders = [path for path in (write_test and write_test.parent, write_train) if path is not None]
    if parallel and len(folders) != 1:
        raise InputError(
            "--parallel goes with either --write-test or --write-train.", "Write one of them in each run."
        )
    return copies.parallel_files(parallel, encoding)


def _index_of(held_out: HeldOut, threshold: float) -> Index:
    items = held_out.documents.items
    index = Index(items.values, threshold)
    if not len(index.sizes):
        raise InputError("Every test item is blank.", "Check the file and --text-column.", file=items.name)
    return index


def _corpus_texts(entries: Sequence[object]) -> Sequence[str]:
    texts = texts_in_memory(entries, "corpus", allow_missing=True)
    # Searching the names would find nothing, and look like good news.
    if all(Path(text).suffix and os.path.exists(text) for text in texts):  # noqa: PTH110 - never raises
        raise InputError(
            f"The corpus is the {plural(len(texts), 'string')} {listing(map(quoted, texts), 3)}, "
            "and a string is never taken for a path.",
            "Pass pathlib.Path(...) for each file.",
        )
    return texts


def _search_texts(index: Index, held_out: HeldOut, texts: Sequence[str]) -> tuple[Outcome, ScanDetails]:
    outcome = search_side(index, LeakSide("text", held_out.documents.items, Items("corpus", texts)))
    corpus: CorpusSummary = {"files": 0, "bytes": None, "rows": len(texts), "formats": {}, "columns": []}
    return outcome, {"complete": True, "corpus": corpus, "problems": []}


def _search_files(
    index: Index,
    held_out: HeldOut,
    files: Sequence[CorpusFile],
    state_path: Path | None,
    scheduler: str | None,
    notices: Notices,
) -> tuple[Outcome, Coverage]:
    shards = shards_of(files)
    state = ScanState(index, shards, state_path, notices)
    _run_scan(index, shards, state, scheduler)
    coverage = Coverage(shards, state.statuses)
    coverage.check(notices)
    test = held_out.documents
    return outcome_of(index, test.items, test.labels, state.findings, coverage.locate), coverage


def _write_train(
    index: Index, coverage: Coverage, folder: Path, parallel: Sequence[CorpusFile], notices: Notices
) -> CleanTrainCopy:
    sound = coverage.sound_files()
    copy = copies.write_train_copy(index, sound, folder, parallel)
    if left_out := len(coverage.files) - len(sound):
        notices.add(
            "incomplete-copy",
            f"{folder} lacks the {plural(left_out, 'file')} that couldn't be searched in full.",
        )
    if copy["removed"] and (alike := coverage.seemingly_parallel()):
        notices.add(
            "unaligned-copy",
            f"{listing(alike)} have equally many lines, and each copy lost its own hits. If they go together "
            "line by line, name one as the corpus and the others with --parallel.",
        )
    return copy


@cleanup_guard()
def _run_scan(index: Index, shards: Sequence[Shard], state: ScanState, scheduler: str | None) -> None:
    work = [(shard, status) for shard, status in zip(shards, state.statuses, strict=True) if not status.done]
    with progress.step("Scanning", sum(shard.size - status.position for shard, status in work)) as advance:

        def take(step: ScanStep) -> None:
            advance(state.add(step))

        try:
            if scheduler is None:
                scan_on_threads(index, work, take)
            else:
                from goldline.datasets.leaks.cluster import scan_on_cluster

                scan_on_cluster(scheduler, index, work, take)
        except BaseException:
            state.save()
            raise
    state.discard()


def _check_text_column(
    column: str | None, held_out: HeldOut, searched: Sequence[str], notices: Notices
) -> None:
    """A name that fits no file at all is probably misspelled."""
    if column is None or held_out.documents.columns or (column.isdecimal() and searched):
        return
    if folded(column) not in map(folded, searched):
        notices.add(
            "unknown-column", f"No file has a column {quoted(column)}, so all their text was searched."
        )


def _report(
    held_out: HeldOut,
    paths: Sequence[Path],
    outcome: Outcome,
    scan: ScanDetails,
    threshold: float,
    notices: Notices,
) -> Report:
    items = held_out.documents.items
    if outcome.hits:
        where = listing(paths, 3) or "the corpus"
        notices.add("train-overlap", f"{found_sentence(outcome.counts, 'test item', where)}.")
    details: LeaksDetails = {
        **scan,
        "threshold": threshold,
        "test": {"format": held_out.format, "column": next(iter(held_out.documents.columns), None)},
        "short_below": SHORT,
        "hits": outcome.hits,
        "duplicates": outcome.duplicates,
        "short": outcome.short,
        "excerpts": outcome.excerpts,
    }
    return Report(
        "leaks",
        items=len(items),
        counts=outcome.counts,
        warnings=tuple(notices),
        inputs=(Input("test", items.name, items.sha256), *(Input("corpus", str(path)) for path in paths)),
        details=dict(details),
    )
