"""Each speech format as its tools write it."""

import json

import pytest

from goldline import InputError
from goldline.formats.reader import Reader
from goldline.formats.text_file import ReadOptions, TextFile
from tests.formats.speech import writers

SAID = [(0, 3.5, "the kettle is on"), (4, 7.5, "close the gate"), (64, 66, "ọjà wà ní ìlú")]
TEXTS = [text for _, _, text in SAID]


def read(text, name="file.txt", encoding="utf-8", **options):
    return Reader(ReadOptions(**options)).texts(TextFile(name, text.encode(encoding)))


def times(items):
    return [(cue.start, cue.end) for cue in items.timing.cues]


@pytest.mark.parametrize("format", sorted(writers.WRITERS.keys() - {"ctm"}))
@pytest.mark.parametrize(("newline", "encoding"), [("\n", "utf-8"), ("\r\n", "utf-16")])
def test_the_content_shows_the_format(format, newline, encoding):
    items = read(writers.WRITERS[format](SAID).replace("\n", newline), encoding=encoding)
    assert (items.format, items.values, times(items)) == (format, TEXTS, [(a, b) for a, b, _ in SAID])


@pytest.mark.parametrize(
    "text",
    [
        "as it is written (Matthew 5)\nand so it was (Luke 12)\n",
        "prices were 3.50 4.20 and more\nit fell to 1.5 2.5 percent\n",
        "u1\t1\t2\tone text\nu2\t3\t4\tanother text\n",
        "a --> b\n10:30 --> 11:30 is lunch\n",
    ],
)
def test_other_text_is_left_alone(text):
    assert read(text, column="4" if "\t" in text else None).timing is None


def test_a_table_with_times_and_its_own_header_stays_a_table():
    rows = "".join(f"A\t{writers.clock(a)}\t{writers.clock(b)}\t{text}\n" for a, b, text in SAID)
    assert read(f"speaker\tstart\tend\ttext\n{rows}", "a.tsv").values == TEXTS


def test_whispers_table_after_a_spreadsheet():
    items = read("Story;;\nText;Start;End\na, b;1000;2500\nc;3000;4000\n", "a.csv")
    assert (items.values, times(items)) == (["a, b", "c"], [(1, 2.5), (3, 4)])


def test_webvtt_keeps_only_what_is_said():
    items = read(
        "WEBVTT - a title\nKind: captions\n\nSTYLE\n::cue { color: red }\n\nNOTE two\nlines\n\n"
        "intro\n00:01.000 --> 00:02.000 align:start line:0\n<v.loud First voice>salt &amp; <i>tea</i>\n"
        "a &lt;b&gt; <00:01.500><c.x>c</c> <unk></v>\n\nNOTE\n\n"
        "00:03.000 --> 00:04.000\n<v B><ruby>ab<rt>cd</rt></ruby> R&D &copy\n"
    )
    assert items.values == ["salt & tea a <b> c <unk>", "ab R&D &copy"]
    assert (items.columns["speaker"], items.lines) == (["First voice", "B"], [10, 17])


def test_srt_as_people_edit_it():
    items = read(
        '1\n0:00:01,000 --> 0:00:02,000 X1:10 X2:20\n{\\an8}<font color="red">one</font>\n\nmore\n'
        "2\n00:00:03.5-->00:00:04.5\n1984\n\n3\n00:00:05,000 --> 00:00:06,000\n\n"
        "4\n00:00:07,000 --> 00:00:08,000\nNOTE this"
    )
    assert items.values == ["one more", "1984", "", "NOTE this"]


def test_lines_of_a_script_without_spaces_are_joined_without_one():
    assert read(writers.srt([(0, 1, "今天天气很好\n我们去公园吧")])).values == ["今天天气很好我们去公园吧"]


@pytest.mark.parametrize("broken", ["00:00:04,000 -> 00:00:07,500\n", "00:00:xx --> 00:00:07,500\n", ""])
def test_a_cue_without_times_is_refused(broken):
    with pytest.raises(InputError, match=r"line [56].*no times"):
        read(writers.srt(SAID).replace("00:00:04,000 --> 00:00:07,500\n", broken))


