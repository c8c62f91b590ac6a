"""Making fits and saving their files, for `abm fit` and `abm replay`."""

import warnings
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from abm.errors import AmbiguousFileError, InputError, as_code
from abm.experiments.inputs.files import watching_files
from abm.files.atomic import atomic_write, atomic_write_together

if TYPE_CHECKING:
    from abm.experiments.record import Record
    from abm.fitting.fit_file import FitFile

_SURVEY_FILES = (
    "summary.csv",
    "draws.csv",
    "predictions.csv",
    "forecast.csv",
    "held_out.csv",
    "moves.csv",
    "other_paces.csv",
    "fit.png",
    "posterior.png",
)
_TRIALS_FILES = ("summary.csv", "parameters.csv", "influence.csv", "outliers.csv", "influence.png")
_REPORT, _COMPARISON = "report.txt", "comparison.csv"


@dataclass
class FinishedFits:
    """What `fit_and_save` did."""

    results: list[Any] = field(default_factory=list)
    forecasts: list[Any] = field(default_factory=list)
    """For each result, its forecast or None."""
    comparison: Any = None
    saved: list[Path] = field(default_factory=list)
    """The files, by their paths from the folder."""
    guarded: int = 0
    """The number of cells that `write_csv` guarded."""


def fit_and_save(
    files: "list[FitFile]", out: Path | None, *, compared: bool, plots: bool = True, **running: Any
) -> FinishedFits:
    """Make the fits and save their files. It prints nothing but progress and warnings.

    If one step fails, the fits that were finished before it are still saved.
    """
    from abm.fitting import compare_fits

    done = FinishedFits()
    record = _begin_record(files, compared) if out else None
    try:
        for file in files:
            with watching_files() as files_read:
                done.results.append(result := _fit(file, running))
                done.forecasts.append(None)
                if out and file.forecast:
                    done.forecasts[-1] = result.forecast(**file.forecast, **running)
            record = record and record.with_files_read(files_read)
        if len(files) > 1:
            names = (file.path.stem for file in files)
            done.comparison = compare_fits(dict(zip(names, done.results, strict=True)))
    except BaseException as error:
        if out and record and done.results:
            _save_tables(files[: len(done.results)], done, out, record, compared)
            error.add_note(f"The tables of the fits that had finished are saved in {out}.")
        raise
    if out and record:
        _save_tables(files, done, out, record, compared)
        if plots:
            _save_plots(files, done, out, compared)
    return done


def _folder_of(file: "FitFile", compared: bool) -> Path:
    """Fits that are compared each get a folder with their file's name, unless that is only dots."""
    has_own_folder = compared and file.path.stem.strip(".")
    return Path(file.path.stem if has_own_folder else "")


def possible_files(files: "list[FitFile]", compared: bool) -> list[Path]:
    """List every file that some fits may write, by its path from their folder."""
    from abm.experiments.record import RECORD

    shared = [Path(RECORD), Path(_COMPARISON)] if compared else [Path(RECORD)]
    return shared + [
        _folder_of(file, compared) / name
        for file in files
        for name in (_REPORT, *(_TRIALS_FILES if file.has_trials else _SURVEY_FILES))
    ]


def _begin_record(files: "list[FitFile]", compared: bool) -> "Record":
    from abm.experiments.record import Record

    seeds = {file.path.stem: file.contents.get("seed", 0) for file in files}
    return Record.begin(
        "fit",
        {"files": {file.path.as_posix(): file.contents for file in files}, "compared": compared},
        seed=seeds if compared else seeds.popitem()[1],
        parameters={},  # which the finished fits know
        # The fit itself has the message for a file that is missing.
        inputs=[path for file in files for path in file.input_files if path.is_file()],
    )


def _fit(file: "FitFile", running: dict[str, Any]) -> Any:
    from abm import fitting
    from abm.fitting.surveys.fit_surveys import DoubtfulFitWarning

    shows_report = running.get("progress", True)
    try:
        if file.has_trials:
            if running.get("jobs") or running.get("cluster"):
                raise InputError("trials are fitted in one process; leave out --jobs and --cluster")
            return fitting.fit_updates(**file.arguments, progress=shows_report)
        with warnings.catch_warnings():
            if shows_report:  # which says the same
                warnings.simplefilter("ignore", DoubtfulFitWarning)
            return fitting.fit(**file.arguments, **running)
    except AmbiguousFileError as error:
        raise InputError(error.explain(lambda keys: _as_lines(keys, file.path))) from None
    except InputError as error:
        raise InputError(f"{file.path}: {error}") from None


def _as_lines(keywords: dict[str, Any], path: Path) -> str:
    lines = ", ".join(f"{name} = {as_code(value)}" for name, value in keywords.items())
    return f"put {lines} at the top of {path}"


def _save_tables(
    files: "list[FitFile]", done: FinishedFits, out: Path, record: "Record", compared: bool
) -> None:
    """Replace all of these fits' files at once, so that a folder never mixes two fits."""
    from abm.experiments.record import RECORD
    from abm.files.csv_output import write_csv

    contents: dict[Path, Any] = {}
    for file, result, forecast in zip(files, done.results, done.forecasts, strict=True):
        folder, tables = _folder_of(file, compared), result.tables() | {"forecast": forecast}
        contents[folder / _REPORT] = f"{result}\n"
        contents |= {folder / f"{name}.csv": t for name, t in tables.items() if t is not None}
    if done.comparison is not None:
        contents[Path(_COMPARISON)] = done.comparison.reset_index()

    table_drafts = {}
    of_earlier_fits = [out / name for name in possible_files(files, compared)]
    with atomic_write_together(remove=of_earlier_fits) as write:
        for name, content in contents.items():
            (out / name).parent.mkdir(parents=True, exist_ok=True)
            with write(out / name) as draft:
                if isinstance(content, str):
                    draft.write_text(content, "utf-8")
                else:
                    days = content.select_dtypes("datetime").astype(str)  # with no time of day
                    done.guarded += write_csv(content.assign(**days), draft)
                    table_drafts[out / name] = draft
        finished = dict(list(record.arguments["files"].items())[: len(files)])
        defaults = {
            file.path.stem: result.defaults()
            for file, result in zip(files, done.results, strict=True)
            if not file.has_trials
        }
        arguments = record.arguments | {"files": finished}
        record = replace(record, arguments=arguments, parameters={"defaults": defaults})
        with write(out / RECORD) as draft:
            record.write(draft, out / RECORD, table_drafts)
    done.saved = [*contents, Path(RECORD)]


def _save_plots(files: "list[FitFile]", done: FinishedFits, out: Path, compared: bool) -> None:
    for file, result, forecast in zip(files, done.results, done.forecasts, strict=True):
        if file.has_trials:
            figures = {"influence.png": result.plot()}
        else:
            figures = {"fit.png": result.plot(forecast), "posterior.png": result.plot_posterior()}
        for name, figure in figures.items():
            with atomic_write(out / (path := _folder_of(file, compared) / name)) as draft:
                figure.savefig(draft)
            done.saved.append(path)
