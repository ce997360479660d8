import pytest

import goldline

GOLD = ["yes", "no"] * 100


def right_on(count):
    """An output with the first ``count`` of the 200 items right."""
    return GOLD[:count] + ["no" if label == "yes" else "yes" for label in GOLD[count:]]


def verdict(count, **options):
    report = goldline.score("classification", GOLD, {"s": right_on(count)}, metrics="accuracy", **options)
    return report.system("s").verdict


@pytest.mark.parametrize(
    ("count", "options", "code", "words"),
    [
        (190, {"candidates": [[label] for label in right_on(180)]}, "above-oracle", "bug or a leak"),
        (60, {}, "below-baselines", "something is wrong"),
        (104, {}, "no-better-than-baseline", "smallest gap"),
        (120, {"baselines": {"b": right_on(170)}}, "no-better-than-baseline", "Significantly worse"),
        (190, {"human": right_on(170), "previous_best": 80}, "above-human", "check for leaks"),
        (170, {"previous_best": 80}, "new-best", "can't be tested"),
        (170, {"previous_best": {"old": right_on(168)}}, "new-best", "not significantly"),
        (170, {"previous_best": 85}, "between", "not above previous-best (85.0)"),
        (160, {"human": right_on(180)}, "between", "75% of the way"),
    ],
)
def test_the_first_rule_that_applies(count, options, code, words):
    found = verdict(count, **options)
    assert found.code == code and words in found.text


def test_too_few_units_for_any_gap():
    found = verdict(200, groups=[at // 50 for at in range(200)])
    assert found.code == "no-better-than-baseline" and "too few units" in found.text


def test_no_baseline_names_the_option_that_gives_one():
    tags = [["B-LOC", "O"]] * 30
    found = goldline.score("entities", tags, {"s": tags}).system("s").verdict
    assert found.code == "unanchored" and "--train" in found.text


def test_lower_is_better_for_error_rates():
    gold = [f"word{at} other{at} last{at}" for at in range(30)]
    report = goldline.score("transcription", gold, {"good": gold, "bad": ["x " * 9] * 30}, previous_best=20)
    assert [report.system(name).verdict.code for name in ("good", "bad")] == ["new-best", "below-baselines"]


def test_a_greedy_oracle_decides_nothing():
    gold = [f"the cat number {at} sat on the mat" for at in range(30)]
    candidates = [["a dog", f"the cat number {at} sat"] for at in range(30)]
    report = goldline.score("translation", gold, {"s": gold}, candidates=candidates)
    assert "greedy" in report.system("oracle").definition
    assert report.system("s").verdict.code == "between"
    best = goldline.metrics.ChrF()(gold, [pair[1] for pair in candidates])
    assert report.system("oracle").scores["chrf"].value == pytest.approx(best)


@pytest.mark.parametrize("metric", ["accuracy", "macro-f1"])
def test_best_of_systems_is_right_where_any_system_is(metric):
    systems = {"a": right_on(100), "b": right_on(0)[:100] + GOLD[100:]}
    report = goldline.score("classification", GOLD, systems, metrics=metric, best_of_systems=True)
    assert report.system("best-of-systems").scores[metric].value == 100


def test_scores_alone_give_no_verdict_that_needs_a_test():
    assert verdict(190, resamples=0) is None
    assert verdict(60, resamples=0).code == "below-baselines"


def test_a_quoted_score_must_be_on_the_metrics_scale():
    with pytest.raises(goldline.InputError, match="outside"):
        verdict(190, previous_best=130)
    report = goldline.score("classification", GOLD, {"s": GOLD}, previous_best=0.85)
    assert "quoted-scale" in [warning.code for warning in report.warnings]


def test_a_score_near_100_is_not_shown_as_100():
    gold = ["spam", *["ham"] * 9999]
    report = goldline.score("classification", gold, {"s": ["ham"] * 10_000}, metrics="accuracy")
    assert "most-frequent (99.99)" in report.system("s").verdict.text


@pytest.mark.parametrize("count", [104, 180])
def test_a_lone_system_is_told_one_detectable_gap(cli, write, count):
    gold, output = write("gold.txt", "\n".join(GOLD)), write("s.txt", "\n".join(right_on(count)))
    assert cli("score", "classification", "--gold", gold, output).out.count("detect") == 1


def test_a_slice_says_why_it_lacks_a_score_or_an_interval():
    gold = [*range(20)] * 10 + [0]
    parts = {"part": ["small"] * 40 + ["large"] * 160 + ["one"]}
    report = goldline.score("classification", gold, {"s": gold}, slices=parts, metrics=["macro-f1", "mcc"])
    said = {notice.code: notice.message for notice in report.warnings if notice.message.startswith("By part")}
    assert "no interval in small:" in said["interval-withheld"]
    assert "MCC is undefined in one " in said["undefined-score"]
