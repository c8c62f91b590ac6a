"""What plots call measures, parameters, groups and regimes. It does not import matplotlib."""

import re
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import pandas as pd

from abm import models
from abm.engine.model import PairModel
from abm.errors import printable
from abm.models.mistrust.model import BayesianModel
from abm.models.silence.model import SpeakingModel
from abm.networks.group_names import name_groups, regime_in_words
from abm.parameters import Parameter

_WORDS: dict[type, dict[str, str]] = {
    PairModel: {
        "tie_gap": "Disagreement across ties",
        "time": "Time of the contacts",
        "round": "Rounds until the run stopped",
        "reached": "Share of runs that met the condition",
    },
    SpeakingModel: {
        "q": "Value of speaking (Q)",
        "q_mean": "Value of speaking (Q)",
        "p_express": "Chance of speaking",
        "expressing": "Share who speak",
        "voice_share": "Share of the public voice",
    },
    models.OpinionModel: {
        "opinion_mean": "Mean opinion",
        "opinion_sd": "Spread of opinion (s.d.)",
        "clusters": "Number of clusters",
        "largest_cluster": "Share in the largest cluster",
    },
    BayesianModel: {"uncertainty_median": "Median uncertainty"},
    models.CoupledModel: {
        "voiced_mean": "Mean of voiced opinion",
        "voiced_sd": "Spread of voiced opinion (s.d.)",
        "opinion_gap": "Voiced minus private mean",
        "polarisation_gap": "Voiced minus private spread",
        "share_high": "Share above 0.5",
        "voice_share_high": "Share of the voice above 0.5",
    },
    models.VoterModel: {"share": "Share who vote 1"},
    models.CodaModel: {
        "share": "Share who choose option 1",
        "extremeness": "Extremeness (mean absolute log-odds)",
        "log_odds": "Log-odds of option 1",
    },
    models.SocialFeedbackModel: {
        "share": "Share who are for",
        "conviction": "Conviction (mean gap in Q)",
        "leaning": "Leaning (Q for minus Q against)",
    },
}
"""The built-in models' measures and states. A subclass inherits these, or has `plot_labels`."""
_NUMBERED = re.compile(r"(.*\D)(\d+)")
_END_OF_CLAUSE = re.compile(r"[;,:] |\.$|\. (?=[A-Z])")
_LONGEST_TEXT = 40


