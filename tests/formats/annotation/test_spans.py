"""Spans from annotation tools. The expected scores are counted by hand."""

import csv
import io
import json
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from goldline.errors import InputError
from goldline.formats.annotation.docbin import CONVERSION
from goldline.formats.annotation.offsets import fitted
from goldline.formats.tokens.records import Span

TEXTS = ["Buses leave Port Elwin daily", "The Harbour Union met in Vell", "Nothing happened"]
GOLD = [[(12, 22, "LOC")], [(4, 17, "ORG"), (25, 29, "LOC")], []]
#: One of the three gold entities is right, and one of two predictions: F1 = 2 / 5.
FOUND = [[(12, 16, "LOC")], [(25, 29, "LOC")], []]
CONLL = {
    "gold": "Buses O|leave O|Port B-LOC|Elwin I-LOC|daily O||The O|Harbour B-ORG|Union I-ORG|met O|in O|"
    "Vell B-LOC||Nothing O|happened O|",
    "found": "Buses O|leave O|Port B-LOC|Elwin O|daily O||The O|Harbour O|Union O|met O|in O|Vell B-LOC||"
    "Nothing O|happened O|",
}


@pytest.fixture
def score(cli):
    def run(*arguments, task="entities"):
        report = cli("score", task, "--resamples", 20, "--format", "json", "--gold", *arguments).json
        system = next(entry for entry in report["systems"] if entry["role"] == "system")
        value = system["scores"]["f1" if task == "entities" else "accuracy"]["value"]
        return round(value, 1), {warning["code"] for warning in report["warnings"]}

    return run


@pytest.fixture
def refusal(cli):
    def run(*arguments):
        result = cli("score", "entities", "--gold", *arguments)
        assert result.status == 2
        return " ".join(result.err.split())

    return run


def regions(text, spans):
    return [{"start": a, "end": b, "text": text[a:b], "labels": [name]} for a, b, name in spans]


def answer(text, spans, **fields):
    return {"result": [{"from_name": "label", "value": value} for value in regions(text, spans)], **fields}


def studio(annotations, predictions=()):
    return [
        {
            "id": at + 1,
            "data": {"text": text},
            "annotations": [answer(text, own[at], completed_by=n) for n, own in enumerate(annotations, 1)],
            "predictions": [answer(text, own[at], model_version="v1.0") for own in predictions],
        }
        for at, text in enumerate(TEXTS)
    ]


def flat(spans):
    return [
        {
            "text": text,
            "id": at + 1,
            **({"label": regions(text, own)} if own else {}),
            "annotation_id": at + 9,
        }
        for at, (text, own) in enumerate(zip(TEXTS, spans, strict=True))
    ][::-1]


def flat_csv(spans):
    text = io.StringIO()
    writer = csv.DictWriter(text, ["annotation_id", "id", "label", "text"])
    writer.writeheader()
    writer.writerows(
        {**row, "label": json.dumps(row["label"]) if "label" in row else ""} for row in flat(spans)
    )
    return text.getvalue()


