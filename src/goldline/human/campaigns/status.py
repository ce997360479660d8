"""``goldline rate status``: how far each judge is, and how attentive."""

from collections.abc import Sequence
from itertools import groupby, pairwise
from pathlib import Path
from statistics import median

from goldline.errors import listing
from goldline.formats.ratings import RULE, Attention, attention, read_ratings
from goldline.human.campaigns.export import long_table
from goldline.human.campaigns.model import DEFAULT_HOST, DEFAULT_PORT
from goldline.human.campaigns.store import Answer, Judge, open_store
from goldline.human.campaigns.wording import FILE_NAME as WORDING
from goldline.report import Input, Json, Notices, Report


def status(folder: Path, *, links: bool = False) -> Report:
    """The links are secrets, so a report holds them only when asked to."""
    with open_store(folder) as store, store.snapshot():
        judges, answers = store.judges(), store.answers()
        coverage, checks = store.judges_of_items(), store.checks_planned()
    notices = Notices()
    results = _attention(str(folder), answers, notices)
    given = {name: list(own) for name, own in groupby(answers, lambda answer: answer.judge)}
    rows = [
        {"name": judge.name}
        | ({"path": judge.path} if links else {})
        | _progress(judge, given.get(judge.name, []))
        | _checks(results.get(judge.name) or Attention(judge.name, (0, 0), (0, 0)))
        for judge in judges
    ]
    return Report(
        "campaign",
        items=len(coverage),
        counts={
            "screens": sum(judge.total for judge in judges),
            "done": len(answers),
            "checks": checks,
            "overlap": sum(count > 1 for count in coverage),
        },
        warnings=tuple(notices),
        inputs=(Input("campaign", str(store.path)), Input("wording", str(folder / WORDING))),
        details={
            "folder": str(folder),
            "protocol": store.settings.protocol,
            "systems": list(store.settings.systems),
            "seed": store.settings.seed,
            "address": f"http://{DEFAULT_HOST}:{DEFAULT_PORT}",
            "rule": RULE,
            "judges": rows,
        },
    )


def _progress(judge: Judge, answers: Sequence[Answer]) -> Json:
    # The median, so that breaks don't count.
    gaps = [later.first_saved - earlier.first_saved for earlier, later in pairwise(answers)]
    return {"screens": judge.total, "done": judge.done, "seconds": median(gaps) if gaps else None}


def _attention(name: str, answers: Sequence[Answer], notices: Notices) -> dict[str, Attention]:
    """From the exported rows, so that this and ``goldline ratings`` can't disagree."""
    results = attention(read_ratings(long_table(name, answers), notices)) if answers else []
    if failed := [result.rater for result in results if result.failed]:
        notices.add("failed-checks", f"So far, the attention checks are failed by {listing(failed, 10)}.")
    return {result.rater: result for result in results}


def _checks(result: Attention) -> Json:
    kinds = {"degraded": result.degraded, "repeat": result.repeat}
    tallies = {kind: {"passed": passed, "judged": judged} for kind, (passed, judged) in kinds.items()}
    return {**tallies, "failed": result.failed}
