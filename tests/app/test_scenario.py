from urllib.parse import urlencode

import pytest

import abm
from abm.app.controls import offered, slider_range
from abm.app.links import read_link, write_link
from abm.app.presets import PRESETS
from abm.app.scenario import Scenario
from abm.models import MODELS
from abm.networks import NETWORKS
from abm.parameters import Parameter
from abm.plugins import load_plugins


def from_link(query):
    return Scenario.of(read_link(query))


@pytest.mark.parametrize("name", PRESETS)
def test_a_link_holds_the_whole_scenario(name):
    scenario = Scenario.of({"preset": name, "seed": 77})
    assert from_link(f"?{write_link(scenario.settings)}&speed={scenario.speed}") == scenario


def test_a_link_may_change_a_preset_and_be_typed_loosely():
    scenario = from_link("preset=consensus&variant=FIXED&trust=+0.5+")
    assert scenario.values == {"n": 10_000, "uncertainty": 0.2, "variant": "fixed", "trust": 0.5}


@pytest.mark.parametrize(
    ("link", "message"),
    [
        ("model=silence&cots=1", 'did you mean "cost"'),
        ("model=mistrust&trust=1.2", "trust must be a number from 0 to 1"),
        ("model=mistrust&trust=nan", "trust must be"),
        ("model=mistrust&n=250001", "from 2 to 250,000"),
        ("model=os.path", "unknown model"),
        ("preset=consenus", 'did you mean "consensus"'),
        ("seed=-1", "the seed must be"),
        ("speed=0", "speed must be"),
        ("plugin=mine.py", 'unknown parameter "plugin"'),
        ("agent_class=x", 'unknown agent class "x"'),
        ('schedule=[{"at":1', "cut short"),
        ("schedule=3", "a schedule is a list"),
        ('schedule=[{"at":1,"cost":[1,2]}]', "a single value"),
        ("schedule=[" + "{}," * 300 + "{}]", "holds 300 changes"),
    ],
)
def test_a_bad_link_is_refused_with_its_cause(link, message):
    with pytest.raises(abm.InputError, match=message):
        from_link(link)


@pytest.mark.parametrize(
    "settings",
    [
        {"model": "mistrust", "network": None},
        {"model": "mistrust", "nodes": None},
        {"model": "coupled", "opinion_network": None},
        {"model": "mistrust", "network": "wheel", "source": None},
    ],
)
def test_no_setting_can_name_a_file_that_exists(settings, tmp_path, plugin):
    load_plugins([plugin])
    (file := tmp_path / "edges.csv").write_text("a,b\nb,c\n")
    with pytest.raises(abm.InputError, match=r"unknown|must be one of"):
        from_link(urlencode({name: value or file for name, value in settings.items()}))


def test_every_slider_keeps_within_its_parameter():
    for model in MODELS.values():
        for network in NETWORKS:
            for parameter in offered(model, network).values():
                if parameter.kind in (int, float):
                    low, high = slider_range(parameter)
                    assert parameter.low <= low < high <= parameter.high, parameter.name


@pytest.mark.parametrize("default", [100, 0.3, 0, -2.0])
def test_an_undeclared_range_holds_the_default(default):
    low, high = slider_range(Parameter(kind=type(default), default=default))
    assert low <= default < high


def test_changing_the_network_keeps_only_what_still_makes_sense():
    scenario = Scenario.of({"preset": "hysteresis", "group": "random", "share": 0.3})
    moved = Scenario.of(scenario.settings_on("karate"))
    assert moved.values == {"alpha": 0.02, "beta": 6, "initial_q1": -0.5, "initial_q2": 0.6}
    assert moved.schedule == []


def test_changing_the_model_keeps_a_network_that_the_user_chose():
    chosen = from_link("model=silence&network=lattice&n=25&cost=0.3")
    assert (
        write_link(chosen.settings_for("deffuant")) == "model=deffuant&seed=1&network=lattice&n=25"
    )
    assert Scenario.of(Scenario.of({}).settings_for("mistrust")).network == "complete"
