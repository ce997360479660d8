"""Annotations as platforms, forms and statistics packages export them. All data here is model-written."""

import csv
import io
import json

import krippendorff
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from statsmodels.stats.inter_rater import fleiss_kappa

import goldline
from goldline import InputError

LABELS = ["Negative", "Neutral", "Positive"]
#: A row for each of three annotators, and a column for each of ten items.
CODES = np.array(
    [[2, 0, 2, 1, 0, 2, 1, 0, 2, 1], [2, 0, 2, 1, 0, 2, 2, 0, 2, 1], [2, 0, 0, 1, 1, 2, 1, 0, 2, 0]]
)
ANSWERS = [[LABELS[code] for code in row] for row in CODES]
TEXTS = [
    f"the {word} is here" for word in ["bus", "cat", "egg", "hat", "jam", "key", "map", "net", "oil", "pen"]
]
RATINGS = [(item, rater, ANSWERS[rater][item]) for item in range(10) for rater in range(3)]
STAMPS = [f"2024/05/0{day} 10:10:00 AM GMT+1" for day in (1, 2, 3)]


def alpha(codes=CODES, level="nominal"):
    return pytest.approx(krippendorff.alpha(codes, level_of_measurement=level))


@pytest.fixture
def table(tmp_path):
    def write(*rows, name="export.csv"):
        text = io.StringIO()
        csv.writer(text).writerows(rows)
        (tmp_path / name).write_text(text.getvalue(), encoding="utf-8", newline="")
        return tmp_path / name

    return write


def read(data, **options):
    report = goldline.agree(data, resamples=0, **options)
    return report.scores["alpha"].value, " ".join(warning.message for warning in report.warnings)


def batch(headers, answer, status=lambda rater: "Approved"):
    top = ["HITId", "WorkerId", "AssignmentStatus", "WorkTimeInSeconds", "Input.text", *headers]
    rows = [[f"H{i}", f"W{r}", status(r), 20 + i + r, TEXTS[i], *answer(label)] for i, r, label in RATINGS]
    return [[*top, "Approve", "Reject"], *rows]


def boxes(label):
    return [str(label == name).lower() for name in LABELS]


@pytest.mark.parametrize(
    ("headers", "answer"),
    [
        (["Answer.tone.label"], lambda label: [label]),
        (["Answer.comment", "Answer.Q1"], lambda label: ["thanks", label]),
        ([f"Answer.tone.{name}" for name in LABELS], boxes),
        ([f"Answer.{name}.on" for name in LABELS], boxes),
        (["Answer.taskAnswers"], lambda label: [json.dumps([{"tone": {"label": label}}])]),
        (["Answer.taskAnswers"], lambda label: [json.dumps([{"tone": {n: n == label for n in LABELS}}])]),
    ],
)
def test_each_shape_of_mturk_answers(table, headers, answer):
    assert read(table(*batch(headers, answer))) == (alpha(), "")


def test_rejected_assignments_are_left_out(table):
    path = table(*batch(["Answer.x"], lambda label: [label], lambda r: "Rejected" if r == 1 else "Submitted"))
    value, said = read(path)
    assert value == alpha(CODES[[0, 2]]) and "10 assignments marked as Rejected" in said


def test_one_of_several_questions_must_be_chosen(table):
    path = table(*batch(["Answer.tone", "Answer.clear"], lambda label: [label, "yes"]))
    with pytest.raises(InputError, match=r"2 questions.*--column"):
        read(path)
    assert read(path, column="Answer.tone") == read(path, column="tone") == (alpha(), "")


def test_several_items_in_a_hit_and_several_batches(table):
    top = ["HITId", "WorkerId", "Answer.label1", "Answer.label2"]
    rows = [[f"H{i}", f"W{r}", *ANSWERS[r][2 * i : 2 * i + 2]] for i in range(5) for r in range(3)]
    value, said = read(table(top, *rows))
    assert value == alpha() and "--column 'Answer.label*'" in said
    paths = [table(top, *rows[:7], name="a.csv"), table(top, *rows[7:], name="b.csv")]
    assert read(paths, column="Answer.label*") == (alpha(), "")


@pytest.mark.parametrize(
    "cell",
    [
        str,
        lambda label: json.dumps({"choices": [label]}),
        lambda label: f'[{{"rating": {len(label) + ord(label[0])}}}]',
    ],
)
def test_label_studio_answers_are_told_from_the_tasks_own_label(table, cell):
    top = ["annotation_id", "annotator", "id", "label", "lead_time", "text", "verdict"]
    rows = [
        [at, r, i, LABELS[i % 3], at / 7, TEXTS[i], cell(label)] for at, (i, r, label) in enumerate(RATINGS)
    ]
    assert read(table(top, *rows)) == (alpha(), "")


def form(before=("Timestamp",), cells=lambda r: [STAMPS[r]], question="How does it sound? [{}]"):
    return [[*before, *map(question.format, TEXTS)], *([*cells(r), *ANSWERS[r]] for r in range(3))]


