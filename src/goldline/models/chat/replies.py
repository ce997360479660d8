"""Asks a model each distinct question once, and caches every reply at once, so that a run can resume."""

import json
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import asdict
from typing import NamedTuple, Protocol

from goldline import progress
from goldline.cache import Cache, digest
from goldline.errors import InputError, plural
from goldline.frozen import frozen
from goldline.report import Notices


class Question(NamedTuple):
    prompt: str
    max_tokens: int


@frozen
class Reply:
    """A model's answer to one question.

    ``cut`` says whether the token limit ended it, and ``refusal`` why there is no answer. ``served_by`` is
    the model's name as the server gave it, and ``sampled`` says that the server refused a temperature of 0.
    """

    text: str = ""
    cut: bool = False
    refusal: str | None = None
    served_by: str | None = None
    sampled: bool = False


class Model(Protocol):
    """What ``ask`` needs of a chat model."""

    @property
    def identity(self) -> bytes:
        """A hash of everything but the question that affects a reply. It is the key of the cache."""

    def answer(self, questions: Sequence[Question]) -> Generator[dict[Question, Reply], None, None]:
        """Replies to every question, a few at a time and in any order."""


def ask(
    model: Model,
    questions: Sequence[Question],
    notices: Notices,
    *,
    fresh: bool,
    before_asking: Callable[[], None],
) -> tuple[dict[Question, Reply], set[Question]]:
    """A reply to each question, and which of them came from the cache."""
    keys = {question: digest(*question) for question in questions}
    with Cache("zeroshot", model.identity, notices) as cache:
        stored = {} if fresh else cache.get(keys.values())
        replies = {
            question: Reply(**json.loads(stored[key])) for question, key in keys.items() if key in stored
        }
        cached, pending = set(replies), [question for question in keys if question not in replies]
        if not pending:
            return replies, cached
        before_asking()
        try:
            with (
                closing(model.answer(pending)) as batches,
                progress.step("Asking the model", len(pending)) as advance,
            ):
                for batch in batches:
                    replies.update(batch)
                    # A refusal isn't cached: the server may get a longer context or another filter.
                    kept = {question: reply for question, reply in batch.items() if reply.refusal is None}
                    cache.put({keys[key]: json.dumps(asdict(reply)).encode() for key, reply in kept.items()})
                    advance(len(batch))
        except InputError as error:
            if not replies or not cache.working:
                raise
            raise InputError(
                error.cause,
                f"{error.cure} The same command will resume after {len(replies):,} of "
                f"{plural(len(keys), 'answer')}.",
            ) from None
    return replies, cached
