"""Rows as a plain xlsx workbook, which has the same bytes whenever it has the same cells."""

import io
import re
import zipfile
from collections.abc import Iterable, Sequence
from html import escape

_SCHEMAS = "http://schemas.openxmlformats.org"
_MAIN = f"{_SCHEMAS}/spreadsheetml/2006/main"
_LINKS = f"{_SCHEMAS}/officeDocument/2006/relationships"
_TYPES = "application/vnd.openxmlformats"
_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,13}|-?(0|[1-9][0-9]{0,6})\.[0-9]{0,3}[1-9]")
#: What XML can't hold is written as _x001F_, and so is an underscore that would look like that.
_UNWRITABLE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def workbook(rows: Iterable[Sequence[str]]) -> bytes:
    body = "".join(_row(number, row) for number, row in enumerate(rows, 1))
    members = {
        "[Content_Types].xml": f'<Types xmlns="{_SCHEMAS}/package/2006/content-types">'
        f'<Default Extension="rels" ContentType="{_TYPES}-package.relationships+xml"/>'
        f'<Override PartName="/xl/workbook.xml" '
        f'ContentType="{_TYPES}-officedocument.spreadsheetml.sheet.main+xml"/>'
        f'<Override PartName="/xl/worksheets/sheet1.xml" '
        f'ContentType="{_TYPES}-officedocument.spreadsheetml.worksheet+xml"/></Types>',
        "_rels/.rels": _link("officeDocument", "xl/workbook.xml"),
        "xl/workbook.xml": f'<workbook xmlns="{_MAIN}" xmlns:r="{_LINKS}"><sheets>'
        '<sheet name="Sheet1" sheetId="1" r:id="rId1"/></sheets></workbook>',
        "xl/_rels/workbook.xml.rels": _link("worksheet", "worksheets/sheet1.xml"),
        "xl/worksheets/sheet1.xml": f'<worksheet xmlns="{_MAIN}"><sheetData>{body}</sheetData></worksheet>',
    }
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:  # Not deflated: that differs between versions of zlib.
        for name, content in members.items():
            member = zipfile.ZipInfo(name)
            member.create_system = 0
            archive.writestr(member, '<?xml version="1.0" encoding="UTF-8"?>\n' + content)
    return packed.getvalue()


def _link(kind: str, target: str) -> str:
    return (
        f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">'
        f'<Relationship Id="rId1" Type="{_LINKS}/{kind}" Target="{target}"/></Relationships>'
    )


def _row(number: int, cells: Sequence[str]) -> str:
    written = (_cell(f"{_letters(at)}{number}", cell) for at, cell in enumerate(cells))
    return f'<row r="{number}">{"".join(written)}</row>'


def _cell(place: str, text: str) -> str:
    if not text:
        return ""
    if _NUMBER.fullmatch(text):
        return f'<c r="{place}"><v>{text}</v></c>'
    safe = _UNWRITABLE.sub(lambda found: f"_x{ord(found[0]):04X}_", escape(text, quote=False))
    return f'<c r="{place}" t="inlineStr"><is><t xml:space="preserve">{safe}</t></is></c>'


def _letters(column: int) -> str:
    return (_letters(column // 26 - 1) if column >= 26 else "") + chr(ord("A") + column % 26)
