"""Which values an experiment tries: each row or sampled point, with each point of the grid."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import product
from typing import Any, NamedTuple

from abm.errors import InputError
from abm.experiments.adapters.interface import ModelAdapter
from abm.experiments.adapters.keywords import for_range
from abm.experiments.adapters.lookup import adapter_for
from abm.experiments.design.grid_axes import axis
from abm.experiments.design.named_values import NamedValue, NamedValues
from abm.experiments.design.rows import Rows
from abm.experiments.design.samples import Sample
from abm.models import MODELS
from abm.networks.registry import NETWORKS
from abm.parameters import Parameter, check_names

KEYWORDS = frozenset({"model", "network", "agent_class", "model_reporters", "agent_reporters"})
"""What a design may give besides declared parameters."""
NEVER_SWEPT = ("model_reporters", "agent_reporters", "rounds_per_step", "compiled")
"""These say how runs are made or measured, and not what happens in them."""

_NOT_PARAMETERS = {
    "seed": "each run gets its own seed; give the experiment's seed, and replicates",
    "rng": "each run gets its own seed; give the experiment's seed, and replicates",
    "rounds": "rounds is the length of every run; give it beside the model, and use series to "
    "see earlier rounds",
    **{
        name: f'"{name}" is a column of the results, so it cannot be a parameter of the design'
        for name in ("run", "replicate", "error", "runs", "failed")
    },
}


class Combination(NamedTuple):
    """One combination of the design's values, not yet checked."""

    row: int
    """The number of its row in the table or the sample, or 0 if there is neither."""
    model: ModelAdapter
    network: NamedValue | None
    """It is None for a model that makes its own space."""
    values: dict[str, Any]
    """The other values, without those that this model and network do not take."""
    is_whole_row: bool
    """Whether the model and the network take every value of the row."""


