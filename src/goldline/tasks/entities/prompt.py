"""Asks a language model for the entities of a sentence."""

from collections.abc import Iterable
from typing import Any

from goldline.errors import InputError
from goldline.tasks import reply_parsing
from goldline.tasks.entities.task import EntityTestSet
from goldline.tasks.prompting import TokenPrompt
from goldline.text.spans import OUTSIDE


class EntityPrompt(TokenPrompt):
    """The prompt that asks for a list of a sentence's entities with their types."""

    template = (
        "List the named entities in this sentence: {text}\n\nThe types are: {labels}\n\n"
        'Write one entity a line as "TYPE: entity", spelled exactly as in the sentence. '
        'If there is no entity, write "none". Write nothing else.'
    )
    unreadable = "Their entities count as missed."

    def __init__(self, test: EntityTestSet) -> None:
        super().__init__(test, test.gold.spans.used())
        self._end_tags = test.gold.has_end_tags
        if not self.shown:
            raise InputError(f"{test.items.name} marks no entity.", "Check the file, and --column.")

    def parse(self, at: int, reply: str) -> Any:
        found = reply_parsing.read_entities(reply, self.words[at], self.names)
        if found is None:
            return None
        self.lost_parts["unplaced_entities"] += found[1]
        return self._tags(at, found[0])

    def blank(self, at: int) -> Any:
        return self._tags(at, [])

    def sample(self, at: int) -> Any:
        return self._tags(at, [(0, 1, next(iter(self.shown)))] if self.words[at] else [])

    def _tags(self, at: int, spans: Iterable[tuple[int, int, str]]) -> list[str]:
        """The spans as tags in the gold data's scheme. In another, ``--ill-formed drop`` would drop them."""
        tags = [OUTSIDE] * len(self.words[at])
        for start, end, label in spans:
            marks = ["B", *"I" * (end - start - 1)]
            if self._end_tags:
                marks[-1] = "E" if end - start > 1 else "S"
            tags[start:end] = [f"{mark}-{label}" for mark in marks]
        return tags


PROMPT = EntityPrompt
