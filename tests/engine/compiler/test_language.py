"""Each piece of the language compiles, and leaves just what Python leaves, types included."""

import textwrap
from collections import deque

import mesa
import networkx as nx
import numpy as np
import pytest

import abm

MODEL = """
import math, statistics
from collections import deque, namedtuple
from enum import Enum, IntEnum
import numpy as np
import abm

class Mood(Enum):
    SAD, CALM, GLAD = -1, 0, 2

    @property
    def is_good(self):
        return self is Mood.GLAD

class Stage(IntEnum):
    WELL, ILL, IMMUNE = 0, 1, 2

Post = namedtuple("Post", "view sender")
PARTIES, LEVELS = ["left", "centre", "right"], np.array([0.1, 0.5, 0.9])

class Person(abm.PairAgent):
    views = abm.State(-9, 9, start="uniform(-1, 1)", size=3)
    level = 1

    def __init__(self, model):
        super().__init__(model)
        rng = self.rng
        self.x, self.count, self.flag = rng.random(), self.index % 5, self.index % 2 == 0
        self.party, self.mood, self.stage = self.random.choice(PARTIES), Mood.CALM, Stage.WELL
        self.friend, self.last, self.place = None, None, (rng.random(), self.index)
        self.vector, self.traits = rng.random(4), rng.integers(3, size=4)
        self.table, self.word = rng.random((3, 4)), (1, 2, self.index)
        self.mask = self.traits > 0
        self.items, self.recent, self.log = [3, 1, self.index, 1], deque(maxlen=3), []

    def note(self, *values):
        for value in values:
            self.log.append(float(value))

    def note_all(self, values):
        self.note(len(values))
        for value in values:
            self.note(value)

    def interact(self, other):
        rng, random, model = self.rng, self.random, self.model
{body}

class World(abm.PairModel):
    agent_class = Person
    matrix = np.arange(12.0).reshape(3, 4) / 7

    def setup(self):
        self.total, self.events, self.tally = 0, [], np.zeros(3, int)
        self.turned = self.matrix.reshape(4, 3).T
        self.leader = self.agents[0]

    def measure(self, states):
        seen = [
            (a.x, a.count, a.flag, str(a.party), a.place, a.word, a.level, len(a.log))
            + (len(a.recent), a.vector.tolist(), a.table.tolist(), a.mask.tolist(), a.items)
            for a in self.agents
        ]
        return dict(seen=repr(seen), total=self.total, events=len(self.events))
"""

