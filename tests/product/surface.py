"""The public surface as lines of text. ``python -m tests.product.surface`` adds new ones to the snapshot."""

import contextlib
import dataclasses
import inspect
import io
import json
import os
import re
import shlex
import shutil
import tempfile
from pathlib import Path
from unittest import mock

import click

import goldline
from goldline.cli import demo as demos
from goldline.cli import main
from tests.models.chat.server import Server

SNAPSHOT = Path(__file__).with_name("surface.txt")
SUITE = """
sets = ["large", "small"]
score = { task = "translation", gold = "reference.txt" }
systems = { a = "{set}.txt", b = "truncated.txt" }
"""
#: Run in a demo's folder after its own command, so that every kind of report is seen.
PILOT = Path(__file__).resolve().parents[1] / "reporting" / "saved" / "score-translation.json"
MORE_COMMANDS = {
    "translation": [
        "score translation --gold reference.txt --train reference.txt --slice documents.txt large.txt "
        "small.txt --errors --per-item --require 'large>small' --resamples 99",
        f"plan {shlex.quote(str(PILOT))} --difference 2",
        "plan --accuracy 80 --agreement 90 --difference 2",
        "leaks --test reference.txt reference.txt",
        "audit reference.txt",
        "run suite.toml",
        "rate create campaign --source source.txt large.txt small.txt --protocol da --judges 2",
        "rate status campaign",
        "zeroshot translation --gold reference.txt --source source.txt --into English --endpoint {url} "
        "--model served --write zero.txt",
    ],
    "tagging": ["ledger init", "split train.txt -d parts", "ledger show", "crossval tagging train.txt"],
    "agreement": ["ratings ratings.csv"],
}


def python_lines():
    for module in (goldline, goldline.metrics):
        for name in module.__all__:
            thing, path = getattr(module, name), f"python {module.__name__}.{name}"
            yield path
            if callable(thing):
                yield from _parameters(path, thing)
    for owner in (goldline.Report, goldline.Metric):
        for name, member in inspect.getmembers(owner):
            if not name.startswith("_"):
                yield f"python goldline.{owner.__name__}.{name}"
                if callable(member):
                    yield from _parameters(f"python goldline.{owner.__name__}.{name}", member)


def _parameters(path, function):
    for at, parameter in enumerate(inspect.signature(function).parameters.values()):
        place = "" if parameter.kind is parameter.KEYWORD_ONLY else f"{at}: "
        is_empty = parameter.default is parameter.empty
        default = " required" if is_empty else f" = {parameter.default!r}"
        if not (dataclasses.is_dataclass(function) and parameter.name == "goldline"):  # The version.
            yield f"{path} ({place}{parameter.name}{default})"


def command_lines(command=main.goldline, path="cli goldline"):
    yield path
    for parameter in command.params:
        names = parameter.opts if isinstance(parameter, click.Option) else [parameter.name.upper()]
        traits = {
            "flag": getattr(parameter, "is_flag", False),
            "repeats": parameter.multiple or parameter.nargs == -1,
            "required": parameter.required,
            f"= {parameter.default}": type(parameter.default) in (int, float, str),
            **dict.fromkeys((f"takes {choice}" for choice in getattr(parameter.type, "choices", ())), True),
        }
        for name in names:
            yield f"{path} ({name})"
            yield from (f"{path} ({name} {trait})" for trait, holds in traits.items() if holds)
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from command_lines(command.get_command(context, name), f"{path} {name}")


def route_lines():
    from goldline.human.campaigns.site import make_app

    for rule in make_app(mock.Mock(), mock.MagicMock()).url_map.iter_rules():
        yield from (f"route {method} {rule.rule}" for method in rule.methods & {"GET", "POST"})


def json_lines():
    server = Server()
    with contextlib.closing(server), tempfile.TemporaryDirectory() as scratch:
        for demo in demos.demo_names():
            folder = shutil.copytree(demos.DEMOS / demo, Path(scratch, demo))
            (folder / "suite.toml").write_text(SUITE)
            more = [shlex.split(line.format(url=server.url)) for line in MORE_COMMANDS.get(demo, ())]
            with contextlib.chdir(folder), mock.patch.dict(os.environ, XDG_CACHE_HOME=scratch):
                for arguments in (demos.demo_arguments(demo), *more):
                    report = _report(arguments)
                    names = {row["name"] for row in report["systems"]} | set(report["metrics"])
                    yield from (f"json {report['kind']} metric {name}" for name in report["metrics"])
                    yield from (f"json {report['kind']} score {name}" for name in report["scores"])
                    for path in _paths(report, "", names | set(report["scores"])):
                        own = re.search(r"\.(details|counts|judges)\W", path)
                        yield f"json {report['kind'] if own else 'all'} {path}"


def _report(arguments):
    with contextlib.redirect_stderr(io.StringIO()) as said:
        assert main.run([*arguments, "-o", "report.json"]) == 0, f"{arguments}: {said.getvalue()}"
    return json.loads(Path("report.json").read_text(encoding="utf-8"))


def _paths(value, path, names):
    """Keys that are data, such as systems' names, become '*'. A report inside a report is left closed."""
    if isinstance(value, list):
        for entry in value:
            yield from _paths(entry, f"{path}[]", names)
    elif isinstance(value, dict) and not (path and "format" in value and "kind" in value):
        for key, entry in value.items():
            inner = f"{path}.{key if re.fullmatch('[a-z_]+', key) and key not in names else '*'}"
            yield inner
            yield from _paths(entry, inner, names)


def current():
    return {*python_lines(), *command_lines(), *route_lines(), *json_lines()}


def stored():
    return set(SNAPSHOT.read_text(encoding="utf-8").splitlines())


if __name__ == "__main__":
    SNAPSHOT.write_text("".join(f"{line}\n" for line in sorted(stored() | current())), encoding="utf-8")
