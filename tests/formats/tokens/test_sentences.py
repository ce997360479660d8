"""Tagged sentences: every format written and read again, and its quirks."""

import csv
import gzip
import io
import json

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from goldline import InputError
from goldline.formats.datafile import of_sentences
from goldline.formats.reader import Reader
from goldline.formats.text_file import ReadOptions, TextFile


def read(text, name="file.txt", gold=None, **options):
    data = text.encode() if isinstance(text, str) else text
    return Reader(ReadOptions(**options)).sentences(TextFile(name, data), gold=gold)


def blanked(text, name, kind):
    file = of_sentences(read(text, name), TextFile(name, text.encode()), kind)
    rows, _ = file.without_answers(file, ReadOptions(), kind)
    return rows.select(range(len(file.items))).decode()


def pairs(sentences):
    return [list(zip(*both, strict=True)) for both in zip(sentences.words, sentences.values, strict=True)]


def spans_of(sentence):
    spans = []
    for at, (_, tag) in enumerate(sentence):
        if tag.startswith("B-"):
            spans.append({"start": at, "end": at + 1, "label": tag[2:]})
        elif tag != "O":
            spans[-1]["end"] += 1
    return spans


def as_brackets(sentence):
    words = [word.replace("[", "\\[").replace("]", "\\]") for word, _ in sentence]
    for span in spans_of(sentence):
        words[span["start"]] = f"[{span['label']} {words[span['start']]}"
        words[span["end"] - 1] += "]"
    return " ".join(words) + "\n"


def as_csv(sentences):
    text = io.StringIO()
    rows = [(at, *token) for at, sentence in enumerate(sentences) for token in sentence]
    csv.writer(text, lineterminator="\n").writerows([("sentence", "word", "tag"), *rows])
    return text.getvalue()


def each(write):
    return lambda sentences: "".join(map(write, sentences))


WRITERS = {
    "tabs.txt": each(lambda s: "".join(f"{w}\t{t}\n" for w, t in s) + "\n"),
    "spaces.txt": each(lambda s: "".join(f"{w} NN {t}\n" for w, t in s) + "\n"),
    "numbered.txt": each(lambda s: "".join(f"{n}\t{w}\t{t}\n" for n, (w, t) in enumerate(s, 1)) + "\n"),
    "conllu.txt": each(
        lambda s: (
            "# a = b\n"
            + "".join(f"{n}\t{w}\t_\t{t}\t_\t_\t0\tdep\t_\t_\n" for n, (w, t) in enumerate(s, 1))
            + "\n"
        )
    ),
    "slashes.txt": each(lambda s: " ".join(f"{w}/{t}" for w, t in s) + "\n"),
    "brackets.txt": each(as_brackets),
    "tags.jsonl": each(lambda s: json.dumps({"tokens": [w for w, _ in s], "tags": [t for _, t in s]}) + "\n"),
    "spans.txt": each(lambda s: json.dumps({"tokens": [w for w, _ in s], "spans": spans_of(s)}) + "\n"),
    "table.csv": as_csv,
    "rows.jsonl": lambda sentences: "".join(
        json.dumps({"sentence": at, "word": w, "tag": t}) + "\n"
        for at, s in enumerate(sentences)
        for w, t in s
    ),
    "quoted.tsv": each(
        lambda s: "".join('"{}"\t"{}"\n'.format(w.replace('"', '""'), t) for w, t in s) + "\n"
    ),
}
SAVERS = [
    str.encode,
    lambda text: text.rstrip("\n").replace("\n", "\r\n").encode("utf-8-sig"),
    lambda text: text.replace("\n", "\r").encode(),
    lambda text: text.encode("utf-16"),
]
FIRST = [("Ngor", "B-LOC"), ("Island", "I-LOC"), ("is", "O"), ("near", "O")]
word = st.sampled_from(
    [
        "#",
        "#tag",
        "/",
        "1/2",
        "[",
        "]",
        "[x]",
        '"',
        ",",
        "O",
        "NA",
        "1",
        "ọ̀run",
        "a\u00a0b",
        "a\u2028b",
        "a\ufeffb",
    ]
)
chunk = st.tuples(
    st.lists(word, min_size=1, max_size=3), st.sampled_from([None, "LOC", "creative-work"])
).map(lambda c: [(w, f"{'I' if at else 'B'}-{c[1]}" if c[1] else "O") for at, w in enumerate(c[0])])
corpus = st.lists(st.lists(chunk, min_size=1, max_size=3), max_size=4).map(
    lambda sentences: [FIRST, *([token for part in parts for token in part] for parts in sentences)]
)


@pytest.mark.parametrize("name", WRITERS)
@given(corpus, st.sampled_from(SAVERS))
def test_written_and_read_again(name, sentences, save):
    assert pairs(read(save(WRITERS[name](sentences)), name)) == sentences


