"""The round trip: what the server answers is what ``score --baseline`` scores."""

import json
from pathlib import Path

import pytest

from goldline.formats.reader import Reader

TEXTS = ["très bon", "mauvais, non", "un bon film", "quoi donc"]
LABELS = ["pos", "neg", "pos", "neg"]


def lookup(answers):
    """Answer by the first key that the prompt holds."""
    return lambda prompt: next(answer for key, answer in answers.items() if key in prompt)


def rows(form, *columns):
    return "".join(form.format(*row, at=at) + "\n" for at, row in enumerate(zip(*columns, strict=True)))


@pytest.fixture
def round_trip(zeroshot, cli, write, server):
    """The zero-shot report, and the baseline's score by ``metric``."""

    def call(task, files, options, out, metric, extra=(), scoring=()):
        for name, content in files.items():
            write(name, content)
        given = ["--gold", next(iter(files)), *options]
        made = zeroshot(task, *given, "--write", out, *extra).json
        scoring = ["--baseline", f"z={out}", "-m", metric, "--resamples", 0, "--format", "json", *scoring]
        scored = cli("score", task, *given, f"s={out}", *scoring).json
        assert not {"ambiguous-format", "ids-differ", "tokens-differ"} & {
            w["code"] for w in scored["warnings"]
        }
        row = next(row for row in scored["systems"] if row["name"] == "z")
        assert row["role"] == "baseline"
        return made, row["scores"][metric]["value"]

    return call


TABLE = "id\ttext\tlabel\n" + rows("t{at}\t{}\t{}", TEXTS, LABELS)
CLASSIFIED = {
    "table": ({"g.tsv": TABLE}, []),
    "lines": ({"g.txt": rows("{}", LABELS), "s.txt": rows("{}", TEXTS)}, ["--source", "s.txt"]),
    "no ids": ({"g.csv": "text,label\n" + rows('"{}",{}', TEXTS, LABELS)}, []),
    "records": ({"g.jsonl": rows('{{"id": {at}, "text": "{}", "label": "{}"}}', TEXTS, LABELS)}, []),
    "named": (
        {"g.tsv": "no\tavis\ttone\tother\n" + rows("n{at}\t{}\t{}\tx", TEXTS, LABELS)},
        ["--id-column", "no", "--text-column", "avis", "--column", "tone"],
    ),
    "numbered": (
        {"g.dat": rows("{}\tx\tn{at}\t{}", TEXTS, LABELS)},
        ["--id-column", 3, "--text-column", 1, "--column", 4, "--input-format", "tsv"],
    ),
    "cp1252": (
        {"g.tsv": TABLE.replace("\tt0", "é").replace("t1", "é1").encode("cp1252")},
        ["--encoding", "cp1252"],
    ),
}


@pytest.mark.parametrize("out", ["z.txt", "z.tsv", "z.csv", "z.jsonl"])
@pytest.mark.parametrize("case", CLASSIFIED)
def test_classification(round_trip, server, case, out):
    server.answer = lookup(dict(zip(TEXTS, ["Pos.", "pos", "It is pos", "who knows"], strict=True)))
    made, accuracy = round_trip("classification", *CLASSIFIED[case], out, "accuracy")
    assert accuracy == 50
    assert (made["counts"]["parsed"], made["counts"]["unparsed"]) == (3, 1)
    assert made["details"]["excerpts"][0]["reply"] == "who knows"


@pytest.mark.parametrize("out", ["z.txt", "z.tsv", "z.csv", "z.json"])
@pytest.mark.parametrize("case", ["table", "lines", "no ids"])
def test_when_nothing_can_be_parsed_all_is_wrong(round_trip, server, case, out):
    assert round_trip("classification", *CLASSIFIED[case], out, "accuracy")[1] == 0


@pytest.mark.parametrize("out", ["z.txt", "z.csv", "z.jsonl"])
def test_an_unparsed_answer_is_wrong_even_where_no_label_is_right(round_trip, server, out):
    gold = "text\tlabels\n" + rows("{}\t{}", TEXTS, ["a|b", "", "b", ""])
    server.answer = lookup(dict(zip(TEXTS, ["b, a", "none", "b", "???"], strict=True)))
    options = ["--multi-label", "--label-separator", "|"]
    assert round_trip("classification", {"g.tsv": gold}, options, out, "accuracy")[1] == 75


