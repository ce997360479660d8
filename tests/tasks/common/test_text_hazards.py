import random
import re
import unicodedata

import pytest

import goldline


def score(task, gold, output, **options):
    systems = output if isinstance(output, dict) else {"mine": output}
    return goldline.score(task, gold, systems, resamples=0, **options)


def warnings(report):
    return {notice.code: notice.message for notice in report.warnings}


def nfd(text):
    return unicodedata.normalize("NFD", text)


@pytest.mark.parametrize(
    ("gold", "output", "code", "expected"),
    [
        (
            "ilé ìwé wa dára",
            nfd("ilé ìwé wa") + " dun",
            "unicode-form",
            "25.0, not 75.0, with --normalize nfc",
        ),
        (
            "کوردی جوانە",
            "كوردي جوانە",
            "lookalike-characters",
            "0.0, not 50.0, with --normalize script --language ckb",
        ),
        ("a b", "a\u200b b", "lookalike-characters", "0.0, not 50.0, with --normalize script"),
        ("it's ok", "it’s ok", "lookalike-characters", "apostrophe shapes such as U+2019"),
        ("un café", "un cafÃ©", "mojibake", "0.0, not 50.0, with --normalize mojibake"),
        ("yes, sir.", "yes , sir .", "tokenized-output", "about 0.0, not 200.0"),
        ("добар дан", "dobar dan", "different-script", "Cyrillic script, but mine in Latin"),
        ("请把窗户打开吧好", "请把窗户关上吧好", "unspaced-script", "25.0, not 100.0, with --tokenize zh"),
    ],
)
def test_each_hazard_gives_its_effect_and_cure(gold, output, code, expected):
    found = warnings(score("transcription", [gold], [output]))
    assert list(found) == [code]
    assert expected in found[code]


def test_a_cured_hazard_is_silent():
    assert not warnings(score("transcription", ["ilé it's"], [nfd("ilé it’s")], normalize=["script"]))
    assert not warnings(score("translation", ["请把窗户打开吧好"], ["请把窗户关上吧好"], language="zh"))


def test_the_cure_keeps_the_normalizers_in_use():
    found = warnings(score("transcription", ["Ilé"], [nfd("ilé")], normalize=["lower"]))
    assert "0.0, not 100.0, with --normalize nfc,lower" in found["unicode-form"]


def test_the_cure_reaches_the_spelling_variants():
    found = warnings(score("transcription", [nfd("nöd hüt")], ["nid hüt"], variants=[[nfd("nöd"), "nid"]]))
    assert "0.0, not 50.0" in found["unicode-form"]


def test_habits_that_both_sides_share_are_no_hazard():
    assert not warnings(score("transcription", ["it’s ۱۲ , ok ."], ["it’s ۱۲ , no ."], metrics=["wer"]))


def test_text_segmented_by_hand_has_words():
    assert not warnings(score("transcription", ["请 把 窗户 打开"], ["请 把 窗户 关上"]))


@pytest.mark.parametrize(("words", "warns"), [(900, True), (1100, False)])
def test_quiet_under_a_tenth_of_a_point(words, warns):
    rest = ["word"] * (words - 1)
    report = score("transcription", ["é", *rest], [nfd("é"), *rest], metrics=["wer"])
    assert ("unicode-form" in warnings(report)) == warns


@pytest.mark.parametrize("metric", ["chrf", "bleu", "ter"])
def test_many_systems_get_one_message_with_the_figure_that_the_cure_gives(metric):
    draw = random.Random(0)
    words = ["ilé", "ìwé", "ọmọ", "náà", "wa", "dára", "omi", "baba"]
    gold = [" ".join(draw.choices(words, k=8)) for _ in range(300)]
    systems = {f"s{n}": [text.replace(words[n], "x") for text in gold] for n in range(8)}
    systems["s3"][:40] = map(nfd, systems["s3"][:40])
    systems["s5"][:5] = map(nfd, systems["s5"][:5])
    raw, cured = (score("translation", gold, systems, metrics=[metric], normalize=n) for n in ([], ["nfc"]))
    (notice,) = raw.warnings
    said = re.search(r"For s3, \w+ would be ([\d.]+), not ([\d.]+),", notice.message).groups()
    assert said == tuple(f"{report.system('s3').scores[metric].value:.1f}" for report in (cured, raw))


def test_hazards_under_repaired_mojibake_are_measured():
    gold = ["l'été est là", "il pleut"]
    output = [unicodedata.normalize("NFD", "l’été est là").encode().decode("latin-1"), "il pleut"]
    report = goldline.score("transcription", gold, {"out": output}, normalize="mojibake", resamples=0)
    said = {notice.code: notice.message for notice in report.warnings}
    assert "WER would be 20.0, not 40.0, with --normalize mojibake,nfc" in said["unicode-form"]
    assert "WER would be 0.0, not 40.0, with --normalize mojibake,script" in said["lookalike-characters"]
