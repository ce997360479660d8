"""Machine translation, and any other task that rewrites a source text."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from goldline.counts import dense
from goldline.data import References
from goldline.errors import InputError, plural, unknown_choice
from goldline.metrics.base import FullMetric
from goldline.metrics.bleu import BLEU
from goldline.metrics.chrf import ChrF
from goldline.metrics.error_rates import WER
from goldline.metrics.ter import TER, ter_texts
from goldline.report import Notices
from goldline.tasks.base import Options, Scored, SystemEntry
from goldline.tasks.common import text_baselines as baselines
from goldline.tasks.common.text_hazards import NOTICEABLE
from goldline.tasks.common.texts import TEXT_OPTIONS, TextTask, as_written
from goldline.text.alignment import SUBSTITUTED
from goldline.text.tokenizers import check_tokenizer, default_tokenizer

# Tells when segments are so long that TER's limited search overstates the edits.

#: About 300 words. A shorter text seldom strays 25 words from the diagonal.
_LONG_CHARACTERS = 2_000


def check_long_ter(task: TextTask, ter: FullMetric, scored: Sequence[Scored[list[str]]]) -> None:
    """Shifts can only save edits, so any beyond the plain edit distance come from the search."""
    long = [at for at, text in enumerate(task.first_references) if len(text) > _LONG_CHARACTERS]
    if not long or not scored or not isinstance(ter, TER):
        return
    seen = partial(ter_texts, case_sensitive=ter.case_sensitive, no_punct=ter.no_punct)
    outputs = [seen([run.output[at] for at in long]) for run in scored]
    references = [seen(task.prepare([texts[at] for at in long])) for texts in task.references]
    gold = References(*references)
    searched = np.array([dense(counts)[:, 0] for counts in ter.count(gold, outputs)])
    plain = np.array([dense(counts)[:, SUBSTITUTED:].sum(axis=1) for counts in WER().count(gold, outputs)])
    excess = np.maximum(searched - plain, 0).sum(axis=1)
    if not excess.any():
        return
    run = scored[int(excess.argmax())]
    sums = dense(ter.count(task.gold, [run.output])[0]).sum(axis=0)
    now, bound = ter.score(np.array([sums, sums - [excess.max(), 0]]))
    if now - bound >= NOTICEABLE:
        task.notices.add(
            "long-segments",
            f"TER's search loses its way in {plural(len(long), 'very long segment')}, as sacrebleu's does. "
            f"For {run.name}, a full search would give at most {bound:.1f}, not {now:.1f}. Score by "
            "sentence or paragraph, or use -m chrf.",
        )


METRICS = ("chrf", "bleu", "chrf++", "ter", "comet")


class Translation(TextTask):
    name = "translation"
    noun = "segment"
    accepts = TEXT_OPTIONS | {"source", "train_source", "smooth", "smooth_value", "comet_model"}
    baseline_advice = "Add --source FILE, or --baseline with a simple system's output."

    def __init__(self, options: Options, notices: Notices) -> None:
        if options.tokenize is not None:
            check_tokenizer(options.tokenize)
        super().__init__(options, notices)

    def default_metrics(self) -> Sequence[str]:
        return METRICS[:2]

    def metric(self, name: str) -> FullMetric:
        if name == "chrf":
            return ChrF()
        if name == "chrf++":
            return ChrF(word_order=2)
        if name == "bleu":
            return self._bleu()
        if name == "ter":
            from goldline.metrics.ter import TER

            return TER()
        if name == "comet":
            return self._comet()
        raise unknown_choice("translation metric", name, METRICS)

    def anchors(self, primary: FullMetric) -> Iterator[SystemEntry]:
        if self.source is not None:
            yield baselines.copy_source(self.prepare(self.source.values))
        yield self.constant_row()
        if self.source is not None and self.train is not None and self.train_source is not None:
            row = baselines.nearest_neighbour(self.source.values, self.train_source.values, self.train.values)
            yield replace(row, runs=(self.prepare(row.runs[0]),))
        elif self.train_source is not None and self.options.train_source is not None:
            needed = "--source" if self.source is None else "--train"
            self.notices.add("unused-option", f"The nearest-neighbour baseline also needs {needed}.")

    def check(self, metrics: Sequence[FullMetric], scored: Sequence[Scored[list[str]]]) -> None:
        super().check(metrics, scored)
        for metric in (metric for metric in metrics if metric.name == "comet"):
            from goldline.models.comet.metric import Comet

            if isinstance(metric, Comet):
                metric.check(self.gold, [(run.name, run.output, as_written(run.output)) for run in scored])
        for metric in (metric for metric in metrics if metric.name == "ter"):
            check_long_ter(self, metric, scored)

    def _bleu(self) -> FullMetric:
        options = self.options
        given: dict[str, Any] = {"smooth": options.smooth, "smooth_value": options.smooth_value}
        return BLEU(
            tokenize=options.tokenize or default_tokenizer(self.normalize.language),
            **{key: value for key, value in given.items() if value is not None},
        )

    def _comet(self) -> FullMetric:
        if self.source is None:
            raise InputError("COMET reads the source text too.", "Add --source FILE.")
        from goldline.models.comet.metric import comet_metric

        if {"lower", "punct"}.intersection(self.options.normalize):
            self.notices.add(
                "normalized-for-model",
                "COMET was trained on text with its case and punctuation, which --normalize has taken from "
                "the outputs and references. Score it in a run of its own to compare with published figures.",
            )
        return comet_metric(
            list(self.source.values), self.options.comet_model, self.options.language, self.notices
        )
