"""The transcription task, as a user runs it."""

import gzip
import re
import shutil
import subprocess

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import goldline
from goldline import InputError, References
from goldline.formats.reader import Reader
from goldline.formats.side_files.variants import read_variants
from goldline.reporting.variants import draft_variants
from goldline.text.alignment import align_texts
from goldline.text.code_switching import errors_by_word
from goldline.text.near_misses import NearMisses, add_near_misses


def score(gold, output, **options):
    return goldline.score("transcription", gold, {"asr": output}, resamples=200, **options)


def value(report, metric="wer", system="asr"):
    return report.system(system).scores[metric].value


def codes(report):
    return {warning.code for warning in report.warnings}


def test_normalizing_keeps_alternatives(write):
    gold = write("gold.trn", "{ Uh, / @ } the { Colour / color }, { a lot / lots } (s_1)\nYes. (s_2)\n")
    output = write("asr.trn", "yes (s_2)\nthe colour lot (s_1)\n")
    report = score(gold, output, normalize=["lower", "punct"])
    assert value(report) == 20
    assert "alternatives:yes" in report.metrics["wer"].signature


def test_braces_outside_trn_are_text():
    assert value(score(["{ a / b }"], ["a"])) == 80


def test_unbalanced_braces_are_refused_by_place(write):
    good, bad = write("good.trn", "a (s_1)\nb (s_2)\n"), write("bad.trn", "a (s_1)\n{ b / c (s_2)\n")
    with pytest.raises(InputError, match=r"bad\.trn, line 2: An opening brace"):
        score(bad, good)
    with pytest.raises(InputError, match=r"bad\.trn, id 's_2': An opening brace"):
        score(References(good, bad), good)


def test_sclites_published_counts(shared):
    folder = shared / "transcription" / "sclite-csrnab"
    report = score(folder / "reference.trn", folder / "systems" / "csrnab.trn", normalize=["lower"])
    assert value(report) == pytest.approx(100 * 169 / 1406)


@pytest.mark.skipif(not shutil.which("sctk"), reason="sclite isn't installed")
def test_nested_alternatives_equal_sclite(write):
    gold = write(
        "gold.trn", "{ all right / { ok / okay } then / @ } we { go / leave now } (s_1)\n{ a / @ } b (s_2)\n"
    )
    output = write("asr.trn", "okay then we leave not (s_1)\nx b (s_2)\n")
    command = ["sctk", "sclite", "-r", gold, "-h", output, "-i", "rm", "-o", "rsum", "stdout"]
    table = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    sums = next(line for line in table.splitlines() if re.search(r"\|\s*Sum", line)).split("|")[3].split()
    assert list(score(gold, output).system("asr").scores["wer"].details.values()) == list(map(int, sums[:4]))


@pytest.mark.parametrize(
    "content",
    [
        "mir\tmer\nnöd\tnid\tned\n",
        '# A note, with "a quote\nmir \t mer\t\t# 3\n\nnöd\tnid\tned',
        "mir mer\nnöd  nid ned # often\n",
        'mir,mer,\n"nöd",nid,ned\n',
        "mir;mer\r\nnöd;nid;ned\r\n".encode("utf-16"),
        gzip.compress("mir, mer\nnöd, nid, ned\n".encode(), mtime=0),
    ],
)
def test_variants_as_people_save_them(write, content):
    assert read_variants(write("variants.txt", content), Reader()).values == [
        ("mir", "mer"),
        ("nöd", "nid", "ned"),
    ]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        *(
            ("v.txt", f"nöd{mark}nid\nvil mal{mark}vilmal\n")
            for mark in (" / ", " = ", " | ", " -> ", "، ", "、")
        ),
        ("v.json", '[["nöd", "nid"], ["vil mal", "vilmal"]]'),
        ("v.jsonl", '["nöd", "nid"]\n["vil mal", "vilmal"]\n'),
    ],
)
def test_phrases_among_variants_stay_whole(write, name, content):
    assert read_variants(write(name, content), Reader()).values == [("nöd", "nid"), ("vil mal", "vilmal")]


def test_variants_in_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    for row in (["all right", "alright"], [10, "ten", "tien"]):
        book.active.append(row)
    book.save(tmp_path / "variants.xlsx")
    assert read_variants(tmp_path / "variants.xlsx", Reader()).values == [
        ("all right", "alright"),
        ("10", "ten", "tien"),
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a\tb\nc d\n", "line 2: 'c d' stands alone"),
        ("# nothing\n", "lists no spellings"),
        ("# goldline variants, version 2\na\tb\n", "Upgrade"),
    ],
)
def test_bad_variants_are_refused(write, content, message):
    with pytest.raises(InputError, match=message):
        read_variants(write("variants.tsv", content), Reader())


def test_variants_are_normalized_like_the_text():
    given = {"variants": [("Nöd", "NID")]}
    plain = score(["das nöd"], ["das nid"], **given)
    assert (value(plain), "unused-option" in codes(plain)) == (50, True)
    lowered = score(["das nöd"], ["das nid"], normalize=["lower"], **given)
    assert (value(lowered), value(lowered, "cer"), "unused-option" in codes(lowered)) == (0, 0, False)


