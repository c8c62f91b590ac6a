"""One tab's laboratory. It answers each request with a frame, and does nothing in between."""

import gc
import logging
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from abm.app import downloads
from abm.app.controls import UPLOAD
from abm.app.experiment import Experiment
from abm.app.factory import Factory
from abm.app.overlays import BIFURCATION_SPANS, Overlays
from abm.app.run import Run
from abm.app.scenario import SEED, Scenario
from abm.app.scene import catalogue, scene_of
from abm.app.upload import Upload
from abm.errors import InputError

Reply = dict[str, Any]
_LARGE = 20_000
_COMMANDS: dict[str, Callable[..., Reply | None]] = {}


def command(method: Callable[..., Reply | None]) -> Callable[..., Reply | None]:
    """Let the browser call a method."""
    _COMMANDS[method.__name__] = method
    return method


class Session:
    run: Run

    def __init__(self, scenario: Scenario) -> None:
        self._first = scenario
        self._factory, self._overlays = Factory(), Overlays()
        self._upload, self._experiment = Upload(), Experiment()
        self._scene: Reply | None = None
        """A scene that the browser has yet to get."""

    def answer(self, request: dict[str, Any]) -> Reply:
        """Carry out any command `do` with its `args`, run `rounds`, and give the frame."""
        reply: Reply = {}
        try:
            if name := request.get("do"):
                data = {"data": request["data"]} if "data" in request else {}
                reply |= _COMMANDS[name](self, **request.get("args", {}), **data) or {}
        except Exception as error:
            reply["error"] = _message(error)
        try:
            if self._scene is None:
                self.run.advance(int(request.get("rounds", 0)))
            reply |= self._frame(request.get("hover"))
        except Exception as error:
            reply.setdefault("error", _message(error))
        return reply

    def close(self) -> None:
        for part in (self._overlays, self._upload, self._experiment):
            part.close()
        vars(self).pop("run", None)
        self._factory = Factory()

    @command
    def open(self, link: str = "") -> Reply:
        """Greet a page that has just loaded. After a bad link, it gets the usual scenario."""
        reply: Reply = {"catalogue": catalogue()}
        try:
            if link:
                self._start(Scenario.from_link(link), new_speed=True)
            elif "run" in vars(self):  # a notebook shows the widget once more
                self._show(self.run, new_speed=True)
            else:
                self._start(self._first, new_speed=True)
        except Exception as error:
            reply["error"] = f"Those settings could not be opened: {_message(error)}"
            self._start(Scenario.of({}), new_speed=True)
        return reply

    @command
    def preset(self, name: str) -> None:
        self._start(Scenario.of({"preset": name}), new_speed=True)

    @command
    def model(self, name: str) -> None:
        self._start(self.run.present.with_model(name), new_speed=True)

    @command
    def network(self, name: str) -> None:
        self._start(self.run.present.with_network(name))

    @command
    def seed(self, value: str) -> None:
        self._start(replace(self.run.present, seed=SEED.check(value.strip())))

    @command
    def reset(self) -> None:
        self._start(self.run.present)

    @command
    def set(self, values: dict[str, Any]) -> Reply | None:
        """Change the running model if all these parameters allow it, and otherwise restart."""
        parameters = self.run.parameters
        if all(name in parameters and parameters[name].live for name in values):
            self.run.change(values)
            return {"link": self.run.present.link}
        self._start(self.run.present.with_values(values))
        return None

    @command
    def schedule(self, entries: Any) -> None:
        self._start(self.run.present.with_schedule(entries))

    @command
    def replay(self) -> None:
        """Start again, with the changes that were made by hand as a schedule."""
        self._start(self.run.scenario.with_schedule(self.run.exact.schedule))

    @command
    def choose(self, panel: str, value: str) -> None:
        if panel == "bifurcation" and value in BIFURCATION_SPANS:
            self._overlays.parameter = value
        elif panel == "network" and value in self.run.view.fields:
            self.run.view.colour_by(value)

    @command
    def receive(self, role: str, name: str, offset: int, data: bytes = b"") -> None:
        self._upload.receive(role, name, offset, data)

    @command
    def preview(self, options: dict[str, Any]) -> Reply:
        return self._upload.preview(options)

    @command
    def use_upload(self, options: dict[str, Any], group: str) -> None:
        before, self._factory.uploaded = self._factory.uploaded, self._upload.read(options, group)
        try:
            self._start(self.run.present.with_network(UPLOAD))
        except Exception:
            self._factory.uploaded = before
            raise

    @command
    def download(self, name: str) -> Reply:
        files = {
            "history.csv": lambda: downloads.csv_bytes(downloads.history(self.run)),
            "agents.csv": lambda: downloads.csv_bytes(self.run.model.agent_frame(), index=True),
            "run.py": lambda: downloads.script(self.run, self._factory.uploaded).encode(),
            "experiment.csv": lambda: downloads.csv_bytes(self._experiment.runs),
        }
        return {"file": files[name]()}

    @command
    def sweep(self, **design: Any) -> None:
        self._experiment.start(self.run.present, self._factory.uploaded, **design)

    @command
    def cancel_sweep(self) -> None:
        self._experiment.cancel()

    @command
    def plot_sweep(self, measure: str) -> Reply:
        return {"file": self._experiment.plot(measure)}

    def _start(self, scenario: Scenario, new_speed: bool = False) -> None:
        """Replace the run, but only once the new one is known to work."""
        self._show(Run(scenario, self._factory.build(scenario)), new_speed)
        if self.run.model.network.n > _LARGE:
            gc.collect()  # a model is a reference cycle, so the last one would linger

    def _show(self, run: Run, new_speed: bool) -> None:
        uploaded = self._factory.uploaded
        self._scene = scene_of(run) | {
            "upload": uploaded and uploaded.file,
            "speed": run.scenario.speed if new_speed else None,
            "bifurcation": self._overlays.parameter,
        }
        self.run = run
        self._overlays.forget()

    def _frame(self, hover: int | None) -> Reply:
        run, scene, row = self.run, self._scene, self.run.row()
        reply = {
            "frame": {
                **run.view.frame(),
                "round": row.round,
                "measures": row.measures,
                "live": row.live,
                "locked": run.locked,
                "marks": list(run.marks),
                "stopped": not run.model.running,
            },
            **self._overlays.news(run, row.live),
            "experiment": self._experiment.news(),
            "rows": run.recording.news(everything=scene is not None),
        }
        if scene is not None:
            reply |= {"scene": scene, "link": run.present.link}
        elif hover is not None and hover < run.model.network.n:
            reply["frame"]["agent"] = run.view.agent(hover)
        self._scene = None
        return reply


def _message(error: Exception) -> str:
    """Anything but bad input is a fault in a model or a plugin, whose author needs the trace."""
    if isinstance(error, InputError):
        return str(error)
    logging.getLogger(__name__).error("a request from the page failed", exc_info=error)
    return f"{type(error).__name__}: {error}"
