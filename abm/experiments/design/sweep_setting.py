"""One setting of an experiment, and the seeds of its runs."""

import hashlib
from collections.abc import Hashable
from typing import Any, NamedTuple

from abm.experiments.running.tasks import Shared, Task


class RunId(NamedTuple):
    """A run's place in the database, and the hash of the code that makes it."""

    key: bytes
    replicate: int
    source: bytes


class RuleAndNetwork(NamedTuple):
    """What runs with one seed must share to be computed side by side, in vector lanes."""

    rule: Hashable
    """The model, its agent class, and its choices such as a variant."""
    network: Hashable
    """The network and its parameters."""


class SweepSetting(NamedTuple):
    """A value for each parameter, checked and ready to run."""

    cells: dict[str, Any]
    """The values as the tables show them."""
    model: Shared
    keywords: dict[str, Any]
    """The values as a worker gets them."""
    identity: dict[str, Any]
    """The values that are not defaults, so that naming a default changes no seed."""
    seed_base: bytes
    """A hash of the master seed and, unless the seeds are paired, of the identity."""
    key: bytes
    """The database key for this setting: a hash of its parameters and output options."""
    source: bytes
    """A hash of the code that makes its runs, and of the values and the libraries that it uses."""
    rule_and_network: RuleAndNetwork
    seed_limit: int

    def seed(self, replicate: int) -> int:
        """Return the seed of one replicate."""
        bits = hashlib.sha256(self.seed_base + replicate.to_bytes(8)).digest()
        return int.from_bytes(bits[:16]) % self.seed_limit

    def task(self, replicate: int) -> Task:
        """Return the task that tells a worker to make one replicate."""
        run = RunId(self.key, replicate, self.source)
        return Task(run, self.model, self.keywords, self.seed(replicate), self.rule_and_network)
