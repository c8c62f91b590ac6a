"""The agents on their network."""

from typing import NamedTuple, Self

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from abm.engine.model import PairModel
from abm.errors import InputError
from abm.models.silence.model import SpeakingModel
from abm.networks import BlockNetwork, Network
from abm.networks.layout import group_codes, layout
from abm.networks.tie_counts import count_ties
from abm.plots.axis_labels import short_label
from abm.plots.colouring import Colouring, agent_values, colouring_for, legend_dot
from abm.plots.dots_and_ties import MAX_DRAWN_TIES, drawn_ties, is_one_crowd, left_to_right
from abm.plots.legends import tint
from abm.plots.palette import GREY
from abm.plots.style import axes_or_new

MAX_DRAWN_AGENTS = 100_000
"""With more, there are fewer pixels in a picture than there are agents to tell apart."""
_MOST_OUTLINED = 2000
_MOST_AS_VECTORS = 5000
"""More dots or lines than this go into a PDF or an SVG as an image, to keep the file usable."""
_MOST_NAMED = 500


class Snapshot(NamedTuple):
    """What a picture of the network shows of one round."""

    values: np.ndarray
    """The value that colours each agent."""
    speaking: np.ndarray
    """Each agent's chance of speaking. It is empty in a model in which nobody keeps silent."""
    ties: np.ndarray
    """The two ends of each tie that is drawn."""

    @classmethod
    def of(cls, model: PairModel, values: np.ndarray | None = None) -> Self:
        """Take a snapshot of a model as it is now."""
        values = agent_values(model).to_numpy() if values is None else values
        speaking = model.p_express if isinstance(model, SpeakingModel) else np.empty(0)
        return cls(values, speaking, drawn_ties(model.present_network))


def plot_network(
    model: PairModel, ax: Axes | None = None, colour: str | None = None, *, names: bool = False
) -> Axes:
    """Draw the agents on their present ties, coloured by opinion and pale if they are silent.

    Nodes keep the positions `x` and `y` that came with the network, if all have them. A larger dot
    has more ties. Weights and the directions of arcs are not shown.

    Parameters
    ----------
    model
        Any model with up to 100,000 agents.
    ax
        The axes to draw on. By default they are those of a new figure.
    colour
        A column of `model.agent_frame(attributes=True)` to colour the agents by instead.
    names
        Whether to write each node's label beside it. This takes up to 500 agents.

    Examples
    --------
    >>> import abm
    >>> legend = plot_network(abm.SilenceModel(network="karate")).get_legend()
    >>> [text.get_text() for text in legend.get_texts()]
    ['Mr. Hi', 'Officer', 'Speaks', 'Silent']
    """
    values = agent_values(model, colour)
    check_drawable(model.network)
    if names and model.network.n > _MOST_NAMED:
        raise InputError(f"names fit beside {_MOST_NAMED} agents, not {model.network.n:,}")
    snapshot, ax = Snapshot.of(model, values.to_numpy()), axes_or_new(ax)
    picture = NetworkPicture(model, ax, colouring_for(model, values), snapshot)
    if names:
        for label, place in zip(model.network.labels, picture.places, strict=True):
            ax.annotate(
                short_label(label), place, (4, 4), textcoords="offset points", size="x-small"
            )
    return ax


def check_drawable(network: Network) -> None:
    """Refuse a network with too many agents for a picture or a movie."""
    if network.n > MAX_DRAWN_AGENTS:
        raise InputError(
            f"a picture of the network can show {MAX_DRAWN_AGENTS:,} agents, not {network.n:,}; "
            "plot the history or the opinions instead, or use fewer agents"
        )


