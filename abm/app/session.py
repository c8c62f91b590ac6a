"""One tab's laboratory. It answers each request with a frame, and does nothing in between."""

import logging
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from abm.app import downloads
from abm.app.agent_table import agent_facts, agent_table
from abm.app.live_run import LiveRun
from abm.app.overlays import Overlays
from abm.app.page_sweep import PageSweep
from abm.app.run_manager import RunManager
from abm.app.scenario import SEED, Scenario
from abm.app.scene import catalogue, plan_of, scene_of
from abm.app.script import script
from abm.app.suggested_range import usable_range
from abm.app.upload import Upload
from abm.app.upload_questions import in_dialog_words
from abm.errors import InputError

Reply = dict[str, Any]
_COMMANDS: dict[str, Callable[..., Reply | None]] = {}


def command(method: Callable[..., Reply | None]) -> Callable[..., Reply | None]:
    """Let the browser call a method."""
    _COMMANDS[method.__name__] = method
    return method


class Session:
    """Carries out the browser's commands. `first` is what it opens if there is no link."""

    def __init__(self, first: Scenario) -> None:
        self._first = first
        self._runs, self._overlays = RunManager(), Overlays()
        self._upload, self._experiment = Upload(), PageSweep()
        self._shown: LiveRun | None = None
        """The run whose scene the browser has."""

    @property
    def run(self) -> LiveRun:
        return self._runs.run

    def answer(self, request: dict[str, Any]) -> Reply:
        """Carry out any command `do` with its `args`, run `rounds`, and return the frame."""
        reply: Reply = {}
        try:
            if name := request.get("do"):
                data = {"data": request["data"]} if "data" in request else {}
                reply |= _COMMANDS[name](self, **request.get("args", {}), **data) or {}
        except Exception as error:
            reply["error"] = _message(error)
        try:
            stopped = self._advance(int(request.get("rounds", 0)))
            reply |= self._frame(request.get("hover"), stopped)
            if name or "cards" in reply:
                reply["plan"] = plan_of(self._runs)
        except Exception as error:
            reply.setdefault("error", _message(error))
        if self._runs.notices:
            reply["notice"], self._runs.notices = " ".join(self._runs.notices), []
        return reply

    def close(self) -> None:
        """Free the model, the threads and the uploaded files."""
        for part in (self._overlays, self._upload, self._experiment):
            part.close()
        self._runs, self._shown = RunManager(), None

    # Choosing what runs. A reply with `speed` has the browser take up that speed.

    @command
    def open(self, link: str = "") -> Reply:
        """Answer a page that has just loaded, or a notebook that shows the widget once more."""
        reply: Reply = {"catalogue": catalogue()}
        self._shown = None
        try:
            if link:
                self._runs.open_link(link)
            elif not self._runs.has_run:
                self._runs.start(self._first)
        except Exception as error:
            reply["error"] = f"Those settings could not be opened: {_message(error)}"
            self._runs.start(Scenario.of({}))
        return reply | {"speed": self.run.scenario.speed}

    @command
    def preset(self, name: str) -> Reply:
        self._runs.start(Scenario.of({"preset": name}))
        return {"speed": self.run.scenario.speed}

    @command
    def model(self, name: str) -> Reply:
        self._runs.switch_model(name)
        return {"speed": self.run.scenario.speed}

    @command
    def network(self, name: str) -> None:
        self._runs.switch_network(name)

    @command
    def seed(self, value: str) -> None:
        seed = SEED.check(value.strip())
        self._runs.restart(lambda scenario: replace(scenario, seed=seed))

    @command
    def reset(self) -> None:
        self._runs.restart()

    @command
    def set(self, values: dict[str, Any], gesture: int | None = None) -> None:
        """Change the running model if all these parameters allow it, and otherwise restart."""
        parameters = self.run.parameters
        if all(name in parameters and parameters[name].live for name in values):
            self._runs.change(values, gesture)
        else:
            self._runs.restart(lambda scenario: scenario.with_values(values))

    @command
    def schedule(self, entries: Any) -> None:
        self._runs.reschedule(entries)

    @command
    def replay(self) -> None:
        self._runs.replay()

    @command
    def choose(self, label: str, value: str) -> None:
        """Note what the viewer has picked in a panel's list."""
        self._runs.choices[str(label)] = str(value)

    # The user's own network.

    @command
    def receive(self, role: str, name: str, offset: int, data: bytes = b"") -> None:
        self._upload.receive(role, name, offset, data)

    @command
    def preview(self, options: dict[str, Any]) -> Reply:
        """What the files hold, and the columns that the user chose last time."""
        runs = self._runs
        earlier = runs.factory.uploaded.keywords if runs.factory.uploaded else runs.awaited_upload
        chosen = {"group": earlier.get("group")} | runs.columns_of_upload
        return {"preview": self._upload.preview(options) | {"chosen": chosen}}

    @command
    def use_upload(self, options: dict[str, Any], group: str, **columns: str) -> None:
        try:
            self._runs.use_upload(self._upload.read(options, group), columns)
        except InputError as error:
            raise InputError(in_dialog_words(str(error))) from None

    # Taking results away.

    @command
    def download(self, name: str) -> Reply:
        files = {
            "history.csv": lambda: downloads.csv_bytes(downloads.history(self.run)),
            "agents.csv": lambda: downloads.csv_bytes(agent_table(self.run.model), index=True),
            "run.py": lambda: script(self.run, self._runs.factory.uploaded).encode(),
            "experiment.csv": lambda: downloads.csv_bytes(self._experiment.runs),
        }
        return {"file": files[name]()}

    @command
    def suggest_range(self, name: str) -> Reply:
        return {"range": usable_range(self.run.present, name, self._runs.factory.build)}

    @command
    def compare_sweep(self) -> Reply:
        """The settings that have changed since the last experiment began."""
        return {"changed": self._experiment.changes(self.run.present, self._runs.factory.uploaded)}

    @command
    def sweep(self, **design: Any) -> None:
        self._experiment.start(self.run.present, self._runs.factory.uploaded, **design)

    @command
    def cancel_sweep(self) -> None:
        self._experiment.cancel()

    @command
    def plot_sweep(self, measure: str) -> Reply:
        return {"file": self._experiment.plot(measure)}

    # Frames.

    def _advance(self, rounds: int) -> bool:
        """Run some rounds, and return whether play should stop. A new run first shows round 0."""
        if self._shown is not self.run:
            return False
        if rounds:
            self._runs.settle_start()
            self._shown = self.run  # the scene still holds, since only live parameters changed
        return self.run.advance(rounds)

    def _frame(self, hover: int | None, stopped: bool) -> Reply:
        run, view, row = self.run, self.run.view, self.run.row()
        if is_new := self._shown is not run:
            self._overlays.forget()
        reply = view.card_news(row.measures, is_new)
        reply["frame"] = view.frame(row.measures) | {
            "round": row.round,
            "measures": row.measures,
            "live": row.live,
            "locked": run.locked,
            "stopped": stopped,
        }
        reply |= self._overlays.news(run, row.live)
        reply["drawing"] = view.drawing.news(is_new)
        reply["settling"] = view.drawing.is_settling
        reply["experiment"] = self._experiment.news()
        reply["rows"] = run.recording.news(is_new)
        if is_new:
            reply["scene"] = scene_of(self._runs)
        elif hover is not None and 0 <= hover < run.model.network.n:
            reply["frame"]["agent"] = agent_facts(run.model, hover)
        self._shown = run
        return reply


def _message(error: Exception) -> str:
    """The text to show. Any error but bad input is a bug, so its traceback is logged too."""
    if isinstance(error, InputError):
        return str(error)
    logging.getLogger(__name__).error("a request from the page failed", exc_info=error)
    return f"{type(error).__name__}: {error}"
