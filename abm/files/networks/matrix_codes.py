"""Entries of a matrix that are codes and not weights, such as RSiena's 9 for no answer."""

import numpy as np

from abm.errors import Choices, counted
from abm.files.networks.parsed import ParsedNetwork, ReadOptions, Ties, select
from abm.files.reading import is_number

_IMPOSSIBLE, _CERTAIN = 10, 11  # RSiena's codes for a tie that cannot exist, and one that must
_UCINET_MISSING = 1e38
USUAL_CODES = (9, _IMPOSSIBLE, _CERTAIN, 88, 97, 98, 99, 999, 9999, _UCINET_MISSING)
_GAP = 1.5  # how many times the highest weight a code must be, to stand apart from the weights


def drop_codes(ties: Ties, parsed: ParsedNetwork, options: ReadOptions) -> Ties:
    """Leave out the entries that `missing` names. Without it, ask about likely codes."""
    if not (parsed.may_hold_codes and "weight" in ties):
        return ties
    if options.ask_about_missing:
        _ask_about_codes(ties, parsed)
    if not (
        codes := [float(mark.replace(",", ".")) for mark in options.missing if is_number(mark)]
    ):
        return ties
    is_code = np.isin(ties["weight"], codes)
    parsed.notes["missing"] = f"{counted(int(is_code.sum()), 'cell')} left out"
    ties = select(ties, ~is_code)
    if _IMPOSSIBLE in codes and (is_certain := ties["weight"] == _CERTAIN).any():
        ties["weight"] = np.where(is_certain, 1.0, ties["weight"])
        parsed.notes["missing"] += f"; RSiena's {_CERTAIN} is a tie of weight 1"
    return ties


def _ask_about_codes(ties: Ties, parsed: ParsedNetwork) -> None:
    """Ask if the highest entries off the diagonal are usual codes, and well above the others."""
    is_tie = ties["source"] != ties["target"]
    if ties["weight"].max(initial=0, where=is_tie) not in USUAL_CODES:
        return
    values = np.unique(ties["weight"][is_tie & (ties["weight"] > 0)]).tolist()
    gaps = [k for k in range(1, len(values)) if values[k] >= _GAP * values[k - 1]]
    if not (starts := [k for k in gaps if set(values[k:]).issubset(USUAL_CODES)]):
        return
    choices: Choices = {}
    for start in starts:
        # Naming 10 as a code says that 11 is one too, and the latter is a tie.
        codes = sorted({_IMPOSSIBLE if value == _CERTAIN else value for value in values[start:]})
        named = " or ".join(f"{code:g}" for code in codes)
        certain = f", and {_CERTAIN} a certain tie" if _CERTAIN in values[start:] else ""
        marks = [code if code == _UCINET_MISSING else int(code) for code in codes]
        choices[f"{named} means no answer or no possible tie{certain}"] = {"missing": marks}
    choices["every entry is a weight"] = {"missing": False}
    high = " and ".join(f"{value:g}" for value in values[starts[0] :])
    cause = f"its entries of {high} are far above the others, and may be codes and not weights"
    raise parsed.file.question(cause, choices)
