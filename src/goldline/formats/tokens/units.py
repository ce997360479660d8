"""Moves an output's entities from tokens to characters or back, so that they count as the gold data's do."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from goldline.errors import quoted
from goldline.formats.tokens.records import Span, span_tags
from goldline.formats.tokens.tagged import Sentences
from goldline.text.sequences import Sequences
from goldline.text.spans import entity_types, read_chunks


def in_gold_units(gold: Sentences, output: Sentences) -> Sentences:
    """The output over the gold data's tokens or characters, if it has the same texts apart from spaces."""
    if gold.words is None or output.words is None or len(gold) != len(output):
        return output
    theirs, ours = list(output.words), list(gold.words)
    if entity_types(output.values.names) is None or list(map(_bare, theirs)) != list(map(_bare, ours)):
        return output
    chunks = read_chunks(output.values, output.token_error)
    if not chunks.well_formed[chunks.scheme()].all():
        raise output.error(
            output.values.sentence_of(int(chunks.spans.starts[chunks.well_formed[chunks.scheme()].argmin()])),
            f"An entity is ill-formed, and can't be set against the characters of {gold.name}.",
            "Open each entity with a B- tag.",
        )
    found: list[list[Span]] = [[] for _ in theirs]
    spans = chunks.spans
    for at, start, end, code in zip(
        chunks.sentences_of(spans.starts), spans.starts, spans.ends, spans.types, strict=True
    ):
        first = int(chunks.offsets[at])
        found[at].append(Span(int(start) - first, int(end) - first, spans.names[code]))
    tags = Sequences.of(
        [_moved(output, at, *rest) for at, rest in enumerate(zip(found, theirs, ours, strict=True))]
    )
    return replace(
        output,
        values=tags,
        layers={next(reversed(list(output.layers))): tags},
        words=gold.words,
        texts=gold.texts,
        token_lines=None,
        from_spans=True,
        by_character=gold.by_character,
    )


def _bare(units: Sequence[str]) -> str:
    return "".join("".join(units).split())


def _moved(
    output: Sentences, at: int, spans: Sequence[Span], theirs: Sequence[str], ours: Sequence[str]
) -> list[str]:
    """The tags of one sentence. A place is found by the characters before it that aren't spaces."""
    starts: dict[int, int] = {}
    ends: dict[int, int] = {}
    seen = 0
    for index, unit in enumerate(ours if spans else ()):
        if size := len(_bare(unit)):
            starts[seen] = index
            seen += size
            ends[seen] = index + 1
    places = [0]
    for unit in theirs if spans else ():
        places.append(places[-1] + len(_bare(unit)))
    refusal = partial(output.error, at)
    for span in spans:
        if places[span.start] not in starts or places[span.end] not in ends:
            raise refusal(
                f"The entity {quoted(''.join(theirs[span.start : span.end]))} starts or ends inside a "
                "token of the gold data.",
                "Give the gold data with character offsets too.",
            )
    moved = [Span(starts[places[span.start]], ends[places[span.end]], span.type) for span in spans]
    return span_tags(moved, len(ours), refusal)
