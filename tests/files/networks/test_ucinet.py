import pytest

from abm import InputError

ARCS = {"Ann>Bob": 2, "Bob>Cy Lo": 1}
EDGES = {"Ann-Bob": 2, "Bob-Cy Lo": 1}
LABELS = 'labels:\nAnn,Bob,"Cy Lo"\n'


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("dl n=3\ndata:\n0 2 0\n0 0 1\n0 0 0\n", {"1>2": 2, "2>3": 1}),
        (f"DL N = 3\n{LABELS}DATA:\n0 2 0 2 0\n1 0 1 0\n", EDGES),
        (f"dl n=3 format=fullmatrix diagonal=absent\n{LABELS}data:\n2 0\n0 1\n0 0\n", ARCS),
        (f"dl n 3 format=lowerhalf\n{LABELS}data:\n0\n2 0\n0 1 0\n", EDGES),
        (f"dl n=3, format=upperhalf, diagonal absent\n{LABELS}data:\n2 0\n1\n", EDGES),
        (f"dl nr=3 nc=3\nrow {LABELS}column {LABELS}data:\n0 2 0\n0 0 1\n0 0 0\n", ARCS),
        (
            'dl n=3 labels embedded\ndata:\nAnn Bob "Cy Lo"\nbob 0 0 1\nAnn 0 2 0\n"Cy Lo" 0 0 0',
            ARCS,
        ),
        (f"dl\nn=3\nformat=edgelist1\n{LABELS}data:\n1 2 2\n2 3\n", ARCS),
        ('dl n=3 format=edgelist1\nlabels embedded:\ndata:\nAnn Bob 2\nbob "Cy Lo"\n', ARCS),
        (
            f'dl n=3 format=edgelist1\n{LABELS}labels embedded\ndata:\nbob "Cy Lo"\nAnn Bob 2\n',
            ARCS,
        ),
        ("dl n=3 format=nodelist1\ndata:\n1 2 3\n2\n", {"1>2": 1, "1>3": 1}),
        ("dl n=3 format=nl1\ndata:\n1 2 3\n2\n", {"1>2": 1, "1>3": 1}),
        ("dl n=3 format=nodelist1b\ndata:\n2 2 3\n0\n1 2\n", {"1>2": 1, "1>3": 1, "3>2": 1}),
        (f"dl n=3 format=NL1B embedded\n{LABELS}data:\n0\n1 ann\n0\n", {"Bob>Ann": 1}),
        (f"dl n=3 format=el1\n{LABELS}data:\n1 2 2\n2 3\n", ARCS),
        (f"dl n=3 format edgelist\n{LABELS}data:\n1 2 2\n2 3\n", ARCS),
        (f"dl n=3 format=lh\n{LABELS}diagonal = absent\ndata:\n2\n0 1\n", EDGES),
        (f"dl n=3\ncolumn {LABELS}data:\n0 2 0\n0 0 1\n0 0 0\n", ARCS),
        (f'dl n=3\nrow {LABELS}col labels:\n"Cy Lo" ANN Bob\ndata:\n0 0 2\n1 0 0\n0 0 0\n', ARCS),
        (
            "dl n=3\ncol labels embedded\nrow "
            + LABELS
            + 'data:\nBob Ann "Cy Lo"\n2 0 0\n0 0 1\n0 0 0',
            ARCS,
        ),
        ('dl n=3 row labels embedded\ndata:\nAnn 0 2 0\nBob 0 0 1\n"Cy Lo" 0 0 0', ARCS),
    ],
)
def test_each_layout(load, ties, text, expected):
    network = load(text.replace("\n", "\r\n"))
    assert (ties(network), network.n) == (expected, 3)


@pytest.mark.parametrize(
    "data", ["data:\n0 1\n0 0\n0 3\n3 0\n", "format=edgelist1\ndata:\n1 2\n!\n1 2 3\n2 1 3\n"]
)
def test_each_relation_has_its_own_direction(load, ties, data):
    text = f"dl n=2 nm=2\nlevel labels:\nadvice,trade\n{data}"
    assert ties(load(text, relation="advice")) == {"1>2": 1}
    assert ties(load(text, relation="trade")) == {"1-2": 3}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("dl n=2\ndata:\n0 1\n1\n", "do not fill a matrix of 2 nodes"),
        ("dl n=2 format=edgelist1\ndata:\n1 2\n1 3\n", 'line 4: .* "3" is not among the nodes'),
        ("dl n=2 format=blockmatrix\ndata:\n", "a format among"),
        ("dl n=3\nlabels:\na,b\ndata:\n0 0 0 0 0 0 0 0 0", "2 different labels for 3 nodes"),
        ("dl nr=2 nc=3\ndata:\n0 1 1\n1 0 0\n", "two kinds of node"),
        ("dl n=2 format=el2\ndata:\n1 2\n", "two kinds of node"),
        ("dl n=2 format=nodelist1b\ndata:\n2 2\n0\n", 'line 3: starts with the count "2"'),
        ("dl n=3 format=nodelist1b\ndata:\n1 2\n0\n", "one for each of its 3 nodes"),
        ("dl n=4000000000\ndata:\n1\n", "promises 4,000,000,000 nodes"),
    ],
)
def test_a_broken_file_is_named_with_its_cause(load, text, message):
    with pytest.raises(InputError, match=message):
        load(text)