def jsonl(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def ents(spans):
    return [{"start": start, "end": end, "label": name} for start, end, name in spans]


def tokens(text):
    starts = [0] + [at + 1 for at, sign in enumerate(text) if sign == " "]
    return [{"start": a, "end": a + len(word)} for a, word in zip(starts, text.split(), strict=True)]


def webanno(spans):
    lines, number = ["#FORMAT=WebAnno TSV 3.3", "#T_SP=a.b.NamedEntity|identifier|value", ""], 0
    for at, (text, own) in enumerate(zip(TEXTS, spans, strict=True), 1):
        lines += ["", f"#Text={text}"]
        for n, token in enumerate(tokens(text), 1):
            start, end = token["start"], token["end"]
            inside = [(name, number + k) for k, (a, b, name) in enumerate(own, 1) if a <= start < b]
            cells = "*[{1}]\t{0}[{1}]".format(*inside[0]) if inside else "_\t_"
            lines.append(f"{at}-{n}\t{start}-{end}\t{text[start:end]}\t{cells}\t")
        number += len(own)
    return "\n".join(lines) + "\n"


def brat(spans):
    lines, offset = [], 0
    for text, own in zip(TEXTS, spans, strict=True):
        for start, end, name in own:
            lines.append(f"T{len(lines) + 1}\t{name} {start + offset} {end + offset}\t{text[start:end]}")
        offset += len(text) + 1
    return (
        "\n".join([*lines, "R1\tIn Arg1:T1 Arg2:T2", "A1\tUnsure T1", "#1\tAnnotatorNotes T1\tcheck"]) + "\n"
    )


WRITERS = {
    "studio.json": lambda spans: json.dumps(studio([spans])),
    "min.json": lambda spans: json.dumps(flat(spans)[::-1]),
    "pairs.json": lambda spans: json.dumps([[t, {"entities": s}] for t, s in zip(TEXTS, spans, strict=True)]),
    "doc.jsonl": lambda spans: jsonl(
        {"text": t, "ents": ents(s), "tokens": tokens(t)} for t, s in zip(TEXTS, spans, strict=True)
    ),
    "prodigy.jsonl": lambda spans: jsonl(
        {"text": t, "answer": "accept", **({"spans": ents(s)} if s else {})}
        for t, s in zip(TEXTS, spans, strict=True)
    ),
    "webanno.tsv": webanno,
    "brat.ann": brat,
    "tokens.conll": lambda spans: CONLL["gold" if spans is GOLD else "found"].replace("|", "\n"),
}


@pytest.mark.parametrize("gold", WRITERS)
def test_every_tool_pairs_with_every_other(score, write, gold):
    write(f"gold-{gold}", WRITERS[gold](GOLD))
    for side in ("gold", "found"):
        write(f"{side}-brat.txt", "\n".join(TEXTS))
    for name, writer in WRITERS.items():
        write(f"found-{name}", writer(FOUND))
        value, codes = score(f"gold-{gold}", f"found-{name}", "-m", "f1")
        assert value == 40, name
        assert codes.isdisjoint({"ambiguous-format", "tags-repaired", "tokens-differ", "ids-differ"}), name


def test_flat_exports_pair_by_id_though_their_first_task_has_no_span(score, write):
    write("gold.csv", flat_csv(GOLD))
    write("gold.json", json.dumps(flat(GOLD)))
    write("found.json", json.dumps(studio([FOUND])))
    assert score("gold.csv", "found.json")[0] == score("gold.json", "found.json")[0] == 40


def test_one_export_holds_both_sides(score, write):
    write("export.json", json.dumps(studio([GOLD], [FOUND])))
    assert score("export.json", "m=export.json:predictions")[0] == 40
    assert score("export.json", "m=export.json:v1.0.label")[0] == 40
    value, codes = score("export.json", "m=export.json")
    assert value == 40
    assert "ambiguous-format" in codes


def test_annotators_who_differ_must_be_chosen_among(cli, score, refusal, write):
    tasks = studio([GOLD, FOUND])
    write("export.json", json.dumps(tasks))
    write("found.json", json.dumps(studio([], [FOUND])))
    assert "--column annotator-1" in refusal("export.json", "found.json")
    assert score("export.json", "found.json", "--column", "annotator-1")[0] == 40
    assert score("export.json:annotator-2", "found.json")[0] == 100
    for task in tasks:
        task["annotations"][0]["ground_truth"] = True
    write("export.json", json.dumps(tasks))
    assert score("export.json", "found.json")[0] == 40


def test_a_skipped_task_is_left_out(cli, score, write, tmp_path):
    tasks = studio([GOLD])
    tasks[0]["annotations"] = [{"result": [], "was_cancelled": True}]
    write("gold.json", json.dumps(tasks))
    write("found.json", json.dumps(studio([FOUND])))
    value, codes = score("gold.json", "found.json")
    assert value == 66.7  # One prediction is left, and it is one of two gold entities.
    assert "unlabelled-gold" in codes
    assert cli("split", "gold.json", "--ratios", "50,50", "-d", "parts").status == 0
    parts = [json.loads(path.read_text()) for path in (tmp_path / "parts").glob("t*.json")]
    assert sorted(task["id"] for part in parts for task in part) == [2, 3]


def test_agreement_in_one_export_is_that_of_two_files(cli, write):
    tasks = studio([GOLD, FOUND])
    tasks.append({"id": 9, "data": {"text": "Alone"}, "annotations": [answer("", [], completed_by=1)]})
    write("export.json", json.dumps(tasks))
    write("annotator-1.jsonl", WRITERS["doc.jsonl"](GOLD))
    write("annotator-2.jsonl", WRITERS["doc.jsonl"](FOUND))
    one = cli("agree", "export.json", "--format", "json").json
    two = cli(
        "agree", "annotator-1.jsonl", "annotator-2.jsonl", "--task", "entities", "--format", "json"
    ).json
    assert one["systems"] == two["systems"]
    assert any("not everyone" in warning["message"] for warning in one["warnings"])


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.lists(st.sampled_from(["a ", "😀", "\n", "é"]), max_size=8),
    st.sampled_from(["utf-16-le", "utf-32-le"]),
)
def test_offsets_are_found_however_they_were_counted(before, encoding):
    prefix = "".join(before)
    start = len(prefix.replace("\n", "\r\n").encode(encoding)) // (2 if "16" in encoding else 4)
    [span] = fitted([Span(start, start + 4, "LOC", text="Vell")], f"{prefix}Vell!!!!!!!!", [InputError])
    assert (span.start, span.end) == (len(prefix), len(prefix) + 4)


