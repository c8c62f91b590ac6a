"""`python docs/tables.py` rewrites the parameter tables in these pages from the declarations.

A table follows a comment such as `<!-- parameters: silence -->`. With `odd:` in place of
`parameters:`, it is the table of an ODD description: the model with its default network, and
without the options that only say how it is run and measured.
"""

import re
from collections.abc import Iterable
from pathlib import Path

from abm.engine.parameters.declarations import own_parameters, parameters_on
from abm.models import model_named
from abm.parameters import Parameter

_TABLE = re.compile(r"(<!-- (parameters|odd): (\w+) -->\n)(\n(\|.*\n)+)?")
_HOW_IT_IS_RUN = {"rounds", "rounds_per_step", "until", "compiled", "measure_committed"}


def table(parameters: Iterable[Parameter]) -> str:
    lines = ["| Name | Default | Values | Live | Meaning |", "|---|---|---|---|---|"]
    for p in parameters:
        default = "" if p.default is None else f"`{p.default}`"
        values = p.allowed + (", or one for each agent" if p.per_agent else "")
        lines.append(f"| `{p.name}` | {default} | {values} | {'yes' * p.live} | {p.help} |")
    return "\n".join(lines) + "\n"


def parameters_for(kind: str, model: str) -> Iterable[Parameter]:
    if kind == "parameters":
        return own_parameters(model_named(model)).values()
    return [
        p for name, p in parameters_on(model_named(model)).items() if name not in _HOW_IT_IS_RUN
    ]


def updated(page: str) -> str:
    return _TABLE.sub(
        lambda match: f"{match[1]}\n{table(parameters_for(match[2], match[3]))}", page
    )


if __name__ == "__main__":
    for path in Path(__file__).parent.glob("*.md"):
        path.write_text(updated(path.read_text(encoding="utf-8")), encoding="utf-8")
