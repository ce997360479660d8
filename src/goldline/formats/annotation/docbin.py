"""spaCy's binary DocBin, which is refused with the way to convert it."""

from goldline.errors import InputError
from goldline.formats.base import Format, Request
from goldline.formats.items import Items
from goldline.formats.tokens.tagged import Sentences

#: A line of Python that prints the documents of the file named after it as JSON Lines.
CONVERSION = (
    "import json, sys, spacy; from spacy.tokens import DocBin; "
    "[print(json.dumps(d.to_json())) for d in DocBin().from_disk(sys.argv[1]).get_docs(spacy.vocab.Vocab())]"
)


class DocBin(Format):
    """Only spaCy can read these files, since they hold its hashes in place of words."""

    def read_sentences(self, request: Request) -> Sentences:
        raise _refusal(request)

    def read_labels(self, request: Request) -> Items[str]:
        raise _refusal(request)


def _refusal(request: Request) -> InputError:
    return request.file.error(
        "This is spaCy's binary format.",
        f'Convert it where spaCy is installed: python -c "{CONVERSION}" FILE.spacy > FILE.jsonl',
    )
