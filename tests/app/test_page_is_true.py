"""What the page says and hands out is true of the run."""

import subprocess
import sys

import numpy as np
import pytest
from playwright.sync_api import expect

from abm.app.presets import PRESETS

from .browser import HERE, table

pytestmark = pytest.mark.xdist_group("browser")

# Notes the places of the numbers on each chart's axes, and of the largest markers.
WATCH_THE_PHASE_PLANE = """
const { fillText, arc } = CanvasRenderingContext2D.prototype;
window.drawn = { ticks: [], discs: [] };
Object.assign(CanvasRenderingContext2D.prototype, {
    fillText(text, x, y) {
        if (text === "Only group 1") this.marks = { ticks: [], discs: [] };
        if (text === "Nullclines") window.drawn = this.marks;
        this.marks?.ticks.push([Number(text.replace("−", "-")), x, y, this.textAlign]);
        fillText.call(this, text, x, y);
    },
    arc(x, y, radius, ...angles) {
        this.marks?.discs.push([radius, x, y]);
        arc.call(this, x, y, radius, ...angles);
    },
});
"""


def run_script(script, folder, cwd):
    (folder / "run.py").write_bytes(script)
    words = [sys.executable, folder / "run.py"]
    return subprocess.run(words, cwd=cwd, capture_output=True, text=True, check=False)


def run_experiment(tab):
    tab.field("first values").fill("2")
    tab.field("Replicates").fill("1")
    tab.field("Rounds").fill("5")
    tab.click("Run")
    tab.page.wait_for_selector(".abm-outcome img:visible, .abm-experiment .abm-problem:not(:empty)")
    assert tab.text(".abm-experiment .abm-problem") == ""


@pytest.mark.slow
def test_a_story_shows_only_while_it_is_true_and_a_click_restores_it(tab):
    tab.open().settle()
    assert "only 30%" in tab.text(".abm-story")
    tab.type("n1", "700")
    tab.type("n2", "300")
    assert "30%" not in tab.text(".abm-story")
    assert "You changed n1, n2" in tab.text(".abm-story")
    tab.click("Restore the preset")
    tab.settle()
    assert tab.text(".abm-story").strip() == PRESETS["cohesive_minority"].story
    assert tab.value("n1") == "300"

    tab.choose("group", "random")
    tab.unfold()
    for name in ("n1", "gamma"):
        help_text = tab.text(f"[data-control={name}] small").lower()
        assert "block 1" in help_text
        assert "group" not in help_text


@pytest.mark.slow
def test_the_live_sentence_follows_the_run(tab):
    tab.open("preset=spiral_of_silence&speed=2000").settle()
    assert tab.text(".abm-now") == "Both groups mostly speak."
    tab.play_to(2000)
    voice = tab.history()["voice_share1"].iloc[-1]
    said = tab.text(".abm-now")
    assert said.startswith("Only group 1 mostly speaks")
    assert ("over 99%" if voice > 0.99 else f"{voice:.0%}") in said
    assert "A silent group learns very slowly" in said
    tab.choose("Scenario", "bounded_confidence")
    tab.play_to(40)
    assert tab.text(".abm-now").startswith("Opinions form 3 camps")


@pytest.mark.slow
def test_a_fixed_point_beyond_1_is_drawn_where_it_is(tab):
    tab.page.add_init_script(WATCH_THE_PHASE_PLANE)
    tab.open("preset=echo_chambers&q12=0.01&cost=-0.3").settle()
    drawn = tab.page.evaluate("window.drawn")
    numbers = [tick for tick in drawn["ticks"] if not np.isnan(tick[0])]
    across = np.array([(x, value) for value, x, _, align in numbers if align == "center"])
    up = np.array([(y, value) for value, _, y, align in numbers if align == "right"])
    _, x, y = max(drawn["discs"])
    place = [np.polyval(np.polyfit(*axis.T, 1), at) for axis, at in ((across, x), (up, y))]
    assert place == pytest.approx([1.27, 1.26], abs=0.01)


@pytest.mark.slow
def test_a_link_copied_after_a_move_opens_the_same_run(tab):
    tab.open("model=silence&speed=100").play_to(10)
    tab.type("cost", "0.6")
    tab.play_to(tab.round + 10)
    history, link = tab.history(), tab.copy_link()
    tab.open(link).play_to(len(history))
    assert tab.history()[: len(history)].equals(history)


@pytest.mark.slow
def test_a_link_says_that_it_lacks_an_upload(tab, survey):
    tab.open().upload(*survey)
    tab.use_upload()
    tab.copy_link()
    assert "A link cannot carry your network" in tab.message
    assert tab.text(".abm-copy") == "Copy link"


