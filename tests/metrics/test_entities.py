"""Entity metrics against seqeval, nervaluate, plain twins and hand calculations."""

import json
import math

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from nervaluate import Evaluator
from seqeval import metrics as seqeval
from seqeval.metrics.sequence_labeling import get_entities
from seqeval.scheme import BILOU, IOB2, IOBES

import goldline
from goldline import InputError
from goldline.metrics import EntityF1, EntityMacroF1, EntityPrecision, EntityRecall
from goldline.metrics.entities import MATCHES

MEASURES = {"precision": EntityPrecision, "recall": EntityRecall, "f1": EntityF1}
SEMEVAL = {"strict": "strict", "exact": "exact", "partial": "partial", "type": "ent_type"}


def corpora(prefixes):
    tag = st.sampled_from(["O", *(f"{prefix}-{name}" for prefix in prefixes for name in ("X", "a-b"))])
    sentences = st.lists(st.lists(st.tuples(tag, tag), min_size=1, max_size=9), min_size=1, max_size=5)
    return sentences.map(lambda rows: [[[pair[side] for pair in row] for row in rows] for side in (0, 1)])


def scores(gold, output, **settings):
    """Peers count 0/0 as 0."""
    return [np.nan_to_num(kind(**settings)(gold, output)) / 100 for kind in MEASURES.values()]


def seqeval_scores(gold, output, **settings):
    functions = (seqeval.precision_score, seqeval.recall_score, seqeval.f1_score)
    return pytest.approx([function(gold, output, zero_division=0, **settings) for function in functions])


@given(corpora("BIES"))
def test_repair_equals_seqeval(corpus):
    assert scores(*corpus) == seqeval_scores(*corpus)


@given(corpora("BI"))
def test_macro_f1_equals_seqeval(corpus):
    assume(get_entities(corpus[0]))
    assert EntityMacroF1()(*corpus) == pytest.approx(100 * seqeval.f1_score(*corpus, average="macro"))


@pytest.mark.parametrize(
    ("scheme", "prefixes", "sample"),
    [(IOB2, "BI", ["B-X"]), (IOBES, "BIES", ["S-X"] * 9), (BILOU, "BILU", ["U-X"] * 9)],
)
@settings(max_examples=30)
@given(data=st.data())
def test_drop_equals_strict_seqeval(scheme, prefixes, sample, data):
    gold, output = data.draw(corpora(prefixes))
    gold, output = [*gold, sample], [*output, sample]  # Makes the scheme plain to see.
    assert scores(gold, output, ill_formed="drop") == seqeval_scores(
        gold, output, mode="strict", scheme=scheme
    )


@settings(max_examples=150)
@given(corpora("BII"))
def test_semeval_schemes_equal_nervaluate(corpus):
    assume(all(map(get_entities, corpus)))
    peer = Evaluator(*corpus, tags=["X", "a-b"], loader="list").evaluate()["overall"]
    for ours, theirs in SEMEVAL.items():
        expected = [getattr(peer[theirs], name) for name in MEASURES]
        assert scores(*corpus, match=f"semeval-{ours}") == pytest.approx(expected), ours


@pytest.mark.parametrize(("length", "expected"), [(100, 100), (101, 0)])
def test_semeval_overlap_must_cover_a_hundredth(length, expected):
    gold, output = ["B-X"] + ["I-X"] * (length - 1), ["B-X"] + ["O"] * (length - 1)
    assert EntityF1(match="semeval-type")([gold], [output]) == expected
    assert EntityF1(match="partial")([gold], [output]) == 100


def covered_shares(side, other):
    tokens = {(name, at) for name, start, end in get_entities(other) for at in range(start, end + 1)}
    entities = get_entities(side)
    return [np.mean([(name, at) in tokens for at in range(start, end + 1)]) for name, start, end in entities]


@given(corpora("BII"))
def test_partial_and_proportional_follow_their_definitions(corpus):
    gold, output = corpus
    assume(all(map(get_entities, corpus)))
    for match, credit in (("proportional", np.array), ("partial", np.ceil)):
        p, r = credit(covered_shares(output, gold)).mean(), credit(covered_shares(gold, output)).mean()
        assert scores(gold, output, match=match) == pytest.approx([p, r, 2 * p * r / (p + r) if p else 0])


