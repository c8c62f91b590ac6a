"""A model's Mesa DataCollector, which holds its measures and the user's reporters."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import mesa
import numpy as np
import pandas as pd

from abm.engine.running.measuring import Measurer
from abm.engine.running.reporters import AgentReporter, as_reporters, check_collector
from abm.engine.running.rows import Columns, Rows
from abm.errors import InputError
from abm.support.state_copies import StateCopies

if TYPE_CHECKING:
    from abm.engine.model import PairModel

_MESAS_ROW_TIMES = "_collection_steps"
"""In newer versions of Mesa, `batch_run` finds a collector's rows by this list of their times."""


class History(mesa.DataCollector):
    """Takes a row at the end of a round, and shows the rows that end a step.

    Code that runs within a round sees a row for every round, whatever `rounds_per_step` is. Where
    `Shortcuts` allows it, a row is kept as a copy of the state until it is read.
    """

    _NO_REPORTERS = mesa.DataCollector()

    def __init__(
        self,
        model: "PairModel",
        measurer: Measurer,
        copies: StateCopies,
        settings: Mapping[str, object],
    ) -> None:
        super().__init__()
        self._model, self._measurer, self._copies = model, measurer, copies
        self._settings, self._measure = settings, model.measure
        self.scheduled: Sequence[str] = ()
        """The parameters that get a column, since the schedule changes them."""
        self.reporters: list[object] = []
        """All the user's reporters, of whichever kind."""
        self.is_in_round = False
        self._given: dict[str, Any] = {}
        self._of_model = self._NO_REPORTERS
        self._shown = Rows()
        self._every_round: Rows | None = None
        """All rows, if some are not shown and something may read them."""
        self._last: Columns = {"round": [-1]}
        self._last_shown = -1
        self.has_begun = False

    def __getstate__(self) -> dict[str, object]:
        self.flush()  # as the engine does, for a collector that is copied by itself
        return self.__dict__

    def use_reporters(self, name: str, given: object) -> None:
        """Follow a value of `model_reporters`, `agent_reporters` or `datacollector`."""
        if given is self or (given is None and name not in self._given):
            return
        check = check_collector if name == "datacollector" else partial(as_reporters, name)
        self._given[name] = check(given)
        collector = self._given.get("datacollector") or mesa.DataCollector()
        of_model = self._given.get("model_reporters", {}) | collector.model_reporters
        of_agents = self._given.get("agent_reporters", {}) | collector.agent_reporters
        self._of_model = mesa.DataCollector(of_model)
        self.agent_reporters = {name: AgentReporter(each) for name, each in of_agents.items()}
        self.agenttype_reporters, self.tables = collector.agenttype_reporters, collector.tables
        of_types = [r for some in self.agenttype_reporters.values() for r in some.values()]
        self.reporters = [*of_model.values(), *of_agents.values(), *of_types]
        if self.has_begun and self._model.round == 0:
            self.clear()
            self._last, self._every_round = {"round": [-1]}, None
            self.begin()

    def begin(self) -> None:
        """Record round 0."""
        self.has_begun = True
        self.take_row(keep=False)
        self.show_row()

    # Mesa's side.

    @property
    def model_vars(self) -> dict[str, list[object]]:
        return self._rows().lists()

    @model_vars.setter
    def model_vars(self, columns: object) -> None:
        """Mesa's `__init__` sets it."""

    def get_model_vars_dataframe(self) -> pd.DataFrame:
        return self._rows().frame()

    def collect(self, model: mesa.Model) -> None:
        """Add a row. Within a step that is the step's own row, which is then taken only once."""
        if self.is_in_round:
            self.take_row(keep=True)
        elif self.has_begun:
            self._last = {"round": [-1]}
            self.take_row(keep=False)
            self.show_row()
        elif not self._model._engine.changes.is_in_setup:  # or else round 0 is still to come
            self._model._engine.begin()

    def _rows(self) -> Rows:
        if not self.has_begun:
            self._model._engine.begin()
        self.flush()
        if not self.is_in_round:
            return self._shown
        self.take_row(keep=True)
        return self._every_round or self._shown

    # One row at a time.

    @property
    def width(self) -> int:
        return len(self._last)

    @property
    def has_present_row(self) -> bool:
        return self._last["round"][0] == self._model.round

    @property
    def shows_present_row(self) -> bool:
        return self._last_shown == self._model.round

    def take_row(self, *, keep: bool) -> None:
        """Measure the present round, unless that has been done.

        With `keep`, code within later rounds can read the row even if it is never shown.
        """
        if self.has_present_row:
            return
        self.flush()
        model, before = self._model, self._last
        if keep and self._every_round is None:
            self._every_round = self._shown.copy()
        self._last = {"round": [model.round]}  # already now, since a measure may read the history
        try:
            row = self._row_with(self._measurer.now(), [model.round])
            self._last = row | self._reported(taken=row)
        except BaseException:
            self._last = before
            raise
        if self._every_round is not None:
            self._every_round.append(self._last)

    def show_row(self) -> None:
        """Add the row that was taken last to the history, with the agents' records."""
        self._shown.append(self._last)
        self._last_shown = self._model.round
        was_in_round, self.is_in_round = self.is_in_round, False
        try:
            super().collect(self._model)  # Mesa also notes the time of each row
        finally:
            self.is_in_round = was_in_round

    def ask_agents(self) -> None:
        """Call the agent reporters for a row that is not shown, in case that has an effect."""
        kinds = {mesa.Agent: self.agent_reporters, **self.agenttype_reporters}
        for kind, reporters in kinds.items():
            for agent in self._model.agents if reporters else ():
                for reporter in reporters.values() if isinstance(agent, kind) else ():
                    reporter(agent)

    def measures(self, *, afresh: bool = False) -> dict[str, Any]:
        """Return the measures of the present round, and what the model's reporters give as numbers.

        They come from the round's row if that has been taken, unless they are wanted `afresh`.
        """
        row = self._last
        if afresh or not self.has_present_row:
            row = self._measurer.now()
            row = row | self._reported(taken=row)
        measures = {n: c.item() for n, c in row.items() if isinstance(c, np.ndarray)}
        measures.pop("round", None)
        return measures | self.reported(row)

    def reported(self, row: Columns | None = None) -> dict[str, object]:
        """Return the numbers and texts that the model's reporters gave for a row, or the last."""
        names, row = self._of_model.model_reporters, row or self._last
        values = {name: row[name][0] for name in names if name in row}
        return {
            name: np.nan if value is None else np.asarray(value).item()
            for name, value in values.items()
            if value is None or np.isscalar(value)
        }

    def _row_with(self, measures: Columns, rounds: list[int]) -> dict[str, Any]:
        scheduled = {f"scheduled_{n}": [self._settings[n]] * len(rounds) for n in self.scheduled}
        return {"round": np.array(rounds), **measures, **scheduled}

    def _reported(self, taken: Columns) -> dict[str, list[object]]:
        if not self._of_model.model_reporters:
            return {}
        for name in self._of_model.model_reporters.keys() & taken.keys():
            raise InputError(f'the history already has a column "{name}"; rename the reporter')
        self._of_model.collect(self._model)
        vars(self._of_model).get(_MESAS_ROW_TIMES, []).clear()
        return {name: [values.pop()] for name, values in self._of_model.model_vars.items()}

    # Many rows at a time.

    @property
    def takes_many_rows(self) -> bool:
        return bool(self._copies.capacity) and self._measurer.takes_many_rows

    def follow_measure(self) -> None:
        """Use the model's present `measure` for the copies that are made from now on."""
        self._measure = self._model.measure

    def copy_row(self, round_: int) -> None:
        """Show a row for the present state, but measure it later."""
        copies = self._copies
        copies.add(round_)
        if len(copies.rounds) == copies.capacity:
            self.flush()

    def note_times(self, times: Sequence[float]) -> None:
        """Tell Mesa at which of its times the rows from copies were collected."""
        vars(self).get(_MESAS_ROW_TIMES, []).extend(times)

    def flush(self) -> None:
        """Measure the waiting copies. It must be called before anything that they read changes."""
        if self._copies.rounds:
            rounds, states = self._copies.take()
            rows = self._row_with(self._measurer.earlier(self._measure, states, rounds), rounds)
            for table in filter(None, (self._shown, self._every_round)):
                table.append(rows)

    def clear(self, *, keep: bool = False) -> None:
        """Stop showing the rows so far. With `keep`, code within later rounds still sees them."""
        self.flush()
        if keep and self._every_round is None:
            self._every_round = self._shown
        self._shown = Rows()
        vars(self).get(_MESAS_ROW_TIMES, []).clear()