def test_labels_that_are_numbers_need_words(round_trip, zeroshot, server, write):
    files = {"g.tsv": "text\tlabel\n" + rows("{}\t{}", TEXTS, [1, 0, 1, 0])}
    write("g.tsv", files["g.tsv"])
    assert "--labels 0=negative" in zeroshot("classification", "--gold", "g.tsv", "--write", "z.txt").err
    server.answer = lambda prompt: "kind, warm" if "bon" in prompt else "Harsh"
    extra = ["--labels", "0=harsh", "--labels", "1=kind, warm"]
    assert round_trip("classification", files, [], "z.txt", "accuracy", extra)[1] == 100
    assert "harsh; kind, warm" in server.prompts[0]


SOURCES = ["Good morning", "", "It rains {text}", "Thanks"]
TARGETS = ["Habari za asubuhi", "", '"Mvua", inanyesha', "Asante sana"]
TRANSLATED = {
    "lines": ({"g.txt": rows("{}", TARGETS), "s.txt": rows("{}", SOURCES)}, ["--source", "s.txt"]),
    "table": (
        {
            "g.jsonl": rows(
                '{{"id": "s{at}", "source": "{}", "reference": {}}}', SOURCES, map(json.dumps, TARGETS)
            )
        },
        [],
    ),
    "kaldi": (
        {"g.txt": rows("u_{at} {}", TARGETS), "s.txt": rows("u_{at} {}", SOURCES)},
        ["--source", "s.txt", "--input-format", "kaldi"],
    ),
}


@pytest.mark.parametrize("out", ["z.txt", "z.tsv", "z.csv"])
@pytest.mark.parametrize("case", TRANSLATED)
def test_translation(round_trip, server, case, out):
    answers = ["Habari za\n\nasubuhi\n", '<think>hm</think> "Mvua", inanyesha', "Asante\tsana"]
    server.answer = lookup(dict(zip(filter(None, SOURCES), answers, strict=True)))
    made, chrf = round_trip("translation", *TRANSLATED[case], out, "chrf", ["--into", "Swahili"])
    assert chrf == 100
    assert made["counts"]["blank_input"] == 1
    assert any(prompt.endswith("into Swahili:\n\nIt rains {text}") for prompt in server.prompts)


WORDS = [["Awa", "Diop", "dem", "Thiès"], ["#", "waaw"]]
TAGS = [["N", "N", "V", "N"], ["SYM", "X"]]


def blocks(form, tags):
    return "\n".join(
        "".join(
            form.format(word, tag, n=n) + "\n" for n, (word, tag) in enumerate(zip(*both, strict=True), 1)
        )
        for both in zip(WORDS, tags, strict=True)
    )


def records(**columns):
    return "".join(
        json.dumps(dict(zip(columns, row, strict=True))) + "\n" for row in zip(*columns.values(), strict=True)
    )


TAGGED = {
    "conll": ({"g.conll": blocks("{} {}", TAGS)}, []),
    "column 3": ({"g.conll": blocks("{} x {} y", TAGS)}, ["--column", 3, "--input-format", "conll"]),
    "conllu": ({"g.conllu": blocks("{n}\t{}\t_\t{}\t_\t_\t0\t_\t_\t_", TAGS)}, []),
    "xpos": ({"g.conllu": blocks("{n}\t{}\t_\tU\t{}\t_\t0\t_\t_\t_", TAGS)}, ["--column", "xpos"]),
    "word-tag": ({"g.txt": "Awa/N Diop/N dem/V Thiès/N\n#/SYM waaw/X\n"}, ["--input-format", "word-tag"]),
    "records": ({"g.jsonl": records(id=["a", "b"], tokens=WORDS, pos=TAGS)}, ["--column", "pos"]),
    "tags": (
        {"g.txt": "N N V N\nSYM X\n", "s.txt": "Awa Diop dem Thiès\n# waaw\n"},
        ["--source", "s.txt", "--input-format", "tags"],
    ),
}


