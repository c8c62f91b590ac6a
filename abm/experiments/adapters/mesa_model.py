"""Any `mesa.Model` in sweeps and fits. A round is one call of its `step`."""

import copy
import numbers
import random
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import cast

import mesa
import numpy as np
from mesa.experimental.devs.simulator import Simulator

from abm.engine.running.reporters import AgentReporter, as_reporters
from abm.engine.running.stopping import Until
from abm.errors import InputError
from abm.experiments.adapters.constructor import Constructor, needs_simulator
from abm.experiments.adapters.interface import (
    REPORTERS,
    UNUSED_GENERATORS,
    Keywords,
    ModelAdapter,
    Run,
)
from abm.experiments.adapters.keywords import Keyword
from abm.experiments.adapters.mesa_memory import release
from abm.experiments.column_kinds import to_json
from abm.parameters import REQUIRED, Parameter, check_names, check_values
from abm.support.names import renamed_clashes

_OF_THE_RUN = REPORTERS | {"rounds", "rounds_per_step", "until"}
"""These keywords say how the model is run and measured, and do not go to its constructor."""
_ROUNDS_TO_A_FIRST_ROW = 100


class MesaAdapter(ModelAdapter):
    """Answers for a Mesa model that knows nothing of this package."""

    seed_limit = 2**32  # a model may pass its seed to `np.random.seed`, which takes no more
    keywords = not_in_seeds = REPORTERS

    def __init__(self, model_class: type[mesa.Model]) -> None:
        self.model_class, self.name = model_class, model_class.__name__
        self._constructor = Constructor(model_class)
        for name in sorted(_OF_THE_RUN & self._constructor.parameters.keys()):
            if self._constructor.parameters[name].default is REQUIRED:
                raise InputError(
                    f'{self.name} needs a parameter "{name}", and that name here says how a model '
                    "is run; rename it, or give it a value in the __init__ of a subclass"
                )
        self.own_parameters = {
            **{n: p for n, p in self._constructor.parameters.items() if n not in _OF_THE_RUN},
            "until": Parameter(name="until", help="A condition that ends the run."),
        }

    def accept(self, names: Iterable[str]) -> None:
        known = {*self.own_parameters, *_OF_THE_RUN}
        if self._constructor.takes_any_name:
            self.undeclared = [name for name in names if name not in known]
            self.own_parameters |= {name: Keyword(name=name) for name in self.undeclared}

    def check(self, arguments: Keywords, swept: Collection[str]) -> dict[str, object]:
        check_names(arguments, [*self.own_parameters, *self.keywords], self.name)
        if arguments.get("until") is not None:
            Until(arguments["until"])
        return check_values(self.own_parameters, arguments)

    def start(self, keywords: Keywords, seed: int) -> "MesaRun":
        # A run may change what it is given, as a grid does that puts agents on a graph's nodes.
        values = {
            name: value if isinstance(value, str | int | float) else copy.deepcopy(value)
            for name, value in keywords.items()
            if name not in _OF_THE_RUN
        }
        return MesaRun(self._constructor.build(values, seed), keywords)


