"""What scoring asks of a task."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import field
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar

from goldline.counts import Counts, Indices
from goldline.data import Data
from goldline.formats.items import Items
from goldline.formats.text_file import ReadOptions
from goldline.frozen import frozen
from goldline.metrics.base import FullMetric
from goldline.report import Input, Json, Notices, Role

# A row of the scale before it is scored.

BUILT_IN_NAMES = frozenset(
    {
        "best-of-systems",
        "constant",
        "copy-source",
        "lookup",
        "most-frequent",
        "naive-bayes",
        "nearest-neighbour",
        "oracle",
        "oracle-closed",
        "random",
        "uniform",
        "unigram",
    }
)


@frozen
class SystemEntry:
    """A system, baseline or ceiling. It has ``runs``, ``counts`` or a ``quoted`` number.

    ``runs`` holds one ordinary output for each run. A row that isn't an output against the gold
    data (agreement between people) gives ``counts`` for a metric instead: one row an item, zeros
    where it has no data, or None if it has no such score. An ``exact`` oracle can't be beaten
    within its limits, and so decides verdicts. ``builtin_only`` marks the expected counts of
    random guessing, which a user's own metric couldn't read.

    With a per-label metric, ``labels`` names the columns of ``counts``. A ``partial`` row has data for
    only some of the items.
    """

    name: str
    role: Role
    definition: str | None = None
    runs: tuple[Any, ...] = ()
    counts: Callable[[FullMetric], Counts | None] | None = None
    quoted: float | None = None
    exact: bool = False
    builtin_only: bool = False
    labels: Callable[[FullMetric], Sequence[str]] | None = None
    partial: bool = False


def quoted_entry(role: Role, score: float) -> SystemEntry:
    return SystemEntry(role, role, "A quoted score: it has no interval, and can't be tested.", quoted=score)


# What a task hands to the leak check.


@frozen
class LeakSide:
    """Test texts, one an item, and the training texts to look for them in.

    ``name`` is 'source', 'reference' or 'text'. Labels, where the task has one an item, show
    leaked items whose answers conflict. ``further`` holds the references after the first.
    """

    name: str
    test: Items[str]
    train: Items[str]
    test_labels: Sequence[str] | None = None
    train_labels: Sequence[str] | None = None
    further: Sequence[Sequence[str]] = ()


# What a task is given besides the outputs. The fields are ``goldline.score``'s arguments.


@frozen
class Options:
    """A task lists in ``accepts`` the fields that it uses; setting any other is refused."""

    # Every task
    gold: tuple[Data, ...]
    reading: ReadOptions = field(default_factory=ReadOptions)
    source: Data | None = None
    train: Data | None = None
    train_source: Data | None = None
    candidates: tuple[Data, ...] = ()
    missing: str = "refuse"

    # Texts
    tokenize: str | None = None
    smooth: str | None = None
    smooth_value: float | None = None
    normalize: tuple[str, ...] = ()
    language: str | None = None
    rules: tuple[Path, ...] = ()
    variants: Data | None = None
    graphemes: bool = False
    word_languages: Data | None = None
    comet_model: str | None = None

    # Labels
    positive: str | None = None
    beta: float | None = None
    costs: Data | None = None
    abstain: str | None = None
    multi_label: bool = False
    label_separator: str | None = None

    # Tokens
    lexicon: Data | None = None
    ill_formed: str | None = None


# What scoring asks of a task. One instance holds the data of one evaluation.

Output = TypeVar("Output")


@frozen
class Scored(Generic[Output]):
    """One run of one of the user's systems, with its score on each metric (NaN if undefined)."""

    name: str
    output: Output
    values: Mapping[str, float]


class Task(ABC, Generic[Output]):
    """Reads the gold data when built. An ``Output`` is one system's answers in gold order."""

    name: ClassVar[str]
    #: What one item is called: 'segment', 'sentence'.
    noun: ClassVar[str]
    #: The fields of ``Options`` that the task uses, besides ``gold`` and ``reading``.
    accepts: ClassVar[frozenset[str]]
    #: What a user can add to get a baseline when there is none.
    baseline_advice: ClassVar[str] = "Add --train FILE, or --baseline with a simple system's output."

    #: The test items: their ids, lines, columns and documents.
    test: Items[Any]
    #: The gold data as this task's metrics take it.
    gold: Any
    #: Changes made to both sides before any metric, as signature fields: 'normalize:nfc'.
    preparation: str = ""

    def __init__(self, options: Options, notices: Notices) -> None:
        self.options = options
        self.notices = notices
        self.inputs: list[Input] = []
        #: The gold and source files read so far, each in its own order, for matching a leak scan.
        self.test_files: list[Items[Any]] = []

    def record(self, role: str, items: Items[Any]) -> None:
        """Note a file that was read, for the report's list of inputs."""
        if items.sha256 is not None:
            self.inputs.append(Input(role, items.name, items.sha256))
            if role in ("gold", "source"):
                self.test_files.append(items)

    @abstractmethod
    def read_output(self, name: str, data: Data) -> Output:
        """Read a system's output, and pair it with the gold items."""

    @abstractmethod
    def default_metrics(self) -> Sequence[str]:
        """Names, the primary metric first."""

    @abstractmethod
    def metric(self, name: str) -> FullMetric:
        """The metric of this name with the options applied; an unknown name is refused."""

    @abstractmethod
    def anchors(self, primary: FullMetric) -> Iterable[SystemEntry]:
        """Every baseline, oracle and human row that the given data allows, but for n-best lists."""

    @abstractmethod
    def read_candidates(self, data: Data) -> Sequence[Output]:
        """An n-best list as whole outputs, best first; a shorter list repeats its last entry."""

    @abstractmethod
    def choose(self, outputs: Sequence[Output], choices: Indices) -> Output:
        """The output that takes item i from ``outputs[choices[i]]``."""

    @abstractmethod
    def plain(self, output: Output | None = None) -> Any:
        """An output, or with None the gold data, as the plain lists that a user's metric takes."""

    def own_output(self) -> Data | None:
        """The output to score when none is named, for a gold file that holds one too."""
        return None

    def check(self, metrics: Sequence[FullMetric], scored: Sequence[Scored[Output]]) -> None:
        """Add the warnings that need scores, such as the effect of a text hazard."""

    def describe(self, output: Output) -> Json:
        """A system's breakdown for its ``details``: by class, by tag, by kind of error."""
        return {}

    def likely_cause(self, output: Output) -> str | None:
        """For an output worse than every baseline, a sentence on what probably went wrong."""
        return None

    def leak_sides(self) -> Sequence[LeakSide]:
        """The texts to check for leaks; none where there is no training text."""
        return ()
