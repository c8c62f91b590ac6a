"""This package's own models, and users' subclasses of them, in sweeps and fits."""

import math
from collections.abc import Collection, Mapping, Sequence
from contextlib import nullcontext
from typing import Self

from abm.engine.assembly import engine_of
from abm.engine.model import PairModel
from abm.engine.parameters.declarations import (
    declarations_of,
    own_parameters,
    parameters_on,
    usual_network,
)
from abm.engine.parameters.schedule import Schedule
from abm.engine.population.declarations import states_of
from abm.engine.population.tables import agent_columns
from abm.engine.running.fingerprint import fingerprint
from abm.engine.running.lanes import advance_together, can_share_lanes
from abm.engine.seeds import SEED_LIMIT
from abm.engine.user_classes import has_own_step, may_assign
from abm.errors import InputError
from abm.experiments.adapters.interface import Keywords, ModelAdapter, Run
from abm.experiments.adapters.shared_values import forget_graph
from abm.parameters import Parameter, alternatives
from abm.support.global_chance import disposable_chance


class PairAdapter(ModelAdapter):
    """Answers for a subclass of `PairModel`."""

    model_class: type[PairModel]
    seed_limit = SEED_LIMIT
    keywords = frozenset({"network", "agent_class", "model_reporters"})
    is_on_engine = True

    def __init__(self, model_class: type[PairModel]) -> None:
        self.model_class, self.name = model_class, model_class.name
        self.own_parameters = own_parameters(model_class)
        self.default_network = usual_network(model_class)
        self.has_opinions = "opinion" in states_of(model_class.agent_class)
        self.not_in_seeds = frozenset({"model_reporters", "compiled"})
        if not has_own_step(model_class):  # with one, it has always shaped the seeds
            self.not_in_seeds |= {"rounds_per_step"}
        if (names := self.own_parameters.get("group_names")) and names.overridable:
            self.not_in_seeds |= {"group_names"}  # unless a subclass means something else by it
        self._tried: set[tuple[object, ...]] = set()

    def parameters(self, network: object) -> dict[str, Parameter]:
        return parameters_on(self.model_class, network)

    def check(self, arguments: Keywords, swept: Collection[str]) -> dict[str, object]:
        declarations = declarations_of(self.model_class, arguments["network"])
        checked = declarations.check(arguments)
        if checked["schedule"] is not None:
            parameters = declarations.parameters
            at_start = Schedule(checked["schedule"], parameters, checked).due(0, checked)
            self._refuse_replaced(arguments, parameters, at_start, swept)
        return checked

    def start(self, keywords: Keywords, seed: int) -> "PairRun":
        # A model's own __init__ may run some rounds, whose streams must be kept between steps.
        has_our_init = self.model_class.__init__ is PairModel.__init__
        with disposable_chance() if has_our_init else nullcontext():
            return PairRun(self.model_class(**keywords, rng=seed))

    def step_in_key(self, step: int, fixed: Keywords) -> int:
        if has_own_step(self.model_class) and "rounds_per_step" not in fixed:
            return self.own_parameters["rounds_per_step"].default  # as stored folders have it
        return step

    def may_overwrite(self, name: str, agent_class: type | None) -> str | None:
        if name not in (parameters := self.own_parameters):
            return None
        classes = [self.model_class, agent_class or self.model_class.agent_class]
        target = parameters[(parameters[name].for_group or (name,))[0]]
        if not may_assign({name, target.name, target.starts or name}, classes):
            return None
        return " or of ".join(each.__name__ for each in classes)

    def can_use_lanes(self, varied: Collection[str], fixed: Keywords) -> bool:
        model, given = self.model_class, {*varied, *fixed}
        shapes_meetings = set(varied) - (self.own_parameters.keys() - {"feed"})
        runs_alone = model.synchronous or given & {"unfollow", "model_reporters"}
        return not (shapes_meetings or runs_alone or has_own_step(model))

    def _refuse_replaced(
        self,
        arguments: Keywords,
        parameters: Mapping[str, Parameter],
        at_start: Keywords,
        swept: Collection[str],
    ) -> None:
        """Refuse a swept value that the schedule replaces before the first meeting."""
        swept = [name for name in swept if name in arguments]
        for name in swept:
            if name in at_start or name in alternatives(parameters, at_start):
                raise InputError(
                    f"sweeping {name} would change nothing, since the schedule sets "
                    f"{', '.join(at_start)} at round 0; start the schedule later, or sweep it"
                )
        # Whether the groups' own values leave anyone to a swept one depends on how many groups
        # there are, which only a model knows.
        of_groups = {
            name: value
            for name, value in at_start.items()
            if (group := parameters[name].for_group) and group[0] in swept
        }
        if of_groups and (case := (id(arguments["network"]), *of_groups)) not in self._tried:
            self._tried.add(case)
            self.model_class(**{**arguments, **of_groups, "schedule": None}, rng=0)


class PairRun(Run):
    """One run of a `PairModel`."""

    def __init__(self, model: PairModel) -> None:
        self.model, self.rounds_per_step = model, model.rounds_per_step
        self._has_advanced = False

    def advance_to(self, round_: int) -> None:
        if self.model.running:  # or else the call would go on with a run that has stopped
            self.model.advance(max(0, round_ - self.model.round))

    def try_out(self, turns: int) -> None:
        self.advance_to(min(self.model.rounds or 0, math.ceil(turns / self.model.network.n)))

    def history(self) -> Mapping[str, Sequence[object]]:
        return engine_of(self.model).history.model_vars

    def final_measures(self) -> dict[str, object]:
        model = self.model
        final = {name: values[-1] for name, values in self.history().items()}
        labels = model.groups.labels if model.groups else ()
        if labels != tuple(range(1, len(labels) + 1)):
            final |= {f"group{number}_label": str(label) for number, label in enumerate(labels, 1)}
        if engine_of(model).stopping.is_set:
            final["reached"] = model.reached
        return final

    def agents(self) -> Mapping[str, object]:
        return {"node": self.model.network.labels, **agent_columns(self.model)}

    def fingerprint(self, without: str) -> str:
        return fingerprint(self.model, without)

    def close(self) -> None:
        # The model's reference cycles would keep its arrays for a while.
        for layer in self.model.driver.layers:
            forget_graph(layer.network)
        self.model.__dict__.clear()

    def agents_side_by_side(self) -> int:
        # A model that calls Python code in every step is slow, so it is better run and saved at
        # once. One that has used its networkx graph must run at once too: it may have written on
        # the graph, and the next model may share that network.
        network = self.model.network
        return network.n if "graph" not in vars(network) and can_share_lanes(self.model) else 0

    @classmethod
    def advance_together(cls, runs: Sequence[Self], round_: int) -> None:
        for run in runs:
            if not (run._has_advanced or engine_of(run.model).shortcuts.is_unchanged()):
                raise RuntimeError("building one model has changed something that another reads")
            run._has_advanced = True
        running = [run.model for run in runs if run.model.running]
        for error in filter(None, advance_together(running, round_)):
            raise error
