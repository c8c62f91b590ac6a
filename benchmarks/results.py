"""Taking results away: graphs, figures and films."""

import shutil
import tempfile
from collections.abc import Iterator

from benchmarks.harness import Row, in_new_process

_TIMED = """
import time
import networkx as nx
import abm
from abm.engine.population.tables import node_table
from abm.files.graph_output import write_graph
from abm.plots import plot_history, plot_network, plot_opinions, save_movie
from pathlib import Path

def made(n):
    return abm.SilenceModel(network="barabasi_albert", n=n, m=5, group="random", rng=1, {settings})

def work(model, folder=Path({folder!r})):
    {work}

work(made(20))  # loading fonts and compiled code is no part of the cost
model = made({n})
model.run({rounds})
start = time.perf_counter()
work(model)
print(time.perf_counter() - start, peak_mb())
"""


def measured(work: str, n: int, rounds: int = 100, settings: str = "") -> list[float]:
    """The seconds that a line of code takes on a model of n agents, and the peak memory in MB."""
    with tempfile.TemporaryDirectory() as folder:
        values = {"work": work, "n": n, "rounds": rounds, "settings": settings, "folder": folder}
        return in_new_process(_TIMED.format(**values))


def rows() -> Iterator[Row]:
    yield from graphs()
    yield from figures()
    yield from films()


def graphs() -> Iterator[Row]:
    for n in (1000, 100_000):
        size = f"{n:,} agents, {5 * n:,} ties"
        seconds, _ = measured("model.to_networkx()", n)
        yield Row(f"`to_networkx` with a layout, {size}", seconds, "s")
        for kind in ("gexf", "graphml"):
            path = f"folder / 'run.{kind}'"
            ours = measured(
                f"write_graph(model.network, node_table(model, positions=True), {path})", n
            )
            theirs = measured(f"nx.write_{kind}(model.to_networkx(), {path})", n)
            yield Row(f"`--graph` as {kind}, {size}", ours[0], "s", "networkx", theirs[0])
            if n > 1000:
                yield Row("the same, peak memory", ours[1], "MB", "networkx", theirs[1])


def figures() -> Iterator[Row]:
    for plot, sizes in (
        ("plot_network", (1000, 100_000)),
        ("plot_history", (1000,)),
        ("plot_opinions", (1000, 1_000_000)),
    ):
        for n in sizes:
            seconds, _ = measured(f"{plot}(model).figure.savefig(folder / 'figure.pdf')", n)
            yield Row(f"`{plot}` as PDF, {n:,} agents", seconds, "s")


def films() -> Iterator[Row]:
    def filmed(kind: str, n: int, frames: int = 101, settings: str = "") -> list[float]:
        length = f"1000 if model.network.n == {n} else 2"
        work = (
            f"save_movie(model, folder / 'run.{kind}', {length}, frames={frames}, progress=False)"
        )
        return measured(work, n, rounds=0, settings=settings)

    seconds, memory = filmed("gif", 1000)
    yield Row("GIF of 101 frames, 1,000 agents", seconds, "s")
    if shutil.which("ffmpeg"):
        yield Row("MP4 of 101 frames, 1,000 agents", filmed("mp4", 1000)[0], "s")
    yield Row("GIF, with ties that move", filmed("gif", 1000, settings="unfollow=0.1")[0], "s")
    yield Row("GIF of 101 frames, 100,000 agents", filmed("gif", 100_000)[0], "s")
    longer = filmed("gif", 1000, frames=1001)[1]
    yield Row("GIF of 1,001 frames, peak memory", longer, "MB", "101 frames", memory, 0.9)