@pytest.mark.slow
def test_an_experiment_is_marked_once_the_settings_have_changed(tab, survey, tmp_path):
    def note_on_reopening():
        tab.click("Experiment")
        tab.page.get_by_role("dialog").wait_for()
        note = tab.page.locator(".abm-outdated")
        return note.inner_text() if note.is_visible() else None

    tab.open("model=deffuant").upload(*survey)
    tab.use_upload()
    assert note_on_reopening() is None
    run_experiment(tab)
    tab.click("Close")
    assert note_on_reopening() is None
    tab.click("Close")
    tab.type("mu", "0.1")
    assert "you changed: mu" in note_on_reopening()
    assert table(tab.saved_by("Earlier runs (CSV)"))["epsilon"].nunique() == 2

    run_experiment(tab)
    expect(tab.page.locator(".abm-outdated")).to_be_hidden()
    tab.click("Close")
    survey.edges.write_text("source,target\n1,2\n3,4\n")
    tab.upload(survey.edges)
    tab.use_upload()
    assert "you changed: network" in note_on_reopening()


@pytest.mark.slow
@pytest.mark.parametrize("preset", ["cohesive_minority", "spiral_of_silence"])
def test_the_suggested_range_of_gamma_runs(tab, preset):
    tab.open(f"preset={preset}").click("Experiment")
    tab.choose("The first parameter", "gamma")
    run_experiment(tab)
    runs = table(tab.saved_by("Runs (CSV)"))
    assert runs["error"].isna().all()
    assert np.ptp(runs["gamma"]) > 1


@pytest.mark.slow
def test_the_python_for_an_upload_writes_the_pages_tables(tab, survey, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(HERE.parents[1]))
    tab.open("model=deffuant").upload(*survey)
    tab.field("Opinions from").select_option("opinion")
    tab.use_upload()
    tab.play_to(3)
    script = tab.download("Python for this run")
    assert b"plugin" not in script  # although the server has one

    (elsewhere := tmp_path / "elsewhere").mkdir()
    alone = run_script(script, elsewhere, cwd=elsewhere)
    assert alone.stderr.startswith("This script needs your file ties.csv.")
    beside_the_files = run_script(script, survey.edges.parent, cwd=elsewhere)
    assert (beside_the_files.returncode, beside_the_files.stderr) == (0, "")
    assert table((elsewhere / "run_history.csv").read_bytes()).equals(tab.history())
    assert table((elsewhere / "run_agents.csv").read_bytes()).equals(tab.agents())


def test_blocks_with_no_weight_between_them_are_not_called_complete(tab):
    tab.note_words()
    tab.open("model=silence&n1=10&n2=10&q12=0").settle()
    assert "20 agents in 2 blocks (ties not drawn)" in tab.written


@pytest.mark.slow
def test_no_theory_is_drawn_for_unlike_agents_and_a_panel_shows_who_is_active(tab):
    tab.open("model=silence").unfold()
    tab.type("cost", "uniform(0, 0.4)")
    assert "No theory is drawn, since the agents differ in cost" in tab.text(".abm-story")
    tab.type("cost", "0.1")
    assert tab.page.locator("[data-panel=phase]").count() == 1
    tab.type("activity distribution", "pareto(2)")
    assert tab.page.locator("[data-panel=phase]").count() == 0
    assert "Who is active" in tab.titles

    tab.choose("Model", "deffuant")  # where everyone has the same degree
    tab.unfold()
    assert "by degree" not in tab.field("activity").inner_text()
    tab.choose("activity", "exponential(1)")
    assert tab.agents()["activity"].nunique() == 1000


@pytest.mark.slow
def test_no_share_of_the_voice_is_given_to_those_who_are_not_counted(tab):
    tab.open("model=coupled&n=20&opinion=0.2&initial_q=0.5").settle()
    assert tab.text(".abm-now").endswith("Nobody is above 0.5.")
    tab.open("model=silence&initial_q=-1&committed=1&committed_group=2&measure_committed=false")
    assert "Only group 2 mostly speaks: all of it is committed" in tab.text(".abm-now")


@pytest.mark.slow
def test_a_slider_offers_only_what_the_model_takes(tab):
    tab.open().unfold()
    assert tab.field("share").count() == 0
    assert tab.field("committed_group").locator("option").count() == 3
    tab.field("gamma slider").press("End")
    tab.settle()
    # With q11 = 1, gamma is 299 / (700 * 0.1).
    assert (tab.value("gamma"), tab.page.is_hidden(".abm-message")) == ("4.25", True)
    assert "goes no further" in tab.text("[data-control=gamma]")
    tab.choose("group", "random")
    tab.unfold()
    tab.field("share slider").press("Home")
    tab.settle()
    assert (tab.value("share"), tab.page.is_hidden(".abm-message")) == ("0.005", True)
