"""The works that a methods paragraph cites. A metric's citation needs only an entry in ``references.bib``."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path
from typing import NamedTuple

from goldline.frozen import frozen


class _Work(NamedTuple):
    label: str
    metrics: list[str]
    entry: str


@frozen
class Citation:
    """A work in ``references.bib``, by its BibTeX key."""

    key: str

    @property
    def label(self) -> str:
        """The authors and the year, as in 'Post, 2018'."""
        return _works()[self.key].label


SACREBLEU = Citation("post-2018-call")
WILSON = Citation("wilson-1927-probable")
EXPANDED = Citation("hesterberg-2015-teachers")
RANDOMIZATION = Citation("riezler-maxwell-2005-pitfalls")
BOOTSTRAP = Citation("koehn-2004-statistical")
CORRECTED_T = Citation("nadeau-bengio-2003-inference")
HOLM = Citation("holm-1979-simple")
STEP_DOWN = Citation("westfall-young-1993-resampling")
SIMULTANEOUS = Citation("dunn-1961-multiple")


def for_metric(name: str, signature: str) -> Citation | None:
    """The work to cite for a metric. A match on name and signature wins over one on the name alone."""
    matches = []
    for key, work in _works().items():
        for pattern, _, setting in (metric.partition(" with ") for metric in work.metrics):
            if fnmatchcase(name, pattern) and setting in signature.lower():
                matches.append((len(setting), key))
    return Citation(max(matches)[1]) if matches else None


def bibtex(citations: Iterable[Citation]) -> str:
    """The BibTeX entries of these works, each once."""
    return "\n\n".join(_works()[citation.key].entry for citation in dict.fromkeys(citations))


@cache
def _works() -> dict[str, _Work]:
    text = Path(__file__).with_name("references.bib").read_text(encoding="utf-8")
    found = re.findall(r"^% label: (.*)\n((?:% metric: .*\n)*)(@\w+\{(.*?),(?:\n.+)+)", text, re.MULTILINE)
    return {
        key: _Work(label, re.findall("% metric: (.*)", metrics), entry)
        for label, metrics, entry, key in found
    }
