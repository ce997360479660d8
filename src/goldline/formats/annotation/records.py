"""The records of spaCy and Prodigy, put into the plain form of a text with its spans or tags."""

from collections.abc import Sequence
from typing import Any

from goldline.errors import plural, quoted
from goldline.formats.base import Request
from goldline.formats.columns import SPACY_LIST_NAMES
from goldline.report import Notices

#: What ``Doc.to_json`` may say of each token, in order of preference.
_TOKEN_ATTRIBUTES = ("pos", "tag", "morph", "lemma", "dep")


def is_training_pair(record: Any) -> bool:
    """Whether a record is spaCy's text with a dictionary of its annotations."""
    return isinstance(record, list) and list(map(type, record)) == [str, dict]


def is_doc(record: dict[str, Any]) -> bool:
    """Whether a record is from spaCy's ``Doc.to_json``, whose tokens have offsets and no text."""
    tokens = record.get("tokens")
    first = tokens[0] if isinstance(tokens, list) and tokens else None
    if not isinstance(record.get("text"), str) or not _has_offsets(first) or "text" in (first or ()):
        return False
    return {key for key, value in record.items() if isinstance(value, list)} <= SPACY_LIST_NAMES


def plain_docs(docs: Sequence[dict[str, Any]], asked: str | None) -> None:
    """Give the documents either their words with one attribute, or their text with spans of characters.

    Spans don't keep the tokens, since a pipeline may cut the text otherwise than the gold data does.
    """
    groups = dict.fromkeys(key for doc in docs if isinstance(doc.get("spans"), dict) for key in doc["spans"])
    has_entities = any("ents" in doc for doc in docs)
    first = next(filter(is_doc, docs))["tokens"][0]
    attributes = [name for name in _TOKEN_ATTRIBUTES if name in first]
    if asked is None and not has_entities and not groups:
        asked = next(iter(attributes), None)
    for doc in docs:
        tokens, spans, _ = (doc.pop(key, None) for key in ("tokens", "spans", "sents"))
        if asked in attributes and isinstance(tokens, list) and all(_has_offsets(t) for t in tokens):
            doc["tokens"] = [str(doc.get("text"))[token["start"] : token["end"]] for token in tokens]
            doc[asked] = [token.get(asked) or "_" for token in tokens]
            continue
        for group in groups:
            doc[f"spans.{group}"] = spans.get(group, []) if isinstance(spans, dict) else []
        if has_entities or not groups:
            doc.setdefault("ents", [])


def _has_offsets(token: Any) -> bool:
    return isinstance(token, dict) and type(token.get("start")) is type(token.get("end")) is int


def plain_tasks(tasks: Sequence[dict[str, Any]], lines: Sequence[int], request: Request) -> None:
    """Give Prodigy's tasks the ``spans`` that it omits where there are none, and warn of refused tasks."""
    if any("spans" in task for task in tasks):
        for task in tasks:
            task["spans"] = task.get("spans") or []
    if request.gold is None:
        answers = [str(task.get("answer")) for task in tasks]
        warn_unaccepted(request.file.name, answers, lines, ("reject", "ignore"), request.notices)


def warn_unaccepted(
    name: str, answers: Sequence[str], lines: Sequence[int], unusable: Sequence[str], notices: Notices
) -> None:
    """Warn of gold items whose annotation Prodigy's user didn't accept."""
    if found := [at for at, answer in enumerate(answers) if answer in unusable]:
        notices.add(
            "unlabelled-gold",
            f"{name} has {plural(len(found), 'item')} that the annotator didn't accept, scored "
            f"like the others; the first has the answer {quoted(answers[found[0]])}, on line "
            f"{lines[found[0]]}. Remove them here and from the outputs.",
        )
