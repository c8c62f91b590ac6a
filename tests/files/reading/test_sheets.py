"""Workbooks and DataFrames give what the same table gives as CSV."""

import datetime
import re
import zipfile

import networkx as nx
import openpyxl
import pandas as pd
import pytest

import abm
from abm import InputError
from abm.files.csv_output import write_csv
from abm.files.reading import read_table, to_numbers


@pytest.fixture
def workbook(tmp_path):
    def workbook(**sheets):
        book = openpyxl.Workbook()
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
        book.save(tmp_path / "book.xlsx")
        return tmp_path / "book.xlsx"

    return workbook


def weights(network):
    return {(u, v): weight for u, v, weight in network.graph.edges(data="weight")}


def test_a_sheet_keeps_its_text_and_its_row_numbers(workbook):
    rows = [[], ["Our survey"], [], ["name", "cost"], ["007", 0.5], [], ["NA", 12], ["'@a", 1.25]]
    table = read_table(workbook(Data=rows))
    assert table["name"].to_dict() == {5: "007", 7: "NA", 8: "@a"}
    assert to_numbers(table["cost"]).tolist() == [0.5, 12, 1.25]


def test_nodexl_has_a_sheet_of_edges_and_one_of_vertices(workbook):
    day = datetime.datetime(1970, 1, 2)
    path = workbook(
        Edges=[
            [None, None, "Visual Properties", None, "Other Columns"],
            ["Vertex 1", "Vertex 2", "Width", "ID", "Edge Weight", "Date"],
            ["u1", "u2", 1.5, 3, 2, day],
            ["u2", "u3", None, 4, 1, day],
        ],
        Vertices=[
            [None, "Other Columns"],
            ["Vertex", "Side"],
            *[[f"u{k}", "ab"[k % 2]] for k in range(1, 5)],
        ],
        Groups=[["Group"], ["G1"]],
    )
    network = abm.load_network(path, nodes=path, group="side", time="date")
    assert (weights(network), network.n) == ({("u1", "u2"): 2, ("u2", "u3"): 1}, 4)
    assert network.contacts.time.tolist() == [86400, 86400]


def test_one_of_several_sheets_must_be_named(workbook):
    path = workbook(Spring=[[1, 2]], Autumn=[[3, 4]])
    with pytest.raises(InputError, match='sheet="Autumn"'):
        abm.load_network(path)
    assert weights(abm.load_network(path, sheet="autumn")) == {(3, 4): 1}


def test_a_sheet_need_not_record_its_size(tmp_path):
    book = openpyxl.Workbook(write_only=True)
    book.create_sheet("Empty")
    book.create_sheet("Ties").append([1, 2])
    book.save(tmp_path / "book.xlsx")
    assert weights(abm.load_network(tmp_path / "book.xlsx")) == {(1, 2): 1}


def test_a_workbook_that_cannot_be_right_is_refused(workbook, tmp_path):
    with pytest.raises(InputError, match="digits were lost"):
        abm.load_network(workbook(Edges=[["from", "to"], [1110660000000000000, 5]]))
    book = openpyxl.Workbook()
    book.active["XFD1048576"] = 1
    book.save(tmp_path / "huge.xlsx")
    with pytest.raises(InputError, match="more than 100,000,000 cells"):
        read_table(tmp_path / "huge.xlsx")
    (tmp_path / "old.xls").write_bytes(b"\xd0\xcf\x11\xe0" + bytes(600))
    with pytest.raises(InputError, match=r"save it as \.xlsx"):
        read_table(tmp_path / "old.xls")


@pytest.mark.parametrize("to_frame", [nx.to_pandas_edgelist, nx.to_pandas_adjacency])
@pytest.mark.parametrize("label", [int, "#{}, jr".format, "Note: {}".format])
def test_what_networkx_gives_pandas_comes_back(to_frame, label):
    graph = nx.relabel_nodes(nx.karate_club_graph(), label)
    nodes = pd.DataFrame.from_dict(dict(graph.nodes(data=True)), orient="index").iloc[::-1]
    network = abm.SilenceModel(network=to_frame(graph), nodes=nodes, group="club").network
    assert network.attributes["club"].to_dict() == dict(graph.nodes(data="club"))
    assert (network.matrix.toarray() == nx.to_numpy_array(graph, network.labels.tolist())).all()


