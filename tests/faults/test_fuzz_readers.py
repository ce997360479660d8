"""A damaged file gives a result or a refusal, never a traceback or a stray Python warning."""

import contextlib
import gzip
import io
import lzma
import shlex
import shutil
import tempfile
import warnings
import zipfile
from pathlib import Path

import openpyxl
import pytest
from hypothesis import given, note
from hypothesis import strategies as st

from goldline.cli.main import run
from goldline.datasets.ledger import PLACE
from goldline.experiments.commands import Runner
from tests.datasets.leaks.test_archives import tar
from tests.faults.mutations import edits, mutated
from tests.faults.samples import FILES, LABELS, READERS, RECORDS, TEXTS
from tests.faults.test_commands import BAD_INPUTS
from tests.formats.tables.test_arrow import packed

SAVED = sorted(Path(__file__).parents[1].glob("reporting/saved/*.json"))
HUGE = "9" * 5000


def command(line):
    out, err = io.TextIOWrapper(io.BytesIO(), "utf-8", "backslashreplace"), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err), warnings.catch_warnings():
        warnings.simplefilter("error", RuntimeWarning)
        return run(shlex.split(line)), err.getvalue()


def make_samples():
    for name, text in FILES.items():
        Path(name).write_bytes(text.encode())
    Path("table.csv.gz").write_bytes(gzip.compress(FILES["table.csv"].encode(), mtime=0))
    Path("table.csv.xz").write_bytes(lzma.compress(FILES["table.csv"].encode()))
    for kind in ("parquet", "arrow"):
        Path(f"table.{kind}").write_bytes(packed(kind, {"text": TEXTS, "label": LABELS}))
    Path("lines.tar").write_bytes(tar({"lines.txt": FILES["lines.txt"].encode()}))
    Path("utf16.csv").write_bytes(FILES["table.csv"].encode("utf-16"))
    book = openpyxl.Workbook()
    for row in [RECORDS[0], *(record.values() for record in RECORDS)]:
        book.active.append(list(row))
    book.save("table.xlsx")
    for line in (
        "split lines.txt --folds 2 -d .",
        "leaks --test lines.txt other.txt -o leaks.json",
        "score translation --gold lines.txt s0=other.txt s1=lines.txt --per-item --errors -o report.json",
        "ledger init",
        "ledger seal lines.txt",
        "score transcription --gold lines.txt other.txt",
    ):
        assert command(line)[0] == 0, line
    PLACE.rename("ledger.jsonl")


@contextlib.contextmanager
def workshop():
    """A working folder with the samples, where an experiment's commands aren't run."""

    def pretend(_runner, _arguments, _what, *, cwd=None, stdout=None):
        if stdout:
            stdout.write_bytes(FILES["other.txt"].encode())

    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.setenv("XDG_CACHE_HOME", str(Path(folder, "cache")))
        patch.setattr(Runner, "run", pretend)
        make_samples()
        yield


@pytest.fixture(scope="module", autouse=True)
def samples():
    with workshop():
        yield


def attempt(line, name, content):
    """The status and messages of ``line``, with ``content`` in place of the sample ``name``."""
    path = PLACE if name == "ledger.jsonl" else Path(f"damaged-{name}")
    path.write_bytes(content)
    try:
        return command(line.replace("FILE", path.as_posix()).replace("SAME", name))
    finally:
        for made in (path, *Path().glob("out*")):
            shutil.rmtree(made) if made.is_dir() else made.unlink()


def damaged(name, changes):
    content = Path(name).read_bytes()
    if not name.endswith(".xlsx") or changes[0][2] % 4 == 0:
        return mutated(content, changes)
    # Damage to the archive rarely gets past its checksums, so most goes to the sheet inside.
    with zipfile.ZipFile(name) as old, zipfile.ZipFile(packed := io.BytesIO(), "w") as new:
        for member in old.namelist():
            new.writestr(member, mutated(old.read(member), changes if "sheet1" in member else []))
    return packed.getvalue()


def uses(reader):
    return [(line, name) for line, names in READERS[reader] for name in names]


@pytest.mark.parametrize("reader", READERS)
def test_the_samples_are_valid(reader):
    for line, name in uses(reader):
        status, said = attempt(line, name, Path(name).read_bytes())
        assert status == 0, (line, name, said)


@pytest.mark.parametrize("reader", [name for name in READERS if name != "ledgers"])
def test_a_missing_file_a_folder_an_empty_and_a_binary_file(reader):
    for line, name in dict(uses(reader)).items():
        for fault, (make, _) in BAD_INPUTS.items():
            if (name, fault) == ("model.arpa", "folder"):  # That is how a neural model is given.
                continue
            make(path := Path(f"{fault}-{name}"))
            status, said = command(line.replace("FILE", str(path)).replace("SAME", name))
            path.rmdir() if path.is_dir() else path.unlink(missing_ok=True)
            assert status == 2 and str(path) in said, (line, fault, said)


@pytest.mark.parametrize("reader", READERS)
@given(data=st.data(), changes=edits)
def test_a_damaged_file(reader, data, changes):
    line, name = data.draw(st.sampled_from(uses(reader)))
    content = damaged(name, changes)
    note(repr(content))
    assert attempt(line, name, content)[0] in (0, 2)


@given(st.sampled_from(SAVED), st.sampled_from(["text", "markdown", "latex", "csv", "html", "json"]), edits)
def test_a_damaged_report_of_any_kind(path, format, changes):
    content = mutated(path.read_bytes(), changes)
    assert attempt(f"render FILE --format {format}", "report.json", content)[0] in (0, 2)


@pytest.mark.parametrize(
    ("name", "old", "new", "words"),
    [
        ("suite.toml", "seed = 1", f"seed = {HUGE}", "isn't valid TOML"),
        ("rules.toml", "version = 1", f"version = {HUGE}", "isn't valid TOML"),
        ("rules.toml", "(?<=", "(" * 2000, "Rule 1"),
        ("scores.txt", "0.25", "1" * 300_000 + "x", "isn't a number"),
        ("wording.toml", '"hi"', HUGE, "isn't valid TOML"),
        ("wording.toml", '"hi"', "[" * 2000, "isn't valid TOML"),
        ("manifest.json", '"seed": 0', f'"seed": {HUGE}', "isn't the manifest"),
        ("manifest.json", '"inputs"', '"inputs": [], "other"', "doesn't name the files"),
        ("manifest.json", '"spread"', '"other"', "is damaged"),
        ("scores.txt", "0.25", "1e308", "line 2: The score is far too large"),
    ],
    ids=lambda value: value[:16],
)
def test_damage_that_fuzzing_found(name, old, new, words):
    line = next(line for reader in READERS for line, sample in uses(reader) if sample == name)
    status, said = attempt(line, name, Path(name).read_bytes().replace(old.encode(), new.encode()))
    assert status == 2 and f"damaged-{name}" in said and words in said


def test_a_full_stop_on_a_line_of_its_own_is_audited():
    assert attempt("audit FILE", "lines.txt", b"the cat sat down \n.\na dog ran\n")[0] == 0


def test_a_dotted_capital_i_is_no_entity_prefix():
    status, said = attempt("score entities --gold FILE x=FILE", "tokens.conll", "a B-X\nb İ-X\n".encode())
    assert status == 2 and "İ-X" in said
