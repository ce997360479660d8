"""WER, CER, MER and WIL against jiwer, sclite and cases worked by hand."""

import itertools
import json
import random

import jiwer
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import Levenshtein

from goldline import InputError, References
from goldline.metrics import CER, MER, WER, WIL, MixedErrorRate, MultiReferenceWER
from goldline.metrics.base import score_details

ALL = (WER, CER, MER, WIL, MixedErrorRate, MultiReferenceWER)
texts = st.text("abç  ", max_size=16)


def counts(metric, gold, output):
    """Correct, substituted, deleted, inserted."""
    return metric.statistics(gold, output).sum(axis=0).tolist()


def peer_counts(found):
    return [found.hits, found.substitutions, found.deletions, found.insertions]


def assert_equal_to_jiwer(gold, output):
    words, characters = jiwer.process_words(gold, output), jiwer.process_characters(gold, output)
    assert counts(WER(), gold, output) == peer_counts(words)
    assert counts(CER(), gold, output) == peer_counts(characters)
    assert [metric()(gold, output) for metric in (WER, MER, WIL, CER)] == pytest.approx(
        [100 * rate for rate in (words.wer, words.mer, words.wil, characters.cer)], abs=1e-9
    )


@given(st.lists(st.tuples(texts, texts), min_size=1, max_size=4))
def test_equal_to_jiwer(pairs):
    assert_equal_to_jiwer(*map(list, zip(*pairs, strict=True)))


@pytest.mark.parametrize(("gold", "output"), [("", ""), ("", "uh oh"), ("a b", "")])
def test_empty_sides_equal_jiwer(gold, output):
    assert_equal_to_jiwer([gold, gold], [output, output])


def test_an_hour_on_one_line():
    draw = random.Random(0)
    words = [f"w{draw.randrange(90)}" for _ in range(10_000)]
    gold = [" ".join(words)]
    output = [" ".join(draw.choices([word, "uh", f"{word} w1", ""], [20, 1, 1, 1])[0] for word in words)]
    assert_equal_to_jiwer(gold, output)
    assert MixedErrorRate()(gold, output) == WER()(gold, output)
    assert MultiReferenceWER()(References(gold, gold), output) == WER()(gold, output)
    respelled = [output[0].replace("w7 ", "seven ").replace("w8 ", "ei ght ")]
    lenient = WER(variants=[("w7", "seven"), ("w8", "ei ght")])
    assert lenient(gold, respelled) < WER()(gold, output) + 0.2 < WER()(gold, respelled)


def test_published_counts_on_librispeech(shared):
    folder = shared / "transcription" / "librispeech-test-clean"
    gold, said = (
        dict(line.split("\t") for line in (folder / name).read_text().splitlines())
        for name in ("reference.tsv", "systems/rnnt_baseline.tsv")
    )
    assert counts(WER(), list(gold.values()), [said[key] for key in gold])[1:] == [1503, 224, 194]


def test_details_name_the_counts():
    assert json.dumps(score_details(WER(), np.array([4.0, 3, 2, 1.5]))) == (
        '{"correct": 4, "substitutions": 3, "deletions": 2, "insertions": 1.5}'
    )


@pytest.mark.parametrize("space", ["\t", "\u00a0", "\u2009", "\u3000", "\x1f"])
def test_any_unicode_space_separates_words(space):
    assert WER()([f"9{space}am"], ["9 am"]) == 0
    assert WER()(["9\u200bam"], ["9 am"]) == 200


def test_each_item_takes_its_closest_reference():
    gold = References(["a b c", "x", None], ["a b", "p q r", "k"])
    assert counts(WER(), gold, ["a b", "p q", "k"]) == [5, 0, 1, 0]


@given(st.lists(texts, min_size=2, max_size=3), texts)
def test_the_order_of_references_never_matters(references, output):
    found = {
        tuple(counts(WER(), References(*([text] for text in order)), [output]))
        for order in itertools.permutations(references)
    }
    assert len(found) == 1


def test_of_equally_close_references_the_longer_is_taken():
    assert WER()(References(["a"], ["a b c"]), ["a b"]) == pytest.approx(100 / 3)


def test_grapheme_clusters():
    # कि, ता and ब: one cluster of three is wrong, or one code point of five.
    assert CER(graphemes=True)(["किताब"], ["कुताब"]) == pytest.approx(100 / 3)
    assert CER()(["किताब"], ["कुताब"]) == 20


def test_a_tokenizer_finds_the_words():
    assert WER(tokenize="zh")(["明天下雨"], ["明天下雪"]) == 25
    assert WER(tokenize="13a", variants=[("grey", "gray")])(["It is grey."], ["It is gray!"]) == 25


