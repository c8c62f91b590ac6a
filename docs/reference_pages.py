"""The site's reference: a page for each public name and each command, and lists of them by topic.

The text comes from the docstrings, the declarations of parameters and the commands' own help.
"""

import contextlib
import dataclasses
import importlib
import inspect
import io
import textwrap
from collections.abc import Iterator, Mapping

import mesa

import abm
from abm.cli import COMMANDS, main
from abm.engine.parameters.declarations import own_parameters
from abm.engine.population.declarations import FromModel
from abm.models import MODELS
from abm.networks import NETWORKS
from abm.parameters import Parameter

PACKAGES = ("app", "experiments", "fitting", "models", "networks", "plots", "reproduce", "theory")
"""The packages whose `__all__` is public, as that of `abm` is."""

THEORY_PLOTS = ("analysis", "bifurcation", "game", "influence", "phase")
"""The modules in `abm.plots` whose `plot_` functions are public."""

IN_THE_MANUAL = (
    "abm.models.mistrust.rule.influence",
    "abm.models.mistrust.rule.weigh",
    "abm.models.silence.measures.group_measures",
    "abm.models.silence.rule.learn",
    "abm.models.silence.rule.p_express",
    "abm.models.silence.rule.reward",
    "abm.plots.legends.legend_below",
)
"""Further names, which are public because the manual shows them."""

TOPICS = {
    "Models and their agents": ("abm.models",),
    "Writing a model": ("abm.engine", "abm.parameters"),
    "Networks and files": ("abm.networks", "abm.files"),
    "Sweeps": ("abm.experiments", "abm.stats"),
    "Fits": ("abm.fitting",),
    "Theory": ("abm.theory",),
    "Plots": ("abm.plots",),
    "The page and the report": ("abm.app", "abm.reproduce"),
    "Errors and warnings": ("abm.errors",),
}
"""Each topic lists the names that are defined in these packages."""

WITHOUT_DOCSTRING = {
    "abm.Unfollow": (
        "abm.engine",
        "Write `unfollow: abm.Unfollow = 0.0` in a model to give it the chance of moving a tie.",
    ),
    "abm.Follow": (
        "abm.engine",
        'Write `follow: abm.Follow = "random"` in a model to give it a choice of where ties move.',
    ),
    "abm.models.MODELS": ("abm.models", "The registered model classes, by name."),
    "abm.networks.NETWORKS": ("abm.networks", "The registered generators of networks, by name."),
    "abm.app.Page": (
        "abm.app",
        "The Solara component that gives each browser tab a `Laboratory` of its own.",
    ),
}
"""The package and the description of each public value that is no class or function."""


def public_names() -> Iterator[tuple[str, object]]:
    """Yield each public name with its value. If a value has several, the shortest comes first."""
    for module in (abm, *(importlib.import_module(f"abm.{name}") for name in PACKAGES)):
        for name in module.__all__:
            yield f"{module.__name__}.{name}", getattr(module, name)
    for source in NETWORKS.values():
        if source.function.__module__.startswith("abm."):
            yield f"{source.function.__module__}.{source.name}", source.function
    for module in (importlib.import_module(f"abm.plots.{name}") for name in THEORY_PLOTS):
        for name, value in vars(module).items():
            if name.startswith("plot_") and value.__module__ == module.__name__:
                yield f"{module.__name__}.{name}", value
    for name in IN_THE_MANUAL:
        module_name, _, attribute = name.rpartition(".")
        yield name, getattr(importlib.import_module(module_name), attribute)


def reference_pages() -> dict[str, str]:
    """Return the text of each page, by the name of its file."""
    names_by_value: dict[int, list[str]] = {}
    values = {name: value for name, value in public_names() if not inspect.ismodule(value)}
    for name, value in values.items():
        names_by_value.setdefault(id(value), []).append(name)
    entries = {name: values[name] for name, *_ in names_by_value.values()}

    classes = {value for value in entries.values() if inspect.isclass(value)}
    pages = {
        f"names/{_file_name(name, values[name])}.rst": _entry(name, values[name], others, classes)
        for name, *others in names_by_value.values()
    }
    for number, (title, packages) in enumerate(TOPICS.items(), 1):
        listed = {n: v for n, v in entries.items() if _package(n, v).startswith(packages)}
        pages[f"topics/{number:02}.rst"] = _topic(title, listed)
    return pages | {"topics/commands.rst": _commands()}


def _package(name: str, value: object) -> str:
    return WITHOUT_DOCSTRING[name][0] if name in WITHOUT_DOCSTRING else value.__module__


def _file_name(name: str, value: object) -> str:
    """`Basins` and `basins` need different files also where a file's name ignores case."""
    return f"{name}-class" if inspect.isclass(value) else name


def _heading(text: str, line: str = "=") -> str:
    return f"{text}\n{line * len(text)}\n\n"


