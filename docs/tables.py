"""`python docs/tables.py` rewrites the parameter tables in these pages from the declarations."""

import re
from pathlib import Path

from abm.models import model_named

_TABLE = re.compile(r"(<!-- parameters: (\w+) -->\n)(\n(\|.*\n)+)?")


def table(model: str) -> str:
    lines = ["| Name | Default | Values | Live | Meaning |", "|---|---|---|---|---|"]
    for p in model_named(model).own_parameters().values():
        default = "" if p.default is None else f"`{p.default}`"
        values = p.allowed + (", or one for each agent" if p.per_agent else "")
        lines.append(f"| `{p.name}` | {default} | {values} | {'yes' * p.live} | {p.help} |")
    return "\n".join(lines) + "\n"


def updated(page: str) -> str:
    return _TABLE.sub(lambda match: f"{match[1]}\n{table(match[2])}", page)


if __name__ == "__main__":
    for path in Path(__file__).parent.glob("*.md"):
        path.write_text(updated(path.read_text(encoding="utf-8")), encoding="utf-8")
