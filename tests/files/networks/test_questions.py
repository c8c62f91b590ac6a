"""An ambiguous file is never read unasked, and the call that its error gives really works."""

import itertools
import pickle
import re

import networkx as nx
import numpy as np
import pytest

import abm
from abm import InputError


def calls(error):
    """The calls in an error's text, by the condition above each."""
    return dict(re.findall(r"^If (.*):\n    (abm\.load_network\(.*\))$", str(error), re.MULTILINE))


def follow(load, answers):
    """Run the one call whose condition holds each answer in turn, as a user would paste it."""
    for answer in answers:
        with pytest.raises(InputError) as raised:
            load()
        (call,) = [call for when, call in calls(raised.value).items() if re.search(answer, when)]
        load = lambda call=call: eval(call, {"abm": abm})  # noqa: E731
    return load()


ALL_PAIRS = "".join(
    f"{u},{v},{int(v == u + 1)}\n" for u, v in itertools.permutations(range(1, 5), 2)
)
PATH = {"1-2": 1, "2-3": 1, "3-4": 1}
CASES = {
    "every pair": ("ego,alter,asks\n" + ALL_PAIRS, ["holds weights"], PATH),
    "every pair, no header": (ALL_PAIRS, ["column 3 holds weights"], PATH),
    "every pair, in words": (
        "from,to,knows\n" + ALL_PAIRS.replace(",0\n", ",FALSE\n").replace(",1\n", ",TRUE\n"),
        ["knows holds weights"],
        PATH,
    ),
    "a label of 0 or 1": ("source,target,label\n" + ALL_PAIRS, ["holds weights"], PATH),
    "a length of time": ("from,to,talk time\na,b,7\n", ["holds weights"], {"a-b": 7}),
    "Y or N": ("from,to,knows\na,b,Y\nb,c,N\n", ["holds weights"], {"a-b": 1}),
    "yes or no about a tie": (
        "from,to,Mutual?\na,b,Yes\nb,a,Yes\nb,c,No\n",
        ["even where Mutual. says no"],
        {"a-b": 2, "b-c": 1},
    ),
    "yes, no or no answer": (
        "from,to,knows\na,b,1\nb,c,NA\nc,a,0\nc,d,\n",
        ["holds weights"],
        {"a-b": 1},
    ),
    "yes or no beside times": (
        "from,to,at,indoors\na,b,20,1\nb,c,40,0\n",
        ["at holds times", "counts as 1"],
        {"a-b": 1, "b-c": 1},
    ),
    "negative numbers beside weights": (
        "from,to,weight,age gap\na,b,2,-4\nb,c,3,1\n",
        ["^weight holds"],
        {"a-b": 2, "b-c": 3},
    ),
    "negative numbers that are no ratings": (
        "from,to,age gap\na,b,-4\nb,c,1\n",
        ["does not tell friends from enemies"],
        {"a-b": 1, "b-c": 1},
    ),
    "relations that are all ties": (
        "from,to,kind\na,b,email\nb,c,phone\n",
        ["every relation"],
        {"a-b": 1, "b-c": 1},
    ),
    "a last column with no name": (
        "From,To,\n1,3,2\n2,4,3\n",
        ["column 3 holds weights"],
        {"1-3": 2, "2-4": 3},
    ),
    "a last column with no name, below names": (
        "Source;Target;;\nAnn;Bob;;5\nBob;Cy;;2\n",
        ["column 4 holds weights"],
        {"Ann-Bob": 5, "Bob-Cy": 2},
    ),
    "a header that stops short": (
        "From To\n1 3 2\n2 4 3\n",
        ["last column", "column 3 holds weights"],
        {"1-3": 2, "2-4": 3},
    ),
    "R's row names with no quotes": (
        "From\tTo\n1\t3\t2\n5\t4\t3\n",
        ["as R writes"],
        {"2-3": 1, "3-4": 1},
    ),
    "nobody at either end": (
        "ego,alter\n1,2\nNA,3\nNA,NA\n4,1\n",
        ["nobody"],
        {"1-2": 1, "1-4": 1},
    ),
    "an adjacency list": (
        "1 2 3 4 5 6\n2 3\n3\n",
        ["she named"],
        {"2>3": 1} | {f"1>{k}": 1 for k in range(2, 7)},
    ),
    "relations with no numbers": (
        '*Vertices 3\n*Arcs "likes"\n1 2\n*Arcs "hates"\n2 3\n',
        ["hates"],
        {"2>3": 1},
    ),
    "an unknown number": ("from,to,km\na,b,7\nb,c,2\n", ["counts as 1"], {"a-b": 1, "b-c": 1}),
    "beside weights": ("from,to,weight,km\na,b,3,7\n", ["^weight holds"], {"a-b": 3}),
    "whole weights": ("a b 3.0\nb c 2.0\n", ["column 3 holds weights"], {"a-b": 3, "b-c": 2}),
    "days": ("1 2 181\n2 3 7\n1 2 40\n", ["column 3 holds times"], {"1-2": 2, "2-3": 1}),
    "Unix times": ("1 2 1289241911.7\n2 3 1289241941.5\n", ["holds times"], {"1-2": 1, "2-3": 1}),
    "a time first": (
        "20 1 2\n40 2 3\n40 3 1\n",
        ["2 to column 3"],
        {"1-2": 1, "2-3": 1, "1-3": 1},
    ),
    "a date first": ("2020-01-14,1,2\n2020-01-02,2,3\n", ["."], {"1-2": 1, "2-3": 1}),
    "ratings": ("1,2,8,1407470400\n2,3,-9,1376539200\n", ["."], {"1-2": 8}),
    "a typeset minus": ("from,to,trust\na,b,8\nb,c,−9\n", ["."], {"a-b": 8}),
    "a word in the first row": (
        "none,2\n2,3\n3,4\n",
        ["a node"],
        {"2-none": 1, "2-3": 1, "3-4": 1},
    ),
    "signs": ("# FromNodeId\tToNodeId\tSign\n1\t2\t1\n2\t3\t-1\n", ["."], {"1-2": 1}),
    "signs and weights": ("from,to,weight,sign\na,b,2,+\nb,c,5,-\n", ["."], {"a-b": 2}),
    "a signed dict": ("a b {'sign': 1}\nb c {'sign': -1}\n", ["."], {"a-b": 1}),
    "a signed matrix": (",a,b,c\na,0,2,-1\nb,2,0,0\nc,-1,0,0\n", ["."], {"a-b": 2}),
    "signed KONECT": ("% asym signed\n1 2 1\n2 3 -1\n", ["."], {"1>2": 1}),
    "a foreign Type": ("Source,Target,Type\na,b,Gerichtet\n", ["have a direction"], {"a>b": 1}),
    "nobody, in numbers": ("ego,alter\n1,2\n3,NA\n", ["nobody"], {"1-2": 1}),
    "nobody, in names": ('"ego","alter"\n"a","b"\n"c",NA\n', ["nobody"], {"a-b": 1}),
    "nobody, as a word": ("ego,alter\n1,2\n2,3\n3,4\n4,none\n", ["nobody"], PATH),
    "nobody, as a gap": ("ego,alter\n1,2.0\n3,\n", ["nobody"], {"1-2": 1}),
    "nobody, as a code": ("ego,alter\n1,2\n2,3\n3,4\n4,-99\n", ["nobody"], PATH),
    "nobody, as a dash": ("ego,alter\nann,bob\nbob,-\n", ["nobody"], {"ann-bob": 1}),
    "a German table": ("Quelle;Ziel;Typ\na;b;Gerichtet\n", ["have a direction"], {"a>b": 1}),
    "yes or no first": (
        "asks,boss,aide\n1,p,q\n0,q,r\n0,r,p\n",
        ["boss to aide", "holds weights"],
        {"p-q": 1},
    ),
    "a survey with its ids second": (
        "sex,pupil,pick_1,pick_2\nf,1,2,3\nm,2,3,\nf,3,,\n",
        ["she named"],
        {"1>2": 1, "1>3": 1, "2>3": 1},
    ),
    "relations in GML": (
        "graph [ node [ id 1 ] node [ id 2 ] node [ id 3 ] "
        'edge [ source 1 target 2 type "friend" ] edge [ source 2 target 3 type "enemy" ] ]',
        ["friend"],
        {"1-2": 1},
    ),
    "numbered relations": ("from,to,relation\na,b,1\nb,c,2\n", ['"2"'], {"b-c": 1}),
    "nobody, as 0 in a survey": (
        "id,f1,f2\n1,2,0\n2,1,0\n3,1,2\n4,0,0\n",
        ["she named", "nobody"],
        {"1>2": 1, "2>1": 1, "3>1": 1, "3>2": 1},
    ),
    "nobody, as -9 in a survey": (
        "id,f1,f2,f3\n1,2,3,-9\n2,1,-9,-9\n3,-9,-9,1\n",
        ["she named", "nobody"],
        {"1>2": 1, "1>3": 1, "2>1": 1, "3>1": 1},
    ),
    "a relation beside a constant one": (
        "from,to,layer,relation\na,b,x,friend\nb,c,x,enemy\n",
        ["friend"],
        {"a-b": 1},
    ),
    "a relation beside a foreign Type": (
        "Source,Target,Type,relation\na,b,Gerichtet,friend\nb,c,Gerichtet,enemy\n",
        ["have a direction", "friend"],
        {"a>b": 1},
    ),
    "two modes with no header": (
        "".join(f"{u} {v}\n" for u in range(1, 4) for v in range(1, 9)),
        ["differ"],
        {f"left {u}-right {v}": 1 for u in range(1, 4) for v in range(1, 9)},
    ),
    "two marks for nobody": (
        "ego,alter\nann,bob\nbob,-\ncy,none\n",
        ["all mean nobody"],
        {"ann-bob": 1},
    ),
    "Namibia": ("from,to\nZA,NA\n", ["a node"], {"NA-ZA": 1}),
    "nominations": ("7 8 9\n8 7 9\n", ["she named"], {"7>8": 1, "7>9": 1, "8>7": 1, "8>9": 1}),
    "a survey": (
        "name,age,pick1,pick2\na,14,b,c\nb,15,a,NA\nc,14,,\n",
        ["she named"],
        {"a>b": 1, "a>c": 1, "b>a": 1},
    ),
    "a second target": (
        "ego,alter,other\na,b,c\nb,c,a\n",
        ["she named"],
        {"a>b": 1, "a>c": 1, "b>c": 1, "b>a": 1},
    ),
    "a numbered target": ("ego,alter,alter2\na,b,c\n", ["she named"], {"a>b": 1, "a>c": 1}),
    "unknown ends": (
        "giver,taker,gifts\n1,2,5\n2,3,9\n",
        ["giver to taker", "gifts holds weights"],
        {"1-2": 5, "2-3": 9},
    ),
    "SIF": ("a pp b\nb pp c\n", ["column 1 to column 3"], {"a-b": 1, "b-c": 1}),
    "a square list": ("0 1 5\n2 0 3\n1 2 0\n", ["3 holds weights"], {"0-1": 5, "0-2": 3}),
    "a small matrix": ("0 1 5\n2 0 0\n0 0 0\n", ["matrix"], {"1>2": 1, "1>3": 5, "2>1": 2}),
    "labels or weights": ("0,1,2,3\n1,0,1,0\n2,1,0,1\n3,0,1,0\n", ["labels"], {"1-2": 1, "2-3": 1}),
    "two modes": ("user,film\n1,2\n2,2\n", ["differ"], {"film 2-user 1": 1, "film 2-user 2": 1}),
    "one mode": ("user,idol\n1,2\n2,3\n3,4\n", ["same"], PATH),
    "two modes, rated": (
        "user,film,stars\n1,1,4\n",
        ["to film, which are two", "stars holds weights"],
        {"film 1-user 1": 4},
    ),
    "an unknown header": ("hero,rival\nann,bob\nbob,cy\n", ["header"], {"ann-bob": 1, "bob-cy": 1}),
    "a lone first edge": ("ann,bob\ncy,dee\n", ["an edge"], {"ann-bob": 1, "cy-dee": 1}),
    "relations in a column": ("from,to,relation\na,b,likes\nb,c,hates\n", ["likes"], {"a-b": 1}),
    "relations in Pajek": (
        '*Vertices 3\n*Arcs :1 "likes"\n1 2\n*Arcs :2 "hates"\n2 3 -1\n',
        ["likes"],
        {"1>2": 1},
    ),
    "UTF-16": ("from\tto\nJosé\tZoë\n".encode("utf-16"), ["UTF-16"], {"José-Zoë": 1}),
    "Windows text": ("from,to\nJosé,Zoë\n".encode("cp1252"), ["."], {"José-Zoë": 1}),
}


