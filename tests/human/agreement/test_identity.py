"""Which ratings are of one item, and which columns are annotators."""

import pandas as pd
import pytest

import goldline

#: Two annotators agree on three of four items.
RATINGS = [
    (outer, inner, rater, label)
    for (outer, inner), labels in {(1, 1): "nn", (1, 2): "yn", (2, 1): "yy", (2, 2): "nn"}.items()
    for rater, label in zip("ab", labels, strict=True)
]


def messages(report):
    return " ".join(notice.message for notice in report.warnings)


@pytest.mark.parametrize(
    "names", [("doc", "segment"), ("doc_id", "sentence"), ("document", "id"), ("item", "model")], ids=str
)
def test_ids_may_start_again_for_each_document_or_system(names):
    report = goldline.agree(pd.DataFrame(RATINGS, columns=[*names, "rater", "label"]))
    assert (report.items, report.scores["raw"].value, report.counts["repeated"]) == (4, 0.75, 0)


def test_files_of_single_documents_keep_their_items_apart(write):
    header = "doc,segment,rater,label\n"
    files = [
        write(
            f"{doc}.csv", header + "".join("{},{},{},{}\n".format(*row) for row in RATINGS if row[0] == doc)
        )
        for doc in (1, 2)
    ]
    report = goldline.agree(files)
    assert (report.items, report.scores["raw"].value) == (4, 0.75)


def test_a_row_number_and_a_document_leave_distinct_ids_as_they_are(tmp_path):
    rows = [(at, f"d{doc}", f"s{doc}{item}", *rest) for at, (doc, item, *rest) in enumerate(RATINGS)]
    table = pd.DataFrame(rows, columns=["id", "doc", "item", "rater", "label"])
    goldline.agree(table, majority=tmp_path / "gold.csv")
    assert list(pd.read_csv(tmp_path / "gold.csv")["id"]) == ["s11", "s12", "s21", "s22"]
    assert goldline.agree(table.drop(columns="doc").rename(columns={"item": "doc"})).items == 4


def test_many_repeats_cast_doubt_on_the_ids():
    report = goldline.agree(pd.DataFrame(RATINGS, columns=["aspect", "item", "rater", "label"]))
    assert "If different items share an id" in messages(report)


def test_one_id_with_two_texts_is_reported(write):
    first = write("a.csv", "id,text,label\n1,rain falls,n\n2,sun shines,y\n")
    second = write("b.csv", "id,text,label\n1,sun shines,y\n2,rain falls,n\n")
    assert "2 ids different texts" in messages(goldline.agree([first, second]))


def test_series_in_different_orders_are_refused():
    first = pd.Series([1, 2, 3], index=list("xyz"))
    with pytest.raises(goldline.InputError, match="to_dict"):
        goldline.agree({"a": first, "b": first[::-1]})
    assert goldline.agree({"a": first.to_dict(), "b": first[::-1].to_dict()}).scores["raw"].value == 1
    assert goldline.agree({"a": first, "b": first.reset_index(drop=True)}).scores["raw"].value == 1


@pytest.mark.parametrize("name", ["truth", "Ground truth", "agree", "prediction"])
def test_columns_derived_from_the_labels_are_not_annotators(name):
    report = goldline.agree(pd.DataFrame({"A": [1, 0, 0, 1], "B": [1, 1, 0, 1], name: [1, 0, 1, 1]}))
    assert (report.scores["raw"].value, report.details["ignored"]) == (0.75, [name])
    assert "Between 'A' and 'B'." in str(report)


def test_a_column_of_other_numbers_is_doubted_or_listed():
    table = pd.DataFrame({"A": [1, 2, 1, 3, 1, 2], "B": [1, 2, 2, 3, 1, 2]})
    assert "'maneno' counts as an annotator" in messages(
        goldline.agree(table.assign(maneno=[7, 7, 3, 9, 9, 7]))
    )
    assert goldline.agree(table.assign(namba=[17, 12, 31, 40, 9, 8])).details["ignored"] == ["namba"]


def test_one_number_in_two_scripts():
    labels = {"a": ["1", "2", "3"], "b": ["१", "२", "३"]}
    assert "'1' and '१'" in messages(goldline.agree(labels))
    assert goldline.agree(labels, level="ordinal").scores["raw"].value == 1