def test_brat_without_its_text(cli, score, write):
    write("gold.ann", brat(GOLD))
    write("found.ann", brat(FOUND) + "T9\tLOC 59 66\tNothing\n")
    value, codes = score("gold.ann", "found.ann")
    assert value == 33.3  # The span after the last gold entity counts as a third prediction.
    assert "no-words" in codes
    assert ".txt" in cli("leaks", "--test", "gold.ann", "found.ann").err


def test_a_folder_of_brat(cli, score, refusal, write):
    for name, spans in (("a", GOLD), ("b", GOLD)):
        write(f"gold/{name}.ann", brat(spans))
        write(f"gold/{name}.txt", "\n".join(TEXTS))
    write("found/a.ann", brat(FOUND))
    assert "'b'" in refusal("gold", "found")
    write("found/b.ann", "")
    assert score("gold", "found")[0] == 25  # 2 × 1 / (6 + 2)
    assert cli("agree", "gold", "found").status == 0


@pytest.mark.parametrize(
    ("line", "cause"),
    [("T9\tPART 4 7;13 18\tes Port", "discontinuous"), ("T9\tPART 12 16\tPort", "overlaps")],
)
def test_brat_spans_that_tags_cannot_hold_are_refused(score, refusal, write, line, cause):
    write("gold.txt", "\n".join(TEXTS))
    write("gold.ann", f"{brat(GOLD)}{line}\n")
    write("found.ann", brat(FOUND))
    message = refusal("gold.ann", "found.ann")
    assert cause in message
    assert "--column" in message
    assert score("gold.ann", "found.ann", "--column", "LOC,ORG")[0] == 40


def test_brat_joins_the_fragments_at_a_line_break_and_checks_the_text(score, refusal, write):
    write("gold.txt", "to Port\nElwin\nand Vell\n")
    write("gold.ann", "T1\tLOC 3 7;8 13\tPort Elwin\nT2\tLOC 18 22\tVell\n")
    write("found.ann", "T1\tLOC 3 7;8 13\tPort Elwin\n")
    assert score("gold.ann", "found.ann")[0] == 66.7
    write("found.ann", "T1\tLOC 0 3\tVel\n")
    assert "covers 'to ', not 'Vel'" in refusal("gold.ann", "found.ann")


LAYERS = (
    "#FORMAT=WebAnno TSV 3.2\n#T_SP=x.POS|PosValue\n#T_SP=x.NamedEntity|value\n"
    "#T_RL=x.Link|kind|BT_x.POS\n\n\n"
)


