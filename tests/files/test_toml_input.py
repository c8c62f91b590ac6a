import pytest

from abm import InputError
from abm.files.reading import InputFile
from abm.files.toml_input import read_toml


def error_for(tmp_path, line):
    (path := tmp_path / "sweep.toml").write_text(f"seed = 1\n{line}\n")
    with pytest.raises(InputError, match="is not TOML") as raised:
        read_toml(InputFile(path))
    return str(raised.value)


@pytest.mark.parametrize(
    "line", ["cost=[.1, .2]", "cost = [1., 2.]", "cost = 0,1", "paired = True", "network = karate"]
)
def test_a_misspelt_value_is_shown_with_how_to_write_it(tmp_path, line):
    message = error_for(tmp_path, line)
    assert f"\n    {line}\n" in message
    assert "write 0.1 and not .1, true and not True, and text in quotes" in message


def test_another_mistake_shows_its_line_without_that_hint(tmp_path):
    assert error_for(tmp_path, "seed = 2").endswith("\n    seed = 2")


def test_the_line_cannot_send_commands_to_the_terminal(tmp_path):
    assert "cost = \\x1b[2J" in error_for(tmp_path, "cost = \x1b[2J")
