"""How much of all that is said comes from each agent.

That is her chance of speaking, times how often she has a turn in which to speak.
"""

import numpy as np

from abm.engine.assembly import engine_of
from abm.engine.model import PairModel


def turn_rates(model: PairModel) -> np.ndarray | None:
    """How often each agent has a turn, relative to the others. None means that all are alike."""
    engine = engine_of(model)
    layers = engine.driver.layers
    if layers[0].turn_options.replays:  # on each further network, everyone has one turn in a round
        return layers[0].network.turns_in_contacts + (len(layers) - 1)
    activity = engine.numbers.columns.get("activity")
    return activity if activity is not None and engine.options.has("activity") else None


def voices(model: PairModel, chances: np.ndarray) -> np.ndarray:
    """Weigh the agents' chances of speaking by their turns. With equal turns, return `chances`."""
    if (rates := turn_rates(model)) is None:
        return chances
    if selection := engine_of(model).evaluator.selection:  # a measure that leaves some agents out
        rates = rates[selection[1]]
    return chances * rates