class MesaRun(Run):
    """The plain loop. A round's measures are the last row that the model has collected by then."""

    def __init__(self, model: mesa.Model, keywords: Keywords) -> None:
        self._model, self._name = model, type(model).__name__
        if "running" not in vars(model):
            raise InputError(f"{self._name}.__init__ must call super().__init__(rng=rng)")
        if _attributes_of_kind(model, Simulator):
            raise needs_simulator(type(model))
        self._collectors = _attributes_of_kind(model, mesa.DataCollector)
        reporters = as_reporters("model_reporters", keywords.get("model_reporters"))
        self._added = mesa.DataCollector(reporters) if reporters else None
        self._agent_reporters = as_reporters("agent_reporters", keywords.get("agent_reporters"))
        self._columns = self._find_columns()

        until = keywords.get("until")
        self._until = None if until is None else Until(until)
        self._is_until_checked = self._reached = False
        self._rounds = cast(int, keywords["rounds"])
        self.rounds_per_step = cast(int, keywords["rounds_per_step"])
        self._round = 0
        self._generators_at_start = _generator_states(model)
        self._end_round()
        self._rows = [self._row()]

    def advance_to(self, round_: int) -> None:
        model, is_watched = self._model, bool(self._added or self._until)
        while self._round < round_ and model.running and not self._reached:
            model.step()
            self._round += 1
            if is_watched:
                self._end_round()
            if self._round % self.rounds_per_step == 0:
                self._rows.append(self._row())
        if self._rows[-1]["round"] != self._round:
            self._rows.append(self._row())

    def try_out(self, turns: int) -> None:
        for round_ in range(1, max(self._rounds, _ROUNDS_TO_A_FIRST_ROW) + 1):
            if self._has_collected():
                return
            self.advance_to(round_)
        if self._model.running and not (self._added or self._has_collected()):
            raise InputError(
                f"{self._name} collects nothing in its steps; call collect(self) on its "
                "DataCollector in `step`, or give model_reporters"
            )

    def history(self) -> Mapping[str, Sequence[object]]:
        return {name: [row.get(name) for row in self._rows] for name in self._rows[-1]}

    def final_measures(self) -> dict[str, object]:
        return self._rows[-1] | ({"reached": self._reached} if self._until else {})

    def agents(self) -> Mapping[str, object]:
        reporters: list[tuple[type, Mapping[str, Callable[[mesa.Agent], object]]]] = []
        for collector in self._collectors:
            reporters += [(object, collector.agent_reporters)]
            reporters += collector.agenttype_reporters.items()
        reporters += [(object, {n: AgentReporter(r) for n, r in self._agent_reporters.items()})]
        agents = list(self._model.agents)
        columns: dict[str, list[object]] = {}
        for kind, of_kind in reporters:
            for name, report in of_kind.items():
                column = columns.setdefault(str(name), [None] * len(agents))
                for place, agent in enumerate(agents):
                    if isinstance(agent, kind):
                        column[place] = report(agent)
        if not columns:
            raise InputError(
                f"{self._name} reports nothing about its agents; name their attributes among the "
                'fixed values, as in agent_reporters={"wealth": "wealth"}'
            )
        return {"AgentID": [agent.unique_id for agent in agents], **columns}

    def fingerprint(self, without: str) -> str:
        model = self._model
        found: dict[str, object] = {f'the measure "{n}"': v for n, v in self.history().items()}
        found["the agents' attributes"] = [
            [value for value in vars(agent).values() if isinstance(value, numbers.Real)]
            for agent in model.agents
        ]
        unused = {}
        for name, state in _generator_states(model).items():
            if state == self._generators_at_start.get(name):
                unused[name] = state
            else:
                found[f"the draws of self.{name}"] = state
        return to_json(found | {UNUSED_GENERATORS: unused})

    def close(self) -> None:
        release(self._model)

    def _find_columns(self) -> dict[str, tuple[mesa.DataCollector, object]]:
        """Say under which name, and in which collector, each measure is found."""
        columns: dict[str, tuple[mesa.DataCollector, object]] = {}
        for collector in filter(None, [*self._collectors, self._added]):
            keys = collector.model_vars
            names = renamed_clashes("model_", list(map(str, keys)), ("round", "reached"))
            for name, key in zip(names, keys, strict=True):
                if name in columns:
                    raise InputError(f'{self._name} has two measures called "{key}"; rename one')
                columns[name] = collector, key
        reports_agents = self._agent_reporters or any(
            each.agent_reporters or each.agenttype_reporters for each in self._collectors
        )
        if not (columns or reports_agents):
            raise InputError(
                f"{self._name} has no DataCollector with reporters, so its runs would have no "
                "measures; give some among the fixed values, as in "
                'model_reporters={"agents": lambda model: len(model.agents)}'
            )
        return columns

    def _has_collected(self) -> bool:
        return all(collector.model_vars[key] for collector, key in self._columns.values())

    def _row(self) -> dict[str, object]:
        row: dict[str, object] = {"round": self._round}
        for name, (collector, key) in self._columns.items():
            values = collector.model_vars[key]
            row[name] = values[-1] if values else None
        return row

    def _end_round(self) -> None:
        """Ask the added reporters, and test `until`."""
        if self._added:
            self._added.collect(self._model)
        if not (until := self._until):
            return
        if until.function:
            self._reached = bool(until.function(self._model))
        elif self._round or self._has_collected():
            # A measure with no value yet meets no condition.
            row = {n: float("nan") if v is None else v for n, v in self._row().items()}
            if not self._is_until_checked:
                until.check(row, lambda measure, value: None)
                self._is_until_checked = True
            self._reached = until.holds_for(row)


def _attributes_of_kind(model: mesa.Model, kind: type) -> list[mesa.DataCollector]:
    return list({id(v): v for v in vars(model).values() if isinstance(v, kind)}.values())


def _generator_states(model: mesa.Model) -> dict[str, object]:
    """Return the state of each generator of random numbers that is an attribute of the model."""
    states: dict[str, object] = {}
    for name, value in vars(model).items():
        if type(value) is random.Random:
            states[name] = value.getstate()
        elif isinstance(value, np.random.Generator):
            states[name] = str(value.bit_generator.state)
        elif isinstance(value, np.random.RandomState):
            states[name] = str(value.get_state(legacy=False))
    return states
