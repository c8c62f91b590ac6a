import pytest

from abm import InputError

ROWS = "0 1 0 10\n1 0 9 10\n0 1 0 10\n10 10 10 0\n"
ARCS = {"1>2": 1, "2>1": 1, "3>2": 1}
BY_COLUMN = "\n".join(
    cell for column in zip(*map(str.split, ROWS.splitlines()), strict=True) for cell in column
)
FORMATS = {
    "plain": ROWS,
    "decimal": ROWS.replace(" ", ".0,").replace("\n", ".0\n"),
    "labelled": ",1,2,3,4\n"
    + "".join(f"{k},{row.replace(' ', ',')}\n" for k, row in enumerate(ROWS.splitlines(), 1)),
    "UCINET": "dl n=4\ndata:\n" + ROWS,
    "Pajek": "*Vertices 4\n*Matrix\n" + ROWS,
    "Matrix Market": "%%MatrixMarket matrix array real general\n4 4\n" + BY_COLUMN,
}


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize("options", [{}, {"weight": "none"}])
def test_codes_in_any_matrix_ask_and_are_then_no_ties(load, ties, form, options):
    with pytest.raises(InputError, match=r"(?s)missing=\[9, 10\].*missing=False"):
        load(FORMATS[form], **options)
    network = load(FORMATS[form], missing=[9, 10], **options)
    assert (ties(network), network.n) == (ARCS, 4)
    assert network.summary["missing"] == "7 cells left out"


def test_they_may_be_weights(load, ties):
    assert ties(load(ROWS, missing=False))["2>3"] == 9


def test_a_certain_tie_weighs_as_much_as_any_other(load, ties):
    text = "0 11 0 0\n1 0 0 0\n0 1 0 0\n0 0 0 0\n"
    with pytest.raises(InputError, match="11 a certain tie") as raised:
        load(text)
    assert ties(load(text, **next(iter(raised.value.choices.values())))) == ARCS


@pytest.mark.parametrize(("code", "missing"), [("99", 99), ("-1", -1), (".", "."), ("?", "?,9")])
def test_any_mark_can_be_named(load, ties, code, missing):
    text = ROWS.replace("10", "0").replace("9", code)
    with pytest.raises(InputError):
        load(text)
    assert ties(load(text, missing=missing)) == ARCS


@pytest.mark.parametrize(
    "text",
    [",a,b,c\na,0,8,9\nb,10,0,1\nc,0,0,0\n", ",a,b,c\na,9,1,0\nb,0,9,1\nc,0,0,9\n"],
    ids=["a scale up to 10", "only on the diagonal"],
)
def test_high_weights_that_are_no_codes_load_unasked(load, text):
    assert load(text).n == 3


@pytest.mark.parametrize("first", ["0 1 0 10", "1 1 0 10"])
def test_codes_on_the_diagonal_do_not_hide_a_matrix(load, ties, first):
    text = f"{first}\n1 9 9 10\n0 1 0 10\n10 10 10 10\n"
    with pytest.raises(InputError, match="may be codes"):
        load(text)
    assert ties(load(text, missing=[9, 10])) == ARCS
