"""--no-test-text: no word of the test set is left, in any format."""

import json

import pytest

import goldline
from tests.reporting.samples import FORMATS, SAVED, saved

SECRET = "zqx"
LINES = [
    f"{SECRET}a{n} it's' {SECRET}b{n % 4} {SECRET}colour{n} {SECRET}d{n % 3} {SECRET}e{n}" for n in range(12)
]
WRONG = [line.replace("colour", "color").replace(f"{SECRET}d1", "") for line in LINES]


def lines(texts):
    return "".join(f"{text}\n" for text in texts)


def tagged(tags, rename=False):
    def sentence(at, line):
        words = [f"{word}x" if rename and at == 0 else word for word in line.split()]
        return lines(f"{word}\t{tag}" for word, tag in zip(words, tags, strict=True))

    return lines(sentence(at, line) for at, line in enumerate(LINES))


def table(labels):
    return "text\tlabel\n" + lines(f"{text}\t{label}" for text, label in zip(LINES, labels, strict=True))


TEXTS = {"g.txt": lines(LINES), "s.txt": lines(WRONG), "t.txt": lines(LINES[:5])}
CASES = {
    "score translation --gold g.txt --source s.txt --train t.txt --errors s.txt t=g.txt": TEXTS,
    "score transcription --gold g.txt --errors s.txt": TEXTS,
    "leaks --test g.txt t.txt": TEXTS,
    "audit g.txt": {"g.txt": lines(f"{line}\u200b е" for line in LINES)},
    "score tagging --gold g.tsv --train g.tsv --errors s.tsv": {
        "g.tsv": tagged("NVNVNV"),
        "s.tsv": tagged("NNNVVV", rename=True),
    },
    "score entities --gold g.tsv --train g.tsv --errors s.tsv": {
        "g.tsv": tagged(["B-PER", "O", "B-LOC", "I-LOC", "O", "O"]),
        "s.tsv": tagged(["B-LOC", "O", "O", "I-LOC", "O", "B-PER"], rename=True),
    },
    # A model that echoes its input in place of a label.
    "score classification --gold g.tsv --errors s.tsv": {
        "g.tsv": table(["yes", "no"] * 6),
        "s.tsv": table(["yes"] * 8 + LINES[8:]),
    },
    # The texts, taken for labels.
    "score classification --gold g.tsv --column text s.tsv": {
        "g.tsv": table(["yes", "no"] * 6),
        "s.tsv": table(["yes"] * 12),
    },
    "agree a.tsv": {
        "a.tsv": "first\tsecond\n" + lines(map("\t".join, zip(LINES, LINES[:6] + WRONG[6:], strict=True)))
    },
}


@pytest.mark.parametrize("command", CASES)
def test_no_word_is_left(cli, write, tmp_path, command):
    for name, content in CASES[command].items():
        write(name, content)
    assert cli(*command.split(), "-o", "whole.json").status == 0
    assert SECRET in (tmp_path / "whole.json").read_text(encoding="utf-8")
    direct = cli(*command.split(), "--no-test-text", "--format", "json")
    results = [cli("render", "whole.json", "--no-test-text", "--format", format) for format in FORMATS]
    for result in (direct, *results):
        assert result.status == 0, result.err
        assert SECRET not in result.out + result.err


@pytest.mark.parametrize("name", SAVED)
def test_scores_and_real_labels_stay(name):
    text = goldline.render(saved(name), "json", test_text=False)
    assert '"excerpts"' not in text and "(label " not in text
    assert goldline.render(goldline.Report.from_dict(json.loads(text)), "csv") == goldline.render(
        saved(name), "csv"
    )


def test_a_system_may_be_called_excerpts():
    report = goldline.score(
        "classification", list("abab"), {"excerpts": list("abbb")}, slices={"s": list("xxyy")}, errors=True
    )
    assert "All test text was left out" in goldline.render(report, "html", test_text=False)
