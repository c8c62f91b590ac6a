"""What the models in which agents hold an opinion on a scale of about 0 to 1 have in common."""

import math
from collections.abc import Mapping
from typing import Annotated, Any

import numpy as np

from abm.engine.agent import PairAgent
from abm.engine.assembly import engine_of
from abm.engine.display.glossary import Quantity
from abm.engine.display.panels import (
    AnyMeasurePanel,
    HistogramPanel,
    NetworkPanel,
    Panel,
    Rows,
    SeriesPanel,
)
from abm.engine.model import PairModel
from abm.engine.population.declarations import State
from abm.engine.running.measuring import from_state_alone, only_measured
from abm.errors import InputError
from abm.files.no_answer import refuse_missing_answers
from abm.models.clusters import clusters, find_clusters
from abm.models.grouping import EQUAL, Group, GroupNames, Share, optional_groups
from abm.models.peak_evidence import NARROW_SD
from abm.networks import Groups, Network
from abm.networks.group_names import as_heading
from abm.parameters import Param, Parameter
from abm.support.numba_cache import njit

MAX_OPINION = 100.0
ROUNDING = 1e-9
"""Opinions are compared with this much slack, relative to the bound that they are compared with.

Survey answers often lie exactly on a bound, and in floats 0.3 - 0.2 < 0.1 < 0.4 - 0.3.
"""


class OpinionAgent(PairAgent):
    """An agent with an opinion.

    Examples
    --------
    >>> ann, bob = abm.DeffuantModel(n=2, opinion=[0.25, 0.75]).agents
    >>> ann.distance(bob)
    0.5
    """

    opinion = State(-MAX_OPINION, MAX_OPINION)

    def distance(self, other: Any) -> float:
        """The difference between their opinions."""
        return abs(other.opinion - self.opinion)


class OpinionModel(PairModel):
    """Gives agents an opinion, and measures its mean, its spread and its clusters.

    Examples
    --------
    >>> class Listener(abm.OpinionAgent):
    ...     def interact(self, other):
    ...         self.opinion += 0.5 * (other.opinion - self.opinion)
    >>> int(abm.OpinionModel(agent_class=Listener, n=50, rng=1).run(50)["clusters"].iloc[-1])
    1
    """

    agent_class: type[PairAgent] = OpinionAgent
    glossary = [
        Quantity("opinion_mean", "Mean opinion", kind="mean opinion"),
        Quantity("opinion_sd", "Spread of opinion (s.d.)", kind="opinion spread"),
        Quantity("clusters", "Number of clusters"),
        Quantity("largest_cluster", "Share in the largest cluster", kind="share"),
        Quantity("tie_gap", "Mean gap in opinion across ties"),
    ]

    opinion: Annotated[
        float | None, Param("Opinion at the start; by default uniform from 0 to 1.", slider=(0, 1))
    ] = None
    scale: Annotated[
        Any,
        Param(
            "The two ends of the scale that opinion is given on, which become 0 and 1.",
            needs="opinion",
            overridable=True,
        ),
    ] = None
    bandwidth: Annotated[
        float,
        Param(
            "Smoothing under which peaks count as clusters.",
            0.001,
            10,
            slider=(0.005, 0.1),
            live=True,
            per_agent=False,
        ),
    ] = 0.02
    group: Group = None
    group_names: GroupNames = None
    share: Share = EQUAL

    def _find_groups(self) -> Groups | None:
        return optional_groups(self)

    def setup(self) -> None:
        super().setup()
        if self.opinion is None:
            self._start_state("opinion", self.rng.random(self.network.n))
        else:
            scale = engine_of(self).settings.option("scale")
            attributes = self.network.attributes
            if scale is not None and isinstance(self.opinion, str) and self.opinion in attributes:
                refuse_missing_answers(attributes[self.opinion], *scale_ends(scale))
            self._start_state("opinion", _rescaled(self.per_agent("opinion"), scale))

    @from_state_alone
    def measure(self, states: np.ndarray) -> dict[str, np.ndarray]:
        opinions = states["opinion"]
        mean, sd, count, largest = _summarise(opinions, self.bandwidth)
        measures = {
            "opinion_mean": mean,
            "opinion_sd": sd,
            "clusters": count.astype(int),
            "largest_cluster": largest,
        }
        if self.groups:
            means = group_means(self.groups, states, opinions)
            own_mean = np.take_along_axis(means, states["group_code"].astype(np.intp), axis=1)
            sds = np.sqrt(group_means(self.groups, states, (opinions - own_mean) ** 2))
            measures |= numbered("opinion_mean", means) | numbered("opinion_sd", sds)
        return measures

    @property
    def _partners_learn(self) -> bool:
        """Whether an agent learns when she is picked, and not only when she picks."""
        return not self.directed

    @property
    def _opinions_network(self) -> Network:
        """The ties along which opinions travel."""
        return self.present_network

    def describe(self) -> str:
        now = self.measures()
        found = find_clusters(only_measured(self, self.state["opinion"]), self.bandwidth)
        largest = found.nlargest(8, "share").sort_index()
        places = ", ".join(f"{x:.2f} ({share:.0%})" for x, share in largest.to_numpy())
        what = "one cluster" if len(found) == 1 else f"{len(found)} clusters"
        where = "the largest at" if len(found) > len(largest) else "at"
        shape = f"Opinions form {what}, {where} {places}."
        lines = [
            _words_for_no_camps(now) or shape,
            f"Their mean is {now['opinion_mean']:.3f} and their s.d. {now['opinion_sd']:.3f}.",
        ]
        if self.groups:
            lines.append(f"Groups {self.groups}.")
            for g, name in enumerate(self.groups.names, 1):
                mean, sd = now[f"opinion_mean{g}"], now[f"opinion_sd{g}"]
                lines.append(f"{as_heading(name)} has mean {mean:.3f} and s.d. {sd:.3f}.")
        network = self._opinions_network
        deaf = network.is_alone & (network.strength == 0 if self._partners_learn else True)
        if deaf.any():
            one = "listens to nobody, and so keeps her opinion"
            many = "listen to nobody, and so keep their opinions"
            lines.append(
                f"{deaf.sum():,} of the {network.n:,} agents {one if deaf.sum() == 1 else many}."
            )
        return "\n".join(lines)

    @property
    def panels(self) -> Rows:
        """What the page draws."""
        over_time = HistogramPanel("opinion", over_time=True, title="Opinions over time", width=2)
        now = HistogramPanel("opinion", bandwidth=self.bandwidth, title="Opinions now")
        return [
            [NetworkPanel("opinion", width=2 if self.ties_move else 1), over_time],
            [now, AnyMeasurePanel("opinion_sd", width=2), *neighbour_gap_panels(self)],
        ]

    def live_sentence(self, now: Mapping[str, Any]) -> str:
        """What the page says of the present state, given its measures."""
        spread = f"Their s.d. is {now['opinion_sd']:.2f}."
        if self.round == 0:
            return f"Opinions start with a mean of {now['opinion_mean']:.2f}. {spread}"
        if no_camps := _words_for_no_camps(now):
            camps = f"{no_camps} {spread}"
        elif now["clusters"] == 1:
            camps = f"Opinions form one camp, with a mean of {now['opinion_mean']:.2f}. {spread}"
        else:
            largest = f"the largest holds {now['largest_cluster']:.0%} of the agents"
            camps = f"Opinions form {now['clusters']} camps, and {largest}."
        gap = now.get("tie_gap", math.nan)
        return camps + (f" Neighbours differ by {gap:.2f} on average." if gap >= 0 else "")


