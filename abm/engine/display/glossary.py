"""What a model's measures and its agents' values are called, and what kind of number each is.

A model lists them in `glossary`. The page, the plots and the fits all read them from there.
"""

from dataclasses import KW_ONLY, dataclass
from typing import Literal, get_args

from abm.errors import InputError, suggest

Kind = Literal["number", "share", "mean opinion", "opinion spread", "opinion distance"]
"""The last three serve the built-in measures of opinion, which a fit puts on a survey's scale.

"opinion spread" is the s.d. of the agents' own opinions, and "opinion distance" is any other
distance between opinions.
"""


@dataclass(frozen=True)
class Quantity:
    """An entry in a model's `glossary`.

    Parameters
    ----------
    name
        A measure or an agents' value. An entry for "q" also covers the groups' q1, q2 and so on.
    words
        What an axis or a legend calls it.
    kind
        A "share" is drawn on an axis from 0 to 1, and a fit can work out its error from the number
        of respondents. A plain "number" needs a standard error there.

    Examples
    --------
    >>> glossary = [Quantity("share", "Turnout", kind="share"), Quantity("wealth", "Savings")]
    """

    name: str
    words: str
    _: KW_ONLY
    kind: Kind = "number"

    def __post_init__(self) -> None:
        if self.kind not in get_args(Kind):
            advice = suggest(str(self.kind), get_args(Kind))
            raise InputError(f'"{self.name}" has the unknown kind "{self.kind}"; {advice}')


def glossary_of(model_class: type) -> dict[str, Quantity]:
    """Return a model's entries and those that it inherits, by name. Its own take precedence."""
    found: dict[str, Quantity] = {}
    for base in reversed(model_class.__mro__):
        entries = vars(base).get("glossary", ())
        is_list = isinstance(entries, list | tuple)
        if not (is_list and all(isinstance(entry, Quantity) for entry in entries)):
            raise InputError(
                f"{base.__name__}.glossary must be a list of quantities, "
                'such as [abm.Quantity("share", "Turnout")]'
            )
        found |= {entry.name: entry for entry in entries}
    return found
