"""The live page in headless Chromium, which draws without a graphics card, and its layouts."""

import os
import time
from collections.abc import Iterator
from typing import Any

import networkx as nx
import psutil

from abm.networks import NETWORKS, assign_groups
from abm.networks.layout import layout
from abm.parameters import check_values
from benchmarks.harness import Row, best_time
from tests.app.browser import Tab, abm_serve, chromium, stock_solara_viz

SECONDS = 4
STOCK_NODES = 2000
_SCREEN = {"width": 1366, "height": 768}

# The round is written when a frame is drawn, so its changes count the frames that show news.
_COUNT_FRAMES = """async ([selector, seconds]) => {
    const read = () => [...document.querySelectorAll(selector)].map(e => e.src ?? e.textContent)[0];
    const end = performance.now() + 1000 * seconds;
    let frames = 0, last = read();
    while (performance.now() < end) {
        await new Promise(requestAnimationFrame);
        if (read() !== last) [frames, last] = [frames + 1, read()];
    }
    return frames / seconds;
}"""
_TIME_PAUSE = """async () => {
    const start = performance.now();
    let last = start;
    const watch = new MutationObserver(() => (last = performance.now()));
    watch.observe(document.querySelector("[data-round]"), { childList: true });
    document.querySelector(".abm-toolbar .abm-main").click();
    await new Promise((done) => setTimeout(done, 700));
    watch.disconnect();
    return (last - start) / 1000;
}"""
_DRAG = """() => {
    const slider = document.querySelector("[aria-label='cost slider']");
    window.dragging = setInterval(() => {
        slider.value = 60 + Math.round(20 * Math.sin(performance.now() / 500));
        slider.dispatchEvent(new Event("input"));
    }, 16);
}"""


def rows() -> Iterator[Row]:
    yield from _layouts()
    with chromium() as browser:
        context = browser.new_context(viewport=_SCREEN)
        stock = _stock_rate(context)
        with abm_serve() as server:
            tab = Tab(context, server.url)
            _play(tab, f"model=silence&network=watts_strogatz&n={STOCK_NODES}&k=4")
            yield Row("Page, 2,000 nodes", _rate(tab), "frames/s", "stock SolaraViz", stock, 8)
            yield from _frame_rates(tab)
            yield from _rewiring(tab)
            yield from _long_play(tab, server.process.pid)


def _frame_rates(tab: Tab) -> Iterator[Row]:
    for n, target in ((10_000, 30), (100_000, 10)):
        for model in ("mistrust", "coupled", "silence"):
            size = f"n1={n // 2}&n2={n // 2}" if model == "silence" else f"n={n}"
            _play(tab, f"model={model}&{size}")
            yield Row(f"Page, {model}, {n:,} agents", _rate(tab), "frames/s", target=target)
        tab.page.evaluate(_DRAG)
        yield Row("The same while a slider is dragged", _rate(tab), "frames/s", target=target)
        tab.page.evaluate("clearInterval(window.dragging)")
        _play(tab, f"model=coupled&n={n}", speed=100_000)
        pause = tab.page.evaluate(_TIME_PAUSE)
        yield Row(f"Pause at top speed, {n:,} agents", pause, "s", target=0.2)
    tab.page.set_viewport_size({"width": 1920, "height": 1080})
    _play(tab, "model=mistrust&n=10000")
    yield Row("Page at 1920×1080, mistrust, 10,000 agents", _rate(tab), "frames/s", target=30)
    tab.page.set_viewport_size(_SCREEN)


def _rewiring(tab: Tab) -> Iterator[Row]:
    """Each has about 8,000 ties, of which some move in every frame that is counted."""
    links = {
        "silence": "preset=unfollowing&n=2000&within=0.004&between=0.004&unfollow=0.02",
        "mistrust": "model=mistrust&network=watts_strogatz&n=2000&k=8&unfollow=0.02",
    }
    for model, link in links.items():
        _play(tab, link, speed=60)
        yield Row(f"Page, {model}, 2,000 agents rewiring", _rate(tab), "frames/s", target=30)


def _long_play(tab: Tab, pid: int) -> Iterator[Row]:
    """At top speed, this passes more rounds than an hour at the usual speed does."""
    _play(tab, "model=mistrust&n=1000", speed=100_000)
    tab.wait_for_round(10_000)  # by when the history has reached its bound
    server = psutil.Process(pid)
    before = server.memory_info().rss
    time.sleep(15)
    grown = (server.memory_info().rss - before) / 1e6
    yield Row(f"Server's growth over {tab.round:,} rounds of play", grown, "MB", target=10)
    yield Row("Page after those rounds", _rate(tab), "frames/s", target=30)


def _play(tab: Tab, query: str, speed: int = 100) -> None:
    tab.open(f"{query}&speed={speed}").settle()
    tab.click("Play")
    tab.wait_for_round(30)


def _rate(tab: Tab) -> float:
    return tab.page.evaluate(_COUNT_FRAMES, ["[data-round]", SECONDS])


def _stock_rate(context: Any) -> float:
    os.environ["ABM_STOCK_NODES"] = str(STOCK_NODES)
    with stock_solara_viz() as server:
        tab = Tab(context, server.url)
        tab.page.goto(server.url)
        tab.page.wait_for_selector("img.widget-image")
        tab.click("▶")
        time.sleep(3)
        rate = tab.page.evaluate(_COUNT_FRAMES, ["img.widget-image", 3 * SECONDS])
        tab.page.close()
    return rate


def _layouts() -> Iterator[Row]:
    source = NETWORKS["homophilic"]
    for n in (100, 2000, 20_000, 200_000):
        network = source.build(check_values(source.parameters, {"n": n}), 1)
        codes = assign_groups(network).codes
        seconds = best_time(lambda: layout(network, codes), 1)  # noqa: B023
        if n == STOCK_NODES:
            spring = best_time(lambda: nx.spring_layout(network.graph), 1)  # noqa: B023
            yield Row(f"Layout of {n:,} nodes", seconds, "s", "networkx.spring_layout", spring)
        elif n > STOCK_NODES:  # the smallest only loads the compiled code
            yield Row(f"Layout of {n:,} nodes", seconds, "s")
