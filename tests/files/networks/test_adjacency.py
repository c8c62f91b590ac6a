import networkx as nx
import numpy as np
import pytest

from abm import InputError

NAMED = {"a-b": 1.5, "b-c": 2}
NUMBERED = {"1-2": 1.5, "2-3": 2}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (",a,b,c\na,0,1.5,0\nb,1.5,0,2\nc,0,2,0\n", NAMED),
        ("Ties;;;\nname;A;B;C\na;-;1,5;\nb;1,5;-;2\nc;;2;-\n", NAMED),
        ("Table 1, ties, May, 2020\n,a,b,c\na,0,1.5,0\nb,1.5,0,2\nc,0,2,0\n", NAMED),
        (",a,b,c\nc,0,2,0\na,0,1.5,0\nb,1.5,0,2\n", NAMED),
        (",a,b,c\na,,,\nb,1.5,,\nc,0,2,\n", NAMED),
        ("a,b,c\n0,1.5,0\n1.5,0,2\n0,2,0\n", NAMED),
        ('"a" "b" "c"\n"a" 0 1.5 0\n"b" 1.5 0 2\n"c" 0 2 0\n', NAMED),
        ('"","V1","V2","V3"\n"1",0,1.5,0\n"2",1.5,0,2\n"3",0,2,0\n', NUMBERED),
        (",1,2,3\n1,0,1.5,0\n2,1.5,0,2\n3,0,2,0\n", NUMBERED),
        ("0 1.5 0\n1.5 0 2\n0 2 0\n", NUMBERED),
        ("0 1 0.5\n2 0 0\n0 0 0\n", {"1>2": 1, "1>3": 0.5, "2>1": 2}),
        (",a,b\na,0,1\nb,3,0\n", {"a>b": 1, "b>a": 3}),
        (",a,b\na,FALSE,TRUE\nb,TRUE,FALSE\n", {"a-b": 1}),
        (",a,b,c\na,,x,X\nb,x,,\nc,x,,\n", {"a-b": 1, "a-c": 1}),
        ("1,1,0,0\n1,1,1,0\n0,1,1,1\n0,0,1,1\n", {"1-2": 1, "2-3": 1, "3-4": 1}),
    ],
)
def test_matrices_as_they_are_found(load, ties, text, expected):
    assert ties(load(text)) == expected


@pytest.mark.parametrize(("index", "header"), [(True, True), (False, True), (False, False)])
def test_a_matrix_longer_than_the_sample(load, index, header):
    matrix = nx.to_pandas_adjacency(nx.gnp_random_graph(210, 0.02, seed=1, directed=True))
    network = load(matrix.to_csv(index=index, header=header))
    assert (network.matrix.toarray() == matrix.to_numpy()).all()


@pytest.mark.parametrize("size", [4, 5, 6, 34, 210])
@pytest.mark.parametrize("form", ["%d", "%.18e"])
def test_a_symmetric_matrix_with_no_labels(load, size, form):
    upper = np.triu(np.random.default_rng(size).random((size, size)) * 9, 1)
    matrix = (upper + upper.T).astype(int if form == "%d" else float)
    text = "".join(" ".join(form % cell for cell in row) + "\n" for row in matrix)
    assert (load(text).matrix.toarray() == matrix).all()


def test_one_triangle_read_as_directed_has_only_its_own_arcs(load, ties):
    assert ties(load(",a,b,c\na,,1,\nb,,,2\nc,,,\n", directed=True)) == {"a>b": 1, "b>c": 2}


def test_a_symmetric_matrix_read_as_directed_has_both_arcs(load, ties):
    assert ties(load(",a,b\na,0,2\nb,2,0\n", directed=True)) == {"a>b": 2, "b>a": 2}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (",a,b,Total\na,0,1,1\nb,1,0,1\nTotal,1,1,2\n", '"Total" is not a node'),
        (",a,b\na,0,1.5\nb,1.5,0\nc,0,2\n", "3 rows and 2 columns"),
        (",x,y,z\na,0,1,0\nb,1,0,1\n", "2 rows and 3 columns"),
        ("0 1 1 0\n1 0 0 1\n1 1 0 0\n0 1 0 1\n1 0 1 1\n", "5 rows and 4 columns.* square"),
        (",a,b,c\na,0,1,0\nb,1,0,1\nd,0,1,0\n", 'line 4: row "d" has no column'),
        (",a,b,c\na,0,1,0\nb,1,0,?\nc,0,1,0\n", r'line 3: weight "\?" is not a number'),
    ],
)
def test_a_broken_matrix_is_named_with_its_cause(load, text, message):
    with pytest.raises(InputError, match=message):
        load(text)


@pytest.mark.slow
def test_a_stray_row_far_down_a_matrix_is_named(load):
    matrix = nx.to_pandas_adjacency(nx.path_graph(1100)).rename(index={1099: "stray"})
    with pytest.raises(InputError, match='line 1101: row "stray" has no column'):
        load(matrix.to_csv())