@pytest.mark.parametrize(
    ("gold", "output"),
    [
        ("U-X U-X B-X L-X", "B-X B-X B-X I-X"),  # seqeval merges the first two.
        ("S-X S-X B-X E-X", "B-X B-X B-X I-X"),  # So does conlleval.
        ("I-X B-X O I-Y", "B-X B-X O B-Y"),
        ("PER PER O LOC", "B-PER I-PER O B-LOC"),  # seqeval reads the type ER.
        ("B_X M_X E_X", "b-X i-X i-X"),
        ("B I O B", "B I O S"),
    ],
)
def test_schemes_that_mean_the_same(gold, output):
    assert EntityF1()([gold.split()], [output.split()]) == 100


def test_drop_judges_an_output_by_the_gold_scheme():
    iob1, iob2 = [["I-X", "B-X", "O", "I-X"]], [["B-X", "B-X", "O", "B-X"]]
    recall = EntityRecall(ill_formed="drop")
    assert (recall(iob1, iob1), recall(iob1, iob2)) == (100, 100)
    assert recall(iob2, iob1) == pytest.approx(100 / 3)
    assert recall([["B-X", "E-X", "O"]], [["B-X", "I-X", "O"]]) == 0


def test_undefined_scores():
    some, none = [["B-X"]], [["O"]]
    assert math.isnan(EntityPrecision()(some, none))
    assert math.isnan(EntityRecall()(none, some))
    assert math.isnan(EntityF1()(none, none))
    assert math.isnan(EntityMacroF1()(none, none))
    assert EntityF1()(some, none) == EntityF1()(none, some) == 0


@pytest.mark.parametrize("match", MATCHES)
def test_one_long_sequence(match):
    gold = ["B-X", "I-X"] * 50_000
    output = [*gold[:50_000], "O", *gold[:49_999]]
    # Half are exact. Each other one straddles two gold entities, but for the last, of one token.
    recall = {"partial": 100, "semeval-type": 100, "semeval-partial": 75, "proportional": 99.999}
    assert EntityRecall(match=match)([gold], [output]) == pytest.approx(recall.get(match, 50))


@pytest.mark.parametrize(
    ("gold", "output", "message"),
    [
        (["B-X", "O"], ["B-X", "O"], r"gold\[0\] is a single value"),
        ([["B-X"]], [["B-X"], ["O"]], "1 sentence but the output has 2"),
        ([["B-X"]], [["B-X", "O"]], r"gold\[0\] has 1 tag but output\[0\] has 2"),
        ([["B-X", "O"]], [["B-X", None]], r"output\[0\]\[1\] is None"),
        ([["B-X", "O"]], [[1, 0]], "label_names"),
        ([["B-X", "O"]], [["B-X", "[PAD]"]], r"output\[0\]\[1\]: '\[PAD\]' isn't an entity tag"),
        ([["B-X,B-Y"]], [["O"]], "a layer at a time"),
        ([["X-B", "?"]], [["O", "O"]], "isn't an entity tag"),
        ([["NOUN", "VERB"]], [["O", "O"]], "--column"),
        ([], [], "no sentences"),
    ],
)
def test_refusals(gold, output, message):
    with pytest.raises(InputError, match=message):
        EntityF1()(gold, output)


@pytest.mark.parametrize("setting", [{"match": "fuzzy"}, {"ill_formed": "strict"}])
def test_unknown_settings(setting):
    with pytest.raises(InputError, match="The choices are"):
        EntityF1(**setting)


@pytest.mark.parametrize("name", ["wnut17", "masakhaner-luo", "masakhaner2-bbj", "conlleval-example"])
def test_public_data(shared, name):
    folder = shared / "entities" / name
    expected = json.loads((folder / "expected.json").read_text(encoding="utf-8"))["systems"]
    gold = folder / ("output.txt" if name == "conlleval-example" else "test.conll")
    systems = {path: folder / path for path in expected}
    metrics = ["f1", "macro-f1", *(f"semeval-{scheme}-f1" for scheme in SEMEVAL)]
    repaired = goldline.score("entities", gold, systems, metrics=metrics, resamples=0)
    dropped = goldline.score("entities", gold, systems, ill_formed="drop", resamples=0)
    for path, peer in expected.items():
        ours = [score.value for score in repaired.system(path).scores.values()]
        theirs = [peer["seqeval_default"][f"{kind} avg"]["f1-score"] for kind in ("micro", "macro")]
        theirs += [peer["nervaluate"][scheme]["f1"] for scheme in SEMEVAL.values()]
        assert ours == pytest.approx([100 * value for value in theirs])
        strict = peer["seqeval_strict_iob2"]["micro avg"]["f1-score"]
        assert dropped.system(path).scores["f1"].value == pytest.approx(100 * strict)
