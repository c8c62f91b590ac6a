"""What the functions of Python and of well-known libraries do, for `effects`.

A function that is not listed here counts as unknown, which only costs a shortcut.
"""

import builtins
import collections
import functools
import inspect
import itertools
import math
import random
import statistics
from enum import Enum

import mesa
import networkx as nx
import numpy as np
import pandas as pd

from abm.support.attributes import ComputedAttributes

CONTAINERS = (tuple, list, set, frozenset, collections.deque)
DATA = (
    *(type(None), bool, int, float, complex, str, bytes, range, slice, np.generic, np.dtype),
    *(np.ndarray, pd.DataFrame, pd.Series, pd.Index, nx.Graph, mesa.agent.AgentSet),
)
"""Types whose operators only compute. Their methods do no more than that or change the object."""

GENERATORS = (random.Random, np.random.Generator)

METHODS = frozenset(
    name
    for kind in (*DATA, *CONTAINERS, collections.Counter, nx.DiGraph)
    for name, member in inspect.getmembers_static(kind)
    if callable(member) and not name.startswith("_")
)
"""The methods of data and containers."""

READING_METHODS = frozenset(
    {
        *("all", "any", "argmax", "argmin", "argsort", "astype", "clip", "copy", "corr", "count"),
        *("cumsum", "dot", "flatten", "item", "max", "mean", "median", "min", "nonzero", "prod"),
        *("quantile", "ravel", "reshape", "round", "squeeze", "std", "sum", "take", "tolist"),
        *("transpose", "var", "view", "abs", "nunique", "unique", "value_counts", "to_numpy"),
        *("get", "index", "items", "keys", "values", "most_common", "total", "size", "is_integer"),
        *("difference", "intersection", "isdisjoint", "issubset", "issuperset", "union"),
        *("endswith", "format", "join", "lower", "split", "startswith", "strip", "upper"),
        *("agg", "groupby", "neighbors", "has_edge", "number_of_edges", "number_of_nodes"),
        *("subgraph", "predecessors", "successors", "is_directed", "select"),
        *("describe", "diff", "first", "last", "mask", "mode", "rank", "shift", "skew", "where"),
    }
)
"""The methods that change nothing, on whichever of those types has them."""

CHANGING_KEYWORDS = frozenset({"out", "inplace", "overwrite_input"})

NEW_OBJECTS = (
    *(dict, list, set, sorted, int, float, len, sum, collections.Counter, collections.defaultdict),
    *(np.array, np.zeros, np.ones, np.empty, np.full, np.zeros_like, np.ones_like, np.arange),
)
"""Functions whose result nobody else holds, so that changing it is nobody's concern."""

_BUILTINS = {
    *("abs", "all", "any", "bool", "dict", "divmod", "enumerate", "filter", "float", "format"),
    *("frozenset", "int", "isinstance", "issubclass", "len", "list", "map", "max", "min", "pow"),
    *("range", "repr", "reversed", "round", "set", "slice", "sorted", "str", "sum", "super"),
    *("tuple", "type", "zip", "iter", "next", "hasattr"),
}
_NUMPY_WITH_EFFECTS = {
    *("copyto", "fill_diagonal", "nan_to_num", "place", "put", "put_along_axis", "putmask"),
    *("fromfile", "genfromtxt", "load", "loadtxt", "memmap", "nditer", "save", "savetxt", "savez"),
    *("savez_compressed", "set_printoptions", "setbufsize", "seterr", "seterrcall", "fromregex"),
}
_ONLY_COMPUTING = {
    id(function)
    for function in (
        *(vars(builtins)[name] for name in _BUILTINS),
        *(value for name, value in vars(np).items() if name not in _NUMPY_WITH_EFFECTS),
        *(v for module in (np.linalg, math, itertools) for v in vars(module).values()),
        *(getattr(statistics, name) for name in statistics.__all__ if name != "kde_random"),
        *(collections.Counter, collections.defaultdict, collections.deque, functools.reduce),
        *(pd.Series, pd.DataFrame, ComputedAttributes, Enum),
    )
    if callable(function)
}
_OUR_COMPUTING_MODULES = ("abm.models.", "abm.support.exponential", "abm.networks.cohesion")


def only_computes(function: object) -> bool:
    """Whether a function's or a class's only effect is to return a value."""
    if id(function) in _ONLY_COMPUTING or isinstance(function, np.ufunc):
        return True
    if isinstance(function, type):
        return issubclass(function, Exception)
    module = getattr(function, "__module__", None) or ""
    if module.startswith("networkx."):  # which marks the functions that change a graph
        is_random = "seed" in inspect.signature(function).parameters  # type: ignore[arg-type]
        return getattr(function, "mutates_input", True) is False and not is_random
    is_method = "." in getattr(function, "__qualname__", ".")
    return module.startswith(_OUR_COMPUTING_MODULES) and not is_method
