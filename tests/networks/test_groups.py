import networkx as nx
import pytest

from abm import InputError
from abm.networks import SparseNetwork, assign_groups


def path(**attributes):
    graph = nx.path_graph(4)
    for name, values in attributes.items():
        nx.set_node_attributes(graph, dict(enumerate(values)), name)
    return SparseNetwork.from_graph(graph)


@pytest.mark.parametrize("name", ["group", "block", "Group"])
def test_the_usual_names_are_used_without_asking(name):
    groups = assign_groups(path(**{name: "baab", "other": "xyxy"}))
    assert (groups.labels, groups.codes.tolist()) == (("a", "b"), [1, 0, 0, 1])


def test_random_groups_have_the_share_and_follow_the_seed():
    network = SparseNetwork.from_graph(nx.path_graph(100))
    one, same, other = (assign_groups(network, "random", 0.3, seed) for seed in (1, 1, 2))
    assert one.sizes.tolist() == [30, 70]
    assert one.codes.tolist() == same.codes.tolist() != other.codes.tolist()


def test_communities_are_found_largest_first():
    graph = nx.disjoint_union(nx.complete_graph(5), nx.complete_graph(8))
    graph.add_edge(0, 5)
    graph.add_nodes_from(["alone", "apart"])
    groups = assign_groups(SparseNetwork.from_graph(graph), "communities")
    assert groups.codes.tolist() == [1] * 5 + [0] * 8 + [2] * 2


@pytest.mark.parametrize(
    ("network", "arguments", "message"),
    [
        (path(party="aabb"), [], r'group="party" \(a: 2, b: 2\)'),
        (path(party="aabb"), ["prty"], 'did you mean "party"'),
        (path(party="aab"), ["party"], '1 node.s. have no "party", such as "3"'),
        (path(party="aAbb"), ["party"], "has both 'A' and 'a'"),
        (path(party="aaaa"), ["party"], "gives 1 group"),
        (path(), ["random", 0.01], "leaves a group empty"),
    ],
)
def test_unusable_groups_are_refused(network, arguments, message):
    with pytest.raises(InputError, match=message):
        assign_groups(network, *arguments)
