"""NumPy's own C functions for random numbers, made callable from compiled code.

They give the very numbers that a `Generator` gives, and take no time to compile. NumPy exports them
for this use: https://numpy.org/doc/stable/reference/random/c-api.html. The first argument of each is
what `address_of_generator` returns.
"""

import ctypes

import numpy as np
from llvmlite import binding
from numba import types

_LIBRARY = ctypes.CDLL(np.random._generator.__file__)  # type: ignore[attr-defined]
_TYPES = {bool: types.boolean, int: types.int64, float: types.float64}

FUNCTIONS: dict[str, types.ExternalFunction] = {}
"""The functions that have been declared, by their names in C."""


def declare(distribution: str, result: type, *parameters: type) -> str:
    """Tell numba about the function for a distribution, and return its name."""
    name = f"random_{distribution}"
    binding.add_symbol(name, ctypes.cast(getattr(_LIBRARY, name), ctypes.c_void_p).value)
    signature = _TYPES[result](types.int64, *map(_TYPES.__getitem__, parameters))
    FUNCTIONS[name] = types.ExternalFunction(name, signature)
    return name


def address_of_generator(generator: np.random.Generator) -> int:
    return generator.bit_generator.ctypes.bit_generator.value
