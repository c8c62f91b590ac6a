"""Graph files, read back by networkx and by our own readers."""

from pathlib import Path

import networkx as nx
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import abm
from abm.cli import main
from abm.files.graph_output import write_graph
from abm.networks import SparseNetwork

READERS = {"gexf": nx.read_gexf, "graphml": nx.read_graphml}
each_format = pytest.mark.parametrize("kind", READERS)
texts = st.text("<>&\"' \tąa語=", min_size=1, max_size=6).map(lambda text: f"a{text}z")


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def position(node):
    place = node["viz"]["position"] if "viz" in node else node
    return place["x"], place["y"]


@each_format
@pytest.mark.slow
def test_the_file_holds_the_final_ties_and_states(kind):
    assert (
        main(f"run silence network=karate unfollow=1 --rounds 9 --seed 1 --graph a.{kind}".split())
        == 0
    )
    model = abm.SilenceModel(network="karate", unfollow=1, rng=1)
    model.run(9)
    expected, found = model.to_networkx(), READERS[kind](f"a.{kind}", node_type=int)
    assert (nx.to_numpy_array(found, range(34)) == nx.to_numpy_array(model.graph)).all()
    for node, values in expected.nodes.items():
        assert position(found.nodes[node]) == (values.pop("x"), values.pop("y"))
        assert values.items() <= found.nodes[node].items()


@each_format
def test_a_layout_from_gephi_goes_out_again(kind):
    graph = nx.DiGraph([("a", "b"), ("b", "c"), ("c", "b")])
    places = {"a": (-310.25, 7.0), "b": (0.1, 1e-3), "c": (55.5, -900.125)}
    for node, (x, y) in places.items():
        graph.add_node(node, viz={"position": {"x": x, "y": y, "z": 0}})
    nx.write_gexf(graph, "in.gexf")
    assert main(f"run voter network=in.gexf --rounds 1 --graph once.{kind}".split()) == 0
    assert main(f"run voter network=once.{kind} --rounds 1 --graph twice.{kind}".split()) == 0
    found = READERS[kind](f"twice.{kind}")
    assert {node: position(values) for node, values in found.nodes.items()} == places
    assert set(found.edges) == set(graph.edges)


@each_format
@settings(max_examples=30, deadline=None, derandomize=True)
@given(labels=st.lists(texts, min_size=2, max_size=2, unique=True), name=texts, value=texts)
def test_any_text_stays_text_and_a_blank_stays_blank(kind, labels, name, value):
    network, path = SparseNetwork.from_graph(nx.path_graph(labels)), Path(f"a.{kind}")
    columns = {name: [value, None], "is_new": [True, False], "x": 0.0, "y": 0.0}
    write_graph(network, pd.DataFrame(columns, network.labels), path, description=value)
    found = READERS[kind](path)
    assert dict(found.nodes(data=name)) == dict(zip(labels, [value, None], strict=True))
    assert [is_new for _, is_new in found.nodes(data="is_new")] == [True, False]
    assert found.has_edge(*labels)


def test_labels_that_would_be_written_alike_are_refused():
    network = SparseNetwork.from_graph(nx.Graph([(1, "1")]))
    with pytest.raises(abm.InputError, match='both be "1"'):
        write_graph(network, pd.DataFrame({"x": 0, "y": 0}, network.labels), Path("a.gexf"))


def written(kind, **columns):
    network = SparseNetwork.from_graph(nx.path_graph(["a", "b"]))
    write_graph(
        network,
        pd.DataFrame({"x": 0.0, "y": 0.0, **columns}, network.labels),
        path := Path(f"a.{kind}"),
    )
    return READERS[kind](path).nodes["a"]


@each_format
@pytest.mark.parametrize("name", ["label", "Label", "LABEL"])
def test_a_column_of_labels_labels_the_nodes(kind, name):
    assert written(kind, **{name: ["Ann", "Bob"]})["label"] == "Ann"


def test_graphml_renames_what_gephi_would_take_for_a_way_to_draw():
    columns = {"size": 30, "color": "green", "node_color": "own", "b": 0.5}
    kept = {"node_size": 30, "node_node_color": "green", "node_color": "own", "node_b": 0.5}
    assert written("graphml", **columns) == {"x": 0, "y": 0, **kept}
    assert written("gexf", **columns).items() >= columns.items()
