"""The widget that joins a `Session` to its page in the browser."""

import math
from pathlib import Path
from typing import Any

import anywidget
import networkx as nx
import numpy as np
import pandas as pd
import traitlets

from abm.app.controls import UPLOAD
from abm.app.scenario import Scenario
from abm.app.session import Session
from abm.app.upload import Uploaded
from abm.engine.model import PairModel
from abm.files.sources import network_source
from abm.networks import Network

_STATIC = Path(__file__).with_name("static")


class Laboratory(anywidget.AnyWidget):
    """The live page, for a notebook.

    Parameters
    ----------
    whole_page
        Whether it fills the window and keeps its settings in the address, as in `abm serve`.
    **settings
        Those of a link: `preset`, `model`, `agent_class`, `network`, `seed`, `speed`, `schedule`
        and the model's parameters. Here `model` and `agent_class` may also be classes, and
        `network` may be a networkx graph or what `load_network` returns.

    Examples
    --------
    >>> lab = Laboratory(model="mistrust", network="lattice", n=2500, seed=1)
    >>> lab.model.round, len(lab.history)
    (0, 1)
    """

    _esm = (_STATIC / "loader.js").read_text("utf-8")
    _css = "\n".join(path.read_text("utf-8") for path in sorted(_STATIC.glob("*.css")))
    modules = traitlets.Dict(
        {
            path.relative_to(_STATIC).as_posix(): path.read_text("utf-8")
            for path in _STATIC.rglob("*.js")
        }
    ).tag(sync=True)
    whole_page = traitlets.Bool().tag(sync=True)

    def __init__(self, *, whole_page: bool = False, **settings: Any) -> None:
        graph = None
        if isinstance(given := settings.get("network"), nx.Graph | Network):
            graph = Uploaded(network_source(given).build({}, 0), None, None, {})
            settings["network"] = UPLOAD
        self.session = Session(Scenario.of(settings), graph)
        if not whole_page:
            self.session.history()  # which starts the run, so that the cell shows any error
        self._latest: dict[str, tuple[dict[str, Any], list[bytes]]] = {}
        """The latest reply to each view of the widget, of which a notebook may have several."""
        super().__init__(whole_page=whole_page)
        self.on_msg(self._answer)

    @property
    def model(self) -> PairModel:
        """The model that is on show. Each restart makes a new one, so ask again after that."""
        self.session.run.is_shared = True
        return self.session.run.model

    @property
    def history(self) -> pd.DataFrame:
        """The measures from round 0 to now, as in the download."""
        return self.session.history()

    def _answer(self, _widget: Any, request: dict[str, Any], buffers: list[Any]) -> None:
        """Answer a request. The browser repeats one that goes unanswered, and it counts once."""
        view, number = request["view"], request["number"]
        if view not in self._latest or number > self._latest[view][0]["number"]:
            reply = self.session.answer({**request, "data": buffers[0]} if buffers else request)
            arrays: list[bytes] = []
            self._latest[view] = pack({**reply, "view": view, "number": number}, arrays), arrays
        self.send(*self._latest[view])

    def close(self) -> None:
        if "session" in vars(self):  # a widget that refused its settings is closed too
            self.session.close()
        super().close()


def pack(value: Any, buffers: list[bytes]) -> Any:
    """Make a reply fit for JSON: arrays move to `buffers`, and what is not finite becomes null."""
    if isinstance(value, dict):
        return {name: pack(item, buffers) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [pack(item, buffers) for item in value]
    if isinstance(value, bytes):
        value = np.frombuffer(value, np.uint8)
    if isinstance(value, np.ndarray):
        buffers.append(value.tobytes())
        return {"$buffer": len(buffers) - 1, "type": value.dtype.name}
    if isinstance(value, np.generic):
        value = value.item()
    return None if isinstance(value, float) and not math.isfinite(value) else value
