"""PATH:COLUMN, dotted names, --column for some of the files, and how a report says that they were read."""

import json
from dataclasses import asdict
from pathlib import Path

import pytest

import goldline
from goldline.cli.arguments import parse_systems
from goldline.experiments.run import run

GOLD = "id,label\n1,pos\n2,neg\n3,pos\n4,neg\n"
#: 'a' has two of the four right, and 'b' three.
OUT = "id,a,b\n1,neg,pos\n2,pos,neg\n3,pos,pos\n4,neg,pos\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("gold.csv", GOLD)
    write("out.csv", OUT)


def write(name, content):
    text = content if isinstance(content, str) else "".join(json.dumps(row) + "\n" for row in content)
    Path(name).write_text(text, encoding="utf-8")
    return Path(name)


def scored(task, gold, *systems, **options):
    return goldline.score(task, Path(gold), parse_systems(systems), resamples=0, **options)


def values(report, metric="accuracy"):
    return {system.name: system.scores[metric].value for system in report.systems if system.role == "system"}


def test_two_columns_of_one_file_are_two_systems():
    report = scored("classification", "gold.csv", "out.csv:a", "out.csv:3")
    assert values(report) == {"out:a": 50, "out:3": 75}
    assert asdict(report.inputs[2].read_as) == {"format": "csv", "column": "b", "id_column": "id", "items": 4}
    assert {entry.path for entry in report.inputs} == {"gold.csv", "out.csv"}


def test_the_gold_file_and_a_pattern_take_a_column():
    assert values(scored("classification", "out.csv:b", "mine=o*.csv:a")) == {"mine": 25}


def test_an_existing_path_wins():
    write("out.csv:a", "pos\nneg\npos\nneg\n")
    assert values(scored("classification", "gold.csv", "mine=out.csv:a")) == {"mine": 100}


@pytest.mark.parametrize("system", ["gold.csv:c", "gold.csv:9", "lines.txt:c"])
def test_an_absent_column_of_one_file_is_refused(system):
    write("lines.txt", "pos\nneg\npos\nneg\n")
    with pytest.raises(goldline.InputError, match="There is no column"):
        scored("classification", "gold.csv", system)


def test_the_option_applies_to_the_files_that_have_the_column():
    assert values(scored("classification", "gold.csv", "out.csv", column="b")) == {"out": 75}
    with pytest.raises(goldline.InputError, match="There is no column 'c'"):
        scored("classification", "gold.csv", "gold.csv", column="c")


def test_dotted_names_reach_into_records_of_every_kind():
    write(
        "t.jsonl",
        [{"translation": {"en": "two cats", "fr": "deux chats"}, "tries": [{"text": "deux chats"}]}],
    )
    report = scored("translation", "t.jsonl:translation.fr", "t.jsonl:tries.0.text")
    assert values(report, "chrf") == {"t": 100}
    write("l.jsonl", [{"y": {"true": "a", "mine": "a"}}, {"y": {"true": "b", "mine": "a"}}])
    assert values(scored("classification", "l.jsonl:y.true", "l.jsonl:y.mine")) == {"l": 50}
    write("s.jsonl", [{"tokens": ["a", "b"], "y": {"true": ["N", "V"], "mine": ["N", "N"]}}])
    assert values(scored("tagging", "s.jsonl:y.true", "s.jsonl:y.mine")) == {"s": 50}


def test_a_record_without_the_dotted_name_is_refused():
    write("l.jsonl", [{"y": {"true": "a"}}, {"y": {}}])
    with pytest.raises(goldline.InputError, match=r"line 2: This record lacks 'y\.true'"):
        scored("classification", "l.jsonl:y.true", "gold.csv")


def test_each_file_of_tags_has_its_own_column():
    write("g.conll", "a N X\nb V Y\n")
    write("o.conll", "a X N\nb Y N\n")
    assert values(scored("tagging", "g.conll:2", "o.conll:3")) == {"o": 50}


def test_an_experiment_file_takes_columns():
    sets = "".join(f'[sets.{name}]\ngold = "gold.csv:label"\nsystems.x = "out.csv:{name}"\n' for name in "ab")
    report = run(write("e.toml", f'[score]\ntask = "classification"\nmetrics = "accuracy"\n{sets}'))
    assert values(report) == {"x": (50 + 75) / 2}


def test_cross_validation_hides_a_nested_answer():
    from goldline.formats.reader import Reader
    from goldline.formats.text_file import ReadOptions

    path = write("t.jsonl", [{"t": {"en": f"cat {n}", "fr": f"chat {n}"}} for n in range(4)])
    options = ReadOptions(column="t.fr", text_column="t.en")
    (file,) = Reader(options).data_files([path], "texts")
    rows, _ = file.without_answers(file, options, "texts")
    assert b"cat 3" in rows.select([3])
    assert b"chat" not in rows.select([3])
    report = goldline.crossval("translation", Path("t.jsonl:t.fr"), text_column="t.en", folds=2)
    assert report.inputs[0].read_as.column == "t.fr"


@pytest.mark.parametrize("format", ["text", "markdown", "latex", "html"])
def test_like_files_share_a_sentence(format):
    names = [str(write(f"s{n}.txt", "pos\nneg\npos\npos\n")) for n in range(6)]
    text = " ".join(goldline.render(scored("classification", "gold.csv", *names), format).split())
    assert "Read s0.txt, s1.txt and 4 more as lines (4 items)." in text
    assert "Read gold.csv as csv (column " in text


def test_ids_taken_off_the_lines_are_said():
    write("r.txt", "".join(f"40063813339{n}1 green tea 2.4{n}\n" for n in range(6)))
    text = " ".join(str(scored("transcription", "r.txt", "x=r.txt")).split())
    assert "an id was taken off the start of each line" in text
