"""From a combination of values to a checked setting, with its seeds and its database key.

Stored folders depend on how `seed_base` and `key` are worked out, so neither may ever change for
a design that an earlier release could run.
"""

import hashlib
from collections.abc import Mapping
from typing import Any

from abm.engine.model import PairModel
from abm.engine.parameters.declarations import declarations_of, own_parameters
from abm.engine.parameters.schedule import Schedule
from abm.engine.user_classes import has_own_step
from abm.errors import InputError
from abm.experiments.design.combinations import KEYWORDS, Combination, Design
from abm.experiments.design.named_values import NamedValue, Values, as_cell, digest, scalar
from abm.experiments.design.sweep_setting import Family, SweepSetting
from abm.experiments.running.runner import Runner
from abm.experiments.running.tasks import Shared
from abm.experiments.source_code import release_hash, source_hash
from abm.parameters import Parameter, check_values, rivals


class SettingMaker:
    """Makes the settings of one design, and shares their large values with the runner."""

    def __init__(
        self,
        design: Design,
        values: Values,
        runner: Runner,
        rounds: int,
        steps: Mapping[type[PairModel], int],
        seed: int,
        paired: bool,
    ) -> None:
        self._design, self._values, self._runner = design, values, runner
        self._rounds, self._steps, self._seed, self._paired = rounds, steps, seed, paired
        self._source_hashes: dict[Shared, str] = {}
        self._tried: set[tuple[Any, ...]] = set()
        self.columns = [n for n in (*design.swept, *design.fixed) if n != "model_reporters"]

    def make(self, combination: Combination) -> SweepSetting:
        """Check a combination as its model would, without building anything."""
        _, model, network, given, _ = combination
        parameters, own = self._design.parameters_of(model, network), own_parameters(model)

        # Values that do not fit in a cell get a label and an identity.
        named = {"network": network}
        for name, value in given.items():
            if found := self._values.named(name, value):
                named[name] = found

        # A network file is read here, once. Workers get the network, and not the reader's options.
        options, sent = {}, dict(named)
        if self._values.needs_reading(network):
            options = check_values(_without(parameters, own), given)
            sent["network"] = self._values.read(network, options)
        sent = _without(sent, options)

        arguments = _without(given, options) | {name: n.value for name, n in sent.items()}
        checked = options | declarations_of(model, arguments["network"]).check(arguments)
        self._refuse_overridden(model, arguments, checked, parameters)
        plain = {n: scalar(checked[n]) for n in given if n not in named and n not in KEYWORDS}
        labels = {name: n.label for name, n in named.items()}
        shown = {**checked, **plain, **labels, "model": model.name}

        identity = {name: v for name, v in plain.items() if v != parameters[name].default}
        identity |= {name: n.identity for name, n in named.items()}
        for name in ("model_reporters", "compiled"):
            identity.pop(name, None)
        if not has_own_step(model):
            identity.pop("rounds_per_step", None)
        own_seeds = digest([self._seed, identity])

        shared_model = self._share("model", NamedValue(model.name, model.name, model))
        shared = {name: self._share(name, value) for name, value in sorted(sent.items())}
        keywords = _without(plain, options) | shared
        keywords |= {"rounds": self._rounds, "rounds_per_step": self._steps[model]}
        sources = [self._source_hashes[part] for part in (shared_model, *shared.values())]
        return SweepSetting(
            cells={name: as_cell(shown.get(name)) for name in self.columns},
            model=shared_model,
            keywords=keywords,
            identity=identity,
            seed_base=digest([self._seed, "paired"]) if self._paired else own_seeds,
            key=self._key(own_seeds, model, labels.get("model_reporters")),
            source=hashlib.sha256("".join([release_hash(), *sources]).encode()).digest()[:16],
            family=_family(shared_model, keywords, own),
        )

    def _key(self, values_hash: bytes, model: type[PairModel], reporters: str | None) -> bytes:
        runner = self._runner
        step = self._steps[model]
        if has_own_step(model) and "rounds_per_step" not in self._design.fixed:
            step = own_parameters(model)["rounds_per_step"].default  # as stored folders have it
        options = [model.name, self._rounds, step, runner.series, runner.agents]
        if self._paired:
            options.append("paired")
        if reporters:
            options.append(f"with {reporters}")
        return hashlib.sha256(values_hash + " ".join(map(str, options)).encode()).digest()[:16]

    def _share(self, name: str, named: NamedValue) -> Shared:
        if (shared := Shared(name, named.identity)) not in self._source_hashes:
            self._runner.share(name, named.identity, named.value)
            self._source_hashes[shared] = source_hash(named.value)
        return shared

    def _refuse_overridden(
        self,
        model: type[PairModel],
        arguments: Mapping[str, Any],
        checked: Mapping[str, Any],
        parameters: Mapping[str, Parameter],
    ) -> None:
        """Refuse a swept value that is replaced before the first meeting, and so cannot act."""
        if checked["schedule"] is None:
            return
        at_start = Schedule(checked["schedule"], parameters, checked).due(0, checked)
        swept = [name for name in self._design.swept if name in arguments]
        for name in swept:
            if name in at_start or name in rivals(parameters, at_start):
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
        if of_groups and (case := (model, id(arguments["network"]), *of_groups)) not in self._tried:
            self._tried.add(case)
            model(**{**arguments, **of_groups, "schedule": None}, rng=0)


def _family(model: Shared, keywords: Mapping[str, Any], own: Mapping[str, Parameter]) -> Family:
    rule, network = [model], []
    for name, value in keywords.items():
        if name == "agent_class" or (name in own and own[name].kind in (str, bool)):
            rule.append(value)
        elif name not in own or name.endswith("_network"):
            network.append((name, value))
    return Family(tuple(rule), tuple(network))


def _without(values: Mapping[str, Any], names: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if name not in names}
