import pytest

from abm import InputError, load_network


@pytest.mark.parametrize(
    ("nodes", "group"),
    [
        ("id,party\n3,b\n1,a\n2,b\n", "party"),
        ("Members;\n\nPARTY ;Number\nb;3\na;1\nb;2\n", "party"),
        ("# index, party\n3,b\n1,a\n2,b\n", "party"),
        ('"id" "party"\n"1" 3 "b"\n"2" 1 "a"\n"3" 2 "b"\n', "party"),
        ("3 b\n1 a\n2 b\n", "column 2"),
    ],
)
def test_a_node_table_adds_attributes_and_isolated_nodes(load, ties, nodes, group):
    network = load("1 2\n", nodes=nodes, group=group)
    assert list(network.attributes[network.group].items()) == [(3, "b"), (1, "a"), (2, "b")]
    assert ties(network) == {"1-2": 1}


def test_the_ids_are_in_the_column_that_the_edges_use(load):
    network = load("ann bob\n", nodes="Id,Label,X,Y\n0,bob,0.5,1\n1,ann,2,3\n")
    assert network.graph.nodes["bob"] == {"Id": 0, "x": 0.5, "y": 1}


def test_a_pajek_partition_is_a_node_table(tmp_path):
    (tmp_path / "a.net").write_text('*Vertices 2\n1 "b"\n2 "a"\n*Edges\n1 2\n')
    (tmp_path / "club.clu").write_text("*Vertices 2\n5\n7\n")
    network = load_network(tmp_path / "a.net", nodes=tmp_path / "club.clu", group="club")
    assert network.attributes["club"].to_dict() == {"b": 5, "a": 7}


@pytest.mark.parametrize(
    ("nodes", "message"),
    [
        ("id,party\na,x\n", 'nodes.csv: column "id" lacks 1 node.* such as "b"'),
        ("id,party\na,x\nb,y\na,y\n", 'line 4: id "a" is listed twice'),
        ("id,party\na,x\nb,\n", 'no "party", such as "b"'),
        ("id,parti\na,x\nb,y\n", 'did you mean "parti"'),
    ],
)
def test_a_table_that_does_not_fit_is_refused(load, nodes, message):
    with pytest.raises(InputError, match=message):
        load("a b\n", nodes=nodes, group="party")
