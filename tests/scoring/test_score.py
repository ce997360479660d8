import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import goldline

GOLD = [f"sentence number {at}" for at in range(40)]
HALF = GOLD[:20] + ["other"] * 20


@dataclass(frozen=True)
class Exact(goldline.Metric):
    scale: int = 100

    def statistics(self, gold, output):
        return [[a == b, 1] for a, b in zip(gold, output, strict=True)]

    def score(self, sums):
        return self.scale * sums[..., 0] / sums[..., 1]


@pytest.mark.parametrize("task", ["translation", "transcription", "classification"])
def test_a_users_metric_gets_intervals_tests_and_a_verdict(task):
    report = goldline.score(task, GOLD, {"all": GOLD, "half": HALF}, metrics=[Exact()])
    half = report.system("half").scores["exact"]
    assert half.low < 40 < half.value == 50 == Exact()(GOLD, HALF)
    assert report.metrics["exact"].signature == "exact|scale:100"
    assert report.comparisons[0].significant and report.system("all").verdict.code == "between"


def test_a_users_metric_with_the_wrong_shape_is_refused():
    class Flat(Exact):
        def score(self, sums):
            return sums[0] / sums[1]

    with pytest.raises(goldline.InputError, match="last axis"):
        goldline.score("translation", GOLD, {"s": HALF}, metrics=Flat())


def test_columns_and_arrays_are_data():
    frame = pd.DataFrame({"gold": GOLD, "out": HALF, "doc": np.arange(40) // 2}, index=range(40, 0, -1))
    report = goldline.score(
        "transcription", frame["gold"], {"s": frame["out"].to_numpy()}, groups=frame["doc"]
    )
    assert (report.system("s").scores["wer"].value, report.unit.count) == (50, 20)


@pytest.mark.parametrize(
    ("gold", "systems", "options"),
    [
        ("gold.txt", {"s": GOLD}, {}),
        (GOLD, {"s": "out.txt"}, {}),
        (GOLD, [GOLD], {}),
        (GOLD, {}, {}),
        (GOLD, {1: GOLD}, {}),
        (GOLD, {"s": GOLD[1:]}, {}),
        (GOLD, {"s": set(GOLD)}, {}),
        (GOLD, {"s": [None, *GOLD[1:]]}, {}),
        (GOLD, {"s": goldline.References(GOLD, GOLD)}, {}),
        (goldline.Runs(GOLD, GOLD), {"s": GOLD}, {}),
        ([GOLD, GOLD], {"s": GOLD}, {}),
        ([], {"s": []}, {}),
        (Path("absent.txt"), {"s": GOLD}, {}),
        (GOLD, {"s": GOLD}, {"groups": [1, 2]}),
        (GOLD, {"s": GOLD}, {"groups": [None] * 40}),
        (GOLD, {"s": GOLD}, {"metrics": [len]}),
        (GOLD, {"s": GOLD}, {"seed": -1}),
        (GOLD, {"s": GOLD}, {"threads": 0}),
    ],
)
def test_wrong_shapes_are_refused(gold, systems, options):
    with pytest.raises(goldline.InputError):
        goldline.score("translation", gold, systems, **options)


def test_a_report_survives_json_and_the_library_prints_nothing(capsys):
    report = goldline.score(
        "translation", GOLD, {"a": goldline.Runs(GOLD, HALF), "b": HALF}, previous_best=30
    )
    assert goldline.Report.from_dict(json.loads(json.dumps(report.to_dict(), allow_nan=False))) == report
    assert capsys.readouterr() == ("", "")


def test_threads_change_no_byte_of_a_report(shared):
    folder = shared / "translation" / "wmt24-en-is"
    systems = {name: folder / "systems" / f"{name}.txt" for name in ("GPT-4", "IKUN", "AMI")}
    one, many = (
        goldline.score("translation", folder / "reference.txt", systems, threads=threads).to_dict()
        for threads in (1, 5)
    )
    assert one == many


def test_wnut17s_winner_cannot_be_told_from_the_runner_up(shared):
    folder = shared / "entities" / "wnut17"
    report = goldline.score(
        "entities", folder / "test.conll", {path.stem: path for path in folder.glob("systems/*")}
    )
    f1 = {frozenset((pair.a, pair.b)): pair for pair in report.comparisons if pair.metric == "f1"}
    assert f1[frozenset(("uh_ritual", "spinningbytes"))].p > 0.05
    assert f1[frozenset(("uh_ritual", "drexel_cci"))].significant
