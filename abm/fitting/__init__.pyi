from .surveys.comparison import compare_fits as compare_fits
from .surveys.fit_surveys import fit as fit
from .surveys.survey_fit import Fit as Fit
from .updates.fit_trials import fit_updates as fit_updates
from .updates.updates_fit import UpdatesFit as UpdatesFit
