"""Surveys as people export them: the right reading comes first, and mistakes are named."""

import io

import pandas as pd
import pytest

from abm import InputError, SilenceModel, load_network
from abm.errors import AmbiguousFileError

BEST_FRIENDS = "Name,Stance,Best friend\nAnna,Pro,Ben\nBen,Pro,Anna\nCy,Contra,Ben\nDee,Contra,Cy\n"
ROWS = "Anna,Pro,7,Ben,Cy\nBen,Pro,2,Anna,\nCy,Contra,3,Ben,Dee\nDee,Contra,2,Cy,Anna\n"
SURVEY = "Name,Stance,Attitude,Friend 1,Friend 2\n" + ROWS
ARCS = {"Anna>Ben", "Anna>Cy", "Ben>Anna", "Cy>Ben", "Cy>Dee", "Dee>Cy", "Dee>Anna"}
ENDS = {"source": "Name", "target": ["Friend 1", "Friend 2"], "directed": True}


def choices(load, text, **keywords):
    with pytest.raises(AmbiguousFileError) as raised:
        load(text, **keywords)
    return list(raised.value.choices.values())


@pytest.mark.parametrize(
    "header",
    [
        "Name,Stance,Attitude,Friend 1,Friend 2\n",
        "Name,Stance,Attitude,Best friend,Other friend\n",
        "Q1,Q2,Q3,Q4,Q5\n",
        "Name,Wave 1,Wave 2,Best friend,Friend 2\n",
        "",
    ],
)
def test_the_first_reading_of_a_survey_is_the_right_one(load, ties, header):
    assert set(ties(load(header + ROWS, **choices(load, header + ROWS)[0]))) == ARCS


def test_a_rarely_used_column_of_nominations_is_offered_with_the_others(load):
    text = "Name,Friend 1,Friend 2,Friend 3\nAnna,Ben,Cy,Oskar\nBen,Anna,,\nCy,Ben,Anna,\n"
    assert choices(load, text)[0]["target"] == ["Friend 1", "Friend 2", "Friend 3"]


def test_one_nomination_is_offered_first_and_never_together_with_an_attribute(load, ties):
    first, *others = choices(load, BEST_FRIENDS)
    assert not any(isinstance(reading["target"], list) for reading in others)
    header = choices(load, BEST_FRIENDS, **first)[0]
    network = load(BEST_FRIENDS, **first, **header, directed=True)
    assert set(ties(network)) == {"Anna>Ben", "Ben>Anna", "Cy>Ben", "Dee>Cy"}


def test_an_unknown_header_above_several_targets_is_asked_about(load):
    asked = choices(load, "Who,Likes,Trusts\nAnna,Ben,Cy\nBen,Cy,\n", source=1, target=[2, 3])
    assert asked == [{"header": True}, {"header": False}]


def test_a_second_header_is_not_a_respondent(load):
    text = SURVEY.replace("\n", "\nYour name,Your side,How sure?,A friend,Another\n", 1)
    with pytest.raises(InputError, match=r"line 2: .* second header"):
        load(text, **ENDS)
    assert load(text, **ENDS, **choices(load, text, **ENDS)[0]).n == 7


@pytest.mark.parametrize(
    "rows",
    [
        'Anna,"Ben, Cy"\nBen,Anna\nCy,"Anna, Ben"\n',
        'Anna,"Ben;Oskar"\nBen,Anna\n',
        'Anna,"Ben\nCy"\nBen,Anna\nCy,Anna\n',
        '1,"2,3"\n2,1\n3,1\n',
        '"Lee, Ann","Ray, Bob; Orr, Cy"\n"Ray, Bob","Lee, Ann"\n',
    ],
)
def test_several_names_in_a_cell_are_not_one_node(load, rows):
    with pytest.raises(InputError, match=r"several names in one cell.* its own column"):
        load("Name,Friends\n" + rows, source="Name", target="Friends")


@pytest.mark.parametrize(
    ("rows", "keywords", "nodes"),
    [
        ('"Smith, Ann","Lee, Bob"\n"Lee, Bob","Orr, Cy"\n', {}, 3),
        ('Ann,"Smith, Ann"\n"Smith, Ann",Ann\n', {}, 2),
        ('Ann,"Chess, juniors"\nBob,Chess\n', {}, 4),
        ('Paris,"Paris, Texas"\nRome,Paris\n', {"two_mode": False}, 3),
    ],
)
def test_a_name_may_have_a_comma(load, rows, keywords, nodes):
    assert load("from,to\n" + rows, **keywords).n == nodes


@pytest.mark.parametrize("group", ["Stance", "attitude"])
def test_a_group_in_the_survey_itself_says_to_give_it_as_the_node_table(load, group):
    with pytest.raises(InputError, match="give it as nodes= too"):
        load(SURVEY, **ENDS, group=group)
    with pytest.raises(InputError, match="give it as nodes= too"):
        SilenceModel(network=load(SURVEY, **ENDS), group=group)


def test_columns_are_ignored_only_if_the_survey_is_not_the_node_table(load):
    assert load(SURVEY, **ENDS).summary["ignored"] == "Stance, Attitude"
    other = "id,age\nAnna,1\nBen,2\nCy,3\nDee,4\n"
    assert load(SURVEY, **ENDS, nodes=other).summary["ignored"] == "Stance, Attitude"
    assert "ignored" not in load(SURVEY, **ENDS, nodes=SURVEY, group="Stance").summary
    table = pd.read_csv(io.StringIO(SURVEY))
    assert "ignored" not in load_network(table, **ENDS, nodes=table).summary


def test_a_survey_as_its_own_node_table_describes_the_respondents(load):
    text = "Pupil,Stance,Friend ID\nAnna,Pro,Ben\nBen,Contra,Cy\nCy,Contra,Anna\n"
    network = load(text, source="Pupil", target="Friend ID", nodes=text)
    assert network.attributes["Stance"].to_dict() == {
        "Anna": "Pro",
        "Ben": "Contra",
        "Cy": "Contra",
    }


def test_people_without_a_row_are_named_with_their_near_matches(load):
    text = SURVEY.replace("2,Anna,", "2,anna,Oskar").replace("Ben,Dee", "Benn,Dee")
    with pytest.raises(InputError) as raised:
        load(text, **ENDS, nodes=text)
    named = '"Benn" (did you mean "Ben"?), "Oskar", "anna" (did you mean "Anna"?).'
    assert named in str(raised.value)
    assert "named but did not answer" in str(raised.value)