EXACT = {
    "attributes": """
        self.count += 1
        self.flag, other.party = not other.flag, self.party
        self.friend = other if self.x < other.x else None
        self.last = other.x if self.last is None else None
        self.place = (other.place[0] / 2, self.place[1] + 1)
        self.level += self.unique_id
        self.x = self.x / 2 if self.party != "left" else other.friend.x if other.friend else 0.5
        if not hasattr(other, "met"):
            other.met = self
        self.note(getattr(self, "met", self).index, self.party in ("left", "up"), self.last or 2)
    """,
    "types that vary": """
        self.level = [0, 0.5, True, self.vector[0], self.traits[0], self.mask[0]][self.index % 6]
        self.last = max(self.x - 0.5, 0) * 2 if self.flag else other.level * 1 > 0
        self.items[1] = 0.5 if self.flag else self.count
        self.items[0] = self.items[2] // 1 + abs(self.items[3]) * 2 ** (self.count - 1)
        self.note(self.vector[self.items[3]])
        total = 0
        for agent in self.neighbours:
            total += 0 * agent.vector[0]
        self.flag, self.x = self.vector[0] > other.vector[0], min(1 / total, self.x)
    """,
    "the old value of a State with a size": """
        mine, theirs = self.views, other.views
        self.views = mine + 0.5 * (theirs - mine)
        other.views = theirs + 0.5 * (mine - theirs)
        self.note_all(self.views - mine)
        self.views, other.views = other.views * 0.5, self.views
    """,
    "views that begin alike": """
        self.table = model.matrix if self.flag else model.turned
        self.note(self.table[1, 0], np.sort(np.array([math.nan, 1, -1]))[0])
    """,
    "enums": """
        self.mood = random.choice([Mood.SAD, Mood.GLAD, other.mood])
        self.stage = Stage((other.stage + 1) % 3)
        self.note(self.mood.value, self.mood.is_good, self.stage == 1, self.stage is Stage.ILL)
        self.note(self.mood is other.mood, self.stage < other.stage, LEVELS[self.stage])
        self.note(self.mood.name == "SAD", bool(self.stage), isinstance(self.mood, Mood))
        self.party = rng.choice(PARTIES) if self.flag else "other"
        self.note(sum(mood is self.mood for mood in Mood), PARTIES.count(self.party))
    """,
    "the model": """
        model.total += 0.5
        model.events.append((model.round, other, self.party))
        model.tally[other.traits[0]] += 1
        if self.x > model.leader.x:
            model.leader = self
        self.note(model.matrix[self.count % 3, 1], model.matrix[-1][2], len(model.agents))
        self.note(sum(a.party == self.party for a in model.agents), random.choice(model.agents).x)
        self.note_all(model.matrix[:, 2])
    """,
    "changing lists": """
        items = self.items
        items.append(other.items[-1] + 1)
        items.insert(self.count - 2, 7)
        self.note(items.pop(), items.pop(0), items.index(items[-1]), items.count(1))
        items += other.items[:2]
        items.remove(items[2])
        items.reverse()
        items[0], items[-1] = items[-1], items[0] * 2 % 11
        del items[1]
        if len(items) > 8:
            del items[:-4]
        if self.flag:
            items[1:2] = [4, 5]
    """,
    "shared lists": """
        before = self.items
        self.items = other.items if self.flag else [*before[1:], self.count]
        self.items.append(self.index)
        self.note(len(before), len(other.items), before == self.items)
        if len(self.items) > 9:
            self.items.clear()
    """,
    "deques": """
        other.recent.append((self.x, self))
        if self.flag:
            self.recent.appendleft((0.5, other))
        if len(other.recent) == other.recent.maxlen:
            self.note(other.recent.popleft()[1].index)
        self.note(sum(x for x, who in self.recent if who is not other), len(self.recent))
        window = deque(self.items, maxlen=2)
        self.note(window[0], window[-1])
    """,
    "local lists": """
        grid = [[0] * 2 for _ in range(self.count + 1)]
        grid[-1][self.index % 2] += 1
        self.note_all([a * b for row in grid for a, b in zip(row, self.items) if b])
        first, *middle, last = self.items + [9]
        self.note(first, last, *(len(middle), 2))
        self.note_all(self.items[::-1] + self.items[self.count :] + self.items[-9:3:2])
        for k, item in enumerate(reversed(self.items), 1):
            self.note(k * item)
    """,
    "tuples": """
        k = self.count % len(self.word)
        self.word = self.word[:k] + (other.word[-1],) + self.word[k + self.flag :]
        other.word = tuple(a + b for a, b in zip(self.word, other.word))[:5]
        self.recent.append(Post(self.x, sender=other))
        self.note(self.word == other.word, self.recent[0].view, 2**self.count, (k, 1) < (1, k))
    """,
    "inner functions": """
        def gap(agent):
            if agent.flag:
                return 0
            return abs(agent.x - self.x) * scale

        scale, twice = 2, lambda x: 2 * x
        self.note(twice(gap(other)), min(self.neighbours, key=gap).index)
    """,
    "tables": """
        self.table[self.count % 3, np.argmax(other.table[0])] += 1
        self.table *= 0.5
        other.table = (other.table + np.outer(self.views, self.vector)) / np.ones((3, 1))
        self.table[self.table > 0.7] = 0.125
        self.table[1] = self.table[2]
        self.note(self.table.max(), self.table.argmax(), (self.table > 0.2).sum(), self.table.size)
        self.note_all(self.table.max(axis=0))
        self.note_all((self.table - self.table.min(axis=1, keepdims=True))[other.table > 0.5])
        self.note_all(np.array([a.traits for a in self.neighbours]).sum(axis=1))
        self.note_all((self.views[:, None] * np.array([[1, 2]])).T.flatten())
    """,
    "sorting": """
        ranked = sorted(self.neighbours, key=lambda a: (a.count % 2, -a.x), reverse=self.flag)
        self.note_all([a.index for a in ranked])
        numbers = [int(random.random() * 9) for _ in range(30)]
        numbers.sort()
        self.note_all(numbers)
        self.note(max(ranked, key=lambda a: a.count).index, min([], default=4), min(numbers))
    """,
    "order of draws": """
        self.note(min([rng.random() for _ in range(3)], key=lambda x: x * rng.random()))
        for value in [rng.random() for _ in range(3)]:
            self.note(value - rng.random())
        self.note(any([rng.random() < 0.5 for _ in range(3)]))
        self.note(all(rng.random() < 0.7 for _ in "ab"))
        while True:
            if (drawn := rng.random()) > 0.5:
                break
        self.note(drawn, next((a.x for a in self.neighbours if a.flag), -1))
    """,
    "numbers": """
        for x in (self.x, 2.675, 0.285, 0.125, -1234.5, self.count + 0.5):
            self.note(round(x, 2), round(x, self.count - 2), round(x))
        self.note(round(self.vector[0], 1), *divmod(self.index, 3), math.isclose(self.x, other.x))
        self.note(math.prod(self.items), math.log(self.x, 3), ~self.count, np.sign(self.x - 0.5))
    """,
    "vectors": """
        self.vector += 0.25 * (other.vector - self.vector)
        other.vector = np.clip(other.vector * 1.1, 0, 1)
        self.traits[self.traits != other.traits] = self.count
        self.mask = ~self.mask | (self.vector > 0.5)
        self.traits[0], self.vector[1:3] = 2.9, self.vector[:2]
        self.note_all(np.where(self.mask, self.traits, -self.vector)[[0, -1]])
        self.note_all(self.vector[other.mask])
        self.note(np.array_equal(self.traits, other.traits), (self.traits == other.traits).sum())
    """,
    "reductions": """
        v, t = self.vector, other.traits
        self.note(v.sum(), v.min(), np.max(t), v.argmin(), np.argmax(t), t.any(), np.all(t))
        self.note(t.mean())
        self.note(np.count_nonzero(t), np.median(self.items), np.prod(t + 1), t.size, v.shape[0])
        self.note_all(np.bincount(t, minlength=2))
        self.note_all(np.cumsum(t) + np.arange(4) + np.ones(1) + np.zeros_like(t))
        self.note_all(np.where(t == 1)[0].tolist())
        self.note_all(np.maximum(v, 0.5).astype(int) + abs(-t) ** 2 // 2)
    """,
    "a State with a size": """
        old = self.views.copy()
        self.views = (self.views + other.views) / 2
        other.views[0] = old[2]
        other.views *= 0.9
        self.note_all(self.views - old)
    """,
    "Python's generator": """
        self.note(random.randrange(5), random.randint(-2, 2), random.randrange(10, 0, -3))
        self.note(random.gauss(0, 1), random.expovariate(2), random.uniform(1, 2))
        self.note_all(random.sample(range(40), 3) + random.sample(range(20), 19))
        self.note_all(random.choices(self.items, k=2) + random.choices([1, 2], [self.x, 1], k=2))
        random.shuffle(self.items)
    """,
    "Python's other laws": """
        self.note(random.betavariate(2, 0.5), random.lognormvariate(0, 1), random.paretovariate(3))
    """,
    "NumPy's laws": """
        self.note(rng.binomial(500, self.x), rng.binomial(3, 0.5), rng.beta(0.5, 2))
        self.note(rng.poisson(30))
        self.note(rng.gamma(2, scale=3), rng.geometric(0.3), rng.laplace(), rng.lognormal(sigma=2))
        self.note(rng.integers(-3, 3, endpoint=True), rng.integers(2**40), rng.exponential(2))
        self.note_all(rng.normal(self.vector, 0.1) + rng.integers(9, size=4) + rng.random(4))
        self.note_all(rng.uniform(-1, 1, size=self.count))
    """,
    "NumPy's choices": """
        self.note(rng.choice(5), rng.choice(self.items), rng.choice(self.neighbours).index)
        self.note(rng.choice(3, p=[0.2, 0.3, 0.5]), rng.choice(self.vector, size=2)[1])
        self.note_all(rng.choice(9, 4, replace=False))
        self.note_all([a.x for a in rng.choice(self.neighbours, size=1, replace=False)])
        self.note_all(rng.choice(4, 3, replace=False, p=[0.7, 0.1, 0.1, 0.1]))
        self.note_all(rng.permutation(self.items))
        rng.shuffle(self.items)
        rng.shuffle(self.vector)
    """,
}
TO_THE_LAST_BIT = {
    "functions": """
        v, w = self.vector, other.vector
        self.note_all(np.exp(v) / np.exp(v).sum() + np.tanh(w) + np.log(v + 1) + np.sqrt(w) ** 3)
        self.note(v @ w, np.dot(v, w), np.linalg.norm(v - w), v.std(), np.var(self.items, ddof=1))
        self.note(math.dist(self.place, other.place), math.hypot(self.x, 2))
        self.note(np.average(v, weights=w), np.exp(-self.x), statistics.mean(self.items))
    """,
    "matrices": """
        self.note_all(model.matrix @ self.vector)
        self.note_all(self.views @ model.matrix)
        self.note_all((self.table @ model.matrix.T)[1] + np.linalg.norm(self.table, axis=1))
        self.vector = np.mean([a.vector for a in self.neighbours], axis=0)
        self.note_all(sum(weight * a.vector for a, weight in self.ties) / 2)
        self.note_all(np.sort(self.vector) + np.argsort(self.traits, kind="stable"))
    """,
}
QUICK = ("attributes", "shared lists", "vectors")


