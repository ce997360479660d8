"""The ledger: what counts as a use, what counts as the same test set, and what it survives."""

import gzip
import json
import shutil
import subprocess
import sys
import unicodedata
from pathlib import Path

import pytest

import goldline
from goldline.datasets import ledger
from goldline.formats.reader import Reader
from tests.datasets.splits.samples import LABELS, N, conllu, label, text, whole, words

BOOK = Path(".goldline/ledger.jsonl")
ROWS = [(f"r{at}", text(at), label(at)) for at in range(N)]


def saved(rows, separator=",", header=("id", "text", "label")):
    return "".join(separator.join(row) + "\n" for row in [header, *rows])


def output(wrong):
    return [LABELS[LABELS.index(label(at)) - 1] if at == wrong else label(at) for at in range(N)]


def use(*wrong, gold=Path("test.csv"), **options):
    report = goldline.score(
        "classification", gold, {f"s{at}": output(at) for at in wrong}, resamples=0, **options
    )
    return report.details["test_uses"], "test-reused" in [warning.code for warning in report.warnings]


@pytest.fixture
def sealed(cli, write):
    write("test.csv", saved(ROWS))
    assert cli("ledger", "init").status == cli("ledger", "seal", "test.csv").status == 0


def test_without_a_ledger_nothing_is_written(cli, write, tmp_path):
    write("test.csv", saved(ROWS))
    before = set(tmp_path.rglob("*"))
    assert use(1) == use(2) == (None, False)
    ledger.note_sent(Path("test.csv"), "https://models.example/v1", Reader())
    assert cli("ledger", "seal", "test.csv").status == cli("ledger", "show").status == 2
    assert set(tmp_path.rglob("*")) == before


def test_only_new_outputs_count(sealed, cli):
    assert [use(1, 2, 3), use(3, 1), use(4), use(4), use(1, 5)] == [
        (1, False),
        (1, False),
        (2, True),
        (2, False),
        (3, True),
    ]
    (test,) = cli("ledger", "show", "--format", "json").json["details"]["test_sets"]
    assert [entry["new"] for entry in test["evaluations"]] == [["s1", "s2", "s3"], [], ["s4"], [], ["s5"]]
    assert "s1, s2 and s3" in cli("ledger", "show").out


def test_a_new_best_quotes_the_count(sealed):
    use(1), use(2)
    report = goldline.score(
        "classification", Path("test.csv"), {"new": output(3)}, previous_best=60, resamples=200
    )
    assert report.system("new").verdict.code == "new-best"
    assert "used 3 times" in report.system("new").verdict.text
    assert any(warning.code == "test-reused" and "3 times" in warning.message for warning in report.warnings)


def test_an_unsealed_set_and_a_failed_run_leave_no_entry(sealed, write):
    before = BOOK.read_bytes()
    assert use(1, gold=write("dev.csv", saved(ROWS).replace("seen", "met"))) == (None, False)
    with pytest.raises(goldline.InputError):
        goldline.score("classification", Path("test.csv"), {"short": ["a"]})
    assert BOOK.read_bytes() == before


def test_it_is_found_from_below_and_init_never_resets_it(sealed, cli, tmp_path, monkeypatch):
    use(1)
    before = BOOK.read_bytes()
    assert cli("ledger", "init").status == cli("ledger", "seal", "test.csv").status == 0
    assert BOOK.read_bytes() == before
    Path("a/b").mkdir(parents=True)
    monkeypatch.chdir("a/b")
    assert use(2, gold=Path("../../test.csv")) == (2, True)
    assert (tmp_path / BOOK).read_bytes().startswith(before)
    assert str(tmp_path) not in (tmp_path / BOOK).read_text()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("windows.csv", saved(ROWS, ";").replace("\n", "\r\n").encode("utf-8-sig")),
        ("wide.tsv", saved(ROWS, "\t").encode("utf-16")),
        ("packed.csv.gz", gzip.compress(saved(ROWS).encode(), mtime=0)),
        ("decomposed.csv", unicodedata.normalize("NFD", saved(ROWS))),
        ("columns.csv", saved([row[::-1] for row in ROWS], header=("label", "text", "id"))),
        (
            "pandas.csv",
            saved([(str(at), *row) for at, row in enumerate(ROWS)], header=("", "id", "text", "label")),
        ),
        ("records.jsonl", "".join(json.dumps({"id": a, "text": b, "label": c}) + "\n" for a, b, c in ROWS)),
        ("labels.txt", "".join(f"{row[2]}\n" for row in ROWS)),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 20 else "",
)
def test_a_seal_survives_saving_again(sealed, write, name, content):
    use(1)
    assert [use(1, gold=write(name, content)), use(2, gold=Path(name))] == [(1, False), (2, True)]


def test_reordering_changes_neither_the_set_nor_its_outputs(sealed, write):
    use(1)
    report = goldline.score(
        "classification", write("turned.csv", saved(ROWS[::-1])), {"s": output(1)[::-1]}, resamples=0
    )
    assert report.details["test_uses"] == 1


