"""A task is one folder and one line: the toy task in ``estimation`` works in every command and format."""

import ast
import json
import os
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest

import goldline
from benchmarks.workloads import chat_server
from goldline.tasks import TASKS, get_task
from tests.conftest import Result

ROOT = Path(__file__).parents[2]
PACKAGE = Path(goldline.__file__).parent
REGISTER = "from goldline.tasks import TASKS\nTASKS['estimation'] = 'tests.tasks.estimation'\n"
FORMATS = ("text", "json", "markdown", "latex", "csv", "html")
#: Question n has the answer 10n. Of 40 answers, 'near' is one too high for 10, and 'far' five too low for 30.
GOLD = [10 * n for n in range(1, 41)]
OUTPUTS = {"near": [1] * 10 + [0] * 30, "far": [-5] * 30 + [0] * 10}
SCORE = ("score", "estimation", "--gold", "test.tsv", "--train", "train.tsv", "near.txt", "far.txt")


def question(number):
    return f"How many zebrafinches nest in orchard number {number}?"


@pytest.fixture
def python(write, tmp_path):
    """python(code, *arguments) runs in a process of its own, so that the toy task reaches no other test."""
    head = "source\treference\n"
    write("test.tsv", head + "".join(f"{question(answer)}\t{answer}\n" for answer in GOLD))
    write(
        "train.tsv", f"{head}{question(10)}\t10\nWhat does the old ferry cost?\t200\nName a big sum.\t900\n"
    )
    for name, errors in OUTPUTS.items():
        write(
            f"{name}.txt", "".join(f"{answer + error}\n" for answer, error in zip(GOLD, errors, strict=True))
        )
    paths = os.pathsep.join([str(PACKAGE.parent), str(ROOT)])

    def call(code, *arguments):
        done = subprocess.run(
            [sys.executable, "-c", REGISTER + code, *arguments],
            cwd=tmp_path,
            env={**os.environ, "PYTHONPATH": paths, "XDG_CACHE_HOME": str(tmp_path / "cache")},
            capture_output=True,
            encoding="utf-8",
        )
        return Result(done.returncode, done.stdout, done.stderr)

    return call


@pytest.fixture
def toy(python):
    return lambda *arguments: python("from goldline.cli.main import main\nmain()", *arguments)


def values(report):
    return {system["name"]: system["scores"]["close"]["value"] for system in report["systems"]}


def test_score_has_baselines_tests_verdicts_and_the_leak_check(toy):
    report = toy(*SCORE, "--errors", "--best-of-systems", "--format", "json").json
    assert values(report) == {"near": 75, "far": 25, "median": 2.5, "best-of-systems": 75}
    assert [(pair["difference"], pair["significant"]) for pair in report["comparisons"]] == [(50, True)]
    assert report["systems"][0]["verdict"]["code"] == "between"
    assert "train-overlap" in {warning["code"] for warning in report["warnings"]}
    jsonschema.validate(report, json.loads((PACKAGE / "report.schema.json").read_text("utf-8")))


def test_its_option_reaches_the_command_line_and_python(toy, python):
    assert toy(*SCORE, "--tolerance", "1", "-b").out.split() == ["100.0", "25.0"]
    assert "--tolerance X" in toy("score", "--help").out
    call = (
        "goldline.score('estimation', ['1', '2'], {'a': ['2', '9']}, tolerance=1).systems[0].scores['close']"
    )
    done = python(f"import goldline\nprint({call}.value, 'How far off' in goldline.score.__doc__)")
    assert done.out.split() == ["50.0", "True"], done.err


def test_options_stay_with_their_tasks(toy):
    assert "--smooth doesn't apply to estimation" in toy(*SCORE, "--smooth", "none").err
    assert "--source doesn't apply to estimation" in toy(*SCORE, "--source", "near.txt").err
    other = toy("score", "translation", "--gold", "near.txt", "far.txt", "--tolerance", "1")
    assert "--tolerance doesn't apply to translation" in other.err
    assert "'median' is the name of a built-in row" in toy(*SCORE, "median=near.txt").err


def test_every_output_format_draws_it_without_knowing_it(toy, cli):
    assert toy(*SCORE, "--errors", "-o", "report.json").status == 0
    assert toy(*SCORE, "-o", "report.html", "--plot", "scale.svg").status == 0
    for format in FORMATS:  # In this process the task isn't registered.
        whole = cli("render", "report.json", "--format", format)
        assert (whole.status, "near" in whole.out) == (0, True), whole.err
        assert format == "csv" or "too high" in whole.out
        assert format in ("csv", "latex") or "zebrafinches" in whole.out
        redacted = cli("render", "report.json", "--format", format, "--no-test-text")
        assert (redacted.status, "zebrafinches" in redacted.out) == (0, False)


