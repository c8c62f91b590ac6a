"""The base class of all models."""

import inspect
import re
import sys
from abc import ABCMeta
from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, Any, ClassVar, NoReturn

import mesa
import networkx as nx
import numpy as np
import pandas as pd

from abm.engine.agent import PairAgent
from abm.engine.assembly import Engine
from abm.engine.compiler.plain.python_random import ModelRandom
from abm.engine.display.glossary import Quantity
from abm.engine.meetings.options import Activity, Feed, Replay
from abm.engine.overrides import REPLACED_STEP, refuse_model_attribute
from abm.engine.parameters.declarations import MAX_ROUNDS, parameters_on
from abm.engine.parameters.help import signature_with
from abm.engine.parameters.keywords import REPORTING, gather_keywords
from abm.engine.parameters.per_agent import Values
from abm.engine.parameters.settings import ReadOnlySettings
from abm.engine.population import tables
from abm.engine.population.declarations import property_of
from abm.engine.population.objects import refuse_addition, refuse_removal
from abm.engine.rule import Rule
from abm.engine.running.driver import Driver
from abm.engine.running.measuring import from_state_alone
from abm.errors import InputError, suggest
from abm.networks import Groups, Network
from abm.parameters import Param

_MESAS_COUNTS = ("steps", "time", "running")


class _BeginsWhenBuilt(ABCMeta):
    """Measures round 0 only after a subclass's `__init__`, which may still set things."""

    def __new__(
        cls, name: str, bases: tuple[type, ...], members: dict[str, Any], **options: Any
    ) -> Any:
        # A class that is made by a call of `type` would otherwise count as part of `abc`.
        module = sys._getframe(1).f_globals.get("__name__")
        return super().__new__(cls, name, bases, {"__module__": module, **members}, **options)

    def __call__(cls, *arguments: Any, **keywords: Any) -> Any:
        model = super().__call__(*arguments, **keywords)
        if "_engine" not in vars(model):
            raise InputError(f"{cls.__name__}.__init__ must call super().__init__(**keywords)")
        model._engine.begin()
        return model

    @property
    def __signature__(cls) -> inspect.Signature:
        """The signature with every parameter spelled out, for `help` and notebooks."""
        init = cls.__init__  # type: ignore[misc]
        if init is PairModel.__init__:
            return signature_with(init, parameters_on(cls))  # type: ignore[arg-type]
        signature = inspect.signature(init)
        return signature.replace(parameters=list(signature.parameters.values())[1:])


class _IsCompiled:
    """The attribute `compiled`.

    Read on the class, it gives the keyword's default, None. Read on a model, it says whether the
    agents really are compiled.
    """

    def __get__(self, model: "PairModel | None", owner: type) -> bool | None:
        if model is None:
            return None
        return model.driver.is_compiled() and not model._engine.clock.leaves_turns_to_model


