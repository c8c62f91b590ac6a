"""Sweeps: many runs of a model, at many settings.

Start with `sweep.py`, which takes an experiment through four steps, once each:

1. `design/` turns the arguments into checked settings, each with its seeds.
2. `running/` makes the runs, in this process, in worker processes or on a Dask cluster.
3. `storage/` saves each run as it finishes, and writes the tables at the end.
4. `sweep_report.py` says what happened.
"""

import lazy_loader

# A new worker process imports this package before it can ignore Ctrl-C, so that must be quick.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
