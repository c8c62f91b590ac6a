"""The tables and the network that a user takes away from a run."""

import io
import tempfile
from pathlib import Path

import pandas as pd

from abm.app.live_run import LiveRun
from abm.app.model_factory import ModelFactory
from abm.app.schedule_entries import steps_of
from abm.engine.assembly import engine_of
from abm.engine.model import PairModel
from abm.engine.population.tables import node_table
from abm.errors import InputError
from abm.files.csv_output import write_csv
from abm.files.graph_output import write_graph

MAX_SAVED_TIES = 1_000_000


def csv_bytes(table: pd.DataFrame, index: bool = False) -> bytes:
    """A table as a CSV file that is safe to open in a spreadsheet."""
    buffer = io.BytesIO()
    write_csv(table, buffer, index=index)
    return buffer.getvalue()


def history(run: LiveRun, factory: ModelFactory) -> pd.DataFrame:
    """The recorded rows and the present one: the table that the run's script makes."""
    exact, measures = run.exact, run.row().measures
    if run.model.round and not run.is_shared:
        # A change can bring a measure with it, as `unfollow` does `tie_gap`. The earlier rounds
        # were recorded without it, so they must be run again.
        again = factory.build(exact, rounds_per_step=run.recording.stride)
        if engine_of(again).history.measures().keys() != run.recording.rows[0].measures.keys():
            return again.run(run.model.round)
    rows = {row.round: row for row in (*run.recording.rows, run.row())}
    steps = sorted(steps_of(exact.schedule), key=lambda s: (s["at"], s.get("until", s["at"])))
    changed = dict.fromkeys(name for step in steps for name in step if name in run.parameters)
    return pd.DataFrame(
        {
            "round": round_,
            **{name: row.measures.get(name) for name in measures},
            **{f"scheduled_{name}": row.live[name] for name in changed},
        }
        for round_, row in rows.items()
    )


def gexf_bytes(model: PairModel) -> bytes:
    """The present ties, with each agent's state, attributes and place, as a file for Gephi."""
    network = model.present_network
    if network.edges > MAX_SAVED_TIES:
        raise InputError(
            f"the page saves up to {MAX_SAVED_TIES:,} ties, and this network has "
            f"{network.edges:,}; use a sparser one, or download the agents"
        )
    description = f"The {model.name} model at round {model.round}, with seed {model.seed}."
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "network.gexf")
        write_graph(network, node_table(model, positions=True), path, description)
        return path.read_bytes()
