from .experiment import Experiment as Experiment
from .file import read_experiment as read_experiment
from .probe import estimate as estimate
from .results import Results as Results
from .results import load_results as load_results
from .summary import summarise as summarise
from .sweeping import Report as Report
from .sweeping import conduct as conduct
