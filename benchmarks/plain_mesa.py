"""The models as one would write them in plain Mesa, with the same measures: a baseline.

They follow the papers' printed equations and share no code with `abm`.
"""

import itertools
import math
import statistics

import mesa
import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.signal import find_peaks


class PlainModel(mesa.Model):
    def start(self, people, rounds_per_step):
        self.people, self.rounds_per_step = people, rounds_per_step
        self.now = self.measure()
        self.datacollector = mesa.DataCollector(
            {name: lambda model, name=name: model.now[name] for name in self.now}
        )
        self.datacollector.collect(self)

    def step(self):
        for _ in range(self.rounds_per_step * len(self.people)):
            self.random.choice(self.people).step()
        self.now = self.measure()
        self.datacollector.collect(self)


class PlainAgent(mesa.Agent):
    def anyone_of(self, people):
        while (other := self.random.choice(people)) is self:
            pass
        return other

    def p_express(self):
        return 1 / (1 + math.exp(-self.model.beta * self.q))

    def speaks(self):
        return self.random.random() < self.p_express()

    def learn(self, agreement):
        self.q += self.model.alpha * (agreement - self.model.cost - self.q)

    def belief_after(self, other):
        total, gap = self.variance + other.variance, other.opinion - self.opinion
        trust, weight = self.model.trust, self.variance / total
        sincere = trust * math.exp(-gap * gap / (2 * total)) / math.sqrt(2 * math.pi * total)
        p = sincere / (sincere + 1 - trust)
        variance = self.variance * (1 - p * weight) + p * (1 - p) * (weight * gap) ** 2
        return self.opinion + p * weight * gap, max(variance, 1e-200)


class Learner(PlainAgent):
    def __init__(self, model, group, q):
        super().__init__(model)
        self.group, self.q = group, q

    def step(self):
        if self.speaks():
            same = self.random.random() < self.model.in_group[self.group]
            other = self.anyone_of(self.model.groups[self.group if same else 1 - self.group])
            self.learn((1 if same else -1) if other.speaks() else 0)


class PlainSilence(PlainModel):
    def __init__(
        self,
        n1=100,
        n2=100,
        q11=0.04,
        q12=0.05,
        q22=0.15,
        cost=0.1,
        alpha=0.01,
        beta=10,
        initial_q1=0.0,
        initial_q2=0.0,
        rounds_per_step=1,
        rng=None,
    ):
        super().__init__(rng=rng)
        self.cost, self.alpha, self.beta = cost, alpha, beta
        self.in_group = [
            (n1 - 1) * q11 / ((n1 - 1) * q11 + n2 * q12),
            (n2 - 1) * q22 / ((n2 - 1) * q22 + n1 * q12),
        ]
        self.groups = [
            [Learner(self, 0, initial_q1) for _ in range(n1)],
            [Learner(self, 1, initial_q2) for _ in range(n2)],
        ]
        self.start(self.groups[0] + self.groups[1], rounds_per_step)

    def measure(self):
        q = [statistics.fmean([agent.q for agent in group]) for group in self.groups]
        voice = [sum(agent.p_express() for agent in group) for group in self.groups]
        return {
            "q1": q[0],
            "q2": q[1],
            "expressing1": voice[0] / len(self.groups[0]),
            "expressing2": voice[1] / len(self.groups[1]),
            "voice_share1": voice[0] / sum(voice),
            "regime": "".join("e" if value > 0 else "s" for value in q),
        }


class Believer(PlainAgent):
    def __init__(self, model, uncertainty=0.1):
        super().__init__(model)
        self.opinion, self.variance, self.q = self.random.random(), uncertainty**2, 0.0

    def step(self):
        other = self.anyone_of(self.model.people)
        mine, theirs = self.belief_after(other), other.belief_after(self)
        (self.opinion, self.variance), (other.opinion, other.variance) = mine, theirs


class PlainOpinions(PlainModel):
    def measure(self):
        opinions = np.array([agent.opinion for agent in self.people])
        counts, _ = np.histogram(opinions, 240, (-0.1, 1.1))
        density = gaussian_filter1d(counts.astype(float), 4, mode="constant")
        peaks, _ = find_peaks(density, prominence=0.1 * density.max())
        dips = [a + density[a:b].argmin() for a, b in itertools.pairwise(peaks)]
        return {
            "opinion_mean": opinions.mean(),
            "opinion_sd": opinions.std(),
            "clusters": len(peaks),
            "largest_cluster": np.add.reduceat(counts, [0, *dips]).max() / len(opinions),
        }


class PlainMistrust(PlainOpinions):
    agent = Believer

    def __init__(self, n=1000, trust=0.7, uncertainty=0.1, rounds_per_step=1, rng=None):
        super().__init__(rng=rng)
        self.trust = trust
        self.start([self.agent(self, uncertainty) for _ in range(n)], rounds_per_step)

    def measure(self):
        median = statistics.median([math.sqrt(agent.variance) for agent in self.people])
        return {**super().measure(), "uncertainty_median": median}


class Converser(Believer):
    def step(self):
        if self.speaks():
            other = self.anyone_of(self.model.people)
            agreement = 1 if (self.opinion > 0.5) == (other.opinion > 0.5) else -1
            theirs, answered = other.belief_after(self), other.speaks()
            if answered:
                self.opinion, self.variance = self.belief_after(other)
            other.opinion, other.variance = theirs
            self.learn(agreement if answered else 0)


class PlainCoupled(PlainMistrust):
    agent, cost, alpha, beta = Converser, 0.1, 0.01, 10

    def measure(self):
        private = super().measure()
        x, q, p = np.array([(a.opinion, a.q, a.p_express()) for a in self.people]).T
        mean = np.average(x, weights=p)
        sd = math.sqrt(np.average((x - mean) ** 2, weights=p))
        return {
            **private,
            "q_mean": q.mean(),
            "expressing": p.mean(),
            "voiced_mean": mean,
            "voiced_sd": sd,
            "opinion_gap": mean - private["opinion_mean"],
            "polarisation_gap": sd - private["opinion_sd"],
            "share_high": (x > 0.5).mean(),
            "voice_share_high": np.average(x > 0.5, weights=p),
        }


class Compromiser(Believer):
    def step(self):
        other = self.anyone_of(self.model.people)
        gap = other.opinion - self.opinion
        if abs(gap) < self.model.epsilon:
            self.opinion += self.model.mu * gap
            other.opinion -= self.model.mu * gap


class PlainDeffuant(PlainOpinions):
    def __init__(self, n=1000, epsilon=0.2, mu=0.5, rounds_per_step=1, rng=None):
        super().__init__(rng=rng)
        self.epsilon, self.mu = epsilon, mu
        self.start([Compromiser(self) for _ in range(n)], rounds_per_step)
