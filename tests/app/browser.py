"""A real server and a real Chromium, for the tests and the benchmark."""

import contextlib
import io
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
import urllib.request
from pathlib import Path
from typing import NamedTuple

import pandas as pd

HERE = Path(__file__).parent
CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)
PATIENCE = 120
"""Seconds. A fresh clone compiles the models while the first page opens."""

_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
_NOTE_WORDS = """window.written = new Set();
const { fillText } = CanvasRenderingContext2D.prototype;
CanvasRenderingContext2D.prototype.fillText = function (words, ...rest) {
    written.add(words);
    fillText.call(this, words, ...rest);
};"""


class Server(NamedTuple):
    url: str
    process: subprocess.Popen


def table(data):
    """A downloaded CSV file, with every bit of its numbers."""
    return pd.read_csv(io.BytesIO(data), engine="pyarrow")


def abm_serve(*options, port=None):
    return _serving(lambda port: ["abm", "serve", "--port", port, "--no-open", *options], port)


def solara_run(script, *options):
    quiet = ["--no-open", "--no-check-version", "--host", "127.0.0.1"]
    return _serving(lambda port: ["solara", "run", script, "--port", port, *quiet, *options])


def jupyter_lab(folder):
    """JupyterLab on a folder, in which it also keeps its own files."""
    options = ["--no-browser", "--allow-root", "--ip=127.0.0.1", f"--notebook-dir={folder}"]
    options += ["--IdentityProvider.token=", "--ServerApp.answer_yes=True", "--log-level=ERROR"]
    options += ["--LabApp.news_url=None", "--LabApp.extension_manager=readonly"]
    options += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    folders = ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR")
    env = os.environ | {name: str(folder / f".{name}") for name in folders}
    return _serving(lambda port: ["jupyterlab", f"--port={port}", *options], ready="api", env=env)


def stock_solara_viz():
    return solara_run(HERE / "stock.py", "--production")


@contextlib.contextmanager
def _serving(command, port=None, ready="readyz", env=None):
    with socket.create_server(("127.0.0.1", port or 0)) as probe:
        port = probe.getsockname()[1]
    words = [sys.executable, "-m", *map(str, command(port))]
    url = f"http://127.0.0.1:{port}"
    with subprocess.Popen(
        words, cwd=HERE.parents[1], stdout=subprocess.DEVNULL, env=env
    ) as process:
        try:
            _wait_for(f"{url}/{ready}", process)
            yield Server(url, process)
        finally:
            process.send_signal(signal.SIGINT)
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(5)
            process.kill()


def _wait_for(url, process):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    deadline = time.monotonic() + PATIENCE
    while process.poll() is None and time.monotonic() < deadline:
        with contextlib.suppress(OSError), direct.open(url, timeout=PATIENCE):
            return
        time.sleep(0.1)
    raise RuntimeError(f"the server did not start: {process.args}")


@contextlib.contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=_FLAGS)


def _is_replaced_icon(request):
    """The page sets its own icon, and the browser then stops fetching Solara's."""
    return request.url.endswith("/favicon.svg") and request.failure == "net::ERR_ABORTED"


class Tab:
    """A page as a user handles it. `faults` gathers errors, and failed or outside requests."""

    def __init__(self, context, url):
        self.page, self.url, self.faults = context.new_page(), url, []
        page, note = self.page, self.faults.append
        page.set_default_timeout(1000 * PATIENCE)
        page.on("console", lambda message: message.type == "error" and note(message.text))
        page.on("pageerror", lambda error: note(error.stack))
        page.on("requestfailed", lambda r: _is_replaced_icon(r) or note(f"failed: {r.url}"))
        page.on("response", lambda reply: reply.status >= 400 and note(f"refused: {reply.url}"))
        inside = (url, f"blob:{url}", "data:")
        page.on("request", lambda r: r.url.startswith(inside) or note(f"outside: {r.url}"))

    def open(self, query=""):
        self.page.goto(f"{self.url}/?{query}")
        self.wait_for_round(0)
        return self

    def reload(self, once_the_address_has):
        self.page.wait_for_url(lambda url: once_the_address_has in url)
        self.page.reload()
        self.wait_for_round(0)
        self.settle()

    def note_words(self):
        """From the next page on, keep every text that is drawn on a chart in `written`."""
        self.page.add_init_script(_NOTE_WORDS)

    @property
    def written(self):
        return set(self.page.evaluate("[...written]"))

    def field(self, label):
        return self.page.get_by_label(label, exact=True)

    def value(self, label):
        return self.field(label).input_value()

    def text(self, selector):
        return self.page.inner_text(selector)

    @property
    def message(self):
        return self.text(".abm-message")

    def unfold(self):
        """Open the sidebar's lists of further parameters."""
        self.page.eval_on_selector_all(
            "aside section details", "all => all.map(d => d.open = true)"
        )

    def upload(self, edges, nodes=None):
        """Open the dialog and pick the files."""
        self.click("Upload")
        self.field("Network file").set_input_files(edges)
        if nodes:
            self.field("Node table").set_input_files(nodes)

    def use_upload(self):
        self.click("Use this network")
        self.page.get_by_role("dialog").wait_for(state="hidden")
        self.settle()

    def copy_link(self):
        """Press the button, and return the query of what it put on the clipboard."""
        self.page.context.grant_permissions(["clipboard-read", "clipboard-write"])
        self.click("Copy link")
        self.page.locator(".abm-copy:text('Copied'), .abm-notice:visible").wait_for()
        return self.page.evaluate("navigator.clipboard.readText()").partition("?")[2]

    def click(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()

    def type(self, label, text):
        self.field(label).fill(text)
        self.field(label).press("Enter")
        self.settle()

    def choose(self, label, value):
        self.field(label).select_option(value)
        self.settle()

    def settle(self):
        """Wait until every request has been answered and drawn."""
        self.page.wait_for_selector(".abm[aria-busy=false]")

    @property
    def round(self):
        return int(self.page.inner_text("[data-round]").replace(",", ""))

    def wait_for_round(self, least):
        shown = "document.querySelector('[data-round]')?.textContent.replaceAll(',', '')"
        self.page.wait_for_function(f"parseInt({shown}) >= {least}")

    def play_to(self, least):
        self.click("Play")
        self.wait_for_round(least)
        self.click("Pause")
        self.settle()

    def add_change(self, name, value, at, until=""):
        self.field("Scheduled parameter").select_option(name)
        self.field("Scheduled value").fill(value)
        self.field("From round").fill(str(at))
        self.type("Until round", str(until))

    def replay_to(self, last_round):
        """Press Replay, and wait until it has paused by itself."""
        self.click("Replay my changes")
        self.settle()
        self.wait_for_round(last_round)
        self.page.get_by_role("button", name="Play", exact=True).wait_for()
        self.settle()

    @property
    def changes(self):
        return self.page.locator(".abm-schedule li").all_inner_texts()

    @property
    def titles(self):
        return self.page.locator(".abm-card h3").all_inner_texts()

    def download(self, item):
        self.page.get_by_text("Download", exact=True).click()
        return self.saved_by(item)

    def history(self):
        return table(self.download("History (CSV)"))

    def agents(self):
        return table(self.download("Agents (CSV)"))

    def saved_by(self, button):
        with self.page.expect_download() as download:
            self.click(button)
        return Path(download.value.path()).read_bytes()
