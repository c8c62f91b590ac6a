"""The scenarios that the page offers. It opens on the first."""

from typing import Any, NamedTuple

from abm.models.coda import CodaModel
from abm.models.social_feedback import SocialFeedbackModel

OPENING_NETWORKS: dict[type, str] = {CodaModel: "lattice", SocialFeedbackModel: "random_geometric"}
"""Where everyone meets everyone, as they do by default, these models only ever reach unanimity."""


class Preset(NamedTuple):
    title: str
    story: str
    """Two sentences on what to watch."""
    settings: dict[str, Any]
    """As in a link."""


def _silence(**settings: Any) -> dict[str, Any]:
    return {"model": "silence", "n1": 400, "n2": 400, "speed": 100, **settings}


def _opinions(model: str, **settings: Any) -> dict[str, Any]:
    return {"model": model, "n": 10_000, "speed": 10, **settings}


PRESETS = {
    "cohesive_minority": Preset(
        "A cohesive minority dominates",
        "Group 1 has only 30% of the people, but they mostly meet each other and so hear "
        "agreement. Watch the majority fall silent, until the minority has most of the "
        "public voice.",
        _silence(n1=300, n2=700, q11=0.9, q12=0.1, q22=0.04, initial_q=0.2),
    ),
    "spiral_of_silence": Preset(
        "Spiral of silence",
        "Everyone meets everyone alike and starts out talking, but group 2 is a little smaller. "
        "Each member who gives up leaves the rest with less support, until 45% of the people go "
        "almost unheard.",
        _silence(n1=440, n2=360, q11=0.3, q12=0.3, q22=0.3, initial_q=0.2),
    ),
    "echo_chambers": Preset(
        "Echo chambers",
        "Each group mostly meets itself, so both grow sure of their support and both speak. "
        "Raise q12 while it plays, and see how much contact it takes to silence one of them.",
        _silence(q11=0.6, q12=0.1, q22=0.5, initial_q1=-0.02, initial_q2=-0.08),
    ),
    "everyone_silent": Preset(
        "Everyone silent",
        "Speaking costs more than the answers bring in, so both groups "
        "give up. Lower the cost while it plays, and see how far it must fall before anyone dares "
        "again.",
        _silence(q11=0.3, q12=0.3, q22=0.25, cost=0.5, initial_q1=0.6, initial_q2=0.4, speed=50),
    ),
    "hysteresis": Preset(
        "Tipping and hysteresis",
        "A schedule slowly binds the silent group 1 together, and then loosens it again. It finds "
        "its voice at one fold of the bifurcation diagram, and loses it only at a much lower one.",
        _silence(
            q11=0.1,
            q12=0.1,
            q22=0.236,
            alpha=0.02,
            beta=6,
            initial_q1=-0.5,
            initial_q2=0.6,
            speed=2000,
            schedule=[
                {"at": 0, "until": 20_000, "every": 20, "q11": 0.34},
                {"at": 20_000, "until": 40_000, "every": 20, "q11": 0.1},
            ],
        ),
    ),
    "unfollowing": Preset(
        "Unfollowing builds an echo chamber",
        "A minority of 30% starts out mixed among the rest, and after a disagreement people may "
        "move that tie to a stranger. Watch the network split, until each group hears only itself "
        "and both speak.",
        {
            "model": "silence",
            "network": "stochastic_block",
            "n": 400,
            "minority": 0.3,
            "within": 0.02,
            "between": 0.02,
            "initial_q": 0.2,
            "unfollow": 0.5,
            "speed": 20,
        },
    ),
    "consensus": Preset(
        "Consensus",
        "People are unsure enough of their own opinions to take distant ones seriously. Watch "
        "the whole range draw together in the middle, as everyone grows certain.",
        _opinions("mistrust", uncertainty=0.2, speed=5),
    ),
    "fragmentation": Preset(
        "Fragmentation",
        "People are sure of themselves, so they put a distant opinion down to a lie and learn only "
        "from near ones. Camps form and harden, and only a trust of exactly 1 makes them listen "
        "to each other.",
        _opinions("mistrust", uncertainty=0.04),
    ),
    "extremists": Preset(
        "Extremists",
        "A quarter of the people start at the two ends, surer of themselves than the rest. Watch "
        "them pull apart a public that would have agreed; set extremists to 0 to compare.",
        _opinions("mistrust", uncertainty=0.2, extremists=0.25, speed=5),
    ),
    "hidden_opinions": Preset(
        "Hidden opinions",
        "Here opinions spread only when voiced, and are voiced only when it pays. Watch one side "
        "fall silent and keep its views, so that the public sounds far more united than it is.",
        {
            "model": "coupled",
            "n": 2000,
            "uncertainty": 0.05,
            "alpha": 0.1,
            "cost": 0.05,
            "initial_q": 0.2,
            "speed": 50,
        },
    ),
    "bounded_confidence": Preset(
        "Bounded confidence",
        "People compromise, but only if their opinions differ by less than epsilon. About "
        "1 / (2 epsilon) camps form; raise epsilon afterwards to see them merge.",
        _opinions("deffuant", epsilon=0.15, mu=0.2, speed=20),
    ),
    "feed": Preset(
        "A feed splits the public",
        "People are open-minded enough to agree, but a feed shows each the most like-minded of "
        "six others. Watch camps form that never meet; set feed to 1 and Reset to compare.",
        _opinions("deffuant", epsilon=0.3, mu=0.3, feed=6, speed=10),
    ),
    "voter": Preset(
        "The voter model",
        "Everyone copies the vote of a neighbour on a grid, and nobody has a reason for either. "
        "Watch patches grow and merge by chance alone; raise whim to break them up again.",
        {"model": "voter", "network": "lattice", "n": 2500, "speed": 20},
    ),
    "hegselmann_krause": Preset(
        "Averaging the like-minded",
        "Everyone at once takes the mean of all opinions within epsilon of her own. Watch three "
        "camps form within a few rounds; set epsilon to 0.3 and Reset, and they agree.",
        {"model": "hegselmann_krause", "n": 1000, "epsilon": 0.13, "speed": 2},
    ),
    "friedkin_johnsen": Preset(
        "Lasting disagreement",
        "Everyone averages her neighbours' opinions, but never quite lets go of her first one. "
        "Watch opinions settle without agreeing; lower stubbornness to 0, and they merge.",
        {
            "model": "friedkin_johnsen",
            "network": "erdos_renyi",
            "n": 500,
            "stubbornness": 0.4,
            "speed": 2,
        },
    ),
    "coda": Preset(
        "Seeing choices breeds extremists",
        "People on a grid see only what their neighbours choose, and take that as evidence. Watch "
        "patches of both choices harden, as those inside them grow ever more certain.",
        {"model": "coda", "network": "lattice", "n": 2500, "speed": 10},
    ),
    "social_feedback": Preset(
        "Approval polarises",
        "People learn which opinion earns approval from those who live near them. Watch "
        "close-knit neighbourhoods grow firm in opposite opinions, and stay apart.",
        {"model": "social_feedback", "network": "random_geometric", "n": 500, "speed": 50},
    ),
}
