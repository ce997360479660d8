import gzip
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from goldline.errors import InputError
from goldline.formats.items import Items
from goldline.formats.reader import Reader
from goldline.formats.text_file import ReadOptions, TextFile
from goldline.formats.texts.nbest import read_nbest
from goldline.formats.texts.segments import (
    check_columns,
    check_formats,
    merge_references,
)
from goldline.report import Notices


def read(text, name="gold.txt", side="gold", gold=None, **options):
    return Reader(ReadOptions(**options)).texts(TextFile(name, text.encode()), side=side, gold=gold)


def doubts(gold, output):
    notices, first = Notices(), read(gold)
    check_columns(first, notices)
    check_formats(first, read(output, "out.txt", "output", first), notices)
    return [notice.message for notice in notices]


SENTENCES = [
    "The ferry left.\nOur neighbour came.\nPlease go home.",
    "1. Open the door.\n2. Walk in.\n3. Sit down.",
    "1) Open the door.\n2) Walk in.",
    "2020-01-05 was a Sunday.\n2020-01-06 was a Monday.",
    "05/01/2020 We left.\n06/01/2020 We arrived.",
    "10:30 The bus left.\n11:45 It arrived.",
    "1st prize goes to us.\n2nd prize goes to them.",
    "COVID-19 spread fast.\nH5N1 did not.\nB12 helps.",
    "Q1 sales rose.\nQ2 sales fell.\nQ3 sales rose.",
    "1,000 people came.\n2,000 left.",
    "1.000 Leute kamen.\n2.000 gingen.",
    "007 is a spy.",
    "https://example.org/2024/03/16/news says so",
    "1,5 Millionen kamen.\n2,5 Millionen gingen.",
    '"Yes", she said.\n"No", he said.',
    "finea1 was said\nfinea2 was not",
    "idea1 is good\nidea2 is not",
    "mp3 players sold well\nmp4 players did not",
    "b12 helps\nb6 does too",
    "v1 In the beginning\nv2 And the earth",
    "1:1 In the beginning\n1:2 And the earth\n1:3-4 And then",
    "10.2.1 Scope\n10.2.2 Terms\n10.2.3 Duties\n10.2.4 Fees\n10.2.5 Notes",
    "100000 people came.\n200000 left.",
    "0730 We left.\n0915 We arrived.",
    "2020年1月5日 天气晴\n2020年1月6日 下雨",
    "2019 | Annual report\n2020 | Annual report",
    "3" + "abcdef" * 20 + "1x yes",
    "\n".join(f"He said so (John3:{verse})" for verse in range(1, 31)),
    "\n".join(f"It is shown there (p.{page})" for page in range(1, 31)),
    "\n".join(
        f"{first}{tone} hao3 ma5" for first in ("ni", "wo", "ta", "ma", "shi", "bu") for tone in "1234"
    ),
    "\n".join(f"ni1-{verb}3kwe4 ta1-xa3an4 yo4" for verb in "abcdefg"),
    "học_sinh đi_học sớm\nViệt_Nam rất đẹp\nchúng_tôi làm_việc\nhôm_nay trời mưa\nbây_giờ là buổi_sáng",
    "w1 w7 w3\nw2 w5 w9",
    "@user_1 hello there\n@user_2 good morning",
    "yes\nno\nmaybe",
    "utt1\nutt2",
    "It rained (Reuters)\nIt snowed (AFP)",
    "Smith says so (2019)\nJones does not (2020)",
    "See the map (Fig.1)\nSee the chart (Fig.2)",
    "he left (laughs)",
    "A line\twith a tab\nand one without",
    "Note\tthis has a tab\nand this has none\nnor this",
    "Home | About us\nNews | Sport",
    "a|b is a choice\nnothing here",
    "bwjy |h kAnw\n>nA |h hrd",
    "We keep audio, text, source, and more.\nNothing else is kept.",
    "Well, text\nYes, madam\nNo, sir",
    "text\nsentence\nid",
    "{ not json }\n{ nor this }",
    '"Quoted," she said.\n  padded  \n\nafter a blank\u2028and a separator',
]


