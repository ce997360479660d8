"""Files with times in every command, and against files that are cut otherwise."""

import random
import re
import shutil
import subprocess
from pathlib import Path

import jiwer
import pytest
from hypothesis import given
from hypothesis import strategies as st

import goldline
from benchmarks.workloads import copier
from goldline.formats import registry
from goldline.formats.reader import Reader
from goldline.formats.speech.recut import Units, recut
from tests.formats.speech import writers
from tests.formats.speech.writers import WRITERS

GOLD = [(0, 3, "the kettle is on"), (4, 7, "close the garden gate"), (8, 11, "we walked home")]
#: One substitution and one deletion in 11 words, in the gold's segments and in others.
SAME = [(0, 3, "the cattle is on"), (4, 7, "close the gate"), (8, 11, "we walked home")]
OTHER = [(0, 5, "the cattle is on close"), (5, 11, "the gate we walked home")]
WER = pytest.approx(200 / 11)


@pytest.fixture(autouse=True)
def _scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(name, text):
    Path(name).write_text(text, encoding="utf-8")
    return Path(name)


def score(gold, output, task="transcription", **options):
    systems = {"x": saved("output.txt", output)}
    return goldline.score(task, saved("gold.txt", gold), systems, resamples=0, **options)


def value(report, metric="wer"):
    return next(system for system in report.systems if system.name == "x").scores[metric].value


def warned(report):
    return "segments-differ" in {warning.code for warning in report.warnings}


@pytest.mark.parametrize("format", WRITERS)
def test_any_format_pairs_with_any_other(format):
    write = WRITERS[format]
    report = score(writers.eaf({"tx": GOLD}), write(SAME))
    assert (value(report), warned(report), report.inputs[-1].remark) == (WER, False, "paired by time")
    assert value(score(write(GOLD), writers.srt(OTHER))) == WER
    whole = " ".join(text for _, _, text in SAME)
    assert value(score(write(GOLD), whole)) == WER
    assert value(score(" ".join(text for _, _, text in GOLD), write(OTHER))) == WER


def test_other_segments_are_cut_again_with_a_warning():
    for task, metric in (("transcription", "cer"), ("translation", "bleu")):
        report = score(writers.srt(GOLD), writers.vtt(OTHER), task)
        clean = score(*("".join(f"{text}\n" for _, _, text in side) for side in (GOLD, SAME)), task)
        assert (value(report, metric), report.items, warned(report)) == (value(clean, metric), 3, True)


def test_the_alignment_sees_the_normalized_words():
    loud = [(a, b, f"{text.upper()} !") for a, b, text in OTHER]
    assert value(score(writers.srt(GOLD), writers.srt(loud), normalize=["lower", "punct"])) == WER


def test_a_script_without_spaces_is_cut_between_characters():
    gold = writers.srt([(0, 2, "今天天气很好"), (3, 5, "我们去公园吧")])
    assert value(score(gold, "今天天气很好我们去花园吧"), "cer") == pytest.approx(100 / 12)


def test_words_outside_the_segments_count_unless_their_time_is_ignored():
    output = [*SAME, (20, 22, "thank you")]
    for write in (writers.ctm, writers.srt):
        report = score(writers.stm(GOLD), write(output))
        assert (value(report), warned(report)) == (pytest.approx(400 / 11), True)
        assert (
            value(score(writers.stm([*GOLD, (19, 23, "IGNORE_TIME_SEGMENT_IN_SCORING")]), write(output)))
            == WER
        )


def test_a_clock_that_is_off_is_warned_of():
    assert warned(score(writers.stm(GOLD), writers.ctm([(a + 2, b + 2, text) for a, b, text in SAME])))


def test_lines_that_only_happen_to_be_as_many_are_warned_of():
    assert warned(score(writers.srt(GOLD), "the\ncattle is on\nclose the gate we walked home\n"))
    assert not warned(score(writers.srt(GOLD), "the cattle is on\nclose the gate\nwe walked home\n"))


def test_speakers_at_one_time_pair_by_name():
    tiers = {"tx@A": [(0, 2, "yes I do")], "tx@B": [(0, 2, "do you")]}
    assert value(score(writers.eaf(tiers), writers.textgrid(dict(reversed(tiers.items()))))) == 0


def test_recordings_pair_by_name_and_channel():
    gold = writers.stm(GOLD, "a A") + writers.stm(GOLD[:1], "a B", "s2") + writers.stm(GOLD[2:], "b A")
    output = writers.ctm(SAME[2:], "b A") + writers.ctm(GOLD[:1], "a B") + writers.ctm(SAME, "a A")
    assert value(score(gold, output, groups="speaker")) == pytest.approx(200 / 18)
    with pytest.raises(goldline.InputError, match="--missing empty"):
        score(gold, writers.ctm(SAME, "a A"))
    assert value(score(gold, writers.ctm(SAME, "a A"), missing="empty")) == pytest.approx(900 / 18)
    with pytest.raises(goldline.InputError, match="which of"):
        score(gold, writers.srt(SAME))


def test_a_line_for_each_recording():
    keyed = "rec_001 a b c\nrec_002 d e\n"
    timed = [([(0, 1, "d x")], "rec_002 1"), ([(0, 1, "a"), (2, 3, "b c")], "rec_001 1")]
    assert value(score(keyed, "".join(writers.ctm(*own) for own in timed))) == 20
    assert value(score("".join(writers.stm(*own) for own in timed), keyed)) == 20


