import gzip
import io
import tarfile

import pytest

import goldline
from goldline.errors import InputError
from tests.datasets.leaks.samples import FORMATS, ITEMS, PACKERS, content, corpus_texts, expected, places
from tests.formats.tables.test_arrow import packed, unpacked

TEXTS = corpus_texts()
PLAIN = content("plain.txt", TEXTS)


def tar(members):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w") as archive:
        for name, data in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return out.getvalue()


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize(("outer", "inner"), [("", ".xz"), (".gz", "")])
def test_a_member_gives_the_hits_of_the_file_itself(write, small_pieces, name, outer, inner):
    small_pieces()
    member = f"{'long/' * 30}{name}{inner}"
    members = {
        "./first.txt": b"one\ntwo",
        "empty": b"",
        "._fork": bytes(99),
        member: content(name, TEXTS, inner),
    }
    archive = write(f"c.tar{outer}", PACKERS[outer](tar(members)))
    report = goldline.leaks(ITEMS, archive)
    assert places(report) == places(goldline.leaks(ITEMS, write(name, content(name, TEXTS))))
    assert {hit["file"] for hit in report.details["hits"]} == {f"{archive}/{member}"}
    assert report.details["complete"]


def test_nesting_is_limited(write):
    three = tar({"b.tgz": gzip.compress(tar({"c.tar": tar({"d.txt": PLAIN})}))})
    report = goldline.leaks(ITEMS, write("a.tar", three))
    assert places(report) == expected()
    assert report.details["hits"][0]["file"].endswith("a.tar/b.tgz/c.tar/d.txt")
    with pytest.raises(InputError, match="more than 3 deep"):
        goldline.leaks(ITEMS, write("z.tar", tar({"a.tar": three})))


def test_joined_archives_are_read_to_the_end(write):
    assert places(goldline.leaks(ITEMS, write("a.tar", tar({"a": b"x\n"}) + tar({"b": PLAIN})))) == expected()


@pytest.mark.parametrize("damage", ["between", "inside", "header", "member", "checksum"])
def test_damage_is_reported_and_the_rest_searched(write, damage):
    whole, end = tar({"a.txt": PLAIN, "b.txt": b"some text\n" * 99}), 512 + -(-len(PLAIN) // 512) * 512
    data = {
        "between": whole[:end],
        "inside": whole[: end + 600],
        "header": whole[:end] + b"?" + whole[end + 1 :],
        "member": tar({"b.png": bytes(99), "a.txt": PLAIN}),
        "checksum": gzip.compress(whole + bytes(1 << 17))[:-8] + bytes(8),
    }[damage]
    report = goldline.leaks(ITEMS, write("a.tar", data))
    assert places(report) == expected()
    assert not report.details["complete"]


@pytest.mark.parametrize("name", ["a.tar", "a.parquet.gz"])
def test_what_is_not_copied_is_refused(write, tmp_path, name):
    data = tar({"a.txt": PLAIN}) if name == "a.tar" else content("rows.parquet", TEXTS, ".gz")
    with pytest.raises(InputError, match="--write-train doesn't copy"):
        goldline.leaks(ITEMS, write(name, data), write_train=tmp_path / "out")


@pytest.mark.parametrize("kind", ["arrow", "feather"])
def test_arrow_is_searched_and_copied(write, tmp_path, kind):
    corpus = write(f"a.{kind}", packed(kind, {"id": range(400), "text": TEXTS}))
    assert places(goldline.leaks(ITEMS, corpus, write_train=tmp_path / "out")) == expected()
    kept = unpacked(tmp_path / "out" / corpus.name)["id"].to_pylist()
    assert kept == [row for row in range(400) if row not in (3, 150, 151, 399)]
