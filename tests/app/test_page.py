"""The page in a real browser. The `tab` fixture also fails on any error or outside request."""

import io
import re
import time

import matplotlib.image
import numpy as np
import pandas as pd
import pytest

import abm
from abm.app.presets import PRESETS

from .browser import HERE, solara_run, stock_solara_viz, table

pytestmark = pytest.mark.xdist_group("browser")

# Whatever sticks out of the window, is cut short, or lies over its neighbour.
MISFITS = """() => {
    const boxes = [...document.querySelectorAll(".abm-toolbar > div, .abm-card, .abm-story, aside")]
        .map((element) => [element.className, element.getBoundingClientRect()]);
    const meet = (a, b) =>
        a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
    const cut = [...document.querySelectorAll(".abm :is(main, h3, .abm-control, .abm-round)")]
        .filter((e) => e.scrollWidth > e.clientWidth || e.scrollHeight > e.clientHeight + 2);
    return [
        ...boxes.filter(([, box]) => box.right > innerWidth || box.bottom > innerHeight),
        ...boxes.filter(([, box]) => boxes.some(([, other]) => other !== box && meet(box, other))),
        ...cut.map((element) => element.textContent),
    ];
}"""


def pictures(tab):
    return tab.page.eval_on_selector_all("canvas", "all => all.map(c => c.toDataURL())")


def panels(tab):
    return tab.page.eval_on_selector_all("[data-panel]", "all => all.map(p => p.dataset.panel)")


def test_play_pause_slider_and_downloads(tab):
    tab.open().settle()
    before = pictures(tab)
    tab.play_to(20)
    paused = tab.round
    tab.page.wait_for_timeout(200)
    assert tab.round == paused

    tab.field("cost slider").press("End")
    tab.settle()
    assert (tab.round, tab.field("cost").input_value()) == (paused, "1")
    tab.play_to(paused + 20)
    assert all(old != new for old, new in zip(before, pictures(tab), strict=True))

    history = tab.history()
    assert history["round"].tolist() == list(range(tab.round + 1))
    assert history.query("scheduled_cost == 1")["round"].min() == paused
    exec(tab.download("Python for this run"), namespace := {})
    assert namespace["history"]["q2"].tolist() == history["q2"].tolist()
    assert tab.agents()["q"].tolist() == namespace["agents"]["q"].tolist()
    figure = matplotlib.image.imread(io.BytesIO(tab.download("Figure (PNG)")))[..., :3]
    assert figure.shape[1] > 2000
    assert (abs(figure - np.array([0, 0x72, 0xB2]) / 255).max(axis=-1) < 0.01).mean() > 0.005


@pytest.mark.slow
def test_reset_twice_a_seed_and_the_link(tab):
    def after_three_steps():
        for key in "sss":
            tab.page.keyboard.press(key)
        tab.settle()
        assert tab.round == 3
        return pictures(tab)

    tab.open("model=mistrust&n=300").settle()
    first = after_three_steps()
    for _ in range(2):
        tab.click("Reset")
        tab.settle()
        assert after_three_steps() == first

    tab.type("trust", "0.4")
    tab.type("Seed", "42")
    tab.page.wait_for_url("**seed=42**")
    tab.open(tab.page.url.partition("?")[2]).settle()
    assert after_three_steps() != first
    expected = abm.MistrustModel(n=300, trust=0.4, rng=42).run(3)
    pd.testing.assert_frame_equal(tab.history(), expected)


@pytest.mark.slow
def test_models_networks_plugins_and_bad_values(tab):
    tab.open("model=silence&network=secret.csv")
    assert 'unknown network "secret.csv"' in tab.message
    for model, network, panel in [
        ("silence", "k_block", "series"),
        ("coupled", "watts_strogatz", "scatter"),
        ("deffuant", "lattice", "histogram"),
        ("gift", "wheel", "series"),
    ]:
        tab.choose("Model", model)
        tab.choose("Network", network)
        tab.play_to(2)
        assert panel in panels(tab)
    tab.choose("Colour by", "trades")
    tab.type("generosity", "7")
    assert tab.message.startswith("generosity must be a number from 0 to 1")
    assert tab.field("generosity").input_value() == "0.1"
    tab.type("spokes", "12")
    assert len(tab.agents()) == 13
    assert tab.page.is_hidden(".abm-message")


