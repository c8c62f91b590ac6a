"""Reads the trials of an experiment: an opinion, what was heard, and the opinion after it."""

import numpy as np
import pandas as pd

from abm.errors import InputError, printable
from abm.files.reading import to_values
from abm.files.reading.cells import refuse
from abm.fitting.data_columns import (
    find_column,
    is_filled,
    numbers_or_blanks,
    on_scale,
    required_column,
    unused_note,
)
from abm.fitting.data_tables import Source, TableOptions, open_tables

MAX_TRIALS = 1_000_000
FEWEST_TRIALS = 10
MAX_CONDITIONS = 24
NO_CONDITION = "(blank)"
OPINIONS = ("before", "heard", "after")
UNCERTAINTIES = ("uncertainty", "heard_uncertainty")


def read_trials(
    source: Source,
    scale: tuple[float, float],
    columns: dict[str, str | None],
    options: TableOptions,
) -> tuple[pd.DataFrame, list[str]]:
    """Read a table of trials, and return it with notes on what was left out.

    The result has `before`, `heard`, `after` and any uncertainties on a scale from 0 to 1,
    `participant` as a number, and `condition` if there is one. Its index is each trial's line.
    `columns` has, for each optional column, the name that its own keyword gives, or None.
    """
    (table,) = open_tables([source], [*OPINIONS, *columns], options)
    file = table.attrs["file"]
    if len(table) > MAX_TRIALS:
        raise file.error(f"has {len(table):,} trials, and a fit takes {MAX_TRIALS:,}")
    cells = {name: required_column(table, name) for name in OPINIONS}
    for role, name in columns.items():
        if name is not None and role in table.attrs["renamed"]:
            raise InputError(f"both {role}= and columns name the column of {role}; keep only one")
        found = find_column(table, role) if name is None else required_column(table, str(name))
        if found is not None:
            cells[role] = found

    trials = pd.DataFrame({name: on_scale(cells[name], scale) for name in OPINIONS})
    for name in (name for name in UNCERTAINTIES if name in cells):
        trials[name] = numbers_or_blanks(cells[name]) / (scale[1] - scale[0])
        refuse(cells[name], trials[name] <= 0, "must be above 0, since it is a standard deviation")
    complete = trials.notna().all(axis=1).to_numpy()
    notes = []
    if not complete.all():
        notes.append(f"{(~complete).sum():,} trial(s) with a blank number were left out.")
    if "participant" in cells:
        people = cells["participant"]
        refuse(people, complete & ~is_filled(people), "is missing; name her in each of her rows")
        trials["participant"] = pd.factorize(to_values(people), sort=True)[0]
    else:
        trials["participant"] = np.arange(len(trials))
        notes.append('With no column "participant", each trial counts as another person\'s.')
    if "condition" in cells:
        labels = cells["condition"]
        trials["condition"] = np.where(is_filled(labels), labels.to_numpy(object), NO_CONDITION)
    used = {*(column.name for column in cells.values()), *table.attrs["renamed"]}
    notes += unused_note(table, [name for name in table.columns if name not in used])

    trials = trials.set_axis(table.index)[complete]
    if problem := _too_little(trials):
        raise file.error(problem)
    if "condition" in trials:
        if (count := trials["condition"].nunique()) > MAX_CONDITIONS:
            raise file.error(f"has {count:,} conditions, and a fit takes {MAX_CONDITIONS}")
        spellings: dict[str, str] = {}
        for label in map(printable, trials["condition"].unique()):
            if (other := spellings.setdefault(label.casefold(), label)) != label:
                raise file.error(
                    f'the conditions "{other}" and "{label}" differ only in case; '
                    "spell them alike, or give them different names"
                )
        for label, part in trials.groupby("condition"):
            if problem := _too_little(part):
                raise file.error(
                    f'condition "{printable(label)}" {problem}; merge it or leave it out'
                )
    return trials, notes


def _too_little(trials: pd.DataFrame) -> str | None:
    if (count := (trials["heard"] != trials["before"]).sum()) < FEWEST_TRIALS:
        return f"has {count} trial(s) in which heard and before differ, and needs {FEWEST_TRIALS}"
    if trials["participant"].nunique() < 2:
        return "has only one participant, so nobody can be held out"
    return None
