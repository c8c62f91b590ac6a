"""What a sweep or a fit may ask of a model's class, and of one run of it."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Self

import mesa

from abm.parameters import Parameter

Keywords = Mapping[str, object]
REPORTERS = frozenset({"model_reporters", "agent_reporters"})
UNUSED_GENERATORS = "unused generators"
"""The last entry of a Mesa model's fingerprint: the generators from which no step has drawn."""


class Run(ABC):
    """A model that has been built, and is run in stages."""

    rounds_per_step: int
    """The rounds between the rows of its history."""

    @abstractmethod
    def advance_to(self, round_: int) -> None:
        """Run up to a round, unless the model stops sooner. The history then ends with a row."""

    @abstractmethod
    def try_out(self, turns: int) -> None:
        """Run for about so many turns of single agents, and at least until there are measures."""

    @abstractmethod
    def history(self) -> Mapping[str, Sequence[object]]:
        """Return the column `round` and each measure, with a row every `rounds_per_step` rounds."""

    @abstractmethod
    def final_measures(self) -> dict[str, object]:
        """Return the last row of the history, and `reached` if the run has an `until`."""

    @abstractmethod
    def agents(self) -> Mapping[str, object]:
        """Return the columns of a table with a row for each agent."""

    @abstractmethod
    def fingerprint(self, without: str) -> str:
        """Sum up the model's state, apart from the parameter named, to compare it with another."""

    @abstractmethod
    def close(self) -> None:
        """Release the model's memory."""

    def agents_side_by_side(self) -> int:
        """Count the agents if this run can be computed together with others, or else return 0."""
        return 0

    @classmethod
    def advance_together(cls, runs: Sequence[Self], round_: int) -> None:
        """Advance several runs. After an error, the caller makes each of them again by itself."""
        for run in runs:
            run.advance_to(round_)


class ModelAdapter(ABC):
    """A model's class, as sweeps and fits see it. The defaults suit a model in plain Python."""

    model_class: type[mesa.Model]
    name: str
    seed_limit: int
    """Its seeds are below this."""
    own_parameters: dict[str, Parameter]
    """Its parameters, without those of a network."""
    keywords: frozenset[str]
    """What a design may give it besides parameters."""
    not_in_seeds: frozenset[str]
    """The names whose values shape no seed."""
    undeclared: Sequence[str] = ()
    """The names that `accept` has added. Only a trial run can show that the model reads them."""
    default_network: object = None
    """The network that it runs on unless given another, or None if it makes its own space."""
    is_on_engine = False
    """Whether our engine runs it, which seeds it, compiles it and checks values as it is built."""
    has_opinions = False
    """Whether a fit can read an opinion from each agent."""

    def parameters(self, network: object) -> dict[str, Parameter]:
        """Return its parameters together with those of a network."""
        return self.own_parameters

    def accept(self, names: Iterable[str]) -> None:  # noqa: B027
        """Add any unknown names to its parameters, if its constructor takes `**keywords`."""

    @abstractmethod
    def check(self, arguments: Keywords, swept: Collection[str]) -> dict[str, object]:
        """Check a setting's values, some of which are swept, and return every parameter's value."""

    @abstractmethod
    def start(self, keywords: Keywords, seed: int) -> Run:
        """Build the model. The keywords are a setting's, with `rounds` and `rounds_per_step`."""

    def step_in_key(self, step: int, fixed: Keywords) -> int:
        """Return the `rounds_per_step` under which a folder stores its runs."""
        return step

    def may_overwrite(self, name: str, agent_class: type | None) -> str | None:
        """Name the classes whose code may overwrite a parameter, if there are any."""
        return None

    def can_use_lanes(self, varied: Collection[str], fixed: Keywords) -> bool:
        """Say whether runs with one seed that differ in these parameters can go side by side."""
        return False
