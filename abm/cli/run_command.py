"""`abm run`: one run of one model."""

import argparse
import textwrap
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from abm.cli import common
from abm.engine.export import check_graph_size, node_table
from abm.engine.model import PairModel
from abm.engine.settings import MAX_ROUNDS
from abm.errors import InputError
from abm.files.atomic import atomic_write, atomic_write_together
from abm.files.csv_output import guard_notice, write_csv
from abm.files.sources import files_in
from abm.files.video_output import check_video_name
from abm.models import MODELS, model_named
from abm.networks import NETWORKS, SparseNetwork
from abm.parameters import REQUIRED, Parameter
from abm.plugins import load_plugins

if TYPE_CHECKING:
    from abm.experiments.record import Record

DEFAULT_ROUNDS = 1000


@dataclass(frozen=True)
class RunOutputs:
    """The files that a run saves. Each field is the option of that name.

    Examples
    --------
    >>> [path.name for path in RunOutputs(out=Path("run.csv"), plot=Path("run.pdf")).paths]
    ['run.csv', 'run.pdf']
    """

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


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", nargs="?", help=f"one of {', '.join(MODELS)}, or your own")
    common.add_settings(parser)
    parser.add_argument("--rounds", help=f"how long to run (default {DEFAULT_ROUNDS})")
    parser.add_argument(
        "--until", metavar="TEST", help='stop sooner, as in regime=es or "opinion_sd<0.01"'
    )
    parser.add_argument("--seed", help="by default a new one, which is printed")
    parser.add_argument(
        "--out", type=Path, metavar="FILE.csv", help="save the history, and a record to replay it"
    )
    parser.add_argument("--agents", type=Path, metavar="FILE.csv", help="save the final agents")
    parser.add_argument(
        "--attributes", action="store_true", help="add their degree and their nodes' attributes"
    )
    parser.add_argument(
        "--graph", type=Path, metavar="FILE.gexf", help="save the final network, or as .graphml"
    )
    parser.add_argument(
        "--plot", type=Path, metavar="FILE.png", help="draw the history, or as .pdf or .svg"
    )
    parser.add_argument(
        "--movie", type=Path, metavar="FILE.gif", help="film the run, or with ffmpeg as .mp4"
    )
    parser.add_argument("--frames", metavar="N", help="the most frames in the movie (default 101)")
    common.add_force(parser)
    common.add_plugin(parser)
    parser.add_argument(
        "-h", "--help", action="store_true", help="show this, and the parameters of a given model"
    )
    parser.set_defaults(format_help=parser.format_help)


def run(args: argparse.Namespace) -> int:
    load_plugins(args.plugin)
    settings = common.parse_settings(
        args.settings, rng=args.seed, rounds=args.rounds, until=args.until
    )
    if args.help:
        print(args.format_help())
        if args.model:
            print(_parameter_help(model_named(args.model), settings.get("network")))
        return 0
    if args.model is None or "=" in args.model:
        raise InputError(f"say which model to run: {', '.join(MODELS)}")
    settings.setdefault("rounds", DEFAULT_ROUNDS)
    outputs = RunOutputs(**{name: vars(args)[name] for name in vars(RunOutputs())})
    _check_outputs(outputs, settings, args.force)
    model, saved, guarded = run_and_save(args.model, settings, outputs)

    print(f"{model.name}: {model.network.n:,} agents, {model.round:,} rounds, seed {model.seed}.")
    if isinstance(model.network, SparseNetwork) and model.network.notes:
        print(_how_it_was_read(model.network))
    if model.run_clock.until:
        print(f"The condition of until {'holds' if model.reached else 'did not come to hold'}.")
    print(model.describe())
    if saved:
        print(f"Saved {', '.join(map(str, saved))}.")
    if guarded:
        print(guard_notice(guarded))
    return 0


def run_and_save(
    name: str, settings: dict[str, Any], outputs: RunOutputs
) -> tuple[PairModel, list[Path], int]:
    """Make a run and save its files. It prints nothing but progress.

    The tables are saved first, so that a picture which fails or is interrupted costs no result.

    Parameters
    ----------
    name
        The model's name.
    settings
        Its keywords, as they were typed.
    outputs
        The files to save.

    Returns
    -------
    tuple
        The model, the saved files, and the number of cells that `write_csv` guarded.

    Examples
    --------
    >>> model, saved, guarded = run_and_save("voter", {"rounds": "10"}, RunOutputs())
    >>> model.round, saved
    (10, [])
    """
    model_class, keywords = model_named(name), dict(settings)
    if isinstance(agent := keywords.get("agent_class"), str):
        from abm.experiments.design.agent_classes import agent_class_named

        keywords["agent_class"] = agent_class_named(agent)
    if not (outputs.out or outputs.plot or outputs.movie):  # nobody will see the rows in between
        keywords.setdefault("rounds_per_step", model_class.longest_step(MAX_ROUNDS))

    with ExitStack() as stack:
        with common.quitting_at_once():
            model = model_class(**keywords)
            record = _begin_record(model, name, settings, outputs) if outputs.out else None
            if outputs.graph:
                check_graph_size(model.network)
            if outputs.movie:
                from abm.plots.movie import FRAMES, Movie  # only now, as matplotlib is slow to load

                movie = stack.enter_context(Movie(model, outputs.frames or FRAMES.default))
                movie.run()
            else:
                model.advance(progress=True)
        saved, guarded = _save_tables(model, outputs, record)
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


