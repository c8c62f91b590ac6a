import io

import pandas as pd
import pytest

from abm import InputError, load_network

NAMES = "ann,bob\nbob,cy\ncy,ann\n"
NUMBERS = "1,2\n2,3\n3,1\n"


@pytest.mark.parametrize("title", ["", "Friendships, 2020\n", "Class 5b, spring\nWave 2, May\n\n"])
@pytest.mark.parametrize("body", [NAMES, NUMBERS])
@pytest.mark.parametrize(
    "header", ["node1,node2", "id,friend", "caller,callee", "u,v", "Von,Nach", "hero1,hero2"]
)
def test_titles_headers_and_footers_are_not_edges(load, ties, title, header, body):
    text = f"{title}{header}\n{body}\nSource: survey 2020, wave 2\n"
    assert ties(load(text)) == ties(load(body))


@pytest.mark.parametrize(
    "text",
    [
        "0,1\n" + NAMES,
        '"","V1","V2"\n"1","ann","bob"\n"2","bob","cy"\n"3","cy","ann"\n',
        ",name1,name2\n0,ann,bob\n1,bob,cy\n2,cy,ann\n",
    ],
)
def test_what_r_and_pandas_write_by_default(load, ties, text):
    assert ties(load(text)) == {"ann-bob": 1, "bob-cy": 1, "ann-cy": 1}


@pytest.mark.parametrize("text", [NUMBERS + "all,ties\n", NAMES + "\nAsked in May, by post\n"])
def test_a_last_row_that_could_be_a_note_is_refused(load, text):
    with pytest.raises(InputError, match="looks like a note"):
        load(text)


@pytest.mark.parametrize(
    "text",
    [
        "a b\n",
        "c d\na b\ne f\n",
        "user5 user9\nuser1 user2\n",
        "ann,bob\ncy,dee\nbob,cy\n",
        "Ann Lee,Bob Ray\nCy Young,Dee\nDee,Ann Lee\n",
        "a,b\nc,d\nd,e\ne,c\n",
    ],
)
def test_a_short_list_with_no_header_loads_unasked(load, text):
    assert load(text).edges == text.count("\n")


@pytest.mark.parametrize("header", ["From,To,", "From,To", "From,To,,,"])
def test_a_last_column_with_no_name_shifts_nothing(load, ties, header):
    assert ties(load(f"{header}\n1,3,2\n2,4,7\n", weight=3)) == {"1-3": 2, "2-4": 7}


def test_pandas_name_for_such_a_column_does_not_hide_it():
    with pytest.raises(InputError, match='weight="Unnamed: 2"'):
        load_network(pd.read_csv(io.StringIO("From,To,\n1,3,2\n2,4,7\n")))


@pytest.mark.parametrize("rows", [[0], [2], [0, 1, 2]])
def test_remarks_beside_a_table_change_no_tie(load, ties, rows):
    lines = [f"{line},{'ask again' * (k in rows)}\n" for k, line in enumerate(NAMES.split())]
    network = load("Source,Target,\n" + "".join(lines))
    assert (ties(network), network.notes["ignored"]) == (ties(load(NAMES)), "column 3")


def test_a_remark_may_stand_far_down(load, monkeypatch):
    monkeypatch.setattr("abm.files.reading.table._BLOCK", 3000)
    rows = [f"{k},{k + 1},{'ask again' * (k == 5000)}\n" for k in range(7000)]
    network = load("Source,Target,\n" + "".join(rows))
    assert (network.edges, network.notes["ignored"]) == (7000, "column 3")


@pytest.mark.parametrize(
    ("nodes", "options"),
    [
        ("id,party,\n1,a,2\n2,b,1\n", {"node_id": "id"}),
        ("id,party,\n1,a,moved\n2,b,ill\n", {}),
        ("id,party\n1,a,moved\n2,b,ill\n", {"node_row_names": False}),
        ("id party\n7 1 a\n9 2 b\n", {"node_row_names": True}),
        ('"age" "party"\n"1" 14 "a"\n"2" 15 "b"\n', {}),
    ],
)
def test_a_node_table_keeps_its_columns_under_their_names(load, nodes, options):
    assert load("1 2\n", nodes=nodes, **options).attributes["party"].to_dict() == {1: "a", 2: "b"}


def test_row_names_must_have_room(load):
    with pytest.raises(InputError, match="every column has a name"):
        load("from,to\n" + NUMBERS, row_names=True)
