"""`abm analyze`: what the theory says about one setting, in a few sentences."""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from abm import theory
from abm.cli import common
from abm.cli.console import quitting_at_once
from abm.cli.output_checks import check_outputs, check_plot_name
from abm.errors import InputError, suggest
from abm.files.atomic import atomic_write
from abm.models import MistrustModel, SilenceModel
from abm.networks.blocks import BlockNetwork
from abm.plugins import load_plugins
from abm.theory import answers, words
from abm.theory.agents import check_fixed_ties

DEFAULT_ROUNDS = 2000


class _Analysis(NamedTuple):
    answer: str
    details: Callable[[], str]
    draw: Callable[[Any], Any]
    """Makes the figure with `abm.plots.analysis`, which is imported only if one is wanted."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", nargs="?", help="silence or mistrust")
    common.add_settings(parser)
    parser.add_argument(
        "--details", action="store_true", help="add the equilibria, states and tipping points"
    )
    picture = parser.add_mutually_exclusive_group()
    picture.add_argument(
        "--plot", type=Path, metavar="FILE.png", help="save a picture, or as .pdf or .svg"
    )
    picture.add_argument("--no-plot", action="store_true", help="save none, as is the default")
    parser.add_argument("--seed", help="for a random network or random groups (default 0)")
    common.add_force(parser)
    common.add_plugin(parser)
    parser.epilog = (
        "The parameters are those of `abm run MODEL --help`. For example:\n"
        "  abm analyze silence n1=30 n2=70 q11=0.9 q12=0.1 q22=0.1\n"
        "  abm analyze mistrust trust=0.9 uncertainty=0.05"
    )


def run(args: argparse.Namespace) -> int:
    load_plugins(args.plugin)
    analyses = {"silence": _silence, "mistrust": _mistrust}
    if not args.model or "=" in args.model:
        raise InputError(f"say which model to analyze: {', '.join(analyses)}")
    if (name := args.model.lower()) not in analyses:
        raise InputError(f'there is no theory of "{args.model}"; {suggest(name, analyses)}')
    settings = common.parse_settings(args.settings, rng=args.seed)
    if "schedule" in settings:
        raise InputError("the theory is of fixed parameters; leave out the schedule")
    if "agent_class" in settings:
        raise InputError("the theory is of the built-in agents; leave out agent_class")
    check_outputs([args.plot], args.force)
    check_plot_name(args.plot)

    with quitting_at_once():
        analysis = analyses[name]({"rng": 0} | settings)
        details = analysis.details() if args.details else None
    if args.plot:
        from abm.plots import analysis as plots

        with atomic_write(args.plot) as path:
            analysis.draw(plots).savefig(path)
    print(analysis.answer)
    print(f"\n{details or 'Add --details for the rest.'}")
    if args.plot:
        print(f"Saved {args.plot}.")
    return 0


def _mistrust(settings: dict[str, Any]) -> _Analysis:
    model = MistrustModel(**settings)
    return _Analysis(
        answers.answer_mistrust(model),
        lambda: words.explain_mistrust(model),
        lambda plots: plots.plot_mistrust_theory(model),
    )


def _silence(settings: dict[str, Any]) -> _Analysis:
    model = SilenceModel(**settings)
    rounds = DEFAULT_ROUNDS if model.rounds is None else model.rounds
    check_fixed_ties(model)
    opening = f"Groups {model.groups}.\n"
    if np.max(model.per_agent("feed")) > 1:
        opening += "The feed makes the groups more cohesive, and gamma and delta allow for that.\n"
    try:
        theory.setting_of(model)
    except InputError as error:
        predicted = theory.agent_mean_field(model, rounds)
        opening += f"There is no phase plane: {error}.\n\n"
        return _Analysis(
            answers.answer_agents(model, predicted, rounds),
            lambda: opening + words.explain_agents(predicted, rounds),
            lambda plots: plots.plot_agent_prediction(predicted).figure,
        )
    closing = ""
    if _members_are_alike(model):
        answer = answers.answer_silence(model)
    else:  # the theory of two groups is then only a guide, so the answer comes from each agent
        predicted = theory.agent_mean_field(model, rounds)
        answer = answers.answer_agents(model, predicted, rounds)
        closing = "\n\nThe above treats each group's members as alike, and here they differ.\n"
        closing += words.explain_agents(predicted, rounds)
    return _Analysis(
        answer,
        lambda: opening + words.explain_silence(model) + closing,
        lambda plots: plots.plot_silence_theory(model),
    )


def _members_are_alike(model: SilenceModel) -> bool:
    if not isinstance(model.network, BlockNetwork):
        return False
    traits = model.network.blocks, model.state["q"], model.per_agent("cost")
    if np.ptp(model.per_agent("alpha")) or np.ptp(model.per_agent("activity")):
        return False
    return not any(np.ptp(trait[model.groups.codes == g]) for trait in traits for g in (0, 1))