def layers(*rows):
    words = ("1-1\t0-6\tVell's", "1-1.1\t0-4\tVell", "1-2\t7-8\t\\_", "1-3\t9-13\tport")
    return LAYERS + "#Text=x\n" + "".join(f"{w}\t{r}\t_\t_\n" for w, r in zip(words, rows, strict=True) if r)


def test_webanno_layers(score, refusal, write):
    write("gold.tsv", layers("N\tA\\_B[1]", "", "X\tA\\_B[1]", "N\tLOC"))
    write("found.txt", "Vell's N B-A_B\n_ X I-A_B\nport V O\n")
    assert "--column" in refusal("gold.tsv", "found.txt")
    assert score("gold.tsv:NamedEntity", "found.txt")[0] == 66.7
    assert score("gold.tsv:POS", "found.txt:2", task="tagging")[0] == 66.7


def test_webanno_parts_of_tokens_and_stacks(score, refusal, write):
    write("gold.tsv", layers("_\t_", "_\tLOC", "_\t_", "_\tLOC"))
    write("found.tsv", layers("_\tLOC", "", "_\t_", "_\tLOC"))
    assert score("gold.tsv", "found.tsv")[0] == 50
    write("gold.tsv", layers("_\tORG[1]|LOC[2]", "", "_\tORG[1]", "_\t_"))
    assert "overlap" in refusal("gold.tsv", "found.tsv")


def test_prodigy_tasks_that_were_not_accepted_are_named(score, write):
    write("gold.jsonl", WRITERS["prodigy.jsonl"](GOLD).replace("accept", "ignore", 1))
    write("found.jsonl", WRITERS["prodigy.jsonl"](FOUND))
    assert "unlabelled-gold" in score("gold.jsonl", "found.jsonl")[1]


def test_a_binary_file_of_spacy_is_refused(refusal, write):
    write("gold.spacy", b"x\x9c\x01\x02")
    assert "DocBin" in refusal("gold.spacy", "x=gold.spacy")


def test_the_advised_conversion_of_spacy_works(score, write, tmp_path):
    spacy = pytest.importorskip("spacy")
    docs = list(spacy.blank("xx").pipe(TEXTS))
    for doc, spans in zip(docs, GOLD, strict=True):
        doc.ents = [doc.char_span(*span) for span in spans]
    spacy.tokens.DocBin(docs=docs).to_disk(tmp_path / "gold.spacy")
    write("gold.jsonl", subprocess.check_output([sys.executable, "-c", CONVERSION, tmp_path / "gold.spacy"]))
    write("found.json", WRITERS["pairs.json"](FOUND))
    assert score("gold.jsonl", "found.json")[0] == 40


@pytest.mark.parametrize("name", ["studio.json", "pairs.json", "doc.jsonl", "webanno.tsv", "min.json"])
def test_a_fold_holds_no_answer(cli, write, tmp_path, name):
    write(name, WRITERS[name](GOLD))
    write("keep.py", "import sys, pathlib\nopen('seen', 'a').write(pathlib.Path(sys.argv[1]).read_text())")
    cli(
        "crossval", "entities", name, "--folds", 3, "--run", f"x={sys.executable} keep.py {{test}} {{output}}"
    )
    seen = Path(tmp_path / "seen").read_text()
    assert any(text in seen for text in TEXTS)
    assert "LOC" not in seen


def test_malformed_tags_are_dropped_on_request(score, refusal, write):
    write("gold.conll", WRITERS["tokens.conll"](GOLD))
    write("found.conll", WRITERS["tokens.conll"](FOUND).replace("Elwin O", "Elwin 30:I-LOC"))
    assert "--ill-formed drop" in refusal("gold.conll", "found.conll")
    value, codes = score("gold.conll", "found.conll", "--ill-formed", "drop")
    assert value == 40
    assert "tags-repaired" in codes


def test_the_prefix_may_stand_last(score, write):
    text = WRITERS["tokens.conll"](GOLD)
    for tag in ("B-LOC", "I-LOC", "B-ORG", "I-ORG"):
        text = text.replace(tag, f"{tag[2:]}-{tag[0]}")
    write("gold.conll", text)
    write("found.conll", WRITERS["tokens.conll"](FOUND))
    assert score("gold.conll", "found.conll")[0] == 40
