"""A user's own classes on the page, and the mistakes in them."""

from itertools import chain

import pytest

from abm.app.classes import models
from abm.plugins import load_plugins

from .browser import HERE

SCRIPTS = sorted((HERE.parents[1] / "examples").rglob("*.py"))
EXAMPLES = [file.resolve() for file in SCRIPTS if "agent_class = " in file.read_text("utf-8")]

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("browser")]


def test_each_typo_is_shown_with_its_line_and_the_page_stays_on_one_model(tab, plugin):
    def line(comment):
        lines = enumerate(plugin.read_text("utf-8").splitlines(), 1)
        return next(f"plugin.py, line {k}: " for k, text in lines if text.endswith(f"# {comment}"))

    tab.open("model=lost_panels&n=20").settle()
    assert tab.text("[data-panel=problem] p").startswith(line("in place of the panels"))

    tab.choose("Model", "typo")
    assert tab.text("[data-panel=problem] p").startswith(line("in a card") + "AttributeError")
    assert tab.text(".abm-now") == line("in the sentence") + "KeyError: 'richst'"
    tab.click("Play")
    tab.page.locator(".abm-message").wait_for()
    assert tab.message.startswith(line("in the message"))

    tab.choose("Model", "unbuilt")
    assert tab.message.startswith(line("on choosing it"))
    assert (tab.value("Model"), tab.round) == ("typo", 2)
    assert b"'typo'" in tab.download("Python for this run")


def test_a_model_without_a_docstring_that_runs_in_python(tab):
    tab.open("model=diary").settle()
    assert tab.text(".abm-story").strip().startswith("Diarist runs in Python")
    assert "rounds_per_step" not in tab.text(".abm-story")
    tab.choose("Model", "gift")
    assert tab.text(".abm-story").strip() == "Agents give away a share of what they have."


def test_an_agent_class_goes_into_the_link_and_the_script_and_gets_no_theory(tab):
    tab.open("model=silence&speed=100").settle()
    assert tab.page.locator("[data-panel=phase]").count() == 1
    tab.choose("Agents", "Timid")
    tab.reload("agent_class=Timid")
    assert "No theory is drawn, since Timid has its own speaks" in tab.text(".abm-story")
    assert tab.page.locator("[data-panel=phase]").count() == 0
    tab.play_to(10)
    exec(tab.download("Python for this run"), namespace := {})
    assert type(namespace["model"].agents[0]).__name__ == "Timid"
    assert tab.agents()["q"].tolist() == namespace["agents"]["q"].tolist()


def test_agents_who_change_their_category_count_as_a_change(tab):
    tab.open("model=village&speed=1&seed=1").play_to(4)
    assert tab.history()["cross"].iloc[3] > 10
    assert "Little has changed" not in tab.text(".abm-now")


def test_an_enum_and_a_vector_get_colours_and_bars(tab):
    tab.note_words()
    tab.open("model=village").settle()
    assert {"CALM", "CROSS", "BORED", "under 1%", "200 agents, 1,000 ties"} <= tab.written
    tab.page.locator("[data-panel=network] canvas").press("ArrowRight")
    tab.page.wait_for_selector(".abm-tip dd:text('CROSS')")
    tab.choose("State", "culture")
    assert {"[0, 0]", "[0, 1]", "[1, 0]", "[1, 1]"} <= tab.written
    tab.choose("Colour by", "culture[1]")
    tab.play_to(2)
    exec(tab.download("Python for this run"), namespace := {})
    assert namespace["history"]["cross"].tolist() == tab.history()["cross"].tolist()


@pytest.mark.parametrize("file", EXAMPLES, ids=lambda file: file.stem)
def test_every_example_plays_with_each_of_its_panels(connect, file):
    load_plugins([file])
    names = [name for name, model in models().items() if model.__module__.endswith(f"_{file.stem}")]
    assert names
    for name in names:
        client = connect(f"model={name}")
        assert not client.opened.keys() & {"error", "notice"}
        client.play(2)
        cards = list(chain(*client.opened["cards"]))
        for choice in [card["choice"] for card in cards if "choice" in card]:
            for value in choice["values"]:
                reply = client.ask("choose", label=choice["label"], value=value)
                cards += chain(*reply.get("cards", []))
        kinds = {card["kind"] for card in cards}
        assert ("network" in kinds, "problem" in kinds) == (True, False)