def test_every_setting_is_in_the_signature():
    metrics = [metric() for metric in ALL] + [
        WER(tokenize="zh"),
        CER(graphemes=True),
        WER(alternatives=True),
        WER(variants=[("a", "b")]),
        WER(variants=[("a", "c")]),
    ]
    assert len({metric.signature for metric in metrics}) == len(set(metrics)) == len(metrics)
    assert (
        WER(variants=[["b", "a"], ["c", "d"]]).signature == WER(variants=[("d", "c"), ("a", "b")]).signature
    )


@pytest.mark.parametrize(
    "call",
    [
        lambda: WER()("a b", "a b"),
        lambda: WER()(["a"], ["a", "b"]),
        lambda: WER(tokenize="moses"),
        lambda: WER(variants=["a b"]),
        lambda: WER(variants={"a": "b"}),
        lambda: CER(graphemes="no"),
        lambda: WER(alternatives=True)(["{ a / b"], ["a"]),
        lambda: WER(alternatives=True)(["a }"], ["a"]),
        lambda: WER(alternatives=True)(["{ " * 99 + "} " * 99], ["a"]),
    ],
)
def test_bad_arguments_are_refused(call):
    with pytest.raises(InputError):
        call()


@pytest.mark.parametrize(
    ("reference", "output", "expected"),
    [
        ("{ uh / @ } the { colour / color } is red", "the color is read", [3, 1, 0, 0]),
        ("{ all right / { ok / okay } then } go", "okay then go", [3, 0, 0, 0]),
        ("{a/b} x {c / d} @ y / z {e / f g}", "b x d y z f g", [7, 0, 1, 0]),  # As sclite counts it.
        ("{ the / @ } end", "an end", [1, 0, 0, 1]),  # sclite also prefers an insertion.
        ("{laugh} qA}d {bn a@b", "{laugh} qA}d {bn a@b", [4, 0, 0, 0]),
        ("@", "uh", [0, 0, 0, 1]),
    ],
)
def test_alternatives(reference, output, expected):
    assert counts(WER(alternatives=True), [reference], [output]) == expected


def test_braces_are_text_unless_asked_for():
    assert WER()(["{ a / b }"], ["a"]) == 80


phrases = st.lists(st.sampled_from(["a", "b", "ab", "bbbb"]), max_size=2).map(" ".join)


@pytest.mark.parametrize(("metric", "split"), [(WER, str.split), (CER, list)])
@given(st.lists(st.lists(phrases, min_size=1, max_size=3), min_size=1, max_size=4), phrases, phrases)
def test_no_other_wording_needs_fewer_edits(metric, split, choices, start, end):
    reference = " ".join("{ " + " / ".join(text or "@" for text in choice) + " }" for choice in choices)
    output = f"{start} {end}".strip()
    wordings = [" ".join(filter(None, path)) for path in itertools.product(*choices)]
    fewest = min(Levenshtein.distance(split(text), split(output)) for text in wordings)
    assert sum(counts(metric(alternatives=True), [reference], [output])[1:]) == fewest


def test_overlapping_lines_of_variants_do_not_chain():
    metric = WER(variants=[("a", "b"), ("b", "c")])
    assert [metric([gold], [said]) for gold, said in ("ab", "cb", "bc", "ac")] == [0, 0, 0, 100]


def test_variants_may_be_phrases_that_overlap():
    metric = WER(variants=[("all right", "alright"), ("right now", "rn")])
    for output in ("alright now", "all rn", "all right now"):
        assert metric(["all right now"], [output]) == 0
    assert metric(["all right"], ["all night"]) == 50
    assert metric(["alright"], ["all right"]) == 0


def test_cer_is_counted_against_the_closest_variant():
    assert counts(CER(variants=[("nöd", "nid")]), ["a  nöd"], ["a  nit"]) == [5, 1, 0, 0]
    assert CER(variants=[("nöd", "nid")])(["nödig"], ["nidig"]) == 20
    assert CER(variants=[("子供", "こども")])(["その子供は"], ["そのこどもは"]) == 0


@pytest.mark.parametrize("metric", [WER, CER, MixedErrorRate])
@given(texts, texts, st.lists(st.tuples(texts, texts), max_size=3))
def test_variants_never_add_an_error(metric, gold, output, lines):
    edits = [sum(counts(each, [gold], [output])[1:]) for each in (metric(variants=lines), metric())]
    assert edits[0] <= edits[1]
