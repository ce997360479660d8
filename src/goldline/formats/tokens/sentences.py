"""Tagged sentences in any format, from a file or from memory."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from goldline.data import Data, as_list, as_path
from goldline.errors import InputError, quoted, unknown_choice
from goldline.formats.columns import ONE_WORD_NAMES, SENTENCE_NAMES, TAG_NAMES, WORD_NAMES
from goldline.formats.items import Items
from goldline.formats.json_records import looks_like_records, scan_records
from goldline.formats.text_file import ReadOptions, TextFile, open_file
from goldline.formats.tokens import brackets, conllu
from goldline.formats.tokens.brackets import read_brackets
from goldline.formats.tokens.conll import read_conll
from goldline.formats.tokens.conllu import read_conllu
from goldline.formats.tokens.lines import ByteLines, split_blanks
from goldline.formats.tokens.slash_tagged import has_tag, read_tag_lines, read_word_tag
from goldline.formats.tokens.tagged import Joined, Sentences
from goldline.text.labels import canonical_label
from goldline.text.sequences import NO_TAG, Sequences, as_tags, as_text
from goldline.text.spans import entity_types
from goldline.threads import thread_map

# Tells the formats of tagged sentences apart by their content.

_SAMPLE_LINES = 500
_SAMPLE_CHARACTERS = 2000
_SAMPLE_CELLS = 300
_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_JSON_LIST = re.compile(r'\s*\[\s*(\[\s*)?"[^"\n]*"\s*[,\]]')
_QUOTED_ROW = re.compile(r'"(?:[^"]|"")+"(?:[\t,;]"(?:[^"]|"")*")+\s*')


def container_format(source: TextFile, reading: ReadOptions) -> str | None:
    """'table' or 'jsonl' for the formats that aren't read as lines of blank-separated cells."""
    if source.is_workbook or source.suffix == ".csv":
        return "table"
    if source.suffix in _JSON_SUFFIXES or looks_like_records(source) or _JSON_LIST.match(source.text):
        return "table" if _is_token(next(scan_records(source))[2]) else "jsonl"
    # A header among the first lines, with commas, a title above it or a column of sentence ids.
    top = [line for line in source.unix_text[:_SAMPLE_CHARACTERS].split("\n")[:5] if line.strip()]
    if top and all(map(_QUOTED_ROW.fullmatch, top)):
        return "table"
    for at, line in enumerate(top):
        names = {cell.strip(' "').casefold() for cell in re.split("[\t,;]", line)}
        tagged = names & TAG_NAMES or (reading.column or "\n").casefold() in names
        if tagged and names & (WORD_NAMES | SENTENCE_NAMES if at == 0 else WORD_NAMES):
            titled = at > 0 and "\t" not in top[0] and not top[0].startswith("#")
            if titled or "\t" not in line or names & SENTENCE_NAMES or reading.id_column or '"' in line:
                return "table"
    return None


def _is_token(record: object) -> bool:
    """Whether a record is one row of a table of tokens, and not a sentence."""
    if not isinstance(record, dict) or any(isinstance(value, list | dict) for value in record.values()):
        return False
    names = {key.casefold() for key in record}
    return bool(names & ONE_WORD_NAMES and names & TAG_NAMES)


