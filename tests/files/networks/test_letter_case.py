import pytest

from abm import InputError

TYPED = "source,target\nAnn,Bob\nBob,Cy\nCy,ann\nDée,BOB\nDÉE,Ann\nDée,Cy\n"


def test_names_that_differ_in_letter_case_ask(load):
    with pytest.raises(InputError, match='"BOB" and "Bob" differ only in letter case'):
        load(TYPED)
    assert load(TYPED, ignore_case=False).n == 7


def test_one_person_takes_her_commonest_spelling(load, ties):
    pairs = ["Ann-Bob", "Bob-Cy", "Ann-Cy", "Bob-Dée", "Ann-Dée", "Cy-Dée"]
    assert ties(load(TYPED, ignore_case=True)) == dict.fromkeys(pairs, 1)


def test_a_node_table_gives_the_spelling(load, ties):
    edges, nodes = "from,to\nann,BOB\nAnn,cy\n", "age,who\n14,Cy\n15,Bob\n16,Ann\n"
    with pytest.raises(InputError, match="ignore_case=True"):
        load(edges, nodes=nodes)
    network = load(edges, nodes=nodes, ignore_case=True)
    assert ties(network) == {"Ann-Bob": 1, "Ann-Cy": 1}
    assert network.attributes["age"].to_dict() == {"Cy": 14, "Bob": 15, "Ann": 16}


def test_a_node_table_that_lists_both_spellings_settles_it(load):
    edges, nodes = "from,to\naB,Ab\n", "id,age\naB,14\nAb,15\n"
    assert load(edges, nodes=nodes).n == 2
    with pytest.raises(InputError, match='line 3: id "Ab" is listed twice'):
        load(edges, nodes=nodes, ignore_case=True)


def test_the_spellings_of_one_person_must_agree_on_her_group(load):
    text = "from,to,own,other\nAnn,Bob,left,right\nBob,ann,right,{}\n"
    options = {"group": [3, 4], "ignore_case": True}
    assert load(text.format("left"), **options).attributes["group"].tolist() == ["left", "right"]
    with pytest.raises(InputError, match='the spellings of "Ann" differ in group'):
        load(text.format("right"), **options)