@pytest.mark.parametrize("text", SENTENCES)
def test_ordinary_sentences_are_never_taken_for_ids(text):
    found = read(text + "\n")
    assert (found.format, found.ids, found.values) == ("lines", None, text.split("\n"))


@pytest.mark.parametrize(
    ("text", "format", "ids", "values"),
    [
        ("utt1 a b\nutt2\n\nutt3  c ", "kaldi", ["utt1", "utt2", "utt3"], ["a b", "", "c "]),
        ("u1 a\nu2 b", "kaldi", ["u1", "u2"], ["a", "b"]),
        ("u1 ni3 hao3\nu2 wo3", "kaldi", ["u1", "u2"], ["ni3 hao3", "wo3"]),
        ("a_1 học_sinh\na_2 đi_học", "kaldi", ["a_1", "a_2"], ["học_sinh", "đi_học"]),
        ("utt1 |h a\nutt2 |h b", "kaldi", ["utt1", "utt2"], ["|h a", "|h b"]),
        ("clip2 a\nclip1 b", "kaldi", ["clip2", "clip1"], ["a", "b"]),
        ("utt1 | a\nutt2 | b", "bar", ["utt1", "utt2"], [" a", " b"]),
        ("spk1_001 a b", "kaldi", ["spk1_001"], ["a b"]),
        ("0001 a\n0002 b", "kaldi", ["0001", "0002"], ["a", "b"]),
        ("84-121-0000 a\n1089-13-0001 b", "kaldi", ["84-121-0000", "1089-13-0001"], ["a", "b"]),
        ("a.wav x1\nb2.wav y", "kaldi", ["a.wav", "b2.wav"], ["x1", "y"]),
        ('1\t"a" b\n2\n3\t c\td', "tab", ["1", "2", "3"], ['"a" b', "", " c\td"]),
        ("anna\thello\nben\ttext", "tab", ["anna", "ben"], ["hello", "text"]),
        ("u1\ttext\nu2\tsource", "tab", ["u1", "u2"], ["text", "source"]),
        ("0.mp3| a|b\n1.mp3|c", "bar", ["0.mp3", "1.mp3"], [" a|b", "c"]),
        ("a (b) (s1_1)\n (s1_2)", "trn", ["s1_1", "s1_2"], ["a (b)", ""]),
        (";; a comment\na b (4T0C0201)", "trn", ["4T0C0201"], ["a b"]),
    ],
)
def test_ids_are_recognised(text, format, ids, values):
    found = read(text)
    assert (found.format, list(found.ids), found.values) == (format, ids, values)


def test_gold_ids_reveal_the_same_ids_in_another_format():
    gold = read("id,text\n1,a\n2,b\n", "gold.csv")
    assert read("2 y\n1 x\n", gold=gold).ids == ["2", "1"]
    assert read("y (2)\nx (1)\n", gold=gold).ids == ["2", "1"]
    assert read("2 people came\nnobody left\n", gold=gold).ids is None


def test_bare_numbers_in_both_files_draw_a_warning():
    (message,) = doubts("1 a b\n2 c d\n", "1 a x\n2 c d\n")
    assert "--input-format kaldi" in message


def test_an_unusual_counter_in_both_files_draws_a_warning():
    assert "--input-format kaldi" in doubts("yor1 a b\nyor2 c d\n", "yor1 a x\nyor2 c d\n")[0]


def test_bare_numbers_in_another_order_are_refused():
    with pytest.raises(InputError, match="--input-format kaldi"):
        doubts("1 a b\n2 c d\n", "2 c d\n1 a x\n")


def test_names_in_another_order_draw_a_warning():
    assert doubts("anna a b\nben c d\n", "ben c d\nanna a x\n")


