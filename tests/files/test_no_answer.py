import pandas as pd
import pytest

import abm
from abm.files.no_answer import refuse_missing_answers

EDGES = pd.DataFrame({"source": [1, 2, 3, 4], "target": [2, 3, 4, 5]})
NODES = pd.DataFrame({"id": [1, 2, 3, 4, 5], "attitude": [2, None, 99, 7, 4]})


def test_it_names_the_people_and_its_keywords_leave_them_out():
    message = (
        r'blank for node "2".* 1 to 7 for node "3".*drop_blank="attitude" and node_missing=\[99\]'
    )
    with pytest.raises(abm.InputError, match=message):
        abm.DeffuantModel(network=EDGES, nodes=NODES, opinion="attitude", scale=(1, 7))

    network = abm.load_network(EDGES, nodes=NODES, drop_blank="attitude", node_missing=[99])
    model = abm.DeffuantModel(network=network, opinion="attitude", scale=(1, 7))
    assert model.agent_frame()["opinion"].to_dict() == pytest.approx({1: 1 / 6, 4: 1, 5: 0.5})


def test_many_people_are_counted():
    with pytest.raises(abm.InputError, match='nodes "0", "1", "2", "3", "4" and 95 more'):
        refuse_missing_answers(pd.Series([None] * 100, name="party"))


def test_a_blank_is_named_whatever_parameter_it_is_for():
    with pytest.raises(abm.InputError, match=r'blank for node "2".*drop_blank="attitude"'):
        abm.DeffuantModel(network=EDGES, nodes=NODES, epsilon="attitude")
