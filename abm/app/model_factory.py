"""Builds a tab's models, within the page's limits and without building a network twice."""

import contextlib
from dataclasses import replace
from typing import Any

from abm.app.controls import OWN, UPLOAD, check_agents
from abm.app.scenario import Scenario
from abm.app.upload import Uploaded
from abm.engine.model import PairModel
from abm.errors import InputError
from abm.networks import NETWORKS, Network, likely_groups
from abm.networks.groups import named_group
from abm.networks.registry import NetworkSource

MAX_COMMUNITY_EDGES = 200_000


class ModelFactory:
    """Makes the model of a scenario. It holds the tab's uploaded network."""

    def __init__(self) -> None:
        self.uploaded: Uploaded | None = None
        self._last: tuple[Any, Network] | None = None
        """The arguments of the last generator call, and the network that it returned."""

    def build(self, scenario: Scenario, **keywords: int) -> PairModel:
        """Make the scenario's model, at round 0, with any further keywords."""
        group = scenario.values.get("group")
        network: NetworkSource | Network | None
        if scenario.network == OWN:
            network = None
        elif scenario.network != UPLOAD:
            network = self._generator(scenario.network, group)
        elif self.uploaded is None:
            raise InputError("upload a network first")
        else:
            network = self.uploaded.network
            if "group" in scenario.parameters:
                _check_communities(network, group or network.group)
        model = scenario.model(network=network, rng=scenario.seed, **scenario.keywords, **keywords)
        check_agents(model.network)
        return model

    def build_with_groups(self, scenario: Scenario) -> tuple[Scenario, PairModel]:
        """Build the model. If it needs groups and none are named, take the likeliest attribute.

        In Python, the user would get an error that lists the attributes. The page can offer that
        list only once it has a model. The scenario that is returned names the attribute.
        """
        try:
            return scenario, self.build(scenario)
        except InputError:
            for name in self._group_attributes(scenario):
                with contextlib.suppress(InputError):
                    grouped = scenario.with_values({"group": name})
                    return grouped, self.build(grouped)
            raise

    def _group_attributes(self, scenario: Scenario) -> list[str]:
        """The attributes that could hold the groups, if nothing has said which does."""
        if "group" in scenario.values or "group" not in scenario.parameters or not self._last:
            return []
        (name, *_), network = self._last
        if name != scenario.network or named_group(network):
            return []
        return [str(attribute) for attribute in likely_groups(network)]

    def _generator(self, name: str, group: str | None) -> NetworkSource:
        """The registered generator, remembering its last network, whose layout is then cached."""
        source = NETWORKS[name]

        def generate(seed: int, **values: Any) -> Network:
            if not source.uses_chance:
                seed = 0  # so that a new seed keeps a network that cannot differ
            if self._last is None or self._last[0] != (name, seed, values):
                network = source.build(values, seed)
                check_agents(network)
                self._last = (name, seed, values), network
            _check_communities(self._last[1], group)
            return self._last[1]

        return replace(source, function=generate, seeded=True, uses_chance=True)


def _check_communities(network: Network, group: str | None) -> None:
    if group == "communities" and network.edges > MAX_COMMUNITY_EDGES:
        raise InputError(
            f"the page finds communities among up to {MAX_COMMUNITY_EDGES:,} ties, not "
            f"{network.edges:,}; choose other groups"
        )
