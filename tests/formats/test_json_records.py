"""JSON records keep their values and lines."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from goldline.errors import InputError
from goldline.formats.json_records import MAX_DEPTH, read_records
from goldline.formats.text_file import TextFile

VALUES = st.recursive(
    st.none() | st.integers() | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=2), inner, max_size=3),
    max_leaves=5,
)


def records(text, name="r.jsonl"):
    return read_records(TextFile(name, text.encode()))


@given(st.lists(VALUES.map(lambda value: {"v": value}), min_size=1, max_size=4))
def test_round_trip(values):
    lines = [json.dumps(value, ensure_ascii=False) for value in values]
    assert records("\r\n\r\n".join(lines)) == [(2 * at + 1, value) for at, value in enumerate(values)]
    assert records("[\n" + ",\n".join(lines) + "\n]", "r.json") == list(enumerate(values, 2))


def test_a_line_of_json_lines_may_be_an_array():
    assert records('["a", "b"]\n') == [(1, ["a", "b"])]
    assert records('["a"]\n["b"]\n', "r.txt") == [(1, ["a"]), (2, ["b"])]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ('{"a": 1', "valid JSON"),
        ("{'a': 1}", "valid JSON"),
        ('{"a": 1, "a": 2}', "appears twice"),
        ('{"a": "\\ud83d"}', "half of a character"),
        ("9" * 5000, "digits"),
        ("[" * (MAX_DEPTH + 1) + "]" * (MAX_DEPTH + 1), "nested"),
        ("[" * 200_000, "nested"),
    ],
    ids=lambda value: value[:12],
)
def test_refusals_name_the_line(line, words):
    with pytest.raises(InputError, match=f"r.jsonl, line 2: .*{words}"):
        records("{}\n" + line)


def test_nesting_up_to_the_limit_is_read():
    assert len(records("{}\n" + "[" * MAX_DEPTH + "1" + "]" * MAX_DEPTH)) == 2
