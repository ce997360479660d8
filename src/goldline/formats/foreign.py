"""Names binary files that aren't read, so that their refusal gives a cure that fits."""

import re

from goldline.errors import InputError

_UNPACK = "Unpack it, and name the file inside."
_ZIP = rb"PK(\x03\x04|\x05\x06)"
_TAR = rb".{257}ustar(\x00| {2}\x00)"
_AS_TEXT = "Save it as plain text in UTF-8, with an item on each line."
_FROM_NUMPY = "Save the array as text, with numpy.savetxt(path, array, fmt='%s')."
_FROM_PYTHON = "Load it in Python and save it as CSV, JSON Lines or text, or pass the data to goldline there."

#: For each kind of file, a pattern for its first bytes, its name and the cure. The first that fits counts.
_KINDS = (
    (_TAR, "a tar archive", _UNPACK),
    (rb"7z\xbc\xaf\x27\x1c", "a 7z archive", _UNPACK),
    (rb"Rar!\x1a\x07", "a RAR archive", _UNPACK),
    (rb"\x04\x22\x4d\x18", "compressed with LZ4", "Unpack it with lz4 -d."),
    (rb"\x80[\x02-\x05]", "a Python pickle, which isn't opened because it can run code", _FROM_PYTHON),
    (rb"\x93NUMPY", "a NumPy array", _FROM_NUMPY),
    (rb"\x89HDF\r\n", "an HDF5 file", _FROM_PYTHON),
    (rb"SQLite format 3\x00", "an SQLite database", "Export the table as CSV."),
    (rb"%PDF-\d\.\d", "a PDF document", _AS_TEXT),
    (rb"PAR1.*\x00", "a Parquet table, and text is needed here", _AS_TEXT),
    (rb"ARROW1\x00|\xff{4}.{3}\x00", "an Arrow table, and text is needed here", _AS_TEXT),
    (rb"FEA1.*\x00", "a table in Feather's first version", "Save it again with pyarrow.feather."),
)
#: Kinds of zip archives, by a member's name. Names are stored plainly, at both ends of an archive.
_ZIPPED = (
    (rb"word/document\.xml", "a Word document", _AS_TEXT),
    (rb"opendocument\.text", "an OpenDocument text", _AS_TEXT),
    (rb"/data\.pkl", "a PyTorch file, which isn't opened because it can run code", _FROM_PYTHON),
    (rb"\.npy(PK|\x01\x00)", "an archive of NumPy arrays", _FROM_NUMPY),
)
_SHEETS = rb"xl/(workbook|worksheets)|\[Content_Types\]\.xml|opendocument\.spreadsheet|content\.xml"
_END = 1 << 16


def foreign_file(name: str, data: bytes) -> InputError | None:
    """The refusal of a file with these first bytes, if they show a known kind that is no text or workbook."""
    found = [kind for kind in _KINDS if re.match(kind[0], data[:1024], re.DOTALL)]
    if not found and re.match(_ZIP, data):
        ends = data[:_END] + data[-_END:]
        found = [kind for kind in _ZIPPED if re.search(kind[0], ends)]
        if b"PK\x05\x06" in ends and not re.search(_SHEETS, ends):  # Without its end, it may be a workbook.
            found.append((_ZIP, "a zip archive", _UNPACK))
    return next((InputError(f"This is {what}.", cure, file=name) for _, what, cure in found), None)


def is_tar(head: bytes) -> bool:
    return re.match(_TAR, head, re.DOTALL) is not None
