"""Labels as classifiers and annotation tools write them. The expected scores are counted by hand."""

import csv
import io
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from goldline.formats.label_cells import list_entries

TEXTS = ["the soup was cold", "a warm room", "it opens at nine", "best bread in town"]
GOLD, FOUND = ["neg", "pos", "neu", "pos"], ["neg", "pos", "pos", "pos"]
SETS, FOUND_SETS = [["a", "b"], ["c"], ["a"], ["b", "c"]], [["b", "a"], ["c"], ["b"], ["c", "b"]]


@pytest.fixture
def score(cli):
    def run(*arguments):
        report = cli(
            "score", "classification", "--resamples", 20, "--format", "json", "--gold", *arguments
        ).json
        system = next(entry for entry in report["systems"] if entry["role"] == "system")
        return system["scores"]["accuracy"]["value"], " ".join(w["message"] for w in report["warnings"])

    return run


def lines(texts):
    return "".join(f"{text}\n" for text in texts)


def each(form):
    return lambda labels: lines(form(label, text) for label, text in zip(labels, TEXTS, strict=True))


def table(cells):
    text = io.StringIO()
    csv.writer(text).writerows([("id", "labels"), *enumerate(cells)])
    return text.getvalue()


def cats(label):
    return {name: 0.4 if name == label else 0.3 for name in ("neg", "neu", "pos")}


def choice(label, who=1):
    return {"completed_by": who, "result": [{"from_name": "mood", "value": {"choices": [label]}}]}


WRITERS = {
    "plain.txt": lines,
    "bare.txt": each(lambda label, _: f"__label__{label}"),
    "first.txt": each(lambda label, text: f"__label__{label} {text}"),
    "last.txt": each(lambda label, text: f"{text} __label__{label}"),
    "tabbed.txt": each(lambda label, text: f"__label__{label}\t{text}"),
    "ranked.txt": each(lambda label, _: f"__label__{label} 1.00001 __label__other 1.2e-05"),
    "intents.conll": each(lambda label, text: f"# text = {text}\n# intent = {label}\n1\tword\tO\n"),
    "cats.jsonl": each(lambda label, text: json.dumps({"text": text, "cats": cats(label), "ents": []})),
    "pairs.jsonl": each(lambda label, text: json.dumps([text, {"cats": cats(label)}])),
    "accept.jsonl": each(
        lambda label, text: json.dumps({"text": text, "accept": [label], "answer": "accept"})
    ),
    "studio.json": each(
        lambda label, text: json.dumps({"data": {"text": text}, "annotations": [choice(label)]})
    ),
}


@pytest.mark.parametrize("name", WRITERS)
def test_each_format_pairs_with_plain_lines_and_with_itself(score, write, name):
    for own in (name, "plain.txt"):
        write(f"gold-{own}", WRITERS[own](GOLD))
        write(f"found-{own}", WRITERS[own](FOUND))
    for gold, found in ((name, name), (name, "plain.txt"), ("plain.txt", name)):
        assert score(f"gold-{gold}", f"found-{found}")[0] == 75


def test_fasttext_with_several_labels(cli, score, write, tmp_path):
    for name, sets in (("gold.txt", SETS), ("found.txt", FOUND_SETS)):
        write(name, each(lambda labels, text: " ".join(f"__label__{x}" for x in labels) + f" {text}")(sets))
    assert "--multi-label" in cli("score", "classification", "--gold", "gold.txt", "found.txt").err
    assert score("gold.txt", "found.txt", "--multi-label")[0] == 75
    assert cli("split", "gold.txt", "--ratios", "50,50", "-d", "parts").status == 0


def test_fasttext_is_split_by_label_and_searched_by_text(cli, write, tmp_path):
    write("all.txt", lines(f"__label__{'ab'[n < 4]} text number {n}" for n in range(20)))
    cli("split", "all.txt", "--ratios", "50,50", "-d", "parts")
    assert (tmp_path / "parts/test.txt").read_text().count("__label__b") == 2
    write("test.txt", WRITERS["first.txt"](GOLD))
    write("corpus.txt", WRITERS["last.txt"](FOUND))
    assert "4 found" in cli("leaks", "--test", "test.txt", "corpus.txt").out


