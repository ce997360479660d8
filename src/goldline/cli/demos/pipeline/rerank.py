"""Prints each utterance's best candidate: python rerank.py NBEST MODEL.arpa

An empty model file stands for no language model, and leaves the recognizer's own ranking.
"""

import sys
from pathlib import Path
from statistics import fmean

Model = dict[tuple[str, ...], tuple[float, float]]
WEIGHT = 10


def read_model(path: Path) -> Model:
    """Each n-gram's log probability and back-off weight."""
    rows = (line.split("\t") for line in path.read_text(encoding="utf-8").splitlines() if "\t" in line)
    return {tuple(row[1].split()): (float(row[0]), float(row[2]) if row[2:] else 0.0) for row in rows}


def log_probability(model: Model, ngram: tuple[str, ...]) -> float:
    if ngram in model:
        return model[ngram][0]
    return model.get(ngram[:-1], (0.0, 0.0))[1] + log_probability(model, ngram[1:])


def fluency(model: Model, text: str) -> float:
    """The mean over words, since a sum would favour short candidates."""
    words = ("<s>", *(word if (word,) in model else "<unk>" for word in text.split()), "</s>")
    return fmean(log_probability(model, words[: end + 1]) for end in range(1, len(words))) if model else 0.0


def main(nbest: Path, arpa: Path) -> None:
    model = read_model(arpa)
    candidates: dict[str, list[tuple[float, str]]] = {}
    for line in nbest.read_text(encoding="utf-8").splitlines():
        utterance, text, acoustic = line.split(" ||| ")
        candidates.setdefault(utterance, []).append((float(acoustic) + WEIGHT * fluency(model, text), text))
    sys.stdout.writelines(f"{max(scored)[1]}\n" for scored in candidates.values())


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
