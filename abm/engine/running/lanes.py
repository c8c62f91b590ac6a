"""Runs several models at once, if they share a seed and a network.

Such models have the same meetings and the same random numbers. Their agents' numbers are stored
side by side, one model in each "lane" of the processor's vector instructions. One pass over the
meetings then serves them all, and each model gets exactly the result that it would get alone.
"""

import copy
from collections import defaultdict
from collections.abc import Generator, Hashable, Iterator, Sequence

import numpy as np

from abm.engine.assembly import engine_of
from abm.engine.compiler import loops
from abm.engine.compiler.cache import compile_loop
from abm.engine.compiler.translation import Translation
from abm.engine.meetings.upcoming import Loop
from abm.engine.model import PairModel
from abm.engine.running.mesa_time import count_steps
from abm.support.intrinsics import aligned_zeros

_FEWEST_LANES = 4
_MOST_LANES = 64
_MOST_BYTES = 2**28
_FEWEST_TURNS = 2000
"""Copying the runs in and out takes about as long as this many turns of a run alone."""


def advance_together(
    models: Sequence[PairModel], to_round: int | None = None
) -> list[BaseException | None]:
    """Run each model as `model.advance` would, but side by side where that is possible.

    Each stops at `to_round`, or else at its own `rounds`. The result holds, for each model, None or
    the error that stopped it.
    """
    errors: list[BaseException | None] = [None] * len(models)
    plans = {k: _plan(model, to_round) for k, model in enumerate(models)}
    goals: dict[int, int] = {}
    waiting = list(plans)
    while True:
        for k in waiting:
            try:
                goals[k] = next(plans[k])
            except StopIteration:
                goals.pop(k, None)
            except (Exception, SystemExit) as error:
                errors[k] = error
                goals.pop(k, None)
        if not goals:
            return errors
        earliest = min(models[k].round for k in goals)
        moving = [k for k in goals if models[k].round == earliest]
        for k, failure in _run(models, moving, goals):
            errors[k] = failure
            del goals[k]
            plans[k].close()
        waiting = [k for k in moving if goals.get(k) == models[k].round]


def can_share_lanes(model: PairModel) -> bool:
    """Whether nothing but compiled turns can change a model, so that its loop may be another's."""
    engine = engine_of(model)
    return engine.clock.is_left_alone() and engine.shortcuts.now().side_by_side


def _plan(model: PairModel, to_round: int | None) -> Generator[int, None, None]:
    """Yield each round at which a model must pause, to follow its schedule or collect a row."""
    rounds, engine = None if to_round is None else max(0, to_round - model.round), engine_of(model)
    clock = engine.clock
    with clock.running(rounds) as last:
        while model.running and model.round < last and not model.reached:
            if not can_share_lanes(model):  # a scheduled change may also bring that about
                model.step()
                continue
            end, allowed = clock.begin_step(), engine.shortcuts.now()
            assert end is not None
            count_steps(model, 1)
            while True:
                yield clock.next_pause(end, allowed)
                if clock.pause(end, allowed):
                    break
                if not (allowed := engine.shortcuts.allowed).side_by_side:
                    clock.finish_step(end)
                    break


def _run(
    models: Sequence[PairModel], chosen: list[int], goals: dict[int, int]
) -> Iterator[tuple[int, BaseException]]:
    """Run the chosen models towards their goals. Yield the position and error of any that fails."""
    alike: dict[Hashable, list[int]] = defaultdict(list)
    alone: list[int] = []
    for k in chosen:
        try:
            key = _lane_key(models[k], goals[k])
        except Exception:  # it is raised again when the model runs alone
            key = None
        (alone if key is None else alike[key]).append(k)
    for group in alike.values():
        for part in _split(group, models[group[0]]):
            goal = min(goals[k] for k in part)
            if len(part) < _FEWEST_LANES or not _run_in_lanes([models[k] for k in part], goal):
                alone += part
    for k in alone:
        try:
            models[k].driver.run_until(goals[k])
        except (Exception, SystemExit) as error:
            yield k, error


