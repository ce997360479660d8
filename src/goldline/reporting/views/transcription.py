"""What a transcription report adds to the score table: the kinds of error, and where they fall."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from goldline.errors import InputError, listing
from goldline.report import Json, Report, System
from goldline.reporting.blocks import Block, Cell, Detail, Figure, Heading, Paragraph, Table
from goldline.reporting.views import leaderboard

# The commonest near misses of a transcription report, as a file for ``--variants``.

_HEADER = """\
# goldline variants, version 1
# A draft: these pairs only look alike. Delete each line whose two spellings are
# different words, or it will hide real errors. A list drawn from the outputs
# that it then scores flatters them: draft it on development data.
"""


def commonest_pairs(report: Report) -> list[tuple[str, str, int]]:
    """Two spellings and how often one stood for the other, over all systems, commonest first."""
    counts: Counter[tuple[str, str]] = Counter()
    for system in report.systems:
        for entry in system.details.get("excerpts", {}).get("spellings", ()):
            pair = entry["reference"], entry["output"]
            counts[pair[::-1] if pair[::-1] in counts else pair] += entry["count"]
    return [(*pair, count) for pair, count in counts.most_common()]


def draft_variants(report: Report) -> str:
    """One pair on each line, with its count in a comment."""
    if not any("spellings" in system.details.get("excerpts", {}) for system in report.systems):
        raise InputError(
            "This report has no list of spellings to draft variants from.",
            "Score a transcription, without --resamples 0.",
        )
    # A spelling that opens with '# ' would be read back as a comment.
    pairs = [pair for pair in commonest_pairs(report) if "#" not in (pair[0].split()[0], pair[1].split()[0])]
    return _HEADER + "".join(f"{first}\t{second}\t# {count}\n" for first, second, count in pairs)


#: Systems, and classes of words, that the terminal shows.
_SHOWN = 5
_KINDS = {
    "correct": "Correct",
    "substitutions": "Substituted",
    "deletions": "Deleted",
    "insertions": "Inserted",
}
_COUNTED = {"cer": "characters", "mixed-er": "words and characters"}
#: Below this share of the words, a second script is a curiosity.
_NOTABLE = 0.01


def breakdown(report: Report) -> Iterator[Block]:
    systems = leaderboard.ranked(report)
    blocks = [
        *_kinds(report, systems),
        *_spelling(report, systems),
        *_classes(report, systems),
        *_as_transcribers(report, systems),
    ]
    if blocks:
        yield Heading("Errors")
        yield from blocks


def _title(report: Report, metric: str) -> str:
    return report.metrics[metric].title if metric in report.metrics else metric.upper()


def _brief(table: Table) -> Iterator[Block]:
    """A table with a row for each system; of many, the terminal gets the best."""
    if len(table.rows) <= _SHOWN:
        yield table
        return
    yield replace(
        table, rows=table.rows[:_SHOWN], caption=f"{table.caption} (best {_SHOWN} of {len(table.rows)})"
    )
    yield Detail(f"{table.caption}, all systems", [table])


def _kinds(report: Report, systems: Sequence[System]) -> Iterator[Block]:
    counted = [
        name
        for name in report.metrics
        if systems and all(name in s.scores and "substitutions" in s.scores[name].details for s in systems)
    ]
    if counted:
        name = counted[0]
        rows: list[list[Cell]] = [
            [system.name, *(round(system.scores[name].details[kind]) for kind in _KINDS)]
            for system in systems
        ]
        caption = f"{_title(report, name)} counts, in {_COUNTED.get(name, 'words')}"
        yield from _brief(Table(["System", *_KINDS.values()], rows, caption))


def _spelling(report: Report, systems: Sequence[System]) -> Iterator[Block]:
    found = {system.name: system.details["spelling"] for system in systems if "spelling" in system.details}
    if not any(entry["share"] for entry in found.values()):
        return
    title = _title(report, next(iter(found.values()))["metric"])
    rows: list[list[Cell]] = [
        [
            name,
            e["near_misses"],
            e["splits"],
            Figure(e["share"], digits=1),
            Figure(e["rate_without"], digits=1),
        ]
        for name, e in found.items()
    ]
    headers = ["System", "Near", "Split", "Share", "Rest"]
    yield from _brief(Table(headers, rows, "Errors that may be only spelling"))
    yield Paragraph(
        f"Near: a letter or so off. Split: a space in another place. Share: their percentage of all errors. "
        f"Rest: the {title} without them.",
        "note",
    )
    if pairs := commonest_pairs(report):
        commonest = listing(f"{first} / {second} ({count:,})" for first, second, count in pairs[:3])
        yield Paragraph(
            f"Commonest: {commonest}. Some will be different words: --draft-variants FILE lists the pairs "
            "to check, and --variants FILE accepts those that you keep.",
            "note",
        )
        yield Detail("Commonest near misses", [Table(["Reference", "Output", "Times"], pairs[:50], keys=2)])


def _classes(report: Report, systems: Sequence[System]) -> Iterator[Block]:
    for noun in ("script", "language"):
        described = [system for system in systems if f"by_{noun}" in system.details]
        if not described:
            continue
        best = described[0].details
        sizes = [entry["words"] for key, entry in best[f"by_{noun}"].items() if key != "no letters"]
        caption = f"{_title(report, best['spelling']['metric'])} by the reference word's {noun}"
        whole = _class_table(described, noun, caption, None)
        if noun == "script" and sum(sorted(sizes)[:-1]) < _NOTABLE * sum(sizes):
            yield Detail(caption, [whole])
            continue
        brief = _class_table(described[:3], noun, caption, _SHOWN)
        if len(described) > 3:
            brief = replace(brief, caption=f"{caption} (best 3 of {len(described)})")
        yield brief
        if brief != whole:
            yield Detail(f"{caption}, in full", [whole])


def _class_table(systems: Sequence[System], noun: str, caption: str, most: int | None) -> Table:
    """A column for each system. The words are the first one's: a choice of references can move them."""
    sections = [
        [
            [key, entry["words"], *(_rate(system, section, key) for system in systems)]
            for key, entry in _largest_first(systems[0].details.get(section, {}))[:most]
        ]
        for section in (f"by_{noun}", "by_position")
    ]
    headers = [noun.capitalize(), "Words", *(system.name for system in systems)]
    return Table(headers, sections[0] + sections[1], caption, [len(sections[0])] if sections[1] else ())


def _largest_first(classes: Json) -> list[tuple[str, Json]]:
    return sorted(classes.items(), key=lambda entry: (-entry[1]["words"], entry[0]))


def _rate(system: System, section: str, key: str) -> Figure:
    return Figure(system.details.get(section, {}).get(key, {}).get("rate"), digits=1)


def _as_transcribers(report: Report, systems: Sequence[System]) -> Iterator[Block]:
    found = {s.name: s.details["as_a_transcriber"] for s in systems if "as_a_transcriber" in s.details}
    if names := [name for name in report.metrics if found and name in next(iter(found.values()))]:
        rows: list[list[Cell]] = [
            [system, *(Figure(rates[name], digits=1) for name in names)] for system, rates in found.items()
        ]
        rows[:0] = [
            [people.name, *(Figure(people.scores[name].value, digits=1) for name in names)]
            for people in report.systems
            if (people.name, people.role) == ("transcribers", "human")
        ]
        headers = ["System", *(_title(report, name) for name in names)]
        yield from _brief(Table(headers, rows, "On equal terms: each reference left out in turn"))
