import pytest

from goldline import InputError
from goldline.files import atomic, write_file


def test_an_interrupted_write_leaves_the_old_file_and_nothing_else(write, tmp_path):
    path = write("report.json", "old")
    with pytest.raises(KeyboardInterrupt), atomic(path) as stream:
        stream.write(b"half")
        raise KeyboardInterrupt
    assert path.read_text() == "old" and list(tmp_path.iterdir()) == [path]


def test_overwriting_can_be_refused(write):
    path = write("kept.txt", "old")
    with pytest.raises(InputError, match="exists already"):
        write_file(path, "new", overwrite=False)
    assert path.read_text() == "old"
