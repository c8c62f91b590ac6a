"""`abm fit`."""

import io
import os
import runpy
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from abm.cli import main

EXAMPLES = Path(__file__).parents[2] / "examples"
SURVEY = """model = "silence"
data = "waves.csv"
effective_draws = 100
[ranges]
initial_q = [-0.3, 0.3]
"""
TRIALS = 'trials = "trials.csv"\nscale = [0, 100]\nrules = ["constant"]\n'


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("waves.csv").write_text("round,q1,q1_se\n0,0.1,0.05\n")
    rows = (f"20,{h},{10 + h / 2},{name}\n" for h in range(30, 90, 5) for name in ("=A1", "$_$"))
    Path("trials.csv").write_text("before,heard,after,condition\n" + "".join(rows))


def run(text, *options):
    Path("fit.toml").write_text(text)
    return main(["fit", "fit.toml", *options])


def test_a_survey_gives_tables_and_plots_and_replaces_none_unasked(capsys):
    assert run(SURVEY + "[forecast]\nrounds = [5]\n", "--out", "out", "--jobs", "1") == 0
    assert pd.read_csv("out/summary.csv")["mean"][0] == pytest.approx(0.1, abs=0.015)
    assert set(pd.read_csv("out/forecast.csv")["round"]) == {5}
    assert Path("out/report.txt").read_text() in capsys.readouterr().out
    assert {path.name for path in Path("out").glob("*.png")} == {"fit.png", "posterior.png"}
    assert run(SURVEY, "--out", "out") == 2
    assert "--force" in capsys.readouterr().err


def test_a_conditions_name_stays_text(capsys):
    assert run(TRIALS, "--out", "out") == 0
    table = pd.read_csv("out/parameters.csv")
    assert table["estimate"].tolist() == pytest.approx([0.5] * 3, abs=0.005)
    assert "'=A1" in table["condition"].tolist()
    assert "apostrophe" in capsys.readouterr().err


def test_a_label_that_the_console_cannot_show_loses_nothing(monkeypatch):
    Path("trials.csv").write_text(Path("trials.csv").read_text().replace("=A1", "Zoë"), "utf-8")
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "ascii"))
    assert run(TRIALS, "--out", "out") == 0
    assert "Zoë" in Path("out/report.txt").read_text("utf-8")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("modle = 1\n" + SURVEY, 'did you mean "model"'),
        (SURVEY + "seed = 1\n", "move it above the first table"),
        (SURVEY.partition("[ranges]")[0], "has no ranges"),
        (SURVEY + "[forecast]\nrounds = 9\nschedule = [{at = 1, cots = 1}]\n", '"cost"'),
        (SURVEY + "[forecast]\nround = 9\n", "[forecast] takes rounds"),
        (SURVEY.replace("waves.csv", "out/draws.csv"), "is the data"),
        (SURVEY.replace('"waves.csv"', "7"), "name of a file"),
        ("encoding = 1252\n" + SURVEY, "encoding must be a name"),
        ("model = ", "is not TOML"),
    ],
)
def test_a_bad_file_writes_nothing(text, message, capsys):
    assert run(text, "--out", "out", "--force") == 2
    assert message in capsys.readouterr().err
    assert not Path("out").exists()


def test_another_encoding_is_asked_for_in_the_files_own_terms(capsys):
    Path("waves.csv").write_text("round,q1,q1_se,note\n0,0.1,0.05,é\n", "cp1252")
    assert run(SURVEY) == 2
    assert 'put encoding = "cp1252" at the top of fit.toml' in capsys.readouterr().err


@pytest.mark.slow
def test_published_polls_are_fitted_from_a_file_and_replayed(capsys):
    rows = "".join(f"{month}/13/2019,{40 + month},500\n" for month in (1, 2, 3))
    Path("polls.csv").write_text("End,Yes,Sample\n" + rows)
    text = """model = "voter"
data = "polls.csv"
columns = { End = "date", Yes = "share", Sample = "n" }
percent = true
start = 2019-01-01
hold_out = 1
effective_draws = 100
ranges = { vote = "beta(2, 2)" }
fixed = { pace = 0.02 }
forecast = { rounds = 2019-06-01, schedule = [{ at = 2019-04-01, whim = 0.5 }] }
"""
    assert run(text) == 2
    assert (line := 'date_format = "%m/%d/%Y"') in capsys.readouterr().err
    assert run(f"{line}\n{text}", "--out", "out", "--jobs", "1") == 0
    held_out = pd.read_csv("out/held_out.csv")[["date", "observed", "no_change"]]
    assert held_out.iloc[0].tolist() == ["2019-03-13", pytest.approx(0.43), pytest.approx(0.42)]
    # One round of such whims leaves 1 / e of the distance from a half.
    expected = 0.5 - (0.5 - 0.415) / np.e
    assert pd.read_csv("out/forecast.csv")["mean"].iloc[-1] == pytest.approx(expected, abs=0.01)
    assert main(["replay", "out/record.json", "--jobs", "1"]) == 0


@pytest.mark.slow
def test_several_files_are_compared():
    Path("wide.toml").write_text(SURVEY.replace("0.3", "3"))
    assert run(SURVEY, "wide.toml", "--out", "out") == 0
    table = pd.read_csv("out/comparison.csv", index_col="fit")
    assert table["log_bayes_factor"]["wide"] == pytest.approx(-np.log(10), abs=0.3)
    assert Path("out/wide/draws.csv").exists()


@pytest.mark.slow
def test_the_examples_find_what_was_simulated():
    script = runpy.run_path(EXAMPLES / "simulate.py")
    for name in ("survey", "trials"):
        saved = pd.read_csv(EXAMPLES / f"simulated_{name}.csv", comment="#")
        assert list(saved) == list(script[name](np.random.default_rng(1)))
    for name in ("survey", "updates"):
        assert main(["fit", str(EXAMPLES / f"{name}.toml"), "--out", name]) == 0
    summary = pd.read_csv("survey/summary.csv")
    assert pd.Series([0.22, 6]).between(summary["low"], summary["high"]).all()
    trust = pd.read_csv("updates/parameters.csv").query("parameter == 'trust'").dropna()
    assert pd.Series([0.9, 0.4], trust.index).between(trust["low"], trust["high"]).all()


@pytest.mark.slow
@pytest.mark.skipif(os.name == "nt", reason="needs a process group to send Ctrl-C to")
def test_it_shows_progress_and_answers_ctrl_c():
    Path("fit.toml").write_text(SURVEY.replace("= 100", "= 100000\nmax_runs = 1000000"))
    command = [sys.executable, "-m", "abm", "fit", "fit.toml", "--out", "out", "--jobs", "2"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, process_group=0) as process:
        try:
            assert any("effective draws" in line for line in process.stderr)
        finally:
            os.killpg(process.pid, signal.SIGINT)
        errors = process.stderr.read()  # which ends only when the workers have too
    assert process.returncode == 130 and "Traceback" not in errors
    assert not Path("out").exists()
