"""A format that is added to the list with one line works in every command."""

import sys
from pathlib import Path

import pytest

from goldline.formats import registry
from goldline.formats.registry import TABLE, TEXTS, Entry
from tests.formats.toy_formats import MAGIC, pack, unpack
from tests.models.chat.server import cache, server, servers, zeroshot

__all__ = ["cache", "server", "servers", "zeroshot"]

NEW_FORMATS = [
    Entry("cards", "tests.formats.toy_formats:Cards", TEXTS, (".cards",)),
    Entry("arrows", "tests.formats.toy_formats:Arrows", ("labels",), (".arrows",)),
    Entry("packed", "tests.formats.toy_formats:Packed", TABLE, (".packed",), (MAGIC,)),
]
JSON = ("--format", "json")
ANIMALS = ["heron", "otter", "badger", "lynx", "marten", "stoat", "curlew", "beaver"]
#: Eight sentences of five words each, half of which are labelled 'wet'.
TEXTS_BY_ID = {f"c{at}": f"the {name} meets another {name}" for at, name in enumerate(ANIMALS)}
SENTENCES = list(TEXTS_BY_ID.values())
LABELS = ["wet", "dry"] * 4
HEADER = ["id", "text", "label"]
ROWS = [[key, text, label] for (key, text), label in zip(TEXTS_BY_ID.items(), LABELS, strict=True)]


def cards(texts):
    return "".join(f"@card {key}\n{text}\n" for key, text in texts.items())


def arrows(labels, texts=SENTENCES):
    return "".join(f"{text} => {label}\n" for text, label in zip(texts, labels, strict=True))


#: For each format: a task, a file's name and content, and its items as the file holds them.
FILES = {
    "cards": (
        "transcription",
        "data.cards",
        cards(TEXTS_BY_ID),
        lambda data: data.decode().split("@card ")[1:],
    ),
    "arrows": ("classification", "data.arrows", arrows(LABELS), lambda data: data.decode().splitlines()),
    "packed": ("classification", "data.packed", pack([HEADER, *ROWS]), lambda data: unpack(data)[1:]),
}


@pytest.fixture(autouse=True)
def _listed(monkeypatch):
    monkeypatch.setattr(registry, "FORMATS", [*NEW_FORMATS, *registry.FORMATS])


def value(report, metric):
    return next(row for row in report["systems"] if row["name"] == "s")["scores"][metric]["value"]


@pytest.mark.parametrize(
    ("suffix", "options"), [(".cards", ()), (".txt", ()), (".csv", ("--input-format", "cards"))]
)
def test_texts_are_scored_by_suffix_content_or_option(cli, write, suffix, options):
    gold = write(f"gold{suffix}", cards(TEXTS_BY_ID))
    output = dict(reversed(TEXTS_BY_ID.items())) | {"c0": "a heron meets another crane"}
    system = write(f"s{suffix}", cards(output))
    report = cli("score", "transcription", "--gold", gold, system, *options, *JSON).json
    assert value(report, "wer") == pytest.approx(100 * 2 / 40)


def test_labels_are_scored_across_formats(cli, write):
    gold, system = (
        write("gold.packed", FILES["packed"][2]),
        write("s.arrows", arrows(["wet"] * 2 + LABELS[2:])),
    )
    report = cli("score", "classification", "--gold", gold, system, "-m", "accuracy", *JSON).json
    assert value(report, "accuracy") == pytest.approx(100 * 7 / 8)


def test_a_table_format_holds_texts_and_tokens_too(cli, write):
    texts = write("s.packed", pack([["id", "text"], *TEXTS_BY_ID.items()]))
    gold = write("gold.cards", cards(TEXTS_BY_ID))
    assert value(cli("score", "transcription", "--gold", gold, texts, *JSON).json, "wer") == 0
    tokens = [["sentence", "word", "tag"], ["1", "otters", "N"], ["1", "swim", "V"], ["2", "yes", "X"]]
    gold, system = write("tags.packed", pack(tokens)), write("s.txt", "otters/N swim/N\nyes/X\n")
    report = cli("score", "tagging", "--gold", gold, system, *JSON).json
    assert value(report, "accuracy") == pytest.approx(100 * 2 / 3)


def test_the_option_names_only_formats_that_hold_what_is_wanted(cli, write):
    gold = write("gold.txt", "a\nb\n")
    message = cli("score", "classification", "--gold", gold, gold, "--input-format", "cards").err
    assert "no input format for labels 'cards'" in message
    assert "arrows" in message


