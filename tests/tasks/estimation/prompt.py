"""The toy task's zero-shot prompt."""

import re

from goldline.tasks.prompting import PromptFormat


class Prompt(PromptFormat):
    template = "Answer with a number: {text}"
    field_names = ("text",)
    unreadable = "They count as 0."

    def parse(self, at, reply):
        return next(iter(re.findall(r"\d+", reply)), None)

    def blank(self, at):
        return "0"

    def sample(self, at):
        return "1"


PROMPT = Prompt