def test_outputs_that_open_like_the_reference_draw_none():
    assert not doubts("The ferry left.\nOur friend came.\n", "The boat left.\nOur friend went.\n")
    assert not doubts("1. Open it.\n2. Shut it.\n", "1. Open that.\n2. Shut it.\n")


def test_ids_on_one_side_only_draw_a_warning():
    assert "paired by position" in doubts("utt1 a\nutt2 b\n", "a\nb\n")[0]


def test_input_format_overrides_detection():
    assert read("utt1 a\nutt2 b\n", input_format="lines").values == ["utt1 a", "utt2 b"]
    assert read("1 a\n2 b\n", input_format="kaldi").values == ["a", "b"]
    with pytest.raises(InputError, match="Did you mean 'kaldi'"):
        read("a\n", input_format="kald")


def test_a_line_without_its_id_is_refused_by_place():
    with pytest.raises(InputError, match=r"gold.trn, line 2: .*text \(id\)"):
        read("a (s1)\nb c\n", "gold.trn")


def test_further_columns_need_a_choice():
    text = "LJ001-0001|Dr. No|Doctor No\nLJ001-0002|in 1990|in nineteen ninety\n"
    with pytest.raises(InputError, match="--column"):
        read(text)
    assert read(text, column="3").values == ["Doctor No", "in nineteen ninety"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("t.csv", 'ID,Doc,Source,Reference\n7,d1,x,"a, b"\n8,d2,y,c\n'),
        ("t.txt", "id\tDoc\tsrc\ttext\n7\td1\tx\ta, b\n8\td2\ty\tc\n"),
        ("t.jsonl", '{"id":7,"Doc":"d1","src":"x","ref":"a, b"}\n{"id":8,"Doc":"d2","src":"y","ref":"c"}\n'),
    ],
)
def test_tables_give_text_ids_source_and_columns(name, text):
    found = read(text, name)
    assert (found.values, list(found.ids), list(found.texts)) == (["a, b", "c"], ["7", "8"], ["x", "y"])
    assert list(found.columns["Doc"]) == ["d1", "d2"]


@pytest.mark.parametrize(
    "text",
    [
        '"u_1"\t"a, ""b"""\n"u_2"\t"c"\n',
        'u_1\t"a, ""b"""\nu_2\tc\n',
        'u_1\t"a, ""b"""\t\nu_2\tc\n',
        'u_1,"a, ""b"""\nu_2,c\n',
        'u_1;"a, ""b"""\nu_2;c\n',
    ],
)
@pytest.mark.parametrize("name", ["t.tsv", "t.txt"])
def test_ids_and_texts_survive_a_spreadsheet(name, text):
    found = read(text, name)
    assert (list(found.ids), found.values) == (["u_1", "u_2"], ['a, "b"', "c"])


def test_one_broken_line_does_not_turn_ids_into_words():
    assert read("utt1 a\nutt2 b\n*utt3 c\nutt4 d\nutt5 e\n").format == "kaldi"


@pytest.mark.parametrize("value", [[["a"], "b"], {"en": "a", "sw": "b"}])
def test_nested_json_is_never_scored_as_text(value):
    with pytest.raises(InputError, match=r"line 1: .*not a text"):
        read(json.dumps({"id": 1, "translation": value}) + "\n", "t.jsonl")


def test_a_table_of_speakers_holds_no_text():
    with pytest.raises(InputError, match="No column holds the text"):
        read("id,speaker\n1,a\n", "t.csv")


def test_each_side_takes_its_own_column():
    text = "source,reference,hypothesis\ns,r,h\n"
    assert [read(text, "t.csv", side).values for side in ("source", "gold", "output")] == [
        ["s"],
        ["r"],
        ["h"],
    ]


def test_an_output_is_never_read_from_the_reference_column():
    assert read("id,reference,mine\n1,r,h\n", "t.csv", "output").values == ["h"]


