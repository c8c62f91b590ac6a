import signal
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import abm
from abm.cli import main
from abm.engine.parameters.declarations import parameters_on

PLUGIN = """
import networkx as nx
import abm

@abm.register_network
def ring(n: int = 100):
    return nx.cycle_graph(n)

@abm.register_network
def untyped(n, p=None):
    return nx.cycle_graph(int(n / p))

@abm.register_model
class WaryModel(abm.DeffuantModel):
    epsilon = 0.05

class Loud(abm.QLearner):
    cost = -5
"""


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(words):
    return main(["run", *words.split()])


def test_it_saves_what_python_gives(capsys):
    outputs = "--out run.csv --agents agents.csv --plot run.png"
    assert run(f"silence n1=60 --rounds 200 n2=140 cost=0.2 --seed 1 {outputs}") == 0
    model = abm.SilenceModel(n1=60, n2=140, cost=0.2, rng=1)
    pd.testing.assert_frame_equal(pd.read_csv("run.csv"), model.run(200), rtol=1e-14)
    agents = pd.read_csv("agents.csv", index_col="node")
    pd.testing.assert_frame_equal(agents, model.agent_frame(), check_dtype=False, rtol=1e-14)
    assert Path("run.png").read_bytes().startswith(b"\x89PNG")
    assert "Group 1 is silent" in capsys.readouterr().out
    saved = {"run.csv", "run.csv.record.json", "agents.csv", "run.png"}
    assert {path.name for path in Path().iterdir()} == saved


@pytest.mark.parametrize("model", ["mistrust", "coupled", "deffuant"])
@pytest.mark.slow
def test_the_printed_seed_replays_the_run(model, capsys):
    assert run(f"{model} n=50 --rounds 20") == 0
    first = capsys.readouterr().out
    seed = first.split("seed ")[1].split(".")[0]
    assert run(f"{model} n=50 --rounds 20 --seed {seed} --plot run.svg") == 0
    assert capsys.readouterr().out.startswith(first)


def test_lists_are_typed_as_json():
    assert run('silence schedule=[{"at":2,"cost":0.5}] committed=[1,2] --rounds 2 --out a.csv') == 0
    assert pd.read_csv("a.csv")["scheduled_cost"].tolist() == [0.1, 0.1, 0.5]


def test_it_overwrites_only_when_asked(capsys):
    Path("run.csv").write_text("mine")
    assert run("silence --rounds 1 --out run.csv") == 2
    assert "--force" in capsys.readouterr().err
    assert Path("run.csv").read_text() == "mine"
    assert run("silence --rounds 1 --out run.csv --force") == 0
    assert len(pd.read_csv("run.csv")) == 2


def test_plugins_add_networks_and_models(capsys):
    Path("mine.py").write_text(PLUGIN)
    assert run("wary network=ring n=12 --rounds 3 --plugin mine.py") == 0
    assert "wary: 12 agents" in capsys.readouterr().out
    assert run("wary network=untyped n=6 p=0.5 --rounds 3 --plugin mine.py") == 0
    assert "wary: 12 agents" in capsys.readouterr().out
    assert run("wary network=untyped n=6 p=0 --plugin mine.py") == 2
    assert "mine.py, line 11: ZeroDivisionError" in capsys.readouterr().err
    assert run("silence agent_class=Loud --rounds 20 --plugin mine.py") == 0
    assert "Regime: ee" in capsys.readouterr().out
    assert run("wary network=ring --help --plugin mine.py") == 0
    assert {"epsilon=0.05", "n=100"} <= set(capsys.readouterr().out.split())


