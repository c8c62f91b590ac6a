"""The majority-vote model (de Oliveira 1992), with three parties."""

from typing import Annotated

import networkx as nx

import abm


class Voter(abm.PairAgent):
    def __init__(self, model):
        super().__init__(model)
        self.party = self.random.randrange(3)

    def step(self):
        if self.rng.random() < self.whim:
            self.party = self.rng.integers(3)
            return
        counts = [0, 0, 0]
        for other in self.neighbours:
            counts[other.party] += 1
        self.party = self.rng.choice(
            [party for party, count in enumerate(counts) if count == max(counts)]
        )


class Majority(abm.PairModel):
    agent_class = Voter
    whim: Annotated[float, abm.Param("Chance of voting at random.", 0, 1)] = 0.1

    def measure(self, states):
        agree = [other.party == agent.party for agent in self.agents for other in agent.neighbours]
        return {"agreement": sum(agree) / len(agree)}


def build(side=30, **keywords):
    return Majority(network=nx.grid_2d_graph(side, side, periodic=True), **keywords)
