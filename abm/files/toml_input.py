"""Reading the TOML files of experiments and fits."""

import json
import re
import tomllib
from collections.abc import Iterator
from typing import Any

from abm.errors import printable
from abm.files.reading import InputFile

_CONTROL_CHARACTER = re.compile(r"[\b\t\n\f\r]")
_BACKSLASH = (
    "between double quotes, a backslash starts an escape such as \\n; write a path with forward "
    "slashes, as in \"data/edges.csv\", or between single quotes, as in 'data\\edges.csv'"
)
_SPELLING = 'In TOML, write 0.1 and not .1, true and not True, and text in quotes, as in "karate"'


def read_toml(file: InputFile) -> dict[str, Any]:
    """Read a TOML file into a dict, and explain the usual mistakes.

    Between double quotes a backslash starts an escape, so a Windows path is either invalid or
    silently read as another. Both cases are refused.
    """
    with file.open_text() as stream:
        text = stream.read()
    try:
        given = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        # Before Python 3.14 the error has no field for its line.
        place = re.search(r"at line (\d+)", str(error))
        line = int(place[1]) if place else text.rstrip().count("\n") + 1
        written = text.split("\n")[line - 1]
        if path := re.search(r'"[^"]*\\[^"]*"', written):
            raise file.error(f"{path[0]}: {_BACKSLASH}", line) from None
        shown = printable(written.strip()[:200])
        advice = "" if _is_toml(written) else f"\n{_SPELLING}"
        raise file.error(f"is not TOML: {error}\n    {shown}{advice}") from None
    for value in _texts_in(given):
        if _CONTROL_CHARACTER.search(value) and re.search(r"\.\w+\Z", value):
            raise file.error(f"{json.dumps(value, ensure_ascii=False)}: {_BACKSLASH}")
    return given


def _is_toml(line: str) -> bool:
    try:
        tomllib.loads(line)
    except tomllib.TOMLDecodeError:
        return False
    return True


def _texts_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for entry in value.values() if isinstance(value, dict) else value:
            yield from _texts_in(entry)