def line_format(lines: ByteLines, gold: Sentences | None) -> str:
    """An output's shape can be ambiguous, such as brackets without an entity: then ``gold`` decides."""
    filled = lines.filled
    sample = [text[:_SAMPLE_CHARACTERS] for text in lines.texts(filled[:_SAMPLE_LINES])]
    body = [text for text in sample if not text.startswith("#")] or sample
    rows = [split_blanks(text) for text in body]
    if sample[0].startswith(conllu.DECLARATION) or _is_conllu(lines.source, body[0], rows):
        return "conllu"
    tabbed = 2 * sum("\t" in text for text in body) > len(body)
    if not tabbed and any(brackets.ENTITY.search(text) for text in sample):
        return "brackets"
    cells = [cell for row in rows for cell in row]
    unbroken = filled[-1] - filled[0] + 1 == len(filled)
    line_a_sentence = gold is not None and len(gold) == len(filled) < len(gold.values.codes)
    one_column = len(cells) == len(rows) > 1 and not line_a_sentence
    if 2 * sum(map(has_tag, cells)) > len(cells) and (not one_column or unbroken):
        return "word-tag"
    if gold is not None and gold.format == "brackets" and (line_a_sentence or not (tabbed or _tagged(rows))):
        return "tags" if entity_types(cells) is not None else "brackets"
    if (joint := _joint(cells[:_SAMPLE_CELLS])) and entity_types(cells) is None:
        if joint in ",;" and len(cells) == len(rows):
            return "csv"
        raise lines.error(
            filled[0],
            f"{quoted(cells[0])} and the rest look like words joined to tags by {quoted(joint)}.",
            "Write word/TAG with a sentence a line, or use columns. If they are whole tags, "
            f"pass --input-format {'conll' if one_column else 'tags'}.",
        )
    widths = Counter(map(len, rows))
    ragged = not tabbed and unbroken and 3 * max(widths.values()) < 2 * len(rows)
    only_tags = unbroken and max(widths) > 2 and entity_types(cells) is not None
    return "tags" if line_a_sentence or ragged or only_tags else "conll"


def _joint(cells: Sequence[str]) -> str:
    """The mark, if any, that joins a tag to something as varied as words in every cell."""
    for mark in "_|/,;":
        parts = [cell.rpartition(mark) for cell in cells if cell != mark]
        heads, tails = {head for head, _, _ in parts}, {tail for _, _, tail in parts}
        if "" not in heads and len(heads) >= max(3, len(tails), len(parts) / 3):
            return mark
    return ""


def _is_conllu(source: TextFile, first: str, rows: Sequence[Sequence[str]]) -> bool:
    wide = len(first.split("\t")) == len(conllu.COLUMNS) or len(rows[0]) == len(conllu.COLUMNS)
    numbered = 2 * sum(bool(row and conllu.ID.fullmatch(row[0])) for row in rows) > len(rows)
    return numbered and (wide or (source.suffix == ".conllu" and len(rows[0]) > 3))


def _tagged(rows: Sequence[Sequence[str]]) -> bool:
    return entity_types([row[-1] for row in rows if row]) is not None


_LINE_READERS: dict[str, Callable[[ByteLines, ReadOptions], Sentences]] = {
    "conllu": read_conllu,
    "conll": read_conll,
    "word-tag": lambda lines, _: read_word_tag(lines),
    "brackets": lambda lines, _: read_brackets(lines),
    "tags": lambda lines, _: read_tag_lines(lines),
}
FORMATS = (*_LINE_READERS, "jsonl", "json", "csv", "tsv", "xlsx")


def read_sentences(data: Data, name: str, reading: ReadOptions, gold: Sentences | None = None) -> Sentences:
    """A file, or in memory a sequence a sentence, of tags or of (word, tag) pairs.

    ``name`` stands for data in memory in messages. For an output, pass the ``gold`` sentences.
    """
    path = as_path(data)
    if path is None:
        return _in_memory(as_list(data, name), name)
    return sentences_of(open_file(path, reading.encoding), reading, gold)


def sentences_of(source: TextFile, reading: ReadOptions, gold: Sentences | None = None) -> Sentences:
    found = thread_map(lambda _: _parse(source, reading, gold), [source], f"Reading {source.name}")[0]
    layers = {name: tags.renamed(canonical_label) for name, tags in found.layers.items()}
    scored = next((layers[name] for name, tags in found.layers.items() if tags is found.values), None)
    tags = found.values.renamed(canonical_label) if scored is None else scored
    found = replace(with_words(found, found.words), values=tags, layers=layers or {"tags": tags})
    check_tagged(found)
    return replace(found, sha256=source.sha256)


