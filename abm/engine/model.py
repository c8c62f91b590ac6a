"""The base class of all models."""

import inspect
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from functools import cache
from typing import Annotated, Any, ClassVar, NoReturn

import mesa
import networkx as nx
import numpy as np
import pandas as pd

from abm.engine import building, export, per_agent
from abm.engine.changes import (
    READ_ONLY_ATTRIBUTES,
    add_parameter_attributes,
    check_settings_and_schedule,
    set_parameters,
)
from abm.engine.class_attributes import class_attributes_of
from abm.engine.clock import Clock
from abm.engine.declarations import property_of
from abm.engine.driver import Driver
from abm.engine.evaluation import for_each_agent
from abm.engine.glossary import Quantity
from abm.engine.help import signature_with
from abm.engine.history import History, from_state_alone
from abm.engine.meeting_options import Activity, Feed, Replay, network_measures
from abm.engine.population import Population, refuse_addition, refuse_removal
from abm.engine.rule import Rule
from abm.engine.settings import MAX_ROUNDS, Settings, as_seed, joined_parameters, with_scenario
from abm.errors import InputError
from abm.files.sources import network_source
from abm.networks import Groups, Network
from abm.parameters import Param, Parameter, declared_by_classes
from abm.support.global_chance import GlobalChance


class _IsCompiled:
    """The attribute `compiled`.

    Read on the class, it gives the keyword's default, None. Read on a model, it says whether the
    agents really are compiled.
    """

    def __get__(self, model: Any, owner: type) -> Any:
        return None if model is None else model.driver.is_compiled()


class _Signature:
    """The constructor's signature with every parameter spelled out, for `help` and notebooks.

    It is built on request, because a class's annotations may not be ready when the class is made.
    """

    def __get__(self, model: Any, owner: Any) -> inspect.Signature | None:
        if owner.__init__ is not PairModel.__init__:
            return None
        return signature_with(PairModel.__init__, owner.parameters_on())


