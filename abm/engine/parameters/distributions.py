"""Distributions written as text, such as "uniform(0.01, 0.05)". The text is parsed, never run."""

import ast
import re

import numpy as np

from abm.errors import InputError, suggest

DISTRIBUTIONS = (
    *("beta", "binomial", "chisquare", "choice", "exponential", "gamma", "geometric", "gumbel"),
    *("integers", "laplace", "logistic", "lognormal", "negative_binomial", "normal", "pareto"),
    *("poisson", "power", "rayleigh", "standard_t", "triangular", "uniform", "wald", "weibull"),
    "zipf",
)
"""Methods of `numpy.random.Generator`."""
_CALL = re.compile(r"\s*[\w.]+\s*\(.*", re.DOTALL)
_LONGEST = 10_000


def is_distribution(text: str) -> bool:
    """Whether a text looks like a call, and so is meant as a distribution."""
    return bool(_CALL.fullmatch(text))


def draw(name: str, text: str, size: int, seed: int) -> np.ndarray:
    """Draw values for the parameter `name` from a distribution with NumPy's name and arguments."""
    try:
        call = ast.parse(text.strip()[:_LONGEST], mode="eval").body
        if not (isinstance(call, ast.Call) and isinstance(call.func, ast.Name)):
            raise ValueError
        arguments = [ast.literal_eval(node) for node in call.args]
        keywords = {str(keyword.arg): ast.literal_eval(keyword.value) for keyword in call.keywords}
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        raise InputError(
            f'{name}="{text:.60}" is not a distribution with plain numbers, such as "uniform(0, 1)"'
        ) from None
    if (law := call.func.id.lower()) not in DISTRIBUTIONS:
        raise InputError(f'{name}: no distribution "{law}"; {suggest(law, DISTRIBUTIONS)}')
    try:
        return getattr(np.random.default_rng(seed), law)(*arguments, **keywords, size=size)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f'{name}="{text:.60}" does not fit NumPy\'s {law}: {error}') from None
