from .design.experiment import Experiment as Experiment
from .design.experiment_file import read_experiment as read_experiment
from .storage.results import Results as Results
from .storage.results import load_results as load_results
from .sweep_report import summarise as summarise
