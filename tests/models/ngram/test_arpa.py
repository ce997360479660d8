"""ARPA files in the wild. kenlm-0.3.0.json holds KenLM's ``full_scores`` of the lines in wild.py."""

import json
import math
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import goldline
from goldline import InputError
from goldline.formats.items import Items
from goldline.formats.text_file import TextFile
from goldline.models.ngram import arpa
from goldline.report import Notices
from tests.models.ngram.direct import line_logprobs, load_model
from tests.models.ngram.wild import FORMS, LINES, MODELS, TIDY

KENLM = json.loads(Path(__file__).with_name("kenlm-0.3.0.json").read_text())


def log10s(path, lines=LINES):
    return load_model(path).predict(Items("test", lines)).logprobs / math.log(10)


def warnings(write, text, lines=LINES):
    report = goldline.perplexity(lines, models={"lm": write("lm.arpa", text)}, resamples=50)
    return " ".join(notice.message for notice in report.warnings)


@pytest.mark.parametrize("name", MODELS)
def test_every_token_equals_kenlm(name, write):
    found = load_model(write("lm.arpa", MODELS[name])).predict(Items("test", LINES))
    assert found.logprobs / math.log(10) == pytest.approx(KENLM[name]["log10"], abs=1e-5)
    assert np.flatnonzero(found.unknown).tolist() == KENLM[name]["unknown"]


@pytest.mark.parametrize("first", ["iARPA", "qARPA 2 256 256"])
def test_irstlms_own_formats_are_refused(first, write):
    with pytest.raises(InputError, match=r"line 1: .*compile-lm"):
        warnings(write, f"{first}\n\n{TIDY}")


@pytest.mark.parametrize("form", FORMS)
def test_the_form_changes_no_score(form, write, monkeypatch):
    monkeypatch.setattr(arpa, "_READ_BATCH", 30)
    assert log10s(write("lm", FORMS[form])) == pytest.approx(KENLM["tidy"]["log10"], abs=1e-5)


def test_a_trigram_counts_when_its_context_was_pruned(write):
    # KenLM refuses this file. By the format, 'ya' backs off from '<s> maji' only if its trigram is gone.
    text = TIDY.replace("-0.3\t<s> maji\t-0.17\n", "").replace("2=7", "2=6")
    assert log10s(write("lm", text), ["maji ya"])[:2] == pytest.approx([-0.45 - 0.7, -0.1])


def test_a_model_without_sentence_marks_scores_only_words(write):
    digits = "".join(f"-1 {digit}\n" for digit in range(10))
    path = write("lm", f"\\data\\\nngram 1=10\n\\1-grams:\n{digits}\\end\\\n")
    report = goldline.perplexity(["3 1 4", "1 5"], models={"lm": path})
    assert [row.scores["perplexity"].value for row in report.systems] == pytest.approx([10, 10])
    assert "odd-model" in [notice.code for notice in report.warnings]


def test_another_toolkits_model_of_characters(write):
    path = write("lm", "\\data\\\nngram 1=4\n\\1-grams:\n-99 <s>\n-1 </s>\n-0.2 a\n-0.6 |\n\\end\\\n")
    report = goldline.perplexity(["aa a"], models={"lm": path}, characters=True)
    assert report.system("lm").scores["perplexity"].value == pytest.approx(10 ** (2.2 / 5))


def test_oddities_are_named(write):
    assert "no <unk>" in warnings(write, MODELS["no-unknown"])
    assert "'ya' (test[3]) a log probability of -99" not in warnings(write, TIDY)
    assert "'ya' (test[4]) a log probability of -99" in warnings(write, MODELS["minus-99"])
    assert "probability zero to 'mvua' (test[3])" in warnings(write, MODELS["minus-infinity"])
    assert "just above zero" in warnings(write, TIDY.replace("-0.07", "1e-7"))
    assert "another case" in warnings(write, TIDY, ["MAJI YA MVUA"])
    assert "Unicode form" in warnings(write, TIDY, ["n\u0303aar\u00a0fukk"])
    assert "special space" in warnings(write, TIDY, ["maji\u00a0ya"])
    assert "lower its perplexity" in warnings(write, TIDY.replace("-1.6", "-0.1"))
    repeated = TIDY.replace("-0.07\tya mvua </s>\n", "-0.07\tya mvua </s>\n-3\tya mvua </s>\n").replace(
        "3=4", "3=5"
    )
    assert "1 3-gram again" in warnings(write, repeated)
    assert log10s(write("again", repeated)) == pytest.approx(KENLM["tidy"]["log10"])


@pytest.mark.parametrize(
    ("text", "line", "said"),
    [
        ("just some text\n", None, "isn't an ARPA file"),
        (b"mmap lm http://kheafield.com/code format version 5\n\0\0", None, "KenLM binary"),
        (TIDY[: TIDY.index("-0.35")], 27, "cut short"),
        (TIDY.replace("2=7", "2=8"), 16, "promises 8 2-grams, but there are 7"),
        (TIDY.replace("ngram 2=7\n", ""), 2, "go up by one"),
        (TIDY.replace("ngram 3=4\n", ""), 24, "promises no 3-grams"),
        (TIDY.replace("\\2-grams:", "\\3-grams:"), 16, "\\2-grams: should start"),
        (TIDY.replace("-0.25", "-0,25"), 18, "'-0,25' stands where"),
        (TIDY.replace("-0.25", "nan"), 18, "'nan' stands where"),
        (TIDY.replace("-0.25", "0.25"), 18, "above zero"),
        (TIDY.replace("ya mvua\t-0.09", "ya"), 19, "2 fields"),
        (TIDY.replace("ya mvua\t-0.09", "ya mto"), 19, "'mto' isn't among the 1-grams"),
    ],
)
def test_a_damaged_file_is_refused_at_its_line(text, line, said, write):
    with pytest.raises(InputError) as refusal:
        load_model(write("lm.arpa", text))
    assert said in str(refusal.value)
    assert refusal.value.line == line


@given(st.integers(0, len(TIDY)), st.integers(0, 40), st.text("\\\n\t -=019.nag<>/", max_size=4))
def test_any_damage_gives_a_model_or_a_refusal(start, size, junk):
    source = TextFile("lm", (TIDY[:start] + junk + TIDY[start + size :]).encode())
    try:
        model = arpa.read_arpa(source, Notices())
    except InputError as error:
        assert error.file == "lm"
    else:
        assert not np.isnan(line_logprobs(model, LINES)).any()


def test_wolof_equals_kenlm_token_by_token(shared):
    folder = shared / "language-model" / "wolof"
    rows = (folder / "test.log10probs.tsv").read_text("utf-8").splitlines()[1:]
    found = log10s(folder / "trigram.arpa", (folder / "test.txt").read_text("utf-8").splitlines())
    assert found == pytest.approx([float(row.split("\t")[2]) for row in rows], abs=1e-5)
