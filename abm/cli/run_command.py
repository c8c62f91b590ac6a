"""`abm run`: one run of one model."""

import argparse
import textwrap
from pathlib import Path
from typing import Any, cast

from abm.cli import common
from abm.cli.common import load_recorded_plugins
from abm.cli.output_checks import check_outputs, check_plot_name, check_table_name
from abm.cli.run_outputs import RunOutputs, is_ours, run_and_save
from abm.engine.assembly import engine_of
from abm.engine.model import PairModel
from abm.engine.parameters.declarations import own_parameters, parameters_on, usual_network
from abm.errors import InputError, counted
from abm.experiments.adapters.lookup import adapter_for
from abm.files.csv_output import guard_notice
from abm.files.sources import files_in
from abm.files.video_output import check_video_name
from abm.models import MODELS, model_named
from abm.networks import NETWORKS, SparseNetwork
from abm.parameters import REQUIRED, Parameter

DEFAULT_ROUNDS = 1000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", nargs="?", help=f"one of {', '.join(MODELS)}, or any Mesa model")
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
    load_recorded_plugins(args.plugin)
    settings = common.parse_settings(
        args.settings, rng=args.seed, rounds=args.rounds, until=args.until
    )
    if args.help:
        print(args.format_help())
        if args.model and not is_ours(args.model):
            parameters = adapter_for(args.model).own_parameters.values()
            print(f"{args.model}:", *map(_line, parameters), sep="\n")
        elif args.model:
            print(_parameter_help(model_named(args.model), settings.get("network")))
        return 0
    if args.model is None or "=" in args.model:
        raise InputError(f"say which model to run: {', '.join(MODELS)}")
    settings.setdefault("rounds", DEFAULT_ROUNDS)
    outputs = RunOutputs(**{name: vars(args)[name] for name in vars(RunOutputs())})
    _check_outputs(outputs, settings, args.force)
    make = _run_ours if is_ours(args.model) else _run_mesa
    saved, guarded = make(args.model, settings, outputs)
    if saved:
        print(f"Saved {', '.join(map(str, saved))}.")
    if guarded:
        print(guard_notice(guarded))
    return 0


def _run_ours(name: str, settings: dict[str, Any], outputs: RunOutputs) -> tuple[list[Path], int]:
    model, saved, guarded = run_and_save(name, settings, outputs)
    agents, rounds = counted(model.network.n, "agent"), counted(model.round, "round")
    print(f"{model.name}: {agents}, {rounds}, seed {model.seed}.")
    if isinstance(model.network, SparseNetwork) and model.network.notes:
        print(_how_it_was_read(model.network))
    if engine_of(model).stopping.is_set:
        print(_how_it_ended(model.reached))
    print(model.describe())
    return saved, guarded


def _run_mesa(name: str, settings: dict[str, Any], outputs: RunOutputs) -> tuple[list[Path], int]:
    from abm.cli.mesa_run import run_mesa_and_save  # slow, and our own models do not need it

    seed, measures, saved, guarded = run_mesa_and_save(name, settings, outputs)
    print(f"{name}: {counted(cast(int, measures.pop('round')), 'round')}, seed {seed}.")
    if "reached" in measures:
        print(_how_it_ended(bool(measures.pop("reached"))))
    print(", ".join(f"{measure} = {value!s:.60}" for measure, value in measures.items()))
    return saved, guarded


def _how_it_ended(reached: bool) -> str:
    return f"The condition of until {'holds' if reached else 'did not come to hold'}."


def _check_outputs(outputs: RunOutputs, settings: dict[str, Any], force: bool) -> None:
    check_outputs(outputs.paths, force, inputs=map(Path, files_in(settings)))
    check_table_name(outputs.out)
    check_table_name(outputs.agents)
    check_plot_name(outputs.plot)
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
        check_outputs([path], force or is_record(path))


def _how_it_was_read(network: SparseNetwork) -> str:
    facts = [counted(network.edges, "arc" if network.directed else "undirected edge")]
    weights = network.notes.get("weights")
    facts.append(f"weights from {weights}" if weights else "no column of weights")
    topics = ("relation", "negative", "kept", "ignored")
    facts += [f"{topic}: {network.notes[topic]}" for topic in topics if topic in network.notes]
    return f"The file has {'; '.join(facts)}. `abm network` says more."


def _parameter_help(model_class: type[PairModel], network: str | None) -> str:
    own = own_parameters(model_class)
    others = [p for name, p in parameters_on(model_class, network).items() if name not in own]
    networks = f"Instead, network= may be a file or one of {', '.join(NETWORKS)}."
    return "\n".join(
        [
            f"{model_class.name}: {model_class.__doc__ or ''}".partition("\n")[0],
            *(_line(parameter) for parameter in own.values() if parameter.name != "rounds"),
            f"\nnetwork={network or usual_network(model_class)}:",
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
