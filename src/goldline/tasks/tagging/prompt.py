"""Asks a language model for the tag of each word."""

from typing import Any

from goldline.tasks import reply_parsing
from goldline.tasks.common.tokens import UNFILLED
from goldline.tasks.prompting import MOST_TOKENS, UNPARSED, TokenPrompt
from goldline.tasks.tagging.task import TaggingTestSet


class TagPrompt(TokenPrompt):
    """The prompt that asks for a sentence's words, each followed by its tag."""

    template = (
        "Tag each word of this sentence: {text}\n\nThe tags are: {labels}\n\n"
        "Copy the words below in order, one a line, each followed by a space and its tag. "
        "Write nothing else.\n"
        "\n{words}"
    )
    unreadable = "Their words count as wrong."

    def __init__(self, test: TaggingTestSet) -> None:
        super().__init__(test, test.gold.used())
        self._none = UNPARSED if UNFILLED in self.shown else UNFILLED

    def max_tokens_for(self, at: int) -> int:
        tag = max(len(words.encode()) for words in self.shown.values())
        return min(2 * MOST_TOKENS, 32 + sum(len(word.encode()) + tag + 2 for word in self.words[at]))

    def parse(self, at: int, reply: str) -> Any:
        tags = reply_parsing.read_tags(reply, self.words[at], self.names)
        if not any(tags):
            return None
        self.lost_parts["untagged_words"] += tags.count(None)
        return [tag or self._none for tag in tags]

    def blank(self, at: int) -> Any:
        return [self._none] * len(self.words[at])

    def sample(self, at: int) -> Any:
        return [next(iter(self.shown))] * len(self.words[at])


PROMPT = TagPrompt