def _words_for_no_camps(now: Mapping[str, float]) -> str | None:
    """What to say of opinions that are spread out, or None if they form camps."""
    if now["clusters"] == 0:
        return "Opinions are spread out, with no cluster."
    # A lone peak is given every agent, however far from it she is, so it need not be a camp.
    if now["clusters"] == 1 and now["opinion_sd"] >= NARROW_SD:
        return "Opinions have one peak, but not all are near it."
    return None


def neighbour_gap_panels(model: OpinionModel) -> list[Panel]:
    """The mean gap across ties over time, if ties move, and otherwise no panel."""
    panel = SeriesPanel("tie_gap", title="Gap between neighbours")
    return [panel] if model.ties_move else []


def group_means(groups: Groups, states: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The mean of some values of the agents, with a row for each state and a column a group."""
    shape = len(states), len(groups.labels)
    # Each agent of each state is given the number of her cell in the result.
    first_cells = shape[1] * np.arange(len(states))[:, np.newaxis]
    cells = (first_cells + states["group_code"].astype(np.intp)).ravel()
    sums = np.bincount(cells, values.ravel(), minlength=math.prod(shape))
    counts = np.bincount(cells, minlength=math.prod(shape))
    with np.errstate(invalid="ignore"):  # a group may have nobody to count
        return (sums / counts).reshape(shape)


def numbered(name: str, by_group: np.ndarray) -> dict[str, np.ndarray]:
    """A measure for each column of a table: `name1`, `name2` and so on."""
    return {f"{name}{number}": column for number, column in enumerate(by_group.T, 1)}


def _rescaled(opinions: Any, scale: Any) -> Any:
    """Opinions on a scale from 0 to 1, or as they are if no scale is given."""
    low, high = (-MAX_OPINION, MAX_OPINION) if scale is None else scale_ends(scale)
    if np.min(opinions) < low or np.max(opinions) > high:
        raise InputError(
            f"opinions must be from {low:g} to {high:g}, and these are from {np.min(opinions):g} "
            f"to {np.max(opinions):g}; give their lowest and highest possible values as scale="
        )
    return opinions if scale is None else (opinions - low) / (high - low)


def scale_ends(scale: Any) -> tuple[float, float]:
    """The lowest and the highest value of a scale, given as a pair or as text."""
    ends = scale.strip("()[]").split(",") if isinstance(scale, str) else scale
    if np.shape(ends) == (2,):
        low, high = map(Parameter(name="an end of the scale", kind=float).check, ends)
        if low < high:
            return low, high
    raise InputError(
        f"scale must be a lowest and a highest value, such as [1,7], not {scale!r:.60}"
    )


@njit(cache=True, nogil=True, error_model="numpy")
def _summarise(opinions: np.ndarray, bandwidth: float) -> np.ndarray:
    result, row = np.empty((4, len(opinions))), np.empty(opinions.shape[1])
    for r in range(len(opinions)):
        # Measured from one of the opinions, so that a tight consensus keeps its digits.
        origin, total, squares = opinions[r, 0], 0.0, 0.0
        for k in range(len(row)):
            row[k] = x = opinions[r, k]
            total, squares = total + (x - origin), squares + (x - origin) ** 2
        mean = total / len(row)
        _, shares = clusters(row, bandwidth)
        result[0, r], result[1, r] = origin + mean, math.sqrt(max(0, squares / len(row) - mean**2))
        result[2, r], result[3, r] = len(shares), shares.max() if len(shares) else 0.0
    return result
