"""A suite's time and memory by its number of sets: ``python -m benchmarks.suites``."""

import tempfile
from pathlib import Path

import numpy as np

from benchmarks.harness import DATA, measure, print_table, tool
from goldline.formats.text_file import open_file

FOLDER = DATA / "translation" / "wmt24-en-is"
SYSTEMS = ("GPT-4", "ONLINE-B", "Claude-3.5", "Llama3-70B")
SIZES = (20, 200)
SEGMENTS = 100


def write_suite(folder: Path, sets: int) -> Path:
    """Each set is a random part of WMT24, so that it overlaps a little with every other."""
    paths = {"gold": FOLDER / "reference.txt"} | {
        name: FOLDER / "systems" / f"{name}.txt" for name in SYSTEMS
    }
    lines, generator = (
        {name: open_file(path).lines() for name, path in paths.items()},
        np.random.default_rng(0),
    )
    for at in range(sets):
        picks = generator.permutation(len(lines["gold"]))[:SEGMENTS]
        for name, texts in lines.items():
            (folder / f"{at}-{name}.txt").write_text(
                "".join(f"{texts[i]}\n" for i in picks), encoding="utf-8"
            )
    settings = [f"sets = {[str(at) for at in range(sets)]}", "[score]", "task = 'translation'"]
    settings += ["metrics = 'chrf'", "gold = '{set}-gold.txt'", "[systems]"]
    settings += [f"'{name}' = '{{set}}-{name}.txt'" for name in SYSTEMS]
    (path := folder / "suite.toml").write_text("\n".join(settings), encoding="utf-8")
    return path


def main() -> None:
    rows = []
    for sets in SIZES:
        with tempfile.TemporaryDirectory() as folder:
            run = measure([tool("goldline"), "run", write_suite(Path(folder), sets)], repeats=1)
        rows.append(
            [sets, f"{run.cpu_seconds:.1f} s", f"{run.cpu_seconds / sets:.3f} s", f"{run.megabytes:.0f} MB"]
        )
    print_table(["Sets", "CPU time", "For each set", "Memory"], rows)


if __name__ == "__main__":
    main()
