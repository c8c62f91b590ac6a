"""Debian's Firefox, driven over WebDriver BiDi. Playwright needs a patched build of its own."""

import contextlib
import json
import shutil
import subprocess
import time

from websockets.sync.client import connect

from .browser import PATIENCE

FIREFOX = next(filter(None, map(shutil.which, ("firefox-esr", "firefox"))), None)


class FirefoxTab:
    """One tab. `faults` gathers the errors that its page logs."""

    def __init__(self, socket):
        self._socket, self._number, self.faults = socket, 0, []
        self._call("session.new", capabilities={})
        self._call("session.subscribe", events=["log.entryAdded"])
        self._tab = self._call("browsingContext.create", type="tab")["context"]
        size = {"width": 1366, "height": 768}
        self._call("browsingContext.setViewport", context=self._tab, viewport=size)

    def open(self, url):
        self._call("browsingContext.navigate", context=self._tab, url=url, wait="complete")

    def evaluate(self, expression):
        reply = self._call(
            "script.evaluate",
            expression=f"JSON.stringify(({expression}) ?? null)",
            target={"context": self._tab},
            awaitPromise=False,
        )
        assert reply["type"] == "success", reply
        return json.loads(reply["result"]["value"])

    def wait_for(self, expression):
        deadline = time.monotonic() + PATIENCE
        while not self.evaluate(expression):
            assert time.monotonic() < deadline, (expression, self.faults)
            time.sleep(0.05)

    def click(self, selector):
        """Click the middle of an element with the mouse."""
        box = self.evaluate(f"document.querySelector({selector!r}).getBoundingClientRect()")
        x, y = int(box["x"] + box["width"] / 2), int(box["y"] + box["height"] / 2)
        press = [{"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp")]
        steps = [{"type": "pointerMove", "x": x, "y": y}, *press]
        mouse = {"type": "pointer", "id": "mouse", "actions": steps}
        self._call("input.performActions", context=self._tab, actions=[mouse])

    def _call(self, method, **params):
        self._number += 1
        self._socket.send(json.dumps({"id": self._number, "method": method, "params": params}))
        while (message := json.loads(self._socket.recv(PATIENCE))).get("id") != self._number:
            if message["params"].get("level") == "error":
                self.faults.append(message["params"]["text"])
        assert message["type"] == "success", message
        return message["result"]


@contextlib.contextmanager
def firefox(profile):
    """Start Firefox with a new profile in this folder, and yield a tab."""
    profile.mkdir()
    # Without names to look up, it cannot call its makers.
    (profile / "user.js").write_text('user_pref("network.dns.disabled", true);\n')
    words = [FIREFOX, "--headless", "--no-remote", "--profile", profile]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([*words, "--remote-debugging-port", "0"], **quiet) as process:
        try:
            address = f"ws://127.0.0.1:{_port(profile, process)}/session"
            with connect(address, proxy=None, max_size=None) as socket:
                yield FirefoxTab(socket)
        finally:
            process.terminate()


def _port(profile, process):
    """The port on which Firefox listens, which it writes to its profile once it is ready."""
    deadline = time.monotonic() + PATIENCE
    while process.poll() is None and time.monotonic() < deadline:
        with contextlib.suppress(OSError, ValueError):
            return json.loads((profile / "WebDriverBiDiServer.json").read_text())["ws_port"]
        time.sleep(0.1)
    raise RuntimeError("Firefox did not start")
