"""The tables that a user takes away from a run."""

import io

import pandas as pd

from abm.app.live_run import LiveRun
from abm.app.schedule_entries import steps_of
from abm.files.csv_output import write_csv


def csv_bytes(table: pd.DataFrame, index: bool = False) -> bytes:
    """A table as a CSV file that is safe to open in a spreadsheet."""
    buffer = io.BytesIO()
    write_csv(table, buffer, index=index)
    return buffer.getvalue()


def history(run: LiveRun) -> pd.DataFrame:
    """The recorded rows and the present one: the table that the run's script makes."""
    rows = {row.round: row for row in (*run.recording.rows, run.row())}
    steps = sorted(steps_of(run.exact.schedule), key=lambda s: (s["at"], s.get("until", s["at"])))
    changed = dict.fromkeys(name for step in steps for name in step if name in run.parameters)
    measures = run.row().measures  # the last has them all, even one that began during the run
    return pd.DataFrame(
        {
            "round": round_,
            **{name: row.measures.get(name) for name in measures},
            **{f"scheduled_{name}": row.live[name] for name in changed},
        }
        for round_, row in rows.items()
    )