def test_help_lists_every_parameter(capsys):
    assert run("silence --help") == 0
    shown = capsys.readouterr().out
    assert all(name in shown for name in parameters_on(abm.SilenceModel))


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("silense", 'did you mean "silence"?'),
        ("cost=1", "say which model"),
        ("silence cots=1", 'did you mean "cost"?'),
        ("silence cost", "write name=value"),
        ("silence cost=1 cost=2", "given twice"),
        (
            "silence cost=0,1",
            'or a node attribute, not "0,1"',
        ),
        ("silence agent_class=os", 'no plugin has an agent class "os"'),
        ("silence model_reporters=x", "model_reporters must be"),
        ("mistrust trust=nan", "trust must be a number from 0 to 1"),
        ("silence --rounds -5", "rounds must be a whole number"),
        ("silence --seed x", "must be a whole number"),
        ("silence --out no/run.csv", "no is not a folder"),
        ("silence --out a.csv --agents ./a.csv", "the same file"),
        ("silence self=1", 'unknown parameter "self"'),
        ("silence --out run.xlsx", "tables are CSV"),
        ("silence --out - --force", "give the name of a file"),
        ("silence --plot run.doc", "must end in .png"),
        ("silence --graph run.gml", "must end in .gexf or .graphml"),
        ("voter n=100000 --graph run.gexf", "everyone is tied to everyone"),
        ("silence --movie run.avi", "must end in .gif or .mp4"),
        ("silence --movie run.gif --frames 1", "frames must be a whole number from 2"),
        ("silence --attributes", "give --agents"),
        ("silence --plugin nowhere.py", "nowhere.py: a plugin must be"),
        ("silence --plugin broken.py", "broken.py, line 2: ZeroDivisionError"),
    ],
)
def test_bad_input_gets_one_line(words, message, capsys):
    Path("broken.py").write_text("\n1 / 0")
    assert run(words) == 2
    assert message in capsys.readouterr().err


@pytest.mark.slow
def test_a_run_imports_neither_the_page_nor_matplotlib_and_help_not_even_mesa():
    code = """
import contextlib, sys
from abm.cli import main
with contextlib.suppress(SystemExit):
    main(["--help"])
assert not {"mesa", "numpy"} & set(sys.modules)
main(["run", "silence", "--out", "run.csv"])
assert not {"solara", "matplotlib"} & set(sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.slow
def test_a_long_run_shows_progress_and_stops_on_ctrl_c():
    command = [sys.executable, "-m", "abm", "run", "silence", "--rounds", "1e11", "--agents", "a"]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
        assert b"0%" in process.stderr.read(10)
        process.send_signal(signal.SIGINT)
        assert b"Traceback" not in process.stderr.read()
    assert process.returncode == 130
    assert not list(Path().iterdir())


def test_it_says_how_a_file_was_read(capsys):
    Path("edges.csv").write_text("source,target,colour\na,b,red\nb,c,blue\n")
    assert run("mistrust network=edges.csv --rounds 1") == 0
    assert "2 undirected edges; no column of weights; ignored: colour" in capsys.readouterr().out


def test_a_node_table_with_taken_names_and_blank_cells_goes_out_again():
    Path("edges.csv").write_text("source,target\na,b\nb,c\n")
    Path("nodes.csv").write_text("id,node,degree\na,7,1\nb,8,\nc,9,1\n")
    outputs = "--agents agents.csv --attributes --graph run.gexf"
    assert run(f"voter network=edges.csv nodes=nodes.csv --rounds 1 {outputs}") == 0
    agents = pd.read_csv("agents.csv", index_col="node")
    assert agents.loc["c", ["network_node", "network_degree"]].tolist() == [9, 1]
    assert agents["degree"].tolist() == [1, 2, 1]


def test_a_compressed_table_does_not_unpack_under_its_drafts_name():
    assert run("voter --rounds 2 --out run.csv.gz") == 0
    assert b"draft" not in Path("run.csv.gz").read_bytes()
    assert len(pd.read_csv("run.csv.gz")) == 3


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="other systems do not enforce the limit")
@pytest.mark.parametrize(
    ("imported", "words"),
    [
        ("abm.cli.run_command", "run silence n1=24000000 n2=24000000"),
        ("abm.cli", "run silence"),  # there is no room for the libraries
    ],
)
def test_running_out_of_memory_gets_a_plain_message(imported, words):
    code = f"""
import resource, sys, psutil, numpy, pandas, scipy.special, {imported}
limit = psutil.Process().memory_info().vms + 100_000_000
resource.setrlimit(resource.RLIMIT_AS, (limit, limit))
sys.exit(abm.cli.main({words.split()}))
"""
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert result.returncode == 2
    assert result.stderr.startswith("abm: out of memory")
    assert "Traceback" not in result.stderr
