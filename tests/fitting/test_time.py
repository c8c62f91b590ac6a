"""The pace, dates and held-out waves, on a model whose level gains `drift` in each round."""

from typing import Annotated

import numpy as np
import pandas as pd
import pytest

import abm
from abm.fitting.surveys.timeline import at_pace


def test_a_fitted_pace_is_found_between_whole_rounds(fit_sum):
    result = fit_sum(3.3, 0.2, {"pace": (0.1, 0.6)}, fixed={"drift": 1}, at=10)
    assert result.summary.loc["pace", "mean"] == pytest.approx(0.33, abs=0.005)
    assert result.summary.loc["pace", "sd"] == pytest.approx(0.02, rel=0.15)
    assert result.at_other_paces is None and "pace is" not in str(result)


@pytest.mark.slow
def test_a_fixed_pace_is_a_condition_of_the_answer(fit_sum):
    result = fit_sum(10, 0.5, {"drift": (0, 3)}, at=10)
    assert result.at_other_paces.loc["drift"].tolist() == pytest.approx([2, 1, 0.5], rel=0.04)
    report = " ".join(str(result).split())
    assert "identified at this pace" in report and "So the pace decides drift" in report


@pytest.mark.slow
def test_a_forecast_and_its_schedule_keep_the_datas_dates_at_any_pace(fit_sum):
    dates = ["2020-01-01", "2020-04-10"]  # 100 days
    result = fit_sum([0, 40], 2, {"pace": (0.1, 1)}, fixed={"drift": 1}, at=dates)
    table = result.forecast(["2020-07-19", 300], [{"at": "2020-07-19", "drift": -1}])
    assert table["date"].tolist() == [pd.Timestamp("2020-07-19"), pd.Timestamp("2020-10-27")]
    assert table["mean"].tolist() == pytest.approx([80, 40], abs=1.5)
    (ax,) = result.plot(table).axes
    assert [text.get_text() for text in ax.texts] == ["Change of drift"]


def test_changes_that_a_slow_pace_brings_together_keep_the_later():
    schedule = [{"at": 12, "a": 2}, {"at": 10, "a": 1, "b": 1}, {"at": 20, "until": 60, "b": 0}]
    expected = [{"at": 1, "a": 2}, {"at": 1, "b": 1}, {"at": 2, "until": 6, "b": 0}]
    assert at_pace(schedule, 0.1) == expected


@pytest.mark.slow
@pytest.mark.parametrize(
    ("later", "verdict"), [([3, 4], 'model beats "no change"'), ([2, 2], "does not beat")]
)
def test_held_out_waves_do_not_shape_the_fit_and_are_scored(fit_sum, later, verdict):
    result = fit_sum([1, 2, *later], 0.1, {"drift": (0, 3)}, at=[1, 2, 3, 4], hold_out=2)
    assert result.draws.equals(fit_sum([1, 2], 0.1, {"drift": (0, 3)}, at=[1, 2]).draws)
    table = result.held_out
    assert table["round"].tolist() == [3, 4] and result.predictions["round"].tolist() == [1, 2]
    assert table["error"].tolist() == pytest.approx(np.subtract([3, 4], later), abs=0.05)
    assert table["no_change_error"].tolist() == pytest.approx(np.subtract(2, later))
    assert verdict in " ".join(str(result).split())


@pytest.mark.slow
def test_a_models_own_pace_stays_its_own():
    class Paced(abm.VoterModel):
        pace: Annotated[float, abm.Param("Her own.", 0, 1)] = 0.5

        def measure(self, states):
            return {"speed": self.pace}

    data = {"round": [2], "speed": [0.3], "speed_se": [0.02]}
    options = {"fixed": {"n": 2}, "effective_draws": 100, "jobs": 1}
    assert abm.fit(Paced, data, {"pace": (0, 1)}, **options).summary["mean"].item() == (
        pytest.approx(0.3, abs=0.01)
    )
