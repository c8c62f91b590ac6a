"""`python -m benchmarks [TOPIC ...]` prints one table, with baselines from the same run."""

import importlib
import sys
import warnings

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


def main(topics: list[str]) -> None:
    warnings.simplefilter("ignore", abm.NotCompiledWarning)
    if unknown := set(topics) - set(TOPICS):
        sys.exit(f"unknown topic {', '.join(unknown)}; choose from {', '.join(TOPICS)}")
    print("| Case | Ours | Baseline | Gain | Target |\n|---|--:|--:|--:|---|")
    for topic in topics or TOPICS:
        print(f"| **{topic.capitalize()}** | | | | |")
        for row in importlib.import_module(f"benchmarks.{topic}").rows():
            print(f"| {' | '.join(cells(row))} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
