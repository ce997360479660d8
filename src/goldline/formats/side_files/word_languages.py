"""A language tag for each word of the reference, laid out like the reference itself."""

from collections.abc import Sequence

from goldline.data import Data, as_list, as_path
from goldline.errors import plural
from goldline.formats.items import Items, Segments, pair
from goldline.formats.reader import Reader


def read_word_tags(data: Data, test: Segments, references: Sequence[str], reader: Reader) -> Items[list[str]]:
    """The language tags of each item, in gold order. In memory, an item is a text or a sequence of tags."""
    if as_path(data) is None:
        data = [
            " ".join(map(str, tags)) if hasattr(tags, "__len__") and not isinstance(tags, str) else tags
            for tags in as_list(data, "word_languages")
        ]
    plain = reader.using(
        column=None,
        text_column=None,
        id_column=None,
        input_format="lines" if test.format == "lines" else None,
    )
    file = plain.texts(data, "word_languages", gold=test)
    order = pair(test, file, reader.notices)
    tags = [file.values[at].split() for at in order]
    for item, text in enumerate(references):
        if len(tags[item]) != (words := len(text.split())):
            raise file.error(
                order[item],
                f"It has {plural(len(tags[item]), 'tag')} for the {plural(words, 'word')} "
                f"at {test.place(item)}.",
                "Give one tag for each word between spaces, and - for a word of no language.",
            )
    return Items(file.name, tags, sha256=file.sha256, file_format="lines")
