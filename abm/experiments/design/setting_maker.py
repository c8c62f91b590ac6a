"""From a combination of values to a checked setting, with its seeds and its database key.

Stored folders depend on how `seed_base` and `key` are worked out, so neither may ever change for
a design that an earlier release could run.
"""

import hashlib
import numbers
import secrets
from collections.abc import Container, Mapping
from typing import Any

from abm.experiments.adapters.interface import REPORTERS, ModelAdapter
from abm.experiments.design.combinations import Combination, Design
from abm.experiments.design.named_values import NamedValue, NamedValues, as_cell, digest, scalar
from abm.experiments.design.sweep_setting import RuleAndNetwork, SweepSetting
from abm.experiments.inputs.code import CodeHash, release_hash
from abm.experiments.running.runner import Runner
from abm.experiments.running.tasks import Shared
from abm.files.sources import SECOND_NETWORK
from abm.networks import Network
from abm.parameters import Parameter, check_values


class SettingMaker:
    """Makes the settings of one design, and shares their large values with the runner."""

    def __init__(
        self,
        design: Design,
        values: NamedValues,
        runner: Runner,
        rounds: int,
        steps: Mapping[ModelAdapter, int],
        seed: int,
        paired: bool,
    ) -> None:
        self._design, self._values, self._runner = design, values, runner
        self._rounds, self._steps, self._seed, self._paired = rounds, steps, seed, paired
        self.code_hashes: dict[Shared, str] = {}
        """For each shared value, the hash of it and of all that it refers to."""
        self.unchecked: list[str] = []
        """Descriptions of what the runs read and no hash can cover."""
        self._sources: dict[Shared, str] = {}
        self.columns = [n for n in (*design.swept, *design.fixed) if n not in REPORTERS]
        # Paired models must get the same seeds, so those have to suit them all.
        self._paired_limit = min(model.seed_limit for model in design.models)

    def make(self, combination: Combination) -> SweepSetting:
        """Check a combination as its model would, without building anything."""
        _, model, network, given, _ = combination
        parameters, own = self._design.parameters_of(model, network), model.own_parameters

        # Values that do not fit in a cell get a label and an identity.
        named = {"network": network} if network else {}
        for name, value in given.items():
            if found := self._values.named(name, value):
                named[name] = found

        # A network file is read here, once. Workers get the network, and not the reader's options.
        options, sent = {}, dict(named)
        if network and self._values.needs_reading(network):
            options = check_values(_without(parameters, own), given)
            sent["network"] = self._values.read(network, options)
        sent = _without(sent, options)

        arguments = _without(given, options) | {name: n.value for name, n in sent.items()}
        checked = options | model.check(arguments, self._design.swept)
        plain = {n: scalar(checked[n]) for n in given if n not in named and n not in model.keywords}
        labels = {name: n.label for name, n in named.items()}
        shown = {**checked, **plain, **labels, "model": model.name}

        identity = {n: v for n, v in plain.items() if not _is_default(v, parameters[n])}
        identity |= {name: n.identity for name, n in named.items()}
        identity = _without(identity, model.not_in_seeds)
        own_seeds = digest([self._seed, identity])

        shared_model = self._share("model", NamedValue(model.name, model.name, model))
        shared = {name: self._share(name, value) for name, value in sorted(sent.items())}
        keywords = _without(plain, options) | shared
        keywords |= {"rounds": self._rounds, "rounds_per_step": self._steps[model]}
        sources = [self._sources[part] for part in (shared_model, *shared.values())]
        seed_limit = self._paired_limit if self._paired else model.seed_limit
        return SweepSetting(
            cells={name: as_cell(shown.get(name)) for name in self.columns},
            model=shared_model,
            keywords=keywords,
            identity=identity,
            seed_base=digest([self._seed, "paired"]) if self._paired else own_seeds,
            key=self._key(own_seeds, model, plain | labels),
            source=hashlib.sha256(
                "".join([release_hash(), *sources, str(seed_limit)]).encode()
            ).digest()[:16],
            rule_and_network=_rule_and_network(shared_model, keywords, own),
            seed_limit=seed_limit,
        )

    def _key(self, values_hash: bytes, model: ModelAdapter, labels: Mapping[str, object]) -> bytes:
        runner = self._runner
        step = model.step_in_key(self._steps[model], self._design.fixed)
        options = [model.name, self._rounds, step, runner.series, runner.agents]
        if self._paired:
            options.append("paired")
        if reporters := labels.get("model_reporters"):
            options.append(f"with {reporters}")
        if reporters := labels.get("agent_reporters"):
            options.append(f"with agents' {reporters}")
        if "group_names" in model.not_in_seeds and (names := labels.get("group_names")):
            options.append(f"with the groups {names}")
        return hashlib.sha256(values_hash + " ".join(map(str, options)).encode()).digest()[:16]

    def _share(self, name: str, named: NamedValue) -> Shared:
        if (shared := Shared(name, named.identity)) not in self._sources:
            self._runner.share(name, named.identity, named.value)
            value = (
                named.value.model_class if isinstance(named.value, ModelAdapter) else named.value
            )
            # A network's identity is a hash of its contents already.
            found = CodeHash(named.identity if isinstance(value, Network) else value)
            self.code_hashes[shared] = found.digest
            self.unchecked += found.unchecked
            # No later sweep can have a random source, so none will reuse these runs.
            self._sources[shared] = secrets.token_hex() if found.unchecked else found.digest
        return shared


def _is_default(value: object, parameter: Parameter) -> bool:
    return isinstance(parameter.default, numbers.Real | str | None) and value == parameter.default


def _rule_and_network(
    model: Shared, keywords: Mapping[str, Any], own: Mapping[str, Parameter]
) -> RuleAndNetwork:
    rule, network = [model], []
    for name, value in keywords.items():
        if name == "agent_class" or (name in own and own[name].kind in (str, bool)):
            rule.append(value)
        elif name not in own or name == SECOND_NETWORK:
            network.append((name, value))
    return RuleAndNetwork(tuple(rule), tuple(network))


def _without(values: Mapping[str, Any], names: Container[str]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if name not in names}
