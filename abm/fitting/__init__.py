"""Models against data.

`surveys/` fits a whole model to survey waves, and `updates/` fits a rule to single meetings in an
experiment. Start with `surveys/fit_surveys.py` or `updates/fit_trials.py`.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
