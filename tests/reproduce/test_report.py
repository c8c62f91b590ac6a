import os
import re
from collections import Counter

import pandas as pd
import pytest

from abm.cli import main
from abm.reproduce import write_report
from abm.reproduce.expression import branches

ONE_FIGURE = ["reproduce", "--paper", "Expression", "--figure", "5", "--out"]


def contents(folder, pattern="*"):
    return {path.name: path.read_bytes() for path in folder.glob(pattern)}


@pytest.mark.slow
def test_one_figure_is_written_with_its_data_and_claims(tmp_path, capsys):
    (tmp_path / "notes.txt").write_text("mine")
    (tmp_path / "claims.csv").write_text("old")
    assert main([*ONE_FIGURE, str(tmp_path), "--force"]) == 0
    assert "8 claims: 6 reproduced, 2 differs, 0 not reproduced" in capsys.readouterr().out
    files = contents(tmp_path)
    assert files.pop("notes.txt") == b"mine"
    assert files["expression-05.png"].startswith(b"\x89PNG")
    assert files["expression-05.pdf"].startswith(b"%PDF")
    assert b"/Type3" not in files["expression-05.pdf"]
    assert files["claims.csv"].startswith(b"paper,figure,claim,published,computed,verdict\n")
    page = files.pop("index.html").decode()
    links = re.findall(r'(?:src|href)="(?!data:|#)([^"]*)"', page)
    assert sorted(links) == sorted(files)
    assert not re.search(r"https?:|<script|@import|url\(", page)


@pytest.mark.parametrize("name", ["index.html", "expression-05.pdf", "expression-05-events.csv"])
def test_nothing_is_overwritten_unasked(tmp_path, capsys, name):
    (tmp_path / name).write_text("mine")
    assert main([*ONE_FIGURE, str(tmp_path)]) == 2
    assert f"{name} exists" in capsys.readouterr().err
    assert contents(tmp_path) == {name: b"mine"}


def test_a_table_that_is_open_in_excel_is_named_before_any_work(tmp_path, capsys, monkeypatch):
    def locked(*_):
        raise PermissionError(13, "Access is denied")

    (tmp_path / "claims.csv").write_text("old")
    with monkeypatch.context() as patch:
        patch.setattr(branches, "strong_rival", None)
        patch.setattr(type(tmp_path), "open", locked)
        assert main([*ONE_FIGURE, str(tmp_path), "--force"]) == 2
    assert "claims.csv: Access is denied; if it is open" in capsys.readouterr().err


def test_an_interrupted_report_leaves_the_old_one(tmp_path, monkeypatch):
    def interrupt(scale):
        raise KeyboardInterrupt

    monkeypatch.setattr(branches, "strong_rival", interrupt)
    (tmp_path / "index.html").write_text("old")
    assert main([*ONE_FIGURE, str(tmp_path), "--force"]) == 130
    assert contents(tmp_path) == {"index.html": b"old"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--jobs", "0"], "jobs must be"),
        (["--seed", "-1"], "the seed must be"),
        (["--figure", "11"], "no figure 11"),
        (["--out", __file__], "is a file"),
    ],
)
def test_bad_options_are_refused_before_any_work(tmp_path, capsys, options, message):
    assert main(["reproduce", "--out", str(tmp_path / "new"), *options]) == 2
    assert message in capsys.readouterr().err
    assert not contents(tmp_path)


EXCEPTIONS = [
    ("expression", 2, "22%", "differs"),
    ("expression", 3, "eqs 36-37", "differs"),
    ("expression", 3, "Eq. 25", "differs"),
    ("expression", 4, "exactly the basins", "differs"),
    ("expression", 5, "as the text has it", "differs"),
    ("expression", 5, "as the caption has it", "differs"),
    ("expression", 9, "supercritical", "differs"),
    ("mistrust", 2, "tends to 1", "differs"),
    ("mistrust", 4, "At trust 0.999", "differs"),
    ("mistrust", 5, "Eq. 15", "differs"),
    ("mistrust", 5, "Eq. 16", "differs"),
    ("mistrust", 5, "eq. 17", "differs"),
    ("mistrust", 5, "√6", "differs"),
    ("mistrust", 5, "eq. 19", "differs"),
    ("mistrust", 5, "moves out faster", "differs"),
    ("mistrust", 6, "6c: extremists", "differs"),
    ("mistrust", 6, "6e: opinions scatter", "not reproduced"),
    ("mistrust", 6, "6f", "not reproduced"),
    ("mistrust", 6, "6e: a cluster forms near 1", "not reproduced"),
]
CLAIMS_PER_FIGURE = {"expression": [7, 5, 4, 7, 8, 5, 7, 5, 9, 3], "mistrust": [5, 12, 3, 5, 9, 14]}


@pytest.fixture(scope="module")
def quick_report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    assert main(["reproduce", "--quick", "--jobs", "2", "--out", str(folder)]) == 0
    return folder


@pytest.mark.slow
def test_every_verdict_of_the_quick_report(quick_report):
    claims = pd.read_csv(quick_report / "claims.csv")
    counts = claims.groupby(["paper", "figure"]).size().groupby("paper").agg(list).to_dict()
    assert counts == CLAIMS_PER_FIGURE
    assert claims.notna().all(axis=None)
    assert not claims.computed.str.contains(r"\bnan\b").any()
    found = claims[claims.verdict != "reproduced"].itertuples()
    for row, (paper, figure, words, verdict) in zip(found, EXCEPTIONS, strict=True):
        assert (row.paper, row.figure, row.verdict) == (paper, figure, verdict)
        assert words in row.claim
    kinds = Counter(path.suffix for path in quick_report.glob("*-[01][0-9].*"))
    assert kinds == {".png": 16, ".pdf": 16, ".csv": 16}


@pytest.mark.slow
def test_a_seed_gives_the_same_tables_in_one_process(quick_report, tmp_path):
    write_report(tmp_path, quick=True, jobs=1)
    assert contents(tmp_path, "*.csv") == contents(quick_report, "*.csv")


@pytest.mark.slow
@pytest.mark.parametrize(("seed", "same"), [(1, True), (2, False)])
def test_a_figure_alone_depends_only_on_the_seed(quick_report, tmp_path, seed, same):
    write_report(tmp_path, paper="mistrust", figure=4, quick=True, seed=seed)
    pattern = "mistrust-04*.csv"
    assert (contents(tmp_path, pattern) == contents(quick_report, pattern)) == same


@pytest.mark.slow
def test_a_worker_that_the_system_ends_gets_a_plain_message(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("abm.reproduce.report._write_figure", lambda *_: os._exit(9))
    assert main(["reproduce", "--jobs", "2", "--out", str(tmp_path)]) == 2
    assert "lack of memory" in capsys.readouterr().err
    assert not contents(tmp_path)
