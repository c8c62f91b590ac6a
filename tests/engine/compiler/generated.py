"""Writes random agent classes, which use all that the translator knows in every order."""

import random

HEADER = """
import math
import numba
import numpy as np
import abm

SCALE, COUNT, SWITCH, TABLE = 0.37, 3, True, (0.5, -2, 0.25)

def squash(x, by=2):
    if x > by:
        return by
    return x / (1 + abs(x))

@numba.njit
def jitted(a, b):
    return a * SCALE - b**2 if a > b else math.sqrt(abs(b))
"""
_BASES = {
    "abm.QLearner": ("q", "cost", "alpha", "beta"),
    "abm.BayesianAgent": ("opinion", "uncertainty", "trust"),
    "abm.CoupledAgent": ("opinion", "q", "trust", "alpha"),
    "abm.DeffuantAgent": ("opinion", "epsilon", "mu"),
}
_CHANGES = (
    *("{0}.seen.append(float(squash(#N))); del {0}.seen[:-3]", "{0}.seen = [float(squash(#N))]"),
    *("{0}.seen = other.seen", "{0}.count += int(#C)", "{0}.last = squash(#N) if #C else None"),
    *("{0}.vector[int(#C)] = squash(#N)", "{0}.vector = (other.vector + squash(#N)) / 2"),
    *("{0}.side = 'up' if #C else other.side", "{0}.friend = other if #C else self.friend"),
)
MODELS = dict(zip(_BASES, ("Silence", "Mistrust", "Coupled", "Deffuant"), strict=True))


class Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.base = list(_BASES)[seed % len(_BASES)]
        self.has_effects = seed // len(_BASES) % 2  # or else it may be batched, and run in lanes
        self.has_containers = seed // (2 * len(_BASES)) % 2 or seed == 1
        self.agents, self.in_helper = ("self", "other"), True

    def pick(self, *options):
        return self.random.choice(options)

    def fill(self, depth, *forms):
        """Choose a form, and put a number for each N and a condition for each C."""
        parts = self.pick(*forms).replace("#N", "|#N|").replace("#C", "|#C|").split("|#")
        writers = {"N|": self.number, "C|": self.condition}
        return parts[0] + "".join(writers[part[:2]](depth - 1) + part[2:] for part in parts[1:])

    def number(self, depth):
        if depth <= 0:
            agent = self.pick(*self.agents)
            own = [f"{agent}.{name}" for name in (*_BASES[self.base], "x", "y", "index", "group")]
            outside = ("SCALE", "COUNT", "self.weight", "self.model.round", "math.pi")
            return self.pick(*own, *own, *outside, "a", "b", "a", "b", "0", "1", "-2", "0.3")
        forms = [
            *("(#N + #N)", "(#N - #N)", "(#N * #N)", "(#N / (1 + abs(#N)))", "(-#N)", "(#N % 3)"),
            *("(#N // 0.7)", "min(#N, #N)", "max(#N, #N, 0)", "(#N if #C else #N)", "(#C + #N)"),
            *("math.tanh(#N)", "math.exp(squash(#N))", "math.log(1 + abs(#N))", "squash(#N, by=1)"),
            *("int(#N)", "round(#N)", "math.floor(#N)", "(squash(#N) ** 2)", "(abs(#N) ** 0.5)"),
            *("jitted(float(#N), float(#N))", "TABLE[int(#N) % 3]", "(#N or #N)", "(#C and #N)"),
            "float(np.clip(float(#N), -1, 1))",
        ]
        if not self.in_helper:
            forms += ["self.helper(other, #N)", "other.helper(self, b=#N)", "other.mood"]
        if self.has_effects:
            forms += ["self.rng.random()", "self.rng.normal(#N, 2)", "int(self.rng.integers(5))"]
            forms += ["self.random.choice([#N, #N])", "self.rng.binomial(3, 0.5)"]
        if self.has_containers:
            agent = self.pick(*self.agents)
            forms += [
                f"{agent}.seen[int(#N) % len({agent}.seen)]",
                f"{agent}.count",
                f"len({agent}.seen)",
            ]
            forms += ["max([#N, #N] + self.seen[-2:])", f"sum(1 for v in {agent}.seen if v > #N)"]
            forms += ["float((self.vector * #N - other.vector).max())", f"({agent}.last or #N)"]
            forms += ["[squash(v + #N) for v in (1, 2)][#C]", "sorted([#N, #N, 0.5])[1]"]
            forms += [f"({agent}.side == 'up')", "(other.friend is self)"]
        if self.has_effects:
            forms += ["self.random.random()", "other.model.random.uniform(#N, 2)"]
        return self.fill(depth, *forms)

    def condition(self, depth):
        if depth <= 0:
            return self.pick(
                *("(self.group == other.group)", "(other.group in (2, 5))", "(other is self)"),
                *("SWITCH", "(a < b)", "(self.x > other.y)", "(self.index % 2 == 0)"),
            )
        forms = ("(#N < #N)", "(#N >= #N)", "(#N < #N <= #N)", "(#N == #N)", "(not #C)", "bool(#N)")
        return self.fill(depth, *forms, "(#C and #C)", "(#C or #C)", "(#C & #C)")

    def block(self, depth, in_loop=False):
        return [line for _ in range(self.pick(1, 2, 3)) for line in self.statement(depth, in_loop)]

    def statement(self, depth, in_loop):
        def nested(in_loop=in_loop):
            return [f"    {line}" for line in self.block(depth - 1, in_loop)]

        kind = self.random.randrange(10 if depth else 5)
        if kind < 3 and self.has_containers:
            agent = self.pick(*self.agents)
            return [self.fill(2, *(form.format(agent) for form in _CHANGES))]
        if kind < 2:
            return [self.fill(2, "a = squash(#N)", "b += squash(#N)", "a, b = b, squash(#N)")]
        if kind < 5:
            target = f"{self.pick(*self.agents)}.{self.pick('x', 'y', 'y', 'mood')}"
            return [f"{target} = {self.fill(3, 'squash(#N)')}"]
        if kind < 7:
            otherwise = ["else:", *nested()] * self.pick(0, 1)
            return [self.fill(3, "if #C:"), *nested(), *otherwise]
        if kind < 8:
            exits = ["return #N" if self.in_helper else "return", *["break", "continue"] * in_loop]
            return [self.fill(2, "if #C:"), "    " + self.fill(1, *exits)]
        heads = ["for _ in range(2):", "for b in (1, 0.5):"]
        if self.has_effects:
            heads += ["for a in range(self.index % 4):", "while self.rng.random() < 0.6:"]
        return [self.pick(*heads), *nested(in_loop=True)]

    def source(self):
        helper = ["a = 0", *self.block(1), self.fill(2, "return #N")]
        self.in_helper = False
        interact = ["a, b = 0, 1", *self.block(2), "self.y = squash(a + b)"]
        call = self.fill(
            2, "super().interact(other)", "if #C: other.y = 0; super().interact(other)"
        )
        interact.insert(self.pick(1, len(interact)), call)
        lines = [
            f"class Generated({self.base}):",
            "    x, y, weight = abm.State(), abm.State(), 1.5",
            "    def __init__(self, model):",
            "        super().__init__(model)",
            "        self.seen, self.count, self.vector = [0.25], 0, np.arange(3.0)",
            "        self.last, self.side, self.friend = None, 'down', None",
            "    @property",
            "    def mood(self): return self.x - self.y",
            "    @mood.setter",
            "    def mood(self, value): self.x = value / 2",
            "    def helper(self, other, b):",
            *(f"        {line}" for line in helper),
            "    def interact(self, other):",
            *(f"        {line}" for line in interact),
        ]
        return HEADER + "\n".join(lines) + "\n"
