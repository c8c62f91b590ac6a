"""What is concluded about code that is read and not run."""

import random
import statistics
from collections import Counter, defaultdict
from enum import Enum

import networkx as nx
import numpy as np
import pytest

import abm
from abm.engine.compiler.effects import Effects

LOG, TABLE, COUNTS, TICKS = [], np.zeros(3), defaultdict(int), iter(range(9))


class Side(Enum):
    LEFT = 0


class Tracker:
    def mean(self):
        self.calls = 1


TRACKER = Tracker()


class Watcher(abm.DeffuantAgent):
    @property
    def doubled(self):
        return 2 * self.opinion

    @property
    def noted(self):
        LOG.append(self.index)


def counts_locally(model):
    sizes, total, seen = Counter(), 0, []
    for agent in model.agents:
        sizes[agent.index] += 1
        total += agent.doubled
        seen.append(total)
    return max(sizes.values()), statistics.mean(seen), Side.LEFT.value


def uses_libraries(model):
    return nx.transitivity(model.graph), np.histogram(model.state["opinion"])[0].max()


def through_an_alias(model):
    table = TABLE
    table += 1


def through_a_view(model):
    model.state["opinion"][0] = 0


def through_a_helper(model):
    return through_an_alias(model)


def through_a_global(model):
    global LOG
    LOG = []


def through_a_property(model):
    return [agent.noted for agent in model.agents]


def through_a_name_in_text(model):
    return model.agents.get("noted")


def through_out(model):
    np.add(TABLE, 1, TABLE)


def through_a_keyword(model):
    np.cumsum(TABLE, out=TABLE)


def through_a_default(model, seen=[]):  # noqa: B006
    seen.append(1)


def through_a_defaultdict(model):
    return COUNTS[model.round]


def through_an_object(model):
    return TRACKER.mean()


def by_sorting(model):
    model.state["opinion"].sort()


def by_drawing(model):
    return model.agents[0].random_neighbour()


def by_asserting(model):
    assert model.round < 5


def by_a_graph_function(model):
    nx.set_node_attributes(model.graph, 1, "seen")


def by_global_chance(model):
    return random.random()


def by_an_iterator(model):
    return next(TICKS)


def by_reflection(model):
    return getattr(model, "data" + "collector")


def by_calling_an_entry(model):
    return [hook(model) for hook in LOG]


def effects_of(function):
    return Effects(abm.DeffuantModel(n=3), Watcher, lambda name: ()).add([function])


@pytest.mark.parametrize("function", [counts_locally, uses_libraries])
def test_code_that_only_computes_is_recognised(function):
    effects = effects_of(function)
    assert not (effects.changes or effects.is_unknown or effects.may_read_collector)


@pytest.mark.parametrize("name", [name for name in dir() if name.startswith(("through_", "by_"))])
def test_no_effect_is_overlooked(name):
    effects = effects_of(globals()[name])
    assert effects.changes or effects.is_unknown


def test_the_findings_last_until_some_code_is_replaced(monkeypatch):
    effects = effects_of(counts_locally)
    assert effects.is_current()
    monkeypatch.setattr(Watcher, "doubled", Watcher.noted)
    assert not effects.is_current()
