"""The widget that joins a `Session` to its page in the browser."""

import math
from pathlib import Path
from typing import Any

import anywidget
import numpy as np
import traitlets

from abm.app.scenario import Scenario
from abm.app.session import Session

_STATIC = Path(__file__).with_name("static")


class Laboratory(anywidget.AnyWidget):
    """The live page, for a notebook. Its keywords are those of a link.

    Examples
    --------
    >>> Laboratory(preset="echo_chambers")  # doctest: +SKIP
    >>> Laboratory(model="mistrust", network="lattice", n=2500, seed=1)  # doctest: +SKIP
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
    """Whether it fills the window, and keeps its settings in the address."""

    def __init__(self, *, whole_page: bool = False, **settings: Any) -> None:
        self.session = Session(Scenario.of(settings))
        self._latest: dict[str, tuple[dict[str, Any], list[bytes]]] = {}
        """The latest reply to each view of the widget, of which a notebook may have several."""
        super().__init__(whole_page=whole_page)
        self.on_msg(self._answer)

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
