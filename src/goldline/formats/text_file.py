"""A file as text: gzip, byte order marks, encodings, line ends and standard input."""

import codecs
import hashlib
import sys
import zlib
from functools import cached_property
from pathlib import Path

from goldline.data import STDIN
from goldline.errors import InputError
from goldline.frozen import frozen
from goldline.overwrites import protect

#: Characters in one line. An hour's transcript has about 60,000.
MAX_LINE = 20_000_000
#: Bytes in one file that is read whole, after unpacking.
MAX_BYTES = 2 * 1024**3

# UTF-32 LE comes before UTF-16 LE, whose mark it starts with.
_MARKS = (
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)


@frozen
class ReadOptions:
    """What the user said where detection isn't enough. Columns are names, or numbers from 1."""

    column: str | None = None
    text_column: str | None = None
    id_column: str | None = None
    input_format: str | None = None
    encoding: str | None = None


@frozen
class TextFile:
    """One file's unpacked bytes, decoded on first use."""

    name: str
    data: bytes
    encoding: str | None = None

    @property
    def suffix(self) -> str:
        """The lower-case suffix that names the format: '.csv' for 'Gold.CSV.gz'."""
        return Path(self.name.lower().removesuffix(".gz")).suffix

    @property
    def is_workbook(self) -> bool:
        """Whether the bytes open as those of xlsx and ods (zip) or of xls do."""
        return self.data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"))

    @cached_property
    def sha256(self) -> str:
        return hashlib.sha256(self.data).hexdigest()

    @cached_property
    def codec(self) -> tuple[bytes, str]:
        """The byte order mark, if any, and the encoding of what follows it."""
        for mark, name in _MARKS:
            if self.data.startswith(mark):
                return mark, name
        return b"", self.encoding or "utf-8"

    @cached_property
    def text(self) -> str:
        """The whole text without its byte order mark, line ends as saved."""
        if self.is_workbook:
            raise self.error(
                "This is a spreadsheet or a zip archive, and text is needed here.", "Save it as UTF-8 text."
            )
        mark, name = self.codec
        body = self.data[len(mark) :]
        try:
            text = body.decode(name)
        except LookupError:
            raise InputError(
                f"There is no text encoding '{name}'.", "Give one such as utf-8, utf-16 or cp1252."
            ) from None
        except UnicodeDecodeError as error:
            raise self.error(
                f"The byte 0x{body[error.start]:02X} isn't valid {name.upper()}.",
                "Save the file as UTF-8, or name its encoding, such as --encoding cp1252.",
                body[: error.start].decode(name, "replace").count("\n") + 1,
            ) from None
        except UnicodeError as error:
            raise self.error(f"The file isn't valid {name}: {error}.", "Check --encoding.") from None
        if (at := text.find("\0")) >= 0:
            raise self.error(
                "The file holds a NUL character, so it is binary, or UTF-16 without a byte order mark.",
                "Save it as UTF-8 text, or pass --encoding utf-16-le.",
                text.count("\n", 0, at) + 1,
            )
        return text

    @cached_property
    def newline(self) -> str:
        """What ends a line: LF, or CR in a file without any LF, as old Macs saved it."""
        return "\r" if "\n" not in self.text and "\r" in self.text else "\n"

    @cached_property
    def unix_text(self) -> str:
        """The text with LF for every line end, checked against the limit on line length."""
        text = self.text
        if "\r" in text:
            text = text.replace("\r\n" if self.newline == "\n" else "\r", "\n")
        start = 0
        while len(text) - start > MAX_LINE:
            if (end := text.rfind("\n", start, start + MAX_LINE + 1)) < 0:
                raise self.error(
                    f"The line has more than {MAX_LINE:,} characters, which is the limit.",
                    "Put one item on each line.",
                    text.count("\n", 0, start) + 1,
                )
            start = end + 1
        return text

    def take_unix_bytes(self) -> bytes:
        """``unix_text`` as UTF-8. The text is let go, since it can take four times the memory."""
        unchanged = self.codec == (b"", "utf-8") and self.unix_text is self.text
        data = self.data if unchanged else self.unix_text.encode()
        del self.__dict__["text"], self.__dict__["unix_text"]
        return data

    def lines(self) -> list[str]:
        """The lines without their ends. Blank lines keep their place."""
        lines = self.unix_text.split("\n")
        if not lines[-1]:
            lines.pop()
        return lines

    def saved_lines(self) -> list[str]:
        """The same lines with their ends as saved, for copying them unchanged."""
        *ended, last = self.text.split(self.newline)
        return [line + self.newline for line in ended] + ([last] if last else [])

    def error(self, cause: str, cure: str, line: int | None = None) -> InputError:
        return InputError(cause, cure, file=self.name, line=line)


def open_file(path: Path, encoding: str | None = None) -> TextFile:
    """Read a file, or standard input for '-'. A byte order mark wins over ``encoding``."""
    name = "standard input" if path == STDIN else str(path)
    protect(path)
    try:
        if path == STDIN:
            data = sys.stdin.buffer.read(MAX_BYTES + 1)
        elif path.is_dir():
            raise InputError("This is a folder, not a file.", "Name a file inside it.", file=name)
        elif path.stat().st_size > MAX_BYTES:
            raise _too_large(name)
        else:
            data = path.read_bytes()
    except FileNotFoundError:
        raise InputError("There is no such file.", "Check the path.", file=name) from None
    except OSError as error:
        raise InputError(f"The file can't be read: {error.strerror}.", "Check the path.", file=name) from None
    if data.startswith(b"\x1f\x8b"):
        data = _gunzip(data, name)
    if len(data) > MAX_BYTES:
        raise _too_large(name)
    if not data or any(data == mark for mark, _ in _MARKS):
        raise InputError("The file is empty.", "Check that whatever wrote it has finished.", file=name)
    return TextFile(name, data, encoding)


def _gunzip(data: bytes, name: str) -> bytes:
    import gzip
    import io

    unpacked = io.BytesIO()
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(data)) as stream:
            while unpacked.tell() <= MAX_BYTES and (block := stream.read(1 << 24)):
                unpacked.write(block)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"The gzip data is damaged: {error}.", "Pack or copy it again.", file=name) from None
    return unpacked.getvalue()


def _too_large(name: str) -> InputError:
    return InputError(
        f"The file holds more than {MAX_BYTES // 1024**3} GiB, the limit for one that is read whole.",
        "Use a sample of it. Only `goldline leaks` streams corpora of any size.",
        file=name,
    )
