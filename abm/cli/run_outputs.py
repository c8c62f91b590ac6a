"""Making one run and saving its files, for `abm run` and `abm replay`."""

from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from abm.cli.console import quitting_at_once
from abm.engine.assembly import engine_of
from abm.engine.model import PairModel
from abm.engine.parameters.declarations import MAX_ROUNDS, own_parameters
from abm.engine.population.tables import agent_table, check_graph_size, node_table
from abm.experiments.adapters.lookup import class_named
from abm.experiments.inputs.files import watching_files
from abm.files.atomic import atomic_write, atomic_write_together
from abm.files.csv_output import write_csv
from abm.files.locations import relative_path
from abm.files.sources import files_in
from abm.models import model_named
from abm.parameters import declared

if TYPE_CHECKING:
    import pandas as pd

    from abm.experiments.record import Record


@dataclass(frozen=True)
class RunOutputs:
    """The files that a run saves. Each field is the option of that name."""

    out: Path | None = None
    agents: Path | None = None
    attributes: bool = False
    graph: Path | None = None
    plot: Path | None = None
    movie: Path | None = None
    frames: str | None = None

    @property
    def paths(self) -> list[Path]:
        """The files that were asked for."""
        return [path for path in vars(self).values() if isinstance(path, Path)]


def is_ours(name: str) -> bool:
    """Say whether the model of this name is built on `PairModel`, and not a plain Mesa model."""
    return issubclass(class_named(name), PairModel)


def run_and_save(
    name: str, settings: dict[str, Any], outputs: RunOutputs
) -> tuple[PairModel, list[Path], int]:
    """Make a run and save its files. It prints nothing but progress.

    The tables are saved first, so that a picture which fails or is interrupted costs no result.
    It returns the model, the saved files, and the number of cells that `write_csv` guarded.
    """
    model_class, keywords = model_named(name), dict(settings)
    if isinstance(agent := keywords.get("agent_class"), str):
        from abm.experiments.design.agent_classes import agent_class_named

        keywords["agent_class"] = agent_class_named(agent)
    for keyword, parameter in declared(model_class.__init__).items():
        # A subclass's own __init__ expects numbers, and not their text.
        if keyword in keywords and keyword not in own_parameters(model_class):
            keywords[keyword] = parameter.check(keywords[keyword])
    if not (outputs.out or outputs.plot or outputs.movie):  # nobody will see the rows in between
        keywords.setdefault("rounds_per_step", MAX_ROUNDS)

    with ExitStack() as stack:
        with quitting_at_once(), watching_files() as files_read:
            model = model_class(**keywords)
            values = {"network": engine_of(model).settings.source.name, **model.settings}
            inputs = files_in(settings)
            record = begin_run_record(name, settings, outputs, model.seed, values, inputs)
            if outputs.graph:
                check_graph_size(model.network)
            if outputs.movie:
                from abm.plots.movie import FRAMES, Movie  # only now, as matplotlib is slow to load

                movie = stack.enter_context(Movie(model, outputs.frames or FRAMES.default))
                movie.run()
            else:
                model.advance(progress=True)
        record = record and record.with_files_read(files_read)
        history = model.history if outputs.out else None
        tabulate = partial(node_table, positions=False) if outputs.attributes else agent_table
        agents = tabulate(model) if outputs.agents else None
        saved, guarded = save_tables(history, agents, outputs, record)
        try:
            if outputs.graph:
                _save_graph(model, outputs.graph)
                saved.append(outputs.graph)
            if outputs.plot:
                from abm.plots.time_series import plot_measures

                with atomic_write(outputs.plot) as draft:
                    plot_measures(model).savefig(draft)
                saved.append(outputs.plot)
            if outputs.movie:
                movie.save(outputs.movie)
                saved.append(outputs.movie)
        except BaseException as error:
            if saved:
                error.add_note(f"Before that, it saved {', '.join(map(str, saved))}.")
            raise
    return model, saved, guarded


def begin_run_record(
    name: str,
    settings: Mapping[str, object],
    outputs: RunOutputs,
    seed: int,
    parameters: Mapping[str, object],
    inputs: Iterable[str],
) -> "Record | None":
    """Note what a run starts from, if its history is to be saved."""
    if not outputs.out:
        return None
    from abm.experiments.record import Record

    arguments = {
        "model": name,
        "settings": {**settings, "rng": seed},
        "out": outputs.out.name,
        "agents": outputs.agents and relative_path(outputs.out.parent, outputs.agents),
        "attributes": outputs.attributes,
    }
    return Record.begin("run", arguments, seed=seed, parameters=parameters, inputs=inputs)


def save_tables(
    history: "pd.DataFrame | None",
    agents: "pd.DataFrame | None",
    outputs: RunOutputs,
    record: "Record | None",
) -> tuple[list[Path], int]:
    """Save the tables and their record, all together or not at all."""
    drafts: dict[Path, Path] = {}
    guarded = 0
    with atomic_write_together() as write:
        if outputs.out:
            with write(outputs.out) as draft:
                guarded += write_csv(history, draft)
            drafts[outputs.out] = draft
        if outputs.agents:
            with write(outputs.agents) as draft:
                guarded += write_csv(agents, draft, index=True)
            drafts[outputs.agents] = draft
        if not (record and outputs.out):
            return list(drafts), guarded
        from abm.experiments.record import record_beside

        with write(path := record_beside(outputs.out)) as draft:
            record.write(draft, path, drafts)
    return [*drafts, path], guarded


def _save_graph(model: PairModel, path: Path) -> None:
    from abm.files.graph_output import write_graph

    description = f"The {model.name} model at round {model.round}, with seed {model.seed}."
    with atomic_write(path) as draft:
        write_graph(model.present_network, node_table(model, positions=True), draft, description)
