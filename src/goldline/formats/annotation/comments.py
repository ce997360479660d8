"""Labels of whole sentences in the comments of a CoNLL or CoNLL-U file, as in ``# intent = weather/find``."""

import re
from dataclasses import dataclass, field

from goldline.formats.base import FileRows, Format, Match, Request, sample_lines
from goldline.formats.columns import GOLD_LABEL_NAMES, OUTPUT_LABEL_NAMES, RECORD_ID_NAMES, TEXT_NAMES
from goldline.formats.items import ItemKind, Items
from goldline.formats.tables.table import Table
from goldline.formats.text_file import ReadOptions
from goldline.formats.tokens.lines import KEPT_COMMENT, cut_cells, edit_lines
from goldline.formats.tokens.tagged import BLANK

_COMMENT = re.compile(r"#\s*([^\W\d][\w .-]{0,60}?)\s*[=:](.*)")
#: The most keys that become columns. Free text with a colon would make one of every comment.
_MOST_KEYS = 64


@dataclass
class Block:
    """A sentence's first line and its comments by key."""

    first: int
    comments: dict[str, str] = field(default_factory=dict)
    has_tokens: bool = False


class ConllComments(Format):
    """Each sentence is an item, and each key of its comments is a column."""

    def detect(self, request: Request) -> Match:
        if request.wanted != "labels":
            return "no"
        lines = request.once(sample_lines)
        opening = [
            a for before, a in zip(["", *lines], lines, strict=False) if a.strip() and not before.strip()
        ]
        rows = [line for line in lines if line.strip() and not line.startswith("#")]
        # A table may have comments above it, but not above each of several blocks.
        commented = sum(line.startswith("#") for line in opening)
        in_blocks = 2 * commented > len(opening) > 1 or request.file.suffix.startswith(".conll")
        in_columns = all(len(row.split()) > 1 for row in rows)
        return "yes" if rows and in_blocks and in_columns and any(map(_COMMENT.match, lines)) else "no"

    def read_labels(self, request: Request) -> Items[str]:
        file, options, blocks = request.file, request.options, _blocks(request)
        keys = list(dict.fromkeys(key for block in blocks for key in block.comments))[:_MOST_KEYS]
        if not keys:
            raise file.error("No sentence has a comment.", "Put a line such as '# label = yes' above each.")
        columns = [[block.comments.get(key, "") for block in blocks] for key in keys]
        table = Table(file.name, keys, columns, [block.first for block in blocks], None)
        role = OUTPUT_LABEL_NAMES if request.side == "output" else GOLD_LABEL_NAMES
        if (label := table.choose(role, options.column)) is None:
            raise table.refusal(role, range(len(keys)) if len(keys) > 1 else [])
        key = table.choose(RECORD_ID_NAMES, options.id_column if options.id_column in keys else None)
        if key is not None and len(set(columns[key]) - {""}) < len(blocks):
            key = None
        text = table.choose(TEXT_NAMES, options.text_column if options.text_column in keys else None)
        return Items(
            file.name,
            columns[label],
            table.lines,
            None if key is None else columns[key],
            None if text is None else columns[text],
            dict(zip(keys, columns, strict=True)),
            column=keys[label],
            id_column=None if key is None else keys[key],
        )

    def blank(
        self, items: Items[str], rows: FileRows, options: ReadOptions, kind: ItemKind
    ) -> tuple[FileRows, list[str]]:
        """Comments other than ids and texts go, and so does a column that repeats the label."""
        labels = set(items.values)

        def line(_number: int, text: str) -> str | None:
            if not text.startswith("#"):
                pieces = cut_cells(text, "\t" in text)
                return "".join(BLANK if at > 2 and cell in labels else cell for at, cell in enumerate(pieces))
            key = found[1] if (found := _COMMENT.match(text)) else None
            kept = re.match(KEPT_COMMENT, text) or key in ("text", items.id_column or "text")
            return text if kept else None

        return edit_lines(rows, line), [items.column or ""]


def _blocks(request: Request) -> list[Block]:
    blocks: list[Block] = []
    opens = True
    for number, line in enumerate(request.file.lines(), 1):
        if not line.strip():
            opens = not blocks or blocks[-1].has_tokens
        elif not line.startswith(("-DOCSTART-", "# global.columns")):
            if opens:
                blocks.append(Block(number))
            opens, block = False, blocks[-1]
            if not line.startswith("#"):
                block.has_tokens = True
            elif comment := _COMMENT.match(line):
                value = comment[2].strip()
                if block.comments.setdefault(comment[1], value) != value:
                    block.comments[comment[1]] = _repeated(request, block, comment, number)
    return [block for block in blocks if block.has_tokens]


def _repeated(request: Request, block: Block, comment: re.Match[str], line: int) -> str:
    """The values of a key that a sentence has twice. That is refused for a key that may hold the label."""
    key = comment[1].casefold()
    if key == (request.options.column or "").casefold() or key in GOLD_LABEL_NAMES:
        raise request.file.error(
            f"The sentence has a second comment '{comment[1]}'.",
            "Keep one, and put a blank line between sentences.",
            line,
        )
    return f"{block.comments[comment[1]]} {comment[2].strip()}"
