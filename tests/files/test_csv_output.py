import csv
import io

import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

from abm.files.csv_output import as_text, from_text, write_csv


def test_formulas_stay_text_and_numbers_stay_numbers():
    labels = ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =A1", "-1.5e3", "+7", "007", "a=b"]
    frame = pd.DataFrame({"=x": labels, "q": -0.5}, index=pd.Index(labels, name="node"))
    buffer = io.StringIO()
    assert write_csv(frame, buffer, index=True) == 11
    header, *rows = csv.reader(io.StringIO(buffer.getvalue()))
    assert header == ["node", "'=x", "q"]
    expected = ["'" + label for label in labels[:5]] + labels[5:]
    assert rows == [[label, label, "-0.5"] for label in expected]
    assert frame["=x"].tolist() == labels


@settings(max_examples=200, deadline=None, derandomize=True)
@given(st.text("'=+-@ \t1a", max_size=5))
def test_the_guard_can_always_be_undone(cell):
    assert from_text(as_text(cell)) == cell


def test_an_option_of_pandas_takes_effect_and_columns_may_share_a_name():
    buffer = io.StringIO()
    frame = pd.DataFrame([[1, "=a", 2]], columns=["x", "x", "x"])
    assert write_csv(frame, buffer, lineterminator="\r\n") == 1
    assert buffer.getvalue() == "x,x,x\r\n1,'=a,2\r\n"
