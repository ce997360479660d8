import dataclasses
import json
import runpy
from importlib.resources import files
from pathlib import Path

import jsonschema
import pytest

import goldline
from goldline import report
from goldline.cli import demo
from tests.reporting.samples import saved

SCHEMA = json.loads(files("goldline").joinpath("report.schema.json").read_text(encoding="utf-8"))
RECORDS = {
    "unit": report.Unit,
    "metric": report.MetricInfo,
    "score": report.Score,
    "system": report.System,
    "verdict": report.Verdict,
    "comparison": report.Comparison,
    "warning": report.Notice,
    "method": report.Method,
    "input": report.Input,
}


def test_the_shipped_schema_is_the_one_that_the_records_give():
    script = runpy.run_path(str(Path(__file__).parents[1] / "scripts" / "report_schema.py"))
    assert json.loads(script["schema_text"]()) == SCHEMA, "Run python scripts/report_schema.py"
    jsonschema.Draft202012Validator.check_schema(SCHEMA)


@pytest.mark.parametrize(
    ("name", "path"),
    [
        ("score-runs", ["details", "slices", 0, "parts", 0, "items"]),
        ("score-entities", ["details", "errors", "excerpts", "worst", 0, "examples", 0, "cut"]),
        ("score-tagging", ["systems", 0, "details", "tags", 0, "gold"]),
        ("crossval", ["systems", 0, "scores", "accuracy", "details", "pooled"]),
        ("experiment-suite", ["details", "sets", 0, "report", "details", "test_uses"]),
        ("leaks", ["details", "hits", 0, "way"]),
    ],
)
def test_the_schema_describes_the_details(name, path):
    holder = data = saved(name).to_dict()
    for key in path[:-1]:
        holder = holder[key]
    assert path[-1] in holder
    holder[path[-1]] = "wrong"
    assert not jsonschema.Draft202012Validator(SCHEMA).is_valid(data)


def test_the_schema_has_every_field_of_the_records():
    for name, record in RECORDS.items():
        fields = dataclasses.fields(record)
        assert list(SCHEMA["$defs"][name]["properties"]) == [entry.name for entry in fields]
        assert SCHEMA["$defs"][name]["required"] == [entry.name for entry in fields if not entry.metadata]
    assert SCHEMA["required"] == list(report.Report("score").to_dict())


@pytest.mark.parametrize("name", demo.demo_names())
def test_every_demo_follows_the_schema_and_reads_back(cli, name):
    result = cli("demo", name, "--format", "json")
    jsonschema.validate(result.json, SCHEMA)
    assert goldline.Report.from_dict(result.json).to_dict() == result.json
    assert "model-written" in result.err


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"version": 2}, "Upgrade goldline"),
        ({"version": None}, "version"),
        ({"format": "other"}, "isn't a goldline report"),
        ({"items": "many"}, "report.items has the wrong type"),
        ({"systems": [{"name": "a"}]}, r"systems\[0\].role is missing"),
        ({"systems": [{"name": "a", "role": "boss", "scores": {}}]}, "role has the wrong type"),
    ],
)
def test_a_newer_or_damaged_report_gets_a_clear_message(change, words):
    with pytest.raises(goldline.InputError, match=words):
        goldline.Report.from_dict(report.Report("score").to_dict() | change)


def test_fields_that_a_later_release_adds_are_passed_over():
    assert goldline.Report.from_dict(saved("crossval").to_dict() | {"new": 1}) == saved("crossval")
