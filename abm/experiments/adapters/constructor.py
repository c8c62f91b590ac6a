"""How a plain Mesa model takes its parameters and its seed."""

import dis
import inspect
import sys
import typing
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import pairwise
from types import FunctionType

import mesa

from abm.errors import InputError
from abm.experiments.adapters.keywords import Keyword
from abm.parameters import REQUIRED

_SEED_NAMES = ("rng", "seed", "random_seed", "random_state")
_KINDS = {kind.__name__: kind for kind in (int, float, bool, str)}


class Constructor:
    """Reads a model's `__init__`, and the `Scenario` that it takes if it takes one."""

    def __init__(self, model_class: type[mesa.Model]) -> None:
        self._class = model_class
        inits, reaches_mesa = _inits(model_class)
        own: dict[str, Keyword] = {}
        for init in inits:
            for keyword in _keywords_of(init):
                if keyword.default is REQUIRED and init is not inits[0]:
                    keyword = replace(keyword, default=None)  # the subclass may give it
                own.setdefault(keyword.name, keyword)
        if "simulator" in own and own["simulator"].default in (None, REQUIRED):
            raise needs_simulator(model_class)

        # If it takes several, one whose default is a fixed seed must not be left at that.
        seeds = [name for name in own if name in _SEED_NAMES]
        seeds.sort(key=lambda name: own[name].default is None)
        self._seed_name = seeds[0] if seeds else None
        self._scenario_class, self._scenario_values = _scenario(inits, own, bool(seeds))
        if self._scenario_class:  # Mesa refuses `seed` beside a scenario's own
            self._seed_name = "rng" if "rng" in own else None
        elif not seeds and reaches_mesa:
            self._seed_name = "rng"
        elif not seeds:
            raise InputError(
                f"{model_class.__name__} takes no seed, so its runs could not be repeated; give "
                "its __init__ the keyword rng=None, and call super().__init__(rng=rng)"
            )

        hints = _annotations(self._scenario_class) if self._scenario_class else {}
        self.parameters = {
            name: _keyword(name, hints.get(name), default)
            for name, default in self._scenario_values.items()
        }
        self.parameters |= {n: k for n, k in own.items() if n not in (*_SEED_NAMES, "scenario")}
        self._only_in_scenario = self._scenario_values.keys() - own.keys()
        self.takes_any_name = bool(inits and inspect.getfullargspec(inits[0]).varkw)
        """Whether it has `**keywords`."""

    def build(self, values: Mapping[str, object], seed: int) -> mesa.Model:
        """Make a model with these values of its parameters."""
        keywords = {n: value for n, value in values.items() if n not in self._only_in_scenario}
        if self._seed_name:
            keywords[self._seed_name] = seed
        if self._scenario_class:
            chosen = {n: values.get(n, default) for n, default in self._scenario_values.items()}
            keywords["scenario"] = self._scenario_class(**chosen, rng=seed)
        return self._class(**keywords)


def needs_simulator(model_class: type) -> InputError:
    """Return the refusal of a model whose events would be left out by calls of `step`."""
    return InputError(
        f"{model_class.__name__} is run by a simulator, and here a round is one call of step(), "
        "which would leave out its events; let the model schedule them itself, with "
        "self.schedule_event in Mesa 3.5"
    )


def _inits(model_class: type) -> tuple[list[FunctionType], bool]:
    """List the `__init__` methods that `**keywords` lead through, and whether Mesa's is next."""
    inits = []
    for base in model_class.__mro__:
        if base is mesa.Model:
            break
        if isinstance(init := inspect.unwrap(vars(base).get("__init__", len)), FunctionType):
            inits.append(init)
            if not inspect.getfullargspec(init).varkw:
                return inits, False
    return inits, True


def _keywords_of(init: FunctionType) -> Iterator[Keyword]:
    """Yield a method's keywords, with those that it reads as `kwargs["n"]` or `kwargs.get("n")`."""
    for name, given in list(inspect.signature(init).parameters.items())[1:]:
        if given.kind in (given.POSITIONAL_OR_KEYWORD, given.KEYWORD_ONLY):
            yield _keyword(name, given.annotation, given.default)
        elif given.kind is given.VAR_KEYWORD:
            steps = [i for i in dis.get_instructions(init) if i.argval not in ("get", "pop")]
            for first, second in pairwise(steps):
                is_text = second.opname == "LOAD_CONST" and isinstance(second.argval, str)
                if first.argval == name and is_text:
                    yield _keyword(second.argval, None, None)


def _keyword(name: str, hint: object, default: object) -> Keyword:
    # A postponed annotation is text, and may name something that only a type checker imports.
    kind = _KINDS.get(hint if isinstance(hint, str) else getattr(hint, "__name__", ""), object)
    if kind is int and isinstance(default, float):
        kind = float
    return Keyword(name=name, kind=kind, default=default)


def _annotations(cls: type) -> dict[str, object]:
    bases = [base for base in reversed(cls.__mro__) if base.__name__ != "Scenario"]
    return {name: hint for base in bases for name, hint in inspect.get_annotations(base).items()}


def _scenario(
    inits: list[FunctionType], own: Mapping[str, Keyword], has_seed: bool
) -> tuple[type | None, dict[str, object]]:
    """Find the class of the scenario that a model takes, and the defaults of its values."""
    base = getattr(sys.modules.get("mesa.experimental.scenarios"), "Scenario", None)
    if base is None or "scenario" not in own:  # Mesa 3.3 has no scenarios
        return None, {}
    if isinstance(default := own["scenario"].default, base):
        return type(default), {name: v for name, v in vars(default).items() if name != "rng"}
    for init in inits:
        hint = init.__annotations__.get("scenario")
        words = hint.replace("[", " ").replace("]", " ").split() if isinstance(hint, str) else []
        # Mesa's own examples name the class only in the body, where they make the default.
        named = [init.__globals__.get(name) for name in (*words, *init.__code__.co_names)]
        enclosed = [cell.cell_contents for cell in init.__closure__ or ()]
        for found in (hint, *typing.get_args(hint), *named, *enclosed):
            if isinstance(found, type) and issubclass(found, base) and found is not base:
                names = [name for name in _annotations(found) if not name.startswith("_")]
                return found, {n: getattr(found, n, REQUIRED) for n in names if n != "rng"}
    if has_seed:
        return None, {}
    raise InputError(
        "the scenario of this model has no class of its own, so its parameters are unknown; "
        "declare them in a subclass of Scenario, and annotate the keyword `scenario` with it"
    )
