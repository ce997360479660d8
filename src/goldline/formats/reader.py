"""The reader that one command uses for all its files."""

from dataclasses import dataclass, field
from typing import Any

from goldline.formats.items import Items
from goldline.formats.text_file import ReadOptions
from goldline.report import Input, Notices


@dataclass
class Reader:
    """Holds the user's reading options, and collects the warnings and the list of files that were read."""

    options: ReadOptions = field(default_factory=ReadOptions)
    notices: Notices = field(default_factory=Notices)
    inputs: list[Input] = field(default_factory=list)

    def record(self, role: str, items: Items[Any]) -> None:
        """Add a file to the report's list of inputs. Data in memory isn't listed."""
        if items.sha256 is not None:
            self.inputs.append(Input(role, items.name, items.sha256))
