"""What compiles, what runs in Python and says so, and that compiled code never goes stale."""

import copy
import math
import os
import pickle
import random
import subprocess
import sys
import traceback
import warnings

import cloudpickle
import numba
import numpy as np
import pytest

import abm
from abm import InputError, NotCompiledWarning, QLearner, SilenceModel

WEIGHTS = {"own": 0.5}


def both_ways(model_class, rounds=20, **settings):
    compiled, python = (model_class(rng=1, compiled=way, **settings) for way in (True, False))
    assert (compiled.compiled, python.compiled) == (True, False)
    assert compiled.run(rounds).equals(python.run(rounds))
    assert compiled.agent_frame().equals(python.agent_frame())
    return compiled


class ThinSkinned(QLearner):
    def reward(self, other, answered):
        return super().reward(other, answered) - (answered and other.group != self.group)


def test_the_example_of_the_design_settles_where_it_should():
    # Everyone speaks and meets only the other group, so the reward is -1 - 1 - cost.
    settings = {"q11": 0, "q22": 0, "committed": 1, "alpha": 0.5, "cost": 0.25}
    model = both_ways(SilenceModel, 100, agent_class=ThinSkinned, **settings)
    assert model.state["q"] == pytest.approx(-2.25)


class Aloof(abm.BayesianAgent):
    def interact(self, other):
        if self.random.random() < 0.5:
            super().interact(other)


class AloofModel(abm.MistrustModel):
    agent_class = Aloof

    def step(self):
        self.trust = 0.5 + self.random.gauss(0, 0.01)  # which keeps a second value for next time
        super().step()


def test_mesas_own_generator_compiles_and_is_shared_with_python_code():
    model = both_ways(AloofModel, n=50)
    copied = copy.deepcopy(model)
    assert copied.run(5).equals(model.run(5))


class Doubter(QLearner):
    def speaks(self, noise):
        return self.random.uniform(0, 1) < 0.7 and super().speaks(noise)


def test_measures_that_draw_from_mesas_generator_leave_the_run_alone():
    measured = both_ways(SilenceModel, 6, agent_class=Doubter)
    unmeasured = SilenceModel(agent_class=Doubter, rounds_per_step=6, rng=1)
    unmeasured.advance(6)
    assert (measured.state == unmeasured.state).all()


def test_editing_a_built_in_agent_changes_the_run(monkeypatch):
    model = SilenceModel(alpha=1, beta=0, rng=1)
    model.advance(30)
    monkeypatch.setattr(QLearner, "reward", lambda self, other, answered: 7)
    model.advance(60)
    assert model.compiled
    assert set(model.state["q"]) == {7}


class Prints(QLearner):
    def learn(self, reward):
        print(end="")
        super().learn(reward)


class Remembers(QLearner):
    def learn(self, reward):
        self.seen = {reward}
        super().learn(reward)


class ReadsADict(QLearner):
    def learn(self, reward):
        super().learn(reward + 0 * WEIGHTS["own"])


@pytest.mark.parametrize(
    ("agent_class", "cause"),
    [
        (Prints, "print cannot be compiled"),
        (Remembers, "`{reward}` cannot be compiled"),
        (ReadsADict, "WEIGHTS is a dict"),
    ],
)
def test_what_cannot_be_translated_runs_in_python_and_says_so_once(agent_class, cause):
    line = agent_class.learn.__code__.co_firstlineno + 1
    with pytest.warns(NotCompiledWarning, match=f"test_translation.py, line {line}: .*{cause}"):
        history = SilenceModel(agent_class=agent_class, rng=1).run(5)
    assert history.equals(SilenceModel(rng=1).run(5))
    with warnings.catch_warnings(action="error"):
        again = SilenceModel(agent_class=agent_class)
        again.run(1)
    assert not again.compiled
    with pytest.raises(InputError, match=cause):
        SilenceModel(agent_class=agent_class, compiled=True)


def test_code_without_source_or_with_edited_source_runs_as_it_was_imported(load):
    source = "import abm\nclass Fixed(abm.QLearner):\n    def learn(self, reward): self.q = 3\n"
    edited, typed = load(source), {}
    with open(edited.__file__, "w") as file:  # noqa: PTH123
        file.write(source.replace("3", "4.5"))
    exec(source, typed)
    for agent_class, cause in ((edited.Fixed, "does not match"), (typed["Fixed"], "no source")):
        model = SilenceModel(agent_class=agent_class, beta=0, rng=1)
        with pytest.warns(NotCompiledWarning, match=cause):
            model.advance(40)
        assert set(model.state["q"]) == {3}


