import importlib
import os
import runpy
import subprocess
import sys

import pytest

import abm
from abm.experiments.inputs import libraries
from abm.experiments.inputs.code import CodeHash
from abm.models import MODELS

IMPORTS = (
    "import abm, collections, dataclasses, enum, functools, networkx, numba, numpy, pandas\n"
    "import pathlib, re, threading\n"
)
USE = "\nvalue = lambda model: C"
EDITS = [
    ("class value(abm.QLearner):\n def @(self, *_): return 1.0", "rewrad", "reward"),
    ("class value(abm.SilenceModel):\n alpha = @", "0.5", "0.6"),
    ("class B(abm.QLearner):\n x = property(lambda _: @)\nclass value(B): pass", "0", "1"),
    ("def f(k): return k + @\nvalue = {'x': [f, [1]]}", "0", "1"),
    ("def f(k): return k + @\nvalue = functools.partial(f, 1)", "0", "1"),
    ("def f(k): return lambda: k\nvalue = f(@)", "0", "1"),
    ("class F:\n def __call__(self, m): return @\nvalue = {'x': F()}", "0", "1"),
    ("def f(me, other, p, noise): me.q = @\nvalue = abm.Rule(f)", "0", "1"),
    ("C = @" + USE, "0", "1"),
    ("C = [1, @]" + USE, "0", "1"),
    ("C = {}\nC['k'] = [@]" + USE, "0", "1"),
    ("C = numba.njit(lambda: @)" + USE, "0", "1"),
    ("C = [threading.Lock(), functools.cache(lambda: @)]" + USE, "0", "1"),
    ("class value(abm.QLearner):\n sizes = [1, (2, {3: @})]", "0", "1"),
    ("class value:\n class Inner:\n  _hidden = {'a', 'b', '@'}", "c", "d"),
    ("class value:\n x = property(None, lambda self, x: @)", "0", "1"),
    ("C = numpy.zeros(5000)\nC[2500] = @" + USE, "0", "1"),
    ("C = pandas.DataFrame({'a': ['x', '@'], 'b': 1.5})" + USE, "y", "z"),
    ("C = networkx.path_graph(3)\nC.edges[0, 1]['kind'] = @" + USE, "0", "1"),
    ("C = abm.VoterModel(network='watts_strogatz', n=@, rng=1).network" + USE, "20", "21"),
    ("C = collections.defaultdict(list, a=collections.deque([@]))" + USE, "0", "1"),
    ("C = collections.namedtuple('P', 'x')(@)" + USE, "0", "1"),
    ("class C(enum.Enum):\n A = @" + USE, "0", "1"),
    ("C = dataclasses.make_dataclass('D', ['x'], frozen=True)([@])" + USE, "0", "1"),
    ("C = re.compile('@'), pathlib.Path('a')" + USE, "0", "1"),
    ("C = numpy.random.default_rng(@)" + USE, "0", "1"),
    ("def f(n=@): pass\nabm.register_network(f)\nvalue = [{'at': 5, 'network': 'f'}]", "0", "1"),
    ("C = {'k': @}.get" + USE, "0", "1"),
    ("class value:\n __rate__ = @\n def f(self): return self.__rate__", "0", "1"),
    ("class C:\n __rates__ = [@]\nvalue = lambda: C.__rates__", "0", "1"),
    ("networkx.rate_of_test = @\nvalue = lambda: networkx.rate_of_test", "0", "1"),
    ("numpy.linalg.of_test = lambda: @\nvalue = lambda: numpy.linalg.of_test()", "0", "1"),
    ("re.of_test = [@]\ndef value():\n import re as other\n return other.of_test", "0", "1"),
]


def hash_of(folder, text, word=""):
    head, _, tail = text.rpartition("@")
    (script := folder / f"script{len(list(folder.iterdir()))}.py").write_text(
        f"{IMPORTS}{head}{word}{tail}\n"
        "from abm.experiments.inputs.code import CodeHash\nfound = CodeHash(value)"
    )
    found = runpy.run_path(str(script))["found"]
    assert not found.unchecked
    return found.digest


