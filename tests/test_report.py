import dataclasses
import json
from importlib.resources import files

import jsonschema
import pytest

import goldline
from goldline import report
from goldline.cli import demo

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


def test_the_schema_has_every_field_of_the_records():
    for name, record in RECORDS.items():
        assert SCHEMA["$defs"][name]["required"] == [entry.name for entry in dataclasses.fields(record)]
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
    assert goldline.Report.from_dict(report.Report("score").to_dict() | {"new": 1}) == report.Report("score")
