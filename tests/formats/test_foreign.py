import bz2
import gzip
import io
import lzma
import pickle
import tarfile
import zipfile
from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import goldline
from goldline.errors import InputError
from goldline.formats import gzip_reader, text_file


def written(save):
    out = io.BytesIO()
    save(out)
    return out.getvalue()


def zipped(*members):
    def save(out):
        with zipfile.ZipFile(out, "w") as archive:
            for member in members:
                archive.writestr(member, "a\n")

    return written(save)


FILES = {
    "a zip archive": zipped("gold.txt"),
    "a Word document": zipped("[Content_Types].xml", "word/document.xml"),
    "a tar archive": tarfile.TarInfo("gold.txt").tobuf() + bytes(1024),
    "a 7z archive": b"7z\xbc\xaf\x27\x1c\0\4",
    "a Python pickle": pickle.dumps(["a"]),
    "a NumPy array": written(lambda out: np.save(out, np.arange(3))),
    "an archive of NumPy arrays": written(lambda out: np.savez(out, np.arange(3))),
    "a PDF document": b"%PDF-1.4\n1 0 obj\n",
}


@pytest.mark.parametrize("what", FILES)
@pytest.mark.parametrize("task", ["translation", "classification", "entities"])
@pytest.mark.parametrize("encoding", [None, "cp1252"])
def test_a_binary_file_is_refused_as_what_it_is(write, what, task, encoding):
    path = write("gold", FILES[what])
    with pytest.raises(InputError, match=f"This is {what}"):
        goldline.score(task, path, {"s": path}, encoding=encoding)


@pytest.mark.parametrize(("name", "library"), [("xz", lzma), ("bz2", bz2)])
def test_xz_and_bz2_are_read_written_and_limited(write, monkeypatch, name, library):
    assert (
        text_file.open_file(write("a", library.compress(b"a\n") + library.compress(b"b\n"))).text == "a\nb\n"
    )
    assert library.decompress(b"".join(text_file.compress([b"a", b"b"], name))) == b"ab"
    with pytest.raises(InputError, match=f"{name} data is damaged"):
        text_file.open_file(write("b", library.compress(b"a\n")[:-4]))
    monkeypatch.setattr(text_file, "FREE_BYTES", 1 << 20)
    with pytest.raises(InputError, match="unpacks to more than"):
        text_file.open_file(write("c", library.compress(b"a\n" * (1 << 20))))


@pytest.mark.parametrize("text", ["BZh9 is a word", "PAR1 is a receptor", "FEA1 is a gene"])
def test_text_may_start_like_a_binary_file(write, text):
    assert goldline.leaks(write("a.txt", text), write("b.txt", text)).counts["exact"] == 1


@given(st.lists(st.binary(max_size=300), min_size=1, max_size=4), st.integers(0, 9), st.integers(1, 40))
def test_gzip_is_read_as_the_standard_library_reads_it(members, zeros, step):
    data = b"".join(gzip.compress(member * 3) + bytes(zeros) for member in members)
    with mock.patch.multiple(gzip_reader, _INPUT=step, _OUTPUT=step * 2):
        assert b"".join(text_file.decompress(io.BytesIO(data), "gzip", 64)) == gzip.decompress(data)