@pytest.mark.parametrize("out", ["z.txt", "z.conllu", "z.csv", "z.jsonl"])
@pytest.mark.parametrize("case", TAGGED)
def test_tagging(round_trip, server, case, out):
    server.answer = lookup({"Awa": "Awa N\ndem V\nThiès N", "waaw": "Sorry."})
    made, accuracy = round_trip("tagging", *TAGGED[case], out, "accuracy")
    assert accuracy == 50
    assert (made["counts"]["unparsed"], made["counts"]["untagged_words"]) == (1, 1)


SPANS = [[{"start": 0, "end": 8, "label": "PER"}, {"start": 13, "end": 18, "label": "LOC"}], []]
MARKED = {
    "iob2": ({"g.conll": blocks("{} {}", [["B-PER", "I-PER", "O", "B-LOC"], "OO"])}, []),
    "iob1": ({"g.conll": blocks("{} {}", [["I-PER", "I-PER", "O", "I-LOC"], "OO"])}, []),
    "bioes": ({"g.conll": blocks("{} {}", [["B-PER", "E-PER", "O", "S-LOC"], "OO"])}, []),
    "brackets": ({"g.txt": "[PER Awa Diop] dem [LOC Thiès]\n# waaw\n"}, ["--input-format", "brackets"]),
    "characters": ({"g.jsonl": records(text=[" ".join(words) for words in WORDS], spans=SPANS)}, []),
}


@pytest.mark.parametrize("out", ["z.conll", "z.tsv", "z.jsonl"])
@pytest.mark.parametrize("case", MARKED)
def test_entities(round_trip, server, case, out):
    server.answer = lookup({"Awa": "PER: Awa Diop\nLOC: Dakar", "waaw": "none"})
    made, f1 = round_trip("entities", *MARKED[case], out, "f1", scoring=["--ill-formed", "drop"])
    assert f1 == pytest.approx(200 / 3)
    assert (made["counts"]["unparsed"], made["counts"]["unplaced_entities"]) == (0, 1)


def test_a_perfect_tagger_scores_100_on_real_data(shared, round_trip, server):
    text = "\n\n".join((shared / "tagging/ud-wolof-wtb/test.conllu").read_text("utf-8").split("\n\n")[:80])
    Path("g.conllu").write_text(text + "\n", "utf-8")
    gold = Reader().sentences(Path("g.conllu"), "gold")
    answers = {
        "\n".join(words): rows("{} {}", words, tags)
        for words, tags in zip(gold.words, gold.values, strict=True)
    }
    server.answer = lambda prompt: answers[prompt.rpartition("\n\n")[2]]
    assert round_trip("tagging", {"g.conllu": text + "\n"}, [], "z.conllu", "accuracy")[1] == 100


@pytest.mark.parametrize(
    ("task", "one", "other"),
    [
        ("classification", TABLE, "id\ttext\tlabel\n" + rows("t{at}\t{}\t{}", TEXTS, ["neg"] * 3 + ["pos"])),
        ("tagging", blocks("{} {}", TAGS), blocks("{} {}", [["X", "SYM", "V", "V"], ["N", "V"]])),
        ("entities", MARKED["iob2"][0]["g.conll"], blocks("{} {}", ["OOOO", ["B-LOC", "B-PER"]])),
        (
            "translation",
            "source\treference\nyes\tndiyo\nno\thapana\n",
            "source\treference\nyes\tx\nno\ty y y\n",
        ),
    ],
)
def test_the_requests_are_the_same_whatever_the_answers(zeroshot, server, write, task, one, other):
    sent = []
    for gold in (one, other):
        server.requests.clear()
        into = ["--into", "Swahili"] * (task == "translation")
        assert (
            zeroshot(task, "--gold", write("g.txt", gold), "--write", "z.txt", "--fresh", *into).status == 0
        )
        sent.append(sorted(map(json.dumps, server.requests)))
    assert sent[0] == sent[1] != []


@pytest.mark.parametrize(
    ("task", "gold", "source", "more"),
    [
        ("classification", rows("{}", LABELS), rows("{}\t{}", TEXTS, LABELS), ["--input-format", "lines"]),
        ("translation", rows("{}", TARGETS), rows("{}", TARGETS), ["--into", "Swahili"]),
        ("tagging", "N V\n", "Awa/N dem/V\n", ["--input-format", "tags"]),
    ],
)
def test_inputs_that_hold_the_answers_are_refused(zeroshot, server, write, task, gold, source, more):
    result = zeroshot(task, "--gold", write("g", gold), "--source", write("s", source), "--write", "z", *more)
    assert "must not see" in result.err
    assert server.requests == []