def test_prodigy_decisions_are_the_labels(score, write):
    form = each(lambda answer, text: json.dumps({"text": text, "label": "SPAM", "answer": answer}))
    write("gold.jsonl", form(["accept", "reject", "reject", "accept"]))
    write("found.jsonl", form(["accept", "reject", "accept", "accept"]))
    assert score("gold.jsonl", "found.jsonl")[0] == 75


def test_agreement_on_choices_in_one_export(cli, write):
    tasks = [
        {"id": at, "data": {"text": text}, "annotations": [choice(GOLD[at]), choice(FOUND[at], 2)]}
        for at, text in enumerate(TEXTS)
    ]
    write("export.json", json.dumps(tasks))
    write("wide.csv", lines(["id,annotator-1,annotator-2", *map("{},{},{}".format, range(4), GOLD, FOUND)]))
    one, other = (cli("agree", name, "--format", "json").json for name in ("export.json", "wide.csv"))
    assert one["systems"] == other["systems"]


@pytest.mark.parametrize(
    "form",
    [
        repr,
        lambda labels: repr(tuple(labels)),
        lambda labels: "{" + repr(labels)[1:-1] + "}",
        lambda labels: repr(labels).replace(",", ""),
        lambda labels: f"array({labels!r}, dtype=object)",
        lambda labels: "[" + ", ".join(f"np.str_({label!r})" for label in labels) + "]",
        lambda labels: f"c({json.dumps(labels)[1:-1]})",
        lambda labels: json.dumps({"choices": labels}) if labels[1:] else labels[0],
        lambda labels: json.dumps({name: float(name in labels) for name in "abc"}),
        lambda labels: f"[{', '.join(labels)}]",
        "|".join,
        "; ".join,
    ],
)
def test_lists_of_labels(cli, score, write, form):
    write("gold.csv", table(map(form, SETS)))
    write("found.csv", table(map(form, FOUND_SETS)))
    write("plain.csv", table(map(",".join, FOUND_SETS)))
    assert score("gold.csv", "found.csv", "--multi-label")[0] == 75
    assert score("gold.csv", "plain.csv", "--multi-label")[0] == 75
    single = cli("score", "classification", "--gold", "gold.csv", "found.csv")
    assert "--multi-label" in single.out + single.err


def test_spaces_between_labels_are_pointed_out(score, write):
    write("gold.txt", "a b\nc d\nb c\n")
    write("found.txt", "b a\nd c\nc b\n")
    assert "--label-separator ' '" in score("gold.txt", "found.txt", "--multi-label")[1]
    assert score("gold.txt", "found.txt", "--multi-label", "--label-separator", " ")[0] == 100


@pytest.mark.parametrize("mark", ", ")
def test_rows_of_indicators_are_refused(cli, write, mark):
    write("gold.txt", lines(map(mark.join, ["010", "110", "001"])))
    assert cli("score", "classification", "--gold", "gold.txt", "x=gold.txt", "--multi-label").status == 2


def test_a_mark_inside_labels_can_be_kept(score, write):
    write("gold.txt", "a|b\na\nb\n")
    write("found.txt", "b|a\na\nb\n")
    assert "--label-separator ','" in score("gold.txt", "found.txt", "--multi-label")[1]
    assert round(score("gold.txt", "found.txt", "--multi-label", "--label-separator", ",")[0]) == 67


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.text("ab ,'\"[]\\é", min_size=1), min_size=1, max_size=4))
def test_a_list_survives_being_written_by_python(labels):
    assert list_entries(repr(labels), several=True) == labels


@pytest.mark.parametrize(
    "form", ["{0}", "{0}\t{1}", "{0},{1}", "{0} {1} 0.01", "[{0}, {1}]", "[{0} {1}]", "tensor([-{0}, 2{1}])"]
)
def test_probabilities_are_refused(cli, write, form):
    write("gold.txt", "0\n1\n1\n0\n")
    write("found.txt", lines(form.format(p / 100, (100 - p) / 100) for p in (12, 75, 61, 33)))
    result = cli("score", "classification", "--gold", "gold.txt", "found.txt")
    assert result.status == 2
    assert "probabilities" in result.err


def test_fractions_that_the_gold_data_has_are_labels(score, write):
    write("gold.txt", "0.5\n1.5\n1.5\n0.5\n")
    write("found.txt", "0.5\n1.5\n2.5\n0.5\n")
    assert score("gold.txt", "found.txt")[0] == 75