def test_answers_in_memory_are_recognised(sealed, cli, write):
    assert use(1, gold=[row[2] for row in ROWS]) == (1, False)
    tags = [["X" if at % 2 else "Y", f"T{at % 5}"] for at in range(N)]
    write("t.conll", "".join(f"a{at} {first}\nb {second}\n\n" for at, (first, second) in enumerate(tags)))
    cli("ledger", "seal", "t.conll")
    assert goldline.score("tagging", tags, {"same": tags}, resamples=0).details["test_uses"] == 1


def test_sentences_in_another_order_are_the_same_set(cli, write):
    cli("ledger", "init")
    cli("ledger", "seal", write("a.conllu", whole("tree.conllu")))
    turned = write("b.conllu", "".join(map(conllu, reversed(range(N)))))
    tags = [[tag for _, tag in words(0)]] * N
    assert goldline.score("tagging", turned, {"s": tags}, resamples=0).details["test_uses"] == 1


def test_the_same_labels_in_another_order_are_another_set(cli, write):
    cli("ledger", "init")
    cli("ledger", "seal", write("test.txt", "".join(f"{row[2]}\n" for row in ROWS)))
    assert use(1, gold=write("dev.txt", "".join(f"{row[2]}\n" for row in ROWS[::-1]))) == (None, False)


def test_normalizing_makes_no_new_output(cli, write):
    cli("ledger", "init")
    cli("ledger", "seal", gold := write("ref.txt", "One cat, here\nTwo dogs there\n"))
    for normalize in ((), "lower,punct"):
        report = goldline.score(
            "translation", gold, {"s": ["One Cat!", "Dogs"]}, normalize=normalize, resamples=0
        )
        assert report.details["test_uses"] == 1


def test_split_seals_its_test_parts_only(cli, write):
    cli("ledger", "init")
    goldline.split(
        write("raw.tsv", whole("raw.tsv")), Path("out"), ratios="train=70,devtest=10,test=10,test-b=10"
    )
    tests = cli("ledger", "show", "--format", "json").json["details"]["test_sets"]
    assert [test["file"] for test in tests] == ["out/test.tsv", "out/test-b.tsv"]


def test_a_file_sent_away_is_noted_by_host_alone(sealed, cli):
    ledger.note_sent(Path("test.csv"), "https://me:hunter2@models.example/v1?key=abc", Reader())
    assert "Sent to models.example" in cli("ledger", "show").out
    assert "hunter2" not in BOOK.read_text()
    assert use(1) == (1, False)


@pytest.mark.parametrize("kept", [-1, -20])
def test_a_torn_last_line_loses_no_whole_entry(sealed, cli, kept):
    use(1), use(2)
    BOOK.write_bytes(torn := BOOK.read_bytes()[:kept])
    assert use(3) == ((3, True) if kept == -1 else (2, True))
    assert BOOK.read_bytes().startswith(torn)
    assert ("ledger-damaged" in cli("ledger", "show").err) == (kept != -1)


def test_a_newer_entry_is_refused_by_name(sealed, cli):
    BOOK.write_text(BOOK.read_text() + '{"version": 2, "event": "use"}\n')
    result = cli("ledger", "show")
    assert (result.status, "line 3" in result.err, "Upgrade" in result.err) == (2, True, True)


def test_parallel_writers_each_get_a_count_of_their_own(sealed):
    script = (
        "import sys, pathlib; from goldline.datasets.ledger import record_use\n"
        "from goldline.formats.reader import Reader\n"
        "for n in range(15):\n"
        "    made = lambda: {'s': [f'{sys.argv[1]}-{n}']}\n"
        "    print(record_use('score', [pathlib.Path('test.csv')], made, Reader()).count)"
    )
    writers = [
        subprocess.Popen([sys.executable, "-c", script, str(at)], stdout=subprocess.PIPE) for at in range(4)
    ]
    assert sorted(int(count) for writer in writers for count in writer.communicate()[0].split()) == [
        *range(1, 61)
    ]


@pytest.mark.skipif(shutil.which("git") is None, reason="needs git")
def test_two_branches_merge_without_a_conflict(sealed):
    def git(*arguments):
        settings = [
            "-c",
            "user.name=test",
            "-c",
            "user.email=test@example.invalid",
            "-c",
            "commit.gpgsign=false",
        ]
        subprocess.run(["git", *settings, *arguments], check=True, capture_output=True)

    git("init", "-b", "one")
    git("add", ".goldline")
    git("commit", "-m", "seal")
    git("branch", "two")
    for wrong, branch in enumerate(("one", "two")):
        git("switch", branch)
        use(wrong)
        git("commit", "-am", "use")
    git("merge", "--no-edit", "one")
    assert use(5) == (3, True)


def test_a_dev_file_that_equals_the_test_file_is_no_use_of_it(cli, write):
    cli("ledger", "init")
    files = [
        write("x.txt", "".join(f"{text(at)}\n" for at in range(40))),
        write("y.txt", "0\n" * 20 + "1\n" * 20),
    ]
    goldline.split(files, Path("out"))
    assert Path("out/dev.y.txt").read_text() == Path("out/test.y.txt").read_text()
    for part, count in (("dev", None), ("test", 1)):
        report = goldline.score("classification", Path(f"out/{part}.y.txt"), {"s": [0, 0, 0, 1]}, resamples=0)
        assert report.details["test_uses"] == count
