"""`abm replay`: make a run, a sweep or a fit again from its record, and compare the tables."""

import argparse
import contextlib
import os
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from abm.cli.common import add_plugin, load_recorded_plugins
from abm.errors import InputError
from abm.files.hashes import file_hash, table_hash
from abm.files.locations import in_folder
from abm.parameters import check_names

if TYPE_CHECKING:
    from abm.experiments.record import Record

_EXAMPLE = """examples:
  abm replay run.csv.record.json
  abm replay results/ --out again/

The exit status is 0 if every table comes out as recorded, and 1 if one does not. A record never
runs code by itself: if it names plugins, give them with --plugin."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = _EXAMPLE
    parser.add_argument(
        "record",
        type=Path,
        metavar="RECORD",
        help="the record, or the table or folder that has one",
    )
    parser.add_argument("--out", type=Path, metavar="DIR", help="a new folder to keep the results")
    parser.add_argument(
        "--inputs", type=Path, metavar="DIR", help="where the input files are, if they have moved"
    )
    parser.add_argument(
        "--anyway", action="store_true", help="go on although an input or a plugin has changed"
    )
    parser.add_argument("--jobs", metavar="N", help="worker processes for a sweep or a fit")
    add_plugin(parser)


def run(args: argparse.Namespace) -> int:
    from abm.experiments import record as records  # slow, which --help should not be
    from abm.experiments.versions import versions

    path = args.record
    if path.is_dir():
        path = path / records.RECORD
    elif path.suffix.lower() != ".json":
        path = records.record_beside(path)
    record = records.read_record(path)
    if record.python_objects:
        raise InputError(
            f"{path}: {' and '.join(record.python_objects)} came from Python objects, which a "
            "record cannot hold; run the script that made it again"
        )
    if args.out:
        _check_new_folder(args.out)
    folder = args.inputs or Path(record.folder)
    changes = [*_check_inputs(record, folder, args), *_load_code(record, folder, args)]
    if not folder.is_dir():  # all the inputs were found without it, so their paths are absolute
        folder = Path()

    with contextlib.ExitStack() as stack:
        out = (args.out or Path(stack.enter_context(tempfile.TemporaryDirectory()))).absolute()
        replay = {"run": _replay_run, "sweep": _replay_sweep, "fit": _replay_fit}[record.kind]
        renamed = replay(record.arguments, folder, out, args)
        made = {name: out / renamed.get(name, name) for name in record.outputs}
        different = [
            name
            for name, table in made.items()
            if not table.is_file() or table_hash(table) != record.outputs[name]
        ]
        if different and not changes and _has_other_values(record, out):
            changes.append("the code as it was loaded, or a value that it names, has changed")

    if different:
        print(f"The {record.kind} came out differently: {', '.join(different)}.")
    else:
        print(f"The {record.kind} came out exactly as recorded: {', '.join(record.outputs)}.")
    for name, now in versions().items():
        if (before := record.versions.get(name, now)) != now:
            changes.append(f"{name} was {before:.48}, and is now {now:.48}")
    if changes:
        print("Since the record was made:", *changes, sep="\n  ")
    elif different:
        print(
            "No input, plugin or version has changed. Your own code may depend on something that "
            "no record holds, such as the clock, a database or whether a file exists. Or this kind "
            "of processor may round differently."
        )
    for name, recorded in record.outputs.items():
        if (beside := path.parent / name).is_file() and table_hash(beside) != recorded:
            print(f"{beside} has been changed or replaced since the record was made.")
    if args.out:
        print(f"The results are in {args.out}.")
    return int(bool(different))


def _has_other_values(record: "Record", out: Path) -> bool:
    """Whether a sweep that was replayed in `out` had other code or values than the recorded one."""
    from abm.experiments.record import CODE_AND_VALUES, RECORD, read_record

    if (before := record.versions.get(CODE_AND_VALUES)) is None:
        return False
    return read_record(out / RECORD).versions[CODE_AND_VALUES] != before


def _check_new_folder(out: Path) -> None:
    is_empty_folder = out.is_dir() and not any(out.iterdir())
    if out.exists() and not is_empty_folder:
        raise InputError(f"{out} exists; give a new folder as --out")
    if out.suffix.lower() in (".csv", ".gz"):
        raise InputError(f"{out}: a replay may save several files, so give --out a folder")


def _check_inputs(record: "Record", folder: Path, args: argparse.Namespace) -> Iterator[str]:
    """Refuse a missing input. Refuse a changed one too, or with --anyway yield a note on it."""
    from abm.experiments.inputs.files import is_state_of_file, state_of

    for name, recorded in record.inputs.items():
        path = in_folder(folder, name)
        if not is_state_of_file(recorded):  # most new files are harmless, so they stop no replay
            if state_of(str(path)) != recorded:
                yield f"{name} has other files in it" if path.is_dir() else f"{name} has changed"
            continue
        if not path.is_file():
            advice = "put it there"
            if not Path(name).expanduser().is_absolute():
                advice += ", or give the folder in which that path now starts as --inputs"
            where = os.path.normpath(path)
            raise InputError(f"the {record.kind} read {name}, which is not at {where}; {advice}")
        if file_hash(path) != recorded:
            yield _changed(name, args.anyway)


def _load_code(record: "Record", folder: Path, args: argparse.Namespace) -> Iterator[str]:
    """Load the plugins that the user gave, and compare them with the recorded ones."""
    from abm.experiments.record import code_files

    if len(args.plugin) < len(record.plugins):
        paths = (os.path.normpath(folder / name) for name in record.plugins)
        options = " ".join(f'--plugin "{path}"' for path in paths)
        raise InputError(
            f"the {record.kind} used Python code of its own; if you trust that code, add {options}"
        )
    load_recorded_plugins(args.plugin)
    hashes = set(map(file_hash, code_files()))
    for name, recorded in record.code.items():
        if recorded not in hashes:
            yield _changed(name, args.anyway)


def _changed(name: str, anyway: bool) -> str:
    if not anyway:
        raise InputError(
            f"{name} has changed since the record was made; restore it, or add --anyway to see "
            "whether the results change too"
        )
    return f"{name} has changed"


# Each of these saves its tables in `out`, and returns any that it gave other names than before.


def _replay_run(
    arguments: dict[str, Any], folder: Path, out: Path, args: argparse.Namespace
) -> dict[str, str]:
    from abm.cli.mesa_run import run_mesa_and_save
    from abm.cli.run_outputs import RunOutputs, is_ours, run_and_save

    kinds = {"model": str, "settings": dict, "out": str, "agents": str | None, "attributes": bool}
    _check_kinds(arguments, kinds, args)
    # Only the last part of a name is used, so that no record can have a file written elsewhere.
    history, agents = Path(arguments["out"]).name, Path(arguments["agents"] or "").name
    agents = f"agents-{agents}" if agents.casefold() == history.casefold() else agents
    outputs = RunOutputs(out / history, out / agents if agents else None, arguments["attributes"])
    out.mkdir(parents=True, exist_ok=True)
    with contextlib.chdir(folder):  # so that the settings stay as they were typed
        make = run_and_save if is_ours(arguments["model"]) else run_mesa_and_save
        make(arguments["model"], arguments["settings"], outputs)
    return {arguments["out"]: history, arguments["agents"]: agents}


def _replay_sweep(
    arguments: dict[str, Any], folder: Path, out: Path, args: argparse.Namespace
) -> dict[str, str]:
    from abm.experiments.design.experiment import DESIGN_KEYWORDS, Experiment
    from abm.experiments.sweep import run_sweep

    check_names(arguments, DESIGN_KEYWORDS, f"the sweep in {args.record}")
    if not args.out:
        arguments = arguments | {"plot": False}  # nobody would see it
    experiment = Experiment(**arguments, relative_to=folder)
    run_sweep(experiment, out, jobs=args.jobs, return_runs=False)
    return {}


def _replay_fit(
    arguments: dict[str, Any], folder: Path, out: Path, args: argparse.Namespace
) -> dict[str, str]:
    from abm.cli.fit_outputs import fit_and_save
    from abm.fitting.fit_file import check_fit_file

    _check_kinds(arguments, {"files": dict, "compared": bool}, args)
    _check_kinds(arguments["files"], dict.fromkeys(arguments["files"], dict), args)
    with contextlib.chdir(folder):
        files = [check_fit_file(table, Path(name)) for name, table in arguments["files"].items()]
        jobs = None if any(file.has_trials for file in files) else args.jobs
        fit_and_save(files, out, compared=arguments["compared"], jobs=jobs, plots=bool(args.out))
    return {}


def _check_kinds(given: Mapping[str, Any], kinds: Mapping[str, Any], args: Any) -> None:
    for name, kind in kinds.items():
        if name not in given or not isinstance(given[name], kind):
            raise InputError(f'{args.record}: the record is damaged at "{name}"')
