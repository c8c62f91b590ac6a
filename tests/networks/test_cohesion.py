import pytest

from abm import InputError
from abm.networks.cohesion import two_block_weights


@pytest.mark.parametrize("bad", [{"gamma": -1}, {"n1": 0}, {"delta": "high"}, {"q12": 2}])
def test_weights_are_refused_for_impossible_blocks(bad):
    with pytest.raises(InputError, match=f"{next(iter(bad))} must be"):
        two_block_weights(**{"n1": 10, "n2": 10, "gamma": 0, "delta": 0} | bad)
