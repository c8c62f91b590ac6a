"""Translates a function of an agent for a model, or finds a translation that still holds."""

import re
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any

import mesa

from abm.engine.compiler.lookups import Lookups
from abm.engine.compiler.objects import NeedsColumn, Situation
from abm.engine.compiler.primitives import ME
from abm.engine.compiler.program import AGENTS_NUMBER, Check
from abm.engine.compiler.translator import Translator
from abm.engine.compiler.values import Number, Untranslatable, kind_of
from abm.engine.population.objects import Population

_MOST_KEPT = 16
_PLAIN_DRAW = re.compile(r"(drawn\d+) = rng\.(\w+)\(\)")

Slot = tuple[str, str]
"""One number of one agent, such as `("i", "q")`: the variable with her index, and a name."""


@dataclass(eq=False)
class Translation:
    """The lines for an agent's turn or for a function of her, or else the `problem` with it."""

    situation: Situation
    lookups: Lookups
    problem: Untranslatable | None = None
    lines: list[str] = field(default_factory=list)
    result: str = "0.0"
    arguments: list[Number] = field(default_factory=list)
    checks: list[Check] = field(default_factory=list)
    draws: list[str] = field(default_factory=list)
    """Variables for random numbers that `draw_method` draws ahead, for a block of turns."""
    draw_method: str = ""
    draws_neighbours: bool = False
    uses_feed: bool = False
    has_warned: bool = False
    loops: dict[Any, Any] = field(default_factory=dict)
    """The compiled loops that have been made from it."""
    _for_copies: dict[Any, "Translation"] = field(default_factory=dict)

    def for_copy(self, states: tuple[str, ...], constants: Mapping[str, float]) -> "Translation":
        """The same lines, for a working copy whose records have the fields `states`.

        The numbers in `constants` become arguments of the loop. One that is zero is written into
        the lines, since it often switches a part of the rule off.
        """
        codes = {n: "0.0" if repr(v) == "0.0" else f"constant_{n}" for n, v in constants.items()}
        if (key := (states, *codes.items())) not in self._for_copies:
            self._for_copies[key] = replace(
                self,
                situation=self.situation._replace(states=states, columns=()),
                lines=[AGENTS_NUMBER.sub(lambda m: codes.get(m[2], m[0]), x) for x in self.lines],
                arguments=[Number(f"constant_{name}", float) for name in constants],
                loops={},
                _for_copies={},
            )
        return self._for_copies[key]

    @cached_property
    def text(self) -> str:
        """The lines without their comments."""
        return "\n".join(line for line in self.lines if not line.lstrip().startswith("#"))

    @cached_property
    def used(self) -> list[Slot]:
        """The agents' numbers that the lines read or set."""
        return sorted(set(AGENTS_NUMBER.findall(self.text)))

    @cached_property
    def written(self) -> list[Slot]:
        """The agents' numbers that the lines set, with the partner's first.

        An agent with nobody to pick is her own partner, so her own numbers must be stored last.
        """
        targets = (AGENTS_NUMBER.match(line.lstrip()) for line in self.lines)
        return sorted({(target[1], target[2]) for target in targets if target}, reverse=True)

    @cached_property
    def columns(self) -> list[str]:
        """The parameters that it uses and that differ between agents."""
        return [name for name in self.situation.columns if any(name == n for _, n in self.used)]

    @cached_property
    def touches_only_pair(self) -> bool:
        """Whether it touches nobody but the agent and her partner."""
        return all(index in ("i", "j") for index, _ in self.used)

    @cached_property
    def is_independent(self) -> bool:
        """Whether turns that share no agent can be worked out at the same time."""
        draws = self.draws_neighbours or re.search(r"\bwhile |rng\.|pairs\[", self.text)
        has_effects = self.uses_ties or draws
        return self.touches_only_pair and not (has_effects or self.situation.synchronous)

    @cached_property
    def uses_ties(self) -> bool:
        return bool(re.search(r"\bties\.|\brows\[", self.text))

    @cached_property
    def moves_ties(self) -> bool:
        return "ties.move(" in self.text

    def mentions(self, variable: str) -> bool:
        """Whether the lines or the result use a variable, such as "rng" or "round_now"."""
        return bool(re.search(rf"(?<![\w.]){variable}\b", f"{self.text} {self.result}"))

    @cached_property
    def uses_generator(self) -> bool:
        """Whether it draws from the model's `rng` inside the loop."""
        return self.mentions("rng")

    @cached_property
    def uses_python_generator(self) -> bool:
        """Whether it draws from the model's `random`."""
        return self.mentions("python_rng")

    @cached_property
    def uses_round(self) -> bool:
        return self.mentions("round_now")

    @cached_property
    def uses_chance(self) -> bool:
        """Whether it uses a partner or noise that is drawn for the turn."""
        return bool(re.search(r"\bj\b|\bnoise_|pairs\[", self.text))


