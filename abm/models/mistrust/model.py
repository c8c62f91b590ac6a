"""The model of the mistrust paper. Its agent is in `rule`."""

from typing import Annotated, Any, Literal

import numpy as np

from abm.engine.display.glossary import Quantity
from abm.engine.display.panels import PaperPanel, Rows, ScatterPanel
from abm.engine.meetings.options import Follow, Unfollow
from abm.engine.parameters.per_agent import share_of
from abm.engine.registry import register_model
from abm.engine.running.measuring import from_state_alone
from abm.errors import InputError
from abm.models.committed import CommittableModel
from abm.models.mistrust.rule import LEAST_UNCERTAINTY, BayesianAgent
from abm.models.opinion import OpinionModel, neighbour_gap_panels
from abm.parameters import Param

MAX_UNCERTAINTY = 1000.0


def _uncertainty(text: str, **options: Any) -> Param:
    return Param(text, LEAST_UNCERTAINTY, MAX_UNCERTAINTY, slider=(0.01, 0.4), **options)


class BayesianModel(OpinionModel, CommittableModel):
    """What the models in which agents update a belief under mistrust have in common."""

    glossary = [Quantity("uncertainty_median", "Median uncertainty")]

    trust: Annotated[float, Param("Chance that a partner is sincere.", 0, 1, live=True)] = 0.7
    unfollow: Unfollow = 0.0
    follow: Follow = "random"
    uncertainty: Annotated[float, _uncertainty("Uncertainty (s.d.) at the start.")] = 0.1
    variant: Annotated[
        Literal["fixed", "evolving", "extended"],
        Param("Uncertainty stays, changes, or changes and is seen by partners."),
    ] = "extended"
    extremists: Annotated[
        float, Param("Share who start at opinion 0 or 1.", 0, 1, per_agent=False)
    ] = 0.0
    extremist_side: Annotated[
        Literal["both", "low", "high"],
        Param("Extremists start at both ends, at 0 or at 1.", needs="extremists"),
    ] = "both"
    extremist_uncertainty: Annotated[
        float, _uncertainty("Extremists' first uncertainty.", per_agent=False, needs="extremists")
    ] = 0.14

    def setup(self) -> None:
        super().setup()
        self._start_state("uncertainty", self.per_agent("uncertainty"))
        count = share_of("extremists", self.extremists, self.network.n)
        extremists = self.rng.choice(self.network.n, count, replace=False)
        at_zero = {"low": count, "both": count // 2, "high": 0}[self.extremist_side]
        self.state["opinion"][extremists] = np.arange(count) >= at_zero
        self.state["uncertainty"][extremists] = self.extremist_uncertainty

    def _finish_start(self) -> None:
        super()._finish_start()
        low, high = self.state["opinion"].min(), self.state["opinion"].max()
        if low < 0 or high > 1:  # eq. 7 takes nonsense to have density 1
            raise InputError(
                f"opinions must be from 0 to 1 in this model, and these are from {low:g} to "
                f"{high:g}; say what scale they are on, such as scale=[1,7]"
            )

    @from_state_alone
    def measure(self, states: np.ndarray) -> dict[str, np.ndarray]:
        return {**super().measure(states), "uncertainty_median": _medians(states["uncertainty"])}

    @property
    def panels(self) -> Rows:
        top, (now, *_) = super().panels
        doubt = ScatterPanel("opinion", "uncertainty", log_y=True, title="Opinion and uncertainty")
        return [top, [now, doubt, *(neighbour_gap_panels(self) or [PaperPanel("influence")])]]


@register_model
class MistrustModel(BayesianModel):
    """Agents weigh what they hear against what they believe, and mistrust splits them into camps.

    Examples
    --------
    >>> model = MistrustModel(n=2000, uncertainty=0.2, rng=1)
    >>> int(model.run(50).iloc[-1]["clusters"])
    1

    References
    ----------
    J. Adams, G. White and R. Araujo, The role of mistrust in the modelling of opinion adoption,
    Journal of Artificial Societies and Social Simulation 24(4) 4 (2021).
    """

    agent_class = BayesianAgent

    update: Annotated[
        Literal["both", "listener", "sequential"] | None,
        Param("Who learns; by default both at once, but on a directed network the listener."),
    ] = None

    def setup(self) -> None:
        super().setup()
        if self.update is None:
            self.update = "listener" if self.directed else "both"

    @property
    def _partners_learn(self) -> bool:
        return self.update != "listener"


def _medians(values: np.ndarray) -> np.ndarray:
    """`np.median` along rows, which is several times slower as it selects two places at once."""
    middle = values.shape[1] // 2
    ordered = np.partition(values, middle, axis=1)
    if values.shape[1] % 2:
        return ordered[:, middle]
    return (ordered[:, :middle].max(axis=1) + ordered[:, middle]) / 2
