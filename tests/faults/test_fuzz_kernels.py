"""Kernels on hostile input, mostly through their callers. `make sanitize` shows any stray access."""

import contextlib
from collections import Counter

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import Levenshtein

from goldline.datasets.leaks.index import Index
from goldline.errors import InputError
from goldline.kernels import cells
from goldline.kernels.json_strings import JsonStrings
from goldline.kernels.lattice import closest_path
from goldline.kernels.ngram_index import number_pairs
from goldline.metrics import BLEU, TER, ChrF
from goldline.tasks.classification.baselines import predict
from goldline.text.alignment import CORRECT, edit_counts
from goldline.text.labels import Coded
from tests.faults.mutations import PIECES

ODD = "ab \t\n\r\0.,-1&;<\x85\xa0ßİ\u0301\u2028\u3000字\ud800\udfff\uffff😀\U0010ffff"
#: On both sides of the kernels' word sizes, bands and fixed buffers.
SIZES = st.sampled_from([0, 1, 2, 15, 16, 17, 31, 32, 33, 50, 63, 64, 65, 127, 128, 129, 255, 256, 257])
pieces = st.text(st.sampled_from(ODD), max_size=6) | st.text(max_size=3)
runs = st.builds(lambda piece, size: (piece * size)[: 2 * size], pieces, SIZES)
texts = st.lists(pieces | runs, max_size=4).map("".join)
blobs = st.lists(st.sampled_from(PIECES) | st.binary(max_size=5), max_size=20).map(b"".join)


@given(st.lists(st.tuples(texts, texts), min_size=1, max_size=3))
def test_translation_metrics(pairs):
    gold, output = zip(*pairs, strict=True)
    tokenized = [BLEU(tokenize=name) for name in ("13a", "intl", "zh", "char")]
    for metric in (*tokenized, ChrF(), ChrF(word_order=2), TER()):
        with contextlib.suppress(InputError):
            value = metric(gold, output)
            assert value is None or not value < 0


@given(texts, texts, st.sampled_from([0, 1999, 2000, 2001]), st.sampled_from([0, 1999, 2000, 2001]))
def test_alignments(gold, output, size, other):
    gold, output = gold.ljust(size, "g"), output.rjust(other, "o")
    counts = edit_counts([gold], [[output]], words=False)[0, 0]
    assert counts.sum() - counts[CORRECT] == Levenshtein.distance(gold, output)


@given(
    st.lists(st.lists(st.integers(-1, 4), min_size=4, max_size=4), max_size=4),
    st.lists(st.integers(0, 2), max_size=5),
    st.integers(0, 20),
)
def test_any_graph_is_searched_or_refused(edges, units, room):
    graph, said = np.array(edges, np.int32).reshape(-1, 4), np.array(units, np.uint32)
    with contextlib.suppress(ValueError):
        assert graph[closest_path(graph, said, said[::-1].copy(), room)[0], 0] == 0


@given(st.lists(texts, min_size=1, max_size=4), st.lists(texts, min_size=1, max_size=3))
def test_naive_bayes(train, test):
    found = predict(train, np.arange(len(train)), test)
    assert len(found) == len(test) and set(found) <= set(range(len(train)))


@given(texts)
def test_line_codes(text):
    coded = Coded.of_lines(text)
    assert [coded.names[code] for code in coded.codes] == text.removesuffix("\n").split("\n")


@given(st.lists(st.tuples(*[st.sampled_from([-1, 0, 1, 2, 3, 2**31 - 1])] * 2), max_size=80))
def test_ngram_index(given):
    contexts, words = np.array(given, np.int32).reshape(-1, 2).T.copy()
    slots = np.zeros(1 << len(given).bit_length(), np.int32)
    numbers, pairs = np.empty_like(words), np.empty((len(given), 2), np.int32)
    count = number_pairs(contexts, words, numbers, slots, pairs, 0, True)
    assert pairs[:count].tolist() == [list(pair) for pair in Counter(given) if min(pair) >= 0]


@given(blobs, st.integers(0, 5), st.booleans())
def test_cells(data, column, tabs):
    starts, ends, _, _ = cells.scan_lines(data)
    assert (starts <= ends).all() and (ends <= len(data)).all()
    with contextlib.suppress(UnicodeDecodeError):
        codes, names = cells.number_column(data, starts, ends, np.arange(len(starts)), column, tabs)
        assert set(codes) == set(range(len(names)))


@given(st.lists(blobs, max_size=4), st.sampled_from([None, b"x", b""]))
def test_json_strings_in_any_pieces(blocks, field):
    blocks = [b'{"x":', *blocks, b"\n"]
    reader = JsonStrings(field, [b"id"])
    assert b"".join(map(reader.feed, blocks)) == JsonStrings(field, [b"id"]).feed(b"".join(blocks))


@given(
    st.lists(texts, min_size=1, max_size=4),
    blobs,
    st.sampled_from([0.5, 0.7, 1]),
    st.booleans(),
    st.booleans(),
)
def test_overlap(items, noise, threshold, cut_start, cut_end):
    copies = [item.encode("utf-8", "surrogatepass") for item in items]
    block = noise.join(copies) + b"\n" + copies[0][1:] + (b"" if cut_end else b"\n")
    _, rows, _ = Index(items, threshold).scanner().scan(block, cut_start, cut_end)
    assert rows == block.count(b"\n")
