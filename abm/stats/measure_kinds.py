"""What kind of number each built-in measure is.

A fit needs this to work out a survey's error from its respondents, and a plot to choose its axis.
"""

from enum import Enum, auto
from string import digits


class MeasureKind(Enum):
    """The kinds of number that a measure can be."""

    SHARE = auto()
    """A share of the agents or of their voice, from 0 to 1."""
    MEAN_OPINION = auto()
    OPINION_SPREAD = auto()
    """The standard deviation of the agents' own opinions."""
    OPINION_DISTANCE = auto()
    """Any other distance on the scale of opinions."""
    OTHER = auto()


_NAMES = {
    MeasureKind.SHARE: (
        *("expressing", "voice_share", "share"),
        *("share_high", "voice_share_high", "largest_cluster"),
    ),
    MeasureKind.MEAN_OPINION: ("opinion_mean", "voiced_mean"),
    MeasureKind.OPINION_SPREAD: ("opinion_sd",),
    MeasureKind.OPINION_DISTANCE: ("voiced_sd", "opinion_gap", "polarisation_gap"),
    MeasureKind.OTHER: (
        *("q", "q_mean", "clusters", "uncertainty_median"),
        *("extremeness", "conviction", "time", "tie_gap"),
    ),
}
_KINDS = {name: kind for kind, names in _NAMES.items() for name in names}


def kind_of(measure: str) -> MeasureKind | None:
    """Return the kind of a built-in measure, or None for a measure of the user's own.

    Parameters
    ----------
    measure
        A column of a history. One group's measure, such as "q2", has the kind of "q".

    Examples
    --------
    >>> kind_of("expressing2").name, kind_of("turnout")
    ('SHARE', None)
    """
    return _KINDS.get(measure.rstrip(digits))