def _topic(title: str, entries: dict[str, object]) -> str:
    table = contents = ""
    for name in sorted(entries, key=lambda name: (name.count("."), name.lower())):
        table += f"   * - `{name}`\n     - {_summary(name, entries[name])}\n"
        contents += f"   {name.rpartition('.')[2]} <../names/{_file_name(name, entries[name])}>\n"
    return f"{_heading(title)}.. list-table::\n\n{table}\n.. toctree::\n   :hidden:\n\n{contents}"


def _summary(name: str, value: object) -> str:
    text = WITHOUT_DOCSTRING[name][1] if name in WITHOUT_DOCSTRING else inspect.getdoc(value)
    return " ".join(text.partition("\n\n")[0].split())


def _entry(name: str, value: object, other_names: list[str], public_classes: set[type]) -> str:
    module, _, short = name.rpartition(".")
    title = name if name.count(".") < 3 else short  # a longer one would not fit on a line
    text = f"{_heading(title)}.. currentmodule:: {module}\n\n"
    if name in WITHOUT_DOCSTRING:
        text += f".. py:data:: {short}\n\n   {_summary(name, value)}\n"
    elif inspect.isclass(value):
        text += _class_entry(short, value, public_classes)
    else:
        text += f".. autofunction:: {short}\n\n"
        if short in NETWORKS:
            text += f'   A model gets this network with ``network="{short}"``.\n\n'
            text += _parameter_list("Parameters", NETWORKS[short].parameters)
    return text + "".join(f"\nIt is also available as ``{other}``.\n" for other in other_names)


def _parameter_list(title: str, parameters: Mapping[str, Parameter]) -> str:
    """List declared parameters in the form that those of a docstring get."""
    entries = (f"      **{n}** : {p.allowed}\n         {p.help}\n" for n, p in parameters.items())
    return f"   :{title}:\n{''.join(entries)}" if parameters else ""


def _members(cls: type, public_bases: list[type]) -> list[str]:
    """List a class's public members, without those that its parameters or a base class describe."""
    ours = [c for c in cls.__mro__ if c.__module__.startswith("abm.") and c not in public_bases]
    names = {name for c in ours for name in (*vars(c), *inspect.get_annotations(c))}
    if issubclass(cls, abm.PairModel):
        names -= own_parameters(cls).keys()
    if dataclasses.is_dataclass(cls):
        names -= {field.name for field in dataclasses.fields(cls)}
    inherited = {name for base in cls.__mro__ if base not in ours for name in dir(base)}
    return sorted(
        name
        for name in names
        if not name.startswith("_") and (name not in inherited or _has_docstring(cls, name))
    )


def _has_docstring(cls: type, name: str) -> bool:
    member = inspect.getattr_static(cls, name, None)
    return (inspect.isfunction(member) or isinstance(member, property)) and bool(member.__doc__)


def _class_entry(short: str, cls: type, public_classes: set[type]) -> str:
    bases = [base for base in cls.__mro__[1:] if base in public_classes]
    text = f".. autoclass:: {short}\n"
    if members := _members(cls, bases):
        text += f"   :members: {', '.join(members)}\n   :undoc-members:\n"
    links = [f"`~{_public_name(base)}`" for base in bases]
    links += [f"`mesa.{c.__name__}`" for c in (mesa.Agent, mesa.Model) if issubclass(cls, c)]
    if links:
        text += f"\n   It inherits from {', '.join(links)}.\n"
    if issubclass(cls, abm.PairModel):
        text += _model_parameters(cls)
    return text


def _model_parameters(cls: type[abm.PairModel]) -> str:
    """Say what a model's docstring does not: only that of a registered model has its parameters."""
    generator = _public_name(NETWORKS[cls.default_network].function)
    text = f"\n   It also takes the parameters of its network, by default `~{generator}`.\n\n"
    if hasattr(cls, "agent_class"):
        text += f"   Its agents are of the class `~{_public_name(cls.agent_class)}`.\n\n"
    if cls not in MODELS.values():
        text += _parameter_list("Model parameters", own_parameters(cls))
    return text


def describe_declaration(app, kind, name, value, options, lines: list[str]) -> None:
    """Give autodoc a sentence for an agent's declared number, which has no docstring of its own."""
    if isinstance(value, FromModel):
        lines[:] = ["Her value of the model's parameter of this name."]
    elif isinstance(value, abm.State):
        lines[:] = ["A number that each agent has, declared as a `~abm.State`."]


def _public_name(value: object) -> str:
    return next(name for name, other in public_names() if other is value)


def _commands() -> str:
    text = _heading("The command line") + _help_of()
    for command in COMMANDS:
        text += _heading(f"abm {command}", "-") + _help_of(command)
    text += _heading("The parameters of each model", "-")
    text += "``abm run MODEL --help`` lists them. So does the page of the model's class:\n\n"
    for name, model in MODELS.items():
        text += f"- ``{name}`` is `abm.{model.__name__}`.\n"
    return text


def _help_of(*command: str) -> str:
    with contextlib.redirect_stdout(io.StringIO()) as printed, contextlib.suppress(SystemExit):
        main([*command, "--help"])
    return f"::\n\n{textwrap.indent(printed.getvalue(), '   ')}\n"