@pytest.mark.parametrize("case", CASES)
def test_the_call_in_the_error_gives_the_right_network(load, ties, case):
    text, answers, expected = CASES[case]
    assert ties(follow(lambda: load(text, name="it's a net.txt"), answers)) == expected


@pytest.mark.parametrize(
    ("edges", "nodes", "answers"),
    [
        ("0,1\n1,2\n", "# index, name, side\n0,2,été\n1,0,été\n2,1,b\n", ["index"]),
        ("p,q,r\n0,1,0\n0,0,1\n1,0,0\n", "id,side\n1,été\n2,été\n3,b\n", ["in order"]),
        (
            "from,to,note\n1,2,é\n2,3,\n".encode("cp1252"),
            "id,side\n1,été\n2,été\n3,b\n",
            ["CP1252", "UTF-8"],
        ),
    ],
)
def test_the_call_for_a_node_table_gives_the_right_groups(load, edges, nodes, answers):
    network = follow(lambda: load(edges, nodes=nodes, group="side"), answers)
    assert network.attributes["side"].tolist() == ["été", "été", "b"]


@pytest.mark.parametrize("header", ["", "from,to,trust\n", "a,b,weight,sign\n"])
def test_no_call_makes_a_tie_of_a_negative_one_far_down_the_file(load, monkeypatch, header):
    monkeypatch.setattr("abm.files.reading.table._BLOCK", 3000)
    weight = "4," * ("sign" in header)
    rows = [f"{k},{k + 1},{weight}{k % 5 + 1}\n" for k in range(1, 1500)] + [f"1,0,{weight}-3\n"]
    with pytest.raises(InputError) as raised:
        load(header + "".join(rows))
    assert calls(raised.value)
    for call in calls(raised.value).values():
        assert eval(call, {"abm": abm}).graph.degree(0) == 0


