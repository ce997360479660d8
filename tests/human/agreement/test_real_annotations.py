"""Published annotations, against what the peers gave for them."""

import json

import pytest
from pytest import approx

import goldline


def expected(shared, name):
    return json.loads((shared / "agreement" / name / "expected.json").read_text("utf-8"))


@pytest.mark.parametrize(
    ("name", "file", "key"),
    [
        ("convabuse", "wide.csv", "values"),
        ("convabuse", "long-with-repeats.csv", "values"),
        ("afrisenti-algerian", "individual_labels.csv", "values"),
        ("afrisenti-twi", "individual_labels.csv", "by_rater_id"),
        ("masakhaner-amh", "annotators.conll", "all_tokens"),
    ],
)
def test_values_and_intervals_equal_irrcacs(shared, name, file, key):
    peer, report = expected(shared, name)[key], goldline.agree(shared / "agreement" / name / file)
    assert report.counts["ratings"] == peer["ratings"]
    assert report.scores["alpha"].value == approx(peer["alpha_nominal"], abs=1e-12)
    for ours, theirs in (("ac1", "irrcac_gwet_ac1"), ("fleiss", "irrcac_fleiss")):
        score = report.scores[ours]
        assert score.value == approx(peer[theirs]["value"], abs=1e-12)
        assert [score.low, score.high] == approx(peer[theirs]["ci"], abs=0.002)


def test_span_f1_equals_seqevals(shared):
    pairs = goldline.agree(shared / "agreement/masakhaner-amh/annotators.conll").details["pairs"]
    peer = expected(shared, "masakhaner-amh")["entity_f1_between_annotators"]
    assert [pair["span-f1"] / 100 for pair in pairs] == approx(list(peer.values()))
