import gzip
from collections import Counter

import numpy as np
import pytest

from abm import InputError
from abm.files.networks import labels
from abm.files.reading import table

WEIGHTED = {"1-2": 1.5, "2-3": 2}
PLAIN = {"1-2": 1, "2-3": 1}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1 2\n2 3\n", PLAIN),
        ("1 2 1.5\n2\t3 2\n", WEIGHTED),
        ("1 2 1,5\n2 3 2,0\n", WEIGHTED),
        ("1;2;1,5\n2;3;2\n", WEIGHTED),
        ("Who knows of whom\n\n1 2 1.5\n2 3 2\n", WEIGHTED),
        ("Wave 2;;\r\n;;\r\n WEIGHT ; Target ;source\r\n1,5;2;1\r\n\r\n2;3;2\r\n", WEIGHTED),
        ("from,to,Weight (hours)\n1,2,1.5\n2,3,2\n", WEIGHTED),
        ("i,j\n1,2\n2,3\n", PLAIN),
        ("date,a,b\n2020-01-01,1,2\n2020-01-02,2,3\n", PLAIN),
        ("source_label,source,target\nx,1,2\ny,2,3\n", PLAIN),
        ("# source, target, weight\n1,2,1.5\n2,3,2\n", WEIGHTED),
        ("#my edges\n1 2\n#2 9\n2 3\n", PLAIN),
        ('"","V1","V2"\n"1",1,2\n"2",2,3\n"3",3,3\n', PLAIN),
        ('"from" "to"\n"1" 1 2\n"2" 2 3\n', PLAIN),
        (",source,target,weight\n0,1,2.0,1.5\n1,2,3.0,2\n", WEIGHTED),
        ("1.000e+00 2.000e+00 1.5e+00\n2.000e+00 3.000e+00 2.0e+00\n", WEIGHTED),
        ("1 2 {'weight': 1.5, 'note': \"it's, so\"}\n2 3 {'weight': np.float64(2.0)}\n", WEIGHTED),
        ("1,2,{}\n2,3,{'time': 7}\n", PLAIN),
        ("user1,user2\nann,bob\n", {"ann-bob": 1}),
        ("user1,user2\nuser3,user4\n", {"user1-user2": 1, "user3-user4": 1}),
        ("#metoo,#vote\n#vote,#2020s\n", {"#metoo-#vote": 1, "#2020s-#vote": 1}),
        ("went,from\nfrom,to\n", {"from-went": 1, "from-to": 1}),
        ("#2020,a\n#1,b\n#gone\na,b\n", {"#2020-a": 1, "#1-b": 1, "a-b": 1}),
        ("#metoo a\na b\n", {"#metoo-a": 1, "a-b": 1}),
        ("source,target,value\n1,2,1.5\n2,3,2\n", WEIGHTED),
        ("from,to,n,tie_weight\n1,2,7,1.5\n2,3,7,2\n", WEIGHTED),
        ("source,target,value\n1,2,kin\n2,3,kin\n", PLAIN),
        ("date,giver,taker\n2020-01-01,1,2\n2020-01-02,2,3\n", PLAIN),
        ("Unnamed: 0,a,b\n0,1,2\n1,2,3\n", PLAIN),
        (",,Visual Properties\nVertex 1,Vertex 2,Width\n1,2,4\n2,3,\n", PLAIN),
        ("advisor,advisee\n1,2\n2,3\n", PLAIN),
        ("1 2 1\n2 3 1\n", PLAIN),
        ("user,film\n1,20\n2,20\n", {"1-20": 1, "2-20": 1}),
        ("1 1\n1 2\n2 3\n", PLAIN),
        ("from,to,note,note\n1,2,x,y\n2,3,x,y\n", PLAIN),
        ("{a},{b}\n{b},{c}\n", {"{a}-{b}": 1, "{b}-{c}": 1}),
        ("NA,007\n007,7\n", {"007-NA": 1, "007-7": 1}),
    ],
)
def test_edge_lists_as_they_are_found(load, ties, text, expected):
    assert ties(load(text)) == expected


@pytest.mark.parametrize(
    "text",
    [
        "source,target,timestamp\n1,2,5\n2,3,7\n",
        "# u v time\n1 2 5\n2 3 7\n",
        "1,2,2020-01-01\n2,3,2020-01-02\n",
        "from,to,place\n1,2,home\n2,3,work\n",
    ],
)
def test_a_column_that_is_not_a_weight_is_ignored_and_reported(load, ties, text):
    network = load(text)
    assert ties(network) == PLAIN
    assert network.notes["ignored"]


