import pytest

from goldline import InputError
from goldline.files import atomic, write_file
from goldline.threads import limited_to, thread_map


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


def test_threads_keep_the_order_and_raise_the_first_failure():
    with limited_to(4):
        assert thread_map(str, range(50), "") == list(map(str, range(50)))
        with pytest.raises(ValueError, match="'x'"):
            thread_map(int, ["1", "x", "y"], "")
