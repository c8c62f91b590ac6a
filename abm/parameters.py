"""Parameter declarations, from which validation, CLI help, sliders and tables all derive.

A parameter is an annotated keyword of a network generator, or an annotated attribute of a model::

    trust: Annotated[float, Param("Chance that a partner is sincere.", 0, 1)] = 0.7
"""

import contextlib
import inspect
import json
import math
import numbers
import re
import textwrap
import types
import typing
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Annotated, Any, Literal, TypeVar

from abm.errors import InputError, suggest

Function = TypeVar("Function", bound=Callable[..., object])
REQUIRED = inspect.Parameter.empty
_YES_NO = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


@dataclass(frozen=True)
class Param:
    """Describes a parameter, beside its type and its default.

    Parameters
    ----------
    help
        A sentence for `--help`, the page and the manual.
    low, high
        The range that a number must be in.
    slider
        The range of its slider, if the allowed one is much wider. More than two values are the
        slider's only stops.
    live
        Whether it can change while a model runs.
    per_agent
        Whether agents may differ in it. A model's numbers may, unless this is False.
    replaces
        Parameters that it takes the place of when it is given. They are then None.
    for_group
        Another parameter and a group's number, if it gives that group its own value of that one.
    starts
        The `State` whose starting values it gives, if that has another name.
    needs
        Another parameter, without which it has no effect and is refused.
    overridable
        Whether a subclass or a network may use its name for something else.
    before_setup
        Whether it is read before the model's `setup`, which therefore cannot set it.

    Examples
    --------
    >>> trust: Annotated[float, Param("Chance that a partner is sincere.", 0, 1, live=True)] = 0.7
    """

    help: str = ""
    low: float = -math.inf
    high: float = math.inf
    slider: tuple[float, ...] | None = None
    live: bool = False
    per_agent: bool | None = None
    replaces: tuple[str, ...] = ()
    for_group: tuple[str, int] | None = None
    starts: str | None = None
    needs: str | None = None
    overridable: bool = False
    before_setup: bool = False

    def __repr__(self) -> str:
        """Show only what differs from the defaults, since a signature prints this."""
        values = ((field, getattr(self, field.name)) for field in fields(self))
        given = (f"{field.name}={value!r}" for field, value in values if value != field.default)
        return f"{type(self).__name__}({', '.join(given)})"


@dataclass(frozen=True)
class Parameter(Param):
    """A whole declaration: the `Param`, with the name, type and default that stand beside it."""

    name: str = ""
    kind: type = object
    """int, float, bool or str; `object` for anything else, which is passed on unchecked."""
    default: Any = None
    choices: tuple[Any, ...] = ()
    optional: bool = False
    untyped: bool = False
    """Whether nothing says what it takes, so that typed text which looks like a number is one."""

    @property
    def allowed(self) -> str:
        """The values that it takes, in words."""
        if self.choices:
            return "one of " + ", ".join(map(str, self.choices))
        if self.kind not in (int, float):
            return {bool: "true or false", str: "text"}.get(self.kind, "any value")
        noun = "a whole number" if self.kind is int else "a number"
        low, high = (f"{bound:,.15g}" for bound in (self.low, self.high))
        if math.isinf(self.high):
            return noun if math.isinf(self.low) else f"{noun} from {low} up"
        return f"{noun} up to {high}" if math.isinf(self.low) else f"{noun} from {low} to {high}"

    def check(self, value: Any) -> Any:
        """Return the value as its declared type, or refuse it. Text is read as a user types it."""
        if self.untyped and isinstance(value, str):
            with contextlib.suppress(ValueError):
                return json.loads(value)
        if (value is None and self.optional) or self.kind is object:
            return value
        try:
            return self._convert(value)
        except (ValueError, TypeError, KeyError, OverflowError):
            shown = f'"{value}"' if isinstance(value, str) else f"{value!s:.60}"
            hint = "; write numbers like 1000 or 0.25" if re.search(r"\d,\d", shown) else ""
            raise InputError(f"{self.name} must be {self.allowed}, not {shown}{hint}") from None

    def _convert(self, value: Any) -> Any:
        if self.choices:
            return {str(choice).lower(): choice for choice in self.choices}[str(value).lower()]
        if self.kind is bool:
            return _YES_NO[str(value).lower()]
        if self.kind is str:
            # A column may be given by its number, and several as a list.
            parts = value if isinstance(value, list | tuple) and value else [value]
            return ",".join(str(part) if type(part) is int else str.__str__(part) for part in parts)
        if isinstance(value, str):
            try:
                value = int(value) if value.isdecimal() else float(value)
            except ValueError:
                if not self.per_agent:
                    raise
        if self.per_agent and hasattr(value, "__len__"):
            return value  # checked entry by entry once the network is known
        if isinstance(value, bool) or not isinstance(value, numbers.Real):
            raise TypeError
        number = float(value)
        if not (math.isfinite(number) and self.low <= number <= self.high):
            raise ValueError
        if self.kind is int and not number.is_integer():
            raise ValueError
        return self.kind(value)


SEED = Parameter(name="the seed", kind=int, low=0)
JOBS = Parameter(name="jobs", kind=int, low=1, high=1024, optional=True)