def test_a_changed_constant_or_helper_takes_effect_in_the_same_process(load):
    mine = load("""
        import abm, numba
        LEVEL, STEP = 0.5, 1

        @numba.njit
        def helper(x):
            return x + STEP

        def rule(me, other, p, noise):
            me.opinion = helper(LEVEL)

        class Mine(abm.OpinionModel):
            rule = abm.Rule(rule)
    """)
    running = mine.Mine(n=10, rng=1, compiled=True)
    for name, value, expected in (
        ("LEVEL", 0.5, 1.5),
        ("LEVEL", 0.25, 1.25),
        ("STEP", 2, 2.25),
        ("helper", numba.njit(lambda x: -x), -0.25),
    ):
        setattr(mine, name, value)
        for model in (running, mine.Mine(n=10, rng=1, compiled=True)):
            model.advance(30)
            assert set(model.state["opinion"]) == {expected}


def test_an_attribute_that_a_models_step_changes_reaches_the_agents():
    class Follower(abm.OpinionAgent):
        def interact(self, other):
            self.opinion = self.model.news + self.model.round / 1000

    class Media(abm.OpinionModel):
        agent_class, news = Follower, 0.0

        def step(self):
            self.news += 1
            super().step()

    model = both_ways(Media, n=10)
    assert model.state["opinion"].max() == 20.019


def test_an_attribute_of_one_agent_is_not_passed_over():
    class Stubborn(QLearner):
        level = 0.5

        def learn(self, reward):
            self.q = self.level

    model = SilenceModel(agent_class=Stubborn, beta=0, rng=1)
    model.advance(40)
    assert model.compiled
    model.agents[3].level = 0.75
    model.advance(40)
    assert model.compiled
    assert model.state["q"][2:5].tolist() == [0.5, 0.75, 0.5]


@pytest.mark.parametrize("base", ["DeffuantAgent", "BayesianAgent"])  # one by one, and in batches
@pytest.mark.parametrize(
    ("statement", "error"),
    [
        ("self.opinion += 1 / (self.index - 7)", ZeroDivisionError),
        ("self.opinion += 0 * math.sqrt(self.index - 7)", ValueError),
        ("self.opinion = 100 * self.index", InputError),
    ],
)
def test_compiled_code_raises_what_python_raises_at_the_same_line(load, base, statement, error):
    mine = load(f"""
        import abm, math
        class Faulty(abm.{base}):
            def interact(self, other):
                super().interact(other)
                {statement}
    """)
    model_class = abm.DeffuantModel if base == "DeffuantAgent" else abm.MistrustModel
    for way in (True, False):
        with pytest.raises(error) as caught:
            model_class(n=20, agent_class=mine.Faulty, compiled=way, rng=1).run(10)
        frames = traceback.extract_tb(caught.tb)
        assert [frame.lineno for frame in frames if frame.filename == mine.__file__] == [6]


def test_the_noise_of_a_turn_is_used_once():
    class Reciprocal(QLearner):
        def interact(self, other):
            super().interact(other)
            QLearner.interact(other, self)

    # With Q fixed at 0 each speaks half the time, and each speech adds a tiny alpha to -Q.
    model = both_ways(SilenceModel, agent_class=Reciprocal, alpha=1e-12, cost=1000)
    assert -model.state["q"].sum() / 1e-9 == pytest.approx(4000, abs=4 * math.sqrt(2000))


def test_global_generators_in_a_rule_replay_and_are_left_as_they_were():
    def jitter(me, other, p, noise):
        me.opinion = np.random.random() + random.random()  # noqa: NPY002

    class Jittery(abm.OpinionModel):
        rule = abm.Rule(jitter)

        def setup(self):
            self.state["opinion"] = np.random.random(self.network.n)  # noqa: NPY002

    before = random.getstate()
    with pytest.warns(NotCompiledWarning, match="draws from a global generator; use self.rng"):
        first = Jittery(n=50, rng=1).run(6)
    coarse = Jittery(n=50, rng=1, rounds_per_step=3)
    coarse.advance(3)
    assert copy_by_pickle(coarse).run(3).iloc[-1].equals(first.iloc[-1].rename(2))
    assert not Jittery(n=50, rng=2).run(6).equals(first)
    assert random.getstate() == before


def copy_by_pickle(model):
    return pickle.loads(cloudpickle.dumps(model))


def test_numbas_own_generator_is_refused():
    draw = numba.njit(lambda: np.random.random())  # noqa: NPY002

    def jitter(me, other, p, noise):
        me.opinion = draw()

    class Jittery(abm.OpinionModel):
        rule = abm.Rule(jitter)

    with pytest.raises(InputError, match="could not be replayed"):
        Jittery(n=50).run(1)


