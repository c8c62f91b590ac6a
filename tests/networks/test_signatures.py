"""What `help` and `inspect.signature` show of functions with declared parameters."""

import inspect
from typing import Annotated

import pytest

import abm
from abm.networks import NETWORKS
from abm.parameters import declared

FUNCTIONS = [abm.load_network, *(source.function for source in NETWORKS.values())]


@pytest.mark.parametrize("function", FUNCTIONS, ids=lambda function: function.__name__)
def test_each_keyword_is_described_in_the_docstring_and_not_in_the_signature(function):
    assert "Param" not in str(inspect.signature(function))
    assert ">>> " in function.__doc__
    for name, parameter in declared(function).items():
        assert f"\n{name}\n    {parameter.help}" in function.__doc__.partition("Examples\n")[0]


def test_a_users_own_declaration_shows_only_what_she_wrote():
    def ring(n: Annotated[int, abm.Param("Agents.", 3, live=True)] = 10): ...

    assert "Param(help='Agents.', low=3, live=True)" in str(inspect.signature(ring))