@pytest.mark.slow
def test_a_click_on_the_phase_plane_and_a_schedule(tab):
    tab.open("preset=spiral_of_silence").settle()
    plane = tab.page.locator("[data-panel=phase] canvas")
    box = plane.bounding_box()
    plane.click(position={"x": 0.3 * box["width"], "y": 0.3 * box["height"]})
    tab.wait_for_round(1)
    tab.click("Pause")
    tab.field("Scheduled value").fill("0.5")
    tab.field("From round").fill("5")
    tab.type("Until round", "15")
    assert tab.field("cost").is_disabled()
    tab.play_to(16)
    assert tab.field("cost").input_value() == "0.5"
    history = tab.history()
    assert history["q1"][0] < -0.3 < 0.3 < history["q2"][0]
    assert history["scheduled_cost"][10] == pytest.approx(0.3)


@pytest.mark.slow
def test_upload(tab, tmp_path):
    label = "<img src=x onerror=alert(1)>"
    (edges := tmp_path / "ties.csv").write_text("source,target,weight\na,b,heavy\n")
    (nodes := tmp_path / "people.csv").write_text(f"id,side\n{label},L\nb,L\nc,R\nd,R\n")
    tab.open().click("Upload")
    tab.field("Network file").set_input_files(edges)
    tab.page.get_by_text("ties.csv, line 2").wait_for()

    (edges := tmp_path / "fixed.csv").write_text(f"source,target\n{label},b\nb,c\nc,d\n")
    tab.field("Network file").set_input_files(edges)
    tab.field("Node table").set_input_files(nodes)
    tab.field("Groups from").select_option("side")
    tab.click("Use this network")
    tab.play_to(5)
    agents = tab.agents()
    assert dict(zip(agents["node"], agents["group"], strict=True))[label] == "L"
    tab.page.locator("[data-panel=network] canvas").press("ArrowRight")
    assert tab.page.inner_text(".abm-tip b") == f"Node {label}"


@pytest.mark.slow
def test_a_question_about_an_upload_is_answered_with_a_click(tab, tmp_path):
    (edges := tmp_path / "ties.txt").write_text("a b 3\nb c 7\n")
    tab.open().click("Upload")
    tab.field("Network file").set_input_files(edges)
    tab.page.wait_for_selector(".abm-answers button")
    assert tab.text("dialog pre").split() == ["a", "b", "3", "b", "c", "7"]
    assert "=" not in tab.page.get_by_role("dialog").inner_text()
    assert tab.page.locator("[data-control=source] code").text_content() == "source="
    tab.click("Ties run from column 1 to column 2, and column 3 holds weights")
    tab.page.get_by_text("3 to 7, from column 3").wait_for()
    assert "opinions can start from" in tab.text(".abm-columns")

    (edges := tmp_path / "other.txt").write_text("a b 1999\nb c 2004\n")
    tab.field("Network file").set_input_files(edges)
    tab.page.wait_for_selector(".abm-answers button")  # the last answer has not stuck
    assert "1999" in tab.text("dialog pre")


@pytest.mark.slow
def test_space_plays_after_a_click_on_reset(tab):
    tab.open().click("Reset")
    tab.page.keyboard.press("Space")
    tab.wait_for_round(3)
    assert tab.page.get_by_role("button", name="Pause").is_visible()


@pytest.mark.slow
def test_an_experiment(tab):
    tab.open("model=deffuant&n=50").click("Experiment")
    tab.field("first values").fill("3")
    tab.click("Run")
    tab.page.wait_for_function("document.querySelector('.abm-outcome img').naturalWidth > 0")
    assert tab.page.inner_text(".abm-design [role=status]") == "15 of 15 runs"
    assert table(tab.saved_by("Runs (CSV)"))["epsilon"].unique().tolist() == [0.01, 0.255, 0.5]


