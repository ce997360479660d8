import io
import json
import sys

import pytest

import goldline
from goldline.errors import InputError
from goldline.formats import text_file
from goldline.report import to_json

arrow = pytest.importorskip("pyarrow")
parquet = pytest.importorskip("pyarrow.parquet")

KINDS = ("parquet", "arrow", "feather")
TEXTS = [f"this is text number {n}" for n in range(8)]
LABELS = {"text": TEXTS, "label": [0, 1, 2, 0, 1, 2, 0, 1]}
#: The classes aren't in alphabetical order, so that sorting can't stand in for the metadata.
CLASSES = {"label": {"names": ["pos", "neg", "mid"], "_type": "ClassLabel"}}
TAGS = {"tokens": [["a", "b", "c"], ["d", "e"]] * 2, "ner_tags": [[1, 2, 0], [0, 1]] * 2}
TAG_NAMES = {"names": ["O", "B-LOC", "I-LOC"], "_type": "ClassLabel"}


def packed(kind, columns, features=None):
    table, out = arrow.table(columns), io.BytesIO()
    if features:
        table = table.replace_schema_metadata({"huggingface": json.dumps({"info": {"features": features}})})
    if kind == "parquet":
        parquet.write_table(table, out, row_group_size=max(3, len(table) // 2), compression="zstd")
    else:
        options = arrow.ipc.IpcWriteOptions(compression="zstd" if kind == "feather" else None)
        new = arrow.ipc.new_stream if kind == "arrow" else arrow.ipc.new_file
        with new(out, table.schema, options=options) as writer:
            writer.write_table(table)
    return out.getvalue()


def unpacked(path):
    opener = {".arrow": arrow.ipc.open_stream, ".feather": arrow.ipc.open_file}.get(path.suffix)
    return opener(path.read_bytes()).read_all() if opener else parquet.read_table(path)


def first_score(task, gold, output, **options):
    report = goldline.score(task, gold, {"s": output}, resamples=50, **options)
    return next(iter(report.systems[0].scores.values())).value, report


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("output", ["0 1 2 0 1 2 1 0", "pos neg mid pos neg mid neg pos"])
def test_ids_and_names_score_alike(write, kind, output):
    gold = write(f"gold.{kind}", packed(kind, LABELS, CLASSES))
    for given in (output.split(), write("out.txt", output.replace(" ", "\n"))):
        value, report = first_score("classification", gold, given, metrics=["accuracy"], train=gold)
        assert value == 75
        assert '"mid"' in json.dumps(to_json(report))


def test_named_output_against_plain_ids(write):
    output = write("out.parquet", packed("parquet", LABELS, CLASSES))
    assert first_score("classification", LABELS["label"], output, metrics=["accuracy"])[0] == 100


def test_numbers_as_names(write):
    gold = write("gold.parquet", packed("parquet", LABELS, {"label": {"names": ["1", "2", "3"]}}))
    for output in (LABELS["label"], [at + 1 for at in LABELS["label"]]):
        assert first_score("classification", gold, output, metrics=["accuracy"])[0] == 100
    value, report = first_score("classification", gold, [1] * 7 + [2], metrics=["accuracy"])
    assert value == 25
    assert "ambiguous-format" in [warning.code for warning in report.warnings]


@pytest.mark.parametrize("feature", [[TAG_NAMES], {"feature": TAG_NAMES, "_type": "Sequence"}])
def test_tags_get_their_names(write, feature):
    gold = write("gold.parquet", packed("parquet", TAGS, {"ner_tags": feature}))
    # Three of the four entities are found, and nothing else: F1 is 6/7.
    ids = [[1, 2, 0], [0, 1], [1, 2, 0], [0, 0]]
    lines = write("out.txt", "".join(" ".join(map(str, row)) + "\n" for row in ids))
    records = write("out.jsonl", "".join(json.dumps({"tags": row}) + "\n" for row in ids))
    for output in (ids, lines, records):
        assert first_score("entities", gold, output)[0] == pytest.approx(600 / 7)


@pytest.mark.parametrize("kind", KINDS)
def test_a_split_keeps_types_and_metadata(write, tmp_path, kind):
    audio = [{"bytes": bytes([255, n]), "path": f"{n}.wav"} for n in range(8)]
    path = write(f"all.{kind}", packed(kind, {**LABELS, "audio": audio}, CLASSES))
    goldline.split(path, folds=2, directory=tmp_path / "out")
    parts = [unpacked(part) for part in (tmp_path / "out").rglob(f"*test*.{kind}")]
    assert all(part.schema.equals(unpacked(path).schema, check_metadata=True) for part in parts)
    rows = [row for part in parts for row in part.to_pylist()]
    assert sorted(rows, key=lambda row: row["text"]) == unpacked(path).to_pylist()


@pytest.mark.parametrize(
    ("task", "columns", "features", "answer", "score"),
    [
        ("classification", LABELS, CLASSES, "0", 37.5),
        ("tagging", TAGS, {"ner_tags": [TAG_NAMES]}, "*[2] * len(row['tokens'])", 20),
    ],
)
def test_crossval_hides_the_answers_and_takes_ids(write, task, columns, features, answer, score):
    if task == "tagging":
        columns = {**columns, "tokens": [[f"{w}{n}" for w in row] for n, row in enumerate(columns["tokens"])]}
    script = write(
        "system.py",
        "import sys, pyarrow.parquet as p\n"
        "for row in p.read_table(sys.argv[1]).to_pylist():\n"
        "    assert len(row) == 1\n"
        f"    print({answer}, file=open(sys.argv[2], 'a'))\n",
    )
    path = write("all.parquet", packed("parquet", columns, features))
    command = [sys.executable, str(script), "{test}", "{output}"]
    report = goldline.crossval(task, path, {"s": command}, folds=2, metrics=["accuracy"])
    assert report.systems[0].scores["accuracy"].value == pytest.approx(score)


@pytest.mark.parametrize("kind", KINDS)
def test_damage_and_no_rows_are_refused(write, kind):
    with pytest.raises(InputError, match="data can't be read"):
        first_score("classification", write(f"a.{kind}", packed(kind, LABELS)[:-60]), ["a"])
    with pytest.raises(InputError, match="no rows"):
        first_score("classification", write(f"b.{kind}", packed(kind, {"label": []})), ["a"])


@pytest.mark.parametrize("kind", ["parquet", "feather"])
@pytest.mark.parametrize("nested", [False, True])
def test_a_bomb_is_refused_before_it_is_expanded(write, monkeypatch, kind, nested):
    monkeypatch.setattr(text_file, "FREE_BYTES", 1 << 20)
    monkeypatch.setattr("goldline.formats.tables.arrow_files.ArrowFile.batches", None)
    cell = "a" * 100_000
    with pytest.raises(InputError, match="unpacks to more than"):
        first_score(
            "translation", write("a", packed(kind, {"text": [[cell] if nested else cell] * 300})), ["a"]
        )