def test_rolling_captions_are_warned_of():
    assert read(writers.vtt([(n, n + 1, f"line {n}\nline {n + 1}") for n in range(6)])).warnings


LONG_GRID = """File type = "ooTextFile"
Object class = "TextGrid"
xmin = 0
xmax = 9 ! 3 "comments"
tiers? <exists>
size = 2
item []:
    item [1]:
        class = "IntervalTier"
        name = "said"
        xmin = 0
        xmax = 9
        intervals: size = 2
        intervals [1]:
            xmin = 0
            xmax = 1e-1
            text = ""
        intervals [2]:
            xmin = 1e-1
            xmax = 9
            text = "she said ""go!""
item [2]: xmin = 3"
    item [2]:
        class = "TextTier"
        name = "tones"
        xmin = 0
        xmax = 9
        points: size = 1
        points [1]:
            number = 2.5
            mark = "H*"
"""


def test_textgrid_with_quotes_and_points():
    assert read(LONG_GRID).values == ['she said "go!" item [2]: xmin = 3']
    assert times(read(LONG_GRID, column="tones")) == [(2.5, 2.5)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (LONG_GRID.replace("size = 2\nitem", "size = 1\nitem"), "line 24.*goes on"),
        (LONG_GRID[:-20], "ends where"),
        ("ooBinaryFile\x08TextGrid\0\0", "binary form"),
    ],
)
def test_a_textgrid_that_is_not_whole_is_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)


def test_several_tiers_need_a_choice():
    text = writers.eaf({"tx@A": SAID[::2], "tx@B": SAID[1:2]}, {"ft@A": ("tx@A", ["one", "three"])})
    with pytest.raises(InputError, match=r"'tx@A', 'tx@B'.* 'ft@A' could each"):
        read(text)
    for column in ("tx", "said", "tx@*", "tx@B, tx@A"):
        items = read(text, column=column)
        assert (items.values, items.columns["speaker"]) == (TEXTS, ["A", "B", "A"])
    items = read(text, column="ft", text_column="tx")
    assert (items.values, items.texts) == (["one", "three"], TEXTS[::2])
    with pytest.raises(InputError, match="tier 'gloss'"):
        read(text, column="gloss")


def test_tiers_that_differ_only_by_speaker_are_merged():
    assert read(writers.textgrid({"A - words": SAID[::2], "B - words": SAID[1:2]})).values == TEXTS
    with pytest.raises(InputError, match="could each"):
        read(writers.textgrid({"A - words": SAID, "A - phones": SAID}))


def test_subdivisions_keep_their_order():
    slots = '<TIME_SLOT TIME_SLOT_ID="a" TIME_VALUE="1000"/><TIME_SLOT TIME_SLOT_ID="c" TIME_VALUE="3000"/>'
    words = writers.annotation("ALIGNABLE", "w2", 'TIME_SLOT_REF1="b" TIME_SLOT_REF2="c"', "dogs")
    words += writers.annotation("ALIGNABLE", "w1", 'TIME_SLOT_REF1="a" TIME_SLOT_REF2="b"', "two")
    parts = writers.annotation("REF", "m2", 'ANNOTATION_REF="w2" PREVIOUS_ANNOTATION="m1"', "-s")
    parts += writers.annotation("REF", "m1", 'ANNOTATION_REF="w2"', "dog")
    text = writers.document(
        f'{slots}<TIME_SLOT TIME_SLOT_ID="b"/>',
        f'<TIER TIER_ID="w">{words}</TIER><TIER TIER_ID="m">{parts}</TIER>',
    )
    items = read(text, column="w")
    assert (items.values, times(items)) == (["two", "dogs"], [(1, 2), (2, 3)])
    assert read(text, column="m").values == ["dog", "-s"]
    with pytest.raises(InputError, match="none with a time"):
        read(text.replace('ANNOTATION_REF="w2">', 'ANNOTATION_REF="m1">'), column="m")


