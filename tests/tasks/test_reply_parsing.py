import pytest
from hypothesis import given
from hypothesis import strategies as st

from goldline.tasks.reply_parsing import LabelMatcher, cleaned, read_entities, read_tags


def names(*labels):
    return LabelMatcher({label: label for label in labels})


@pytest.mark.parametrize(
    ("answer", "label"),
    [
        ("positive", "positive"),
        ('**"Negative".**', "negative"),
        ("Label: positive", "positive"),
        ("The text is clearly negative, I think.", "negative"),
        ("positive\n\nIt is not negative at all.", "positive"),
        ("Very positive.", "very_positive"),
        ("It is very-positive", "very_positive"),
        ("<think>negative?</think>\npositive", "positive"),
        ("<think>positive, or", None),
        ("positive or negative", None),
        ("positive\nnegative", None),
        ("not positive", None),
        ("It isn't really negative.", None),
        ("non-negative", None),
        ("positively", None),
        ("", None),
    ],
)
def test_a_label(answer, label):
    assert names("positive", "negative", "very_positive").one(cleaned(answer)) == label


@pytest.mark.parametrize(
    ("labels", "answer", "label"),
    [
        (("yes", "no"), "No.", "no"),
        (("yes", "no"), "I have no idea", None),
        (("A", "B"), "It is a hard one", None),
        (("A", "B"), "Answer: B.", "B"),
        (("a", "A"), "A", "A"),
        (("-1", "0", "1"), "-1", "-1"),
        (("-1", "0", "1"), "Rating: -1", "-1"),
        (("1", "2"), "Rating: 1.5", None),
        (("1", "5"), "Rating: 3.5", None),
        (("C", "C++"), "c++", "C++"),
        (("irony", "non_irony"), "This is non-irony.", "non_irony"),
        (("正面", "负面"), "负面。", "负面"),
        (("ẹ̀rín", "ìbínú"), "i\u0300bi\u0301nu\u0301", "ìbínú"),
    ],
)
def test_labels_that_are_easy_to_confuse(labels, answer, label):
    assert names(*labels).one(answer) == label


@pytest.mark.parametrize(
    ("answer", "labels"),
    [
        ("sport, Health", ["sport", "health"]),
        ("- sport\n- arts, crafts", ["sport", "arts, crafts"]),
        ('["sport", "health"]', ["sport", "health"]),
        ("None.", []),
        ("sport, cooking", None),
        ("", None),
    ],
)
def test_several_labels(answer, labels):
    assert names("sport", "health", "arts, crafts").several(answer) == labels


WORDS = ["the", "dog", "saw", "the", "1/2", ":"]
TAGS = ["DT", "NN", "VBD", "DT", "CD", ":"]


@pytest.mark.parametrize(
    "answer",
    [
        "the DT\ndog NN\nsaw VBD\nthe DT\n1/2 CD\n: :",
        "Here you are:\n```\n1. the\tdt\n2. dog: NN\n3. saw - VBD\n4. the -> DT\n5. 1/2 (CD)\n6. : :\n```",
        "the/DT dog/NN saw/VBD the/DT 1/2/CD :/:",
        "| the | DT |\n| dog | NN |\n| saw | VBD |\n| the | DT |\n| 1/2 | CD |\n| : | : |",
        "DT NN VBD DT CD :",
    ],
)
def test_tags(answer):
    assert read_tags(cleaned(answer), WORDS, names(*TAGS)) == TAGS


def test_a_missing_word_shifts_no_tag():
    found = read_tags("the DT\nsaw VBD\nextra NN\nthe WRONG\n1/2 CD", WORDS, names(*TAGS))
    assert found == ["DT", None, "VBD", None, "CD", None]
    assert read_tags("DT NN VBD", WORDS, names(*TAGS)) == [None] * 6


SENTENCE = [
    "Jordan",
    "of",
    "New",
    "York",
    "University",
    "left",
    "New",
    "York",
    "for",
    "Jordan",
    "'s",
    "capital",
]


@pytest.mark.parametrize(
    ("answer", "found"),
    [
        ("none", ([], 0)),
        ("PER: none\nLOC: None", ([], 0)),
        ("LOC: New York\nORG: New York University", ([(2, 5, "ORG"), (6, 8, "LOC")], 0)),
        ("Entities:\n- PER: Jordan\n- LOC: Jordan", ([(0, 1, "PER"), (9, 10, "LOC")], 0)),
        ('loc: "jordan\'s capital"', ([(9, 12, "LOC")], 0)),
        ("Jordan: PER", ([(0, 1, "PER"), (9, 10, "PER")], 0)),
        ('[{"text": "capital", "type": "LOC"}]', ([(11, 12, "LOC")], 0)),
        ("LOC: capital\nLOC: Amman\nPER: Jord\nDATE: left", ([(11, 12, "LOC")], 3)),
        ("LOC: Amman", None),
        ("I can't help with that.", None),
        ("", None),
    ],
)
def test_entities(answer, found):
    assert read_entities(answer, SENTENCE, names("PER", "LOC", "ORG")) == found


def test_entities_by_characters():
    kinds = names("PER", "LOC")
    assert read_entities("PER: Ann", list("Annual Ann Lee"), kinds) == ([(7, 10, "PER")], 0)
    assert read_entities("PER: Ann Lee", list("Annual Ann Lee"), kinds) == ([(7, 14, "PER")], 0)
    assert read_entities("LOC：北京", list("北京人爱 北京"), kinds) == ([(0, 2, "LOC"), (5, 7, "LOC")], 0)


_PIECES = st.sampled_from(["PER", "LOC", ": ", "\n", " ", "New", "York", "Jordan", "/", "[", "]", "none"])


@given(st.lists(_PIECES | st.text(max_size=3), max_size=14).map("".join))
def test_any_reply_gives_a_well_formed_answer(answer):
    kinds, answer = names("PER", "LOC"), cleaned(answer)
    assert kinds.one(answer) in ("PER", "LOC", None)
    assert set(kinds.several(answer) or ()) <= {"PER", "LOC"}
    assert len(read_tags(answer, SENTENCE, kinds)) == len(SENTENCE)
    spans, _ = read_entities(answer, SENTENCE, kinds) or ([], 0)
    edges = [0, *(edge for start, end, _ in spans for edge in (start, end)), len(SENTENCE)]
    assert edges == sorted(edges)


@pytest.mark.parametrize("opening", ["", "Label: ", "**Answer:**\n"])
def test_a_label_on_the_first_line_outweighs_its_explanation(opening):
    names = LabelMatcher({"good": "good", "bad": "bad"})
    assert names.one(f"{opening}Good\nNothing in it is bad.") == "good"
