"""Copies of the values that agents hold, which later changes in place do not reach."""

import copy
from collections import deque
from enum import Enum
from typing import Any

import mesa
import numpy as np

_UNCHANGING = (float, int, str, type(None), Enum, np.generic, mesa.Agent, mesa.Model)


def snapshot(value: Any) -> object:
    """Copy nested containers. Agents in them are not copied, as that would copy their model."""
    if isinstance(value, _UNCHANGING):
        return value
    if type(value) in (list, tuple, set):
        return type(value)(map(snapshot, value))
    if type(value) is deque:
        return deque(map(snapshot, value), value.maxlen)
    if type(value) is dict:
        return {key: snapshot(entry) for key, entry in value.items()}
    return copy.copy(value)


def is_unchanged(value: Any, earlier: Any) -> bool:
    """Whether a value is still like its snapshot, as far as that can be told."""
    if value is earlier:
        return True
    if type(value) is not type(earlier):
        return False
    if isinstance(value, np.ndarray):
        return value.tobytes() == earlier.tobytes()
    if isinstance(value, list | tuple | deque):
        return len(value) == len(earlier) and all(map(is_unchanged, value, earlier))
    if isinstance(value, dict):
        return is_unchanged(list(value.items()), list(earlier.items()))
    if isinstance(value, (*_UNCHANGING, set)):
        return bool(value == earlier)
    return is_unchanged(getattr(value, "__dict__", None), getattr(earlier, "__dict__", None))