def _check_outputs(outputs: RunOutputs, settings: dict[str, Any], force: bool) -> None:
    common.check_outputs(outputs.paths, force, inputs=map(Path, files_in(settings)))
    common.check_table_name(outputs.out)
    common.check_table_name(outputs.agents)
    common.check_plot_name(outputs.plot)
    if outputs.graph and outputs.graph.suffix.lower() not in (".gexf", ".graphml"):
        raise InputError(f"{outputs.graph}: a graph's name must end in .gexf or .graphml")
    if outputs.movie:
        check_video_name(outputs.movie)
    if outputs.attributes and not outputs.agents:
        raise InputError("--attributes adds to the table of agents; give --agents FILE.csv too")
    if outputs.frames and not outputs.movie:
        raise InputError("--frames is for a movie; give --movie FILE.gif too")
    if outputs.out:
        from abm.experiments.record import is_record, record_beside

        # A record whose history has been deleted describes nothing, and need not be kept.
        path = record_beside(outputs.out)
        common.check_outputs([path], force or is_record(path))


def _begin_record(
    model: PairModel, name: str, settings: dict[str, Any], outputs: RunOutputs
) -> "Record":
    from abm.experiments.record import Record, relative_path

    assert outputs.out
    arguments = {
        "model": name,
        "settings": settings | {"rng": model.seed},
        "out": outputs.out.name,
        "agents": outputs.agents and relative_path(outputs.out.parent, outputs.agents),
        "attributes": outputs.attributes,
    }
    parameters = {"network": model.settings.source.name, **model.settings}
    inputs = files_in(settings)
    return Record.begin("run", arguments, seed=model.seed, parameters=parameters, inputs=inputs)


def _save_tables(
    model: PairModel, outputs: RunOutputs, record: "Record | None"
) -> tuple[list[Path], int]:
    """Save the tables and their record, all together or not at all."""
    drafts: dict[Path, Path] = {}
    guarded = 0
    with atomic_write_together() as write:
        if outputs.out:
            with write(outputs.out) as drafts[outputs.out]:
                guarded += write_csv(model.history, drafts[outputs.out])
        if outputs.agents:
            table = model.agent_frame(attributes=outputs.attributes)
            with write(outputs.agents) as drafts[outputs.agents]:
                guarded += write_csv(table, drafts[outputs.agents], index=True)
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


def _how_it_was_read(network: SparseNetwork) -> str:
    facts = [f"{network.edges:,} {'arcs' if network.directed else 'undirected edges'}"]
    weights = network.notes.get("weights")
    facts.append(f"weights from {weights}" if weights else "no column of weights")
    topics = ("relation", "negative", "kept", "ignored")
    facts += [f"{topic}: {network.notes[topic]}" for topic in topics if topic in network.notes]
    return f"The file has {'; '.join(facts)}. `abm network` says more."


def _parameter_help(model_class: type[PairModel], network: str | None) -> str:
    own = model_class.own_parameters()
    others = [p for name, p in model_class.parameters_on(network).items() if name not in own]
    networks = f"Instead, network= may be a file or one of {', '.join(NETWORKS)}."
    return "\n".join(
        [
            f"{model_class.name}: {model_class.__doc__ or ''}".partition("\n")[0],
            *(_line(parameter) for parameter in own.values() if parameter.name != "rounds"),
            f"\nnetwork={network or model_class.default_network}:",
            *map(_line, others),
            "",
            textwrap.fill(f"{networks} Add it before --help to see its parameters.", 100),
        ]
    )


def _line(parameter: Parameter) -> str:
    unset = parameter.default is None or parameter.default is REQUIRED
    head = parameter.name if unset else f"{parameter.name}={parameter.default}"
    allowed = "" if parameter.kind in (object, str) and not parameter.choices else parameter.allowed
    text = f"{parameter.help} ({allowed})" if allowed else parameter.help
    return textwrap.fill(f"  {head:<27} {text.strip()}", 100, subsequent_indent=" " * 30)
