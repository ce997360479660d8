"""Zero-shot prompts: templates, and how a task's items become questions and its replies answers."""

import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar

from goldline.errors import InputError, listing, quoted, unknown_choice
from goldline.formats.items import Items
from goldline.formats.text_file import open_file
from goldline.frozen import frozen
from goldline.tasks import reply_parsing
from goldline.tasks.base import Task
from goldline.tasks.classification.task import Classification
from goldline.tasks.common.tokens import UNFILLED, TokenTask
from goldline.tasks.entities.task import Entities
from goldline.tasks.tagging.task import Tagging
from goldline.tasks.translation.task import Translation
from goldline.text.labels import canonical_label, label_names
from goldline.text.spans import OUTSIDE

# Prompt templates: plain text, with a few names in braces that are filled in for each item.

_DEFAULTS = {
    "classification": "Text: {text}\n\nWhich label fits this text best? The labels are: {labels}\n"
    "Answer with one label and nothing else.",
    "multi-label": "Text: {text}\n\nWhich labels fit this text? The labels are: {labels}\n"
    'Answer with all that fit, separated by commas, or with "none". Write nothing else.',
    "tagging": "Tag each word of this sentence: {text}\n\nThe tags are: {labels}\n\n"
    "Copy the words below in order, one a line, each followed by a space and its tag. "
    "Write nothing else.\n\n{words}",
    "entities": "List the named entities in this sentence: {text}\n\nThe types are: {labels}\n\n"
    'Write one entity a line as "TYPE: entity", spelled exactly as in the sentence. '
    'If there is no entity, write "none". Write nothing else.',
    "translation": "Answer with the translation only. Translate this text into {language}:\n\n{text}",
}
_FIELDS = {
    "classification": ("text", "labels"),
    "tagging": ("text", "words", "labels"),
    "entities": ("text", "words", "labels"),
    "translation": ("text", "language"),
}
TASKS = tuple(_FIELDS)
# Other braces are text, so that a template can show JSON.
_FIELD = re.compile(r"\{([A-Za-z_]+)\}")


@frozen
class Template:
    text: str

    def uses(self, field: str) -> bool:
        return field in _FIELD.findall(self.text)

    def fill(self, values: Mapping[str, str]) -> str:
        """In one pass: braces in an item's own text stay as they are."""
        return _FIELD.sub(lambda found: values[found[1]], self.text)


def template_for(task: str, file: Path | None, *, multi_label: bool = False) -> Template:
    if task not in _FIELDS:
        raise unknown_choice("zero-shot task", task, TASKS)
    if file is None:
        return Template(_DEFAULTS["multi-label" if multi_label and task == "classification" else task])
    source = open_file(file, None)
    template = Template(source.unix_text.removesuffix("\n"))
    for found in _FIELD.finditer(template.text):
        if found[1] not in _FIELDS[task]:
            raise source.error(
                f"A prompt for {task} has no field {found[0]}.",
                f"The fields are {listing(f'{{{field}}}' for field in _FIELDS[task])}.",
                template.text.count("\n", 0, found.start()) + 1,
            )
    if not template.uses("text") and not template.uses("words"):
        raise source.error("The prompt never shows the item.", "Write {text} where its text belongs.")
    return template


# Each task as questions for a model, and its replies as answers.
#
# Of the gold answers a prompt sees only which labels exist, in alphabetical order.

#: Stands for an unreadable answer where a blank one could be right.
UNPARSED = "unparsed"
_MOST_TOKENS = 2048