def test_two_likely_columns_are_refused():
    with pytest.raises(InputError, match=r"'first' and 'second'.*--column"):
        read("id,first,second\n1,a,b\n", "t.csv")


@pytest.mark.parametrize("data", ["text", [["a"]], [1], [None], {"a": "b"}, [], [b"a"]])
def test_wrong_shapes_in_memory_are_refused(data):
    with pytest.raises(InputError, match="mine"):
        Reader().texts(data, "mine")


def test_memory_is_never_searched_for_ids():
    found = Reader().texts(np.array(["utt1 a", "utt2 b"]), "gold")
    assert (found.values, found.ids, found.sha256) == (["utt1 a", "utt2 b"], None, None)


def test_packed_utf16_reads_like_the_plain_file(write):
    path = write("gold.txt.gz", gzip.compress("utt1 ọmọ\r\nutt2 b\r\n".encode("utf-16")))
    assert Reader().texts(path, "gold").values == ["ọmọ", "b"]


WORDS = st.lists(st.text('abéọ"(),;1中', min_size=1, max_size=4), min_size=1, max_size=4).map(" ".join)


@given(
    st.lists(WORDS, min_size=1, max_size=6), st.sampled_from(["{0} {1}", "{0}\t{1}", "{0}|{1}", "{1} ({0})"])
)
def test_keyed_files_read_back_as_written(texts, layout):
    ids = [f"spk_{at:03}" for at in range(len(texts))]
    found = read("".join(layout.format(*row) + "\n" for row in zip(ids, texts, strict=True)))
    assert (list(found.ids), found.values) == (ids, texts)


@given(st.lists(WORDS, min_size=1, max_size=6))
def test_json_lines_read_back_as_written(texts):
    assert read("".join(json.dumps({"text": text}) + "\n" for text in texts), "t.jsonl").values == texts


def test_references_merge_as_the_union_of_their_ids():
    test, sets = merge_references([read("utt1 a\nutt2 b\n", "one"), read("utt3 z\nutt2 y\n", "two")])
    assert (test.ids, sets) == (["utt1", "utt2", "utt3"], [["a", "b", ""], ["", "y", "z"]])
    assert test.place(2) == "two, line 1"


def test_references_with_no_id_in_common_are_refused():
    with pytest.raises(InputError, match="None of its ids"):
        merge_references([read("utt1 a\n"), read("utt2 b\n")])


def test_a_repeated_id_is_refused():
    with pytest.raises(InputError, match=r"line 3.*'utt1' appears again"):
        merge_references([read("utt1 a\nutt2 b\nutt1 c\n")])


@pytest.mark.parametrize(
    "text",
    [
        "0 ||| a ||| lm=1 ||| -1\n0 ||| b ||| lm=2 ||| -2\n1 ||| c ||| lm=1 ||| -1\n",
        "2 ||| c\n1 ||| a\n1 ||| b\n",
        '["a", "b"]\n["c"]\n',
        '[["a", "b"], ["c"]]',
        '[\n {"id": "u1", "nbest": ["a", "b"]},\n {"id": "u2", "nbest": ["c"]}\n]\n',
        '{"id": "u1", "nbest": ["a", "b"]}\n{"id": "u2", "nbest": ["c"]}\n',
        '{"id": "u1", "text": "a"}\n{"id": "u1", "text": "b"}\n{"id": "u2", "text": "c"}\n',
        "u1 a\nu1 b\nu2 c\n",
    ],
)
def test_nbest_formats(write, text):
    gold = Items("gold", ["x", "y"], ids=["u1", "u2"])
    assert read_nbest(write("nbest", text), Reader(), gold).values == [["a", "b"], ["c"]]


def test_a_gap_in_a_moses_list_is_refused(write):
    with pytest.raises(InputError, match="line 2: No candidate has the number 1"):
        read_nbest(write("nbest", "0 ||| a\n2 ||| b\n"), Reader(), Items("gold", ["x", "y"]))
