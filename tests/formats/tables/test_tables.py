"""Tables as people save them give the clean file's cells, or a refusal that names the cause."""

import csv
import io
import json

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from goldline.errors import InputError
from goldline.formats import text_file as sources
from goldline.formats.tables.delimited import written_rows
from goldline.formats.tables.records import table_of
from goldline.formats.tables.table import is_table, read_table
from goldline.formats.text_file import TextFile

KNOWN = {"id", "text", "label"}
HEADERS = ["id", "text", "label"]
ROWS = [["1", "ẹ kú", "pos"], ["2", "no", "NA"]]


def table(text, name="t.csv", **options):
    data = text.encode() if isinstance(text, str) else text
    return read_table(TextFile(name, data), **{"known": KNOWN} | options)


def rows(found):
    return [list(row) for row in zip(*found.columns, strict=True)]


def workbook(*sheets):
    book = openpyxl.Workbook()
    for content in sheets:
        sheet = book.create_sheet()
        for row in content:
            sheet.append(row)
    book.save(stream := io.BytesIO())
    return stream.getvalue()


@pytest.mark.parametrize(
    "text",
    [
        "id,text,label\n1,ẹ kú,pos\n2,no,NA",
        "id;text;label\r\n1;ẹ kú;pos\r\n2;no;NA\r\n",
        "id\ttext\tlabel\r1\tẹ kú\tpos\r2\tno\tNA\r",
        "id,text,label\r\r\n1,ẹ kú,pos\r\r\n2,no,NA\r\r\n",
        "sep=|\nid|text|label\n1|ẹ kú|pos\n2|no|NA\n",
        "Results, round 2\n\nid;text;label\n1;ẹ kú;pos\n2;no;NA\n",
        "Results,,\nid,text,label\n1,ẹ kú,pos\n2,no,NA\n",
        "Date:,2024\nText,all\n\nid,text,label\n1,ẹ kú,pos\n2,no,NA\n",
        "Input,,Answer\nid,text,label\n1,ẹ kú,pos\n2,no,NA\n",
        "\n\nid,text,label\n\n1,ẹ kú,pos\n,,\n  \n2,no,NA\n,,\n",
        " ID , Text ,LABEL\n 1 ,\xa0ẹ kú , pos\n2,no,NA \n",
        '"id", "text", "label"\n"1", "ẹ kú" , "pos"\n"","",""\n"2","no","NA"\n',
        "id,text,label,,\n1,ẹ kú,pos,,\n2,no,NA\n",
        '[{"id": 1, "text": "ẹ kú", "label": "pos"},\n {"label": "NA", "id": 2, "text": "no"}]',
    ],
)
def test_saved_forms_give_the_clean_table(text):
    found = table(text)
    assert [header.lower() for header in found.headers] == HEADERS
    assert rows(found) == ROWS


@pytest.mark.parametrize(
    "value",
    [
        {"data": [dict(zip(HEADERS, row, strict=True)) for row in ROWS], "version": 1},
        {"id": [1, 2], "text": ["ẹ kú", "no"], "label": ["pos", "NA"]},
        {"1": {"text": "ẹ kú", "label": "pos"}, "2": {"text": "no", "label": "NA"}},
        [HEADERS, *ROWS],
        *(
            json.loads(pd.DataFrame(ROWS, columns=HEADERS).to_json(orient=way))
            for way in ("columns", "split")
        ),
    ],
)
def test_json_layouts(value):
    found = table(json.dumps(value, indent=1), "t.json")
    assert (list(found.headers), rows(found)) == (HEADERS, ROWS)


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("id,label\n1,a\n2,b,c\n", 3, "3 cells"),
        ("id,text,label\n1,a\nb,c\n3,d,e\n", 2, "2 cells"),
        ('id,label\n1,"x\ny"\n2,"a\n3,b\n', 4, "quote"),
        ('id,label\n1,"a \\"b\\""\n', 2, "quote"),
        ("id,label\n1,a\nid,label\n2,b\n", 3, "header appears again"),
        ("id,label\n1,3\n2,4\nTotal,7\n", 4, "Remove it"),
        ("a,b\nid,label\n1,3\n", 2, "looks like the header"),
        ("1,a;b\n2,c;d\n", 1, "sep="),
        ("id,label\n", None, "no rows"),
        (",,\n\n", None, "empty rows"),
        (b"id,label\n1,caf\xe9\n", 2, "--encoding"),
        (b"PK\x03\x04broken", None, "spreadsheet"),
    ],
)
def test_refusals(text, line, words):
    with pytest.raises(InputError, match=words) as caught:
        table(text)
    assert (caught.value.file, caught.value.line) == ("t.csv", line)