@pytest.mark.parametrize("seed", range(8))
def test_whole_weights_from_networkx_ask_and_then_come_back(tmp_path, seed):
    rng = np.random.default_rng(seed)
    graph = nx.gnp_random_graph(int(rng.integers(8, 60)), rng.uniform(0.3, 0.9), seed)
    weights = rng.integers(1, rng.choice([3, 100]), graph.size()).tolist()
    nx.set_edge_attributes(graph, dict(zip(graph.edges, weights, strict=True)), "weight")
    nx.write_weighted_edgelist(graph, path := tmp_path / "graph.txt")
    network = follow(lambda: abm.load_network(path), ["1 to column 2, and column 3 holds weights"])
    assert (network.matrix.toarray() == nx.to_numpy_array(graph, network.labels.tolist())).all()


@pytest.mark.parametrize(
    "write", [nx.write_gml, nx.write_graphml, nx.write_gexf, nx.write_edgelist]
)
@pytest.mark.parametrize(
    ("values", "answer", "expected"),
    [
        ([4, 7], "counts as 1", {"a-b": 1, "b-c": 1}),
        ([4, 7], "holds weights", {"a-b": 4, "b-c": 7}),
        ([1, 0], "holds weights", {"a-b": 1}),
        ([4, -7], ".", {"a-b": 4}),
    ],
)
def test_unknown_numbers_ask_in_every_format(tmp_path, ties, write, values, answer, expected):
    graph = nx.Graph([("a", "b", {"trust": values[0]}), ("b", "c", {"trust": values[1]})])
    write(graph, path := tmp_path / "graph")
    assert ties(follow(lambda: abm.load_network(path), [answer])) == expected


