"""Each preset does what its story says."""

import pytest

from abm import theory
from abm.app.presets import PRESETS
from abm.app.scenario import Scenario


def played(name, seconds=8, **changes):
    scenario = Scenario.of({"preset": name, **changes})
    model = scenario.model(
        network=scenario.network,
        rng=scenario.seed,
        rounds_per_step=max(1, int(scenario.speed) // 5),
        schedule=scenario.schedule,
        **scenario.values,
    )
    model.advance(int(seconds * scenario.speed))
    return model


def test_each_story_has_two_sentences():
    assert {preset.story.count(". ") for preset in PRESETS.values()} == {1}


@pytest.mark.parametrize(
    ("name", "regime", "least_voice", "most_voice"),
    [
        ("cohesive_minority", "es", 0.85, 1),
        ("spiral_of_silence", "es", 0.95, 1),
        ("echo_chambers", "ee", 0.48, 0.52),
        ("everyone_silent", "ss", 0, 1),
    ],
)
def test_who_speaks(name, regime, least_voice, most_voice):
    now = played(name).measures()
    assert now["regime"] == regime
    assert least_voice < now["voice_share1"] < most_voice


def test_the_suggested_sliders_tip_the_run():
    chambers, silent = played("echo_chambers"), played("everyone_silent")
    chambers.set(q12=0.6)
    silent.set(cost=-0.1)
    assert chambers.run(1000).iloc[-1]["regime"] == silent.run(2000).iloc[-1]["regime"] == "es"


def test_the_hysteresis_loop_turns_just_past_the_folds():
    model = played("hysteresis", seconds=21)
    speaking = model.history.query("q1 > 0")["scheduled_q11"] / model.q12
    low, high = theory.bifurcations("gamma", (0.1, 6), **theory.setting_of(model)).events["at"]
    assert high < speaking.iloc[0] < high + 0.6
    assert low - 0.6 < speaking.iloc[-1] < low


@pytest.mark.parametrize(
    ("name", "changes", "clusters"),
    [
        ("consensus", {}, 1),
        ("fragmentation", {}, 5),
        ("extremists", {}, 2),
        ("extremists", {"extremists": 0}, 1),
        ("bounded_confidence", {}, 3),
        ("feed", {}, 2),
        ("feed", {"feed": 1}, 1),
    ],
)
def test_how_many_camps_form(name, changes, clusters):
    assert played(name, **changes).measures()["clusters"] == clusters


def test_unfollowing_splits_the_network_and_saves_the_minoritys_voice():
    now = played("unfollowing").measures()
    assert (now["regime"], now["tie_gap"] < 0.01) == ("ee", True)
    assert played("unfollowing", unfollow=0).regime == "se"


def test_voters_form_patches_which_whim_breaks_up():
    def unlike_neighbours(model):
        votes = model.state["vote"].reshape(50, 50)
        return (votes[1:] != votes[:-1]).mean()

    assert unlike_neighbours(played("voter")) < 0.25
    assert unlike_neighbours(played("voter", whim=0.3)) > 0.4


def test_silence_hides_one_side():
    now = played("hidden_opinions").measures()
    assert 0.35 < now["share_high"] < 0.65
    assert abs(now["voice_share_high"] - 0.5) > 0.45
    assert now["voiced_sd"] < 0.6 * now["opinion_sd"]


@pytest.mark.slow
def test_the_classics_show_their_known_results():
    assert played("hegselmann_krause").measures()["clusters"] == 3
    assert played("hegselmann_krause", epsilon=0.3).measures()["clusters"] == 1
    assert played("friedkin_johnsen").measures()["opinion_sd"] > 0.1
    assert played("friedkin_johnsen", stubbornness=0).measures()["opinion_sd"] < 0.01
    coda, feedback = (played(name, seconds=30).measures() for name in ("coda", "social_feedback"))
    assert (0.2 < coda["share"] < 0.8, coda["extremeness"] > 100) == (True, True)
    assert (0.2 < feedback["share"] < 0.8, feedback["conviction"] > 1) == (True, True)
