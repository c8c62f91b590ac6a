"""After Sasahara et al. (2021): people read a screen of posts, repost, and unfollow."""

from collections import deque
from typing import Annotated

import networkx as nx
import numpy as np

import abm


class User(abm.PairAgent):
    moves_ties = True

    def __init__(self, model):
        super().__init__(model)
        self.opinion = self.rng.uniform(-1, 1)
        self.screen = deque(maxlen=10)

    def step(self):
        near = [view for view, _ in self.screen if abs(view - self.opinion) < self.epsilon]
        far = [
            sender
            for view, sender in self.screen
            if abs(view - self.opinion) >= self.epsilon and sender in self.neighbours
        ]
        if near:
            self.opinion += self.mu * (np.mean(near) - self.opinion)
        post = self.random.choice(near) if near and self.rng.random() < 0.5 else self.opinion
        for follower in self.followers:
            follower.screen.append((post, self))
        if far and self.rng.random() < self.rewire:
            self.move_tie(self.random.choice(far), self.random_stranger())


class Timeline(abm.PairModel):
    agent_class = User
    epsilon: Annotated[float, abm.Param("Widest gap that still persuades.", 0)] = 0.4
    mu: Annotated[float, abm.Param("Strength of influence.", 0, 1)] = 0.5
    rewire: Annotated[float, abm.Param("Chance of unfollowing.", 0, 1)] = 0.5

    def measure(self, states):
        gaps = [
            abs(agent.opinion - other.opinion)
            for agent in self.agents
            for other in agent.neighbours
        ]
        return {"spread": np.std([agent.opinion for agent in self.agents]), "gap": np.mean(gaps)}


def build(n=100, **keywords):
    return Timeline(network=nx.gnm_random_graph(n, 4 * n, directed=True, seed=1), **keywords)