@pytest.mark.slow
def test_two_tabs_have_their_own_models(new_tab, server):
    first, second = (new_tab(server.url).open("model=silence") for _ in range(2))
    first.page.bring_to_front()
    first.type("cost", "0.7")
    first.play_to(10)
    second.page.bring_to_front()
    second.click("Step")
    second.settle()
    assert second.field("cost").input_value() == "0.1"
    expected = abm.SilenceModel(rng=1).run(10)
    assert second.history()["q1"].tolist() == expected["q1"].tolist()


@pytest.mark.parametrize("size", [(1366, 768), pytest.param((1920, 1080), marks=pytest.mark.slow)])
@pytest.mark.slow
def test_every_preset_fits_the_screen(tab, size):
    tab.page.set_viewport_size({"width": size[0], "height": size[1]})
    tab.open()
    for name, preset in PRESETS.items():
        tab.choose("Scenario", name)
        assert preset.story in tab.page.inner_text(".abm-story")
        assert tab.page.evaluate(MISFITS) == []


@pytest.mark.slow
def test_solara_run_with_a_plugin_and_a_closed_tab_lets_go(new_tab, plugin, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    # As on a user's machine, where Solara would report its first page to its makers.
    monkeypatch.setenv("SOLARA_HOME", str(tmp_path / "home"))
    monkeypatch.delenv("PYTEST_CURRENT_TEST")
    with solara_run(HERE.parents[1] / "server.py", "--", "--plugin", plugin) as server:
        tab = new_tab(server.url).open("model=gift&network=wheel")
        tab.click("Play")
        tab.wait_for_round(3)
        assert tab.faults == []
        assert len(list(tmp_path.glob("abm-upload-*"))) == 1
        tab.page.goto("about:blank")
        deadline = time.monotonic() + 20
        while list(tmp_path.glob("abm-upload-*")) and time.monotonic() < deadline:
            time.sleep(0.1)
        assert not list(tmp_path.glob("abm-upload-*"))
        tab.faults.clear()  # the browser counts its parting message as a failed request


@pytest.mark.slow
def test_stock_solara_viz_steps_and_resets_our_model(new_tab):
    with stock_solara_viz() as server:
        tab = new_tab(server.url)
        tab.page.goto(server.url)
        picture = tab.page.locator("img.widget-image").first
        first = picture.screenshot()
        for step in (1, 2):  # which Mesa 3.5 shows as its time
            tab.click("Step")
            tab.page.get_by_text(re.compile(f"(Step|Time): {step}")).wait_for()
        deadline = time.monotonic() + 20
        while picture.screenshot() == first:
            assert time.monotonic() < deadline
        tab.click("Reset")
        tab.page.get_by_text(re.compile("(Step|Time): 0")).wait_for()
        assert "Traceback" not in tab.page.inner_text("body")
        tab.page.close()


@pytest.mark.slow
def test_a_small_laptop_an_error_escape_and_a_slow_start(tab):
    tab.page.set_viewport_size({"width": 1280, "height": 720})
    tab.open("model=silence&initial_q=-0.8&speed=10").settle()
    for width in (1024, 1100, 1199, 1200, 1280):
        tab.page.set_viewport_size({"width": width, "height": 720})
        assert tab.page.locator(".abm-toolbar").bounding_box()["height"] < 60
    tab.type("beta", "-1")
    error, story = (
        tab.page.locator(f".abm-{name}").bounding_box() for name in ("message", "story")
    )
    assert error["y"] + error["height"] <= story["y"]

    tab.click("Enlarge or restore: Who speaks")
    assert tab.page.locator(".abm-card:visible").count() == 1
    tab.page.keyboard.press("Escape")
    assert tab.page.locator(".abm-card:visible").count() == 6

    tab.click("Play")
    tab.click("Play faster")
    assert "100 rounds/s" in tab.text(".abm-speed")


@pytest.mark.slow
def test_coda_and_social_feedback_open_where_both_sides_last(tab):
    tab.open("model=coda&speed=1000").play_to(200)
    assert tab.text(".abm-now").startswith("Of the agents")
    tab.choose("Model", "social_feedback")
    assert tab.value("Network") == "random_geometric"