def test_split_and_leaks(toy):
    report = toy("split", "test.tsv", "--task", "estimation", "-d", "parts", "--format", "json").json
    assert (report["task"], [part["items"] for part in report["details"]["parts"]]) == (
        "estimation",
        [32, 4, 4],
    )
    assert (
        toy(
            "leaks",
            "--test",
            "test.tsv",
            "train.tsv",
            "--text-column",
            "source",
            "--threshold",
            "1",
            "-o",
            "leaks.json",
        ).status
        == 0
    )
    scored = toy(
        "score", "estimation", "--gold", "test.tsv", "near.txt", "--leaks", "leaks.json", "--format", "json"
    )
    assert [part["items"] for part in scored.json["details"]["leaks"]["parts"]] == [39, 1]


def test_crossval_with_a_command(toy, write):
    # It reads the answer out of the question, and adds 1.
    script = (
        "import re, sys\nfor n in re.findall(r'number (\\d+)', open(sys.argv[1]).read()): print(int(n) + 1)"
    )
    write("model.py", script)
    run = (
        "crossval",
        "estimation",
        "test.tsv",
        "--folds",
        "4",
        "--run",
        f"reader={sys.executable} model.py {{test}}",
    )
    strict, lenient = (values(toy(*run, "--tolerance", most, "--format", "json").json) for most in "01")
    assert (strict["reader"], lenient["reader"], "median" in strict) == (0, 100, True)


def test_a_suite_and_a_pipeline(toy, write):
    score = '[score]\ntask = "estimation"\ngold = "test.tsv"\n'
    sets = "[sets.strict]\n[sets.lenient]\ntolerance = 5\n"
    write("suite.toml", f'{score}{sets}[systems]\nnear = "near.txt"\nfar = "far.txt"\n')
    assert values(toy("run", "suite.toml", "--format", "json").json) == {"near": 87.5, "far": 62.5}
    variants = '[stages.guess.variants]\nnear = { file = "near.txt" }\nfar = { file = "far.txt" }\n'
    write("pipeline.toml", f"{score}tolerance = 1\n{variants}")
    assert values(toy("run", "pipeline.toml", "--format", "json").json) == {"near": 100, "far": 25}


def test_agree_and_zeroshot(toy, tmp_path):
    assert (
        toy("agree", "near.txt", "far.txt", "--task", "estimation", "--format", "json").json["scores"][
            "close"
        ]["value"]
        == 25
    )
    with chat_server() as url:
        done = toy(
            "zeroshot",
            "estimation",
            "--gold",
            "test.tsv",
            "--endpoint",
            url,
            "--model",
            "m",
            "--write",
            "z.txt",
        )
    assert done.status == 0, done.err
    assert values(toy("score", "estimation", "--gold", "test.tsv", "z.txt", "--format", "json").json) == {
        "z": 0
    }


def test_tasks_hold_no_state_and_agree_on_shared_options():
    declared = {}
    for name in TASKS:
        task = get_task(name)
        assert (task.name, vars(task)) == (name, {})
        for key, option in task.settings.options().items():
            assert declared.setdefault(key, (option.type, option.default)) == (option.type, option.default)


def deciding_strings(tree):
    """The strings that are compared, matched or used as keys, and collections of several strings."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Compare):
            sides = [node.left, *node.comparators]
            if any("task" in ast.unparse(side).lower() for side in sides):
                yield from (part for side in sides for part in ast.walk(side))
        elif isinstance(node, ast.MatchValue):
            yield node.value
        elif isinstance(node, ast.Dict | ast.Tuple | ast.List | ast.Set):
            parts = node.keys if isinstance(node, ast.Dict) else node.elts
            named = [part for part in parts if isinstance(part, ast.Constant) and part.value in TASKS]
            yield from named if len(named) > 1 else ()


def test_no_code_outside_the_tasks_branches_on_a_name():
    # Column headers such as 'translation' only happen to be names of tasks.
    exempt = (PACKAGE / "tasks", PACKAGE / "formats" / "columns.py")
    found = {
        f"{path.relative_to(PACKAGE)}:{node.lineno}"
        for path in PACKAGE.rglob("*.py")
        if not any(path.is_relative_to(other) for other in exempt)
        for node in deciding_strings(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.Constant) and node.value in TASKS
    }
    assert sorted(found) == []
