"""What counts as a leak, and what the report says of it."""

import unicodedata

import pytest

import goldline
from benchmarks.planted import SCRIPTS, Writer, plant, rates
from goldline.text.match_keys import duplicate_key
from tests.datasets.leaks.samples import ITEMS, corpus_texts, expected, lines, places, records, table


def ways(test, corpus, **options):
    return {hit["item"]: hit["way"] for hit in goldline.leaks(test, corpus, **options).details["hits"]}


def test_each_way_is_found_with_its_file_line_and_excerpt(write):
    corpus = write("corpus.txt", lines([*corpus_texts(), f"Again: {ITEMS[0]}"]))
    report = goldline.leaks(write("test.txt", lines(ITEMS)), corpus)
    assert places(report) == expected()
    assert [report.counts[name] for name in ("items", "leaked", "exact", "near")] == [5, 4, 1, 1]
    first, *_, near = report.details["hits"]
    assert (first["file"], first["test_line"], first["copies"]) == (str(corpus), 1, 2)
    assert near["share"] == pytest.approx(1 - len("clay") / 56)
    assert report.details["excerpts"][2]["corpus"] == f'She wrote, "{ITEMS[2]}" and left.'


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Straße, 12!", "STRASSE 12"),
        ("ẹ́ ọ̀", unicodedata.normalize("NFD", "ẹ́\u00a0ọ̀")),
        ("e\u0301\u0323", "e\u0323\u0301"),
        ("mba’éichapa", "mbaʼéichapa"),
        ("ＡＢＣ ﬁn", "abc fin"),
        ("كتـــاب", "كتاب"),
        ("می\u200cروم", "می روم"),
    ],
)
def test_spellings_that_are_the_same_once_normalized(one, other):
    assert duplicate_key(one) == duplicate_key(other)
    assert ways([one], [other]) == {0: "normalized"}


@pytest.mark.parametrize(
    ("one", "other"), [("ọkọ́", "ọkọ̀"), ("कि", "की"), (":)", ":("), ("😀", "😡"), ("1+1", "11")]
)
def test_marks_and_symbols_tell_texts_apart(one, other):
    assert duplicate_key(one) != duplicate_key(other)
    assert ways([one, other], [other]) == {1: "exact"}


@pytest.mark.parametrize(
    ("item", "before", "after"),
    [
        ("Ndaikuaái moõpa oho", "Che sy he'i ", " ko'ẽrõ."),
        ("ฉันชอบกินข้าวผัดมาก", "เมื่อวานเขาบอกว่า", "และกลับบ้าน"),
        ("明天早上去市场", "他告诉我们他", "买一些蔬菜。"),
        ("あしたはあめがふる", "たぶん", "でしょう"),
    ],
)
def test_a_short_sentence_is_found_inside_text_with_or_without_spaces(item, before, after):
    assert ways([item], [before + item + after]) == {0: "inside"}


def test_blank_items_are_ignored_and_very_short_ones_match_only_whole():
    report = goldline.leaks(["", " \t", "Thank you.", "Yes"], ["", " ", "Thank you for the fish.", "yes!"])
    assert places(report) == [(3, "normalized", 4)]
    assert [report.counts[name] for name in ("items", "blank", "short", "short_leaked")] == [4, 2, 2, 1]
    assert [entry["item"] for entry in report.details["short"]] == [2, 3]


def test_the_threshold_decides_a_near_copy():
    copy = [ITEMS[3].replace("clay", "glass")]  # 52 of 56 letters: 0.929
    assert [ways(ITEMS, copy, threshold=share) for share in (0.92, 0.93, 1)] == [{3: "near"}, {}, {}]


def test_the_halves_of_an_item_in_different_places_are_no_copy():
    first, second = ITEMS[3][:35], ITEMS[3][35:]
    assert ways(ITEMS, [first, second, first + " and so on" * 20 + second]) == {}


def test_a_shared_template_is_no_leak():
    template = "Choose the best translation of the following word into Wolof: {}"
    test = [template.format(word) for word in ("water", "mother", "village", "fish", "millet", "road")]
    assert ways(test, [template.format("cloud"), f"Q: {test[2]}"]) == {2: "inside"}


