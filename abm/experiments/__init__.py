"""Batch experiments: designs, the runner, the result folder and summaries."""

import lazy_loader

# A new worker process imports this package before it can ignore Ctrl-C, so that must be quick.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
