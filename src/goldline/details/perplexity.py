"""The details of a report of kind 'perplexity'."""

from collections.abc import Iterator
from typing import TypedDict

from goldline.details import Excerpt, Excerpts, Records, ReportDetails, details_of, missing_keys
from goldline.details.score import Leaks, leaderboard_faults, leak_faults
from goldline.report import Report

#: The names of the two metrics that every such report has beside the perplexity.
KNOWN_PERPLEXITY, BITS_PER_BYTE = "perplexity-known", "bits-per-byte"


class ImpossibleToken(TypedDict):
    """A token to which a model gave probability zero, with its file and line."""

    token: Excerpt
    place: str


class ModelDetails(TypedDict, total=False):
    """The counts behind one model's scores. The uniform baselines have none."""

    unit: str  # What a token is, such as 'word'.
    tokens: int  # The number of tokens that were predicted, end marks included.
    unknown: int
    unknown_rate: float  # A percentage of the tokens, end marks left out.
    vocabulary: int | None
    log_probability: float | None  # The natural logarithm. None if some token is impossible.
    zeros: int  # The number of tokens with probability zero.
    excerpts: Excerpts[list[ImpossibleToken]]
    window: int  # A causal model's window, in tokens.
    stride: int  # How far that window moves at each step.
    revision: str | None  # The commit of a model from a hub.


class ComparableModels(TypedDict):
    """Models that predict the same tokens, so that their perplexities can be compared."""

    models: list[str]
    floor: str | None  # The name of their uniform baseline, if their vocabulary is known.
    spelled: bool  # Whether they predict every byte, so that their bits per byte compare with any model's.


class DevTrial(TypedDict):
    """One n-gram order at its best add-k constant, with its perplexity on the held-out text."""

    order: int
    k: float | None
    perplexity: float | None


class DevChoice(TypedDict):
    """The n-gram model that did best on the held-out text, and all that were tried."""

    file: str
    order: int
    k: float | None
    trials: list[DevTrial]


class PerplexityDetails(ReportDetails):
    """The details of a report of kind 'perplexity'."""

    noun: str
    ranked: bool  # Whether the primary metric compares all of the models.
    comparable: list[ComparableModels]
    mixed_ends: bool  # Whether only some of the models predict the ends of lines.
    leaks: Leaks | None
    dev: DevChoice | None
    test_uses: int | None
    saved: str | None  # The name of the model that --save-arpa wrote.
    unchecked: list[str]  # The models whose training text wasn't searched for leaks.


_COUNTS = ("tokens", "unknown", "unknown_rate", "vocabulary", "zeros")


def _faults(report: Report) -> Iterator[str]:
    yield from leaderboard_faults(report)
    yield from missing_keys("metrics", report.metrics, [KNOWN_PERPLEXITY, BITS_PER_BYTE])
    yield from missing_keys("counts", report.counts, ["bytes"])
    for at, system in enumerate(report.systems):
        if system.role == "system":
            yield from missing_keys(f"systems[{at}].details", system.details, _COUNTS)
    details = details_of(report, PerplexityDetails)
    models = {system.name for system in report.systems if system.role == "system"}
    for at, group in enumerate(details["comparable"]):
        if not group["models"] or not models.issuperset(group["models"]):
            yield f"details.comparable[{at}].models doesn't name models of this report"
    yield from leak_faults(details["leaks"], (), list(report.metrics)[:1])
    dev = details["dev"]
    if dev is not None and dev["k"] is not None and any(trial["k"] is None for trial in dev["trials"]):
        yield "details.dev.trials lacks a value of k"


PERPLEXITY = Records(PerplexityDetails, ModelDetails, faults=_faults)
