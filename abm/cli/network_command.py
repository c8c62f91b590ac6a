"""`abm network FILE`: show how a network file is understood, before running anything on it."""

import argparse

from abm.cli.common import add_settings, parse_settings
from abm.files.networks import KEYWORDS, load_network
from abm.parameters import check_names


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file",
        help="an edge list or adjacency matrix, as text or an Excel workbook; or GML, GraphML, "
        "GEXF, Pajek, UCINET DL or Matrix Market",
    )
    add_settings(parser)
    for keyword in KEYWORDS.values():
        flag = {"action": argparse.BooleanOptionalAction} if keyword.kind is bool else {}
        parser.add_argument(f"--{keyword.name}", help=keyword.help, **flag)  # type: ignore[arg-type]
    parser.epilog = (
        "Each option may also be written name=value, as `abm run` takes it.\n"
        "Give several columns with commas: target=friend1,friend2."
    )


def run(args: argparse.Namespace) -> int:
    options = {name: getattr(args, name) for name in KEYWORDS}
    given = [f"{name}={value}" for name, value in options.items() if value is not None]
    # The commands that an error suggests add name=value, so that form wins over an option.
    settings = parse_settings(given) | parse_settings(args.settings)
    check_names(settings, options, "a network file")
    facts = load_network(args.file, **settings).summary
    width = max(map(len, facts))
    for topic, text in facts.items():
        print(f"{topic:<{width}}  {text}")
    return 0