@pytest.mark.parametrize(
    "texts",
    [['"Yes', "no", 'maybe"'], ['"Yes"', "no", "so"], ['"Yes," she said', '5" nail', '"'], ['"a', "b", "c"]],
)
def test_stray_quotes_in_tsv_are_text(texts):
    found = table("text\tlabel\n" + "".join(f"{text}\tx\n" for text in texts), "t.tsv")
    assert found.columns[0] == texts


def test_quoted_tsv_beside_a_stray_quote():
    assert table('text\tlabel\n"a\nb"\tx\n5" nail\ty\nc\tz\n', "t.tsv").columns[0] == ["a\nb", '5" nail', "c"]


def test_a_cell_may_be_larger_than_the_limit_of_the_csv_module():
    long = "a," * csv.field_size_limit() + "z"
    assert table(f'id,text\n1,"{long}"\n').columns[1] == [long]


def test_a_stray_carriage_return_stays_in_its_cell():
    assert rows(table('id,text\n1,a\rb\n2,"c,d"\n')) == [["1", "a\rb"], ["2", "c,d"]]


def test_written_rows_keep_quotes_padding_and_line_ends():
    text = '1, "a,\nb" ,"c"\r\n2,5" nail,"d,e"\r\r\n3'
    assert list(written_rows(text, ",", "\n", quoted=True)) == [
        (["1", ' "a,\nb" ', '"c"'], "\r\n"),
        (["2", '5" nail', '"d,e"\r'], "\r\n"),
        (["3"], ""),
    ]


def test_data_is_never_taken_for_a_title():
    assert rows(table("u1\t\nu2\tsome text\nu3\tmore\n", "t.tsv")) == [
        ["u1", ""],
        ["u2", "some text"],
        ["u3", "more"],
    ]
    assert len(table("1,\n2,text\n3,b\n")) == 3


def test_a_title_above_unknown_headers():
    assert table("Round 2,\nann,bo\nx,y\n", header=True).headers == ["ann", "bo"]


def test_a_single_column_keeps_written_blanks():
    assert table('label\na, b\n""\n\nc\n').columns == [["a, b", "", "c"]]


def test_spans_cover_the_saved_lines():
    source = TextFile("t.csv", b'sep=,\r\nTitle\r\nid,text\r\n1,"a\r\nb"\r\n\r\n2,c')
    found, lines = read_table(source, known=KNOWN), source.saved_lines()
    spans = [found.header_span, found.span(0), found.span(1)]
    copies = ["".join(lines[line - 1] for line in span) for span in spans]
    assert copies == ["sep=,\r\nTitle\r\nid,text\r\n", '1,"a\r\nb"\r\n', "2,c"]


def test_repeated_headers_are_chosen_by_number():
    found = table("id,label,Label\n1,a,b\n")
    with pytest.raises(InputError, match="Columns 2 and 3"):
        found.find({"label"})
    assert found.index("3") == 2


def test_long_ids_stay_exact_or_are_refused():
    long = 1559830030167019521
    assert table(f'{{"id": {long}}}\n', "t.jsonl").ids(0) == [str(long)]
    assert table(workbook([["id"], [str(long)], [123456789012345]])).ids(0) == [str(long), "123456789012345"]
    assert table("id,label\n12.0,a\n13.0,b\n").ids(0) == ["12", "13"]
    with pytest.raises(InputError, match="line 2: A number here has more than 15 digits"):
        table(workbook([["id"], [long]]))
    with pytest.raises(InputError, match=r"line 2: .* shortened"):
        table("id,label\n1.55983E+18,a\n").ids(0)


def test_the_sheet_with_the_table_is_found():
    content = [[], [None, "Round 2"], [None, *HEADERS], [None, 1.0, "ẹ kú", "pos"], [], [None, 2, "no", "NA"]]
    found = table(workbook([["Notes"]], content))
    assert (rows(found), list(found.lines)) == (ROWS, [4, 6])
    with pytest.raises(InputError, match="could each be the table"):
        table(workbook(content, content))


def numbers(cells):
    return table("id;n\n" + "".join(f"r;{cell}\n" for cell in cells)).numbers(1)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1.5", "", "NA", "-2e3", "1.234"], [1.5, None, None, -2000, 1.234]),
        (["1,5", "1,234", "1.234,5", "1\xa0234,5", "−0,125"], [1.5, 1.234, 1234.5, 1234.5, -0.125]),
        (["1,234.5", "1,234,567", "٣٫٥"], [1234.5, 1234567, 3.5]),
    ],
)
def test_numbers(cells, expected):
    assert numbers(cells) == expected


@pytest.mark.parametrize(
    "cells", [["7", "1,234"], ["1,5", "1.234"], ["1", "inf"], ["1", "1e999"], ["1", "1_0"]]
)
def test_doubtful_numbers_are_refused(cells):
    with pytest.raises(InputError, match="line 3"):
        numbers(cells)


