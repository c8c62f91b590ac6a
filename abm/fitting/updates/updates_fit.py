"""What `abm.fit_updates` returns."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import pandas as pd

from abm.errors import printable
from abm.fitting.updates.findings import describe
from abm.fitting.updates.rule_tables import RuleTables
from abm.fitting.wording import as_bullets, as_columns

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class UpdatesFit:
    """Several rules, fitted to the same trials. All numbers are in the trials' own units.

    Attributes
    ----------
    summary
        A row for each rule: its root mean square error `rmse`, the same on held-out participants
        `rmse_held_out`, and its `gain` there over the constant share, with a 95% interval from
        `gain_low` to `gain_high`.
    parameters
        A row for each rule and parameter: the `estimate`, a 95% interval from `low` to `high`, and
        whether it is `identified`, which means that the trials and not its range bound it.
    influence
        For trials with about the same `gap`: the `observed` move towards what was heard, its 95%
        interval, and each rule's prediction.
    outliers
        The few trials, by their lines, that would decide the estimates. Usually there are none.
    rmse_unmoved
        The error of predicting that nobody moves.
    findings, notes
        Sentences that say what the comparison shows, and how the table was read.
    conditions
        For each condition, an `UpdatesFit` of its trials alone.
    trials, participants
        How many were used.

    Examples
    --------
    >>> trials = {"before": [20] * 12, "heard": range(30, 90, 5), "after": range(22, 34)}
    >>> result = abm.fit_updates(trials, scale=(0, 100), rules=["constant"])
    >>> result.trials, list(result.summary.index)
    (12, ['constant'])
    """

    def __init__(
        self,
        tables: RuleTables,
        trials: pd.DataFrame,
        width: float,
        conditions: Mapping[str, "UpdatesFit"],
        outliers: pd.DataFrame,
        cautions: list[str],
        notes: list[str],
    ) -> None:
        self.summary, self.parameters, self.influence = tables
        self.rmse_unmoved = width * float(((trials["after"] - trials["before"]) ** 2).mean()) ** 0.5
        self.findings, self.notes = [*cautions, *describe(tables)], notes
        self.outliers = outliers
        self.conditions = dict(conditions)
        self.trials, self.participants = len(trials), trials["participant"].nunique()

    def tables(self) -> dict[str, pd.DataFrame]:
        """The tables that `abm fit` saves. With conditions, the rows of all trials have none."""
        own = {
            "summary": self.summary.reset_index(),
            "parameters": self.parameters.reset_index(),
            "influence": self.influence,
        }
        for label, part in self.conditions.items():
            for name in own:
                table = part.tables()[name]
                own[name] = pd.concat([own[name], table.assign(condition=label)], ignore_index=True)
        return own | ({"outliers": self.outliers.reset_index()} if len(self.outliers) else {})

    def __repr__(self) -> str:
        whole = (
            f"{self.trials:,} trials by {self.participants:,} participants. "
            f"If nobody moved, the error would be {self.rmse_unmoved:.5g}.\n\n"
            f"{as_columns(self.summary, 5)}\n\n{as_columns(self.parameters, 4)}\n\n"
            f"{as_bullets([*self.findings, *self.notes])}"
        )
        parts = (
            f'Condition "{printable(label)}": {part}' for label, part in self.conditions.items()
        )
        return "\n\n".join([whole, *parts])

    def plot(self) -> "Figure":
        """Draw the observed influence map over the fitted ones, for all trials and each condition.

        Examples
        --------
        >>> result.plot().savefig("influence.png")  # doctest: +SKIP
        """
        from abm.plots.fitted_rules import plot_influence_maps  # so that a fit needs no matplotlib

        parts = {f"Condition: {label}": part.influence for label, part in self.conditions.items()}
        return plot_influence_maps({"All trials": self.influence} | parts, list(self.summary.index))