class NetworkPicture:
    """A network's dots and lines, laid out by its present ties. A movie changes their colours."""

    def __init__(
        self, model: PairModel, ax: Axes, colouring: Colouring, snapshot: Snapshot
    ) -> None:
        network, self._colouring = model.present_network, colouring
        self.places, ties = layout(network, group_codes(network, model.groups)), len(snapshot.ties)
        if is_one_crowd(model):
            self.places = left_to_right(self.places, snapshot.values)
        self._is_outlined, self._ties = network.n <= _MOST_OUTLINED, np.empty(0)
        self._palest = 0 if self._is_outlined else 0.2  # a white dot needs an outline to be seen
        self.lines = LineCollection(
            [],
            colors="0.45" if ties <= _MOST_AS_VECTORS else "0.72",
            linewidths=np.clip(8 / np.sqrt(ties + 1), 0.2, 0.7),
            alpha=np.clip(12 / np.sqrt(ties + 1), 0.1, 0.5),
            rasterized=ties > _MOST_AS_VECTORS,
            zorder=1,
        )
        ax.add_collection(self.lines, autolim=False)
        # Shuffled, so that no group lies on top of another for coming later in the file.
        self._order = np.random.default_rng(0).permutation(network.n)
        areas = _dot_areas(network, ax)[self._order]
        self.dots = ax.scatter(
            self.places[self._order, 0],
            self.places[self._order, 1],
            s=areas,
            linewidths=min(1, 0.15 * np.sqrt(areas.mean())) if self._is_outlined else 0,
            rasterized=network.n > _MOST_AS_VECTORS,
            zorder=2,
            clip_on=False,
        )
        self.show(snapshot)

        ax.set_aspect("equal", adjustable="datalim")
        ax.margins(0.04)
        ax.set_axis_off()
        entries = colouring.explain(ax)
        if len(snapshot.speaking):
            pale = tint(GREY, self._palest)
            silent = legend_dot("Silent", GREY if self._is_outlined else pale, pale)
            entries += [legend_dot("Speaks"), silent]
        note = _note_on_ties(network)
        letters = sum(len(str(entry.get_label())) + 5 for entry in entries)  # a dot is as wide as 5
        if entries or note:
            ax.legend(
                handles=entries,
                title=note,
                title_fontsize="x-small",
                loc="upper center",
                bbox_to_anchor=(0.5, 0),
                ncols=max(1, len(entries)) if letters < 56 else 2,
                frameon=False,
                fontsize="small",
                handletextpad=0.1,
                columnspacing=0.8,
                borderaxespad=0,
            )

    def show(self, snapshot: Snapshot) -> None:
        """Colour the dots and join them as in a snapshot."""
        colours = faces = self._colouring.colours(snapshot.values)
        if len(snapshot.speaking):
            strength = self._palest + (1 - self._palest) * snapshot.speaking.clip(0, 1)
            faces = 1 - (1 - colours) * strength[:, np.newaxis]
        outlines = colours[self._order] if self._is_outlined else "none"
        self.dots.set(facecolor=faces[self._order], edgecolor=outlines)
        if not np.array_equal(snapshot.ties, self._ties):
            self._ties = snapshot.ties
            self.lines.set_segments(self.places[snapshot.ties])


def _note_on_ties(network: Network) -> str | None:
    if isinstance(network, BlockNetwork):
        return (
            "Whole groups are tied together, so no ties are drawn"
            if network.group
            else "Everyone is tied to everyone"
        )
    if network.edges > MAX_DRAWN_TIES:
        return f"{MAX_DRAWN_TIES:,} of the {network.edges:,} ties are drawn"
    return None


def _dot_areas(network: Network, ax: Axes) -> np.ndarray:
    """Areas in square points, which grow with the degree and together cover part of the axes."""
    side = 72 * min(ax.bbox.width, ax.bbox.height) / ax.figure.dpi
    cover = 0.3 if isinstance(network, BlockNetwork) else 0.22
    usual = np.clip(cover * side**2 / network.n, 0.4, side / 3.5)
    ties = count_ties(network) + 1
    return usual * np.clip(np.sqrt(ties / ties.mean()), 0.5, 4)
