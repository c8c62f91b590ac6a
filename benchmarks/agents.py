"""Users' own agent classes and agents that differ, against C++, and the time to compile them."""

import os
import tempfile
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

import abm
from benchmarks.harness import Row, cpp_nanoseconds, in_new_process
from benchmarks.models import nanoseconds, rounds_for, sized


class ThinSkinned(abm.QLearner):
    def reward(self, other, answered):
        return super().reward(other, answered) - (answered and other.group != self.group)


class Listening(abm.QLearner):
    """The one who answers learns too."""

    def interact(self, other):
        noise = self.draw_noise()
        if self.speaks(noise.speak):
            answered = other.speaks(noise.answer)
            self.learn(self.reward(other, answered))
            if answered:
                other.learn(other.reward(self, True))


class Aloof(abm.BayesianAgent):
    def interact(self, other):
        if self.rng.random() < 0.5:
            super().interact(other)


class AloofAsInMesa(abm.BayesianAgent):
    def interact(self, other):
        if self.random.random() < 0.5:
            super().interact(other)


class Drifting(abm.BayesianAgent):
    def interact(self, other):
        super().interact(other)
        self.opinion += 0.001 * (0.5 - self.opinion)


def rows() -> Iterator[Row]:
    individual = {"alpha": "uniform(0.005, 0.02)", "beta": "uniform(5, 15)"}
    for model_class, what, settings, target in (
        (abm.SilenceModel, "own `reward`", {"agent_class": ThinSkinned}, 2),
        (abm.SilenceModel, "own `interact`", {"agent_class": Listening}, 2),
        (abm.SilenceModel, "individual alpha and beta", individual, 3),
        (abm.MistrustModel, "own `interact`", {"agent_class": Drifting}, 1.5),
        (abm.MistrustModel, "own `interact` with `self.rng`", {"agent_class": Aloof}, 1.5),
        (abm.MistrustModel, "the same with `self.random`", {"agent_class": AloofAsInMesa}, None),
        (abm.MistrustModel, "individual trust", {"trust": "uniform(0.5, 0.9)"}, None),
    ):
        name = model_class.name
        for n in (200 if name == "silence" else 10_000, 1_000_000):
            rounds = rounds_for(n) if name == "silence" else min(50, rounds_for(n))
            ours = nanoseconds(model_class, rounds, **sized(model_class, n), **settings)
            cpp = cpp_nanoseconds(name, n, rounds)
            yield Row(f"{name}, {what}, {n:,} agents", ours, "ns", "C++", cpp, target)
    yield from compiling()


def compiling() -> Iterator[Row]:
    """A class that no process has seen, and then the same class in a second process."""
    code = """
import runpy, time, abm
abm.{model}().run(1)
agent_class = runpy.run_path({file!r})["{agent}"]
start = time.perf_counter()
abm.{model}(agent_class=agent_class, compiled=True).run(1)
print(time.perf_counter() - start)
"""
    with tempfile.TemporaryDirectory() as cache, mock.patch.dict(os.environ, XDG_CACHE_HOME=cache):
        for model, agent in (("SilenceModel", "ThinSkinned"), ("MistrustModel", "Drifting")):
            script = code.format(model=model, agent=agent, file=str(Path(__file__)))
            for when, most in (("the first time", 1.5), ("in the next process", 0.1)):
                case = f"compiling a subclass for {model}, {when}"
                yield Row(case, in_new_process(script)[0], "s", target=most)