def test_long_lines_are_refused(monkeypatch):
    monkeypatch.setattr(sources, "MAX_LINE", 10)
    assert len(table("id,label\n1,34567890\n")) == 1
    with pytest.raises(InputError, match=r"line 2: .* limit"):
        table("id,label\n1,345678901\n")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("id\tlabel\n1\ta\n", True),
        ('{"label": "a"}\n', True),
        ("Text, she said, is hard\nand so on\n", False),
        ("pos\nneg\n", False),
        ("{laughs} yes\n", False),
    ],
)
def test_is_table(text, expected):
    assert is_table(TextFile("t.txt", text.encode()), known=KNOWN) is expected


def test_tables_in_memory():
    frame = pd.DataFrame({"id": [1.0, None], "label": ["a", pd.NA]})
    for data in (frame, frame.to_dict("list"), [{"id": 1, "label": "a"}, {}]):
        assert rows(table_of("data", data)) == [["1", "a"], ["", ""]]
    assert str(table_of("data", frame).error(1, "Bad.", "")) == "data[1]: Bad."
    with pytest.raises(InputError, match="from 1 to 2"):
        table_of("data", {"a": [1], "b": [1, 2]})


CELLS = st.text(st.sampled_from("ab1ẹ語 ,;\t\"'\n\u2028"), max_size=6).map(str.strip)
CONTENT = st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=6).map(
    lambda pairs: [[f"r{at}", *pair] for at, pair in enumerate(pairs)]
)


@given(CONTENT, st.sampled_from(",;\t"), st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]), st.booleans())
def test_delimited_text_round_trip(content, separator, quoting, windows):
    stream = io.StringIO()
    writer = csv.writer(
        stream, delimiter=separator, quoting=quoting, lineterminator="\r\n" if windows else "\n"
    )
    writer.writerows([HEADERS, *content])
    assert rows(table(stream.getvalue())) == content


@given(CONTENT, st.booleans())
def test_json_round_trip(content, by_line):
    records = [dict(zip(HEADERS, row, strict=True)) for row in content]
    lines = [json.dumps(record, ensure_ascii=False) for record in records]
    found = table("\n".join(lines) if by_line else json.dumps(records, indent=2), "t.json" + "l" * by_line)
    assert rows(found) == content


SCALARS = st.one_of(st.text(max_size=5), st.integers(), st.booleans(), st.none())


@given(st.lists(st.tuples(SCALARS, SCALARS), min_size=1), st.booleans(), st.sampled_from(["\n", "\r\n"]))
def test_json_values_become_their_text(values, escaped, end):
    lines = [json.dumps({"a": a, 'b", "c': b}, ensure_ascii=escaped) for a, b in values]
    found = table(end.join(lines) + end, "t.jsonl")
    assert found.headers == ["a", 'b", "c']
    assert rows(found) == [["" if value is None else str(value).strip() for value in row] for row in values]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('{"a": 1.50, "b": "x"}\n{"a": null, "b": "\\u00e9"}\n', [["1.50", "x"], ["", "é"]]),
        ('{"a": 1}\n\n{"a": 2}\n', [["1"], ["2"]]),
        ('{"a": 1}\n{"a": 2, "b": 3}\n', [["1", ""], ["2", "3"]]),
        ('{"a": 1}\n{"a": ["x"]}\n', [["1"], ['["x"]']]),
        ('{"x": {"a": "y"}}\n{"x": {"a": "z"}}\n', [['{"a": "y"}'], ['{"a": "z"}']]),
    ],
)
def test_json_lines_may_differ_in_shape(text, expected):
    assert rows(table(text, "t.jsonl")) == expected


@pytest.mark.parametrize(
    ("record", "words"),
    [('{"a": 02}', "valid JSON"), ('{"a": "\\ud83d"}', "half of a"), ('{"a": 1, "a": 2}', "appears twice")],
)
def test_a_faulty_json_line_is_refused(record, words):
    with pytest.raises(InputError, match=f"line 2: .*{words}"):
        table(f'{{"a": 1}}\n{record}\n', "t.jsonl")


@given(CONTENT)
def test_xlsx_round_trip(content):
    assert rows(table(workbook([HEADERS, *content]), "t.xlsx")) == content


@given(st.lists(st.sampled_from([*'a1,;\t"\n\r []{}:', "id", "label"]), min_size=1).map("".join))
def test_any_text_is_read_or_refused(text):
    for name in ("t.csv", "t.tsv", "t.json"):
        for prefix in ("", "id,label\n"):
            try:
                found = table(prefix + text, name)
            except InputError:
                continue
            assert {len(column) for column in found.columns} == {len(found)}
