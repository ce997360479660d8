"""Three formats that goldline doesn't have: one of texts, one of labels, and a binary table."""

import json
import zlib
from dataclasses import replace

from goldline.formats.base import FileRows, Format, join_lines
from goldline.formats.items import Items, Segments
from goldline.formats.tables.grid import Grid
from goldline.formats.tables.table import TableFormat, table_of_grid

MAGIC = b"\x00PACK\x00\x00\x00\x00"


class Cards(Format):
    """Each item fills two lines: '@card ID', and then its text."""

    def detect(self, request):
        return "yes" if request.file.text.startswith("@card ") else "no"

    def read_texts(self, request):
        lines = request.file.lines()
        ids = [line.removeprefix("@card ") for line in lines[::2]]
        return Segments(request.file.name, lines[1::2], range(1, len(lines), 2), ids)

    def blank(self, items, rows, options, kind):
        return replace(rows, chunks=[f"@card {key}\n\n" for key in items.ids]), []

    def write(self, test, answers, options):
        return test.ids and join_lines(map("@card {}\n{}".format, test.ids, answers))


class Arrows(Format):
    """Each line is 'TEXT => LABEL'. Only the suffix or --input-format shows this format."""

    cut_after = "line"

    def read_labels(self, request):
        texts, labels = zip(*(line.split(" => ") for line in request.file.lines()), strict=True)
        return Items(request.file.name, labels, range(1, len(labels) + 1), texts=texts)

    def blank(self, items, rows, options, kind):
        return replace(rows, chunks=[f"{text} => \n" for text in items.texts]), []

    def write(self, test, answers, options):
        return join_lines(map("{} => {}".format, test.texts, answers))


def pack(rows):
    return MAGIC + zlib.compress(json.dumps(rows).encode())


def unpack(data):
    return json.loads(zlib.decompress(data.removeprefix(MAGIC)))


class PackedRows(FileRows):
    def encode(self, text):
        return pack(list(map(json.loads, text.splitlines())))


class Packed(TableFormat):
    """A header and rows, as compressed JSON."""

    def read_table(self, request):
        rows = unpack(request.file.data)
        return table_of_grid(request, Grid.of_rows(rows, range(1, len(rows) + 1)), self.name)

    def rows(self, file, starts):
        header, *lines = (json.dumps(row) + "\n" for row in unpack(file.data))
        return PackedRows(header, lines, "sheet")
