from abm.reproduce.catalogue import FIGURES
from abm.reproduce.claims import judge
from abm.reproduce.page import Section, render


def page(folder, quick=False, passes=True):
    (folder / "expression-01.png").write_bytes(b"image")
    claim = judge("Holds for a <b and b> c.", "", "", "exactly", passes)
    return render([Section(FIGURES[0], "", [claim], [])], folder, quick, seed=7)


def test_text_stays_text(tmp_path):
    assert "a &lt;b and b&gt; c" in page(tmp_path)


def test_only_the_quick_version_says_that_it_is_reduced(tmp_path):
    assert "reduced" in page(tmp_path, quick=True)
    assert "reduced" not in page(tmp_path)


def test_failures_are_also_listed_first(tmp_path):
    assert [page(tmp_path, passes=passes).count("Holds for") for passes in (True, False)] == [1, 2]