class PromptFormat(ABC):
    """An answer is what the output file holds for an item: a label, labels, tags or a text."""

    #: What the output holds for an answer that can't be read.
    unreadable: ClassVar[str]

    def __init__(self, task: Task[Any], texts: Items[str] | None, labels: Iterable[str]) -> None:
        if texts is None:
            raise InputError(
                f"{task.test.name} has no input text to show the model.",
                "Give it with --source FILE, or name its column with --text-column.",
            )
        self.task, self.texts = task, texts
        #: The words that the prompt has for each label.
        self.shown = {label: label for label in labels}
        #: Parts of answers that were lost although the rest could be read.
        self.partly: Counter[str] = Counter()

    def name_labels(self, entries: Sequence[str]) -> list[str]:
        """Apply ``--labels``, and return the labels that the gold data doesn't have."""
        added = []
        for entry in entries:
            name, _, words = (entry, "", "") if entry in self.shown else entry.partition("=")
            if not (label := canonical_label(name)):
                raise InputError(f"--labels has {quoted(entry)}.", "Write LABEL or LABEL=WORDS.")
            added += [label] * (label not in self.shown)
            self.shown[label] = words.strip() or label
        if repeated := [words for words, count in Counter(self.shown.values()).items() if count > 1]:
            raise InputError(f"Two labels are shown as {quoted(repeated[0])}.", "Give each its own words.")
        self.shown = dict(sorted(self.shown.items()))
        self.names = reply_parsing.Names(self.shown)
        self.listed = ("; " if "," in "".join(self.shown.values()) else ", ").join(self.shown.values())
        return added

    def fields(self, at: int) -> Mapping[str, str]:
        return {"text": self.texts.values[at], "labels": self.listed}

    def needs_asking(self, at: int) -> bool:
        return bool(self.texts.values[at].strip())

    def budget(self, at: int) -> int:
        """Tokens enough for a plain answer, even where a tokenizer needs one for each byte."""
        return min(_MOST_TOKENS, 64 + 3 * len(self.texts.values[at].encode()))

    @abstractmethod
    def parse(self, at: int, reply: str) -> Any:
        """The answer in a reply, or None."""

    @abstractmethod
    def blank(self, at: int) -> Any:
        """The answer that counts as wrong."""

    @abstractmethod
    def sample(self, at: int) -> Any:
        """Some well-formed answer, for trying the output's format before the model is asked."""

    def _refuse_given_away(self, answers: Iterable[str], marks: str) -> None:
        """A file read in the wrong format can leave each answer inside its text."""
        pairs = [(text, answer) for text, answer in zip(self.texts.values, answers, strict=True) if answer]
        if len(pairs) > 1 and all(
            answer.strip() in (field.strip(' "') for field in (text, *re.split(marks, text)))
            or answer.strip() == text.strip()
            for text, answer in pairs
        ):
            raise InputError(
                "Every input text holds its gold answer, which the model must not see.",
                "Give the texts alone with --source, or name their column with --text-column.",
                file=self.texts.name,
            )


class LabelPrompt(PromptFormat):
    unreadable = "They count as wrong."

    def __init__(self, task: Classification) -> None:
        super().__init__(task, task.texts, label_names(task.gold))
        self._several = task.options.multi_label
        self._blank_is_right = self._several and "" in set(task.gold)
        self._refuse_given_away(task.gold, "[\t,;|]")

    def needs_asking(self, at: int) -> bool:
        return True

    def budget(self, at: int) -> int:
        sizes = [len(words.encode()) + 1 for words in self.shown.values()]
        return min(_MOST_TOKENS, 24 + (sum if self._several else max)(sizes))

    def parse(self, at: int, reply: str) -> Any:
        if not self._several:
            return self.names.one(reply)
        labels = self.names.several(reply)
        return None if labels is None else sorted(set(labels))

    def blank(self, at: int) -> Any:
        return [UNPARSED] * self._blank_is_right if self._several else ""

    def sample(self, at: int) -> Any:
        labels = list(self.shown)
        return labels[: at % 3] if self._several else labels[at % len(labels)]


class TranslationPrompt(PromptFormat):
    unreadable = "They are blank in the output."

    def __init__(self, task: Translation) -> None:
        super().__init__(task, task.source, ())
        self._refuse_given_away(task.first_references, "[\t|]")

    def parse(self, at: int, reply: str) -> Any:
        return (
            " ".join(line.strip() for line in reply.replace("\t", " ").splitlines() if line.strip()) or None
        )

    def blank(self, at: int) -> Any:
        return ""

    def sample(self, at: int) -> Any:
        return "Some words."


