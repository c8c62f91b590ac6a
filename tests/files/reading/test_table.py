import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from abm import InputError
from abm.files.reading import read_table, table, to_numbers

CLEAN = "name,cost\nAnn Lee,0.5\n007,12\nNA,1.25\n"


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "t.csv").write_bytes(text.encode())
        return read_table(tmp_path / "t.csv", **options)

    return read


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.rstrip(),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t").replace(".", ","),
        CLEAN.replace(",", "|"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", ",,\n") + ",,,\n",
        CLEAN.replace("\n", "\n\n  \n"),
        CLEAN.replace("Ann Lee", "Ann\u00a0Lee"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        "Our survey, wave 2\n\n" + CLEAN.replace(",", ";"),
        "Our survey,\n,\n" + CLEAN,
        "# exported today\n" + CLEAN.replace("007", "# a remark\n007"),
        'name cost\n"Ann Lee"   0.5\n 007\t12\nNA 1.25 \n',
        '"name", "cost"\n"Ann Lee" ,"0,5"\n"007",12\nNA,"1,25"\n',
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(read, text):
    frame = read(text)
    assert list(frame) == ["name", "cost"]
    assert frame["name"].tolist() == ["Ann Lee", "007", "NA"]
    assert to_numbers(frame["cost"]).tolist() == [0.5, 12, 1.25]


def test_expected_names_find_the_header(read):
    assert list(read("by,me\non,Monday\n" + CLEAN, expect=["name", "cost"])) == ["name", "cost"]
    assert to_numbers(read("cost\n0,1\n0,2\n", expect=["cost"])["cost"]).tolist() == [0.1, 0.2]


def test_rows_keep_their_line_numbers(read):
    assert read('Title\n\na,b\n1,"x\n# y"\n\n2,z\n')["b"].to_dict() == {4: "x\n# y", 7: "z"}


def test_a_cell_that_starts_with_a_hash_is_not_a_comment(read):
    assert read("a,b\n1,2\n#DIV/0!,3\n#metoo,4\n")["a"].tolist() == ["1", "#DIV/0!", "#metoo"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "t.csv: is empty"),
        ("a,b\n", "no rows below"),
        ("a,A\n1,2\n", "line 1: two columns"),
        ("a,b\n1,2\n3,4\n5,6,7\n", "line 4: expected 2 cells"),
        ("a,b\n1,2,5\n2,4,5\n", "line 1: the header has one name too few"),
        ('a,b\n1,2\n3,"4\n5,6\n', "line 3: a quote is never closed"),
        ("a,b\n1,\0\n", "line 2: holds a NUL"),
        pytest.param("a" * 1_000_001, "line 1: has a line of more than", id="long line"),
    ],
)
def test_a_broken_table_is_named_with_its_cause(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


cells = st.text('ab1 ,;"\né', max_size=6).map(lambda text: f"x{text}x")


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.lists(st.tuples(cells, cells), min_size=1, max_size=12), st.sampled_from(",;\t"))
def test_blocks_give_back_what_the_csv_module_wrote(tmp_path_factory, rows, separator):
    text = io.StringIO()
    rows = [("1", "2")] * 1100 + rows  # so that a block ends among the awkward rows
    csv.writer(text, delimiter=separator, lineterminator="\n", quoting=csv.QUOTE_ALL).writerows(
        [("p", "q"), *rows]
    )
    path = tmp_path_factory.mktemp("blocks") / "t.csv"
    path.write_bytes(text.getvalue().encode())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(table, "_BLOCK", 8805)
        read = read_table(path)
    squeezed = [[cell.replace(" ", "") for cell in row] for row in rows]
    assert [[cell.replace(" ", "") for cell in row] for row in read.to_numpy()] == squeezed