class PairModel(mesa.Model):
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
    """The class's name without "Model", in lower case."""
    default_network: ClassVar[str] = "complete"
    agent_class: type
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
    __signature__ = _Signature()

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
        bool | None, Param("False runs the agents in Python; true insists that they compile.")
    ] = _IsCompiled()  # type: ignore[assignment]

    network: Network
    groups: Groups | None = None
    seed: int
    """The seed that replays this run, whether it was given or drawn."""
    settings: Settings
    state: np.ndarray
    """A record for each agent, in the order of the nodes. Writing to it changes the run."""
    offers = 1
    """How many neighbours are drawn for each turn: the largest `feed` of any agent."""
    measures_can_wait = True
    """Whether the history may copy the state, and measure it later."""
    parameter_attributes: frozenset[str]
    """The parameters that can be read as attributes, such as `model.cost`."""
    watched_attributes: frozenset[str] = frozenset()
    """The attributes to which an assignment is checked, and then applied or refused."""

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        cls.name = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", cls.__name__.removesuffix("Model")).lower()

    def __init__(
        self,
        *,
        network: Any = None,
        rng: Any = None,
        agent_class: Any = None,
        model_reporters: Any = None,
        agent_reporters: Any = None,
        **kwargs: Any,
    ) -> None:
        if "scenario" in kwargs and "scenario" not in self.own_parameters():
            kwargs = with_scenario(kwargs | {"network": network, "rng": rng})
            network, rng = kwargs.pop("network"), kwargs.pop("rng")
        self.seed = as_seed(rng)
        self.agent_class, given, starts = building.choose_agents(type(self), agent_class, kwargs)
        self.settings = settings = self._settings_for(network, given)
        self.parameters = settings.parameters
        own = {n: p for n, p in self.parameters.items() if n not in settings.of_network}
        self.per_agent_names = building.numbers_of_agents(type(self), self.agent_class, own)
        self.class_values = class_attributes_of(self).values()
        self.__dict__.update({name: settings[name] for name in own if name != "compiled"})
        self.network = settings.build_network(settings, self.seed_for)
        settings |= settings.implied_by(self.network)
        self.agent_objects, self.run_clock = Population(self), Clock(self)
        if self.has_own_step():
            self.step = self.run_clock.call_own_step  # type: ignore[method-assign]
        super().__init__(rng=self.seed)

        self.groups = self.find_groups()
        self.agent_numbers = building.make_numbers(self)
        self.state = self.agent_numbers.state
        with GlobalChance(self.seed_for("setup")):
            self.setup()
            building.keep_changed_parameters(self)
            building.start_states(self, starts)
            self.active_rule = building.rule_of(self)
            self.driver = Driver(self, building.noise_of(self))
            if building.has_own_init(self.agent_class):
                self.agent_objects.all()  # their `__init__` may set their numbers
        building.refuse_unstarted_states(self)
        self.can_unfollow = "unfollow" in self.per_agent_names and own["unfollow"].overridable
        self.measures_can_wait = building.measures_from_state_alone(type(self))
        add_parameter_attributes(self)
        check_settings_and_schedule(self)
        self.run_clock.follow_schedule()
        self.driver.arrange()
        self.datacollector = history = History(self, model_reporters, agent_reporters)
        self.agent_numbers.before_change = history.flush
        self.run_clock.history_width = history.width
        self.run_clock.set_until(settings.option("until"))
        if settings["compiled"] or self.synchronous:
            self.driver.is_compiled()  # now, since it may refuse the agents or the network

    # What a subclass defines.

    def setup(self) -> None:
        """Fill in `self.state`, which starts as zeros. Take random numbers from `self.rng`."""

    @from_state_alone
    def measure(self, states: np.ndarray) -> dict[str, np.ndarray]:
        """Compute the columns of the history.

        Parameters
        ----------
        states
            The agents' records, with a row for each of several steps and a column for each agent.

        Returns
        -------
        dict
            For each measure's name, an array with a value for each row of `states`.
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
        return ", ".join(f"{name} = {value}" for name, value in self.measures().items())

    def find_groups(self) -> Groups | None:
        """Divide the agents into groups. A model without groups returns None."""
        return None

    def read_values(self, name: str, given: Any) -> Any:
        """Convert what a user gave for a parameter into one number, or an array over agents."""
        return per_agent.read_values(self, self.parameters[name], given)

    def check_values(self, given: Mapping[str, Any]) -> None:
        """Refuse values of these parameters that would have no effect on this model."""

    def check_measure(self, name: str, value: Any) -> None:
        """Refuse a value that a measure can never have, when `until` asks for it."""

    @property
    def networks(self) -> tuple[Network, ...]:
        """The layers on which agents meet. In each round, they meet on each in turn."""
        return (self.network,)

    # Parameters.

    @classmethod
    @cache
    def own_parameters(cls) -> dict[str, Parameter]:
        """Return the declarations of the model's parameters, with the live ones first."""
        found = declared_by_classes([c for c in cls.__mro__ if c not in mesa.Model.__mro__])
        return dict(sorted(found.items(), key=lambda item: item[1].optional or not item[1].live))

    @classmethod
    def parameters_on(cls, network: Any = None) -> dict[str, Parameter]:
        """Return the declarations of the model's parameters and of its network's, by name.

        Parameters
        ----------
        network
            Whatever `network=` takes. By default it is the model's usual network.

        Examples
        --------
        >>> from abm import SilenceModel
        >>> SilenceModel.parameters_on("watts_strogatz")["rewiring"].allowed
        'a number from 0 to 1'
        """
        source = network_source(cls.default_network if network is None else network)
        return joined_parameters(cls, source)

    @classmethod
    def check(cls, network: Any = None, **given: Any) -> dict[str, Any]:
        """Check names and ranges without building anything, and return every parameter's value.

        Parameters
        ----------
        network
            Whatever `network=` takes. By default it is the model's usual network.
        **given
            Values of parameters. They may be text, as a user types them.

        Examples
        --------
        >>> from abm import SilenceModel
        >>> SilenceModel.check(cost="0.3")["cost"]
        0.3
        """
        return dict(cls._settings_for(network, given))

    @classmethod
    def _settings_for(cls, network: Any, given: Mapping[str, Any]) -> Settings:
        source = network_source(cls.default_network if network is None else network)
        return Settings(cls, source, given)

    def per_agent(self, name: str, records: np.ndarray | None = None) -> Any:
        """Return a parameter's value: one number if all agents share it, and otherwise an array.

        Parameters
        ----------
        name
            The name of a numeric parameter. If the agent class replaces it with a property, the
            result is what that gives for each agent.
        records
            An earlier copy of `state`, to use in place of the present one.

        Examples
        --------
        >>> from abm import SilenceModel
        >>> model = SilenceModel(n1=2, n2=1, alpha=[0.1, 0.5])
        >>> model.per_agent("alpha").tolist(), model.per_agent("beta")
        ([0.1, 0.1, 0.5], 10.0)
        """
        if name not in self.per_agent_names:  # it only gives a State its starting values
            return per_agent.values_of(self, name, self.settings)
        records = self.state if records is None else records
        if getter := property_of(self.agent_class, name):
            return self.for_each_agent(getter, records[np.newaxis])[0]
        is_state = name in (records.dtype.names or ())
        return records[name] if is_state else self.agent_numbers.values[name]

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
        set_parameters(self, changes)

    def __setattr__(self, name: str, value: Any) -> None:
        if name not in self.watched_attributes:
            super().__setattr__(name, value)
        elif name in READ_ONLY_ATTRIBUTES:
            raise InputError(f"a model's {name} cannot be replaced; make a new model")
        else:
            self.set(**{name: value})

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        # In a new process, the agent class does not yet have the attributes for its parameters.
        building.choose_agents(type(self), self.agent_class, {})

    def seed_for(self, purpose: str) -> int:
        """Derive a seed from the model's, so that one use of chance does not disturb another.

        Parameters
        ----------
        purpose
            Any text. The same text always gives the same seed.
        """
        sequence = np.random.SeedSequence(self.seed, spawn_key=tuple(purpose.encode()))
        return int(sequence.generate_state(1)[0])

    def reset_rng(self, rng: Any = None) -> NoReturn:
        """Raise an error, because the meetings would still follow the old seed."""
        raise InputError("a model keeps its seed; make a new model with rng= for another run")

    reset_randomizer = reset_rng

    # Running.

    @property
    def round(self) -> int:
        """The number of rounds so far."""
        return self.driver.round

    @property
    def meeting_layer(self) -> int:
        """The position in `networks` of the network on which the present meeting takes place."""
        return self.driver.layer

    @property
    def reached(self) -> bool:
        """Whether the condition of `until` holds."""
        return self.run_clock.reached

    def step(self) -> None:
        """Run `rounds_per_step` rounds and collect a row, or stop if the run is over."""
        for round_ in self.run_clock.plan_step():
            self.driver.run_until(round_)

    @classmethod
    def has_own_step(cls) -> bool:
        """Whether the class overrides `step`. Its runs may then depend on `rounds_per_step`."""
        return cls.step is not PairModel.step

    @classmethod
    def longest_step(cls, wanted: int, *, has_reporters: bool = False) -> int:
        """The `rounds_per_step` to use if a row of history is needed only every `wanted` rounds.

        Long steps are the fastest, and give the same run. But a model's own `step` and a user's
        reporters would notice them, so those keep the model's default.
        """
        if cls.has_own_step() or has_reporters:
            return cls.own_parameters()["rounds_per_step"].default
        return wanted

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
        clock, step = self.run_clock, self.step
        with (
            clock.running(rounds) as steps,
            clock.showing_progress() if progress else nullcontext(),
        ):
            for _ in range(steps):
                step()
                if clock.reached or not self.running:
                    break

    # Results.

    @property
    def history(self) -> pd.DataFrame:
        """A row for round 0 and for each step since."""
        return self.datacollector.get_model_vars_dataframe()

    def measures(self) -> dict[str, Any]:
        """Return the measures of the present state, by name.

        Examples
        --------
        >>> from abm import SilenceModel
        >>> SilenceModel(initial_q=0).measures()["expressing1"]
        0.5
        """
        found = self.all_measures(self.state[np.newaxis], [self.round])
        return {name: row.item() for name, row in found.items()}

    def all_measures(self, states: np.ndarray, rounds: list[int]) -> dict[str, np.ndarray]:
        """Compute the model's measures and the network's, such as `tie_gap`, for some states."""
        own = self.measure_counted(states)
        return own | network_measures(self, states, rounds) | own

    def measure_counted(self, states: np.ndarray) -> dict[str, np.ndarray]:
        """Call `measure`. A subclass overrides this to leave some agents out."""
        return self.measure(states)

    def counted(self, agents: np.ndarray) -> np.ndarray:
        """Return the records of the agents that the measures include, which by default is all."""
        return agents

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
        ...     return agent.log_odds
        >>> model = SilenceModel(n1=1, n2=1, initial_q1=0.5, beta=2)
        >>> model.for_each_agent(odds, model.state.reshape(1, -1)).tolist()
        [[1.0, 0.0]]
        """
        values, from_state_alone = for_each_agent(self, function, states, arguments)
        self.measures_can_wait &= from_state_alone
        return values

    def agent_frame(self, *, attributes: bool = False) -> pd.DataFrame:
        """Return a row for each agent, indexed by node label.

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
            return export.node_table(self, positions=False)
        return pd.DataFrame(self.agent_columns(), index=self.network.labels.rename("node"))

    def to_networkx(self, *, positions: bool = True) -> nx.Graph:
        """Return a new graph of the present ties, with each agent's state and attributes.

        Each node holds its row of `agent_frame(attributes=True)`, and each edge its `weight`.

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
        return export.to_networkx(self, positions=positions)

    def agent_columns(self) -> dict[str, Any]:
        """The columns of `agent_frame`: her group, her state, and parameters that differ."""
        columns = {name: self.state[name] for name in self.state.dtype.names or ()}
        replaced = [n for n in sorted(self.per_agent_names) if property_of(self.agent_class, n)]
        differing = (*self.agent_numbers.columns, *replaced)
        columns |= {name: self.per_agent(name) for name in differing if self.parameters[name].live}
        if self.groups is None:
            return columns
        labels = pd.Index(self.groups.labels, tupleize_cols=False)
        return {"group": labels.take(columns.pop("group_code").astype(np.intp)).array, **columns}

    # The network and the agents, as Mesa's tools expect them.

    @property
    def directed(self) -> bool:
        return self.network.directed

    @property
    def ties_move(self) -> bool:
        """Whether agents can move their ties on the network of the present meeting."""
        return self.driver.meetings.arrangement.ties_move

    @property
    def present_network(self) -> Network:
        """The ties as they are now. `network` is where they started."""
        meetings = self.driver.layers[0]
        return meetings.ties.present if meetings.arrangement.ties_move else self.network

    @property
    def graph(self) -> nx.Graph:
        """The present ties as a weighted networkx graph, which cannot be changed."""
        return (self.present_network if "driver" in self.__dict__ else self.network).graph

    @property
    def grid(self) -> Any:
        """The agents on the graph as a Mesa space, for Mesa's own drawing tools."""
        return self.agent_objects.grid

    @property
    def agents(self) -> Any:
        self.agent_objects.all()
        return super().agents

    @property
    def agents_by_type(self) -> Any:
        self.agent_objects.all()
        return super().agents_by_type

    @property
    def agent_types(self) -> list[type]:
        return [self.agent_class]

    def register_agent(self, agent: Any) -> None:
        if not self.agent_objects.is_being_made:
            refuse_addition()
        super().register_agent(agent)

    def deregister_agent(self, agent: Any) -> NoReturn:
        refuse_removal()

    def remove_all_agents(self) -> NoReturn:
        refuse_removal()