def plain(value, seen):
    """Describe a value by its types and contents, and by which objects are one and the same."""
    if isinstance(value, mesa.Agent):
        return "agent", value.index
    if isinstance(value, np.ndarray):
        return seen.setdefault(id(value), len(seen)), value.dtype, value.tolist()
    if isinstance(value, list | deque):
        contents = [plain(item, seen) for item in value]
        return (
            type(value),
            seen.setdefault(id(value), len(seen)),
            getattr(value, "maxlen", 0),
            contents,
        )
    if isinstance(value, tuple):
        return tuple(plain(item, seen) for item in value)
    return str if type(value) is np.str_ else type(value), value


def everything(model):
    seen, names = {}, sorted(model._engine.population.attribute_names)
    agents = [[plain(getattr(a, name, "unset"), seen) for name in names] for a in model.agents]
    own = plain((model.total, model.events, model.tally, model.leader), seen)
    return agents, own, model.state.tobytes(), model.rng.random(), model.random.random()


def run_both_ways(load, body):
    world = load(MODEL.format(body=textwrap.indent(textwrap.dedent(body), " " * 8))).World
    graph = nx.connected_watts_strogatz_graph(12, 4, 0.5, seed=1)
    models = [world(network=graph, rng=3, compiled=way, rounds_per_step=2) for way in (True, False)]
    for model in models:
        model.advance(9)
        assert model.agents[0].log or "note" not in body
    return models


