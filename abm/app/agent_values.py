"""A value for each agent, found by name and reduced to as few bits as a screen can show."""

from collections import defaultdict
from typing import Any

import numpy as np
from pandas.api.types import is_numeric_dtype

from abm.app.agent_attributes import AgentAttributes
from abm.app.categories import Categories
from abm.engine.assembly import engine_of
from abm.engine.model import PairModel
from abm.engine.running.measuring import only_measured
from abm.errors import InputError, suggest
from abm.models.silence.voice import voices

BINS = 100
_TOP_LEVEL = 65535
_ROUNDING = 1e-9
"""A value that passes the end of its axis by only this much does not widen the axis."""


class AgentValues:
    """Reads the values that panels name. Each is worked out once, until `forget` is called."""

    def __init__(self, model: PairModel) -> None:
        self._model, self.attributes = model, AgentAttributes(model)
        self._categories: dict[str, Categories] = defaultdict(Categories)
        self._spans: dict[tuple[str, bool], tuple[float, float]] = {}
        self._values: dict[str, np.ndarray | list[object]] = {}
        self._scaled: dict[tuple[str, bool], dict[str, Any]] = {}
        self._histograms: dict[tuple[str, str | None], np.ndarray] = {}

    def forget(self) -> None:
        """Call this when the model may have changed."""
        self._values, self._scaled, self._histograms = {}, {}, {}

    def read(self, name: str) -> np.ndarray:
        """Each agent's present number."""
        if isinstance(values := self._value(name), np.ndarray):
            return values
        if not all(isinstance(value, bool | np.bool_) for value in values):
            raise InputError(f'this panel needs a number, and "{name}" is not one')
        return np.array(values, float)

    def is_number(self, name: str) -> bool:
        return isinstance(self._value(name), np.ndarray)

    def coloured(self, name: str) -> dict[str, Any]:
        """As `scaled`, but it also takes a value that is not a number."""
        if isinstance(values := self._value(name), np.ndarray):
            return self.scaled(name)
        return self._categories[name].scaled(values)

    def _value(self, name: str) -> np.ndarray | list[object]:
        if name not in self._values:
            self._values[name] = self._find(name)
        return self._values[name]

    def scaled(self, name: str, log: bool = False) -> dict[str, Any]:
        """The `span` of the value's axis, and each agent's place on it as `levels` of 16 bits.

        With `log`, the span is in powers of ten. `whole` says that there are only whole numbers,
        such as votes, between which the browser must not interpolate.
        """
        if (name, log) not in self._scaled:
            values = self.read(name)
            if log:
                with np.errstate(divide="ignore", invalid="ignore"):
                    values = np.log10(values)
            low, high = span = self._span(name, log, values)
            levels = np.fmin(np.fmax((values - low) * (_TOP_LEVEL / (high - low)), 0), _TOP_LEVEL)
            # The first few usually settle it, which saves a pass over all the agents.
            whole = all((part == np.rint(part)).all() for part in (values[:16], values))
            self._scaled[name, log] = {
                "levels": levels.astype(np.uint16),
                "span": span,
                "whole": whole,
            }
        return self._scaled[name, log]

    def counted(self, values: np.ndarray) -> np.ndarray:
        """These values without the committed agents', if the measures leave those out."""
        return only_measured(self._model, values)

    def histogram(self, name: str, speaking: str | None = None) -> np.ndarray:
        """The share of the counted agents, or of their voice, in each of `BINS` bins."""
        if (name, speaking) not in self._histograms:
            bins = self.counted(self.scaled(name)["levels"]).astype(np.intp) * BINS >> 16
            heard = self.counted(voices(self._model, self.read(speaking))) if speaking else None
            totals = np.bincount(bins, heard, BINS)
            self._histograms[name, speaking] = totals / (totals.sum() or 1)
        return self._histograms[name, speaking]

    def _find(self, name: str) -> np.ndarray | list[object]:
        model, columns = self._model, self._model.network.attributes
        numbers = engine_of(model).numbers
        states, parameters = numbers.state_names, numbers.parameter_names
        if name in parameters:  # first, since a property may replace one that is a State
            found = np.broadcast_to(model.per_agent(name), model.network.n)
        elif name in states and name not in numbers.sizes:
            found = model.state[name]
        elif np.shape(found := own_member(model, name)) != (model.network.n,):
            if (of_agents := self.attributes.read(name)) is not None:
                return of_agents
            numeric = [column for column in columns if is_numeric_dtype(columns[column])]
            if name not in numeric:
                known = [*states, *self.attributes.names, *sorted(parameters), *map(str, numeric)]
                advice = suggest(name, known)
                raise InputError(f'the agents have no number called "{name}"; {advice}')
            found = columns[name].to_numpy(float, na_value=np.nan)
        return np.ascontiguousarray(found, float)

    def _span(self, name: str, log: bool, values: np.ndarray) -> tuple[float, float]:
        """The ends of an axis. They only widen, by doubling, so that colours keep their meaning."""
        least, most = values.min(), values.max()
        if not np.isfinite([least, most]).all():
            finite = values[np.isfinite(values)]
            least, most = (finite.min(), finite.max()) if finite.size else (0, 0)
        if (name, log) not in self._spans:
            # Values such as years lie far from 0, and an axis from 0 would hide their differences.
            is_far_from_zero = not log and most > 1 and 0 < 4 * (most - least) < least
            usual = (-2.0, 0.0) if log else (0.0, 1.0)
            self._spans[name, log] = (least, most) if is_far_from_zero else usual
        low, high = self._spans[name, log]
        if least < low - _ROUNDING:
            low = _power_of_two(least) if least < 0 else 0
        if most > high + _ROUNDING:
            high = _power_of_two(most)
        self._spans[name, log] = span = float(low), float(high)
        return span


def own_member(model: PairModel, name: str) -> Any:
    """A model's attribute, or None. Unlike with `getattr`, a typo in a property is not hidden."""
    return getattr(model, name) if name in vars(model) or hasattr(type(model), name) else None


def _power_of_two(value: float) -> float:
    """The nearest of ±1, ±2, ±4 and so on that is at least as far from 0."""
    return np.sign(value) * 2 ** np.ceil(np.log2(max(abs(value), 1)))
