import pytest

from abm import InputError, load_network
from abm.networks import assign_groups


@pytest.mark.parametrize(
    ("nodes", "group"),
    [
        ("id,party\n3,b\n1,a\n2,b\n", "party"),
        ("Members;\n\nPARTY ;Number\nb;3\na;1\nb;2\n", "party"),
        ("# index, party\n3,b\n1,a\n2,b\n", "party"),
        ('"id" "party"\n"1" 3 "b"\n"2" 1 "a"\n"3" 2 "b"\n', "party"),
        ("Members, 2020\nid,party\n3,b\n1,a\n2,b\n", "party"),
        ("Members, 2020\nwho,party\n3,b\n1,a\n2,b\n", "party"),
        ('"","who","party"\n"1",3,"b"\n"2",1,"a"\n"3",2,"b"\n', "party"),
        (",user_id,party\n0,3,b\n1,1,a\n2,2,b\n", "party"),
        ("3 b\n1 a\n2 b\n", 2),
        ("id,party\n3,b\n1,a\n2,b\n", "2"),
        ("rank,user_id,party\n1,3,b\n2,1,a\n3,2,b\n", "party"),
        (",party\n3,b\n1,a\n2,b\n", "party"),
        ("0,1\n3,b\n1,a\n2,b\n", "1"),
        ("3 b\n1 a\n2 b\n", "column 2"),
    ],
)
def test_a_node_table_adds_attributes_and_isolated_nodes(load, ties, nodes, group):
    network = load("1 2\n", nodes=nodes, group=group)
    assert list(network.attributes[network.group].items()) == [(3, "b"), (1, "a"), (2, "b")]
    assert ties(network) == {"1-2": 1}


@pytest.mark.parametrize("first", ["0", "0.7"])
def test_fractions_stay_fractions(load, first):
    network = load("1 2\n", nodes=f"id,opinion\n1,{first}\n2,0.2\n")
    assert network.attributes["opinion"].tolist() == [float(first), 0.2]


@pytest.mark.parametrize("header", ["id,2020,7", "name,2019,2020"])
@pytest.mark.parametrize("ids", [(1, 2), ("ann", "bob")])
def test_columns_may_be_named_by_numbers(load, header, ids):
    network = load("{} {}\n".format(*ids), nodes="{}\n{},0.1,5\n{},0.2,5\n".format(header, *ids))
    assert tuple(network.labels) == ids
    assert list(network.attributes) == header.split(",")[1:]


def test_the_ids_are_in_the_column_that_the_edges_use(load):
    network = load("ann bob\n", nodes="Id,Label,X,Y\n0,bob,0.5,1\n1,ann,2,3\n")
    assert network.graph.nodes["bob"] == {"Id": 0, "x": 0.5, "y": 1}


def test_two_columns_that_list_the_nodes_must_be_settled(load):
    nodes = "seat,badge,party\n1,2,a\n2,1,b\n"
    with pytest.raises(InputError, match=r'(?s)node_id="seat".*node_id="badge"'):
        load("1 2\n", nodes=nodes)
    network = load("1 2\n", nodes=nodes, node_id="badge")
    assert network.attributes["party"].to_dict() == {2: "a", 1: "b"}
    assert network.notes["node ids"] == "badge, in nodes.csv"


def test_row_numbers_do_not_stand_in_for_ids_that_lack_a_node(load):
    with pytest.raises(InputError, match='"who" lacks 1 node'):
        load("1 2\n2 3\n", nodes=",who,party\n1,2,a\n2,3,a\n3,4,b\n")


def test_a_first_row_that_is_an_isolated_node_stays(load):
    assert load("ann,bob\n", nodes="eve,L\nann,L\nbob,R\n").n == 3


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
        ("id,party\na,x\nb,NA\n", 'no "party", such as "b"'),
        ("id,party\na,x\nb,y\n\nAll members,2\n", "line 5: .* looks like a note"),
        ("id,party\na,x\nb,y\nTotal,2\n", "line 4: .* looks like a note"),
        ("Members, 2020\nwho,side\na,x\nb,y\n", "cannot tell a title from the header"),
        ("who,2019,2020\na,1,2\nb,3,4\n", "cannot tell whether this row is the header"),
        ("id,parti\na,x\nb,y\n", 'did you mean "parti"'),
    ],
)
def test_a_table_that_does_not_fit_is_refused(load, nodes, message):
    with pytest.raises(InputError, match=message):
        load("a b\n", nodes=nodes, group="party")


@pytest.mark.parametrize(
    ("edges", "nodes", "options", "first"),
    [
        ("1 2\n2 3\n3 4\n", "far left\nfar left\nmid left\nmid left\n", {"node_id": "position"}, 1),
        ("1 2\n2 3\n3 4\n", "side\nfar left\nfar left\nmid left\nmid left\n", {}, 1),
        ("0 1\n1 3\n", "far left\nfar left\nmid left\nmid left\n", {}, 0),
    ],
)
def test_one_label_a_line_goes_by_position(load, edges, nodes, options, first):
    network = load(edges, nodes=nodes, group=1, **options)
    expected = dict(enumerate(["far left", "far left", "mid left", "mid left"], first))
    assert network.attributes[network.group].to_dict() == expected


def test_an_edge_list_of_names_has_no_positions(load):
    with pytest.raises(InputError, match="cannot be the 2 nodes in order"):
        load("bob ann\n", nodes="left\nright\n", node_id="position")


def test_a_column_of_many_groups_is_offered(load):
    edges = "".join(f"{k} {k + 1}\n" for k in range(89))
    network = load(edges, nodes="".join(f"{k} {k // 3}\n" for k in range(90)))
    with pytest.raises(InputError, match=r'group="column 2" \(30 groups\)'):
        assign_groups(network)
    assert assign_groups(network, "2").sizes.tolist() == [3] * 30


@pytest.mark.parametrize("code", ["99", "99.0"])
def test_people_who_gave_no_answer_can_be_left_out(load, ties, code):
    nodes = f"id,view,age\n1,2,\n2,,15\n3,{code},14\n99,7,15\n5,4,15\n"
    network = load("1 2\n2 3\n1 5\n99 5\n", nodes=nodes, node_missing=99, drop_blank="View")
    assert network.attributes["view"].to_dict() == {1: 2, 99: 7, 5: 4}
    assert ties(network) == {"1-5": 1, "5-99": 1}
    assert network.summary["left out"] == "2 nodes with no view"


def test_those_who_stay_can_be_grouped_by_a_columns_number(load):
    network = load("1 2\n2 3\n", nodes="id,party\n1,a\n2,\n3,b\n", drop_blank="party", group=2)
    assert network.attributes[network.group].to_dict() == {1: "a", 3: "b"}


def test_leaving_people_out_needs_an_attribute_that_someone_has(load):
    with pytest.raises(InputError, match='no node attribute "veiw"; did you mean "view"'):
        load("1 2\n", nodes="id,view\n1,2\n2,\n", drop_blank="veiw")
    with pytest.raises(InputError, match="no node has a value for view"):
        load("1 2\n", nodes="id,view\n1,9\n2,\n", node_missing=9, drop_blank="view")