@pytest.mark.filterwarnings("ignore:divide by zero")
@pytest.mark.parametrize(
    "name",
    [name if name in QUICK else pytest.param(name, marks=pytest.mark.slow) for name in EXACT],
)
def test_compiled_code_leaves_what_python_leaves(load, name):
    compiled, python = run_both_ways(load, EXACT[name])
    assert compiled._engine.shortcuts.allowed.join_steps
    assert compiled.history.equals(python.history)
    assert everything(compiled) == everything(python)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["attributes", "shared lists", "vectors"])
def test_changes_by_hand_between_steps_reach_compiled_code(load, name):
    body = textwrap.dedent(EXACT[name]) + "self.note_all(other.items); self.note_all(self.recent)"
    changes = [
        lambda first, second: None,
        lambda first, second: first.items.reverse(),
        lambda first, second: first.items.insert(0, second.items.pop()),
        lambda first, second: second.recent.append(0.25),
        lambda first, second: setattr(first, "items", list(second.items)),
        lambda first, second: setattr(first, "items", second.items),
        lambda first, second: first.items.append(7),
    ]
    models = run_both_ways(load, body)
    for change in changes:
        for model in models:
            change(*list(model.agents)[:2])
            model.step()
        assert everything(models[0]) == everything(models[1])


@pytest.mark.slow
@pytest.mark.parametrize("name", TO_THE_LAST_BIT)
def test_numpys_own_routines_agree_but_for_rounding(load, name):
    compiled, python = run_both_ways(load, TO_THE_LAST_BIT[name])
    for ours, theirs in zip(compiled.agents, python.agents, strict=True):
        assert ours.log == pytest.approx(theirs.log, rel=1e-13)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("line", "error"),
    [
        ("self.note(self.items[self.count + 1])", IndexError),
        ("self.vector[-5 + self.count] = 0", IndexError),
        ("self.items.remove(other.index)", ValueError),
        ("self.recent.append(1); self.recent.pop(); self.recent.pop()", IndexError),
        ("self.friend = other.friend; other.friend = self; self.x = self.friend.x", AttributeError),
        ("self.x += other.last if self.flag else 0; self.last = 1", TypeError),
        ("self.x += other.later; self.later = 1", AttributeError),
        ("self.vector = self.vector + self.views", ValueError),
        ("self.x = random.choice([a.x for a in self.neighbours if a.x > 2])", IndexError),
        ("self.x = rng.choice(2, p=[self.x, self.x])", ValueError),
        ("self.x = rng.binomial(2, self.x + 0.5)", ValueError),
        ("a, b = self.items", ValueError),
        ("self.views = self.views * 30", abm.InputError),
        ("self.recent.append(1)\nfor r in self.recent: self.recent.append(r)", RuntimeError),
    ],
)
def test_compiled_code_raises_what_python_raises(load, line, error):
    world = load(MODEL.format(body=textwrap.indent(line, " " * 8))).World
    for way in (True, False):
        model = world(n=12, rng=3, compiled=way)
        with pytest.raises(error):
            model.advance(5)
