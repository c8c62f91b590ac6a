"""Comparing fits of the same data by their evidence."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy.special import softmax

from abm.errors import InputError
from abm.fitting.surveys.survey_fit import Fit


def compare_fits(fits: Mapping[str, Fit]) -> pd.DataFrame:
    """Say how strongly the same data favour each of several models or variants.

    Parameters
    ----------
    fits
        Results of `abm.fit`, by name.

    Returns
    -------
    pandas.DataFrame
        A row for each fit, the best first. It has `log_evidence` and its `error`, the
        `log_bayes_factor` against the best, whether the model `fits` at all, and its `probability`
        if the models were equally likely beforehand. The probabilities are missing if no model
        can fit, or if one that may has an evidence of unknown error.

    Examples
    --------
    >>> compare_fits({"one cost": simple, "two costs": detailed})  # doctest: +SKIP
    """
    results = list(fits.values()) if isinstance(fits, Mapping) else []
    if len(results) < 2 or not all(isinstance(result, Fit) for result in results):
        raise InputError(
            'give two or more results of abm.fit by name, as in {"a": one, "b": other}'
        )
    for name, result in fits.items():
        if not result.survey.has_data_of(results[0].survey):
            raise InputError(
                f'"{name}" and "{next(iter(fits))}" were fitted to different data, so their '
                "evidence cannot be compared; give both the same tables, scale, start and hold_out"
            )
    evidence = np.array([result.log_evidence for result in results])
    table = pd.DataFrame(
        {
            "log_evidence": evidence,
            "error": [result.log_evidence_error for result in results],
            "log_bayes_factor": evidence - evidence.max(),
            "fits": [result.fits for result in results],
            "probability": softmax(evidence),
        },
        index=pd.Index(list(fits), name="fit"),
    )
    may_fit = [result.fits is not False for result in results]
    if not any(may_fit) or np.isinf(table["error"][may_fit]).any():
        table["probability"] = np.nan
    return table.sort_values("log_evidence", ascending=False)
