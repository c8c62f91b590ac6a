"""Agent-based models of how opinions form and who dares to voice them."""

import lazy_loader

# Names load on first use, as listed in __init__.pyi, so that `abm --help` need not import Mesa.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
