"""No output of any command replaces an input or another output, however either was named."""

import os
import sys
from pathlib import Path

import pytest

import goldline
from tests.faults.commands import CASES


def contents():
    return {
        path: path.read_bytes() for path in Path().rglob("*") if path.is_file() and "cache" not in path.parts
    }


def refused(cli, arguments, phrase):
    before = contents()
    result = cli(*arguments)
    assert (result.status, result.out) == (2, ""), (arguments, result.err)
    assert phrase in result.err
    assert contents() == before


@pytest.mark.parametrize("link", [None, os.symlink, os.link], ids=["path", "symbolic link", "hard link"])
@pytest.mark.parametrize(
    "case", [case for case in CASES if "init" not in case.name], ids=lambda case: case.name
)
def test_the_report_never_replaces_an_input(case, link, prepare, cli):
    arguments = prepare(case)
    as_json = [] if case.name == "rate export" else ["--format", "json"]
    ledger = [".goldline/ledger.jsonl"] if case.name.startswith("ledger") else []
    for number, name in enumerate((*filter(os.path.isfile, arguments), *case.hidden, *ledger)):
        if link is not None:
            link(Path(name).absolute(), name := f"link-{number}")
        refused(cli, [*arguments, *as_json, "-o", name], "also an input")


@pytest.mark.parametrize("corpus", ["corpus", "corpus/*.txt", "**/train.txt", "linked"])
@pytest.mark.parametrize("option", ["-o", "--state"])
def test_a_file_of_a_corpus_is_an_input(corpus, option, write, cli):
    write("test.txt", "the cat sat on the mat today\n")
    write("corpus/train.txt", "a dog lay on the rug\n")
    Path("linked").symlink_to("corpus")
    refused(cli, ["leaks", "--test", "test.txt", corpus, option, "corpus/train.txt"], "also an input")


@pytest.mark.parametrize(
    "line",
    [
        "leaks --test a.txt b.txt --write-test out/c.csv -o out/c.csv",
        "leaks --test a.txt b.txt --write-test out/c.txt --state out/c.txt",
        "leaks --test a.txt b.txt --write-train out -o out/b.txt",
        "leaks --test a.txt b.txt --write-test out/c.txt --parallel b.txt -o out/b.txt",
        "split a.txt -d out -o out/manifest.json",
        "split a.txt -d out -o linked/train.txt",
        "perplexity --test a.txt --train b.txt --export-logprobs out -o out/2-gram.jsonl --format json",
        "perplexity --test a.txt --train b.txt --save-arpa out/lm.txt -o linked/lm.txt",
        "score translation --gold a.txt b.txt --export-items out/r.csv -o out/../out/r.csv",
        "agree a.txt b.txt --majority out/r.csv -o out/r.csv",
        "rate create out --source a.txt --protocol da --judges 2 b.txt -o out/campaign.sqlite --format json",
    ],
)
def test_two_outputs_never_share_a_file(line, write, cli):
    for name in "ab":
        write(f"{name}.txt", "".join(f"line {number} of the file {name}\n" for number in range(30)))
    Path("out").mkdir()
    Path("linked").symlink_to("out")
    refused(cli, line.split(), "Two results")


@pytest.mark.parametrize(
    "line",
    [
        "score translation --gold a.txt s=b*.txt -o b.txt",
        "score translation --gold a.txt a.txt --groups b.txt:1 -o b.txt",
        "score translation --gold a.txt b.txt --rules rules.toml -o rules.toml --format json",
        "crossval translation a.txt --source b.txt --run=s=./rules.toml -o rules.toml --format json",
    ],
)
def test_a_file_named_inside_an_argument_is_an_input(line, write, cli):
    for name in "ab":
        write(f"{name}.txt", "".join(f"{name}{number}\n" for number in range(30)))
    write("rules.toml", "")
    refused(cli, line.split(), "also an input")


def test_a_folder_of_a_fold_command_is_an_input_unless_the_command_writes_to_it(write, cli):
    for name in "ab":
        write(f"{name}.txt", "".join(f"{name}{number}\n" for number in range(30)))
    write("data/words.txt", "kept\n")
    write("logs/runs.txt", "")
    write(
        "s.py",
        "import sys\nprint('ran', file=open('logs/runs.txt', 'a'))\nsys.stdout.writelines(open(sys.argv[1]))",
    )
    run = f"--run=s={Path(sys.executable).as_posix()} s.py {{test}} data logs"
    command = ["crossval", "translation", "a.txt", "--source", "b.txt", "--folds", "2", run, "-o"]
    for _ in range(2):  # The second time, the folds come from the cache.
        result = cli(*command, "data/words.txt")
        assert result.status == 2 and "also an input" in result.err
        assert cli(*command, "logs/report.json").status == 0
    assert Path("data/words.txt").read_text() == "kept\n"


def test_files_behind_the_standard_streams_count(write, start):
    gold, output = write("gold.txt", "a b\n"), write("output.txt", "a c\n")
    score = ["score", "transcription", "--gold", "gold.txt"]
    with output.open("rb") as stream:
        assert b"also an input" in start([*score, "-", "-o", "output.txt"], stdin=stream).communicate()[1]
    with gold.with_name("items.csv").open("wb") as stream:
        child = start([*score, "output.txt", "--export-items", "items.csv"], stdout=stream)
        assert b"Standard output goes to this file" in child.communicate()[1]
    assert output.read_text() == "a c\n"


def test_python_functions_refuse_too(write):
    test, train = write("test.txt", "one two three\n"), write("corpus/train.txt", "four five six\n")
    with pytest.raises(goldline.InputError, match="also an input"):
        goldline.leaks(test, train.parent, state=train)
    with pytest.raises(goldline.InputError, match="also an input"):
        goldline.perplexity(test, train=train, save_arpa=train)
    with pytest.raises(goldline.InputError, match="also an input"):
        goldline.render(goldline.leaks(test, train), "json", output=train)
    assert train.read_text() == "four five six\n"


def test_an_earlier_report_may_be_replaced(write, cli):
    write("a.txt", "one two three\n")
    for _ in range(2):
        assert cli("audit", "a.txt", "-o", "report.json").status == 0


def test_the_ledger_s_report_never_replaces_a_sealed_file(write, cli):
    write("test.csv", "id,label\n1,a\n2,b\n")
    assert cli("ledger", "init").status == cli("ledger", "seal", "test.csv").status == 0
    refused(cli, ["ledger", "show", "-o", "test.csv"], "also an input")
