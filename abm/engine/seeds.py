"""A model's seed, and the seeds that are derived from it."""

import secrets

import numpy as np

from abm.parameters import SEED

SEED_LIMIT = 10**15
"""Seeds that we make have at most 15 digits, so that a spreadsheet keeps them."""


def as_seed(rng: object) -> int:
    """Turn whatever was given as `rng` into a whole number. For None, draw one."""
    if rng is None:
        return secrets.randbelow(SEED_LIMIT)
    if isinstance(rng, np.random.Generator | np.random.BitGenerator | np.random.SeedSequence):
        return int(np.random.default_rng(rng).integers(SEED_LIMIT))
    return SEED.check(rng)


def seed_for(seed: int, purpose: str) -> int:
    """Derive a seed from a model's, so that one use of chance does not disturb another."""
    sequence = np.random.SeedSequence(seed, spawn_key=tuple(purpose.encode()))
    return int(sequence.generate_state(1)[0])
