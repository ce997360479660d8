import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import goldline
from goldline.reporting.marking import differences


def errors_of(*arguments, **options):
    return goldline.score(*arguments, errors=True, resamples=200, **options).details["errors"]


def numbers(entry):
    return [example["number"] for example in entry["examples"]]


def values(bands, system):
    return {band["name"]: (band["count"], band["scores"][system]["value"]) for band in bands}


def edits(found, system, kind):
    return {" ".join(edit["words"]): edit["count"] for edit in found["excerpts"]["edits"][system][kind]}


def test_the_worst_item_is_the_costliest_and_not_the_shortest():
    gold = ["yes", "a b c d e f", "g h i j", "k l m n o p q r s t u v"]
    said = ["no", "a b c d e f x x x x x", "g h i j", "k l m n o p q r s t u v"]
    (worst,) = errors_of("transcription", gold, {"s": said})["excerpts"]["worst"]
    assert numbers(worst) == [2, 1]
    assert worst["examples"][0]["scores"] == pytest.approx([500 / 6])


def test_each_systems_wins_come_in_turn():
    gold = list("aaaaaabb")
    found = errors_of("classification", gold, {"weak": list("bbbaaabb"), "good": list("aaaaabbb")})
    (pair,) = found["excerpts"]["differing"]
    assert (pair["systems"], pair["wins"], numbers(pair)) == (["good", "weak"], [3, 1], [1, 6, 2, 3])


def test_a_transcripts_edits_are_wers_own():
    found = errors_of(
        "transcription", ["the cat sat", "the cat", "a b"], {"s": ["the hat sat", "hat", "a b c"]}
    )
    assert edits(found, "s", "insertions") == {"c": 1}
    assert sum(edits(found, "s", "substitutions").values()) == 2
    assert sum(edits(found, "s", "deletions").values()) == 1


def test_a_translations_moved_word_is_no_edit():
    found = errors_of(
        "translation", ["today it rains hard.", "it's cold"], {"s": ["it rains today", "it's hot"]}
    )
    assert edits(found, "s", "substitutions") == {"cold hot": 1}
    assert edits(found, "s", "deletions") == {"hard": 1}
    assert edits(found, "s", "insertions") == {}


def test_words_by_frequency_in_training():
    train = ["a a a a a b"]
    found = errors_of("transcription", ["a b c", "a c d"], {"s": ["a x c", "a x x"]}, train=train)
    assert values(found["frequency"]["bands"], "s") == {
        "unseen": (3, pytest.approx(100 / 3)),
        "1–4": (1, 0),
        "5–49": (2, 100),
    }


def test_entities_by_frequency_and_in_their_sentence():
    words, gold = [["in", "New", "York", "or", "Dakar"]], [["O", "B-LOC", "I-LOC", "O", "B-LOC"]]
    said = [["O", "B-LOC", "O", "O", "B-LOC"]]
    found = errors_of(
        "entities", gold, {"s": said}, source=words, train=[["B-LOC"]], train_source=[["Dakar"]]
    )
    assert values(found["frequency"]["bands"], "s") == {"unseen": (1, 0), "1–4": (1, 100)}
    (example,) = found["excerpts"]["worst"][0]["examples"]
    assert [example["input"][start:end] for start, end, _ in example["gold"]] == ["New York", "Dakar"]
    assert [example["input"][start:end] for start, end, _ in example["answers"][0]] == ["New", "Dakar"]


def test_a_long_sentence_is_shown_around_its_error():
    gold, said = [["N"] * 1000], [["N"] * 700 + ["V"] + ["N"] * 299]
    (example,) = errors_of("tagging", gold, {"s": said})["excerpts"]["worst"][0]["examples"]
    assert example["cut"] and len(example["input"]) == 150
    assert example["input"][example["answers"][0].index("V")] == "701"


def test_scores_by_length_are_those_of_the_items_alone():
    gold = ["a"] * 12 + ["a b c d"] * 12
    said = ["a"] * 6 + ["x"] * 6 + ["a b c x"] * 12
    bands = errors_of("transcription", gold, {"s": said})["length"]["bands"]
    assert values(bands, "s") == {"1": (12, 50), "4": (12, 25)}
    assert bands[0]["scores"]["s"]["low"] < 50 < bands[0]["scores"]["s"]["high"]


def test_the_closest_transcriber_is_shown():
    gold = goldline.References(["p q r", "a"], ["a b c", "a"])
    (worst,) = errors_of("transcription", gold, {"s": ["a b x", "a"]})["excerpts"]["worst"]
    assert worst["examples"][0]["gold"] == "a b c"


def test_test_text_stands_only_in_the_excerpts():
    found = errors_of("translation", ["secret words"] * 3, {"s": ["secret"] * 3}, train=["words"])
    assert "secret" in json.dumps(found.pop("excerpts"))
    assert "secret" not in json.dumps(found)


@pytest.mark.parametrize("name", ["translation", "transcription", "classification", "tagging", "entities"])
def test_every_task_shows_errors_within_80_columns(name, cli, monkeypatch):
    from goldline.cli import demo

    monkeypatch.chdir(demo.DEMOS / name)
    lines = cli(*demo.demo_arguments(name), "--errors").out.splitlines()
    assert "Where systems differ most" in lines
    assert max(map(len, lines)) <= 80


def test_a_changed_vowel_sign_marks_its_whole_cluster():
    _, pieces = differences("मेरी किताब", "मेरी कीताब")
    assert [(piece.text, piece.mark) for piece in pieces] == [
        ("मेरी ", "same"),
        ("की", "differs"),
        ("ताब", "changed"),
    ]


@settings(derandomize=True)
@given(*[st.text("ab é\u0301,ไก่\u200d\n")] * 2)
def test_marks_keep_the_text(first, second):
    left, right = differences(first, second)
    assert ["".join(piece.text for piece in side) for side in (left, right)] == [first, second]
    if first == second:
        assert {piece.mark for piece in left + right} <= {"same"}


def shown(*arguments, **options):
    return goldline.render(goldline.score(*arguments, errors=True, resamples=200, **options))


def test_a_translation_is_set_against_its_closest_reference():
    gold = goldline.References(["quite other words", "x"], ["the cat sat down", "x"])
    found = errors_of("translation", gold, {"s": ["the cat sat up", "x"]})
    assert found["excerpts"]["worst"][0]["examples"][0]["gold"] == "the cat sat down"
    assert edits(found, "s", "substitutions") == {"down up": 1}
    assert "closest to s" in shown("translation", gold, {"s": ["the cat sat up", "x"]})


def test_each_of_several_labels_is_marked():
    gold, said = [{"joy", "hope"}, {"fear"}], [{"joy", "anger"}, {"fear"}]
    assert "[+anger+], joy, [-hope-]" in shown("classification", gold, {"s": said}, multi_label=True)


def test_a_missed_entity_is_marked_and_the_run_named():
    gold, said = [["B-LOC", "O", "B-PER"]], [["O", "O", "B-LOC"]]
    text = shown("entities", gold, {"s": goldline.Runs(said, gold)}, source=[["Accra", "or", "Ama"]])
    assert "[-Accra-]/LOC or ![Ama]/LOC" in text
    assert "this is the first" in " ".join(text.split())


def test_a_transcripts_marks_cover_the_words_that_wer_counts():
    text = shown("transcription", [">nA b"], {"s": ["<nA b"]})
    assert "{>nA} b" in text and "{<nA} b" in text