def check_tagged(sentences: Sentences) -> None:
    if (bare := sentences.values.first(NO_TAG.__eq__)) is not None:
        raise sentences.token_error(bare, "A token has no tag.", "Give every token one.")


def with_words(sentences: Sentences, words: Sequences | None) -> Sentences:
    texts = None if words is None else Joined(words, "" if sentences.by_character else " ")
    return replace(sentences, words=words, texts=texts)


def _parse(source: TextFile, reading: ReadOptions, gold: Sentences | None) -> Sentences:
    if reading.input_format not in (None, *FORMATS):
        raise unknown_choice("format of tagged sentences", reading.input_format or "", FORMATS)
    format = reading.input_format or container_format(source, reading)
    if format in ("json", "jsonl"):
        from goldline.formats.tokens.records import read_token_records

        return replace(read_token_records(source, reading, gold), format="jsonl")
    if format is None or format in _LINE_READERS:
        lines = ByteLines.of(source)
        format = format or line_format(lines, gold)
        if format in _LINE_READERS:
            return replace(_LINE_READERS[format](lines, reading), format=format)
        reading = replace(reading, input_format=format)
    from goldline.formats.tokens.tables import read_token_table

    return replace(read_token_table(source, reading), format="table")


def _in_memory(sentences: list[Any], name: str) -> Sentences:
    if not sentences:
        raise InputError(f"{name} has no sentences.", "Pass at least one.")
    first = next((tokens[0] for tokens in sentences if isinstance(tokens, list | tuple) and tokens), None)
    words = None
    if _is_pair(first):
        sentences = [as_list(tokens, f"{name}[{at}]") for at, tokens in enumerate(sentences)]
        for at, tokens in enumerate(sentences):
            if not all(map(_is_pair, tokens)):
                raise InputError(f"{name}[{at}] isn't all (word, tag) pairs.", "Give every token both.")
        words = Sequences.of([[as_text(word) for word, _ in tokens] for tokens in sentences])
        sentences = [[tag for _, tag in tokens] for tokens in sentences]
    tags = as_tags(sentences, name)
    return with_words(Sentences(name, tags, layers={"tags": tags}), words)


def _is_pair(token: object) -> bool:
    return isinstance(token, Sequence) and not isinstance(token, str | bytes) and len(token) == 2


def read_words(
    data: Data, name: str, reading: ReadOptions, sentences: Sentences
) -> tuple[Sentences, Items[str]]:
    """``sentences`` with their words from elsewhere, and that file's texts.

    It has a sentence a line or entry, or a word a line.
    """
    if sentences.words is not None:
        raise InputError(f"{sentences.name} has its own words.", f"Leave out --{name.replace('_', '-')}.")
    path, sha256 = as_path(data), None
    if path is None:
        entries = enumerate(as_list(data, name))
        lists = [x.split() if isinstance(x, str) else as_list(x, f"{name}[{at}]") for at, x in entries]
        words = Sequences.of([list(map(as_text, tokens)) for tokens in lists])
    else:
        source = open_file(path, reading.encoding)
        name, sha256, words = source.name, source.sha256, ByteLines.of(source).words()
        if len(words) == len(words.codes) == len(sentences.values.codes):
            words = Sequences(words.names, words.codes, sentences.values.offsets)
    if words.offsets.tolist() != sentences.values.offsets.tolist():
        pairs = enumerate(zip(words.lengths, sentences.values.lengths, strict=False))
        at = next((at for at, (a, b) in pairs if a != b), min(len(words), len(sentences) - 1))
        raise sentences.error(
            at, f"The words in {name} don't match these tags one to one.", "Give each tag a word."
        )
    sentences = with_words(sentences, words)
    return sentences, Items(name, sentences.texts or (), sha256=sha256)
