import numpy as np
import pandas as pd
import pytest

import abm
from abm.networks.contact_order import ContactOrder


def test_each_order_of_a_moment_is_as_likely_and_moments_keep_theirs():
    order, rows = (
        ContactOrder(np.array([1.0, 2, 2, 2, 3]), np.uint64(1)),
        np.empty(30_000, np.int32),
    )
    order.fill(0, rows)
    passes, counts = np.unique(rows.reshape(-1, 5), axis=0, return_counts=True)
    assert (np.sort(passes) == range(5)).all()
    assert (passes[:, [0, 4]] == [0, 4]).all()
    assert counts == pytest.approx([1000] * 6, abs=100)

    order.fill(1234, stretch := np.empty(100, np.int32))
    assert (stretch == rows[1234:1334]).all()


@pytest.mark.parametrize("rows", [[0, 1, 2, 3, 4], [3, 2, 1, 0, 4]])
def test_the_order_of_rows_does_not_decide_how_far_a_vote_travels(rows):
    contacts = pd.DataFrame({"source": [*"bcdeb"], "target": [*"abcda"], "time": [1, 1, 1, 1, 9]})
    network = abm.load_network(contacts.iloc[rows], time="time", directed=True)
    vote = {node: float(node == "a") for node in "abcde"}
    reached = []
    for seed in range(300):
        model = abm.VoterModel(network=network, vote=vote, rng=seed)
        model.advance(1)
        reached.append(model.state["vote"].sum() - 1)
    # It passes k links if those come in order, which has the chance 1 / k!.
    assert np.mean(reached) == pytest.approx(1 + 1 / 2 + 1 / 6 + 1 / 24, abs=0.15)