class PairModel(mesa.Model, metaclass=_BeginsWhenBuilt):
    """A model in which agents meet in pairs on a network.

    A subclass declares its parameters as `Annotated` attributes, names its `agent_class`, and
    defines `setup` and `measure`.

    Parameters
    ----------
    network
        A generator's name, a file, a networkx graph or what `load_network` returns.
    rng
        The seed. Without one, a seed is drawn and kept in `seed`.
    agent_class
        A subclass of the model's agent.
    model_reporters, agent_reporters
        More data to collect, as for `mesa.DataCollector`.
    **kwargs
        The parameters of the model and of its network.

    Examples
    --------
    >>> import abm
    >>> class Gossip(abm.PairAgent):
    ...     knows = abm.State(0, 1)
    ...     def interact(self, other):
    ...         self.knows = max(self.knows, other.knows)
    >>> class RumourModel(abm.PairModel):
    ...     agent_class = Gossip
    ...     def setup(self):
    ...         self.state["knows"][0] = 1
    ...     def measure(self, states):
    ...         return {"informed": states["knows"].mean(axis=1)}
    >>> model = RumourModel(n=50, rng=1)
    >>> model.advance(30)
    >>> model.measures()
    {'informed': 1.0}
    """

    name: ClassVar[str]
    """What commands call it. By default, the class's name without "Model", in lower case."""
    default_network: ClassVar[str] = "complete"
    """The network that it runs on unless it is given another. `network = ...` says the same."""
    agent_class: type[PairAgent]
    rule: Rule | None = None
    """A function that takes the place of the agents' `interact`."""
    synchronous: ClassVar[bool] = False
    """Whether all agents update at once: each has one turn in a round, in which she sees the others
    as they were at its start, and changes only herself."""
    glossary: ClassVar[Sequence[Quantity]] = (
        Quantity("tie_gap", "Disagreement across ties"),
        Quantity("time", "Time of the contacts"),
        Quantity("round", "Rounds until the run stopped"),
        Quantity("reached", "Share of runs that met the condition"),
    )
    """The words for the measures and the agents' values. A subclass's entries add to these."""

    activity: Activity = 1.0
    feed: Feed = 1
    replay: Replay = True
    rounds_per_step: Annotated[
        int,
        Param(
            "Rounds in a step, and so between rows of the history.",
            1,
            MAX_ROUNDS,
            slider=(1, 100),
            per_agent=False,
        ),
    ] = 1
    rounds: Annotated[
        int | None,
        Param("The round at which the model stops itself.", 0, MAX_ROUNDS, per_agent=False),
    ] = None
    until: Annotated[
        Any,
        Param('Stop once this holds, such as {"regime": "es"}.', live=True, overridable=True),
    ] = None
    schedule: Annotated[
        Any, Param('Changes during the run, such as [{"at": 100, "until": 500, "cost": 0.3}].')
    ] = None
    compiled: Annotated[
        bool | None,
        Param(
            "False runs the agents in Python; true insists that they compile.", before_setup=True
        ),
    ] = _IsCompiled()  # type: ignore[assignment]

    network: Network
    groups: Groups | None = None
    seed: int
    """The seed that replays this run, whether it was given or drawn."""
    state: np.ndarray
    """A record for each agent, in the order of the nodes. Writing to it changes the run."""
    _engine: Engine

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if "name" not in vars(cls):
            words = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", cls.__name__.removesuffix("Model"))
            cls.name = words.lower()

    def __init__(
        self,
        *,
        network: object = None,
        rng: object = None,
        agent_class: object = None,
        model_reporters: object = None,
        agent_reporters: object = None,
        **kwargs: Any,
    ) -> None:
        kwargs.update(network=network, rng=rng, agent_class=agent_class)
        kwargs.update(model_reporters=model_reporters, agent_reporters=agent_reporters)
        keywords = gather_keywords(self, kwargs)
        if "step" in vars(self):
            raise InputError(REPLACED_STEP)
        # Mesa counts a step and then calls this, which calls the class's `step` once a round.
        self.__dict__.update(step=self._take_step, seed=keywords.seed)
        super().__init__(rng=keywords.seed)
        self.random.__class__ = ModelRandom  # in place, since Mesa has handed it on already
        if keywords.scenario is not None:
            object.__setattr__(keywords.scenario, "model", None)  # it may have served another
            self.scenario = keywords.scenario
        Engine(self, keywords).set_up()

    # What a subclass defines.

    def setup(self) -> None:
        """Give the agents their first values. Take random numbers from `self.rng`."""

    def step(self) -> None:
        """Hold one round of meetings.

        A subclass's version runs once a round. Calling `model.step()` runs `rounds_per_step` rounds
        and adds a row to the history, or stops the model if its run is over.
        """
        self._engine.clock.hold_meetings()

    _usual_step = step

    @from_state_alone
    def measure(self, states: np.ndarray) -> Mapping[str, Any]:
        """Compute the columns of the history.

        Parameters
        ----------
        states
            The agents' records, with one row and a column for each agent. `states["x"]` gives a
            `State` or a plain attribute. A method that is marked
            `@from_state_alone` may get a row for each of several steps.

        Returns
        -------
        dict
            For each measure's name, a number or else an array with one for each row of `states`.
        """
        return {}

    def describe(self) -> str:
        """Return the present state in plain words.

        Examples
        --------
        >>> from abm import SilenceModel
        >>> SilenceModel(initial_q1=1, initial_q2=-1).describe().splitlines()[-1]
        'Regime: es.'
        """
        now = self._engine.history.reported() | self.measures()
        return ", ".join(f"{name} = {value}" for name, value in now.items())

    # Parameters.

    @property
    def settings(self) -> Mapping[str, Any]:
        """The present value of every parameter, by name."""
        return ReadOnlySettings(self._engine.settings)

    def per_agent(self, name: str) -> Any:
        """Return a parameter's value: one number if all agents share it, and otherwise an array.

        Parameters
        ----------
        name
            The name of a numeric parameter. If the agent class replaces it with a property, the
            result is what that gives for each agent.

        Examples
        --------
        >>> from abm import SilenceModel
        >>> model = SilenceModel(n1=2, n2=1, alpha=[0.1, 0.5])
        >>> model.per_agent("alpha").tolist(), model.per_agent("beta")
        ([0.1, 0.1, 0.5], 10.0)
        """
        engine = self._engine
        if name not in engine.settings:
            raise InputError(f'no parameter "{name}"; {suggest(name, engine.settings)}')
        if name not in engine.numbers.parameter_names:  # it only gives a State its starting values
            return engine.reader.values_of(name, engine.settings)
        if getter := property_of(self.agent_class, name):
            return self.for_each_agent(getter, self.state[np.newaxis])[0]
        if isinstance(values := engine.numbers.value(name), np.ndarray):
            values = values.view()
            values.flags.writeable = False  # a change to it would not reach the agents' objects
        return values

    def set(self, **changes: Any) -> None:
        """Change parameters of the running model. `model.cost = 0.2` does the same for one.

        Parameters
        ----------
        **changes
            New values of live parameters. If one of them is refused, none is applied.

        Examples
        --------
        >>> from abm import SilenceModel
        >>> model = SilenceModel()
        >>> model.set(cost=0.3, beta=5)
        >>> model.cost, model.beta
        (0.3, 5.0)
        """
        self._engine.set_parameters(changes)

    def __setattr__(self, name: str, value: object) -> None:
        if name not in _MESAS_COUNTS:
            engine = vars(self).get("_engine")
            if engine and engine.is_parameter(name):
                return self.set(**{name: value})
            if engine and name in REPORTING:
                return engine.history.use_reporters(name, value)
            if name not in vars(self) or self.__dict__[name] is not value:
                refuse_model_attribute(name, is_built=engine is not None)
        return super().__setattr__(name, value)

    def reset_rng(self, rng: object = None) -> NoReturn:
        """Raise an error, because the meetings would still follow the old seed."""
        raise InputError("a model keeps its seed; make a new model with rng= for another run")

    reset_randomizer = reset_rng

    # Running.

    @property
    def round(self) -> int:
        """The number of rounds so far."""
        return self._engine.driver.round

    @property
    def reached(self) -> bool:
        """Whether the condition of `until` holds."""
        return self._engine.stopping.reached

    @property
    def driver(self) -> Driver:
        """What takes the turns. `driver.compiled_turns[0].source` shows the compiled loop."""
        return self._engine.driver

    def _take_step(self) -> None:
        self._engine.clock.step()

    def run(self, rounds: int | None = None, *, progress: bool = False) -> pd.DataFrame:
        """Run more rounds, and return the whole history.

        Parameters
        ----------
        rounds
            How many. By default it runs on to its `rounds` parameter, or until `until` holds.
        progress
            Whether to show a progress bar.

        Examples
        --------
        >>> from abm import MistrustModel
        >>> MistrustModel(rounds_per_step=10, rng=1).run(30)["round"].tolist()
        [0, 10, 20, 30]
        """
        self.advance(rounds, progress=progress)
        return self.history

    def advance(self, rounds: int | None = None, *, progress: bool = False) -> None:
        """Run more rounds without building a DataFrame, which is quicker if it is called often.

        Parameters
        ----------
        rounds, progress
            As for `run`.

        Examples
        --------
        >>> from abm import MistrustModel
        >>> model = MistrustModel(rng=1)
        >>> model.advance(5)
        >>> model.round
        5
        """
        self._engine.begin()
        self._engine.clock.advance(rounds, progress)

    # Results.

    @property
    def history(self) -> pd.DataFrame:
        """A row for round 0 and for each step since."""
        return self._engine.history.get_model_vars_dataframe()

    def measures(self) -> dict[str, Any]:
        """Return the measures of the present state, by name.

        Examples
        --------
        >>> from abm import SilenceModel
        >>> SilenceModel(initial_q=0).measures()["expressing1"]
        0.5
        """
        return {name: column.item() for name, column in self._engine.measurer.now().items()}

    def for_each_agent(
        self, function: Callable[..., float], states: np.ndarray, *arguments: float
    ) -> np.ndarray:
        """Call a function on every agent, in compiled code if it can be compiled.

        A `measure` uses this to read an agent's property or method, so that a subclass's version of
        it counts. The run is not changed.

        Parameters
        ----------
        function
            It takes an agent and then `arguments`, and returns a number.
        states
            The agents' records, as `measure` gets them. The result has the same shape.
        *arguments
            Numbers for the function.

        Examples
        --------
        >>> from abm import SilenceModel
        >>> def odds(agent):
        ...     return agent.beta * agent.q
        >>> model = SilenceModel(n1=1, n2=1, initial_q1=0.5, beta=2)
        >>> model.for_each_agent(odds, model.state.reshape(1, -1)).tolist()
        [[1.0, 0.0]]
        """
        return self._engine.evaluator.for_each_agent(function, states, arguments)

    def agent_frame(self, *, attributes: bool = False) -> pd.DataFrame:
        """Return a row for each agent, indexed by node label.

        It holds each `State`, the parameters in which agents differ, and copies of the attributes
        that agents have set. An agent in one of those is given by the label of her node.

        Parameters
        ----------
        attributes
            Whether to add her present `degree` and her node's attributes.

        Examples
        --------
        >>> from abm import VoterModel
        >>> list(VoterModel(network="karate").agent_frame(attributes=True))
        ['vote', 'degree', 'weighted_degree', 'club']
        """
        if attributes:
            return tables.node_table(self, positions=False, for_files=False)
        return tables.agent_table(self, for_files=False)

    def to_networkx(self, *, positions: bool = True) -> nx.Graph:
        """Return a new graph of the present ties, with each agent's state and attributes.

        Each node holds its row of `agent_frame(attributes=True)`, and each edge its `weight`. So
        that it can be saved, Enums and lists become text, and a vector gets a name for each number.

        Parameters
        ----------
        positions
            Whether nodes also get `x` and `y`: the network's own, or else a layout of its ties.

        Examples
        --------
        >>> from abm import SilenceModel
        >>> graph = SilenceModel(network="karate").to_networkx()
        >>> graph.nodes[0]["group"], graph.nodes[0]["degree"]
        ('Mr. Hi', 16)
        """
        return tables.to_networkx(self, positions=positions)

    # The network and the agents, as Mesa's tools expect them.

    @property
    def directed(self) -> bool:
        """Whether the ties are arcs."""
        return self.network.directed

    @property
    def ties_move(self) -> bool:
        """Whether agents can move their ties on the network of the present meeting."""
        return self.driver.meetings.turn_options.ties_move

    @property
    def present_network(self) -> Network:
        """The ties as they are now. `network` is where they started."""
        meetings = self.driver.layers[0]
        return meetings.ties.present if meetings.turn_options.ties_move else self.network

    @property
    def graph(self) -> nx.Graph:
        """The present ties as a weighted networkx graph, which cannot be changed."""
        return self.present_network.graph

    @property
    def grid(self) -> "mesa.space.NetworkGrid":
        """The agents on the graph as a Mesa space, for Mesa's own drawing tools."""
        return self._engine.population.grid_on(self.graph)

    @property
    def agents(self) -> Any:
        self._engine.population.all()
        return super().agents

    @property
    def agents_by_type(self) -> Any:
        self._engine.population.all()
        return super().agents_by_type

    @property
    def agent_types(self) -> list[type]:
        return [self.agent_class]

    def register_agent(self, agent: mesa.Agent) -> None:
        if not (self._engine.population.is_being_made and "_population" in vars(agent)):
            refuse_addition()
        super().register_agent(agent)

    def deregister_agent(self, agent: mesa.Agent) -> NoReturn:
        refuse_removal()

    def remove_all_agents(self) -> NoReturn:
        refuse_removal()

    # What only our own models define.

    def _find_groups(self) -> Groups | None:
        """Divide the agents into groups. A model without groups returns None."""
        return None

    def _networks(self) -> tuple[Network, ...]:
        """Return the networks on which agents meet. In each round, they meet on each in turn."""
        return (self.network,)

    @property
    def _meeting_layer(self) -> int:
        """The position among those of the network on which the present meeting takes place."""
        return self._engine.driver.layer

    def _own_forms(self) -> dict[str, Callable[[Any], Values]]:
        """Return readers for the parameters that take other forms than the usual ones."""
        return {}

    def _check_values(self, given: Mapping[str, object]) -> None:
        """Refuse values of these parameters that would have no effect on this model."""

    def _check_measure(self, name: str, value: Any) -> None:
        """Refuse a value that a measure can never have, when `until` asks for it."""

    def _start_state(self, name: str, values: object) -> None:
        """Give a `State` its usual first values, unless the agent class has a start of its own."""
        if name not in self._engine.own_starts:
            self.state[name] = values

    def _finish_start(self) -> None:
        """Work out or check what depends on the agents' first values, now that all are set."""

    def _is_measured(self, states: np.ndarray) -> np.ndarray | None:
        """Say for each agent in each state whether the measures count her. None stands for all."""
        return None

    def _arrange_columns(self, columns: dict[str, Any]) -> dict[str, Any]:
        """Add to, leave out or reorder the columns of `agent_frame`."""
        return columns
