"""The page at 390 pixels, under a finger."""

import pytest
from playwright.sync_api import expect

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("browser")]

SMALL_TARGETS = """() => [...document.querySelectorAll(".abm :is(button, input, select, summary)")]
    .filter((e) => e.checkVisibility({ visibilityProperty: true }))
    .map((e) => [e.ariaLabel ?? e.textContent, e.getBoundingClientRect()])
    .filter(([, box]) => Math.min(box.width, box.height) < 43.5 || box.right > innerWidth)
    .map(([name, box]) => [name, box.width, box.height])"""


@pytest.fixture
def touching(new_tab, browser, server):
    """Make a tab on a touch screen of some size."""

    def made(width, height):
        size = {"width": width, "height": height}
        return new_tab(
            server.url, browser.new_context(viewport=size, has_touch=True, is_mobile=True)
        )

    return made


@pytest.fixture
def phone(touching):
    return touching(390, 664)


def test_play_a_chart_and_any_error_stay_in_view_while_a_slider_moves(phone):
    phone.open().click("Settings")
    phone.field("initial_q slider").tap()
    phone.type("n1", "many")
    for part in (".abm-main:visible", ".abm-card >> nth=0", ".abm-message"):
        expect(phone.page.locator(part)).to_be_in_viewport(ratio=0.95)
    assert phone.message.startswith("n1 must be")

    phone.page.locator(".abm-card").last.scroll_into_view_if_needed()
    expect(phone.page.locator(".abm-main:visible")).to_be_in_viewport(ratio=1)


def test_a_tap_shows_an_agent_and_enlarge_enlarges(phone):
    phone.open("preset=unfollowing").settle()
    chart = phone.page.locator("[data-panel=network] canvas")
    chart.tap()
    phone.settle()
    expect(phone.page.locator(".abm-tip")).to_be_in_viewport(ratio=1)
    assert "p_express" in phone.text(".abm-tip")

    before = chart.bounding_box()
    phone.field("Enlarge or restore: Who speaks").tap()
    phone.page.wait_for_function(
        "([canvas, least]) => canvas.clientHeight > least",
        arg=[chart.element_handle(), 1.4 * before["height"]],
    )
    assert chart.bounding_box()["width"] >= before["width"]


def test_everything_can_be_pressed_and_read(phone, survey):
    phone.open().click("More")
    phone.click("Settings")
    phone.unfold()
    assert phone.page.evaluate(SMALL_TARGETS) == []
    phone.click("Experiment")
    expect(phone.field("first to")).not_to_have_value("")
    assert phone.page.evaluate(SMALL_TARGETS) == []
    for label in ("The first parameter", "first from", "first to", "Replicates", "Rounds"):
        assert phone.field(label).bounding_box()["width"] > 90
    phone.click("Close")
    phone.upload(*survey)
    phone.field("Groups from").wait_for()
    assert phone.page.evaluate(SMALL_TARGETS) == []


@pytest.mark.parametrize("size", [(820, 1180), (1180, 820), (844, 390)])
def test_a_tablet_or_a_turned_phone_shows_a_chart_beside_large_controls(touching, size):
    tab = touching(*size).open()
    tab.settle()
    assert tab.page.evaluate(SMALL_TARGETS) == []
    for part in (".abm-main:visible", ".abm-card >> nth=0", "[aria-label='cost slider']"):
        expect(tab.page.locator(part)).to_be_in_viewport(ratio=0.6)


@pytest.mark.parametrize(("width", "height", "least"), [(1366, 768, 13), (1920, 1080, 15)])
def test_help_is_large_enough_for_a_projector(tab, width, height, least):
    tab.page.set_viewport_size({"width": width, "height": height})
    size = "e => parseFloat(getComputedStyle(e).fontSize)"
    assert tab.open().page.eval_on_selector("[data-control=cost] small", size) >= least


def swipe(tab, name, across, down):
    """Put a finger on a slider, far from its thumb, and move it."""
    slider = tab.field(f"{name} slider")
    slider.evaluate("element => element.scrollIntoView({ block: 'center' })")
    box, touches = slider.bounding_box(), tab.page.context.new_cdp_session(tab.page)
    x, y = box["x"] + 0.9 * box["width"], box["y"] + box["height"] / 2
    for k, kind in enumerate(["touchStart", *8 * ["touchMove"], "touchEnd"]):
        points = [] if kind == "touchEnd" else [{"x": x + across * k / 8, "y": y + down * k / 8}]
        touches.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    tab.settle()


def test_a_swipe_over_a_slider_only_scrolls_and_a_drag_or_a_tap_sets_it(phone):
    phone.open().click("Settings")
    phone.click("Step")
    phone.settle()
    swipe(phone, "cost", across=-3, down=-80)
    assert phone.page.locator("aside").evaluate("aside => aside.scrollTop") > 0
    swipe(phone, "n1", across=2, down=80)
    assert (phone.value("cost"), phone.value("n1"), phone.round) == ("0.1", "300", 10)

    swipe(phone, "cost", across=-30, down=2)
    assert 0.4 < float(phone.value("cost")) < 0.9
    phone.field("n1 slider").tap()
    phone.settle()
    assert (phone.round, 450 < int(phone.value("n1")) < 550) == (0, True)


def test_a_small_phone_on_its_side_keeps_a_chart_beside_the_settings(touching):
    tab = touching(667, 375).open()
    tab.click("Settings")
    assert tab.page.locator(".abm main").bounding_box()["height"] > 240
    for part in (".abm-card >> nth=0", "[aria-label='Model']"):
        expect(tab.page.locator(part)).to_be_in_viewport(ratio=0.9)