@dataclass(frozen=True)
class Labels:
    """The words for a plot. A name that it does not know is shown with spaces for underscores.

    Parameters
    ----------
    measures, parameters
        The words for each name. `measures` also covers the agents' states.
    groups
        The groups' names, in order.

    Examples
    --------
    >>> labels = Labels.of_model(models.SilenceModel(network="karate"))
    >>> labels.measure("expressing2"), labels.parameter("alpha"), labels.regime("es")
    ('Share who speak: Officer', 'Learning rate (alpha)', 'Only Mr. Hi speaks')
    """

    measures: Mapping[str, str] = field(default_factory=dict)
    parameters: Mapping[str, str] = field(default_factory=dict)
    groups: Sequence[str] = ()

    @classmethod
    def of_classes(
        cls, classes: Iterable[type[PairModel]], parameters: Iterable[Parameter] = ()
    ) -> Self:
        """Collect the words of some models, leaving out any measure on which they disagree.

        Parameters
        ----------
        classes
            The models' classes.
        parameters
            The declarations of the parameters. Each is labelled with the start of its help.
        """
        found: dict[str, set[str]] = {}
        for model_class in classes:
            own: dict[str, str] = {}
            for base in reversed(model_class.__mro__):
                own |= _WORDS.get(base, {}) | dict(vars(base).get("plot_labels", {}))
            for name, words in own.items():
                found.setdefault(name, set()).add(words)
        measures = {name: words.pop() for name, words in found.items() if len(words) == 1}
        return cls(measures, {p.name: _parameter_words(p) for p in parameters if p.help})

    @classmethod
    def of_model(cls, model: PairModel) -> Self:
        """Collect the words of a model, with its groups' own names.

        Parameters
        ----------
        model
            Any model.
        """
        labels, groups = cls.of_classes([type(model)], model.parameters.values()), model.groups
        return replace(labels, groups=name_groups(groups.labels, groups.source) if groups else ())

    @classmethod
    def of_table(cls, table: pd.DataFrame) -> Self:
        """Read the words that a sweep left in a table. Any other table gets the models' own.

        Parameters
        ----------
        table
            A sweep's runs or summary, or a history. Its groups are named if all its rows agree.
        """
        stored = table.attrs.get("labels")
        labels = cls(**stored) if stored else cls.of_classes(models.MODELS.values())
        names: list[str] = []
        while (name := f"group{len(names) + 1}_label") in table:
            if table[name].hasnans or table[name].nunique() != 1:
                return labels
            names.append(table[name].iloc[0])
        return replace(labels, groups=name_groups(names)) if names else labels

    def as_stored(self) -> dict[str, dict[str, str]]:
        """Return what `of_table` reads from a table's `attrs["labels"]`."""
        return {"measures": dict(self.measures), "parameters": dict(self.parameters)}

    def split(self, name: str) -> tuple[str, int | None]:
        """Split a group's measure, such as "q2", into the measure and the group's number.

        Parameters
        ----------
        name
            A measure. If it is not one group's, the number is None.
        """
        found = _NUMBERED.fullmatch(name)
        if found and name not in self.measures and found[1] in self.measures:
            return found[1], int(found[2])
        return name, None

    def measure(self, name: str) -> str:
        """Return the label of a measure or of a state.

        Parameters
        ----------
        name
            Its column in a history, in a table of agents or in a sweep.
        """
        if name.startswith("scheduled_"):
            return self.parameter(name.removeprefix("scheduled_"))
        stem, number = self.split(name.removeprefix("final_"))
        words = self.measures.get(stem) or _spelt_out(stem)
        return words if number is None else f"{words}: {self._group(number)}"

    def parameter(self, name: str) -> str:
        """Return the label of a parameter.

        Parameters
        ----------
        name
            Its keyword.
        """
        words = self.parameters.get(name) or _spelt_out(name)
        for number, group in enumerate(self.groups, 1):
            words = re.sub(rf"\b[Gg]roup {number}\b", group.replace("\\", r"\\"), words)
        return words

    def group(self, number: int) -> str:
        """Return a group's name for a legend.

        Parameters
        ----------
        number
            The group's number, from 1.
        """
        return plain(re.sub(r"^group ", "Group ", self._group(number)))

    def regime(self, regime: str) -> str:
        """Say who speaks, for a legend. A user's own kind of regime keeps its name.

        Parameters
        ----------
        regime
            A letter for each group, such as "es".
        """
        if len(regime) < 2 or set(regime) - {"e", "s"}:
            return regime
        return _with_capital(regime_in_words(regime, self.groups))

    def _group(self, number: int) -> str:
        return self.groups[number - 1] if 0 < number <= len(self.groups) else f"group {number}"


def plain(value: Any) -> str:
    """Write a value as a short label that matplotlib shows as it is.

    Parameters
    ----------
    value
        A number, a missing value or a user's text. Long text loses its middle.

    Examples
    --------
    >>> plain(0.1 + 0.2), plain(None)
    ('0.3', '–')
    """
    if pd.isna(value):
        return "–"
    text = f"{value:g}" if isinstance(value, float) else printable(str(value))
    return _as_typed(text if len(text) <= _LONGEST_TEXT else f"{text[:19]}…{text[-20:]}")


def wrapped(words: str, width: int = 32) -> str:
    """Break words into lines that fit along a panel's axis, and that matplotlib shows as they are.

    Parameters
    ----------
    words
        A label from `Labels`, or any other text.
    width
        The most letters in a line.

    Examples
    --------
    >>> print(wrapped("Share of the public voice: the larger group"))
    Share of the public voice:
    the larger group
    """
    words = printable(words)
    clauses = words.replace(": ", ":\n", 1).split("\n") if len(words) > width else [words]
    lines = (textwrap.fill(clause, width, max_lines=3) for clause in clauses)
    return _as_typed("\n".join(lines))


def _as_typed(text: str) -> str:
    """matplotlib reads text between dollar signs as maths, and hides a label that starts with _."""
    return " " * text.startswith("_") + text.replace("$", r"\$")


def _parameter_words(parameter: Parameter) -> str:
    """The first clause of its help, and its name if that is not among those words."""
    words, name = _END_OF_CLAUSE.split(parameter.help)[0], parameter.name
    is_named = re.search(rf"\b{re.escape(name.replace('_', ' '))}\b", words, re.IGNORECASE)
    return words if is_named else f"{words} ({name})"


def _spelt_out(name: str) -> str:
    return _with_capital(name.replace("_", " "))


def _with_capital(text: str) -> str:
    return text[:1].upper() + text[1:]
