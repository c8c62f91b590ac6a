import sys

import numpy as np
import pandas as pd
import pytest

import abm
from abm.experiments.design.samples import Sample
from abm.parameters import Parameter


def test_indices_of_the_ishigami_function_match_their_closed_form():
    parameters = {name: Parameter(name=name, kind=float) for name in "xyz"}
    ranges = {name: [-np.pi, np.pi] for name in "xyz"}
    sample = Sample({"method": "sensitivity", "points": 2048, "ranges": ranges}, parameters, 1)
    x, y, z = pd.DataFrame(list(sample)).to_numpy().T
    f = np.sin(x) + 7 * np.sin(y) ** 2 + 0.1 * z**4 * np.sin(x)
    found = sample.indices(pd.DataFrame({"f": f, "constant": 1.0}))
    parts = np.array([(1 + 0.1 * np.pi**4 / 5) ** 2 / 2, 49 / 8, 0.01 * np.pi**8 * 8 / 225])
    of_x, of_y, of_xz = parts / parts.sum()
    assert found["S1"].tolist() == pytest.approx([of_x, of_y, 0], abs=0.03)
    assert found["ST"].tolist() == pytest.approx([of_x + of_xz, of_y, of_xz], abs=0.03)


def test_a_sweep_finds_the_only_parameter_that_matters(sweep, tmp_path):
    ranges = {"initial_q": [-1, 1], "cost": [0, 1]}
    sample = {"method": "sensitivity", "points": 32, "ranges": ranges}
    sweep("silence", sample=sample, rounds=0, out=tmp_path, plot=True)
    found = abm.load_results(tmp_path).sensitivity.query("measure == 'q1'")
    assert found["ST"].tolist() == pytest.approx([1, 0], abs=0.15)
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")


def test_a_missing_extra_is_named(sweep, monkeypatch):
    monkeypatch.setitem(sys.modules, "SALib.sample.sobol", None)
    with pytest.raises(abm.InputError, match=r"opinion-abm\[sensitivity\]"):
        sweep("silence", sample={"method": "sensitivity", "points": 2, "ranges": {"cost": [0, 1]}})


def test_a_name_that_is_not_text_is_refused(sweep):
    with pytest.raises(abm.InputError, match='unknown parameter "1"'):
        sweep("silence", sample={"method": "lhs", "points": 4, "ranges": {1: [0, 1]}})


def test_an_unknown_method_is_refused(sweep):
    with pytest.raises(abm.InputError, match='one of lhs, sobol, sensitivity, not "latin"'):
        sweep("silence", sample={"method": "latin", "points": 4, "ranges": {"cost": [0, 1]}})
