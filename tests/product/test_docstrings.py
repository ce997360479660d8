"""The examples in the docstrings of the public names run, and print what they show."""

import doctest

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
    if not runner.tries:
        pytest.skip("the docstring has no example")
