"""What a comparison of rules shows, in plain words."""

from collections.abc import Iterator

import pandas as pd

from abm.errors import listed
from abm.fitting.updates.rule_tables import RuleTables

_FULL_TRUST = 0.99
_NEGLIGIBLE = 0.001
"""A difference in error below this share of the error counts as none, however sure it is."""


def describe(tables: RuleTables) -> Iterator[str]:
    """Say how each rule compares with the constant share, and what is not identified."""
    for rule, errors in tables.summary.iterrows():
        if rule != "constant":
            yield _against_constant(str(rule), errors, tables.summary["rmse_held_out"]["constant"])
        estimates = tables.parameters.loc[rule]
        if len(loose := estimates[~estimates["identified"]]):
            yield _not_identified(str(rule), loose)
    yield from _by_distance(tables.influence)


def _against_constant(rule: str, errors: pd.Series, constant: float) -> str:
    verdict = "no better than"
    if abs(errors["gain"]) > _NEGLIGIBLE * constant:
        if errors["gain_low"] > 0:
            verdict = "better than"
        elif errors["gain_high"] < 0:
            verdict = "worse than"
    return (
        f"The {rule} rule predicts held-out participants {verdict} a constant share of the gap: "
        f"its error is {errors['rmse_held_out']:.5g} against {constant:.5g}."
    )


def _not_identified(rule: str, loose: pd.DataFrame) -> str:
    spans = [f"{name} from {row['low']:.3g} to {row['high']:.3g}" for name, row in loose.iterrows()]
    text = (
        f"In the {rule} rule, {listed(loose.index)} {'is' if len(loose) == 1 else 'are'} not "
        f"identified: the trials allow {listed(spans)}."
    )
    if rule == "mistrust" and loose["estimate"].get("trust", 0) > _FULL_TRUST:
        text += (
            " Trust runs towards 1, where the rule is a constant share that depends only on the "
            "ratio of the two uncertainties."
        )
    return text


def _by_distance(influence: pd.DataFrame) -> Iterator[str]:
    """Mistrust and bounded confidence both say that distant opinions count for less."""
    shares = influence.div(influence["gap"], axis=0)
    near, far = shares.iloc[0], shares.iloc[-1]
    if far["observed_low"] > near["observed_high"]:
        verdict = "more than near ones, which is the opposite of mistrust and of bounded confidence"
    elif far["observed_high"] < near["observed_low"]:
        verdict = "less than near ones"
    else:
        return
    yield (
        f"People follow distant opinions {verdict}: they move {far['observed']:z.2f} of a gap of "
        f"about {influence['gap'].iloc[-1]:.3g}, and {near['observed']:z.2f} of one of about "
        f"{influence['gap'].iloc[0]:.3g}."
    )