@pytest.mark.slow
def test_another_process_needs_neither_the_source_nor_to_compile_again(load, tmp_path):
    mine = load("""
        import abm
        def half(x): return x / 2.25
        class Mild(abm.QLearner):
            def learn(self, reward): super().learn(half(reward))
    """)
    expected = SilenceModel(agent_class=mine.Mild, rng=1).run(5)["q1"].iloc[-1]
    pickled = cloudpickle.dumps(mine.Mild)
    os.remove(mine.__file__)  # noqa: PTH107
    code = (
        "import abm, pickle, sys; mild = pickle.load(sys.stdin.buffer);"
        "print(abm.SilenceModel(agent_class=mild, rng=1, compiled=True).run(5).q1.iloc[-1])"
    )
    environment = os.environ | {"NUMBA_DEBUG_CACHE": "1"}
    output = subprocess.check_output([sys.executable, "-c", code], input=pickled, env=environment)
    assert float(output.split()[-1]) == expected
    assert b"data loaded" in output
    assert b"data saved" not in output


def test_common_idioms_compile(load):
    mine = load("""
        import abm, math, numba, numpy as np

        @numba.njit
        def fermi(x):
            return 1 / (1 + math.exp(x))  # which overflows to 0 in numba

        class Idiomatic(abm.DeffuantAgent):
            seen = abm.State()

            def step(self):
                friend = self.choose_partner()
                if not self.neighbours or not (friend and friend.opinion >= 0):
                    return
                assert friend in self.neighbours, "not a {friend}"
                close = sum(1 for other in self.neighbours if self.distance(other) < 0.3)
                mean = sum([w * other.opinion for other, w in self.ties]) / len(self.neighbours)
                nearest = min(self.neighbours, key=self.distance)
                loudest = max((o for o in self.neighbours if o.opinion > 0.7), default=None,
                              key=lambda o: o.opinion - self.opinion)
                if all(o.opinion < 0.9 for o in self.neighbours) and loudest is not None:
                    mean = loudest.opinion
                for agent in [self, nearest]:
                    agent.opinion += 0.1 * (mean - agent.opinion) * fermi(5000 * (mean - 0.6))
                if any(o.opinion > 2 for o in self.neighbours):
                    raise ValueError("too extreme")
                self.seen += close / np.sqrt(len(self.neighbours)) + pow(mean, 2)
    """)
    model = both_ways(abm.DeffuantModel, network="erdos_renyi", k=3, agent_class=mine.Idiomatic)
    model.agents.set("opinion", 3)
    with pytest.raises(ValueError, match="too extreme"):
        model.run(1)


def test_a_changed_constant_reaches_a_jitted_helper_in_python_too(load):
    mine = load("""
        import abm, numba
        LEVEL = 0.5

        @numba.njit
        def inner(): return LEVEL

        @numba.njit
        def helper(): return inner()

        class Level(abm.DeffuantAgent):
            def interact(self, other): self.opinion = helper()
    """)
    for mine.LEVEL in (0.5, 0.25):
        model = both_ways(abm.DeffuantModel, n=10, agent_class=mine.Level)
        assert set(model.state["opinion"]) == {mine.LEVEL}


@pytest.mark.parametrize("rounds_per_step", [1, 3])
def test_within_a_round_mesas_count_of_steps_is_that_of_rounds(rounds_per_step):
    class Late(abm.DeffuantAgent):
        def interact(self, other):
            self.opinion = self.model.steps

    model = both_ways(abm.DeffuantModel, 6, agent_class=Late, rounds_per_step=rounds_per_step)
    assert (model.state["opinion"].max(), model.steps) == (6, 6 // rounds_per_step)


CAUSES = """
    import random, abm, numpy as np
    class Drafty(abm.DeffuantAgent):
        def interact(self, other):
            friend = {chooser}.choice(self.neighbours)
            if {test}:
                self.opinion = {draw}
            self.opinion = (self.opinion + friend.opinion) / 2
"""


def test_the_warning_lists_every_cause_and_its_advice_works(load):
    first = CAUSES.format(chooser="random", test="{1} and True", draw="np.random.rand()")
    with pytest.warns(NotCompiledWarning) as caught:
        abm.DeffuantModel(n=9, agent_class=load(first).Drafty).run(1)
    causes = str(caught[0].message).splitlines()[1:-1]
    assert [cause.split(", ")[1].split(":")[0] for cause in causes] == [
        "line 5",
        "line 6",
        "line 7",
    ]
    chooser, draw = (causes[k].rpartition("use ")[2] for k in (0, 2))
    mended = CAUSES.format(chooser=chooser.removesuffix(".choice"), test="True", draw=f"{draw}()")
    assert abm.DeffuantModel(n=9, agent_class=load(mended).Drafty).compiled


@pytest.mark.parametrize("compiled", [True, False])
def test_numpy_on_one_branch_leaves_the_check_for_zero_on_the_other(compiled):
    class Dividing(abm.DeffuantAgent):
        def interact(self, other):
            size = np.sqrt(self.opinion) if self.index > 99 else 0.0
            self.opinion = min(1 / (2 * size), 1)

    with pytest.raises(ZeroDivisionError):
        abm.DeffuantModel(n=9, agent_class=Dividing, compiled=compiled).run(1)