@pytest.mark.parametrize("script", SCRIPTS)
def test_planted_copies_are_found_without_false_alarms(script):
    writer = Writer(script)
    planted = plant(writer, 800)
    verbatim, changed, alarms = rates(set(ways(planted.items, planted.documents + writer.lines(1000))), 800)
    assert verbatim == 1
    assert changed >= 0.95
    assert alarms < 0.01


@pytest.mark.parametrize("name", ["train.csv", "train.jsonl"])
def test_duplicates_and_conflicting_labels(write, name):
    test = [(ITEMS[0], "good"), (ITEMS[2], "bad"), (ITEMS[3], "bad"), (ITEMS[0].lower(), "bad")]
    train = [(ITEMS[0], "good"), (ITEMS[2], "good"), (ITEMS[2], "bad"), (f"So: {ITEMS[3]}", "good")]
    text = records({"text": text, "label": label} for text, label in train)
    corpus = write(name, table([("text", "label"), *train]) if name == "train.csv" else text)
    report = goldline.leaks(write("test.csv", table([("text", "label"), *test])), corpus)
    conflicts = [hit.get("conflict") for hit in report.details["hits"]]
    assert [each and (each["other"], each["always"]) for each in conflicts] == [
        None,
        ("good", False),
        None,
        ("good", True),
    ]
    assert report.details["duplicates"] == [
        {"items": [0, 3], "test_lines": [2, 5], "labels": ["bad", "good"]}
    ]


def test_finding_nothing_is_never_called_clean(cli, write):
    result = cli(
        "leaks", "--test", write("test.txt", lines(ITEMS)).name, write("a.txt", "Other text.\n").name
    )
    assert "none found in these files" in result.out
    assert "clean" not in result.out
    assert (result.status, result.err) == (0, "")


def test_the_terminal_report_fits_and_shows_each_hit(cli, write):
    write("test.txt", lines([*ITEMS, "", "Hi", "hi"]))
    write("a.txt", lines([*corpus_texts(), "Hi"]))
    result = cli("leaks", "--test", "test.txt", "a.txt")
    for phrase in ("verbatim: a.txt, line 4", "nearly, 92%: a.txt, line 400", "glass jar", "lines 7 = 8"):
        assert phrase in " ".join(result.out.split())
    assert max(map(len, unicodedata.normalize("NFC", result.out).splitlines())) <= 80
    assert "train-overlap" in result.err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"threshold": 70}, "from 0.5 to 1"),
        ({"encoding": "klingon"}, "no text encoding"),
        ({"input_format": "cvs"}, "csv"),
        ({"scheduler": "nowhere"}, "no address"),
        ({"scheduler": "local"}, "corpus of files"),
        ({"write_test": "out.txt"}, "not a path"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(goldline.InputError, match=message):
        goldline.leaks(ITEMS, ITEMS, **options)


def test_a_fifth_of_the_twi_test_set_is_in_its_training_set(shared):
    test, train = (shared / "classification/afrisenti-twi" / name for name in ("test.tsv", "train.tsv"))
    rows, trained = ([x.split("\t") for x in f.read_text("utf-8").split("\n")[1:-1]] for f in (test, train))
    texts = {text.strip() for text, _ in trained}
    report = goldline.leaks(test, train)
    exact = [hit["item"] for hit in report.details["hits"] if hit["way"] == "exact"]
    assert exact == [at for at, (text, _) in enumerate(rows) if text.strip() in texts]
    assert (len(exact), report.items) == (195, 949)


def test_real_short_sentences_are_found_in_one_long_document(shared):
    items = (shared / "translation/americasnlp-es-shp/reference.txt").read_text("utf-8").splitlines()
    assert sum(len(item.split()) >= 13 for item in items) < len(items) / 3
    found = ways(items, [" ".join(items)])
    assert list(found) == [at for at, item in enumerate(items) if len(duplicate_key(item)) >= 16]
    assert len(found) > 0.98 * len(items)
