"""Mäs and Flache (2013): people pass on arguments, and remember only the latest few."""

from typing import Annotated

import networkx as nx
import numpy as np

import abm

PROS = 20  # arguments 0 to 19 are for, and 20 to 39 against


class Arguer(abm.PairAgent):
    def __init__(self, model):
        super().__init__(model)
        self.memory = self.random.sample(range(2 * PROS), 6)
        self.make_up_mind()

    def make_up_mind(self):
        self.opinion = sum(1 if argument < PROS else -1 for argument in self.memory) / len(
            self.memory
        )

    def choose_partner(self):
        others = list(self.neighbours)
        likeness = [
            (1 - abs(self.opinion - o.opinion) / 2) ** self.homophily + 1e-12 for o in others
        ]
        return self.random.choices(others, weights=likeness)[0]

    def interact(self, other):
        argument = self.random.choice(other.memory)
        if argument in self.memory:
            self.memory.remove(argument)
        else:
            self.memory.pop(0)
        self.memory.append(argument)
        self.make_up_mind()


class Arguments(abm.PairModel):
    agent_class = Arguer
    homophily: Annotated[int, abm.Param("How strongly the like-minded are favoured.", 0)] = 9

    def measure(self, states):
        return {"variance": np.var([agent.opinion for agent in self.agents])}


def build(n=20, **keywords):
    return Arguments(network=nx.complete_graph(n), **keywords)
