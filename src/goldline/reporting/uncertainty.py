"""The words and citations for a report's intervals and tests, in captions and the methods paragraph."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TypeAlias

from goldline.errors import listing, plural
from goldline.frozen import frozen
from goldline.report import BOOTSTRAP_ALONE, Comparison, Method, Report

# The works that a methods paragraph can cite. Each has its entry in ``references.bib``.


@frozen
class Citation:
    key: str
    label: str


BLEU = Citation("papineni-etal-2002-bleu", "Papineni et al., 2002")
CHRF = Citation("popovic-2015-chrf", "Popović, 2015")
CHRF_PLUS = Citation("popovic-2017-chrf", "Popović, 2017")
TER = Citation("snover-etal-2006-study", "Snover et al., 2006")
SACREBLEU = Citation("post-2018-call", "Post, 2018")
COMET = Citation("rei-etal-2020-comet", "Rei et al., 2020")
COMET_22 = Citation("rei-etal-2022-comet", "Rei et al., 2022")
MER_WIL = Citation("morris-etal-2004-wer", "Morris et al., 2004")
CONLL = Citation("tjong-kim-sang-de-meulder-2003-introduction", "Tjong Kim Sang and De Meulder, 2003")
COHEN = Citation("cohen-1960-coefficient", "Cohen, 1960")
FLEISS = Citation("fleiss-1971-measuring", "Fleiss, 1971")
ALPHA = Citation("hayes-krippendorff-2007-answering", "Hayes and Krippendorff, 2007")
GWET = Citation("gwet-2008-computing", "Gwet, 2008")
BRADLEY_TERRY = Citation("bradley-terry-1952-rank", "Bradley and Terry, 1952")
WILSON = Citation("wilson-1927-probable", "Wilson, 1927")
EXPANDED = Citation("hesterberg-2015-teachers", "Hesterberg, 2015")
RANDOMIZATION = Citation("riezler-maxwell-2005-pitfalls", "Riezler and Maxwell, 2005")
BOOTSTRAP = Citation("koehn-2004-statistical", "Koehn, 2004")
CORRECTED_T = Citation("nadeau-bengio-2003-inference", "Nadeau and Bengio, 2003")
HOLM = Citation("holm-1979-simple", "Holm, 1979")

_METRICS = {
    "bleu": BLEU,
    "chrf": CHRF,
    "chrf++": CHRF_PLUS,
    "ter": TER,
    "comet": COMET,
    "mer": MER_WIL,
    "wil": MER_WIL,
    "cohen": COHEN,
    "fleiss": FLEISS,
    "alpha": ALPHA,
    "ac1": GWET,
}


def of_metric(name: str, signature: str, task: str | None) -> Citation | None:
    if name == "comet" and "wmt22-comet-da" in signature:
        return COMET_22
    if name == "f1" and task == "entities":
        return CONLL
    if name.endswith("strength") and "bradley" in signature.lower():
        return BRADLEY_TERRY
    return _METRICS.get(name)


def bibtex(citations: Iterable[Citation]) -> str:
    text = Path(__file__).with_name("references.bib").read_text(encoding="utf-8")
    entries = {entry[entry.index("{") + 1 : entry.index(",")]: entry.strip() for entry in text.split("\n\n")}
    return "\n\n".join(entries[citation.key] for citation in dict.fromkeys(citations))


# The words for a report's intervals and tests, in captions and in the methods paragraph.


@frozen
class Signature:
    text: str


Part: TypeAlias = str | Signature | Citation


@frozen
class Test:
    """``setting`` says how it was run, and ``scope`` on which pairs, if not on all."""

    name: str
    source: Citation | None = None
    setting: str = ""
    scope: str = ""


_RATINGS = {"mean": "mean rating", "z": "mean z-score"}
_INTERVALS: dict[str, Sequence[Part]] = {
    "Wilson": ["Wilson's score interval", WILSON, " on the effective number of trials"],
    "corrected resampled t": ["the corrected resampled t statistic", CORRECTED_T],
    "Dirichlet": ["a Bayesian bootstrap with a prior for unseen errors"],
    "bootstrap and jackknife": [
        "the expanded percentile bootstrap",
        EXPANDED,
        " or the jackknife t, whichever reaches further from the score",
    ],
}


def level(method: Method) -> str:
    return f"{method.confidence * 100:g}%"


def units(report: Report) -> str:
    return plural(report.unit.count, report.unit.noun) if report.unit else ""


def tests_used(report: Report, pairs: Iterable[Comparison]) -> list[Test]:
    """The tests behind these pairs. ``Method.test`` is only what was asked for: runs overrule it."""
    method = report.method
    if method is None or not method.test:
        return []
    if "corrected" in method.test:
        return [Test("corrected resampled t", CORRECTED_T)]
    repeated = runs_of(report)
    with_runs = {pair.a in repeated or pair.b in repeated for pair in pairs if pair.p is not None}
    scope = "where a system has several runs" if False in with_runs else ""
    welch = Test("Welch t", None, "with the variance of both the units and the runs", scope)
    return [welch if several else _asked_for(report, method) for several in sorted(with_runs)]


def _asked_for(report: Report, method: Method) -> Test:
    draws = f"with {plural(method.resamples, 'resample')} (seed {method.seed})"
    if method.test == "bootstrap":
        if report.unit is None or report.unit.count < BOOTSTRAP_ALONE:
            draws += ", its p raised to a randomization test's where that was larger"
        return Test("paired bootstrap", BOOTSTRAP, draws)
    if method.test != "randomization":
        return Test(str(method.test))
    if report.unit is not None and report.unit.count < method.resamples.bit_length():
        return Test(
            "exact randomization", None, f"over all {2**report.unit.count:,} ways to swap the outputs"
        )
    return Test("approximate randomization", RANDOMIZATION, draws)


def runs_of(report: Report) -> dict[str, int]:
    """The rows that are means over runs, and how many each has."""
    runs = {row.name: max((len(s.runs) for s in row.scores.values()), default=0) for row in report.systems}
    return {name: count for name, count in runs.items() if count > 1}


def verdict_tests(report: Report) -> list[Comparison]:
    """Those against baselines. A human row that covers few items has a test of its own."""
    floor = {row.name for row in report.systems if row.role == "baseline"}
    return [test for row in report.systems if row.verdict for test in row.verdict.tests if test.b in floor]


def family_size(report: Report) -> int:
    """The most pairs that one metric's correction covers."""
    return max(Counter(pair.metric for pair in report.comparisons if pair.p is not None).values(), default=0)