@pytest.mark.parametrize("name", WRITERS)
def test_extents_copy_a_sentence_and_answers_can_be_removed(name):
    sentences = [FIRST, [("Go", "O"), ("to", "O"), ("Thiès", "B-LOC")], FIRST]
    text = WRITERS[name](sentences)
    found, lines = read(text, name), text.splitlines(keepends=True)
    (top, _), (first, last) = found.extents[:2]
    assert pairs(read("".join(lines[: top - 1] + lines[first - 1 : last]), name)) == sentences[1:2]
    assert "LOC" not in blanked(text, name, "spans")
    assert "Thiès" in blanked(text, name, "spans")


CONLLU = """# newdoc id = one
# sent_id = a
# genre = wiki
1-2\tzum\t_\t_\t_\t_\t_\t_\t_\t_
1\tzu\tzu\tADP\tAPPR\t_\t2\tcase\t_\t_
2\t10 000\tder\tNUM\tCARD\t_\t0\troot\t_\t_
2.1\tist\t_\tAUX\t_\t_\t_\t_\t_\t_

# newdoc
# sent_id = b
1\t#\t#\tSYM\tXY\t_\t0\troot\t_\t_
"""


@pytest.mark.parametrize("name", ["a.txt", "a.tsv"])
def test_columns_without_a_header_may_have_semicolons(name):
    assert pairs(read("the;D\ndog;N\n;\nit;D\n", name)) == [[("the", "D"), ("dog", "N")], [("it", "D")]]


def test_conllu():
    found = read(CONLLU)
    assert pairs(found) == [[("zu", "ADP"), ("10 000", "NUM")], [("#", "SYM")]]
    assert (found.ids, found.groups) == (["a", "b"], ["one", "document 2"])
    assert found.columns["genre"] == ["wiki", ""]
    assert found.extents.tolist() == [[1, 7], [9, 11]]
    assert found.token_place(1) == "file.txt, line 6"
    assert list(read(CONLLU, column="xpos").values) == list(read(CONLLU, column="5").values)
    assert read(CONLLU, column="xpos").values[0] == ["APPR", "CARD"]
    assert not {"ADP", "APPR", "case", "AUX"} & set(blanked(CONLLU, "a.conllu", "tags").split())


def test_conllu_plus():
    text = "# global.columns = ID FORM NE\n1\tThiès\tB-LOC\n"
    assert pairs(read(text, column="ne")) == [[("Thiès", "B-LOC")]]


def test_documents_comments_and_hash_tokens():
    found = read(
        "-DOCSTART- -X- O\n\n# id 7 of a corpus\n# O\n#a B-X\n\n-DOCSTART- O\n# lang = wo\nb O\n# O\n"
    )
    assert pairs(found) == [[("#", "O"), ("#a", "B-X")], [("b", "O"), ("#", "O")]]
    assert found.groups == ["document 1", "document 2"]
    assert found.columns == {"lang": ["", "wo"]}
    assert found.extents.tolist() == [[1, 5], [7, 10]]


@pytest.mark.parametrize(
    "text",
    [
        "a\tB-X\nb\tO\n\t\nc\tO\n",
        "\n\na  B-X \nb\tO\t\n \n\n\nc O",
        "a \t B-X\nb\t O\n-X- O\nc\tO",
        "Word\tTag\na\tB-X\nb\tO\n\nc\tO\n",
        "tag\ttoken\nB-X\ta\nO\tb\n\nO\tc\n",
        "word,tag\na,B-X\nb,O\n,\nc,O\n",
        "My data\n\nSentence #;Word;Tag\nSentence: 1;a;B-X\n;b;O\nSentence: 2;c;O\n",
        "[X a ] b\n\nc\n",
        '[{"words": ["a", "b"], "ner_tags": ["B-X", "O"]},\n {"words": ["c"], "ner_tags": ["O"]}]',
        '{"text": "a  b", "tokens": ["a", "b"], "entities": [[0, 1, "X"]]}\n'
        '{"text": "c", "tokens": ["c"], "entities": []}',
        '{"tokens": [{"text": "a"}, {"text": "b"}], '
        '"spans": [{"token_start": 0, "token_end": 0, "label": "X"}]}'
        '\n{"tokens": [{"text": "c"}], "spans": []}',
    ],
)
def test_ways_to_write_the_same(text):
    assert pairs(read(text)) == [[("a", "B-X"), ("b", "O")], [("c", "O")]]


def test_workbook_and_gzip(tmp_path):
    book = openpyxl.Workbook()
    for row in [["Word", "Tag"], ["a", "B-X"], [7, "O"], [], ["c", "O"]]:
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    (tmp_path / "a.conll.gz").write_bytes(gzip.compress(b"a B-X\n7 O\n\nc O\n"))
    for name in ("a.xlsx", "a.conll.gz"):
        found = Reader().sentences(tmp_path / name, "gold")
        assert pairs(found) == [[("a", "B-X"), ("7", "O")], [("c", "O")]]


@pytest.mark.parametrize("text", ["B-X\nO\n\nO\nO\n", "B-X O\nO O\n", '["B-X", "O"]\n["O", "O"]\n'])
def test_tags_without_words(text):
    found = read(text, gold=read("a/O b/O\nc/O d/O\n"))
    assert (found.words, list(found.values)) == (None, [["B-X", "O"], ["O", "O"]])


