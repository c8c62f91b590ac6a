"""Runs meetings between given pairs of agents, as a laboratory experiment does."""

from contextlib import nullcontext

import numpy as np

from abm.engine.assembly import engine_of
from abm.engine.meetings.upcoming import TurnOptions
from abm.engine.model import PairModel
from abm.engine.seeds import seed_for
from abm.errors import InputError
from abm.support.global_chance import GlobalChance


def stage_meetings(model: PairModel, first: np.ndarray, second: np.ndarray) -> None:
    """Give each of `first` a turn with her entry of `second`, compiled if the model is.

    Both hold rows of the model's `state`, for at most as many meetings as there are agents. Every
    call starts the model's noise afresh, so equal states give equal results. The model must not be
    run in the usual way afterwards.
    """
    driver = engine_of(model).driver
    is_compiled, meetings = driver.is_compiled(), driver.layers[0]
    if len(driver.layers) > 1 or meetings.turn_options != TurnOptions():
        raise InputError(
            f"single meetings of the {model.name} model cannot be staged; that needs one network, "
            "agents who update one at a time, and no feed, activity or moving ties"
        )
    take_turns = driver.compiled_turns[0].run if is_compiled else driver.python_loop()

    def loop(start: int, stop: int) -> None:
        chosen = slice(meetings.done - (stop - start), meetings.done)
        if count := len(first[chosen]):
            meetings.pairs[:, start : start + count] = first[chosen], second[chosen]
            take_turns(start, start + count)

    driver.position, generator = [0], model.rng.bit_generator
    for stream in meetings.positions_in_streams:
        stream[1] = 0
    before = generator.state, model.random.getstate()
    try:
        with nullcontext() if is_compiled else GlobalChance(seed_for(model.seed, "turns")):
            driver.run_loops(1, [loop])
    finally:
        generator.state = before[0]
        model.random.setstate(before[1])
