"""The code in the README, the manual and batch_runs/ runs, and the manual matches the code."""

import doctest
import importlib
import inspect
import linecache
import re
import runpy
import shlex
import sys
import types
from pathlib import Path

import matplotlib
import numpy as np
import pandas as pd
import pytest

import abm
from abm.cli import main

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    matplotlib.use("Agg")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def commands(page):
    """The lines of a page's shell blocks, and the commands in the README's table."""
    in_table = re.findall(r"\| `(abm [^`]+)`", page.read_text("utf-8"))
    return "".join(blocks(page, "sh")).splitlines() + in_table * (page.name == "README.md")


def anchors(page):
    """The names by which GitHub and MyST link to a page's headings."""
    text = re.sub(r"^```.*?^```", "", page.read_text("utf-8"), flags=re.M | re.S)
    headings = re.findall(r"^#+ (.*)", text, re.M)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def run_as_cell(source, namespace):
    """Keep the source as a notebook does, so that agents compile."""
    name = f"<cell {hash(source)}>"
    linecache.cache[name] = (len(source), None, source.splitlines(keepends=True), name)
    exec(compile(source, name, "exec"), namespace)


@pytest.mark.filterwarnings("error::abm.NotCompiledWarning")
@every_page
@pytest.mark.slow
def test_python_blocks_run(page, monkeypatch):
    script = types.ModuleType("__main__")  # as when a reader pastes them into a script
    monkeypatch.setitem(sys.modules, "__main__", script)
    for block in blocks(page, "python"):
        run_as_cell(block, vars(script))
    assert len(vars(script)) > len(vars(types.ModuleType("empty"))) or not blocks(page, "python")


@every_page
@pytest.mark.slow
def test_commands_that_need_no_file_of_the_readers_run(page):
    for line in commands(page):
        if re.match(r"abm (run|analyze) ", line) and not re.search(r"network=\S+\.|--plugin", line):
            assert main([*shlex.split(line, comments=True)[1:], "--force"]) == 0, line


@every_page
def test_commands_mean_the_same_in_cmd_exe(page):
    """cmd.exe has no comments and no single quotes, and does not join lines at a backslash."""
    ours = [line for line in commands(page) if line.startswith("abm ")]
    assert [line for line in ours if re.search(r"[#'$]|\\$", line)] == []


@every_page
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / name if name else page
        assert target.exists(), name
        assert not anchor or anchor in anchors(target), f"{name}#{anchor}"


@every_page
def test_parameter_tables_are_current(page):
    updated = runpy.run_path(ROOT / "docs" / "tables.py")["updated"]
    text = page.read_text("utf-8")
    assert updated(text) == text, "run python docs/tables.py"


def test_the_worked_example_is_the_deffuant_model():
    namespace = {"abm": abm, "__name__": __name__}
    run_as_cell(blocks(ROOT / "docs" / "extending.md", "python")[1], namespace)
    settings = {"n": 100, "epsilon": 0.3, "rng": 1}
    assert (
        namespace["BoundedModel"](**settings).run(20).equals(abm.DeffuantModel(**settings).run(20))
    )


MODULES_WITH_EXAMPLES = [
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
    for path in sorted((ROOT / "abm").rglob("*.py"))
    if ">>> " in path.read_text("utf-8")
]


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::abm.NotCompiledWarning")  # as at a prompt, with no source
@pytest.mark.parametrize("name", MODULES_WITH_EXAMPLES)
def test_docstring_examples_hold(name):
    usual = {"abm": abm, "np": np, "pd": pd, "Path": Path}  # examples need not import these
    assert doctest.testmod(importlib.import_module(name), extraglobs=usual).failed == 0


@pytest.mark.parametrize("package", ["abm", "abm.theory", "abm.plots", "abm.experiments"])
def test_every_public_function_has_its_parameters_and_an_example(package):
    module = importlib.import_module(package)
    public = [getattr(module, name) for name in module.__all__]
    for function in filter(inspect.isfunction, public):
        assert "Parameters\n" in function.__doc__, function
        assert ">>> " in function.__doc__, function


@pytest.mark.parametrize("package", ["abm", "abm.experiments", "abm.fitting", "abm.networks"])
def test_every_public_class_has_an_example(package):
    module = importlib.import_module(package)
    public = [getattr(module, name) for name in module.__all__]
    assert [kind for kind in filter(inspect.isclass, public) if ">>> " not in kind.__doc__] == []


@pytest.mark.parametrize(
    ("name", "by", "measure", "ends"),
    [("silence", "q11", "regime", ("se", "es")), ("mistrust", "uncertainty", "clusters", (6, 1))],
)
@pytest.mark.slow
def test_the_plain_batch_run_scripts(name, by, measure, ends):
    runpy.run_path(ROOT / "batch_runs" / f"{name}_batch_run.py", run_name="__main__")
    by_value = pd.read_csv(f"{name}_runs.csv").groupby(by)[measure].agg(list)
    assert ends[0] in by_value.iloc[0]
    assert set(by_value.iloc[-1]) == {ends[1]}
    assert Path(f"{name}_runs.png").exists()
