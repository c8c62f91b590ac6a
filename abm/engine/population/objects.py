"""A model's Mesa agent objects, which are made only when someone asks for them."""

import inspect
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any, NoReturn

import mesa
import networkx as nx
import numpy as np

from abm.engine.meetings.neighbours import LISTS_OF_NEIGHBOURS, KeptList, drop_kept_lists
from abm.engine.overrides import refuse_agent_attribute, refuse_second_meaning
from abm.engine.population.declarations import FromModel
from abm.engine.population.numbers import AgentNumbers
from abm.errors import InputError
from abm.networks.network import check_size
from abm.support.pickling import DropsCachesOnCopy

if TYPE_CHECKING:
    from abm.engine.agent import PairAgent
    from abm.engine.model import PairModel
    from abm.engine.running.python_turns import PythonTurns

MAX_AGENT_OBJECTS = 10_000_000
NOT_SYNCHRONOUS = (
    "agents whose `step` you call yourself update one after another, but this model is "
    "synchronous; call the model's `step`, or `super().step()` within it"
)
_MESAS_OWN = frozenset({"unique_id", "pos"})

Setter = Callable[["PairAgent", str, object], None]


class Population(DropsCachesOnCopy):
    """Makes and keeps the agent objects of one model, and handles what is assigned to them.

    A compiled run needs no objects, since the numbers are in arrays. An object reads a `State` from
    its array. Her parameters are ordinary attributes, which `show` keeps up to date.
    """

    turns: "PythonTurns"
    """What the agents ask for their partners."""

    def __init__(
        self,
        model: "PairModel",
        agent_class: "type[PairAgent]",
        numbers: AgentNumbers,
        before_change: Callable[[], None],
    ) -> None:
        self._model, self.agent_class, self.numbers = model, agent_class, numbers
        self._before_change = before_change
        self.agents: list[PairAgent] = []
        """The agents in the order of the nodes, or none if nobody has asked for them yet."""
        self.is_being_made = False
        self.attribute_names: frozenset[str] = frozenset()
        """The attributes that some agent has of her own, beside her numbers."""
        self.has_lists_of_neighbours = False
        """Whether some agent may have kept a list of her neighbours."""
        self._plain_names: set[str] = set()
        self.setters = _Setters(self)
        self.is_in_turn = False
        """Whether the engine is calling the agents' `step` just now."""
        self.fixed: tuple[str, ...] = ()
        """The parameters that cannot be set in a turn."""

    def __getstate__(self) -> dict[str, object]:
        return super().__getstate__() | {"_states": [agent.__getstate__() for agent in self.agents]}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        for agent, own in zip(self.agents, self.__dict__.pop("_states"), strict=True):
            getattr(agent, "__setstate__", agent.__dict__.update)(own)

    def all(self) -> "list[PairAgent]":
        """Return the agents in the order of the nodes, and make them if they do not exist yet."""
        if not self.agents:
            self._make()
        return self.agents

    def _make(self) -> None:
        model, agent_class, n = self._model, self.agent_class, len(self.numbers.state)
        check_size(n, MAX_AGENT_OBJECTS, "agents as Python objects")
        self.is_being_made = True
        try:
            # Each gets her place first, so that `__init__` can set her numbers at any point.
            self.agents = [agent_class.__new__(agent_class) for _ in range(n)]
            shared = {
                "model": model,
                "_population": self,
                "_setters": self.setters,
                "_plain_names": self._plain_names,
                "_turns": self.turns,
            }
            for index, agent in enumerate(self.agents):
                agent.__dict__.update(shared, index=index)
            self.show(self.numbers.limits)
            for agent in self.agents:
                agent_class.__init__(agent, model)
                if "unique_id" not in vars(agent):
                    name = agent_class.__name__
                    raise InputError(f"{name}.__init__ must call super().__init__(model)")
        except BaseException:
            for agent in self.agents:  # or the next use would find half a population
                if "unique_id" in vars(agent):
                    mesa.Model.deregister_agent(model, agent)
            self.agents = []
            raise
        finally:
            self.is_being_made = False
            # Mesa 3.3 lists every model that has made an agent, and so keeps it alive.
            getattr(mesa.Agent, "_ids", {}).pop(model, None)

    def show(self, names: Iterable[str]) -> None:
        """Give the objects their present values of these numbers."""
        for name in filter(self._is_attribute, names) if self.agents else ():
            for agent, value in zip(self.agents, self.numbers.of_agents(name), strict=True):
                agent.__dict__[name] = value

    def _is_attribute(self, name: str) -> bool:
        """Whether objects hold a number themselves, as their class has no property for it."""
        found = getattr(self.agent_class, name, None)
        return isinstance(found, FromModel | KeptList) or not hasattr(found, "__get__")

    def values_of(self, name: str) -> list[object]:
        """Return the values that agents have for an attribute of their own."""
        agents = self.agents if name in self.attribute_names else ()
        return [vars(agent).get(name) for agent in agents]

    def forget_neighbours(
        self,
        agents: "Iterable[PairAgent] | None" = None,
        names: Iterable[str] = LISTS_OF_NEIGHBOURS,
    ) -> None:
        """Drop the lists of neighbours that some agents have kept, or by default all."""
        if self.has_lists_of_neighbours:
            self.has_lists_of_neighbours = agents is not None
            for agent in self.agents if agents is None else agents:
                drop_kept_lists(agent.__dict__, names)

    def check(self) -> None:
        """Refuse to go on if an agent was removed from `model.agents`, as she would still meet."""
        if self.agents and len(self._model.agents) != len(self.agents):
            refuse_removal()

    # Assignments to an agent's attributes.

    def setter_for(self, name: str) -> Setter:
        """Choose what an assignment to an attribute of this name does."""
        if name in self.numbers.limits and self._is_attribute(name) and name != "group_code":
            engine = self._model._engine
            if engine.options.has(name) and name not in engine.settings.given:
                refuse_second_meaning(name, self.agent_class)
            return self._set_number
        if name == "model":
            return self._set_model
        refuse_agent_attribute(name, has_groups=self._model.groups is not None)
        is_property = inspect.isdatadescriptor(getattr(self.agent_class, name, None))
        if not (is_property or name in _MESAS_OWN):
            self.attribute_names |= {name}  # so that compiled code does not read the class's
            if not self._model.synchronous:
                self._plain_names.add(name)
        return self._set_at_once if self._model.synchronous else object.__setattr__

    def _set_number(self, agent: "PairAgent", name: str, value: object) -> None:
        numbers = self.numbers
        numbers.check(name, value)
        if self.is_in_turn and name in self.fixed:
            raise InputError(f"an agent cannot set {name} in a turn; set it in the model's step")
        self._refuse_steps_by_hand()
        self._before_change()
        numbers.column(name)[agent.index] = value + 0.0  # type: ignore[operator]
        numbers.changes += 1
        agent.__dict__[name] = numbers.of_agent(name, agent.index)

    def _set_model(self, agent: "PairAgent", name: str, value: object) -> None:
        if value is not self._model:
            raise InputError("an agent cannot move to another model")

    def _set_at_once(self, agent: "PairAgent", name: str, value: object) -> None:
        """Set an attribute in a model whose agents all update at once."""
        self._refuse_steps_by_hand()
        object.__setattr__(agent, name, value)

    def _refuse_steps_by_hand(self) -> None:
        """Refuse a change that an agent's `step` makes outside a round in which all update at once.

        She would be seen at once by the next, as in `agents.do("step")` or a loop that does so.
        """
        if self.is_in_turn or not self._model.synchronous:
            return
        step, frame = inspect.unwrap(self.agent_class.step).__code__, inspect.currentframe()
        while frame := frame and frame.f_back:
            if frame.f_code is step:
                raise InputError(NOT_SYNCHRONOUS)

    # Mesa's other views of the agents.

    @cached_property
    def node_labels(self) -> list[object]:
        return self._model.network.labels.tolist()

    @property
    def has_own_positions(self) -> bool:
        """Whether some agent's `pos` is not the node that a grid would give her."""
        return any(
            agent.pos is not None and not np.array_equal(agent.pos, np.array(label, object))
            for agent, label in zip(self.agents, self.node_labels, strict=False)
        )

    def grid_on(self, graph: nx.Graph) -> "mesa.space.NetworkGrid":
        """Return a Mesa `NetworkGrid` of the agents, which is built again when ties have moved."""
        if graph not in self._grids:
            if self.has_own_positions:
                raise InputError(
                    "Mesa's grid would replace the agents' `pos` with their nodes; give that "
                    "attribute of yours another name, or use `model.graph`"
                )
            self._grids.clear()
            self._grids[graph] = grid = mesa.space.NetworkGrid(graph.copy())
            for agent, label in zip(self.all(), graph, strict=True):
                agent.pos = None  # a copied model's agents still hold their old place
                grid.place_agent(agent, label)
        return self._grids[graph]

    @cached_property
    def _grids(self) -> "dict[nx.Graph, mesa.space.NetworkGrid]":
        return {}


class _Setters(dict[str, Setter]):
    """For each name that an agent has assigned to, the function that does so."""

    def __init__(self, population: Population) -> None:
        self._population = population

    def __missing__(self, name: str) -> Setter:
        self[name] = setter = self._population.setter_for(name)
        return setter

    def __reduce__(self) -> tuple[object, ...]:
        return dict.__new__, (type(self),), vars(self)


_FIXED = "the population is fixed, with one agent on each node: agents cannot be "


def refuse_removal() -> NoReturn:
    raise NotImplementedError(
        _FIXED + "removed. For turnover, let a newcomer take her place: give her new values, and "
        'use `cut_tie` and `add_tie`, as the manual\'s section "Turnover" shows'
    )


def refuse_addition() -> NoReturn:
    raise NotImplementedError(
        _FIXED + "added; the model makes them from its `agent_class`, so use a larger network"
    )
