"""The model that every pairwise rule shares: meetings in, a history out.

A meeting is one uniformly random agent with one partner, drawn by edge weight. A round is as many
meetings as there are agents. A step is `rounds_per_step` rounds and one row of the history.
"""

from collections import namedtuple
from collections.abc import Callable, Mapping
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
from tqdm.auto import tqdm

from abm.errors import InputError
from abm.models.agent import PairAgent, new_state, overrides_behaviour, state_type, users_classes
from abm.models.configured import MAX_ROUNDS, Configured
from abm.models.engine import Rule, compiled_loop
from abm.models.history import History
from abm.models.meetings import BLOCK, Meetings, fill_noise
from abm.models.per_agent import per_agent
from abm.models.population import Population
from abm.networks import Groups, Network
from abm.parameters import Parameter

MAX_ROWS = 10_000_000
_ROUNDS = Parameter(name="rounds", kind=int, low=0, high=MAX_ROUNDS)


class PairModel(Configured, Population):
    """A model in which agents meet in pairs on a network.

    A subclass declares its parameters, and gives `agent_class`, `rule`, `setup` and `measure`.

    Parameters
    ----------
    network
        A registered generator's name, a file, a networkx graph or what `load_network` returns.
    rng
        The seed. Without one, a seed is drawn and kept in `seed`.
    agent_class
        A subclass of the model's agent.
    model_reporters, agent_reporters
        More data to collect, as for `mesa.DataCollector`.
    **kwargs
        The parameters of the model and of its network; `abm run MODEL --help` lists them.
    """

    rule: Rule
    groups: Groups | None = None
    layer = 0
    """Which of `rules` the present meeting follows."""

    def __init__(
        self,
        *,
        network: Any = None,
        rng: Any = None,
        agent_class: type[PairAgent] | None = None,
        model_reporters: Mapping[str, Any] | None = None,
        agent_reporters: Mapping[str, Any] | None = None,
        **kwargs: Any,
    ) -> None:
        self._configure(network, rng, kwargs)
        super().__init__(rng=self.seed)
        if agent_class is not None:
            if not (isinstance(agent_class, type) and issubclass(agent_class, self.agent_class)):
                raise InputError(f"agent_class must be a subclass of {self.agent_class.__name__}")
            self.agent_class = agent_class
        self._turn = _Turn()
        self.state = new_state(self.network.n, state_type(self.agent_class))
        self.setup()
        self._layers = [
            Meetings(network, rule, np.random.SeedSequence(self.seed, spawn_key=(layer,)))
            for layer, (network, rule) in enumerate(zip(self.networks, self.rules, strict=True))
        ]
        if any("__init__" in vars(base) for base in users_classes(self.agent_class)):
            self.members()  # it may set their state
        self._follow_schedule()
        scheduled = {f"scheduled_{name}": partial(_setting, name) for name in self._schedule.names}
        self.datacollector = History(
            self, {**scheduled, **(model_reporters or {})}, agent_reporters
        )

    # What a subclass gives.

    def setup(self) -> None:
        """Fill in `self.state`, which starts as zeros. `self.rng` is there for chance."""

    def measure(self, states: np.ndarray) -> dict[str, np.ndarray]:
        """Work out each measure for each row of `states`, which has a column for each agent."""
        return {}

    def describe(self) -> str:
        """The present state, in plain words."""
        return ", ".join(f"{name} = {value}" for name, value in self.measures().items())

    @property
    def networks(self) -> tuple[Network, ...]:
        """The layers on which agents meet. In each round, they meet on each in turn."""
        return (self.network,)

    @cached_property
    def rules(self) -> tuple[Rule, ...]:
        """The rule of each layer."""
        if not isinstance(getattr(self, "rule", None), Rule):
            raise InputError(f"{type(self).__name__} needs a rule: `rule = abm.Rule(function)`")
        return (self.rule,)

    @property
    def directed(self) -> bool:
        return self.network.directed

    # Running.

    @property
    def round(self) -> int:
        """The number of rounds so far."""
        return self._layers[-1].done // self.network.n

    def step(self) -> None:
        """Run `rounds_per_step` rounds and collect a row, or stop if `rounds` has been reached."""
        now, end = self.round, self._turn.end or self.rounds
        if end is not None and now >= end:
            # Stopping takes a step of its own, or batch_run in Mesa 3.3 would lose the last row.
            self.running = False
            return
        if self._members is not None:
            self._check_population()
        target = now + self.rounds_per_step if end is None else min(now + self.rounds_per_step, end)
        while self._schedule.names and (now := self._schedule.next_after(now, target)) < target:
            self._meet_until(now)
            self._follow_schedule()
        self._meet_until(target)
        if self._schedule.names:
            self._follow_schedule()
        self.datacollector.collect(self)

    def run(self, rounds: int | None = None, *, progress: bool = False) -> pd.DataFrame:
        """Run more rounds, or on to the `rounds` parameter, and return the whole history."""
        self.advance(rounds, progress=progress)
        return self.history

    def advance(self, rounds: int | None = None, *, progress: bool = False) -> None:
        """`run`, without making a DataFrame."""
        if rounds is None and self.rounds is not None:
            rounds = max(0, self.rounds - self.round)
        rounds = _ROUNDS.check(rounds)
        steps = -(-rounds // self.rounds_per_step)
        if steps > MAX_ROWS:
            raise InputError(
                f"{rounds:,} rounds would make {steps:,} rows of history, and the limit is "
                f"{MAX_ROWS:,}; raise rounds_per_step"
            )
        turn, step, self.running = self._turn, self.step, True
        turn.end = self.round + rounds
        if progress:
            turn.bar = tqdm(
                total=turn.end, initial=self.round, unit=" rounds", delay=1, leave=False
            )
        try:
            for _ in range(steps):
                step()
                if not self.running:
                    break
        finally:
            if turn.bar is not None:
                turn.bar.close()
            turn.end = turn.bar = None

    def _meet_until(self, target: int) -> None:
        if len(self._layers) == 1:
            return self._meet(self._layers[0], self._loops[0], target)
        for round_ in range(self.round + 1, target + 1):
            for self.layer, meetings in enumerate(self._layers):  # noqa: B020
                self._meet(meetings, self._loops[self.layer], round_)
        self.layer = 0

    def _meet(self, meetings: Meetings, loop: Callable[..., None] | None, round_: int) -> None:
        goal = round_ * len(self.state)
        while (done := meetings.done) < goal:
            if done == meetings.drawn:
                meetings.draw()
                if (bar := self._turn.bar) is not None:
                    bar.update(self.round - bar.n)
            start = done % BLOCK
            stop = min(BLOCK, start + goal - done)
            if loop is None:
                self._meet_in_python(meetings, start, stop)
            else:
                loop(self.state, meetings.pairs, meetings.noise, self._numbers, start, stop)
            meetings.done = done + stop - start

    @cached_property
    def _loops(self) -> list[Callable[..., None] | None]:
        if overrides_behaviour(self.agent_class):
            return [None] * len(self.rules)
        return [compiled_loop(rule, self.state.itemsize // 8) for rule in self.rules]

    @cached_property
    def _numbers(self) -> np.ndarray:
        """The model's numeric parameters as one record, which a compiled rule sees as `p`."""
        names = [name for name, p in self.own_parameters().items() if p.kind in (float, int, bool)]
        names.append("directed")
        values = [v if isinstance(v := getattr(self, n), int | float) else np.nan for n in names]
        return np.array(values, float).view(np.dtype([(n, "f8") for n in names], align=True))

    def _follow_schedule(self) -> None:
        if changes := self._schedule.due(self.round):
            self.set(**changes)

    def _apply(self, changes: dict[str, Any], network: Network) -> None:
        if isinstance(collector := vars(self).get("datacollector"), History):
            collector.flush()
        if network is not self.network:
            self._layers[0].move_to(network)
        super()._apply(changes, network)
        vars(self).pop("_numbers", None)

    # The same meetings, taken by agent objects.

    def _meet_in_python(self, meetings: Meetings, start: int, stop: int) -> None:
        agents, turn, noise = self.members(), self._turn, self._noise_type
        first, second = meetings.pairs[:, start:stop].tolist()
        try:
            for i, j, draws in zip(first, second, meetings.noise[start:stop].tolist(), strict=True):
                if i != j:
                    turn.agent, turn.partner, turn.noise = agents[i], agents[j], noise(draws)
                    agents[i].step()
        finally:
            turn.agent = turn.partner = turn.noise = None

    def partner_for(self, agent: PairAgent) -> PairAgent:
        """Whom the agent meets now: herself if she has no neighbours."""
        if agent is self._turn.agent:
            return self._turn.partner
        pair = np.full((2, 1), agent.index, np.uint32)
        bits = self.rng.bit_generator.random_raw(1)
        self.networks[self.layer].pick(pair[0], bits, pair[1])
        return self.members()[pair[1, 0]]

    def take_noise(self) -> Any:
        """The present meeting's noise the first time that it is asked for, and then fresh noise."""
        turn = self._turn
        noise, turn.noise = turn.noise, None
        if noise is None:
            draws = np.empty(len(self._layers[0].noise.dtype), np.float32)
            fill_noise(
                self.rules[0].law, self.rng.integers(2**32, size=len(draws), dtype="u4"), draws
            )
            noise = self._noise_type(draws.tolist())
        return noise

    @cached_property
    def _noise_type(self) -> Callable[[Any], Any]:
        return partial(tuple.__new__, namedtuple("Noise", self._layers[0].noise.dtype.names))

    # Results.

    @property
    def history(self) -> pd.DataFrame:
        """A row for round 0 and for each step since."""
        return self.datacollector.get_model_vars_dataframe()

    def measures(self) -> dict[str, Any]:
        """The measures of the present state. Each is also an attribute, such as `model.regime`."""
        return {name: row.item() for name, row in self._measure(self.state[np.newaxis]).items()}

    def agent_frame(self) -> pd.DataFrame:
        """A row for each agent, indexed by node label."""
        return pd.DataFrame(self.agent_columns(), index=self.network.labels.rename("node"))

    def agent_columns(self) -> dict[str, Any]:
        """The columns of `agent_frame`."""
        return {name: self.state[name] for name in self.state.dtype.names or ()}

    def per_agent(self, name: str) -> float | np.ndarray:
        """The value, for all agents or for each, of a parameter declared with `per_agent`."""
        return per_agent(self.parameters[name], self.settings[name], self.network, self.groups)

    def counted(self, agents: np.ndarray) -> np.ndarray:
        """Those of these agents' records that the measures count."""
        return agents

    def _measure(self, states: np.ndarray) -> dict[str, np.ndarray]:
        return self.measure(states)

    @cached_property
    def _state_bytes(self) -> memoryview:
        return self.state.view(np.uint8).data

    def __getattr__(self, name: str) -> Any:
        if not name.startswith("_") and "_layers" in vars(self):
            if name in self.settings:
                return self.settings[name]
            if name in (measures := self.measures()):
                return measures[name]
        return object.__getattribute__(self, name)


def _setting(name: str, model: PairModel) -> Any:
    return model.settings[name]


class _Turn:
    """What changes too often to go through the model's own `__setattr__`."""

    end: int | None = None
    bar: Any = None
    agent: Any = None
    partner: Any = None
    noise: Any = None
