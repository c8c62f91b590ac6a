"""The query of a link to the page, written from settings and read back into them."""

import contextlib
import json
from urllib.parse import parse_qsl, urlencode

from abm.app.scenario import RawSettings
from abm.engine.model import PairModel

MAX_LINK_LENGTH = 30_000
"""The server refuses a request whose address and headers together pass 64 kB."""
_AS_JSON = ("schedule", "upload")


def write_link(settings: RawSettings) -> str:
    """The query for these settings, without the speed, which the browser adds."""
    texts = {name: _as_text(name, value) for name, value in settings.items() if name != "speed"}
    return urlencode(texts, safe=",")


def _as_text(name: str, value: object) -> str:
    if name in _AS_JSON:
        return json.dumps(value, separators=(",", ":"))
    if isinstance(value, type):
        return value.name if issubclass(value, PairModel) else value.__name__
    return str(value)


def read_link(query: str) -> RawSettings:
    """The settings in a query. Broken JSON stays as text, for the checks to refuse."""
    settings: RawSettings = dict(parse_qsl(query.removeprefix("?")))
    for name in settings.keys() & _AS_JSON:
        with contextlib.suppress(ValueError, RecursionError):
            settings[name] = json.loads(settings[name])
    return settings