def declared(function: Callable[..., Any]) -> dict[str, Parameter]:
    """Read the parameters of a function's keywords."""
    if hasattr(function, "declared_parameters"):  # `documented` has taken its annotations
        return dict(function.declared_parameters)
    hints = inspect.get_annotations(function, eval_str=True)
    return {
        name: _declare(name, hints.get(name, type(keyword.default)), keyword.default)
        for name, keyword in inspect.signature(function).parameters.items()
        if keyword.kind in (keyword.POSITIONAL_OR_KEYWORD, keyword.KEYWORD_ONLY)
    }


def documented(function: Function) -> Function:
    """Move each `Param` out of a function's signature and into its docstring, for `help`.

    The entries go at the end of the section Parameters, which is added if there is none.
    """
    parameters = vars(function)["declared_parameters"] = declared(function)
    function.__annotations__ = typing.get_type_hints(function)
    summary, *sections = re.split(r"\n\n(?=\w+\n-{3,}\n)", inspect.getdoc(function) or "")
    if parameters and not (sections and sections[0].startswith("Parameters")):
        sections.insert(0, "Parameters\n----------")
    for name, parameter in parameters.items():
        if parameter.help:
            sections[0] += f"\n{name}\n{textwrap.indent(parameter.help, '    ')}"
    function.__doc__ = "\n\n".join([summary, *sections])
    return function


def declared_by_classes(classes: Sequence[type]) -> dict[str, Parameter]:
    """Read the `Annotated` attributes of a model's class and its bases, the class's own first."""
    found: dict[str, Parameter] = {}
    for base in classes:
        for name, hint in inspect.get_annotations(base, eval_str=True).items():
            if typing.get_origin(hint) is Annotated and name not in found:
                found[name] = parameter = _declare(name, hint, getattr(classes[0], name, REQUIRED))
                if parameter.per_agent is None:
                    is_number = parameter.kind in (int, float) and not parameter.choices
                    found[name] = replace(
                        parameter, per_agent=is_number and not parameter.for_group
                    )
    return found


def _declare(name: str, hint: Any, default: Any) -> Parameter:
    param = Param()
    if typing.get_origin(hint) is Annotated:
        hint, *notes = typing.get_args(hint)
        param = next((note for note in notes if isinstance(note, Param)), param)
    options = [hint]
    if typing.get_origin(hint) in (typing.Union, types.UnionType):
        options = [option for option in typing.get_args(hint) if option is not types.NoneType]
    choices = typing.get_args(options[0]) if typing.get_origin(options[0]) is Literal else ()
    kind = type(choices[0]) if choices else options[0]
    if set(options) == {int, float}:
        kind = float
    elif kind not in (int, float, bool, str) or (len(options) > 1 and not param.per_agent):
        kind = object
    return Parameter(
        **vars(param),
        name=name,
        kind=kind,
        default=default,
        choices=choices,
        optional=default is None,
        untyped=hint in (types.NoneType, type(REQUIRED)),
    )


def check_names(
    names: Iterable[str], known: Iterable[str], owner: str, model_classes: Sequence[type] = ()
) -> None:
    """Refuse a name that is not among the known parameters of `owner`.

    If the parameters are those of `model_classes`, the error can tell what those fail to declare.
    """
    known = list(known)
    for name in names:
        if name not in known:
            hint = suggest(name, known)
            if any(_has_undeclared(model_class, name) for model_class in model_classes):
                example = f'{name}: Annotated[float, abm.Param("What it means.")] = 0.5'
                hint = f"to make it one, declare it in the model's class, as in `{example}`"
            raise InputError(f'unknown parameter "{name}" for {owner}; {hint}')


def _has_undeclared(model_class: type, name: str) -> bool:
    """Whether a class has a plain number or a keyword of `__init__` under this name."""
    is_number = isinstance(getattr(model_class, name, None), numbers.Real)
    return is_number or name in inspect.signature(model_class.__init__).parameters  # type: ignore[misc]


def check_values(parameters: Mapping[str, Parameter], given: Mapping[str, Any]) -> dict[str, Any]:
    """Give every parameter its checked value, or its default."""
    values = {}
    for name, parameter in parameters.items():
        values[name] = parameter.check(given[name]) if name in given else parameter.default
        if values[name] is REQUIRED:
            raise InputError(f"{name} has no default; give it {parameter.allowed}")
    return values | dict.fromkeys(
        replaced(parameters, {name: values[name] for name in given if name in values})
    )


def replaced(parameters: Mapping[str, Parameter], given: Mapping[str, Any]) -> list[str]:
    """Return the parameters that the given ones replace, and refuse any that is given too."""
    names = []
    for name, value in given.items():
        for other in parameters[name].replaces if value is not None else ():
            if given.get(other) is not None:
                raise InputError(f"{name} takes the place of {other}; give only one of them")
            names.append(other)
    return names


def unmet_needs(parameters: Mapping[str, Parameter], given: Mapping[str, Any]) -> dict[str, str]:
    """The given parameters that can have no effect, each with the one that it needs."""
    return {
        name: p.needs
        for name, value in given.items()
        if (p := parameters.get(name)) and p.needs and p.needs not in given
        if p.check(value) != p.default
    }


def alternatives(parameters: Mapping[str, Parameter], names: Collection[str]) -> set[str]:
    """Return the parameters that replace one of these or are replaced by it, like q11 and gamma."""
    found = {other for name in names for other in parameters[name].replaces}
    found |= {name for name, p in parameters.items() if p.replaces and set(p.replaces) & {*names}}
    return found - set(names)
