"""Reading the TOML files of experiments and fits."""

import json
import re
import tomllib
from collections.abc import Iterator
from typing import Any

from abm.files.reading import InputFile

_CONTROL_CHARACTER = re.compile(r"[\b\t\n\f\r]")
_BACKSLASH = (
    "between double quotes, a backslash starts an escape such as \\n; write a path with forward "
    "slashes, as in \"data/edges.csv\", or between single quotes, as in 'data\\edges.csv'"
)


def read_toml(file: InputFile) -> dict[str, Any]:
    """Read a TOML file into a dict, and explain the usual mistake with Windows paths.

    Between double quotes a backslash starts an escape, so such a path is either invalid or silently
    read as another. Both cases are refused.

    Parameters
    ----------
    file
        The file.

    Examples
    --------
    >>> read_toml(InputFile("experiment.toml"))["model"]  # doctest: +SKIP
    'silence'
    """
    with file.open_text() as stream:
        text = stream.read()
    try:
        given = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        place = re.search(r"at line (\d+)", str(error))
        line = int(place[1]) if place else text.rstrip().count("\n") + 1
        if path := re.search(r'"[^"]*\\[^"]*"', text.split("\n")[line - 1]):
            raise file.error(f"{path[0]}: {_BACKSLASH}", line) from None
        raise file.error(f"is not TOML: {error}") from None
    for value in _texts_in(given):
        if _CONTROL_CHARACTER.search(value) and re.search(r"\.\w+\Z", value):
            raise file.error(f"{json.dumps(value, ensure_ascii=False)}: {_BACKSLASH}")
    return given


def _texts_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for entry in value.values() if isinstance(value, dict) else value:
            yield from _texts_in(entry)