def test_a_source_with_untranslated_segments():
    text = writers.eaf({"tx": GOLD}, {"ft": ("tx", ["the kettle is on", None, "we walked home"])})
    report = score(text, "a\nb\n", "translation", column="ft", text_column="tx", source=saved("s.eaf", text))
    assert next(row for row in report.systems if row.name == "copy-source").scores["chrf"].value == 100


@pytest.mark.parametrize("name", ["cv_{}.mp3", "clips/cv_{}.wav", "C:\\clips\\cv_{}.mp3", "cv_{}"])
@pytest.mark.parametrize("sentences", ["abc", "aab"])
def test_common_voice_pairs_by_clip(name, sentences):
    rows = zip(sentences, ['"a b', "c d", 'e" f'], strict=True)
    gold = "client_id\tpath\tsentence_id\tsentence\tup_votes\n" + "".join(
        f"s{n // 2}\tcv_{n}.mp3\t{key}\t{text}\t2\n" for n, (key, text) in enumerate(rows)
    )
    output = "path\tprediction\n" + "".join(
        f"{name.format(n)}\t{text}\n" for n, text in ((2, "e f"), (1, "c d"), (0, "a b"))
    )
    assert value(score(gold, output, groups="client_id")) == pytest.approx(200 / 6)


def test_a_split_made_of_plain_lines_is_repeated(monkeypatch):
    path = saved("all.srt", writers.srt([(n, n + 1, f"text {n} of this talk") for n in range(20)]))
    with monkeypatch.context() as earlier:
        earlier.setattr(registry, "FORMATS", [entry for entry in registry.FORMATS if entry.hint is None])
        goldline.split(path, Path("first"))
    goldline.split(path, Path("again"), manifest=next(Path("first").glob("*.json")))
    first, again = (
        [part.read_bytes() for part in sorted(Path(own).rglob("*.srt"))] for own in ("first", "again")
    )
    assert first == again != []


texts = st.lists(st.lists(st.sampled_from(["a", "b", "ab", "cd", "İ"]), max_size=6).map(" ".join), max_size=6)


@given(texts.filter(lambda own: any(own)), texts)
def test_cutting_again_keeps_every_word_and_the_errors_of_the_whole(references, pieces):
    def errors(ours, theirs):
        found = jiwer.process_words(ours, theirs)
        return found.substitutions + found.deletions + found.insertions

    parts = recut(references, pieces, Units(list, unspaced=False))
    assert " ".join(parts).split() == " ".join(pieces).split()
    assert errors(references, parts) == errors(" ".join(references), " ".join(pieces))


@pytest.mark.skipif(shutil.which("sctk") is None, reason="sclite isn't installed")
def test_stm_and_ctm_agree_with_sclite():
    rng = random.Random(1)
    gold = [(5 * n, 5 * n + 4, " ".join(f"w{n}x{k}" for k in range(5))) for n in range(40)]
    heard = [
        (a + rng.uniform(0, 1.5), b + 1, " ".join(w if rng.random() < 0.8 else "uh" for w in text.split()))
        for a, b, text in gold
    ]
    gold[7] = (34, 40, "ignore_time_segment_in_scoring")
    gold[9] = (45, 49, "(uh) { w9x0 / x } w9x1")
    report = score(writers.stm(gold), writers.ctm(heard))
    command = "sctk sclite -r gold.txt stm -h output.txt ctm -o rsum stdout"
    printed = subprocess.run(command.split(), capture_output=True, text=True, check=True).stdout
    _, words, _, _, _, _, errors, *_ = re.findall(r"\d+", printed.partition("| Sum")[2])
    assert value(report) == pytest.approx(100 * int(errors) / int(words))


@pytest.mark.parametrize("format", WRITERS)
def test_the_other_commands_read_the_text(format, cli):
    said = [(a, b, f"{text} before the rain came down on number {a}") for a, b, text in GOLD]
    gold = saved("gold.txt", WRITERS[format](said))
    saved("lines.txt", " ".join(text for _, _, text in said))
    saved("other.srt", writers.srt(said))
    assert cli("leaks", "--test", gold, "lines.txt", "--format", "json").json["counts"]["leaked"] == (
        1 if format == "ctm" else 3
    )
    assert cli("leaks", "--test", "other.srt", gold, "--format", "json").json["counts"]["leaked"] == 3
    assert cli("audit", gold, "--format", "json").json["counts"]["hazards"] == 0
    assert cli("agree", "other.srt", gold, "--format", "json").json["items"] == 3
    made = cli("rate", "create", "out", "--source", "other.srt", gold, "--protocol", "da", "--judges", "1")
    assert made.status == 0, made.err


@pytest.mark.parametrize("format", ["srt", "vtt", "stm", "whisper-tsv"])
def test_a_folds_test_file_keeps_its_times_and_loses_its_words(format, cli):
    said = [(4 * n, 4 * n + 3, f"text {n} of this talk") for n in range(8)]
    path, run = saved("all.txt", WRITERS[format](said)), copier("{test}")
    done = cli("crossval", "transcription", path, "--folds", "2", "--run", f"x={run}", "--format", "json")
    assert next(row for row in done.json["systems"] if row["name"] == "x")["scores"]["wer"]["value"] == 100


@pytest.mark.parametrize("format", ["srt", "vtt", "stm", "whisper-tsv"])
def test_a_split_keeps_the_format(format):
    said = [(4 * n, 4 * n + 3, f"text {n} of this talk") for n in range(20)]
    path = saved("all.txt", WRITERS[format](said).rstrip())
    goldline.split(path, directory=Path("parts"), task="transcription")
    parts = [Reader().texts(part) for part in Path("parts").rglob("*.txt")]
    assert {part.format for part in parts} == {format}
    assert sorted(text for part in parts for text in part.values) == sorted(text for _, _, text in said)
