"""Files beside the gold data, as people save them."""

import pytest

import goldline


def codes(report):
    return {warning["code"] for warning in report.to_dict()["warnings"]}


def imported(path, names):
    systems = {name: ["x", "y"] for name in names}
    report = goldline.score("translation", ["x", "y"], systems, item_scores={"mine": path}, resamples=0)
    return [row.scores["mine"].value for row in report.systems if row.role == "system"]


def test_a_blank_reference_draws_a_warning():
    assert "empty-reference" in codes(goldline.score("translation", ["a", " "], {"s": ["a", "b"]}))
    both = goldline.References(["a", ""], ["", "b"])
    assert "empty-reference" not in codes(goldline.score("translation", both, {"s": ["a", "b"]}))


def test_a_record_without_its_text_draws_a_warning(write):
    gold = write("gold.jsonl", '{"id": 1, "text": "a"}\n{"id": 2}\n')
    assert "empty-reference" in codes(goldline.score("transcription", gold, {"s": ["a", "b"]}))


@pytest.mark.parametrize(("spelling", "warned"), [("no\u0308d", True), ("nöd", False)])
def test_variants_in_another_unicode_form_draw_a_warning(spelling, warned):
    report = goldline.score("transcription", ["nöd so"], {"s": ["nid so"]}, variants=[(spelling, "nid")])
    assert ("unicode-form" in codes(report)) == warned


def test_score_columns_are_found_in_any_case_unless_systems_differ_by_it(write):
    assert imported(write("s.csv", "BIG,Small\n1,5\n3,7\n"), ["big", "small"]) == [2, 6]
    assert imported(write("s.csv", "A,a\n1,5\n3,7\n"), ["A", "a"]) == [2, 6]
    with pytest.raises(goldline.InputError, match="no mine scores for A"):
        imported(write("s.csv", "id,a\n1,5\n2,7\n"), ["A", "a"])


def test_scores_with_old_mac_line_ends(write):
    assert imported(write("s.txt", b"1\r3\r"), ["big"]) == [2]


@pytest.mark.parametrize(("extra", "warned"), [(100, True), (5, False)])
def test_ter_warns_where_its_band_misses_the_alignment(extra, warned):
    words = [f"word{at}" for at in range(1000)]
    output = ["noise"] * extra + words[:-extra]
    report = goldline.score("translation", [" ".join(words)], {"s": [" ".join(output)]}, metrics="ter")
    found = [warning.message for warning in report.warnings if warning.code == "long-segments"]
    assert bool(found) == warned
    assert all("at most 20.0" in message for message in found)  # 100 insertions and 100 deletions.


def test_mojibake_is_not_also_reported_as_look_alikes():
    gold = ["wọ́n lọ sí ọjà ní àárọ̀", "ó ra ìwé kan fún mi lánàá"]
    damaged = [text.encode().decode("latin-1") for text in gold]
    assert codes(goldline.score("translation", gold, {"s": damaged}, resamples=0)) == {"mojibake"}
