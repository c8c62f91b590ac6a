"""Puts an error into words for the page, with the line of the user's code at which it arose."""

import inspect
import traceback
from pathlib import Path

from abm.engine.user_classes import users_classes
from abm.errors import InputError, MissingAnswersError
from abm.support.installed import lies_in_library
from abm.support.out_of_memory import out_of_memory_message


def error_message(error: Exception) -> str:
    """The text to show for an error."""
    if isinstance(error, MissingAnswersError):
        return f"{error.fault}. To leave them out, press Upload and pick it as “Opinions from”."
    if text := out_of_memory_message(error):
        return f"Python is {text}."
    text = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
    return f"{place}: {text}" if (place := users_line(error)) else text


def users_line(error: Exception) -> str | None:
    """The last line of the user's code that an error passed through, if there is one."""
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        # A value that the page refuses only passes through her `__init__`, on its way to ours.
        is_passing = isinstance(error, InputError) and frame.name == "__init__"
        if frame.line and not (is_passing or lies_in_library(frame.filename)):
            return f"{Path(frame.filename).name}, line {frame.lineno}"
    return None


def line_of_member(model_class: type, name: str) -> str | None:
    """The line at which the user's class defines an attribute or a property, if it can be found."""
    for owner in (base for base in users_classes(model_class) if name in vars(base)):
        try:
            lines, first = inspect.getsourcelines(owner)
        except (OSError, TypeError):  # as for a class in a notebook
            return None
        for number, line in enumerate(lines, first):
            if line.strip().removeprefix("def ").startswith(name):
                return f"{Path(inspect.getfile(owner)).name}, line {number}"
    return None
