"""The report of a leak search."""

from collections.abc import Iterator, Mapping, Sequence

from goldline.errors import listing, place, plural
from goldline.report import Json, Report
from goldline.reporting.blocks import Block, Cell, Definitions, Detail, Figure, Heading, Paragraph, Table

_WAYS = {
    "exact": ("verbatim", "equal to a whole training item"),
    "normalized": ("normalized", "equal but for case, punctuation, spacing, Unicode"),
    "inside": ("inside", "all of it within a longer text"),
    "near": ("nearly", "{threshold:.0%} or more of it in one passage"),
}
_SHOWN = 6
_QUOTE = 130


def view(report: Report) -> Iterator[Block]:
    counts, details = report.counts, report.details
    test = next(entry.path for entry in report.inputs if entry.role == "test")
    texts = {excerpt["item"]: excerpt for excerpt in details.get("excerpts", ())}
    yield Heading(f"Leak search: {plural(report.items, 'item')} of {test}")
    yield Paragraph(_headline(report), "lead")
    if counts["leaked"]:
        yield _ways(report)
    yield from _problems(details["problems"])
    yield from _hits(details["hits"], texts, report)
    yield from _conflicts(details["hits"], counts, report)
    yield from _apart(report, texts)
    yield from _copies(details)
    yield Paragraph(_searched(report), "note")


def _headline(report: Report) -> str:
    leaked, complete = report.counts["leaked"], report.details["complete"]
    if leaked:
        return f"{leaked:,} found in the corpus" + ("." if complete else ", but the scan is incomplete.")
    if complete:
        return "Test items: none found in these files. That says nothing of any other text."
    return "Test items: none found in these files, but the scan is incomplete."


def _ways(report: Report) -> Table:
    def row(name: str, count: int, meaning: str) -> list[Cell]:
        return [name, count, Figure(100 * count / report.items, digits=1), meaning]

    rows = [
        row(name, report.counts[way], meaning.format(threshold=report.details["threshold"]))
        for way, (name, meaning) in _WAYS.items()
    ]
    return Table(
        ["Found", "Items", "%", "Meaning"], [*rows, row("any way", report.counts["leaked"], "")], breaks=[4]
    )


def _problems(problems: Sequence[Json]) -> Iterator[Block]:
    if problems:
        yield Heading("Not searched in full")
        entries = [(place(problem["file"], problem["line"]), problem["cause"]) for problem in problems]
        yield Definitions(entries[:_SHOWN])
        yield from _rest(len(entries), "problems", Definitions(entries))


def _rest(count: int, nouns: str, every: Block) -> Iterator[Block]:
    if count > _SHOWN:
        yield Paragraph(
            f"{_SHOWN} of {count:,} {nouns} are shown; the JSON and HTML reports have them all.", "note"
        )
        yield Detail(f"All {count:,} {nouns}", [every])


def _item(entry: Json) -> str:
    return f"test[{entry['item']}]" if entry["test_line"] is None else f"line {entry['test_line']}"


def _copy(entry: Json, report: Report) -> str:
    in_files = report.details["corpus"]["files"]
    return place(entry["file"], entry["line"]) if in_files else f"{entry['file']}[{entry['line'] - 1}]"


def _way(hit: Json) -> str:
    return _WAYS[hit["way"]][0] + (f", {int(100 * hit['share'])}%" if hit["way"] == "near" else "")


def _hits(hits: Sequence[Json], texts: Mapping[int, Json], report: Report) -> Iterator[Block]:
    nouns = "longer hits" if report.counts["short_leaked"] else "hits"
    hits = [hit for hit in hits if not hit["short"]]
    if not hits:
        return
    yield Heading("Where")
    for hit in _examples(hits):
        more = f", and {plural(hit['copies'] - 1, 'more place')}" if hit["copies"] > 1 else ""
        entries = [(_item(hit), f"{_way(hit)}: {_copy(hit, report)}{more}")]
        if text := texts.get(hit["item"]):
            sides = ("corpus",) if hit["way"] == "exact" else ("test", "corpus")
            entries += [("" if len(sides) == 1 else side, _cut(text[side])) for side in sides]
        yield Definitions([(term.ljust(10), text) for term, text in entries])
    yield from _rest(len(hits), nouns, _hit_table(hits, texts, report))


def _examples(hits: Sequence[Json]) -> list[Json]:
    """The first few of each way, since it is the looser ways that need a look."""
    by_way = [[hit for hit in hits if hit["way"] == way][:_SHOWN] for way in _WAYS]
    turns = sorted((turn, way) for way, some in enumerate(by_way) for turn in range(len(some)))[:_SHOWN]
    return [by_way[way][turn] for turn, way in sorted(turns, key=lambda entry: entry[::-1])]


def _cut(text: str) -> str:
    return text if len(text) <= _QUOTE else text[: _QUOTE - 1] + "…"


