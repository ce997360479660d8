"""A small tagger for word/TAG files: python perceptron.py TRAIN TEST [SEED]. It prints the tagged text."""

import random
import sys
from collections import Counter, defaultdict
from pathlib import Path

Weights = dict[str, Counter[str]]
PASSES = 8


def read(path: str) -> list[list[tuple[str, str]]]:
    """Each sentence's words with their tags, which are empty where the file has none."""
    lines = Path(path).read_text(encoding="utf-8").splitlines()
    return [[(word, tag) for word, _, tag in (t.partition("/") for t in line.split())] for line in lines]


def features(word: str, before: str) -> list[str]:
    shape = "capital" if word.istitle() and before else "plain"
    return [f"word {word.lower()}", f"start {word[:2].lower()}", f"end {word[-2:]}", f"after {before}", shape]


def best(weights: Weights, seen: list[str], tags: list[str]) -> str:
    return max(tags, key=lambda tag: sum(weights[feature][tag] for feature in seen))


def main(train: str, test: str, seed: str = "0") -> None:
    sentences, shuffler = read(train), random.Random(int(seed))
    tags = sorted({tag for sentence in sentences for _, tag in sentence})
    weights: Weights = defaultdict(Counter)
    for _ in range(PASSES):
        for sentence in shuffler.sample(sentences, len(sentences)):
            for (word, tag), (_, before) in zip(sentence, [("", ""), *sentence], strict=False):
                guess = best(weights, seen := features(word, before), tags)
                for feature in seen:
                    weights[feature][tag] += 1
                    weights[feature][guess] -= 1
    for sentence in read(test):
        tagged, tag = [], ""
        for word, _ in sentence:
            tag = best(weights, features(word, tag), tags)
            tagged.append(f"{word}/{tag}")
        sys.stdout.write(" ".join(tagged) + "\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
