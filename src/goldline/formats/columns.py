"""The names that people give to columns, and how a header is compared with them."""

import unicodedata
from collections.abc import Collection, Iterable

ID_NAMES = frozenset(
    {"id", "idx", "index", "uid", "uuid", "guid", "key", "item", "item_id", "row_id", "example_id"}
    | {"sample_id", "instance_id", "text_id", "tweet_id", "sent_id", "sentence_id", "seg_id", "segment_id"}
    | {"utt_id", "utterance_id"}
)
GOLD_NAMES = frozenset({"gold", "gold_label", "gold_labels", "true_label", "truth", "ground_truth", "y_true"})
PREDICTION_NAMES = frozenset(
    {"prediction", "predictions", "predicted", "predicted_label", "predicted_labels", "predicted_class"}
    | {"pred", "preds", "pred_label", "y_pred", "output", "candidates"}
)
LABEL_NAMES = frozenset(
    {"label", "labels", "class", "category", "target", "tag", "sentiment", "intent", "emotion", "topic"}
    | GOLD_NAMES
    | PREDICTION_NAMES
)
TEXT_NAMES = frozenset(
    {"text", "sentence", "tweet", "review", "content", "utterance", "input", "headline", "message", "body"}
)


def folded(header: str) -> str:
    """'Tweet ID' as 'tweet_id': case, Unicode form and the way words are joined don't count."""
    return "_".join(unicodedata.normalize("NFC", header).casefold().replace("-", " ").split())


def is_named(header: str, names: Collection[str]) -> bool:
    """Whether a header is one of the lower-case ``names``."""
    return len(header) < 200 and (header.casefold() in names or folded(header) in names)


def count_named(cells: Iterable[str], names: Collection[str]) -> int:
    """How many different ``names`` a row holds."""
    return len({folded(cell) for cell in cells if is_named(cell, names)})
