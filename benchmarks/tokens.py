"""Entities and tagging against seqeval's report, as whole processes with intervals."""

import argparse
import json
import math
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.harness import in_process, measure, print_table, tool
from goldline.metrics import EntityF1
from goldline.metrics.entities import MATCHES

SENTENCE = 20
WORDS = 50_000

SEQEVAL = """
import sys
from seqeval.metrics import classification_report
def read(path):
    blocks = open(path, encoding="utf-8").read().strip().split("\\n\\n")
    return [[line.split()[-1] for line in block.split("\\n")] for block in blocks]
report = classification_report(read(sys.argv[1]), read(sys.argv[2]), output_dict=True, zero_division=0)
print(100 * report["micro avg"]["f1-score"])
"""


def make_tags(tokens: int, types: int) -> tuple[list[str], list[str]]:
    """Gold IOB2 tags with an entity in one token of five, and an output that changes one tag in twenty."""
    generator = np.random.default_rng(0)
    gold = ["O"] * tokens
    starts = np.flatnonzero(generator.random(tokens // 4) < 0.4) * 4
    lengths, kinds = generator.integers(1, 4, len(starts)), generator.integers(types, size=len(starts))
    for start, length, kind in zip(starts, lengths, kinds, strict=True):
        gold[start : start + length] = [f"B-T{kind}", *[f"I-T{kind}"] * (length - 1)]
    output = list(gold)
    for at, other in generator.integers(tokens, size=(tokens // 20, 2)):
        output[at] = gold[other]
    return gold, output


def write_files(folder: Path, tokens: int, types: int) -> list[Path]:
    words = np.random.default_rng(1).zipf(1.2, tokens) % WORDS
    paths = [folder / "gold.conll", folder / "system.conll"]
    for path, tags in zip(paths, make_tags(tokens, types), strict=True):
        lines = (
            f"word{word}\t{tag}\n" + "\n" * (at % SENTENCE == 0)
            for at, (word, tag) in enumerate(zip(words, tags, strict=True), 1)
        )
        path.write_text("".join(lines), encoding="utf-8")
    return paths


def whole_processes(tokens: int, types: int) -> list[list[object]]:
    rows: list[list[object]] = []
    with tempfile.TemporaryDirectory() as folder:
        gold, output = write_files(Path(folder), tokens, types)
        peer = measure([sys.executable, "-c", SEQEVAL, gold, output], repeats=1)
        timings = {"seqeval's report": peer}
        for task in ("entities", "tagging"):
            timings[task] = measure(
                [tool("goldline"), "score", task, "--gold", gold, output, "--format", "json"]
            )
    f1 = json.loads(timings["entities"].output)["systems"][0]["scores"]["f1"]["value"]
    if not math.isclose(f1, float(peer.output), rel_tol=1e-9):
        raise RuntimeError(f"goldline gives an F1 of {f1}, and seqeval {peer.output}")
    for name, timing in timings.items():
        figures = (f"{timing.seconds:.2f}", f"{timing.cpu_seconds:.2f}", f"{timing.megabytes:.0f}")
        rows.append([name, f"{2 * types + 1:,}", *figures, f"{peer.seconds / timing.seconds:.1f}"])
    return rows


def one_sequence(match: str) -> list[object]:
    metric = EntityF1(match=match)
    short, long = (
        in_process(lambda tags=tags: metric([tags[0]], [tags[1]]))
        for tags in (make_tags(10_000, 4), make_tags(100_000, 4))
    )
    return [match, f"{1000 * short:.1f}", f"{1000 * long:.1f}", f"{long / short:.1f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tokens", type=int, default=1_000_000)
    tokens = parser.parse_args().tokens
    print(f"{tokens:,} tokens\n")
    rows = (row for types in (4, 2500) for row in whole_processes(tokens, types))
    print_table(["run", "distinct tags", "seconds", "CPU seconds", "MB", "times as fast"], rows)
    print_table(
        ["one sequence", "10,000 tokens, ms", "100,000 tokens, ms", "ratio"], map(one_sequence, MATCHES)
    )


if __name__ == "__main__":
    main()
