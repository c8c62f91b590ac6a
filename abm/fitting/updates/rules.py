"""The rules that are compared, and the ranges of their parameters."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import expit, logit

from abm.engine.model import PairModel
from abm.engine.parameters.declarations import own_parameters
from abm.engine.population.declarations import states_of
from abm.engine.user_classes import has_own_step
from abm.errors import InputError, suggest
from abm.experiments.adapters.lookup import adapter_for
from abm.experiments.design.agent_classes import agent_class_named
from abm.fitting.priors import Distribution, Range, read_ranges
from abm.fitting.updates.trials import UNCERTAINTIES
from abm.models import DeffuantModel, MistrustModel
from abm.parameters import Param, Parameter, check_names

BUILT_IN = ("constant", "deffuant", "mistrust")
IN_UNITS_OF_OPINION = ("epsilon", *UNCERTAINTIES)
_OTHER_COLUMNS = ("gap", "observed", "observed_low", "observed_high", "condition")
"""The table of influence has these, and a column under each rule's name."""


class ListenerModel(DeffuantModel):
    """One listener may go all the way, whereas two who both move would pass each other."""

    mu: Annotated[float, Param("Fraction of the gap that she moves.", 0, 1, live=True)] = 0.5


class OddsRange(Range):
    """The range of a probability, in even steps of its log odds, since it acts through those."""

    def values(self, positions: ArrayLike) -> np.ndarray:
        return expit(
            logit(self.start) + (logit(self.stop) - logit(self.start)) * np.asarray(positions)
        )


@dataclass(frozen=True)
class Candidate:
    """A model whose rule is to be fitted. Its numbers are on the model's scale of 0 to 1."""

    model: type[PairModel]
    ranges: dict[str, Range]
    fixed: dict[str, Any] = field(default_factory=dict)


def read_rules(given: object, trials: pd.DataFrame) -> dict[str, Candidate]:
    """Check the rules to fit. The constant share always comes first, as the others' baseline."""
    if isinstance(given, str | list | tuple) or given is None:
        names = BUILT_IN if given is None else [given] if isinstance(given, str) else given
        return {str(name): _built_in(str(name), trials) for name in ("constant", *names)}
    if not isinstance(given, Mapping):
        raise InputError(f"rules must be a list of names, or your own by name, not {given!r:.60}")
    own = {name: _users_rule(name, entry, trials) for name, entry in given.items()}
    return read_rules(None, trials) | own


def _built_in(name: str, trials: pd.DataFrame) -> Candidate:
    if name not in BUILT_IN:
        raise InputError(f'unknown rule "{name}"; {suggest(name, BUILT_IN)}')
    if name == "mistrust":
        ranges: dict[str, Range] = {
            "trust": OddsRange(own_parameters(MistrustModel)["trust"], 0.001, 0.999999)
        }
        for unknown in (each for each in UNCERTAINTIES if each not in trials):
            ranges[unknown] = Range(Parameter(name=unknown, kind=float), 0.005, 5, log=True)
        return Candidate(MistrustModel, ranges)
    parameters = own_parameters(ListenerModel)
    share = {"mu": Range(parameters["mu"], 0, 1)}
    if name == "constant":
        return Candidate(ListenerModel, share, {"epsilon": 2})
    # A gap as wide as the whole scale must be able to lie below epsilon.
    return Candidate(ListenerModel, share | {"epsilon": Range(parameters["epsilon"], 0, 1.0001)})


def _users_rule(name: str, entry: object, trials: pd.DataFrame) -> Candidate:
    if name in BUILT_IN:
        raise InputError(f'"{name}" is a built-in rule; give yours another name')
    if name in _OTHER_COLUMNS:
        raise InputError(f'"{name}" is a column of the results; give your rule another name')
    if not (isinstance(entry, Mapping) and {"model", "ranges"} <= entry.keys()):
        raise InputError(
            f'the rule "{name}" needs a model and ranges, as in '
            '{"model": MyModel, "ranges": {"mu": [0, 1]}}'
        )
    check_names(entry, ("model", "ranges", "fixed"), f'the rule "{name}"')
    model, fixed = adapter_for(entry["model"]).model_class, entry.get("fixed", {})
    if not issubclass(model, PairModel):
        raise InputError(f'the rule "{name}" needs a model that is built on abm.PairModel')
    if not isinstance(fixed, Mapping):
        raise InputError(f'fixed must be a table of names and values in the rule "{name}"')
    fixed = dict(fixed)
    if isinstance(fixed.get("agent_class"), str):
        fixed["agent_class"] = agent_class_named(fixed["agent_class"])
    states, parameters = states_of(model.agent_class), own_parameters(model)
    if "opinion" not in states or has_own_step(model) or model.synchronous:
        raise InputError(f'the rule "{name}" needs agents who change an `opinion` in `interact`')
    check_names(fixed, [*parameters, "agent_class"], f'the rule "{name}"')
    if "uncertainty" in states and "uncertainty" in parameters:
        parameters = parameters | {"heard_uncertainty": parameters["uncertainty"]}
    ranges = read_ranges(entry["ranges"], parameters, f'the rule "{name}"')
    for unknown, span in ranges.items():
        if isinstance(span, Distribution):
            raise InputError(f"least squares has no priors, so give {unknown} two ends in {name}")
        if unknown in fixed or (unknown in UNCERTAINTIES and unknown in trials):
            raise InputError(f'{unknown} is already given, so "{name}" cannot have a range for it')
    return Candidate(model, ranges, fixed)
