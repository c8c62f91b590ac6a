"""A model's agent objects, which are made only when someone asks for them."""

from functools import cached_property
from typing import Any, NoReturn

import mesa

from abm.errors import InputError
from abm.networks.network import check_size
from abm.support.pickling import DropsCachesOnCopy

MAX_AGENT_OBJECTS = 10_000_000
_MESAS_OWN = frozenset({"model", "index", "unique_id", "pos", "_row"})


class Population(DropsCachesOnCopy):
    """Makes and keeps the Mesa agent objects of one model.

    The state of all agents is in one array, so a compiled run needs no agent objects at all.
    """

    def __init__(self, model: Any) -> None:
        self._model = model
        self.agents: list[Any] = []
        """The agents that have been made so far, in the order of the nodes."""
        self.is_being_made = False
        self.attribute_names: frozenset[str] = frozenset()
        """The attributes that some agent has of her own, beside her numbers."""

    def all(self) -> list[Any]:
        """Return the agents in the order of the nodes, and make them if they do not exist yet."""
        if not (self.agents or self.is_being_made):
            self._make()
        return self.agents

    def _make(self) -> None:
        model = self._model
        check_size(model.network.n, MAX_AGENT_OBJECTS, "agents as Python objects")
        self.is_being_made = True
        try:
            for _ in range(model.network.n):
                self.agents.append(agent := model.agent_class(model))
                for name in vars(agent).keys() - _MESAS_OWN:
                    self.note_attribute(name)
        except BaseException:
            self.agents = []  # or the next use would find half a population
            raise
        finally:
            self.is_being_made = False
            # Mesa 3.3 lists every model that has made an agent, and so keeps it alive.
            getattr(mesa.Agent, "_ids", {}).pop(model, None)

    def note_attribute(self, name: str) -> None:
        """Record that some agent has set an ordinary attribute, which compiled code cannot read."""
        model = self._model
        if name == "group" and model.groups:
            raise InputError("an agent's group cannot be set; give the model group=")
        if model.synchronous and model.agent_numbers.fixed:  # during a turn
            raise InputError(
                f"if all update at once, only a State can wait for the end of the round; "
                f"declare `{name} = abm.State()`"
            )
        if name not in self.attribute_names and name not in _MESAS_OWN:
            self.attribute_names |= {name}

    def check(self) -> None:
        """Refuse to go on if an agent was removed from `model.agents`, as she would still meet."""
        if len(self._model.agents) != len(self.agents):
            refuse_removal()

    @cached_property
    def node_labels(self) -> list[Any]:
        return self._model.network.labels.tolist()

    @property
    def grid(self) -> Any:
        """A Mesa `NetworkGrid` of the agents, which is built again when ties have moved."""
        if self._grid[0] is not self._model.graph:
            del self._grid
        return self._grid[1]

    @cached_property
    def _grid(self) -> tuple[Any, Any]:
        graph = self._model.graph
        grid = mesa.space.NetworkGrid(graph.copy())
        for agent, label in zip(self.all(), graph, strict=True):
            agent.pos = None  # a copied model's agents still hold their old place
            grid.place_agent(agent, label)
        return graph, grid


_FIXED = "the population is fixed, with one agent on each node: agents cannot be "


def refuse_removal() -> NoReturn:
    raise NotImplementedError(_FIXED + "removed; use a network without their nodes")


def refuse_addition() -> NoReturn:
    raise NotImplementedError(_FIXED + "added; use a larger network")
