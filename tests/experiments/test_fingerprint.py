import os
import subprocess
import sys
import types

import pytest

from abm.experiments.fingerprint import fingerprint

IMPORTS = "import abm, dataclasses, enum, functools, random, threading, types\n"
IMPORTS += "import networkx as nx, numba, numpy as np\n"
USE = "\nvalue = lambda model: C"
EDITS = [
    ("class value(abm.QLearner):\n def @(self, *_): return 1.0", "rewrad", "reward"),
    ("class value(abm.SilenceModel):\n @ = 0.5", "alpha", "beta"),
    ("def f(k): return k + @\nvalue = {'x': [f, [1]]}", "0", "1"),
    ("def f(m, k): return k\nvalue = {'x': functools.partial(f, k=@)}", "0", "1"),
    ("class F:\n def __call__(self, m): return @\nvalue = {'x': F()}", "0", "1"),
    ("@dataclasses.dataclass(slots=True)\nclass K:\n h: set\nC = K({'a', @})" + USE, "'b'", "'c'"),
    ("class K(enum.Enum):\n A = 1\n B = 2\nC = K.@" + USE, "A", "B"),
    ("C = types.SimpleNamespace(h=@)" + USE, "0", "1"),
    ("C = range(@)" + USE, "0", "1"),
    ("C = functools.partial(max, @)" + USE, "0", "1"),
    ("C = numba.njit(lambda: @)" + USE, "0", "1"),
    ("C = random.random, np.random.rand, nx.path_graph, np.@" + USE, "sin", "cos"),
    ("C = abm.networks.SparseNetwork.from_graph(nx.path_graph(@))" + USE, "4", "5"),
]


def of(text, word=""):
    module = types.ModuleType("notebook")
    head, _, tail = text.rpartition("@")
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(sys.modules, "notebook", module)
        exec(IMPORTS + head + word + tail, vars(module))
    return fingerprint(module.value)


@pytest.mark.parametrize(("text", "before", "after"), EDITS)
def test_an_edit_changes_it_and_nothing_else_does(text, before, after):
    assert of(text, before) == of(text, before) != of(text, after)


def test_a_global_with_an_attributes_name_does_not_count():
    text = "cost = @\nvalue = lambda model: model.cost"
    assert of(text, "0") == of(text, "1")


def test_what_cannot_be_hashed_never_matches():
    text = "C = threading.Lock()" + USE
    assert of(text) != of(text)


@pytest.mark.slow
def test_it_is_the_same_in_another_process():
    script = f"exec(open({__file__!r}).read()); print([of(*edit[:2]) for edit in EDITS])"
    env = os.environ | {"PYTHONHASHSEED": "123"}
    printed = subprocess.check_output([sys.executable, "-c", script], env=env, text=True)
    assert printed.strip() == str([of(*edit[:2]) for edit in EDITS])
