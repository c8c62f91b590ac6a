import os
from pathlib import Path
from typing import NamedTuple

import pytest
from playwright.sync_api import expect

from abm.app.scenario import Scenario
from abm.app.session import Session
from abm.app.widget import pack

from .browser import CHROMIUM, PATIENCE, Tab, abm_serve, chromium
from .firefox import FIREFOX, firefox

expect.set_options(timeout=1000 * PATIENCE)


class Client:
    """Sends a session the requests that a browser would."""

    def __init__(self, link):
        self.session = Session(Scenario.of({}))
        self.opened = self.attempt("open", link=link)

    @property
    def model(self):
        return self.session.run.model

    def attempt(self, command=None, data=None, rounds=0, hover=None, /, **args):
        request = {"do": command, "args": args, "rounds": rounds, "hover": hover}
        reply = self.session.answer(request if data is None else {**request, "data": data})
        pack(reply, [])
        return reply

    def ask(self, *request, **args):
        reply = self.attempt(*request, **args)
        assert "error" not in reply
        return reply

    def play(self, rounds):
        goal = self.model.round + rounds
        while self.model.round < goal:
            reply = self.ask(None, None, goal - self.model.round)
        return reply

    def upload(self, role, name, text):
        return self.attempt("receive", text.encode(), role=role, name=name, offset=0)

    def preview(self, options):
        return self.ask("preview", options=options)["preview"]

    def download(self, name):
        return self.ask("download", name=name)["file"].decode()


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    """A downloaded script writes its tables to the working directory."""
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def connect():
    """Open a session on a link."""
    clients = []

    def opened(link=""):
        clients.append(Client(link))
        return clients[-1]

    yield opened
    for client in clients:
        client.session.close()


@pytest.fixture(scope="session")
def plugin():
    return Path(__file__).with_name("plugin.py")


def require(program, name):
    if program is None:
        stop = pytest.fail if os.environ.get("ABM_REQUIRE_BROWSER") else pytest.skip
        stop(f"there is no {name} on PATH")


# A thread can hold only one Playwright, and the tests of the site start their own.
@pytest.fixture(scope="module")
def browser():
    require(CHROMIUM, "chromium")
    with chromium() as launched:
        yield launched


@pytest.fixture
def firefox_tab(tmp_path):
    require(FIREFOX, "firefox-esr")
    with firefox(tmp_path / "profile") as opened:
        yield opened


@pytest.fixture(scope="module")
def context(browser):
    """Shared, so that the browser fetches and compiles Solara's scripts only once."""
    return browser.new_context(viewport={"width": 1366, "height": 768})


@pytest.fixture(scope="session")
def server(plugin):
    with abm_serve("--plugin", plugin) as running:
        yield running


@pytest.fixture
def new_tab(context):
    """Make tabs, none of which may log an error or make a request that fails or leaves."""
    tabs = []

    def made(url, other_context=None):
        tabs.append(Tab(other_context or context, url))
        return tabs[-1]

    yield made
    faults = [fault for tab in tabs for fault in tab.faults]
    for tab in tabs:
        tab.page.close()
    assert faults == []


@pytest.fixture
def tab(new_tab, server):
    return new_tab(server.url)


class Survey(NamedTuple):
    edges: Path
    nodes: Path


@pytest.fixture
def survey(tmp_path):
    """A small network, with a node table that has many columns."""
    (edges := tmp_path / "ties.csv").write_text("source,target\n1,2\n2,3\n3,4\n4,1\n")
    (nodes := tmp_path / "people.csv").write_text(
        "id,party,town,born,opinion,age,income,children,label\n"
        "1,red,Ash,1980,2,30,12345.5,0,Ann\n"
        "2,red,Elm,1975,3,31,22000,1,Bob\n"
        "3,blue,Ash,1990,6,32,32000,2,Cy\n"
        "4,blue,Elm,2001,5,33,42000,3,Di\n"
    )
    return Survey(edges, nodes)
