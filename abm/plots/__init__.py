"""Figures of runs, sweeps, fits and the theory, drawn with matplotlib.

Examples
--------
>>> import abm
>>> model = abm.SilenceModel(network="karate", cost=0.3, rng=1)
>>> history = model.run(500)
>>> figure, (left, right) = abm.plots.new_figure(1, 2)
>>> left, right = abm.plots.plot_network(model, left), abm.plots.plot_history(model, right)
"""

import lazy_loader

# Names load on first use, so that the palette and the labels can be had without matplotlib.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
