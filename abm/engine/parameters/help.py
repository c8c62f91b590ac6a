"""Shows a model's declared parameters to `help`, `inspect.signature` and a notebook."""

import inspect
import re
import textwrap
from collections.abc import Mapping
from typing import Any

from abm.parameters import REQUIRED, Parameter

_HEADING = "Parameters\n----------\n"
_KEYWORDS = """network
    A generator's name, a file, a networkx graph or what `load_network` returns. Its own
    parameters are given as further keywords.
rng
    The seed. Without one, a seed is drawn and kept in `seed`.
agent_class
    A subclass of the model's agent.
model_reporters, agent_reporters
    More data to collect, as for `mesa.DataCollector`.
"""


def with_parameters(docstring: str | None, parameters: Mapping[str, Parameter]) -> str:
    """Give a docstring a section on these parameters, before any other, unless it has one."""
    text = inspect.cleandoc(docstring or "")
    if _HEADING in text:
        return text
    entries = "".join(map(_entry, parameters.values()))
    summary, *sections = re.split(r"\n\n(?=\w[\w ]*\n-{3,}\n)", text)
    return "\n\n".join([summary, f"{_HEADING}{entries}{_KEYWORDS}".rstrip(), *sections])


def _entry(parameter: Parameter) -> str:
    default = "" if parameter.default is REQUIRED else f", default {parameter.default!r}"
    notes = " Agents may differ in it." * bool(parameter.per_agent)
    notes += " It can change during a run." * parameter.live
    text = textwrap.indent(textwrap.fill(f"{parameter.help}{notes}".strip(), 92), "    ")
    return f"{parameter.name} : {parameter.allowed}{default}\n{text}\n"


def signature_with(function: Any, parameters: Mapping[str, Parameter]) -> inspect.Signature:
    """The signature of a function that ends in `**keywords`, with these spelled out."""
    *named, others = (
        keyword.replace(annotation=keyword.empty)
        for keyword in inspect.signature(function).parameters.values()
    )
    declared = (
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=parameter.default)
        for name, parameter in parameters.items()
    )
    return inspect.Signature([*declared, *named[1:], others])
