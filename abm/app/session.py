"""One tab's laboratory. It answers each request with a frame, and does nothing in between."""

import copy
import logging
from bisect import bisect_left
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import pandas as pd

from abm.app import downloads
from abm.app.agent_table import agent_facts, agent_table
from abm.app.classes import chosen_agent_class, models
from abm.app.controls import read
from abm.app.error_messages import error_message
from abm.app.live_run import LiveRun
from abm.app.overlays import Overlays
from abm.app.page_sweep import PageSweep
from abm.app.run_manager import RunManager
from abm.app.scenario import SEED, RawSettings, Scenario
from abm.app.scene import catalogue, plan_of, scene_of
from abm.app.schedule_entries import Entry
from abm.app.script import script
from abm.app.suggested_range import usable_range
from abm.app.upload import Upload, Uploaded
from abm.engine.model import PairModel
from abm.errors import InputError
from abm.support.out_of_memory import out_of_memory_message

Reply = dict[str, Any]
_COMMANDS: dict[str, Callable[..., Reply | None]] = {}


def command(method: Callable[..., Reply | None]) -> Callable[..., Reply | None]:
    """Let the browser call a method."""
    _COMMANDS[method.__name__] = method
    return method


class Session:
    """Carries out the browser's commands.

    `first` is what it opens if there is no link, and `graph` a network that comes with that.
    """

    def __init__(self, first: Scenario, graph: Uploaded | None = None) -> None:
        self._first = first
        self._runs, self._overlays = RunManager(), Overlays()
        self._upload, self._experiment = Upload(), PageSweep()
        self._runs.factory.uploaded = graph
        self._shown: LiveRun | None = None
        """The run whose scene the browser has."""

    @property
    def run(self) -> LiveRun:
        """The present run, which is started if nothing has been opened yet."""
        if not self._runs.has_run:
            self._runs.start(self._first)
        return self._runs.run

    def history(self) -> pd.DataFrame:
        """The table of the run so far."""
        self.run.catch_up()
        return downloads.history(self.run, self._runs.factory)

    def answer(self, request: dict[str, Any]) -> Reply:
        """Carry out any command `do` with its `args`, run `rounds`, and return the frame."""
        reply: Reply = {}
        name, before, stopped = request.get("do"), copy.copy(self._runs), True
        if before.has_run:
            with _reporting(reply):
                self.run.catch_up()
        if name:
            with _reporting(reply):
                data = {"data": request["data"]} if "data" in request else {}
                reply |= _COMMANDS[name](self, **request.get("args", {}), **data) or {}
        with _reporting(reply):
            stopped = self._advance(int(request.get("rounds", 0)))
        with _reporting(reply):
            reply |= self._frame(request.get("hover"), stopped, with_plan=bool(name))
        if "frame" not in reply:
            # The browser keeps what it shows, so we keep that run, and send all of it next time.
            self._runs, self._shown = before if before.has_run else self._runs, None
        if self._runs.notices:
            reply["notice"], self._runs.notices = " ".join(self._runs.notices), []
        return reply

    def close(self) -> None:
        """Free the model, the threads and the uploaded files."""
        for part in (self._overlays, self._upload, self._experiment):
            part.close()
        self._runs, self._shown = RunManager(), None

    @property
    def _models(self) -> dict[str, type[PairModel]]:
        """The models that a link can name, and any that a notebook gave as a class."""
        return models() | {self._first.model.name: self._first.model}

    # Choosing what runs. A reply with `speed` has the browser take up that speed.

    @command
    def open(self, link: str = "") -> Reply:
        """Answer a page that has just loaded, or a notebook that shows the widget once more."""
        reply: Reply = {"catalogue": catalogue(self._models)}
        self._shown = None
        try:
            if link:
                self._runs.open_link(link)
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
        self._runs.switch_model(self._models.get(name, name))
        return {"speed": self.run.scenario.speed}

    @command
    def agent_class(self, name: str) -> None:
        first = self._first.agent_class  # which need not be among those that can be found by name
        given = first if first and first.__name__ == name else name
        chosen = chosen_agent_class(self.run.scenario.model, given)
        self._runs.restart(lambda scenario: replace(scenario, agent_class=chosen))

    @command
    def network(self, name: str) -> None:
        self._runs.switch_network(name)

    @command
    def seed(self, value: str) -> None:
        seed = read(SEED, value)
        self._runs.restart(lambda scenario: replace(scenario, seed=seed))

    @command
    def reset(self) -> None:
        self._runs.restart()

    @command
    def set(
        self, values: RawSettings, gesture: int | None = None, slid: RawSettings | None = None
    ) -> Reply:
        """Set parameters. A slider that was `slid` along some stops goes as far as it can."""
        if slid is None:
            self._runs.set(values, gesture)
            return {}
        reply, stops = {}, slid["stops"]

        def is_refused(stop: float) -> bool:
            try:
                self._runs.set(values | {slid["name"]: stop}, gesture)
            except InputError as error:
                reply["limit"] = error_message(error)
                return True
            return False

        # Each stop that works is farther than the last that did, so the run ends on the farthest.
        if is_refused(stops[-1]):
            bisect_left(stops[:-1], True, key=is_refused)
        return reply

    @command
    def add_change(self, entry: Entry) -> None:
        self._runs.add_to_schedule(entry)

    @command
    def remove_change(self, entry: Entry) -> None:
        self._runs.remove_from_schedule(entry)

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
    def use_upload(self, options: dict[str, Any], group: str, **columns: str) -> Reply:
        """Start on the uploaded network, unless there is a `question` to answer first."""
        try:
            uploaded = self._upload.read(options, group)
            question = uploaded.question_about(columns.get("opinion", ""), columns.get("scale", ""))
            if question is None:
                self._runs.use_upload(uploaded, columns)
        except InputError as error:
            raise InputError(self._upload.without_folders(error_message(error))) from None
        return {"question": question}

    # Taking results away.

    @command
    def download(self, name: str) -> Reply:
        files = {
            "history.csv": lambda: downloads.csv_bytes(self.history()),
            "agents.csv": lambda: downloads.csv_bytes(agent_table(self.run.model), index=True),
            "network.gexf": lambda: downloads.gexf_bytes(self.run.model),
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

    def _frame(self, hover: int | None, stopped: bool, with_plan: bool) -> Reply:
        run, view, row = self.run, self.run.view, self.run.row()
        if is_new := self._shown is not run:
            self._overlays.forget()
        reply = view.news(row.measures, is_new)
        reply["frame"] |= {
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
        if with_plan or "cards" in reply:
            reply["plan"] = plan_of(self._runs)
        self._shown = run
        return reply


@contextmanager
def _reporting(reply: Reply) -> Iterator[None]:
    """Put any error into the reply, unless it has an earlier one."""
    try:
        yield
    except Exception as error:
        reply.setdefault("error", _message(error))


def _message(error: Exception) -> str:
    """The text to show. An error that may be a bug has its traceback logged too."""
    if not (isinstance(error, InputError) or out_of_memory_message(error)):
        logging.getLogger(__name__).error("a request from the page failed", exc_info=error)
    return error_message(error)
