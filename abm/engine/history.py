"""A Mesa DataCollector that works out a model's own measures for many steps at once."""

import copy
from collections.abc import Callable, Mapping
from functools import cached_property, partial
from typing import Any, TypeVar

import mesa
import numpy as np
import pandas as pd

from abm.errors import InputError
from abm.support.pickling import DropsCachesOnCopy

_BUFFER_BYTES = 2**19
_MESAS_ROW_TIMES = "_collection_steps"
"""In newer versions of Mesa, `batch_run` finds a collector's rows by this list of their times."""
_FEWEST_PENDING, _MOST_PENDING = 4, 256

Measure = TypeVar("Measure", bound=Callable[..., Any])


def drop_rows_after(count: int, collector: mesa.DataCollector) -> None:
    """Delete all but the first `count` rows of any Mesa DataCollector."""
    for column in (*collector.model_vars.values(), vars(collector).get(_MESAS_ROW_TIMES, [])):
        del column[count:]


def from_state_alone(measure: Measure) -> Measure:
    """Mark a model's `measure` as one that reads only its `states` and the model's parameters.

    The model may then call it later, for many steps at once, which is faster with few agents.

    Parameters
    ----------
    measure
        The method.

    Examples
    --------
    >>> import abm
    >>> class ExtremesModel(abm.DeffuantModel):
    ...     @abm.from_state_alone
    ...     def measure(self, states):
    ...         return {"highest": states["opinion"].max(axis=1)}
    """
    vars(measure)["from_state_alone"] = True
    return measure


class History(DropsCachesOnCopy, mesa.DataCollector):
    """A DataCollector that puts off measuring.

    With few agents, one call of `measure` takes longer than a round of meetings. So `collect` only
    copies the state, and the copies are measured together when the data is read or the buffer is
    full. Users' reporters are collected at once, as in any DataCollector.
    """

    def __init__(self, model: Any, model_reporters: Any, agent_reporters: Any) -> None:
        for name, given in (("model", model_reporters), ("agent", agent_reporters)):
            if not isinstance(given, Mapping | None):
                raise InputError(f"{name}_reporters must be a dict, as for mesa.DataCollector")
        self._model = model
        self._rounds: list[int] = []
        self._capacity = min(_BUFFER_BYTES // model.state.nbytes, _MOST_PENDING)
        has_one_step = model.rounds is not None and model.rounds <= model.rounds_per_step
        if has_one_step or self._capacity < _FEWEST_PENDING:
            self._capacity = 1  # copying so few rows would cost more time than it saves
        self._copies = np.empty(0, np.uint8)
        scheduled = {f"scheduled_{n}": partial(_setting, n) for n in model.settings.schedule.names}
        of_agents = {name: _AgentReporter(r) for name, r in (agent_reporters or {}).items()}
        super().__init__(scheduled | dict(model_reporters or {}), of_agents)
        self._collected: dict[str, list[Any]] = {"round": []}
        self._types: dict[str, np.dtype] = {"round": np.dtype(int)}
        self._record([0], model.state[np.newaxis])
        for name in self.model_reporters:
            if name in self._collected:
                raise InputError(f'the history already has a column "{name}"; rename the reporter')
            self._collected[name] = []
        self.width = len(self._collected)
        super().collect(model)

    @property
    def model_vars(self) -> dict[str, list[Any]]:
        self.flush()
        return self._collected

    @model_vars.setter
    def model_vars(self, columns: dict[str, list[Any]]) -> None:
        self._collected = columns

    def collect(self, model: Any) -> None:
        if self._capacity > 1 and model.measures_can_wait:
            state, copies = self._bytes
            start = len(self._rounds) * len(state)
            copies[start : start + len(state)] = state
            self._rounds.append(model.driver.round)
            if start + len(state) == len(copies):
                self.flush()
        else:
            self.flush()
            self._record([model.round], model.state[np.newaxis])
        super().collect(model)  # even with no reporters, since Mesa notes the time of each row

    @cached_property
    def _bytes(self) -> tuple[memoryview, memoryview]:
        """The state and the buffer of its copies as raw bytes, which are the quickest to copy."""
        if not len(self._copies):
            self._copies = np.empty(self._capacity * self._model.state.nbytes, np.uint8)
        return self._model.state.view(np.uint8).data, self._copies.data

    def flush(self) -> None:
        """Measure the waiting copies. The model calls this before a parameter changes."""
        if self._rounds:
            rounds, self._rounds, state = self._rounds, [], self._model.state
            copies = np.frombuffer(self._copies, state.dtype, len(rounds) * len(state))
            self._record(rounds, copies.reshape(len(rounds), -1))

    def _record(self, rounds: list[int], states: np.ndarray) -> None:
        """Measure some states, and append a row for each."""
        measures = self._model.all_measures(states, rounds)
        earlier = len(self._collected["round"])
        self._collected["round"] += rounds
        for name, values in measures.items():
            values = np.asarray(values)
            if values.shape != (len(rounds),):
                raise InputError(
                    f'the measure "{name}" needs a value for each row of states; '
                    "reduce along axis=1"
                )
            if values.dtype.kind == "f":
                self._types[name] = values.dtype
            if name not in self._collected:  # such as tie_gap, once ties begin to move
                self._collected[name] = [np.nan] * earlier
            self._collected[name] += values.tolist()

    def get_model_vars_dataframe(self) -> pd.DataFrame:
        # pandas is slow to infer the type of a list, and the measures' types are known.
        return pd.DataFrame(
            {
                name: np.fromiter(values, self._types[name]) if name in self._types else values
                for name, values in self.model_vars.items()
            }
        )


def _setting(name: str, model: Any) -> Any:
    return model.settings[name]


class _AgentReporter:
    """Wraps an agent reporter in any of the forms that Mesa accepts.

    Unlike Mesa's own wrappers, it can be pickled. It also records a copy of the value, so that an
    agent who goes on changing a list does not change the earlier rows.
    """

    def __init__(self, reporter: Any) -> None:
        self._reporter = reporter

    def __call__(self, agent: Any) -> Any:
        reporter = self._reporter
        if isinstance(reporter, str):
            value = getattr(agent, reporter, None)
        elif isinstance(reporter, list):
            value = reporter[0](agent, *reporter[1])
        else:
            value = reporter(agent)
        return _snapshot(value)


def _snapshot(value: Any) -> Any:
    """Copy nested containers. Agents in them are not copied, as that would copy their model."""
    if type(value) in (list, tuple, set):
        return type(value)(map(_snapshot, value))
    if type(value) is dict:
        return {key: _snapshot(entry) for key, entry in value.items()}
    return value if isinstance(value, float | int | str | mesa.Agent) else copy.copy(value)