class Design:
    """The combinations of values, in order, with the last axis of the grid changing fastest.

    A parameter applies to the models and networks that take it, and is left out for the others.
    `abm.sweep` describes the arguments.
    """

    def __init__(
        self,
        model: Any,
        values: NamedValues,
        *,
        fixed: Mapping[str, Any],
        grid: Mapping[str, Any],
        rows: Any,
        sample: Any,
        seed: int,
    ) -> None:
        if rows is not None and sample is not None:
            raise InputError("give rows or a sample, not both")
        if "model" in fixed:
            raise InputError("model cannot be among the fixed values; give it by itself")
        self._values, self.fixed = values, fixed
        self._model = None if model is None else values.model(model)
        self._parameters: dict[tuple[ModelAdapter, str | None], dict[str, Parameter]] = {}
        is_plain_mesa = bool(self._model and not self._model.is_on_engine)
        self.rows = None
        if rows is not None:
            self.rows = Rows(rows, values.folder, self._any_parameter(), is_plain_mesa)

        # The models and the networks come first, since they decide which parameters there are.
        self.grid = {n: axis(n, grid[n], False) for n in ("model", "network") if n in grid}
        self._collect_parameters()
        self.models = list(dict.fromkeys(model for model, _ in self._parameters))
        if self._model and self._model not in self.models:
            raise InputError(
                f"the model is {self._model.name}, but the design sweeps other models; "
                "name the models in one place"
            )
        if len(self.models) == 1:  # among several, nothing would say whose an unknown name is
            sampled = sample.get("ranges") if isinstance(sample, Mapping) else None
            names = [*fixed, *grid, *(self.rows.names if self.rows else ())]
            names += sampled if isinstance(sampled, Mapping) else ()
            self.models[0].accept(n for n in names if isinstance(n, str) and n != "model")
        self.parameters = {n: p for taken in self._parameters.values() for n, p in taken.items()}
        """Every parameter that any of the models takes on any of the networks."""

        self.sample = None if sample is None else Sample(sample, self.parameters, seed)
        self._table = self.rows or self.sample
        self.swept = [*(self._table.names if self._table else ()), *grid]
        self._check_names([*fixed, *self.swept])
        self.grid = {
            name: self.grid.get(name) or axis(name, given, self._is_whole_number(name, given))
            for name, given in grid.items()
        }
        self.size = math.prod(map(len, [self._table or [{}], *self.grid.values()]))
        """The number of combinations, before any that differ only in unused values are dropped."""
        if self.grid and self.sample and self.sample.method == "sensitivity":
            raise InputError("a sensitivity analysis takes no grid; make one for each value")

    def __iter__(self) -> Iterator[Combination]:
        for number, row in enumerate(self._table or [{}]):
            for chosen in product(*self.grid.values()):
                given = self._all_values(row, chosen)
                model, network, parameters = self._model_and_network(given)
                unused = given.keys() - parameters.keys() - model.keywords - {"model"}
                # Every value of an unused axis would give the same runs, so only its first counts.
                if all(given[name] is self.grid[name][0] for name in unused if name in self.grid):
                    left_out = {*unused, "model", *(["network"] if network else [])}
                    values = {name: v for name, v in given.items() if name not in left_out}
                    yield Combination(number, model, network, values, unused.isdisjoint(row))

    def parameters_of(
        self, model: ModelAdapter, network: NamedValue | None
    ) -> dict[str, Parameter]:
        """The parameters that a model takes on a network."""
        if (key := (model, network.label if network else None)) not in self._parameters:
            self._parameters[key] = model.parameters(network and network.value)
        return self._parameters[key]

    def unused(self) -> dict[str, list[str]]:
        """List, for each network and model, the design's parameters that it does not take."""
        names = [name for name in [*self.fixed, *self.swept] if name not in KEYWORDS]
        return {
            self._describe(*key): missing
            for key, taken in self._parameters.items()
            if (missing := [name for name in names if name not in taken])
        }

    def defaults(self, *, without_given: bool = False) -> dict[str, dict[str, Any]]:
        """Return the defaults that are numbers or text, for each network or each model on each.

        `without_given` leaves out the parameters that the design fixes or sweeps.
        """
        left_out = {*self.fixed, *self.swept} if without_given else set()
        return {
            self._describe(*key): {
                name: parameter.default
                for name, parameter in taken.items()
                if isinstance(parameter.default, str | int | float) and name not in left_out
            }
            for key, taken in self._parameters.items()
        }

    def _all_values(self, row: Mapping[str, Any], chosen: tuple[Any, ...]) -> dict[str, Any]:
        """Join the fixed values, a row, and the value that is chosen on each axis of the grid."""
        return {**self.fixed, **row, **dict(zip(self.grid, chosen, strict=True))}

    def _collect_parameters(self) -> None:
        """Visit each model on each network that the design names, so `parameters_of` has them."""
        rows: Iterable[dict[str, Any]] = [{}]
        if self.rows and not KEYWORDS.isdisjoint(self.rows.names):
            rows = self.rows
        for row in rows:
            for chosen in product(*self.grid.values()):
                self._model_and_network(self._all_values(row, chosen))

    def _describe(self, model: ModelAdapter, network: str | None) -> str:
        if network is None:
            return model.name
        return network if len(self.models) == 1 else f"{model.name} on {network}"

    def _model_and_network(
        self, given: Mapping[str, Any]
    ) -> tuple[ModelAdapter, NamedValue | None, dict[str, Parameter]]:
        """Return the model and the network of a combination, and the parameters that they take."""
        model = self._values.model(given["model"]) if "model" in given else self._model
        if model is None:
            raise InputError('name a model, such as model = "silence", or list some in the grid')
        network = self._values.network_of(model, given)
        return model, network, self.parameters_of(model, network)

    def _is_whole_number(self, name: str, given: object) -> bool:
        return name in self.parameters and for_range(self.parameters[name], given).kind is int

    def _any_parameter(self) -> dict[str, Parameter]:
        """Collect the parameters of all known models and networks.

        A table's header must be read before it is known which models and networks its rows name.
        """
        found = {"model": Parameter(), "network": Parameter()}
        if self._model and not self._model.is_on_engine:
            return found | self._model.own_parameters
        for network in NETWORKS.values():
            found |= network.parameters
        for model in (*map(adapter_for, MODELS.values()), *filter(None, [self._model])):
            found |= model.own_parameters
        return found

    def _check_names(self, names: list[str]) -> None:
        for name, count in Counter(names).items():
            if not isinstance(name, str):
                raise InputError(f"a parameter's name must be text, not {name!r}")
            if name in _NOT_PARAMETERS:
                raise InputError(_NOT_PARAMETERS[name])
            if count > 1:
                raise InputError(f"{name} is in two parts of the design; give it in only one")
        owners = " or ".join(model.name for model in self.models)
        keywords = {"model"}.union(*(model.keywords for model in self.models))
        if "agent_reporters" in names and "agent_reporters" not in keywords:
            raise InputError(
                "a sweep keeps agents' final states with agents=True, not agent_reporters"
            )
        ours = [model.model_class for model in self.models if model.is_on_engine]
        check_names(names, [*self.parameters, *sorted(keywords)], owners, ours)
        for name in NEVER_SWEPT:
            if name in self.swept:
                raise InputError(f"{name} cannot be swept; give it as fixed")
