"""The claims about a single update (eqs 2-11), by which the paper explains Figure 2."""

import math

import numpy as np

from abm.reproduce.claims import Claim, judge, near
from abm.reproduce.mistrust.runs import TRUST
from abm.theory import bayes_update, influence

UNSURE, SURE = (0.4, 0.1), (0.5, 0.02)
"""Two agents' opinions and uncertainties."""


def update_claims() -> list[Claim]:
    original, extended = (
        (bayes_update(*UNSURE, *SURE, TRUST, variant), bayes_update(*SURE, *UNSURE, TRUST, variant))
        for variant in ("evolving", "extended")
    )
    moves = [
        abs(update.opinion - old[0]) for update, old in zip(extended, (UNSURE, SURE), strict=True)
    ]
    scores = [[update.compatibility for update in pair] for pair in (original, extended)]
    agreeing, distant = influence([0, 10], 0.1, 0.1, TRUST, "evolving").compatibility
    recruit = [
        bayes_update(0.5, 0.1, *SURE, TRUST, v).uncertainty for v in ("extended", "evolving")
    ]
    return [
        _is_the_posterior("Eqs 4-6", "evolving", heard_as=UNSURE[1]),
        _is_the_posterior("Eqs 8-11", "extended", heard_as=SURE[1]),
        near(
            "Without mistrust, an agent moves halfway to her partner (eq. 2).",
            "x",
            (UNSURE[0] + SURE[0]) / 2,
            bayes_update(*UNSURE, *SURE, 1, "fixed").opinion,
            1e-12,
        ),
        near(
            "The compatibility of eq. 5 tends to 1 as the distance over σ goes to 0.",
            "p*",
            1,
            agreeing,
            0.01,
            f"that is at a distance of 0, with σ = 0.1 and trust {TRUST}; 1 needs σ to vanish too",
        ),
        near("It tends to 0 as that ratio grows.", "p*", 0, distant, 0.01, "at a ratio of 100"),
        judge(
            "Two agents have the same compatibility only if they share their uncertainties.",
            "equal when extended, else unequal",
            "{:.3f} and {:.3f} when extended, else {:.3f} and {:.3f}".format(
                *scores[1], *scores[0]
            ),
            "equal to 1e-9 when extended, and not otherwise",
            math.isclose(*scores[1]) and not math.isclose(*scores[0]),
        ),
        judge(
            "In the extended variant, the surer of two agents moves less.",
            "she moves less",
            f"{moves[1]:.4f} at σ = {SURE[1]}, against {moves[0]:.4f} at σ = {UNSURE[1]}",
            "her move is the smaller",
            moves[1] < moves[0],
        ),
        judge(
            "Agreeing with a sure agent makes an unsure one surer than it would in the original.",
            "recruits soon become sure",
            f"σ falls from 0.1 to {recruit[0]:.3f}, against {recruit[1]:.3f}",
            "σ falls further",
            recruit[0] < recruit[1],
        ),
        _most_doubt(),
    ]


def _is_the_posterior(equations: str, variant: str, heard_as: float) -> Claim:
    """Integrate prior times likelihood (eqs 3 and 7) on a grid."""
    theta = np.linspace(-1, 2, 30_001)

    def normal(mean: float, sd: float) -> np.ndarray:
        return np.exp(-0.5 * ((theta - mean) / sd) ** 2) / (sd * math.sqrt(2 * math.pi))

    posterior = normal(*UNSURE) * (TRUST * normal(SURE[0], heard_as) + 1 - TRUST)
    mean = np.average(theta, weights=posterior)
    sd = math.sqrt(np.average((theta - mean) ** 2, weights=posterior))
    update = bayes_update(*UNSURE, *SURE, TRUST, variant)
    return judge(
        f"{equations} give the mean and standard deviation of the Bayesian posterior.",
        f"{update.opinion:.6f} and {update.uncertainty:.6f}, for one pair",
        f"{mean:.6f} and {sd:.6f}, by quadrature",
        "within 1e-9",
        max(abs(update.opinion - mean), abs(update.uncertainty - sd)) < 1e-9,
        appears=True,
    )


def _most_doubt() -> Claim:
    sigma = 0.1
    effect = influence(0.2, sigma, sigma, np.linspace(0, 1, 2001))
    doubt = effect.variance_change + effect.compatibility * sigma**2 / 2  # less eq. 9's first term
    return near(
        "At a given distance, eq. 9 adds most doubt when a partner is half believed.",
        "p*",
        0.5,
        effect.compatibility[doubt.argmax()],
        0.001,
    )
