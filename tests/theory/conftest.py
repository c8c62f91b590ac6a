import numpy as np
import pytest
from scipy.special import expit


@pytest.fixture(scope="session")
def drift():
    """Eqs 30-31 as the paper prints them, sharing no code with the package."""

    def drift(q1, q2, gamma, delta, cost1=0.1, cost2=0.1, beta=10):
        p1, p2 = expit(beta * np.asarray(q1)), expit(beta * np.asarray(q2))
        out1, out2 = 1 / (gamma + 1), 1 / (delta + 1)
        return np.array(
            [(1 - out1) * p1 - out1 * p2 - cost1 - q1, (1 - out2) * p2 - out2 * p1 - cost2 - q2]
        )

    return drift


@pytest.fixture(scope="session")
def random_settings():
    """Seeded settings that take in groups with no ties within, and with none between."""

    def draw(count, betas=(2, 10, 30, 200)):
        rng = np.random.default_rng(count)
        for _ in range(count):
            ratios = [0, np.inf, 10 ** rng.uniform(-6, 9), *rng.uniform(0, 8, 4)]
            gamma, delta = rng.choice(ratios, 2)
            cost1, cost2 = rng.uniform(-0.2, 0.7, 2)
            beta = rng.choice(betas)
            yield {"gamma": gamma, "delta": delta, "cost1": cost1, "cost2": cost2, "beta": beta}

    return draw