def test_columns_can_be_named(load, ties):
    text = "calls,pupil,pal\n4,ann,bob\n"
    assert ties(load(text, source="Pupil", target="pal", weight="calls")) == {"ann-bob": 4}
    assert ties(load("31220 1 2\n31240 2 3\n", source=2, target=3)) == PLAIN
    with pytest.raises(InputError, match='no column "cals"; did you mean "calls"'):
        load(text, source="pupil", target="pal", weight="cals")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("# Directed graph (each unordered pair is saved once)\n# Nodes: 2\n1\t2\n", {"1>2": 1}),
        ("# Undirected graph: x.txt\n# FromNodeId\tToNodeId\n1\t2\n", {"1-2": 1}),
        ("% asym positive\n% 2 2 2\n1 2 1 1286901355\n1\t2 3 1286901999\n", {"1>2": 4}),
        ("% sym unweighted\n1 2\n", {"1-2": 1}),
        ("% bip unweighted\n1 1\n1 2\n", {"left 1-right 1": 1, "left 1-right 2": 1}),
        ("% bip\n0 0\n", {"left 0-right 0": 1}),
        ("% bip\na a\n", {"left a-right a": 1}),
        ("Source,Target,Type,Id\n1,2,Directed,0\n", {"1>2": 1}),
        ("Source,Target,Type\n1,2,Undirected\n2,3,directed\n", {"1>2": 1, "2>1": 1, "2>3": 1}),
    ],
)
def test_direction_follows_the_file(load, ties, text, expected):
    assert ties(load(text)) == expected


def test_direction_can_be_overridden(load, ties):
    text = "# Directed graph\n# from to weight\n1 2 1\n2 1 3\n"
    assert ties(load(text, directed=False)) == {"1-2": 4}
    assert ties(load(text, reverse=True)) == {"2>1": 1, "1>2": 3}
    assert ties(load("1 2\n", directed=True)) == {"1>2": 1}
    assert ties(load("1 2\n", reverse=True)) == {"2>1": 1}


def test_konect_counts_its_isolated_nodes(load):
    assert load("% sym unweighted\n% 1 4 4\n1 3\n").labels.tolist() == [1, 2, 3, 4]
    assert load("% sym unweighted\n% 0 4 4\n1 NA\n", missing="NA").n == 4


def test_repeats_add_and_loops_go_but_their_nodes_stay(load, ties):
    network = load(gzip.compress(b"a b 1\nb a 2\nc c 1\nd a 0\n"), "net.txt.gz", weight=3)
    assert ties(network) == {"a-b": 3}
    assert network.labels.tolist() == ["a", "b", "c", "d"]
    assert (network.records, network.repeats_merged) == (4, 1)
    assert (network.loops_dropped, network.zeros_dropped) == (1, 1)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("source,target,weight\na,b,1\n\nb,c,n/a\n", 'net.txt, line 4: weight "n/a" is not a num'),
        ("from,to,weight\na,b,1.5\nb,c,-1\n", 'from "b" to "c" is negative'),
        ("a b\nb c 1.5\nc a 2\n", "line 1: weight is empty"),
        ("from,to,weight\na,b,3\nb,c,x\n", 'line 3: weight "x" is not a number'),
        ("1 2\n2 3\n4\n", "line 3: column 2 is empty"),
        ("source,target,weight\na,b,1,5\n", "line 2: expected 3 cells"),
        ("source,target\na,b\nsource,target\n", "header .* appears again"),
        ("source,target\n,bob\n", "line 2: source is empty"),
        ("source,target\n", "no rows below"),
        ("a\nb\n", "needs a source and a target"),
        ("Source,Target,Type\n1,2,Directed\n2,3,Both\n", 'line 3: Type "Both" is neither'),
        ("1 2 {'weight': __import__('os')}\n", "line 1: weight .* is not a number"),
        ("% sym\n% 1 99999999999 1\n1 2\n", "promises 99,999,999,999 nodes"),
        ('{"nodes": [], "links": []}', "is not an edge list"),
    ],
)
def test_a_broken_list_is_named_with_its_cause(load, text, message):
    with pytest.raises(InputError, match=message):
        load(text)


@pytest.mark.parametrize("last", ["5", "007", "1234567890123456789"])
def test_a_list_of_many_blocks_equals_a_plain_count(load, ties, monkeypatch, last):
    monkeypatch.setattr(table, "_BLOCK", 1)
    monkeypatch.setattr(labels, "_FIRST_BATCH", 300)
    pairs = (np.random.default_rng(0).integers(0, 60, (4000, 2)) * 7).astype(str).tolist()
    pairs[1500] = ["7", last]
    network = load("".join(f"{u} {v}\n" for u, v in pairs), directed=True)
    assert ties(network) == Counter(f"{u}>{v}" for u, v in pairs if u != v)
    assert network.labels.is_monotonic_increasing
    assert (network.labels.dtype.kind == "i") == (last != "007")