@pytest.mark.parametrize("with_task", [False, True])
@pytest.mark.parametrize("name", FILES)
def test_split_copies_whole_items(cli, write, name, with_task):
    task, file, content, items = FILES[name]
    path = write(file, content)
    options = ("--task", task) if with_task else ()
    report = cli("split", path, "-d", "parts", "--ratios", "75,25", *options, *JSON).json
    train, test = (items(Path("parts", part + path.suffix).read_bytes()) for part in ("train", "test"))
    assert (len(train), len(test)) == (6, 2)
    assert sorted(train + test) == sorted(items(path.read_bytes()))
    assert report["details"]["format"] == [name]
    if task == "classification":
        assert report["details"]["labels"]["parts"] == {"wet": [3, 1], "dry": [3, 1]}


@pytest.mark.parametrize(
    ("name", "answer", "blanked"),
    [
        ("cards", "", [f"{key}\n\n" for key in TEXTS_BY_ID]),
        ("arrows", "wet", [f"{text} => " for text in SENTENCES]),
        ("packed", "wet", [[key, text, ""] for key, text in TEXTS_BY_ID.items()]),
    ],
)
def test_crossval_hides_the_answers(cli, write, tmp_path, name, answer, blanked):
    task, file, content, items = FILES[name]
    # The system keeps a copy of its test file, and gives one answer to each of the fold's four items.
    keep = f"tempfile.mkstemp('.seen', dir={str(tmp_path)!r})[1]"
    write(
        "model.py",
        f"import shutil, sys, tempfile\nshutil.copy(sys.argv[1], {keep})\nprint('{answer}\\n' * 4, end='')",
    )
    command = f"s={sys.executable} model.py {{test}}"
    report = cli("crossval", task, write(file, content), "--folds", 2, "--run", command, *JSON).json
    seen = [item for path in tmp_path.glob("*.seen") for item in items(path.read_bytes())]
    assert sorted(seen) == sorted(blanked)
    assert value(report, "wer" if name == "cards" else "accuracy") == (100 if name == "cards" else 50)


@pytest.mark.parametrize("name", FILES)
def test_leaks_searches_it_as_test_set_and_as_corpus(cli, write, name):
    _, file, content, _ = FILES[name]
    own = write(file, content)
    plain = write("plain.txt", f"{SENTENCES[2]}\nnothing that any file has ever said\n")
    for test, corpus, items, leaked in ((own, plain, 8, 1), (plain, own, 2, 1)):
        report = cli("leaks", "--test", test, corpus, *JSON).json
        assert (report["items"], len(report["details"]["hits"])) == (items, leaked)


def test_leaks_removes_all_the_lines_of_an_item(cli, write):
    test, corpus = write("test.cards", cards(TEXTS_BY_ID)), write("plain.txt", f"{SENTENCES[2]}\n")
    assert cli("leaks", "--test", test, corpus, "--write-test", "clean.cards").status == 0
    kept = {key: text for key, text in TEXTS_BY_ID.items() if key != "c2"}
    assert Path("clean.cards").read_text() == cards(kept)


def test_agree_reads_a_file_for_each_annotator(cli, write):
    first, second = (
        write("a.packed", FILES["packed"][2]),
        write("b.arrows", arrows(["dry", "wet", *LABELS[2:]])),
    )
    # They agree on 6 of 8, and each uses both labels equally: kappa is (0.75 - 0.5) / (1 - 0.5).
    assert cli("agree", first, second, *JSON).json["scores"]["cohen"]["value"] == pytest.approx(0.5)
    texts = [write(f"{name}.cards", cards(TEXTS_BY_ID)) for name in "ab"]
    assert cli("agree", *texts, "--task", "transcription", *JSON).json["items"] == 8


def test_rate_create_pairs_outputs_by_id(cli, write):
    source = write("source.cards", cards(TEXTS_BY_ID))
    options = ("--protocol", "da", "--judges", 1, "--source", source)
    system = write("s.cards", cards(dict(reversed(TEXTS_BY_ID.items()))))
    assert cli("rate", "create", "whole", *options, system, *JSON).json["items"] == 8
    short = write("short.cards", cards({key: text for key, text in TEXTS_BY_ID.items() if key != "c3"}))
    assert "'c3'" in cli("rate", "create", "lacking", *options, short).err


def test_zeroshot_writes_it(zeroshot, write, server):
    server.answer = lambda prompt: "wet" if "otter" in prompt else "dry"
    gold = write("gold.arrows", arrows(LABELS))
    assert zeroshot("classification", "--gold", gold, "--write", "out.arrows").status == 0
    assert Path("out.arrows").read_text() == arrows(["dry", "wet", *["dry"] * 6])

    server.answer = lambda prompt: "ja"
    source = write("source.cards", cards({key: f"yes {key}" for key in TEXTS_BY_ID}))
    gold = write("gold.cards", cards(TEXTS_BY_ID))
    options = ("--gold", gold, "--source", source, "--into", "German", "--write", "out.txt")
    assert zeroshot("translation", *options).status == 0
    assert Path("out.txt").read_text() == cards(dict.fromkeys(TEXTS_BY_ID, "ja"))