def test_brackets_without_an_entity_follow_the_gold_format():
    assert pairs(read("a b\n", gold=read("[X a] b\n"))) == [[("a", "O"), ("b", "O")]]


def test_character_offsets():
    alone = read('{"text": "à Ndar", "spans": [{"start": 2, "end": 6, "type": "LOC"}]}')
    assert (alone.texts[0], alone.values[0]) == ("à Ndar", ["O", "O", "B-LOC", "I-LOC", "I-LOC", "I-LOC"])
    beside = read('{"text": "à Ndar", "tokens": ["à", "Ndar"], "spans": [[2, 6, "LOC"]]}')
    assert beside.values[0] == ["O", "B-LOC"]
    assert read('{"spans": [[0, 1, "X"]]}', gold=beside).values[0] == ["B-X", "O"]


@pytest.mark.parametrize(
    ("text", "layers"),
    [
        ("a NN B-NP B-LOC\nb VB O O\n", ["4"]),
        ("a NN B-NP I-NP\nb VB O O\n", ["3", "4"]),
        ("a B-X O\nb O O\n", ["2", "3"]),
        ("NOUN NOUN\nVERB NOUN\nNOUN VERB\n", ["1", "2"]),
        ("word\tpred\tgold\na\tX\tN\n", ["gold", "pred"]),
        ("token\tfirst\tsecond\tthird\na\tN\tN\tV\nb\tV\tV\tN\n", ["first", "second", "third"]),
        ('{"tokens": ["a"], "predictions": ["V"], "tags": ["V"]}', ["tags", "predictions"]),
    ],
)
def test_tag_columns_side_by_side(text, layers):
    assert list(read(text).layers) == layers


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a\tO\nb\nc\tO\n", "line 2: The line has 1 column where others have 2"),
        ("a O\nNew York B-X\nc O\n\n", "line 2: .* parted by tabs"),
        ("a O\n#b\n\n#c\nd O\ne O\n", "line 2"),
        (CONLLU.replace("\n\n", "\n"), "line 10: Word 1 follows word 2"),
        (CONLLU.replace("case\t_\t_\n", "case\t_\t_\n\n"), "line 7: Word 2 opens a sentence"),
        (CONLLU + "oops\n", "line 12: .*'oops'"),
        (CONLLU.replace("SYM", ""), "line 11: A token has no tag"),
        ("a/N b/V\nc/N d\n", "line 2: 'd' isn't a word, a slash and a tag"),
        ("the_D dog_N\nit_P ran_V on_P\n", "'the_D' .* --input-format tags"),
        ("the/D\ndog/N\n\nit/D\n", "--input-format conll"),
        ("[X a] b\n[Y c d\n", r"line 2: The bracket '\[Y'"),
        ("[X a [Y b] c]\n", "has another inside"),
        (
            "word\tpos\tner\na\tNN\tB-X\n",
            "'pos' and 'ner' could each hold the tags. Choose one with --column",
        ),
        ('{"tokens": ["a"], "pos_tags": ["N"], "ner_tags": ["O"]}', "--column"),
        (
            '{"tokens": ["a"], "tags": ["O"]}\n{"tokens": ["a"], "tags": []}',
            "line 2: .* 1 token, but 'tags' has 0",
        ),
        ('{"tokens": ["a"], "tags": ["O"]}\n{"tokens": ["a"]}', "line 2: The field 'tags' is missing"),
        ('{"tokens": ["a"], "tags": [null]}', "has no tag"),
        ('{"tokens": ["a"], "label": "x"}', "no list of tags or spans"),
        ('{"tokens": ["a"], "spans": [[0, 0, "X"]]}', "first place after the entity"),
        ('{"tokens": ["a", "b"], "spans": [[0, 2, "X"], [1, 2, "Y"]]}', "overlaps another"),
        ('{"tokens": ["a"], "spans": [{"start": 0}]}', "lacks a whole-number start or end"),
        ('{"text": "a b c", "tokens": ["a", "b", "c"], "spans": [[2, 3, "X"]]}', "tokens or characters"),
        ('{"spans": []}', "without tokens"),
        (" \n\t\n", "only blank lines"),
        ("-DOCSTART- O\n", "no tokens"),
    ],
)
def test_refusals(text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@given(
    st.lists(
        st.sampled_from([*'a1#/[]{",\t \n\n', "B-X", "O", "word", "tag", "# ", "-DOCSTART-"]), min_size=1
    )
)
def test_any_text_is_read_or_refused(pieces):
    try:
        found = read("".join(pieces))
    except InputError as error:
        assert error.file == "file.txt"
    else:
        assert len(found) == len(found.lines) == len(found.extents) > 0
        assert found.words is None or found.words.lengths.tolist() == found.values.lengths.tolist()


def test_pairs_in_memory():
    assert pairs(Reader().sentences([FIRST, []], "gold")) == [FIRST, []]
    with pytest.raises(InputError, match=r"gold\[1\] isn't all \(word, tag\) pairs"):
        Reader().sentences([FIRST, ["O"]], "gold")
