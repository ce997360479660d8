"""Every public name has an example that prints what it shows, and functions document their parameters."""

import doctest
import inspect
import re

import pytest

import goldline
import goldline.metrics

PUBLIC = {
    f"{module.__name__}.{name}": getattr(module, name)
    for module in (goldline, goldline.metrics)
    for name in module.__all__
    if getattr(module, name) is not goldline.metrics
}


@pytest.mark.parametrize("name", PUBLIC)
def test_the_examples_run(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for variable in ("XDG_CACHE_HOME", "LOCALAPPDATA"):
        monkeypatch.setenv(variable, str(tmp_path / "cache"))
    runner, failures = doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS), []
    # An example may use its own subject without importing it, and no other name.
    subject = {name.rpartition(".")[2]: PUBLIC[name]}
    for docstring in doctest.DocTestFinder().find(PUBLIC[name], name, globs=subject):
        runner.run(docstring, out=failures.append)
    assert not failures, "".join(failures)
    assert runner.tries, "the docstring has no example"


@pytest.mark.parametrize("name", [name for name, public in PUBLIC.items() if inspect.isfunction(public)])
def test_a_function_documents_each_parameter_and_its_result(name):
    sections = re.split(r"^(\w+)\n-+\n", inspect.getdoc(PUBLIC[name]), flags=re.MULTILINE)
    text_of = dict(zip(sections[1::2], sections[2::2], strict=True))
    entries = re.findall(r"^(\w[\w, ]*?)(?: :.*)?\n {4}\S", text_of["Parameters"], flags=re.MULTILINE)
    documented = [parameter for entry in entries for parameter in entry.split(", ")]
    assert sorted(documented) == sorted(inspect.signature(PUBLIC[name]).parameters)
    assert text_of["Returns"].strip()
