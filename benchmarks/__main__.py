"""`python -m benchmarks [TOPIC ...]` prints a table for each topic, baselines included.

With `--write`, the tables also replace those of the same topics in docs/benchmarks.md.
"""

import argparse
import importlib
import warnings
from collections.abc import Iterator
from pathlib import Path

import abm
from benchmarks.harness import Row

TOPICS = (
    "models",
    "agents",
    "drafts",
    "ties",
    "interfaces",
    "networks",
    "theory",
    "sweeps",
    "fitting",
    "results",
    "page",
    "reproduce",
)
PAGE = Path(__file__).parents[1] / "docs" / "benchmarks.md"
INTRODUCTION = """# Benchmark results

`python -m benchmarks --write` generates this page. [Performance](performance.md#method) describes
the machine, the baselines and the terms.
"""


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def cells(row: Row) -> list[str]:
    is_rate = row.unit.endswith("/s")
    baseline = ratio = target = ""
    met = True
    if row.theirs is not None:
        gain = row.ours / row.theirs if is_rate else row.theirs / row.ours
        baseline, ratio = f"{row.baseline}: {figure(row.theirs)}", f"{figure(gain)}×"
        if row.target is not None:
            target, met = f"≥ {figure(row.target)}×", gain >= row.target
    elif row.target is not None:
        target = f"{'≥' if is_rate else '≤'} {figure(row.target)}"
        met = row.ours >= row.target if is_rate else row.ours <= row.target
    verdict = target if met else f"{target} **missed**"
    return [row.case, f"{figure(row.ours)} {row.unit}", baseline, ratio, verdict]


def table(topic: str) -> Iterator[str]:
    yield f"\n## {topic.capitalize()}\n"
    yield "| Case | Ours | Baseline | Gain | Target |"
    yield "|---|--:|--:|--:|---|"
    for row in importlib.import_module(f"benchmarks.{topic}").rows():
        yield f"| {' | '.join(cells(row))} |"


def save(topic: str, lines: list[str]) -> None:
    """Put one topic's table into the page, and keep the others."""
    sections = PAGE.read_text("utf-8").split("\n## ")[1:]
    tables = {section.split()[0].lower(): f"\n## {section}" for section in sections}
    tables[topic] = "\n".join(lines) + "\n"
    PAGE.write_text(INTRODUCTION + "".join(tables.get(name, "") for name in TOPICS), "utf-8")


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("topics", nargs="*", help=", ".join(TOPICS))
    parser.add_argument("--write", action="store_true")
    arguments = parser.parse_args()
    if unknown := set(arguments.topics) - set(TOPICS):
        parser.error(f"unknown topic {', '.join(unknown)}; choose from {', '.join(TOPICS)}")
    warnings.simplefilter("ignore", abm.NotCompiledWarning)
    for topic in arguments.topics or TOPICS:
        lines = []
        for line in table(topic):
            print(line, flush=True)
            lines.append(line)
        if arguments.write:
            save(topic, lines)


if __name__ == "__main__":
    main()
