"""The page does not get stuck."""

from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

import abm

from .browser import abm_serve
from .relay import Relay

pytestmark = pytest.mark.xdist_group("browser")


@pytest.mark.slow
def test_a_run_goes_on_after_the_connection_was_cut(new_tab, server):
    with Relay(server.url) as line:
        tab = new_tab(line.url).open("model=silence&speed=100")
        tab.click("Play")
        for _ in range(2):
            tab.wait_for_round(tab.round + 20)
            line.cut()
            tab.page.wait_for_timeout(2000)
            line.mend()
        tab.wait_for_round(tab.round + 20)
        tab.click("Pause")
        tab.settle()
        assert tab.page.is_hidden(".abm-busy")
        assert tab.page.is_hidden(".abm-offline")
        expected = abm.SilenceModel(rng=1).run(tab.round)
        assert tab.history()["q1"].tolist() == expected["q1"].tolist()
        tab.page.close()
        tab.faults.clear()  # the browser logs each attempt to connect


@pytest.mark.slow
def test_after_a_restart_of_the_server_one_click_opens_the_same_settings(new_tab):
    with abm_serve() as first:
        tab = new_tab(first.url).open("model=deffuant")
        tab.type("epsilon", "0.33")
        tab.page.wait_for_url("**epsilon=0.33**")
        tab.click("Play")
        tab.wait_for_round(3)
        tab.click("Experiment")
        tab.page.get_by_role("dialog").wait_for()
        expect(tab.field("first to")).not_to_have_value("")
    tab.page.get_by_role("button", name="Reload").click(trial=True)  # nothing covers it
    tab.click("Close")
    for name, value in (("mu", "0.11"), ("Seed", "8")):
        tab.field(name).fill(value)
        tab.field(name).press("Enter")
    with abm_serve(port=urlsplit(first.url).port):
        # Solara finds the new server, which knows nothing of this tab, and gives up.
        tab.page.get_by_text("Refresh now").wait_for(state="attached")
        alerts = tab.page.locator(":is([role=alert], [role=dialog], .abm-busy):visible")
        expect(alerts).to_have_count(1)
        with tab.page.expect_navigation():
            tab.click("Reload")
        tab.wait_for_round(0)
        tab.settle()
        tab.play_to(3)
        assert [tab.value(name) for name in ("epsilon", "mu", "Seed")] == ["0.33", "0.11", "8"]
        tab.page.close()
    tab.faults.clear()


@pytest.mark.slow
@pytest.mark.parametrize("way_out", ["Reset", "Another seed", "reload"])
def test_gamma_after_the_hysteresis_schedule_leaves_a_way_out(tab, way_out):
    tab.open("preset=hysteresis&speed=100000").play_to(40_001)
    tab.unfold()
    tab.type("gamma", "2")
    assert (tab.value("gamma"), tab.page.is_hidden(".abm-message")) == ("2", True)
    if way_out == "reload":
        tab.reload("gamma")
    else:
        tab.click(way_out)
        tab.settle()
    assert (tab.round, tab.value("q11"), tab.page.is_hidden(".abm-message")) == (0, "0.1", True)
    tab.play_to(1)


@pytest.mark.slow
def test_a_plugins_network_may_keep_its_sides_under_any_name(tab):
    tab.open("model=silence").choose("Network", "parliament")
    expect(tab.field("group")).to_have_value("party")
    tab.play_to(2)
    assert tab.agents()["group"].tolist() == 12 * ["left"] + 12 * ["right"]
