"""Designs that spread points through ranges, and the Sobol indices that one of them gives."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from abm.errors import InputError
from abm.experiments.adapters.keywords import for_range
from abm.experiments.design.grid_axes import MAX_VALUES, bounds, tidy
from abm.experiments.extras import import_extra
from abm.parameters import Parameter, check_names

_METHOD = Parameter(name="the sample's method", kind=str, choices=("lhs", "sobol", "sensitivity"))
_POINTS = Parameter(name="the sample's points", kind=int, low=1, high=MAX_VALUES)
_EXAMPLE = '{"method": "lhs", "points": 100, "ranges": {"cost": [0, 0.5]}}'


class Sample:
    """A Latin hypercube ("lhs"), a Sobol sequence ("sobol"), or Saltelli's ("sensitivity")."""

    def __init__(self, given: Any, parameters: Mapping[str, Parameter], seed: int) -> None:
        if isinstance(given, Mapping):
            check_names(given, ("method", "points", "ranges"), "the sample")
        if not (
            isinstance(given, Mapping)
            and len(given) == 3
            and isinstance(given["ranges"], Mapping)
            and given["ranges"]
        ):
            raise InputError(f"a sample needs a method, points and ranges, such as {_EXAMPLE}")
        self.method, self.points = _METHOD.check(given["method"]), _POINTS.check(given["points"])
        if self.method != "lhs" and self.points.bit_count() != 1:
            above = 1 << self.points.bit_length()
            raise InputError(
                f"a Sobol sequence is even only at a power of 2; "
                f"take {above // 2} or {above} points, not {self.points}"
            )
        check_names(given["ranges"], parameters, "the sample")
        self.names = list(given["ranges"])
        parameters = {n: for_range(parameters[n], ends) for n, ends in given["ranges"].items()}
        self._whole = {name for name in self.names if parameters[name].kind is int}
        self.ranges = {
            name: check_range(parameters[name], given["ranges"][name]) for name in self.names
        }
        self.seed = seed
        self._values = self._draw()
        for column, name in zip(self._values.T, self.names, strict=True):
            column[:] = from_unit(column, name in self._whole, **self.ranges[name])

    def __len__(self) -> int:
        return len(self._values)

    def __iter__(self) -> Iterator[dict[str, Any]]:
        for row in self._values:
            values = zip(self.names, map(tidy, row.tolist()), strict=True)
            yield {name: int(value) if name in self._whole else value for name, value in values}

    def indices(self, means: pd.DataFrame) -> pd.DataFrame:
        """First-order and total Sobol indices of each column, which has a row for each point."""
        analyze = import_extra("SALib.analyze.sobol", "sensitivity").analyze
        rows = []
        for measure, values in means.items():
            if not (np.isfinite(values).all() and values.nunique() > 1):
                continue  # it has no variance to share out
            with warnings.catch_warnings(action="ignore"):  # SALib's, about its own use of pandas
                found = analyze(
                    self._problem,
                    values.to_numpy(float),
                    calc_second_order=False,
                    seed=self.seed % 2**31 + 1,  # it takes 0 for no seed
                )
            for k, name in enumerate(self.names):
                rows.append([measure, name, *(found[index][k] for index in _INDICES)])
        return pd.DataFrame(rows, columns=["measure", "parameter", *_INDICES])

    @property
    def _problem(self) -> dict[str, Any]:
        size = len(self.names)
        return {"num_vars": size, "names": self.names, "bounds": [[0, 1]] * size}

    def _draw(self) -> np.ndarray:
        """Points in the unit cube."""
        from scipy.stats import qmc  # slow to import

        if self.method == "sensitivity":
            saltelli = import_extra("SALib.sample.sobol", "sensitivity").sample
            return saltelli(self._problem, self.points, calc_second_order=False, seed=self.seed)
        engine = qmc.LatinHypercube if self.method == "lhs" else qmc.Sobol
        return engine(len(self.names), seed=self.seed).random(self.points)


_INDICES = ("S1", "S1_conf", "ST", "ST_conf")


def check_range(parameter: Parameter, given: Any) -> dict[str, Any]:
    """Check the range from which a parameter is sampled, and return `start`, `stop` and `log`."""
    name = parameter.name
    if parameter.kind not in (int, float):
        raise InputError(f"{name} is not a number, so it cannot be sampled; put it in the grid")
    if isinstance(given, Sequence) and not isinstance(given, str) and len(given) == 2:
        given = {"start": given[0], "stop": given[1]}
    if not isinstance(given, Mapping):
        raise InputError(f"give the sampled range of {name} as [low, high], not {given!r:.60}")
    check_names(given, ("start", "stop", "log"), f"the sampled range of {name}")
    start, stop, log = bounds(name, given)
    if start >= stop:
        raise InputError(f"the sampled range of {name} must go from low to high")
    return {"start": parameter.check(start), "stop": parameter.check(stop), "log": log}


def from_unit(unit: np.ndarray, whole: bool, start: float, stop: float, log: bool) -> np.ndarray:
    """Map numbers from 0 to 1 onto a parameter's range."""
    end = stop + whole  # so that the last whole number is as likely as the others
    values = start * (end / start) ** unit if log else start + (end - start) * unit
    return np.minimum(np.floor(values) if whole else values, stop)