def _lane_key(model: PairModel, goal: int) -> Hashable | None:
    """Return a key that is equal for models that can share lanes, or None if this one cannot."""
    driver = model.driver
    if (goal - model.round) * model.network.n < _FEWEST_TURNS:
        return None
    translations = [turns.translation for turns in driver.compiled_turns]
    if not all(t.is_independent and t.written for t in translations):
        return None
    layers = [(t, m.identity) for t, m in zip(translations, driver.layers, strict=True)]
    has_draws = any(translation.draws for translation in translations)
    return has_draws and repr(model.rng.bit_generator.state), *layers


def _split(group: list[int], model: PairModel) -> list[list[int]]:
    """Split models into parts of about equal size that fit in the lanes and in memory."""
    most = max(1, min(_MOST_LANES, _MOST_BYTES // model.state.nbytes))
    return [part.tolist() for part in np.array_split(group, -(-len(group) // most))]


def _run_in_lanes(models: list[PairModel], goal: int) -> bool:
    """Run models side by side. If a turn raises an error in any, change none and return False."""
    leader = models[0].driver
    translations: list[Translation] = [turns.translation for turns in leader.compiled_turns]
    written = {name for t in translations for _, name in t.written}
    names = sorted({name for t in translations for _, name in t.used})
    # Whole vectors only. The spare lanes repeat the last model.
    padded = [*models, *[models[-1]] * (-len(models) % loops.LANES_IN_VECTOR)]
    spread, tables = {}, {}
    for name in names:
        columns = [engine_of(model).numbers.value(name) for model in padded]
        spread[name], tables[name] = _side_by_side(columns, name in written)

    rng = copy.deepcopy(models[0].rng) if any(t.draws for t in translations) else None
    layers = [_loop(padded, layer, spread, tables, rng) for layer in range(len(translations))]
    before = leader.position
    try:
        leader.run_loops(goal, layers)
    except BaseException as error:
        leader.position = before
        if isinstance(error, _CheckFailed):
            return False
        raise
    for lane, model in enumerate(models):
        for name in written:
            engine_of(model).numbers.value(name)[:] = tables[name][:, lane]
        model.driver.show_changes()
        if rng:
            model.rng.bit_generator.state = rng.bit_generator.state
        if lane:
            model.driver.position = leader.position
    return True


def _loop(
    models: list[PairModel],
    layer: int,
    spread: dict[str, loops.Spread],
    tables: dict[str, np.ndarray],
    rng: np.random.Generator | None,
) -> Loop:
    """Return the loop that takes one layer's turns in all lanes, on the first model's meetings."""
    turns, meetings = models[0].driver.compiled_turns[layer], models[0].driver.layers[layer]
    translation = turns.translation
    inputs = _stacked([model.driver.compiled_turns[layer].numbers for model in models])
    arguments = {f"lanes_{name}": table for name, table in tables.items()}
    arguments |= {"numbers": inputs, "draws": turns.draws}
    arguments |= {"pairs": meetings.pairs, "noise": meetings.noise, "clock": meetings.clock}
    if (key := (len(models), *spread.items())) not in translation.loops:
        source = loops.in_lanes(translation, arguments, spread, len(models))
        translation.loops[key] = compile_loop(
            source, [*arguments.values(), 0, 0], makes_arrays=True
        )

    def run(start: int, stop: int) -> None:
        if translation.draws:
            getattr(rng, translation.draw_method)(out=turns.draws[start:stop])
        if translation.loops[key](*arguments.values(), start, stop) >= 0:
            raise _CheckFailed

    return run


class _CheckFailed(Exception):
    """A turn would raise an error in some lane. Running each model alone finds out which."""


def _side_by_side(columns: list[np.ndarray], is_written: bool) -> tuple[loops.Spread, np.ndarray]:
    """Stack one number, such as `q`, into a table with a row an agent and a column a model.

    Returns what the number varies with, and the table. If no turn sets it and it is the same in all
    rows or all columns, only one row or column is kept, which takes less of the processor's cache.
    """
    table = _stacked(columns)
    if not is_written and (table == table[:, :1]).all():
        return "agents", table[:, 0].copy()
    if not is_written and (table == table[:1]).all():
        return "lanes", _stacked([column[:1] for column in columns])[0]
    return "both", table


def _stacked(columns: list[np.ndarray]) -> np.ndarray:
    table = aligned_zeros(len(columns[0]) * len(columns), np.dtype(float)).reshape(-1, len(columns))
    return np.stack(columns, axis=1, out=table)
