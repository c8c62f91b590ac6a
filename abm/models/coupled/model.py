"""The model in which agents learn both what to believe and whether to say so."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Any, Literal

import numpy as np

from abm.engine.display.glossary import Quantity
from abm.engine.display.panels import PanelChoice, Rows, SeriesPanel
from abm.engine.meetings.second_network import second_layer
from abm.engine.registry import register_model
from abm.engine.running.measuring import from_state_alone
from abm.engine.seeds import seed_for
from abm.models.coupled.rule import MIDDLE, CoupledAgent, side_of
from abm.models.mistrust.model import BayesianModel
from abm.models.opinion import group_means, numbered
from abm.models.sides import percent
from abm.models.silence.display import NEARLY_MUTE
from abm.models.silence.lone_agents import lone_agents_now
from abm.models.silence.measures import chances_of_speaking
from abm.models.silence.model import SpeakingModel
from abm.models.silence.voice import voices
from abm.networks import Network
from abm.parameters import Param
from abm.support.numba_cache import njit

_PRIVATE_AND_VOICED = PanelChoice(
    "Compare by",
    {
        "side": SeriesPanel({"Private": "share_high", "Voiced": "voice_share_high"}),
        "mean": SeriesPanel({"Private": "opinion_mean", "Voiced": "voiced_mean"}),
        "spread": SeriesPanel({"Private": "opinion_sd", "Voiced": "voiced_sd"}),
    },
    title="Private and voiced",
)


@register_model
class CoupledModel(SpeakingModel, BayesianModel):
    """Opinions spread only when voiced, and are voiced only when it pays (our extension).

    Examples
    --------
    >>> model = CoupledModel(n=200, cost=0.9, rng=1)
    >>> bool(model.run(500)["expressing"].iloc[-1] < 0.1)
    True
    """

    agent_class = CoupledAgent
    rounds_per_second = 50
    glossary = [
        Quantity("q_mean", "Value of speaking (Q)"),
        Quantity("voiced_mean", "Mean of voiced opinion", kind="mean opinion"),
        Quantity("voiced_sd", "Spread of voiced opinion (s.d.)", kind="opinion distance"),
        Quantity("opinion_gap", "Voiced minus private mean", kind="opinion distance"),
        Quantity("polarisation_gap", "Voiced minus private spread", kind="opinion distance"),
        Quantity("share_high", f"Share above {MIDDLE}", kind="share"),
        Quantity("voice_share_high", f"Share of the voice above {MIDDLE}", kind="share"),
    ]

    agreement: Annotated[
        Literal["side", "compatibility"],
        Param("An answer rewards by being on the same side of 0.5, or by compatibility."),
    ] = "side"
    opinion_network: Annotated[
        Any,
        Param("A second network over the same nodes, on which opinions travel.", before_setup=True),
    ] = None

    def _networks(self) -> tuple[Network, ...]:
        self._last_layer = int(self.opinion_network is not None)
        if self.opinion_network is None:
            return (self.network,)
        seed = seed_for(self.seed, "opinion_network")
        return self.network, second_layer(self.opinion_network, self.network, seed)

    @property
    def _opinions_network(self) -> Network:
        return self.driver.layers[-1].network if self._last_layer else self.present_network

    @property
    def _teaches_speaking(self) -> bool:
        """With two networks, meetings on the first only teach whether to speak."""
        return self._meeting_layer == 0

    @property
    def _spreads_opinions(self) -> bool:
        """With two networks, only meetings on the second change opinions."""
        return self._meeting_layer == self._last_layer

    @property
    def _partners_learn(self) -> bool:
        return True

    @from_state_alone
    def measure(self, states: np.ndarray) -> dict[str, np.ndarray]:
        private, chances = super().measure(states), chances_of_speaking(self, states)
        q, expressing, mean, sd, high, voiced_high = _voiced(states, chances, voices(self, chances))
        groups = self.groups
        by_group = numbered("expressing", group_means(groups, states, chances)) if groups else {}
        return {
            **private,
            "q_mean": q,
            "expressing": expressing,
            "voiced_mean": mean,
            "voiced_sd": sd,
            "opinion_gap": mean - private["opinion_mean"],
            "polarisation_gap": sd - private["opinion_sd"],
            "share_high": high,
            "voice_share_high": voiced_high,
            **by_group,
        }

    def describe(self) -> str:
        now = self.measures()
        speaking = f"On average, agents take {now['expressing']:.0%} of their chances to speak."
        return (
            f"{super().describe()}\n{' '.join([speaking, *lone_agents_now(self)])}\n"
            f"What is said has mean {now['voiced_mean']:.3f} and s.d. {now['voiced_sd']:.3f}.\n"
            f"Opinions above {MIDDLE} are held by {now['share_high']:.0%} of the agents, and have "
            f"{now['voice_share_high']:.0%} of the public voice."
        )

    @property
    def panels(self) -> Rows:
        """Those of mistrust, with the silent drawn pale, and what is held beside what is voiced."""
        rows: Any = super().panels
        (network, over_time), (now, doubt, last) = rows
        network, now, doubt = (replace(p, speaking="p_express") for p in (network, now, doubt))
        return [[network, replace(over_time, width=1), _PRIVATE_AND_VOICED], [now, doubt, last]]

    def live_sentence(self, now: Mapping[str, Any]) -> str:
        camps = super().live_sentence(now)
        speaking, high, voice = now["expressing"], now["share_high"], now["voice_share_high"]
        if speaking < NEARLY_MUTE:
            mute = "Almost nobody speaks, and silent agents learn very slowly."
            return " ".join([camps, mute, *lone_agents_now(self)])
        if high in (0, 1):
            return f"{camps} {'Everybody' if high else 'Nobody'} is above {MIDDLE}."
        sentence = f"{camps} Those above {MIDDLE} have {percent(voice)} of the public voice."
        sides = ((high, voice), (1 - high, 1 - voice))
        if any(speaking * heard < NEARLY_MUTE * size for size, heard in sides):
            sentence += " A silent side learns very slowly."
        return sentence


@njit(cache=True, nogil=True, error_model="numpy")
def _voiced(states: np.ndarray, chances: np.ndarray, heard: np.ndarray) -> np.ndarray:
    """Public opinion weighs each agent's opinion by how much she is `heard`."""
    n = states.shape[1]
    result = np.empty((6, len(states)))
    for row in range(len(states)):
        agents, p = states[row], heard[row]
        q = speaking = voice = total = high = voiced_high = squares = 0.0
        for k in range(n):
            is_high = side_of(agents[k].opinion) > 0
            q, voice, total = q + agents[k].q, voice + p[k], total + p[k] * agents[k].opinion
            high, voiced_high = high + is_high, voiced_high + p[k] * is_high
            speaking += chances[row, k]
        mean = total / voice
        for k in range(n):
            squares += p[k] * (agents[k].opinion - mean) ** 2
        sd = math.sqrt(squares / voice)
        for k, value in enumerate((q / n, speaking / n, mean, sd, high / n, voiced_high / voice)):
            result[k, row] = value
    return result