def test_an_edited_prompt_is_used_and_recorded_with_the_model(cli, zeroshot, server, write, tmp_path):
    template = cli("zeroshot", "classification", "--show-prompt").out + 'As in {"label": 1}.'
    write("p.txt", template + "\n")
    write("g.tsv", TABLE + "t9\ttrès bon\tpos\n")
    report = zeroshot("classification", "--gold", "g.tsv", "--write", "z.tsv", "--prompt", "p.txt").json
    assert server.prompts[0] == template.replace("{text}", "très bon").replace("{labels}", "neg, pos")
    assert len(server.requests) == 4
    assert server.requests[0]["temperature"] == 0
    record = json.loads((tmp_path / "z.tsv.record.json").read_text("utf-8"))
    del report["details"]["excerpts"]
    assert record == report
    assert record["details"]["prompt"]["template"] == template
    assert record["details"]["model"] == {
        "name": "m",
        "endpoint": server.url,
        "served_by": ["served"],
        "greedy": True,
    }


def test_the_summary_counts_unparsed_answers(zeroshot, server, write):
    from goldline import Report, render

    server.answer = lambda prompt: "pos" if "bon" in prompt else "\x1b[31mno idea"
    report = zeroshot("classification", "--gold", write("g.tsv", TABLE), "--write", "z.tsv").json
    text = render(Report.from_dict(report))
    assert "Not parsed, counted as wrong 2" in " ".join(text.split())
    assert "\x1b" not in text
    del report["details"]["excerpts"]
    assert "no idea" not in render(Report.from_dict(report))


def test_only_its_own_untouched_output_is_replaced(zeroshot, server, write):
    gold, mine = write("g.tsv", TABLE), write("mine.tsv", "precious")
    assert (
        "isn't as goldline zeroshot left it"
        in zeroshot("classification", "--gold", gold, "--write", mine).err
    )
    assert "also an input" in zeroshot("classification", "--gold", gold, "--write", gold).err
    assert (mine.read_text(), server.requests) == ("precious", [])
    assert [zeroshot("classification", "--gold", gold, "--write", "z.tsv").status for _ in "12"] == [0, 0]
    write("z.tsv", "edited")
    assert zeroshot("classification", "--gold", gold, "--write", "z.tsv").status == 2


@pytest.mark.parametrize(
    ("task", "more", "words"),
    [
        ("transcription", [], "no zero-shot task"),
        ("translation", [], "--into Swahili"),
        ("classification", ["--into", "Swahili"], "doesn't apply"),
        ("classification", ["--concurrency", 0], "Give 1 to"),
        ("classification", ["--max-tokens", 0], "Give 1 or more"),
        ("classification", ["--labels", "pos=x,neg=x"], "Two labels"),
        ("classification", ["--prompt", "typo.txt"], "typo.txt, line 2: A prompt for classification has no"),
        ("classification", ["--prompt", "bare.txt"], "never shows the item"),
        ("classification", ["--write", "z.xlsx"], "text file"),
        ("classification", ["--write", "nowhere/z.txt"], "doesn't exist"),
        ("classification", ["-o", "z.txt"], "Two results"),
        ("classification", ["-o", "z.txt.record.json"], "record"),
    ],
)
def test_mistakes_are_refused_before_any_request(zeroshot, server, write, task, more, words):
    write("typo.txt", "{text}\n{label}")
    write("bare.txt", "{labels}")
    result = zeroshot(task, "--gold", write("g.tsv", TABLE), "--write", "z.txt", *more)
    assert (result.status, server.requests) == (2, [])
    assert words in result.err


def test_there_is_no_default_model_or_endpoint(cli, write):
    result = cli("zeroshot", "classification", "--gold", write("g.tsv", TABLE), "--write", "z.txt")
    assert (result.status, "needs --model" in result.err) == (2, True)


def test_labels_without_texts(zeroshot, write):
    assert "--source" in zeroshot("classification", "--gold", write("g", "a\nb\n"), "--write", "z.txt").err