def test_forms_have_a_row_for_each_annotator(table):
    assert read(table(*form())) == (alpha(), "")
    assert read(table(*form(["Horodateur"], lambda r: [f"0{r + 1}/05/2024 10:00:00"], "{}"))) == (alpha(), "")
    top = ["ID", "Start time", "Completion time", "Email", "Name"]
    assert read(table(*form(top, lambda r: [r + 1, STAMPS[r], STAMPS[r], "anonymous", ""]))) == (alpha(), "")
    top, *rows = form(["Respondent ID", "Start Date"], lambda r: [114 + r, STAMPS[r]])
    assert read(table(top, ["", "", *["Response"] * 10], *rows)) == (alpha(), "")
    assert read(table([*top[:2], "How is it?", *[""] * 9], ["", "", *TEXTS], *rows)) == (alpha(), "")


def test_other_questions_of_a_form_are_left_out_and_named(table):
    path = table(*form(["Timestamp", "Your age?", "Your mood?"], lambda r: [STAMPS[r], 30 + r, "Neutral"]))
    value, said = read(path)
    assert value == alpha() and "'Your age?' and 'Your mood?'" in said
    assert read(path, column="How does it sound? [*]") == (alpha(), "")


@pytest.mark.parametrize("import_ids", [True, False])
def test_qualtrics(table, import_ids):
    top = ["StartDate", "Status", "Progress", "Duration (in seconds)", "Finished", "ResponseId"]
    words = ["Start Date", "Response Type", "Progress", "Duration (in seconds)", "Finished", "Response ID"]
    ids = [
        "startDate",
        "status",
        "progress",
        "duration",
        "finished",
        "_recordId",
        *(f"QID{i}" for i in range(10)),
    ]
    rows = [[*top, *(f"Q{i}" for i in range(10))], [*words, *(f"Rate this: {text}" for text in TEXTS)]]
    rows += [[json.dumps({"ImportId": name}) for name in ids]] * import_ids
    rows += [[STAMPS[0], 1, 100, 2, 1, "R_p", *[1] * 10]]
    codes = CODES.astype(float)
    codes[0, 3] = np.nan
    rows += [[STAMPS[r], 0, 100, 60 + r, 1, f"R_{r}", *np.nan_to_num(codes[r], nan=-99)] for r in range(3)]
    value, said = read(table(*rows), level="ordinal")
    assert value == alpha(codes, "ordinal") and "1 response marked as a preview" in said and "-99" in said


@pytest.mark.parametrize(
    "names", [["", *(f"V{i}" for i in range(10))], ["id", *(f"item{i}" for i in range(10))]]
)
def test_raters_in_rows_are_warned_of_and_the_option_reads_them(table, names):
    path = table(names, *([name, *row] for name, row in zip("ABC", CODES, strict=True)))
    value, said = read(path)
    assert value == alpha(CODES.T) and "--input-format raters-in-rows" in said
    assert read(path, input_format="raters-in-rows") == (alpha(), "")
    value, said = read(path, input_format="raters-in-columns")
    assert value == alpha(CODES.T) and "--input-format" not in said


@settings(max_examples=10, derandomize=True, deadline=None)
@given(st.integers(0, 1000), st.integers(2, 6))
def test_counts_give_the_peers_coefficients_and_no_pairs(seed, raters):
    counts = np.random.default_rng(seed).multinomial(raters, [0.5, 0.3, 0.2], 12)
    data = {"item": list(range(12)), **dict(zip("xyz", counts.T, strict=True))}
    assert "--input-format counts" in read(data)[1]
    report = goldline.agree(data, input_format="counts", resamples=20)
    expected = krippendorff.alpha(value_counts=counts, level_of_measurement="nominal")
    assert report.scores["alpha"].value == pytest.approx(expected)
    assert report.scores["fleiss"].value == pytest.approx(fleiss_kappa(counts))
    assert "cohen" not in report.scores and not report.details["pairs"]
    assert "Fleiss" in str(goldline.Report.from_dict(report.to_dict()))


def test_counts_of_a_scale_with_blanks_and_totals(table):
    counts = np.array([[3, 1, 0], [0, 2, 0], [0, 1, 4], [1, 1, 1]])
    path = table(
        ["item", 1, 2, 3, "total"], *([i, *(n or "" for n in row), sum(row)] for i, row in enumerate(counts))
    )
    expected = krippendorff.alpha(value_counts=counts, level_of_measurement="interval")
    assert read(path, input_format="counts", level="interval") == (pytest.approx(expected), "")
    with pytest.raises(InputError, match=r"line 2.*isn't a count"):
        read(table(["item", "a", "b"], [1, 0.5, 0.5]), input_format="counts")


def test_r_writes_a_missing_rating_without_quotes(tmp_path):
    codes = CODES.astype(float)
    codes[1, :2] = np.nan
    cells = [
        ",".join("NA" if np.isnan(code) else f'"{LABELS[int(code)]}"' for code in row) for row in codes.T
    ]
    (path := tmp_path / "r.csv").write_text(
        '"","x","y","z"\n' + "".join(f'"{i}",{c}\n' for i, c in enumerate(cells))
    )
    value, said = read(path)
    assert value == alpha(codes) and "as in R" in said