def test_the_spelling_share_and_its_draft(write):
    gold = ["the colour of ice cream", "a colour", "we cannot go home"]
    output = ["the color of icecream", "color", "we can not go away"]
    report = score(gold, output)
    assert report.system("asr").details["spelling"] == {
        "metric": "wer",
        "errors": 8,
        "near_misses": 2,
        "splits": 4,
        "share": 75,
        "rate_without": pytest.approx(100 * 2 / 11),
    }
    draft = write("draft.tsv", draft_variants(report))
    assert read_variants(draft, Reader()).values == [
        ("colour", "color"),
        ("cannot", "can not"),
        ("ice cream", "icecream"),
    ]
    assert value(score(gold, output, variants=draft)) == pytest.approx(100 * 2 / 11)


def test_no_draft_without_a_breakdown():
    with pytest.raises(InputError, match="--resamples 0"):
        draft_variants(goldline.score("transcription", ["a"], {"asr": ["a"]}, resamples=0))


words = st.lists(st.sampled_from(["ab", "cd", "abcd", "abce", "abc", "x"]), max_size=7).map(" ".join)


@given(st.lists(st.tuples(words, words), min_size=1, max_size=3))
def test_accepting_the_pairs_removes_at_least_the_errors_claimed(items):
    gold, output = zip(*items, strict=True)
    alignment, misses = align_texts(gold, output), NearMisses()
    add_near_misses(alignment, misses)
    before, after = (
        goldline.metrics.WER(variants=lines).statistics(gold, output)[:, 1:].sum(axis=1)
        for lines in ((), list(misses.pairs))
    )
    assert before.sum() - after.sum() >= misses.near_misses + misses.splits
    assert errors_by_word(alignment).sum() == before[[bool(text) for text in gold]].sum()


def rates(report, key):
    return {
        name: (entry["errors"], entry["words"]) for name, entry in report.system("asr").details[key].items()
    }


def test_errors_by_script_and_at_switch_points():
    gold = ["कल हमारी 2 meeting है ना", "ok see you", "नमस्ते"]
    report = score(gold, ["कल हमारी 2 मीटिंग है", "uh ok see you", "नमस्ते"])
    assert rates(report, "by_script") == {"Devanagari": (1, 5), "Latin": (2, 4), "no letters": (0, 1)}
    assert rates(report, "by_position") == {"elsewhere": (2, 7), "switch points": (1, 3)}
    assert "by_script" not in score(["a 2"], ["b"]).system("asr").details


def test_unspaced_text_is_broken_down_by_mixed_units():
    report = score(
        ["我们明天早上有一个meeting", "请大家都来参加"], ["我们明天晚上有一个米", "请大家都来参加"]
    )
    assert rates(report, "by_script") == {"Han": (1, 16), "Latin": (1, 1)}


def test_language_tags_follow_their_words_through_normalizing_and_variants(write):
    gold = write("gold.txt", "u_001 Vamos , al shopping mall hoy\nu_002 sí\n")
    output = write("asr.txt", "u_001 vamos a el chopin mall hoy\nu_002 no\n")
    tags = write("tags.txt", "u_002 es\nu_001 es - es en en es\n")
    report = score(gold, output, word_languages=tags, normalize=["lower", "punct"], variants=[("al", "a el")])
    assert rates(report, "by_language") == {"es": (1, 5), "en": (1, 2)}


def test_tags_must_be_as_many_as_the_words():
    with pytest.raises(InputError, match=r"word_languages\[1\].*1 tag for the 2 words"):
        score(["a", "b c"], ["a", "b"], word_languages=[["en"], ["en"]])


def test_each_transcriber_is_scored_against_the_others():
    gold = References(["a b c d", "x y", "alone"], ["a b c e", "x y", None], ["a f g e", None, None])
    report = score(gold, ["a b c d", "x y", "alone"], metrics=["wer", "mr-wer"])
    # Item 1: 1, 1 and 2 errors in 4 words, but word by word the second transcriber has none.
    assert report.system("transcribers").role == "human"
    assert value(report, "wer", "transcribers") == pytest.approx(100 * (4 / 3) / 6)
    assert value(report, "mr-wer", "transcribers") == pytest.approx(100 * (3 / 3) / 6)
    assert report.system("asr").details["as_a_transcriber"]["wer"] == pytest.approx(100 * (1 / 3) / 6)


def test_a_lead_that_comes_from_the_extra_reference_is_called_that():
    gold = References(["a b c d"], ["a b c e"])
    assert "uneven-references" not in codes(score(gold, ["a b c d"]))
    # 1 error against the closer reference, 2 on average, and 2 between the transcribers.
    assert "uneven-references" in codes(score(References(["a b c d"], ["a b e f"]), ["x b c d"]))


def test_no_human_row_without_an_item_in_common():
    report = score(References(["a", None], [None, "b"]), ["a", "b"])
    assert "human" not in {system.role for system in report.systems}


def test_references_without_words_are_warned_about():
    report = score(["", ""], ["uh", ""])
    assert (value(report), "empty-reference" in codes(report)) == (100, True)


def test_the_terminal_stays_brief_with_many_systems():
    gold = ["the colour is красный"] * 3
    systems = {f"asr{n}": [f"the color is красный{' uh' * n}"] * 3 for n in range(12)}
    errors = str(goldline.score("transcription", gold, systems, resamples=200)).partition("Errors")[2]
    assert "best 5 of 12" in errors
    assert "colour / color (36)" in errors
    assert "Cyrillic" in errors
