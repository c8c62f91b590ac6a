"""Mesa keeps finished models alive in tables of its own, which would fill a long sweep's memory."""

import copyreg

import mesa
from mesa.discrete_space import Cell, Grid


def release(model: mesa.Model) -> None:
    """Take a model out of those tables, so that the garbage collector can free it."""
    getattr(mesa.Agent, "_ids", {}).pop(model, None)  # Mesa 3.3 numbers each model's agents here
    for method in _CACHED_BY_CELL:
        method.cache_clear()
    for value in vars(model).values():
        if isinstance(value, Grid):  # each has a class of cells that it registers for pickling
            copyreg.dispatch_table.pop(value.cell_klass, None)


_CACHED_BY_CELL = [method for method in vars(Cell).values() if hasattr(method, "cache_clear")]
