"""Every compression, byte order mark and line end gives the same text, whole or in pieces."""

import gzip
import io

import pytest
import zstandard

import goldline
from goldline.errors import InputError
from goldline.formats import streams, text_file
from goldline.formats.streams import Transcoder, read_pieces
from goldline.formats.tables.table import read_table
from goldline.formats.text_file import compress, decompress, open_file

TEXT = "id,text\n1,ẹ kú\n2,語\n"
ENCODINGS = ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"]
COMPRESS = {"gzip": gzip.compress, "zstd": zstandard.ZstdCompressor(write_checksum=True).compress}
DECOMPRESS = {"gzip": gzip.decompress, "zstd": lambda data: zstandard.decompress(data, 1 << 20)}
SUFFIXES = [("gzip", ".gz"), ("zstd", ".zst"), ("zstd", ".ZSTD")]


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize(("compression", "suffix"), SUFFIXES)
def test_a_compressed_table_with_a_byte_order_mark(write, compression, suffix, encoding):
    path = write(f"T.CSV{suffix}", COMPRESS[compression](f"\ufeff{TEXT}".encode(encoding)))
    file = open_file(path, "cp1252")
    assert (file.suffix, file.text) == (".csv", TEXT)
    assert read_table(file, known={"id", "text"}).columns == [["1", "2"], ["ẹ kú", "語"]]


@pytest.mark.parametrize("encoding", ENCODINGS[1:])
def test_without_a_byte_order_mark_the_encoding_is_never_guessed(write, encoding):
    path = write("a.txt", "yes\nno\n".encode(encoding))
    with pytest.raises(InputError, match="NUL"):
        open_file(path).lines()
    assert open_file(path, encoding).lines() == ["yes", "no"]


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_a_byte_order_mark_alone_is_an_empty_file(write, encoding):
    with pytest.raises(InputError, match="is empty"):
        open_file(write("a.txt", "\ufeff".encode(encoding)))


@pytest.mark.parametrize("newline", ["\n", "\r"])
@pytest.mark.parametrize("encoding", ENCODINGS)
def test_transcoding_in_pieces_loses_nothing(monkeypatch, encoding, newline):
    monkeypatch.setattr(streams, "BLOCK", 5)
    data = f"\ufeff{TEXT}".replace("\n", newline).encode(encoding)
    transcoder = Transcoder.of(data, None)
    pieces = list(transcoder.to_utf8(read_pieces(io.BytesIO(data))))
    assert b"".join(pieces) == TEXT.encode()
    assert b"".join(transcoder.from_utf8(pieces)) == data


@pytest.mark.parametrize("compression", COMPRESS)
def test_other_programs_read_what_is_compressed(compression):
    assert DECOMPRESS[compression](b"".join(compress([b"a\n", b"", b"b\n"], compression))) == b"a\nb\n"


def test_zstd_as_pzstd_and_long_mode_write_it(write):
    skippable_frame = b"P*M\x18\x04\0\0\0size"
    parameters = zstandard.ZstdCompressionParameters(window_log=28)
    compressor = zstandard.ZstdCompressor(compression_params=parameters).compressobj()
    data = skippable_frame + compressor.compress(TEXT.encode()) + compressor.flush()
    assert open_file(write("a", data)).text == TEXT


@pytest.mark.parametrize("compression", COMPRESS)
@pytest.mark.parametrize("damage", ["cut off", "trailing garbage"])
def test_damage_is_reported_after_the_text_before_it(write, compression, damage):
    whole = COMPRESS[compression](TEXT.encode())
    path = write("a.txt", whole + (whole[:8] if damage == "cut off" else b"garbage"))
    pieces = decompress(io.BytesIO(path.read_bytes()), compression, 1000)
    assert next(pieces) == TEXT.encode()
    with pytest.raises(InputError, match=f"{compression} data is damaged"):
        next(pieces)
    with pytest.raises(InputError, match=r"a\.txt: .* damaged"):
        open_file(path)


@pytest.mark.parametrize("compression", COMPRESS)
def test_the_size_limit_holds_after_decompression(write, monkeypatch, compression):
    monkeypatch.setattr(text_file, "MAX_BYTES", 1000)
    assert len(open_file(write("a", COMPRESS[compression](b"a" * 1000))).text) == 1000
    with pytest.raises(InputError, match="the limit"):
        open_file(write("b", COMPRESS[compression](b"a" * 1001)))


@pytest.mark.parametrize(("compression", "suffix"), SUFFIXES)
def test_a_system_is_named_without_its_suffixes(cli, write, compression, suffix):
    write("gold.txt", "a\nb\n")
    write(f"mine.txt{suffix}", COMPRESS[compression](b"a\na\n"))
    report = cli(
        "score", "classification", "--gold", "gold.txt", f"mine.txt{suffix}", "--format", "json"
    ).json
    scores = {system["name"]: system["scores"] for system in report["systems"]}
    assert scores["mine"]["accuracy"]["value"] == 50


@pytest.mark.parametrize(("compression", "suffix"), SUFFIXES)
def test_the_parts_of_a_split_are_compressed_like_its_input(write, tmp_path, compression, suffix):
    lines = [f"sentence number {at}\n".encode() for at in range(50)]
    goldline.split(write(f"all.txt{suffix}", COMPRESS[compression](b"".join(lines))), tmp_path / "parts")
    parts = [DECOMPRESS[compression](path.read_bytes()) for path in tmp_path.glob(f"parts/*.txt{suffix}")]
    assert sorted(b"".join(parts).splitlines(keepends=True)) == sorted(lines)