class TokenPrompt(PromptFormat):
    def __init__(self, task: TokenTask[Any], labels: Iterable[str]) -> None:
        test = task.test
        super().__init__(task, None if test.texts is None else Items(test.name, test.texts), labels)
        self.words = list(test.words or ())
        pairs = (
            pair for both in zip(self.words, test.values, strict=True) for pair in zip(*both, strict=True)
        )
        if all(word == tag or word.endswith((f"/{tag}", f"_{tag}", f"|{tag}")) for word, tag in pairs):
            raise InputError(
                "Every word holds its gold tag, which the model must not see.",
                "Give the words alone with --source, or name their column with --text-column.",
                file=test.name,
            )

    def fields(self, at: int) -> Mapping[str, str]:
        return {**super().fields(at), "words": "\n".join(self.words[at])}


class TagPrompt(TokenPrompt):
    unreadable = "Their words count as wrong."

    def __init__(self, task: Tagging) -> None:
        super().__init__(task, task.gold.used())
        self._none = UNPARSED if UNFILLED in self.shown else UNFILLED

    def budget(self, at: int) -> int:
        tag = max(len(words.encode()) for words in self.shown.values())
        return min(2 * _MOST_TOKENS, 32 + sum(len(word.encode()) + tag + 2 for word in self.words[at]))

    def parse(self, at: int, reply: str) -> Any:
        tags = reply_parsing.read_tags(reply, self.words[at], self.names)
        if not any(tags):
            return None
        self.partly["untagged_words"] += tags.count(None)
        return [tag or self._none for tag in tags]

    def blank(self, at: int) -> Any:
        return [self._none] * len(self.words[at])

    def sample(self, at: int) -> Any:
        return [next(iter(self.shown))] * len(self.words[at])


class EntityPrompt(TokenPrompt):
    unreadable = "Their entities count as missed."

    def __init__(self, task: Entities) -> None:
        super().__init__(task, task.gold.spans.used())
        self._end_tags = task.gold.has_end_tags
        if not self.shown:
            raise InputError(f"{task.test.name} marks no entity.", "Check the file, and --column.")

    def parse(self, at: int, reply: str) -> Any:
        found = reply_parsing.read_entities(reply, self.words[at], self.names)
        if found is None:
            return None
        self.partly["unplaced_entities"] += found[1]
        return self._tags(at, found[0])

    def blank(self, at: int) -> Any:
        return self._tags(at, [])

    def sample(self, at: int) -> Any:
        return self._tags(at, [(0, 1, next(iter(self.shown)))] if self.words[at] else [])

    def _tags(self, at: int, spans: Iterable[tuple[int, int, str]]) -> list[str]:
        """In the gold data's scheme, or ``--ill-formed drop`` would drop them all."""
        tags = [OUTSIDE] * len(self.words[at])
        for start, end, label in spans:
            marks = ["B", *"I" * (end - start - 1)]
            if self._end_tags:
                marks[-1] = "E" if end - start > 1 else "S"
            tags[start:end] = [f"{mark}-{label}" for mark in marks]
        return tags


def quiz_for(task: Task[Any], labels: Sequence[str], *, shows_labels: bool) -> PromptFormat:
    kinds: dict[str, Any] = {
        "classification": LabelPrompt,
        "tagging": TagPrompt,
        "entities": EntityPrompt,
        "translation": TranslationPrompt,
    }
    quiz: PromptFormat = kinds[task.name](task)
    if added := quiz.name_labels(labels):
        task.notices.add(
            "unknown-label",
            f"--labels adds {listing(map(quoted, added))}, which the gold data never has. To rename a "
            "label, write it as the gold data does.",
        )
    if shows_labels and not labels and all(re.fullmatch(r"-?\d+", label) for label in quiz.shown):
        raise InputError(
            f"The labels are the numbers {listing(quiz.shown)}, which tell a model nothing.",
            "Say what they mean, as in --labels 0=negative,1=positive; list ratings bare: --labels 1,2,3.",
            file=task.test.name,
        )
    return quiz
