import pkgutil
import re
from pathlib import Path

import pytest

from abm.errors import InputError
from abm.reproduce.catalogue import FIGURES, select


def test_every_figure_has_a_function():
    numbers = {paper: [e.number for e in select(paper)] for paper in ("expression", "mistrust")}
    assert numbers == {"expression": [*range(1, 11)], "mistrust": [*range(1, 7)]}
    names = [f"abm.reproduce.{entry.paper}.{entry.function}" for entry in FIGURES]
    assert len(set(map(pkgutil.resolve_name, names))) == 16


def test_a_number_alone_is_looked_up_in_both_papers():
    assert [entry.stem for entry in select(figure=4)] == ["expression-04", "mistrust-04"]
    assert [entry.stem for entry in select(figure=9)] == ["expression-09"]


@pytest.mark.parametrize(
    ("paper", "figure", "message"),
    [
        ("mistrust", 7, "no figure 7; the mistrust paper has 1 to 6$"),
        (None, 0, "expression paper has 1 to 10 and the mistrust"),
        ("mistrut", None, 'did you mean "mistrust"'),
    ],
)
def test_unknown_choices_are_named(paper, figure, message):
    with pytest.raises(InputError, match=message):
        select(paper, figure)


@pytest.mark.parametrize("page", ["silence", "mistrust"])
def test_the_functions_that_the_manual_names_exist(page):
    text = (Path(__file__).parents[2] / "docs" / f"{page}.md").read_text(encoding="utf-8")
    table = text.partition("## From equation to function")[2].partition("\n## ")[0]
    names = re.findall(r"`(abm\.[\w.]+)`", table)
    assert names
    assert all(callable(pkgutil.resolve_name(name)) for name in names)
