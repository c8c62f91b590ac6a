import networkx as nx
import numpy as np
import pytest
from scipy import sparse

import abm


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize(
    "write", [nx.write_gml, nx.write_graphml, nx.write_gexf, nx.write_pajek, nx.write_edgelist]
)
def test_what_networkx_writes_comes_back(tmp_path, write, directed):
    graph = nx.relabel_nodes(nx.gnm_random_graph(12, 30, seed=1, directed=directed), "é{}".format)
    weights = np.random.default_rng(1).random(30).tolist()
    nx.set_edge_attributes(graph, dict(zip(graph.edges, weights, strict=True)), "weight")
    write(graph, tmp_path / "graph.gz")
    says_nothing = write is nx.write_edgelist
    network = abm.load_network(tmp_path / "graph.gz", directed=directed if says_nothing else None)
    assert network.directed == directed
    assert (network.matrix.toarray() == nx.to_numpy_array(graph, network.labels.tolist())).all()


@pytest.mark.parametrize("write", [nx.write_gml, nx.write_graphml, nx.write_gexf])
def test_an_attribute_may_first_appear_in_a_later_block(tmp_path, monkeypatch, write):
    monkeypatch.setattr("abm.files.networks.records._BLOCK", 4)
    graph = nx.path_graph(12)
    graph.edges[5, 6]["weight"] = 2.5
    write(graph, tmp_path / "graph")
    assert (abm.load_network(tmp_path / "graph").matrix.toarray() == nx.to_numpy_array(graph)).all()


def test_another_encoding_can_be_named(load):
    assert load("José\tZoë\n".encode("utf-16"), encoding="utf-16").labels.tolist() == [
        "José",
        "Zoë",
    ]


@pytest.mark.parametrize(
    ("name", "nodes", "records", "simple", "group", "sizes"),
    [
        ("polblogs.gml", 1490, 19090, 16715, "value", [758, 732]),
        ("divided-they-blog.gexf", 1224, 19025, 16715, "value", [636, 588]),
        ("retweet.graphml.gz", 18470, 61157, 48053, "cluster", [11355, 7115]),
        ("polbooks.gml", 105, 441, 441, "value", [49, 43, 13]),
        ("political-books-edges.csv", 105, 441, 441, "political_ideology", [49, 43, 13]),
        ("polBooks.paj", 105, 441, 441, "position", [49, 43, 13]),
        ("karate.mtx", 34, 78, 78, "random", None),
        ("Wiki-Vote.txt", 7115, 103689, 100762, "random", None),
        ("congress.edgelist", 475, 13289, 10222, "random", None),
    ],
)
@pytest.mark.slow
def test_real_files_give_their_published_counts(shared, name, nodes, records, simple, group, sizes):
    folder = shared / "networks"
    table = folder / name.replace("edges", "nodes") if name.endswith(".csv") else None
    network = abm.load_network(folder / name, nodes=table, group=group)
    assert (network.n, network.records) == (nodes, records)
    assert sparse.triu(network.matrix + network.matrix.T).nnz == simple
    if sizes:
        assert network.attributes[group].value_counts().tolist() == sizes
    for model in (
        abm.SilenceModel(network=network, rng=1),
        abm.MistrustModel(network=network, rng=1),
    ):
        before = model.agent_frame()
        model.run(2)
        assert model.agent_frame().index.equals(network.labels)
        assert not model.agent_frame().equals(before)


@pytest.mark.parametrize("times", [2, 128, 300])
def test_a_repeated_edge_is_picked_that_many_times_as_often(load, times):
    others = "".join(f"0 {k}\n" for k in range(2, 21))
    network = load("0 1\n" * times + others)
    assert network.matrix[0, 1] == network.matrix[1, 0] == times
    bits = np.linspace(0, 2**32, 100_000, endpoint=False).astype(np.uint32)
    picked = np.empty_like(bits)
    network.pick(np.zeros_like(bits), bits, picked)
    assert np.mean(picked == 1) == pytest.approx(times / (times + 19), abs=1e-3)
    network.pick(np.full_like(bits, 20), bits, picked)
    assert not picked.any()


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("a b\n", {"weight": 3}, 'has no column "3"'),
        (",a,b\na,0,1\nb,1,0\n", {"weight": "nonsense"}, 'no edge attribute "nonsense"'),
        ("graph [ node [ id 0 ] ]", {"source": "x"}, "do not apply"),
        ("a b\n", {"node_id": "id"}, "needs a node table"),
        ("a b\n", {"encoding": "idna"}, "unknown encoding"),
    ],
)
def test_a_keyword_that_cannot_be_honoured_is_refused(load, text, options, message):
    with pytest.raises(abm.InputError, match=message):
        load(text, **options)


def test_a_node_table_must_be_a_file(tmp_path):
    (tmp_path / "e.txt").write_text("1 2\n")
    with pytest.raises(abm.InputError, match="name of a file, not a list"):
        abm.load_network(tmp_path / "e.txt", nodes=[1])


@pytest.mark.parametrize(
    "text",
    [
        'graph [ node [ id 0 name "Ann" ] node [ id 1 name "Bob" ] edge [ source 0 target 1 ] ]',
        '<graphml><key id="v" attr.name="name"/><graph><node id="n0"><data key="v">Ann</data>'
        '</node><node id="n1"><data key="v">Bob</data></node><edge source="n0" target="n1"/>'
        "</graph></graphml>",
    ],
)
def test_igraph_names_are_the_labels(load, ties, text):
    assert ties(load(text, nodes="name,party\nBob,R\nAnn,L\n")) == {"Ann-Bob": 1}
