import re
import shlex
from pathlib import Path

import pytest

from abm import load_network
from abm.cli import main


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("e.csv").write_text("source,target,weight,year\na,b,2,1\nb,a,1,1\nb,c,1,1\nc,c,1,1\n")
    Path("n.csv").write_text("id,party\na,left\nb,left\nc,\x1b[2Jright\nd,\x1b[2Jright\n")


@pytest.mark.parametrize(
    "options", [["--nodes", "n.csv", "--group", "party"], ["nodes=n.csv", "group=party"]]
)
def test_it_prints_what_was_understood(capsys, options):
    assert main(["network", "e.csv", *options]) == 0
    facts = dict(re.split("  +", line) for line in capsys.readouterr().out.splitlines())
    assert (
        facts.items()
        >= {
            "nodes": "4",
            "node ids": "id, in n.csv",
            "edges": "2",
            "direction": "undirected (the file does not say)",
            "weights": "1 to 3, from weight",
            "ignored": "year",
            "merged": "1 repeated edge",
            "dropped": "1 self-loop",
            "isolates": "1",
            "components": "2; the largest has 3 nodes",
            "gamma": "0",
            "delta": "6",
        }.items()
    )
    assert facts["group 1"].startswith(r'"\x1b[2Jright", 2 nodes')


def test_direction_is_a_flag(capsys):
    assert main(["network", "e.csv", "--directed"]) == 0
    assert "3 arcs" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["gone.csv"], "gone.csv: no such file"),
        (["e.csv", "grop=x"], 'did you mean "group"'),
        (["e.csv", "directed=maybe"], "directed must be true or false"),
    ],
)
def test_bad_input_gets_a_message(capsys, words, message):
    assert main(["network", *words]) == 2
    assert message in capsys.readouterr().err


def test_python_has_the_same_summary(capsys):
    main(["network", "e.csv"])
    facts = dict(re.split("  +", line) for line in capsys.readouterr().out.splitlines())
    assert facts == load_network("e.csv").summary


@pytest.mark.parametrize("command", [["network"], ["run", "deffuant"]])
def test_an_error_gives_the_command_to_copy(capsys, command):
    Path("a survey.csv").write_text("id,friend 1,friend 2\n1,2,3\n2,1,\n3,4,1\n4,,\n")
    assert main([*command, "network=" * (command[0] == "run") + "a survey.csv"]) == 2
    first_choice = capsys.readouterr().err.split("\nIf ")[1]
    _, *words = shlex.split(first_choice.splitlines()[1])
    assert main(words) == 0
    assert "5 arcs" in capsys.readouterr().out


@pytest.mark.parametrize(("handle", "told"), [("@ann", True), ("ann", False)])
def test_run_says_when_it_has_guarded_a_cell(capsys, handle, told):
    Path("h.csv").write_text(f"source,target\n{handle},bob\n")
    assert main(["run", "deffuant", "network=h.csv", "--rounds", "1", "--agents", "a.csv"]) == 0
    assert ("apostrophe was put before 1 cell" in capsys.readouterr().out) == told
    assert main(["network", "h.csv", "nodes=a.csv"]) == 0


def test_the_command_for_several_codes_can_be_copied(capsys):
    Path("class.dat").write_text("0 1 0 10\n1 0 9 10\n0 1 0 10\n10 10 10 0\n")
    assert main(["network", "class.dat"]) == 2
    assert "abm network class.dat missing=9,10\n" in capsys.readouterr().err
    assert main(["network", "class.dat", "missing=9,10"]) == 0
    assert "3 arcs" in capsys.readouterr().out
