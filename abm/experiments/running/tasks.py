"""What goes to a worker, and what comes back."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any, NamedTuple

import pyarrow as pa

from abm.experiments.column_kinds import to_column
from abm.experiments.inputs.files import FilesRead

_COMPRESSED = pa.ipc.IpcWriteOptions(compression="zstd", use_threads=False)
_FEWEST_COMPRESSED = 50
"""Compressing fewer rows saves almost nothing, and takes as long as a short run."""
_ONE_THREAD = pa.ipc.IpcReadOptions(use_threads=False)


class Shared(NamedTuple):
    """Stands for a large value, such as a network, that each worker gets only once.

    `Runner.share` makes one.
    """

    name: str
    identity: str


class Task(NamedTuple):
    """One run to make."""

    id: Any
    """Any hashable value that tells this task from the others. Its outcome carries it back."""
    model: Shared
    keywords: dict[str, Any]
    """The model's arguments, with `rounds` and `rounds_per_step`. Any may be `Shared`."""
    seed: int
    rule_and_network: Hashable = None
    """Consecutive tasks that share this and a seed go to a worker together, which runs them side by
    side if it can. It is only a hint, and changes no result."""
    trial_turns: int | None = None
    """If given, the run is a trial: it stops after about so many turns, and keeps no series."""
    fingerprint_without: str | None = None
    """If given, the outcome's measures are the run's `fingerprint` without this parameter."""


class Outcome(NamedTuple):
    """What is kept of one run."""

    id: Any
    error: str | None = None
    measures: str = "{}"
    """The last row of the history, as JSON."""
    series: bytes | None = None
    agents: bytes | None = None
    """Like `series`, a table for `unpack_table`, or None if it was not asked for."""
    bad_input: bool = False
    """Whether the error is the model's refusal of its keywords."""


TaskGroup = list[Task]
"""Tasks with one seed, one rule and one network, which may be computed side by side."""
RunTasks = Callable[[list[Task]], Iterable[Outcome]]
"""Makes a few runs, here or on a pool, and gives their outcomes in any order."""


class Answer(NamedTuple):
    """A worker's answer to some task groups. It leaves out the tasks that it had no time for."""

    outcomes: list[Outcome]
    seconds: float
    warnings: list[tuple[str, type[Warning]]]
    """The text and the category of each different warning that the runs gave."""
    files_read: FilesRead


def pack_table(columns: Mapping[str, Any]) -> bytes:
    """Pack a table into bytes, in Arrow's stream format."""
    table = pa.table({name: to_column(values) for name, values in columns.items()})
    sink = pa.BufferOutputStream()
    options = _COMPRESSED if len(table) >= _FEWEST_COMPRESSED else None
    with pa.ipc.new_stream(sink, table.schema, options=options) as writer:
        writer.write_table(table)
    return sink.getvalue().to_pybytes()


def unpack_table(packed: bytes) -> pa.Table:
    """Unpack the series or the agents of an outcome. `.to_pandas()` then gives a DataFrame."""
    return pa.ipc.open_stream(packed, options=_ONE_THREAD).read_all()
