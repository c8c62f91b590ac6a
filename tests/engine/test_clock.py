"""The model keeps the time and ends the run, whatever its own `step` does."""

import mesa
import numpy as np
import pytest

import abm
from abm import InputError, MistrustModel, SilenceModel
from abm.cli import main

AGREEING = {"n": 200, "uncertainty": 0.3, "rng": 1}


@pytest.mark.parametrize("step", [1, 7, 1000])
@pytest.mark.parametrize(
    "until",
    [{"opinion_sd": {"below": 0.01}}, "opinion_sd<0.01", lambda m: m.state["opinion"].std() < 0.01],
)
def test_until_stops_at_the_first_round_that_meets_it(until, step):
    whole = MistrustModel(**AGREEING).run(200)
    first = whole["round"][whole["opinion_sd"] < 0.01].iloc[0]
    model = MistrustModel(**AGREEING, until=until, rounds_per_step=step)
    assert model.run(200).iloc[-1].tolist() == whole.iloc[first].tolist()
    assert model.reached
    assert not model.running
    assert model.run(5)["round"].iloc[-1] == first
    model.until = None
    assert model.run(5).iloc[-1].tolist() == whole.iloc[first + 5].tolist()


def test_until_with_a_regime_several_conditions_or_no_end():
    assert SilenceModel(until={"regime": ["es", "se"]}, rng=1).run()["regime"].iloc[-1] != "ss"
    last = SilenceModel(until="regime=se,q2>0.3,q2<0.9", rng=1).run(2000).iloc[-1]
    assert (last["regime"], last["q2"]) == ("se", pytest.approx(0.302, abs=0.002))
    never = SilenceModel(until={"q1": {"above": 5}}, rng=1)
    assert (never.run(10)["round"].iloc[-1], never.reached) == (10, False)


def test_until_in_batch_run_and_the_command(capsys):
    parameters = {"n": 200, "uncertainty": 0.3, "until": "opinion_sd<0.01", "rounds": 500}
    (row,) = mesa.batch_run(MistrustModel, parameters, display_progress=False)
    assert row["opinion_sd"] < 0.01 < row["round"] < 100
    stopped = MistrustModel(**AGREEING, until="opinion_sd<0.01").run()["round"].iloc[-1]
    words = ["run", "mistrust", "n=200", "uncertainty=0.3", "--seed", "1"]
    for until in (["--until", "opinion_sd<0.01"], ['until={"opinion_sd": {"below": 0.01}}']):
        assert main([*words, *until]) == 0
        assert f" {stopped} rounds" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("until", "message"),
    [
        ({"regim": "es"}, 'did you mean "regime"'),
        ({"regime": "ES"}, 'a regime has "e" or "s" for each of 2 groups'),
        ({"regime": {"below": 1}}, "regime is like"),
        ({"q1": "high"}, "q1 is like"),
        ({"q1": {"under": 1}}, '"below" or "above"'),
        (500, "until must be"),
        ("soon", "must be like regime=es"),
    ],
)
def test_a_condition_that_cannot_hold_is_refused(until, message):
    with pytest.raises(InputError, match=message):
        SilenceModel(until=until)


@pytest.mark.parametrize("collects", [False, True])
@pytest.mark.filterwarnings("ignore:Shrinking.step does not call super")
def test_a_step_that_does_not_call_super_still_moves_the_clock(collects):
    class Shrinking(abm.DeffuantModel):
        def step(self):
            self.state["opinion"] *= self.mu
            if collects:
                self.datacollector.collect(self)

    settings = {"n": 5, "opinion": 1, "schedule": {"at": 2, "mu": 0.25}}
    history = Shrinking(**settings).run(3)
    assert history["round"].tolist() == [0, 1, 2, 3]
    assert history["opinion_mean"].tolist() == [1, 0.5, 0.25, 0.0625]
    assert Shrinking(**settings, until="opinion_mean<0.3").run(9)["round"].iloc[-1] == 2
    fixed = {"n": 5, "opinion": 1}
    (row,) = mesa.batch_run(Shrinking, fixed | {"rounds": 3}, display_progress=False)
    runs = abm.sweep(Shrinking, fixed=fixed, rounds=3, jobs=1, progress=False)
    assert (row["round"], row["opinion_mean"]) == (3, 0.125)
    assert runs[["round", "opinion_mean"]].to_numpy().tolist() == [[3, 0.125]]


def test_a_step_may_pause_the_meetings_or_stop_in_place_of_stepping():
    class Weekdays(SilenceModel):
        def step(self):
            if self.round == 14:
                self.running = False
            elif self.round % 7 < 5:
                super().step()

    model = Weekdays(rng=1)
    assert model.run(100)["round"].tolist() == list(range(15))
    plain = SilenceModel(rng=1)
    plain.advance(10)
    assert np.array_equal(model.state, plain.state)