def test_a_question_shows_the_first_rows_safely_and_can_leave_a_worker(load):
    with pytest.raises(InputError) as raised:
        load("from,to,km\nann,\x1b[2Jbob,7\n", directed=True)
    text = str(pickle.loads(pickle.dumps(raised.value)))
    assert "    ann  \\x1b[2Jbob  7\n" in text
    assert all("directed=True" in call for call in calls(text).values())


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Source,Target\n1.11066E+18,501\n501,502\n", "digits were lost"),
        ("from;to\n1,23457E+11;5\n5;6\n", "digits were lost"),
        ("from,to\n1110660000000000000.0,5\n", "digits were lost"),
        (",E1,E2\n1,1,0\n2,0,1\n3,1,1\n", "must be square"),
        ("% sym dynamic\n1 2 1 10\n1 2 -1 20\n", "adds and removes edges"),
        ("# a\nb 2\nc 5\n# b\nc 1\n", "LGL"),
        ("# 0\n1 2.5\n2 1.5\n# 3\n4 1.5\n", "LGL"),
        ("target,weight\nann,1.5\nbob,2\n", "needs its own column"),
        ("\n".join(nx.generate_multiline_adjlist(nx.karate_club_graph())), "multiline"),
        ("\n".join(nx.generate_edgelist(nx.davis_southern_women_graph())), "spaces need quotes"),
    ],
    ids=lambda value: value[:20],
)
def test_what_no_keyword_can_mend_is_refused_without_a_call(load, text, cause):
    with pytest.raises(InputError, match=cause) as raised:
        load(text)
    assert not calls(raised.value)


@pytest.mark.parametrize(
    ("name", "answer", "nodes", "edges"),
    [
        ("krackhardt_advice.csv", "holds weights", 21, 145),
        ("Krackhardt_High-tech_managers.paj", "gives_advice_to", 21, 190),
        ("Zachary_Karate_Club.dl", "ZACHE", 34, 78),
        ("hospital_contacts.dat.gz", "column 2 to column 3", 75, 1139),
    ],
)
def test_real_files_that_ask(shared, name, answer, nodes, edges):
    network = follow(lambda: abm.load_network(shared / "networks" / name), [answer])
    assert (network.n, network.edges) == (nodes, edges)


def test_real_ratings_keep_only_their_positive_arcs(shared):
    path = shared / "networks" / "soc-sign-bitcoinalpha.csv"
    network = follow(lambda: abm.load_network(path, directed=True), ["."])
    assert (network.n, network.edges) == (3783, 22650)


def test_two_columns_do_not_take_turns_at_being_the_times(load):
    with pytest.raises(InputError) as raised:
        load("from,to,at,until\na,b,20,25\nb,c,40,45\n", time="until")
    assert [list(keywords) for keywords in raised.value.choices.values()] == [["weight"]] * 2
