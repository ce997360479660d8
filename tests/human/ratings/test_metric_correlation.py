"""How well the metrics of a score report follow the people."""

import jiwer
import numpy as np
import pandas as pd
import pytest
from pytest import approx

import goldline

WORDS = ["a", "b", "c", "d", "e", "f", "g", "h"]
#: Wrong words, by system and item.
ERRORS = np.random.default_rng(0).integers(0, 5, (3, 40)) + np.arange(3)[:, None]


def scored(**options):
    outputs = {f"s{at}": [" ".join(WORDS[wrong:]) for wrong in row] for at, row in enumerate(ERRORS)}
    return goldline.score(
        "transcription", [" ".join(WORDS)] * 40, outputs, metrics=["wer"], resamples=0, **options
    )


def people(first=1):
    rows = [(f"s{system}", item + first, "x", 100 - 10 * n) for (system, item), n in np.ndenumerate(ERRORS)]
    return pd.DataFrame(rows, columns=["system", "item", "rater", "score"])


def following(report):
    return {entry["metric"]: entry for entry in report.details["criteria"][0]["following"]["metrics"]}


def test_an_error_rate_that_mirrors_the_people_follows_them_fully():
    wer = following(goldline.ratings(people(), report=scored(per_item=True)))["wer"]
    assert (wer["by_system"]["pearson"]["value"], wer["by_system"]["pairs_alike"]) == (approx(1), 3)
    assert (wer["by_item"]["pearson"]["value"], wer["by_item"]["accuracy"]["value"]) == (approx(1), 100)


def test_without_item_scores_it_says_how_to_get_them():
    report = goldline.ratings(people(), report=scored())
    assert following(report)["wer"]["by_item"] is None and "--per-item" in str(report)


def test_items_numbered_differently_are_noticed():
    report = goldline.ratings(people(first=0).query("item > 0"), report=scored(per_item=True))
    assert any("neighbouring" in notice.message for notice in report.warnings)


def test_an_item_0_is_the_first_line():
    report = goldline.ratings(people(first=0), report=scored(per_item=True))
    assert following(report)["wer"]["by_item"]["pearson"]["value"] == approx(1)
    assert "Rated item 0 is taken for the first line" in str(report)


def test_appraise_counts_segments_from_zero(write):
    rows = (
        f"x,{s},{i},TGT,eng,hin,{n},d{i // 4},False,[],1,2\n" for s, i, _, n in people(first=0).to_numpy()
    )
    report = goldline.ratings(write("esa.csv", "".join(rows)), report=scored(per_item=True))
    assert following(report)["wer"]["by_item"]["pearson"]["value"] == approx(1)
    assert "Rated item 0 is taken for the first line" in str(report)


def test_a_report_of_other_systems_is_refused():
    with pytest.raises(goldline.InputError, match="none of them"):
        goldline.ratings(people().assign(system="other"), report=scored())


def test_in_malayalam_cer_follows_the_people_better_than_wer_by_item(shared, cli):
    folder, path = shared / "transcription/asr-human-eval-ml", shared / "ratings/asr-human-eval-ml/long.csv"
    files = [folder / "reference.txt", *sorted(folder.glob("systems/*"))]
    cli("score", "transcription", "--gold", *files, "--per-item", "--resamples", 0, "-o", "score.json")
    report = goldline.Report.from_dict(
        cli("ratings", path, "--report", "score.json", "--format", "json").json
    )
    texts = {f.stem: dict(line.split("|", 1) for line in f.read_text("utf-8").splitlines()) for f in files}
    means, found = pd.read_csv(path).groupby(["system", "item"]).score.mean(), following(report)
    for name, peer in (("wer", jiwer.wer), ("cer", jiwer.cer)):
        rates = [peer(texts["reference"][item], texts[system][item]) for system, item in means.index]
        assert found[name]["by_item"]["pearson"]["value"] == approx(-np.corrcoef(rates, means)[0, 1])
    assert "CER is significantly ahead of WER" in " ".join(str(report).split())
    assert [found[name]["by_system"]["pairs_alike"] for name in ("wer", "cer")] == [6, 4]