def _hit_table(hits: Sequence[Json], texts: Mapping[int, Json], report: Report) -> Table:
    sides = ("test", "corpus") if texts else ()
    rows = [
        [
            _item(hit),
            _way(hit),
            _copy(hit, report),
            hit["copies"],
            *(texts[hit["item"]][side] for side in sides),
        ]
        for hit in hits
    ]
    return Table(["Item", "Found", "Where", "Copies", *(f"{side.capitalize()} text" for side in sides)], rows)


def _conflicts(hits: Sequence[Json], counts: Mapping[str, int], report: Report) -> Iterator[Block]:
    rows = [
        [_item(hit), conflict["label"], conflict["other"], _copy(conflict, report)]
        for hit in hits
        if (conflict := hit.get("conflict"))
    ]
    if rows:
        always = counts["conflicts_always"]
        yield Heading("Conflicting labels")
        yield Paragraph(
            f"For {plural(len(rows), 'item')} the corpus has a copy under another label; for "
            f"{'all' if always == len(rows) else f'{always:,}'} of them it has none under the test set's."
        )
        headers = ["Item", "Test label", "Corpus label", "Where"]
        yield Table(headers, rows[:_SHOWN])
        yield from _rest(len(rows), "conflicts", Table(headers, rows))


def _apart(report: Report, texts: Mapping[int, Json]) -> Iterator[Block]:
    counts, details = report.counts, report.details
    short = [hit for hit in details["hits"] if hit["short"]]
    entries = []
    if counts["short"]:
        found = listing(map(_item, short), _SHOWN)
        entries.append(
            (
                "Very short",
                f"{plural(counts['short'], 'item')} under {details['short_below']} letters, "
                "matched only whole. "
                + (
                    f"{len(short):,} found and counted above, perhaps by chance: {found}."
                    if short
                    else "None found."
                ),
            )
        )
    if strict := counts["no_near_search"] - counts["short"]:
        entries.append(
            (
                "Only in full",
                f"{plural(strict, 'item')}, too short or too templated for near copies to count.",
            )
        )
    if groups := [_group(group) for group in details["duplicates"]]:
        repeats = plural(counts["duplicates"], "item repeats", "items repeat")
        entries.append(("Duplicates", f"{repeats} an earlier test item: {listing(groups, 4)}."))
    if counts["blank"]:
        entries.append(("Blank", f"{plural(counts['blank'], 'item')}, ignored."))
    if entries:
        yield Heading("The test set")
        yield Definitions(entries)
    if short:
        yield Detail("Very short items that were found", [_hit_table(short, texts, report)])
    if groups:
        yield Detail(
            "Duplicates within the test set", [Table(["Equal items"], [[group] for group in groups])]
        )


def _group(group: Json) -> str:
    noun, members = ("lines", group["test_lines"]) if group["test_lines"] else ("items", group["items"])
    labels = f" (labelled {listing(group['labels'])})" if len(group["labels"]) > 1 else ""
    return f"{noun} {' = '.join(map(str, members[:4]))}{' = …' if len(members) > 4 else ''}{labels}"


def _copies(details: Json) -> Iterator[Block]:
    if test := details.get("test_copy"):
        yield Paragraph(
            f"Wrote {test['path']}: {plural(test['kept'], 'item')} kept, {test['removed']:,} removed."
            + _parallel(test)
        )
    if train := details.get("train_copy"):
        yield Paragraph(
            f"Wrote {plural(train['files'], 'file')} to {train['path']}: "
            f"{plural(train['removed'], 'row')} removed.{_parallel(train)}"
        )


def _parallel(copy: Json) -> str:
    if copy["parallel"]:
        return f" The same lines were left out of {listing(copy['parallel'])}."
    return ""


def _searched(report: Report) -> str:
    corpus, test = report.details["corpus"], report.details["test"]
    rows = plural(corpus["rows"], "row")
    if corpus["files"]:
        names = listing((entry.path for entry in report.inputs if entry.role == "corpus"), 4)
        columns = ["all strings" if name == "*" else f"'{name}'" for name in corpus["columns"]]
        facts = [
            plural(corpus["files"], "file"),
            _size(corpus["bytes"]),
            rows,
            f"read as {listing(corpus['formats'])}",
        ]
        text = f"Searched {names}: {', '.join(facts)}" + (
            f"; text from {listing(columns)}." if columns else "."
        )
    else:
        text = f"Searched {rows} in memory."
    if test["format"] != "memory":
        text += f" The test set was read as {test['format']}" + (
            f", column '{test['column']}'." if test["column"] else "."
        )
    return text


def _size(size: int) -> str:
    for unit, power in (("TB", 12), ("GB", 9), ("MB", 6), ("kB", 3)):
        if size >= 10**power:
            return f"{size / 10**power:.1f} {unit}"
    return plural(size, "byte")