def test_a_frame_needs_no_names_and_its_row_numbers_are_no_column():
    assert weights(abm.load_network(pd.DataFrame([(0, 1), (1, 2)]))) == {(0, 1): 1, (1, 2): 1}
    frame = pd.DataFrame({"p": [1, 2, 3], "q": [2, None, 1], "km": [5, 6, 7]}).iloc[[2, 1]]
    assert weights(abm.load_network(frame, source=1, target=2, weight=3, missing="NA")) == {
        (1, 3): 7
    }
    with pytest.raises(InputError, match=r'abm\.load_network\(table, source="p"'):
        abm.load_network(frame)


def test_our_own_agents_table_is_a_node_table(tmp_path):
    edges = pd.DataFrame({"source": ["@ann", "=bob", "'@cy"], "target": ["=bob", "'@cy", "-di"]})
    write_csv(edges, tmp_path / "edges.csv")
    model = abm.SilenceModel(network=tmp_path / "edges.csv", group="random", rng=1)
    assert set(model.network.labels) == {"@ann", "=bob", "'@cy", "-di"}
    write_csv(model.agent_frame(), tmp_path / "agents.csv", index=True)
    network = abm.load_network(tmp_path / "edges.csv", nodes=tmp_path / "agents.csv")
    assert network.attributes["group"].to_dict() == model.agent_frame()["group"].to_dict()


@pytest.mark.parametrize("read", [abm.load_network, read_table])
@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        ("#REF!", "holds the error #REF!"),
        ("#N/A", "holds the error #N/A"),
        ("=1+1", "holds a formula that was never calculated"),
    ],
)
def test_a_cell_with_no_value_is_named(workbook, read, cell, cause):
    path = workbook(Ties=[[None, "a", "b"], ["a", 0, 1], ["b", cell, 0]])
    with pytest.raises(InputError, match=f'book.xlsx, sheet "Ties", cell B3: {cause}'):
        read(path)


def with_formula(path, cell, calculated):
    """Put the XML of a cell in place of the workbook's formula, as other programs write it."""
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name).decode() for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, text in members.items():
            text = text.replace('fullCalcOnLoad="1"', "") if calculated else text
            archive.writestr(name, re.sub('<c r="B2".*?</c>', f'<c r="B2" {cell}</c>', text))
    return path


@pytest.mark.parametrize(
    ("cell", "expected"),
    [("><f>1+1</f><v>2</v>", "2"), ("><f>1-1</f><v>0</v>", "0"), ('t="str"><f>""</f><v/>', "")],
)
def test_a_formula_counts_as_its_stored_result(workbook, cell, expected):
    path = with_formula(workbook(Data=[["name", "cost"], ["a", "=1"]]), cell, calculated=True)
    assert read_table(path, expect=["name", "cost"])["cost"].tolist() == [expected]


@pytest.mark.parametrize(
    "cell", ["><f>1+1</f><v>0</v>", 't="str"><f>1+1</f>', '><f t="shared" si="0"/>']
)
def test_what_libraries_store_for_a_formula_is_no_result(workbook, cell):
    path = with_formula(workbook(Data=[["name", "cost"], ["a", "=1"]]), cell, calculated=False)
    with pytest.raises(InputError, match="cell B2: holds a formula that was never calculated"):
        read_table(path)


def test_a_failed_look_up_is_a_missing_attribute_and_other_sheets_do_not_matter(workbook):
    nodes = [["id", "age"], [1, 14], [2, "#N/A"]]
    path = workbook(Edges=[["from", "to"], [1, 2]], Nodes=nodes, Scratch=[["#REF!"]])
    assert abm.load_network(path, nodes=path).attributes["age"].isna().tolist() == [False, True]


@pytest.mark.parametrize(
    ("edges", "nodes"),
    [
        ("from,to\n1,2\n#REF!,3\n2,3\n3,1\n", None),
        ("from,to\nann,bob\nbob,#REF!\n", None),
        ("from,to\n1,2\n", "id,party\n1,left\n2,#REF!\n"),
    ],
)
def test_an_error_that_was_saved_as_csv_is_no_node_and_no_group(tmp_path, edges, nodes):
    (tmp_path / "edges.csv").write_text(edges)
    (tmp_path / "nodes.csv").write_text(nodes or "")
    with pytest.raises(InputError, match=""" "#REF!" is a spreadsheet's error"""):
        abm.load_network(tmp_path / "edges.csv", nodes=nodes and tmp_path / "nodes.csv")
