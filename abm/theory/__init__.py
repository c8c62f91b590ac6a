"""The analysis of both papers. Results are arrays and DataFrames; `abm.plots` draws them."""

import lazy_loader

# Names load on first use, as listed in __init__.pyi.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
