"""Tells the user why her agents do not compile."""

import inspect
import warnings
from pathlib import Path

from abm.engine.compiler.translation import Translation
from abm.engine.compiler.values import Place, Untranslatable
from abm.errors import InputError, NotCompiledWarning

_ENGINE_FOLDER = str(Path(__file__).parents[1])
_MOST_LISTED = 20
_WARNED: dict[str | tuple[str, type[Warning], int], int] = {}
"""Where Python notes the warnings that it has shown, so that a sweep shows each once."""


def _explain(problems: list[Untranslatable]) -> str:
    """List the causes, each with its line."""
    causes = dict.fromkeys(
        f"{Path(_place_of(p).file).name}, line {_place_of(p).line}: {p}" if p.places else str(p)
        for p in sorted(problems, key=_place_of)
    )
    lines = list(causes)[:_MOST_LISTED]
    if len(causes) > _MOST_LISTED:
        lines.append(f"and {len(causes) - _MOST_LISTED} more")
    return f" {lines[0]}." if len(lines) == 1 else "".join(f"\n  {line}" for line in lines) + "\n"


def _place_of(problem: Untranslatable) -> Place:
    """Return the innermost line of the problem that is in an agent's code, not the engine's."""
    outside = (place for place in problem.places if not place.file.startswith(_ENGINE_FOLDER))
    return next(outside, (*problem.places, Place("opinion-abm", 0))[0])


def refuse_if_needed(translation: Translation, must_compile: bool) -> None:
    """Raise an error if running in Python instead was forbidden, or could give a wrong result."""
    name, problems = translation.facts.agent_class.__name__, translation.problems
    if must_compile:
        raise InputError(f"{name} cannot be compiled:{_explain(problems)}".rstrip(".\n"))
    # There it would be numba's own generator, which no seed of ours reaches.
    if unseeded := [each for each in problems if each.in_numba and each.draws_globally]:
        raise InputError(f"the run could not be replayed:{_explain(unseeded)}".rstrip(".\n"))


def warn_once(translation: Translation) -> None:
    """Warn that the agents run in Python and name all the lines that are the cause, once."""
    if translation.problems and not translation.has_warned:
        translation.has_warned = True
        name, causes = translation.facts.agent_class.__name__, _explain(translation.problems)
        warnings.warn_explicit(
            f"{name} runs in Python, which gives the same results but is far slower.{causes}"
            f"{'' if causes[-1].isspace() else ' '}Give compiled=False to say that this is meant.",
            NotCompiledWarning,
            *min(map(_place_of, translation.problems)),
        )


def warn_of_own_turns(model_class: type, must_compile: bool) -> None:
    """Say that a model's `step` gives the agents their turns itself, and so in Python."""
    cause = (
        f"{model_class.__name__}.step does not call super().step(), which takes the compiled turns"
    )
    if must_compile:
        raise InputError(f"the agents cannot be compiled: {cause}")
    code = inspect.unwrap(model_class.step).__code__  # type: ignore[attr-defined]
    warnings.warn_explicit(
        f"{cause}. Agents that you call yourself, as with `shuffle_do`, run in Python, which is "
        "far slower. Give compiled=False to say that this is meant.",
        NotCompiledWarning,
        code.co_filename,
        code.co_firstlineno,
        registry=_WARNED,
    )
