"""The science: for each model, its agent and its Mesa model.

Users get `register_model` from here, so that ours are registered first and theirs take precedence.
"""

from abm.engine.registry import MODELS, model_named, register_model
from abm.models.clusters import find_clusters
from abm.models.coda import CodaAgent, CodaModel
from abm.models.committed import CommittableAgent, CommittableModel
from abm.models.coupled.model import CoupledModel
from abm.models.coupled.rule import CoupledAgent
from abm.models.deffuant import DeffuantAgent, DeffuantModel
from abm.models.friedkin_johnsen import FriedkinJohnsenAgent, FriedkinJohnsenModel
from abm.models.hegselmann_krause import HegselmannKrauseAgent, HegselmannKrauseModel
from abm.models.mistrust.model import MistrustModel
from abm.models.mistrust.rule import BayesianAgent
from abm.models.opinion import OpinionAgent, OpinionModel
from abm.models.silence.model import SilenceModel
from abm.models.silence.rule import QLearner
from abm.models.social_feedback import SocialFeedbackAgent, SocialFeedbackModel
from abm.models.voter import VoterAgent, VoterModel

__all__ = [
    "MODELS",
    "BayesianAgent",
    "CodaAgent",
    "CodaModel",
    "CommittableAgent",
    "CommittableModel",
    "CoupledAgent",
    "CoupledModel",
    "DeffuantAgent",
    "DeffuantModel",
    "FriedkinJohnsenAgent",
    "FriedkinJohnsenModel",
    "HegselmannKrauseAgent",
    "HegselmannKrauseModel",
    "MistrustModel",
    "OpinionAgent",
    "OpinionModel",
    "QLearner",
    "SilenceModel",
    "SocialFeedbackAgent",
    "SocialFeedbackModel",
    "VoterAgent",
    "VoterModel",
    "find_clusters",
    "model_named",
    "register_model",
]