@pytest.mark.parametrize(
    "text",
    [
        "tx\t1000\t2500\t1500\tone two\nft\t1000\t2500\t1500\tx\ntx\t3000\t4000\t1000\tthree\n",
        '"tx","A",00:00:01.000,00:00:02.500,"one two"\n"tx","A",00:00:03.000,00:00:04.000,"three"\n',
        "Story;;;\ntx;00:00:01,000;00:00:02,500;one two\n;;;\ntx;00:00:03,000;00:00:04,000;three\n",
        '"#file:///a.wav -- offset: 0"\n\ntx\tA\t1.0\t2.5\tone two\ntx\tA\t3.0\t4.0\tthree\n',
        "tx\tA\t00:00:01.000\t1000\t00:00:02.500\t2500\tone two\ta.eaf\ntx\tA\t00:00:03.000\t3000\t"
        "00:00:04.000\t4000\tthree\ta.eaf\n",
        '"Begin Time - msec"\t"End Time - msec"\t"tx"\t"ft"\n1000\t2500\t"one two"\t"x ""y"""\n'
        '2500\t3000\t""\t"z"\n3000\t4000\t"three"\t""\n',
    ],
)
def test_layouts_of_elans_export(text):
    items = read(text, column="tx")
    assert (items.values, times(items)) == (["one two", "three"], [(1, 2.5), (3, 4)])


def test_stm_labels_are_told_from_words():
    items = read(";; note\nt A s 0.0 1.0 <unk> a\nt A s 1.0 2.0 <o,f0> b\nt A inter_segment_gap 2.0 3.0\n")
    assert items.values == ["<unk> a", "b", ""]
    with pytest.raises(InputError, match="line 2"):
        read("t A s 0.0 1.0 a\nt A s 1.0 b\n", "a.stm")


@pytest.mark.parametrize(
    "whole",
    [
        {"transcription": [{"offsets": {"from": 1000, "to": 2000}, "text": " a b"}]},
        {"text": " a b", "chunks": [{"timestamp": [1, 2], "text": " a b"}]},
        {
            "segments": [{"start": 1, "end": 2, "text": "a b", "words": [{"word": "a"}]}],
            "word_segments": [{}],
        },
    ],
)
def test_whispers_relatives(whole):
    items = read(json.dumps(whole, indent=1), "a.json")
    assert (items.values, times(items), items.warnings) == (["a b"], [(1, 2)], [])


def test_segments_with_a_reference_are_a_table():
    whole = {"segments": [{"start": 1, "end": 2, "text": "a b", "reference": "c d"}]}
    assert read(json.dumps(whole), "a.json").values == ["c d"]


def test_a_long_whisper_text_and_an_edited_one():
    text = writers.whisper([(0, 1, "word " * 5000)])
    assert read(text, "a.json").format == "whisper"
    assert read(text.replace("word", "bird", 1), "a.json").warnings


def test_sphinx_marks_are_no_words():
    items = read("<s> the(2) cat <sil> ++COUGH++ </s> (a/u1 -310)\n (a/u2 -12)\n")
    assert (items.values, items.ids) == (["the cat", ""], ["a/u1", "a/u2"])


@pytest.mark.parametrize(
    ("header", "tier"), [("", "tx\t"), ("Begin Time - hh:mm:ss.ms\tEnd Time - hh:mm:ss.ms\ttx\n", "")]
)
def test_a_tab_in_the_text_of_elans_export_is_refused(header, tier):
    rows = [f"{tier}00:00:0{at}.000\t00:00:0{at}.900\t{text}\n" for at, text in enumerate(TEXTS)]
    text = header + "".join(rows)
    with pytest.raises(InputError, match="may hold a TAB") as raised:
        read(text.replace("close the", "close\tthe"))
    assert raised.value.line == 2 + bool(header)
    assert read(text).values == TEXTS


def test_a_row_of_units_in_whispers_table_is_warned_of():
    rows = "".join(f"{a * 1000:.0f}\t{b * 1000:.0f}\t{text}\n" for a, b, text in SAID)
    [warning] = read(f"start\tend\ttext\nms\tms\tstring\n{rows}", "a.tsv").warnings
    assert warning.startswith("a.tsv, line 2 has 'ms'")
    assert not read(f"start\tend\ttext\n{rows}", "a.tsv").warnings