@pytest.mark.parametrize(("text", "before", "after"), EDITS)
def test_an_edit_changes_the_hash_and_comments_do_not(tmp_path, text, before, after):
    commented = "# A note.\n\n" + text.replace("\n", "  # more\n\n")
    assert hash_of(tmp_path, text, before) == hash_of(tmp_path, commented, before)
    assert hash_of(tmp_path, text, before) != hash_of(tmp_path, text, after)


def test_a_draw_from_a_library_does_not_count(tmp_path):
    text = "import random\nvalue = lambda: random.random() + numpy.random.rand()\nvalue()@"
    assert hash_of(tmp_path, text) == hash_of(tmp_path, text)


def test_the_rest_of_a_script_does_not_count(tmp_path):
    text = "cost = @\nvalue = lambda model: model.cost"
    assert hash_of(tmp_path, text, "0") == hash_of(tmp_path, text, "1")


@pytest.mark.parametrize("model", MODELS.values())
def test_our_models_can_be_checked_and_keep_their_hash_when_run(model):
    before = CodeHash(model)
    model(rng=1).run(2)
    assert (CodeHash(model).digest, before.unchecked) == (before.digest, [])


def test_a_change_to_one_of_our_classes_counts(monkeypatch):
    before = CodeHash(abm.SilenceModel).digest
    monkeypatch.setattr(abm.QLearner, "reward", lambda self, other, answered: 1.0)
    assert CodeHash(abm.SilenceModel).digest != before


@pytest.mark.slow
def test_the_hash_is_the_same_in_another_process(tmp_path):
    script = (
        f"import pathlib; exec(open({__file__!r}).read()); "
        f"print([hash_of(pathlib.Path({str(tmp_path)!r}), *edit[:2]) for edit in EDITS])"
    )
    env = os.environ | {"PYTHONHASHSEED": "123"}
    printed = subprocess.check_output([sys.executable, "-c", script], env=env, text=True)
    assert printed.strip() == str([hash_of(tmp_path, *edit[:2]) for edit in EDITS])


@pytest.mark.parametrize("installed", [False, True])
def test_an_imported_module_counts_unless_it_is_an_installed_library(
    tmp_path, monkeypatch, installed
):
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.syspath_prepend(folder := tmp_path / "modules")
    (folder / "some_shapes-1.0.dist-info" if installed else folder).mkdir(parents=True)
    if installed:
        (folder / "some_shapes-1.0.dist-info/METADATA").write_text("Name: some_shapes\nVersion: 1")
    hashes = set()
    for size in (5, 66):
        (folder / "some_shapes.py").write_text(f"SIZES = [{size}]")
        importlib.invalidate_caches()
        hashes.add(hash_of(tmp_path, "import some_shapes as C@" + USE))
        del sys.modules["some_shapes"]
    assert len(hashes) == (1 if installed else 2)


def test_a_new_version_of_a_library_or_of_one_that_it_needs_counts(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(folder := tmp_path / "site-packages")
    hashes = set()
    for outer, inner in ((1, 1), (2, 1), (2, 2)):
        for name, version, more in (
            ("outer", outer, "Requires-Dist: inner>=1"),
            ("inner", inner, ""),
        ):
            (info := folder / f"{name}-0.dist-info").mkdir(parents=True, exist_ok=True)
            (info / "METADATA").write_text(f"Name: {name}\nVersion: {version}\n{more}")
            (folder / f"{name}.py").touch()
        importlib.invalidate_caches()
        libraries._version_and_needs.cache_clear()  # as in a new process
        hashes.add(hash_of(tmp_path, "def value(): import outer@"))
    assert len(hashes) == 3


def test_running_a_model_does_not_change_the_hash_of_its_agents():
    class Fast(abm.QLearner):
        alpha = 0.9

    before = CodeHash(Fast).digest
    abm.SilenceModel(agent_class=Fast, rng=1)
    assert CodeHash(Fast).digest == before
