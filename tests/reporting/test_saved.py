"""Reports that earlier releases saved still open, and damaged ones get a clear message."""

import copy
import csv
import io
import json
from importlib.resources import files

import jsonschema
import pytest
from hypothesis import given
from hypothesis import strategies as st

import goldline
from goldline.reporting.views import KINDS
from tests.reporting.samples import FORMATS, SAVED, Parsed, saved

SCHEMA = json.loads(files("goldline").joinpath("report.schema.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_has_a_saved_report(kind):
    assert kind in {saved(name).kind for name in SAVED}, f"Save one from demo data as saved/{kind}.json"


def test_the_schema_lists_the_kinds():
    assert SCHEMA["properties"]["kind"]["enum"] == list(KINDS)


@pytest.mark.parametrize("name", SAVED)
@pytest.mark.parametrize("test_text", [True, False])
def test_a_saved_report_renders_in_every_format(name, test_text):
    texts = {format: goldline.render(SAVED[name], format, test_text=test_text) for format in FORMATS}
    jsonschema.validate(json.loads(texts["json"]), SCHEMA)
    title = texts["text"].splitlines()[0]
    assert title in Parsed(texts["html"]).text
    assert texts["markdown"].startswith(f"# {title[:5]}")
    assert "\\begin{tabular}" in texts["latex"]
    header, *rows = csv.reader(io.StringIO(texts["csv"]))
    assert rows and {len(row) for row in rows} == {len(header)}
    assert all(notice.code in texts["html"] for notice in saved(name).warnings)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda data: data.update(version=2), "format version 2"),
        (lambda data: data.update(kind="poetry"), "Upgrade goldline"),
        (lambda data: data["details"].pop("noun"), "r.json: The report is damaged: it lacks 'noun'"),
        (lambda data: data.update(metrics={}), "r.json: The report is damaged"),
        (lambda data: data["systems"][0]["scores"]["chrf"].update(low=float("nan")), "isn't a JSON report"),
    ],
)
def test_a_newer_or_damaged_file_is_refused(cli, write, tmp_path, change, words):
    data = saved("score-runs").to_dict()
    change(data)
    write("r.json", json.dumps(data))
    result = cli("render", "r.json", "-o", "r.html")
    assert result.status == 2 and words in result.err
    assert not (tmp_path / "r.html").exists()


@given(st.data())
def test_any_damage_gives_an_input_error_or_a_report(data):
    whole = copy.deepcopy(saved(data.draw(st.sampled_from(sorted(SAVED)))).to_dict())
    holder, key = (
        whole,
        data.draw(st.sampled_from(["details", "systems", "metrics", "counts", "comparisons"])),
    )
    while isinstance(inner := holder[key], dict | list) and inner and data.draw(st.integers(0, 4)):
        holder, key = (
            inner,
            data.draw(st.sampled_from(list(inner) if isinstance(inner, dict) else range(len(inner)))),
        )
    holder[key] = data.draw(st.sampled_from([None, "<b>", -1, 1e308, [], {}, [None]]))
    try:
        text = goldline.render(goldline.Report.from_dict(whole), data.draw(st.sampled_from(FORMATS)))
    except goldline.InputError as error:
        assert error.cure
    else:
        assert text.endswith("\n")


@pytest.mark.parametrize("name", SAVED)
def test_sorting_the_keys_changes_nothing(name):
    resorted = goldline.Report.from_dict(json.loads(json.dumps(saved(name).to_dict(), sort_keys=True)))
    for format in ("text", "latex", "csv", "html"):
        assert goldline.render(resorted, format) == goldline.render(saved(name), format)
