"""Reports that earlier releases saved still open, and damaged ones get a clear message."""

import copy
import csv
import io
import json
from importlib.resources import files

import jsonschema
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import goldline
from goldline.details import KINDS
from goldline.reporting.views import VIEWS, labels
from tests.reporting.samples import FORMATS, SAVED, Parsed, saved

SCHEMA = json.loads(files("goldline").joinpath("report.schema.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_has_a_saved_report(kind):
    assert kind in {saved(name).kind for name in SAVED}, f"Save one from demo data as saved/{kind}.json"


def test_the_schema_the_records_and_the_views_have_the_same_kinds():
    assert SCHEMA["properties"]["kind"]["enum"] == list(KINDS) == list(VIEWS)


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
        (
            lambda data: data["details"].pop("noun"),
            "r.json: The report is damaged: report.details.noun is missing",
        ),
        (lambda data: data["details"].update(test_uses="3"), "report.details.test_uses has the wrong type"),
        (lambda data: data["comparisons"][0].update(a="nobody"), "report.comparisons[0] names a system"),
        (
            lambda data: data["details"]["slices"][0]["parts"][1]["scores"].clear(),
            "slices[0].parts[1].scores.",
        ),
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


def test_damage_inside_a_suite_is_named_by_its_whole_path():
    data = saved("experiment-suite").to_dict()
    data["details"]["sets"][1]["report"]["systems"][0]["details"]["runs"] = "two"
    with pytest.raises(goldline.InputError) as refusal:
        goldline.Report.from_dict(data)
    assert "report.details.sets[1].report.systems[0].details.runs has the wrong type" in str(refusal.value)


def test_a_fault_in_a_view_is_not_blamed_on_the_file(monkeypatch):
    monkeypatch.setattr(labels, "breakdowns", lambda _report: {}["mistake"])
    with pytest.raises(KeyError, match="mistake"):
        goldline.render(SAVED["score-tagging"])


def test_what_a_later_release_adds_is_kept():
    data = saved("score-tagging").to_dict()
    data["task"] = "glossing"
    data["details"]["new"] = data["systems"][0]["details"]["new"] = {"any": ["shape"]}
    report = goldline.Report.from_dict(data)
    assert report.to_dict() == data
    for format in ("text", "markdown", "latex", "html"):
        expected = goldline.render(saved("score-tagging"), format).replace("Tagging", "Glossing")
        assert goldline.render(report, format) == expected


def test_a_report_of_an_unknown_kind_still_gives_its_scores():
    data = saved("score-tagging").to_dict() | {"kind": "poetry", "details": {"sets": 3, "errors": None}}
    report = goldline.Report.from_dict(data)
    assert json.loads(goldline.render(report, "json")) == data
    assert goldline.render(report, "csv") in goldline.render(saved("score-tagging"), "csv")


@settings(max_examples=400)
@given(st.data())
def test_any_damage_is_refused_on_loading_or_does_no_harm(data):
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
    holder[key] = data.draw(st.sampled_from([..., None, "<b>", -1, 0, 1e308, [], {}, [None]]))
    if holder[key] is ...:
        del holder[key]
    try:
        report = goldline.Report.from_dict(whole)
    except goldline.InputError as error:
        assert error.cure
    else:
        text = goldline.render(
            report, data.draw(st.sampled_from(FORMATS)), test_text=data.draw(st.booleans())
        )
        assert text.endswith("\n")


@pytest.mark.parametrize("name", SAVED)
def test_sorting_the_keys_changes_nothing(name):
    resorted = goldline.Report.from_dict(json.loads(json.dumps(saved(name).to_dict(), sort_keys=True)))
    for format in ("text", "latex", "csv", "html"):
        assert goldline.render(resorted, format) == goldline.render(saved(name), format)
