"""Calls a model's `measure`, checks its result, and adds the measures of the network."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from abm.engine.agent import PairAgent
from abm.engine.meetings.options import MeetingOptions
from abm.engine.population.attribute_columns import StatesWithAttributes
from abm.engine.running.driver import Driver
from abm.engine.running.evaluation import Evaluator
from abm.errors import InputError
from abm.networks import BlockNetwork

if TYPE_CHECKING:
    from abm.engine.model import PairModel

Measure = Callable[[np.ndarray], Mapping[str, object]]
Method = TypeVar("Method", bound=Callable[..., object])


def from_state_alone(measure: Method) -> Method:
    """Mark a model's `measure` as one that works out each row of `states` from that row alone.

    The model may then give it the rows of many steps at once, which is faster with few agents. It
    does so only if it can also see that the method reads nothing else that changes in a run.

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


def only_measured(model: "PairModel", values: np.ndarray) -> np.ndarray:
    """Keep, of a value for each agent, those of the agents whom the measures count."""
    is_measured = model._is_measured(model.state[np.newaxis])
    return values if is_measured is None else values[is_measured[0]]


class Measurer:
    """Turns states of the agents into columns of the history."""

    def __init__(
        self, model: "PairModel", options: MeetingOptions, driver: Driver, evaluator: Evaluator
    ) -> None:
        self._model, self._options = model, options
        self._driver, self._evaluator = driver, evaluator
        self.expects_moves = False
        """Whether `unfollow` is given or scheduled, so that `tie_gap` belongs in every row."""
        self._gives_plain_numbers = False

    @property
    def takes_many_rows(self) -> bool:
        """Whether every `measure` of the model is marked as one that works row by row."""
        namespaces = [vars(self._model), *map(vars, type(self._model).__mro__)]
        measures = (namespace["measure"] for namespace in namespaces if "measure" in namespace)
        is_marked = all(hasattr(measure, "from_state_alone") for measure in measures)
        return is_marked and not self._gives_plain_numbers

    def now(self) -> dict[str, np.ndarray]:
        """Measure the present state. Each column has one entry."""
        model = self._model
        return self._columns(model.measure, model.state[np.newaxis], [self._driver.round])

    def earlier(
        self, measure: Measure, states: np.ndarray, rounds: list[int]
    ) -> dict[str, np.ndarray]:
        """Measure copies of earlier states, with the code that the model had then."""
        self._evaluator.keeps_old_code = True
        try:
            return self._columns(measure, states, rounds)
        finally:
            self._evaluator.keeps_old_code = False

    def _columns(
        self, measure: Measure, states: np.ndarray, rounds: list[int]
    ) -> dict[str, np.ndarray]:
        if (population := self._model._engine.population).attribute_names:
            states = StatesWithAttributes.of(states, population)
        if (is_measured := self._model._is_measured(states)) is None:
            own = self._checked(measure(states), len(states))
        else:
            rows = [self._of_some(measure, states[k], mask) for k, mask in enumerate(is_measured)]
            own = {name: np.concatenate([row[name] for row in rows]) for name in rows[0]}
        return own | self._of_network(states, rounds) | own

    def _of_some(
        self, measure: Measure, everyone: np.ndarray, is_measured: np.ndarray
    ) -> dict[str, np.ndarray]:
        """Measure one state without some of its agents."""
        self._evaluator.selection = everyone, is_measured
        try:
            return self._checked(measure(everyone[is_measured][np.newaxis]), 1)
        finally:
            self._evaluator.selection = None

    def _checked(self, measures: object, rows: int) -> dict[str, np.ndarray]:
        if not isinstance(measures, Mapping):
            raise InputError(
                f'`measure` must return a dict, such as {{"mean": 0.5}}, not {measures!r:.60}'
            )
        columns = {}
        for name, value in measures.items():
            column = np.asarray(value)
            if column.ndim == 0 and rows == 1:
                column, self._gives_plain_numbers = column[np.newaxis], True
            if column.shape != (rows,):
                raise InputError(
                    f'the measure "{name}" must be one number, or have one for each row of states '
                    f"(reduce along axis=1), but its shape is {column.shape}"
                )
            columns[name] = column
        return columns

    def _of_network(self, states: np.ndarray, rounds: list[int]) -> dict[str, np.ndarray]:
        """Compute `time` if contacts are replayed, or `tie_gap` if ties may move."""
        meetings = self._driver.layers[0]
        plan, network = meetings.turn_options, meetings.network
        if plan.replays:
            return {"time": meetings.times(rounds)}
        may_move = plan.ties_move or (self.expects_moves and not isinstance(network, BlockNetwork))
        if not (may_move and self._options.has_distance):
            return {}
        arcs = meetings.ties.arcs
        gaps = self._evaluator.for_each_agent(_distance_across_ties, states, ())
        return {"tie_gap": gaps.sum(axis=1) / (arcs or np.nan)}


def _distance_across_ties(agent: PairAgent) -> float:
    total = 0.0
    for other in agent.neighbours:
        total += agent.distance(other)
    return total
