"""N-gram models without a report around them."""

from goldline.formats.items import Items
from goldline.formats.text_file import open_file
from goldline.models.ngram.arpa import read_arpa
from goldline.models.ngram.training import NgramConfig, count_ngrams
from goldline.report import Notices


def train_model(lines, order, *, smoothing="kneser-ney", k=None, characters=False):
    counts = count_ngrams(Items("lines", list(lines)), order, characters=characters)
    return NgramConfig((order,), smoothing, k, characters).fit(counts, order, Notices())


def load_model(path):
    return read_arpa(open_file(path), Notices())


def line_logprobs(model, lines):
    found = model.predict(Items("lines", list(lines)))
    return found.by_line(found.logprobs)
