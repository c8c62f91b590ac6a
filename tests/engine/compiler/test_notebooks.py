"""Agents compile however IPython has run their code."""

import os
import subprocess
import sys

import pytest

AGENT = """
import math
import abm

class Level(abm.DeffuantAgent):
    def interact(self, other):
        super().interact(other)
        self.opinion = math.sqrt(
            {square}
        )
"""
SESSION = """
import os, pathlib, sys, time
from IPython.core.interactiveshell import InteractiveShell

shell = InteractiveShell.instance()
def run(cell):
    shell.run_cell(cell, store_history=True).raise_error()
def report(name):
    run(f"m = abm.DeffuantModel(n=5, agent_class={name}, compiled=True, rng=1); m.advance(50)")
    run("print('opinions', *set(m.state['opinion'].tolist()))")

first, second, timed = sys.argv[1:]
file = pathlib.Path("mine.py")
file.write_text(first)
run("%load_ext autoreload\\n%autoreload 2\\nimport abm, mine")
report("mine.Level")
file.write_text("# an edit that also moves the lines\\n" + second)
os.utime(file, (time.time() + 9, time.time() + 9))
report("mine.Level")
run("%%time\\n" + timed)
report("Level")
"""


@pytest.mark.slow
def test_after_autoreload_and_in_a_timed_cell(tmp_path):
    sources = [AGENT.format(square=square) for square in (0.25, 0.0625, 4.0)]
    environment = os.environ | {"IPYTHONDIR": str(tmp_path)}
    command = [sys.executable, "-c", SESSION, *sources]
    output = subprocess.check_output(command, cwd=tmp_path, env=environment, text=True)
    found = [line for line in output.splitlines() if line.startswith("opinions")]
    assert found == ["opinions 0.5", "opinions 0.25", "opinions 2.0"]