def test_in_brief(report: Report, method: Method) -> str:
    """Averages over sets have tests of their own, which only the paragraph has room for."""
    suite = "sets" in report.details
    names = [] if suite else [test.name for test in tests_used(report, report.comparisons)]
    corrected = method.correction == "holm" and (suite or family_size(report) > 1)
    return (
        (f"{' or '.join(names)} test, " if names else "")
        + f"p > {1 - method.confidence:.4g}"
        + (" after Holm's correction" if corrected else "")
    )


def in_a_sentence(metric: str, title: str) -> str:
    """'precision' for 'Precision', but BLEU and Cohen's kappa keep their capitals."""
    if title in _RATINGS:
        return _RATINGS[title]
    first = re.split("[ -]", title)[0]
    common = first.isalpha() and first.istitle() and len(first) > 2 and first.lower() in metric
    return title[0].lower() + title[1:] if common else title or metric


def interval_sentence(report: Report) -> Iterator[Part]:
    given = _with_intervals(report)
    if report.method is None or not given:
        yield "No intervals were computed. "
        return
    yield f"The {level(report.method)} confidence intervals"
    if report.unit:
        yield f" take the {report.unit.noun} as the sampling unit (n = {report.unit.count:,}) and"
    yield from interval_methods([report], " use ")
    if report.method.resamples and not report.method.test:
        yield f" ({plural(report.method.resamples, 'draw')}, seed {report.method.seed})"
    yield ". "
    if lacking := [
        in_a_sentence(key, info.title) for key, info in report.metrics.items() if key not in given
    ]:
        yield f"No interval is given for {listing(lacking, len(lacking))}. "


def _with_intervals(report: Report) -> list[str]:
    """A metric names its method even where the interval was withheld."""
    rows = (report.scores, *(row.scores for row in report.systems))
    given = {name for scores in rows for name, score in scores.items() if score.low is not None}
    return [name for name, info in report.metrics.items() if info.interval and name in given]


def interval_methods(reports: Iterable[Report], opening: str) -> Iterator[Part]:
    by_method: dict[str, dict[str, None]] = {}
    for report in reports:
        for name in _with_intervals(report):
            info = report.metrics[name]
            by_method.setdefault(str(info.interval), {})[in_a_sentence(name, info.title)] = None
    for at, (method, titles) in enumerate(by_method.items()):
        name, _, rest = method.partition(", ")
        yield ", and " if at else opening
        if len(by_method) > 1:
            yield f"for {listing(titles, len(titles))} "
        yield from _INTERVALS.get(name, [f"the {name}"])
        yield f" ({rest})" if rest else ""


def described(tests: Iterable[Test]) -> Iterator[Part]:
    for at, test in enumerate(tests):
        yield ", or " if at else ""
        yield f"{test.scope} " if test.scope else ""
        yield from (f"a two-sided {test.name} test", test.source or "")
        yield f" {test.setting}" if test.setting else ""


def test_sentences(report: Report) -> Iterator[Part]:
    method, floor = report.method, verdict_tests(report)
    pairs = [*report.comparisons, *floor]
    if method is None or not pairs or not (tests := tests_used(report, pairs)):
        return
    yield f"Differences{'' if report.comparisons else ' from the baselines'} were tested "
    yield from (f"at the {1 - method.confidence:.4g} level, using ", *described(tests), ". ")
    if method.correction == "holm" and (size := family_size(report)) > 1:
        against = report.details.get("against")
        family = f"comparisons with {against}" if against else "pairs of systems"
        even = len(report.comparisons) == size * len({pair.metric for pair in report.comparisons})
        yield from ("Holm's method", HOLM, " corrects each metric's p-values for ")
        yield f"{'the' if even else 'up to'} {size:,} {family}"
        yield "; tests against the baselines are not corrected. " if floor and not against else ". "