def translate(
    model: mesa.Model,
    population: Population,
    function: Callable[..., object] | None = None,
    arguments: tuple[float, ...] = (),
    **turn_options: Any,
) -> tuple[Translation, list[float]]:
    """Translate `function(agent, *arguments)` or, if no function is given, the agent's turn.

    Returns the translation and the present values of its inputs. `turn_options` are the fields of a
    `Situation` that describe a turn, such as `offers`. An earlier translation is reused if
    everything that it read is unchanged.
    """
    while True:
        numbers = population.numbers
        situation = Situation(
            type(model),
            population.agent_class,
            tuple(numbers.limits.items()),
            numbers.whole,
            numbers.state_names,
            numbers.column_names,
            population.attribute_names,
            **turn_options,
        )
        kinds = tuple(map(kind_of, arguments))
        kept = _translations(situation, function, kinds)
        for translation in kept:
            if (inputs := translation.lookups.inputs_from(model)) is not None:
                return translation, inputs
        try:
            translation = _translate(model, situation, function, kinds)
        except NeedsColumn as needed:
            numbers.column(*needed.args)
        else:
            kept[:] = [translation, *kept[:_MOST_KEPT]]
            return translation, translation.lookups.inputs_from(model) or []


@lru_cache(maxsize=256)
def _translations(
    situation: Situation, function: Any, kinds: tuple[type, ...]
) -> list[Translation]:
    """Return the list in which the translations for these arguments are cached."""
    return []


def _translate(model: mesa.Model, situation: Situation, function: Any, kinds: Any) -> Translation:
    translator = Translator(model, situation, in_a_turn=function is None)
    objects, program = translator.objects, translator.program
    arguments = [Number(f"argument{k}", kind) for k, kind in enumerate(kinds)]
    try:
        objects.check_agent_class()
        if function is None:
            translator.call(objects.get(ME, "step"))
            result = "0.0"
        else:
            result = program.code(program.number(translator.call(function, ME, *arguments)), float)
    except Untranslatable as problem:
        return Translation(situation, objects.lookups, problem.with_traceback(None))
    for place, doubt in program.doubts.items():
        warnings.warn_explicit(doubt, RuntimeWarning, *place)
    lines = program.without_unused_lines(result)
    translation = Translation(
        situation, objects.lookups, None, lines, result, arguments, program.checks
    )
    translation.draws_neighbours = translator.primitives.draws_neighbours
    translation.uses_feed = objects.uses_feed
    if function is None:
        _draw_ahead(translation)
    return translation


def _draw_ahead(translation: Translation) -> None:
    """If every turn makes the same draws of one kind, NumPy can make them for a block at once."""
    draws = [_PLAIN_DRAW.fullmatch(line) for line in translation.lines if "rng." in line]
    if all(draws) and len({draw[2] for draw in draws if draw}) == 1:
        translation.lines = [line for line in translation.lines if "rng." not in line]
        for draw in filter(None, draws):
            translation.draws.append(draw[1])
            translation.draw_method = draw[2]