def test_the_order_of_a_set_does_not_matter(table, tmp_path):
    first, second = [["a", "b"], ["a"], [], ["b", "c"], ["c"]], [["b", "a"], ["a"], [], ["c"], []]
    expected = alpha([[0, 1, 2, 3, 4], [0, 1, 2, 4, 2]])
    paths = [tmp_path / "x.jsonl", tmp_path / "y.jsonl"]
    for path, sets in zip(paths, (first, second), strict=True):
        path.write_text("".join(json.dumps({"id": i, "label": own}) + "\n" for i, own in enumerate(sets)))
    assert read(paths) == read(table(["x", "y"], *zip(first, second, strict=True))) == (expected, "")
    assert read({"x": list(map(set, first)), "y": list(map(set, second))}) == (expected, "")
    assert read({"x": first, "y": second}, task="classification") == (expected, "")
    assert read({"x": ["a;b", "a", "b"], "y": ["b; a", "a", "b"]})[0] == 1
    value, said = read({"x": ["a,b", "a,b", "b,a"], "y": ["b,a", "a,b", "b,a"]})
    assert value == alpha([[0, 0, 1], [1, 0, 1]]) and "rankings" in said
    for one, other in (("[1, 2, 3]", "[3, 1, 2]"), ("[0, 1]", "[1, 0]")):
        assert read({"x": [one, one, other], "y": [other, one, other]})[0] == alpha([[0, 0, 1], [1, 0, 1]])
    goldline.agree(paths, majority=tmp_path / "gold.csv")
    assert '0,"a,b"' in (tmp_path / "gold.csv").read_text()


UNKNOWN = {
    "toloka": [
        ["INPUT:text", "OUTPUT:result", "GOLDEN:result", "ASSIGNMENT:worker_id", "ASSIGNMENT:started"],
        *([TEXTS[i], label, ANSWERS[0][i], f"w{r}", STAMPS[r]] for i, r, label in RATINGS),
    ],
    "prolific": [
        ["Participant id", "Time taken", *"abcd"],
        *([f"5f{r}e", 1 + r % 3, *CODES[r % 3, r : r + 4]] for r in range(6)),
    ],
    "argilla": [
        ["id", "text", "label.responses", "label.responses.users", "label.suggestion"],
        *([i, TEXTS[i], [row[i] for row in ANSWERS], ["u1", "u2", "u3"], ANSWERS[0][i]] for i in range(10)),
    ],
    "own label": [
        ["item", "rater", "label", "choice"],
        *([i, r, ANSWERS[0][i], label] for i, r, label in RATINGS),
    ],
    "status": [
        ["item", "rater", "label", "status"],
        *([i, r, label, "submitted" if r else "discarded"] for i, r, label in RATINGS),
    ],
    "seconds": [["item", "x", "y", "seconds"], *([i, *CODES[:, i]] for i in range(10))],
    "a form for each item": [
        ["Timestamp", "Your name", "Which sentence?", "How fluent is it?", "Is it right?"],
        *([STAMPS[r], f"r{r}", i % 5, CODES[r, i], CODES[r, 9 - i]] for i, r, _ in RATINGS),
    ],
    "stamped rows": [["when", *"abc"], *([STAMPS[i % 3], *CODES[:, i]] for i in range(10))],
}


@pytest.mark.parametrize("name", UNKNOWN)
def test_an_unknown_layout_is_never_read_silently(table, name):
    try:
        said = read(table(*UNKNOWN[name]))[1]
    except InputError as error:
        said = error.cure
    assert "--" in said or "Remove them" in said


def test_ordinary_tables_stay_quiet(table):
    rows = [[STAMPS[i % 3], *CODES[:, i]] for i in range(10)]
    assert read(table(["timestamp", "rater 1", "rater 2", "rater 3"], *rows)) == (alpha(), "")
    assert "--" not in read(table(["item", *"abcdefghij"], *([r, *CODES[r]] for r in range(3))))[1]
    value, _ = read(table(["timestamp", *(f"the label from person {n}" for n in "abc")], *rows))
    assert value == alpha()


def test_the_human_row_takes_the_same_exports(table):
    gold = table(["id", "text", "label"], *zip(range(10), TEXTS, ANSWERS[0], strict=True), name="gold.csv")
    mturk = batch(["Answer.x"], lambda label: [label])
    counts = [["text", *LABELS], *([TEXTS[i], *np.bincount(CODES[:, i], minlength=3)] for i in range(10))]
    for rows, shape in (([mturk[0], *mturk[:0:-1]], None), (form(), None), (counts, "counts")):
        report = goldline.score(
            "classification", gold, {"m": ANSWERS[1]}, annotations=table(*rows), input_format=shape
        )
        # Six items are unanimous, and on the other four one pair of three agrees.
        human = report.system("human").scores["accuracy"]
        assert human.value == pytest.approx(100 * (6 + 4 / 3) / 10) and human.low is not None
