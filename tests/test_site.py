"""The site builds and works offline, and its reference, tutorials and gallery match the code."""

import importlib
import inspect
import pkgutil
import re
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest

import abm
from abm.cli import COMMANDS, main
from abm.models import MODELS

from .app.browser import CHROMIUM, Tab, chromium
from .app.conftest import require

ROOT = Path(__file__).parent.parent
DOCS = ROOT / "docs"
GALLERY = (DOCS / "gallery.md").read_text("utf-8")
IN_GALLERY = re.findall(r"<!-- result: (\w+) -->", GALLERY)
with_the_site = pytest.mark.xdist_group("site")  # so that only one process builds it


@pytest.fixture
def script(monkeypatch):
    """Import one of the scripts in docs/."""
    monkeypatch.syspath_prepend(DOCS)
    return importlib.import_module


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    command = [sys.executable, "-m", "sphinx", "--quiet", "--fail-on-warning", DOCS, folder]
    subprocess.run(command, check=True)
    return folder


def exported_names():
    packages = [abm, abm.experiments, abm.fitting, abm.models, abm.networks, abm.plots, abm.theory]
    packages += [abm.app, importlib.import_module("abm.reproduce")]
    return {f"{package.__name__}.{name}" for package in packages for name in package.__all__}


def names_in_the_manual():
    text = "".join(page.read_text("utf-8") for page in (ROOT / "README.md", *DOCS.glob("*.md")))
    names = set(re.findall(r"(?<![\w/-])abm(?:\.\w+)+", text))
    for module, imported in re.findall(r"^from (abm\S*) import (.+)", text, re.MULTILINE):
        names |= {f"{module}.{name}" for name in imported.split(", ")}
    return names


@pytest.mark.slow
@with_the_site
def test_the_reference_has_every_public_name(site):
    html = "".join(page.read_text("utf-8") for page in (site / "generated" / "names").iterdir())
    entries = set(re.findall(r'<dt class="sig sig-object py" id="([\w.]+)"', html))
    described = [pkgutil.resolve_name(entry) for entry in entries if not is_member(entry)]

    def is_covered(name):
        value = pkgutil.resolve_name(name)
        return name in entries or inspect.ismodule(value) or any(value is v for v in described)

    assert sorted(n for n in exported_names() | names_in_the_manual() if not is_covered(n)) == []
    assert {"abm.PairModel.run", "abm.QLearner.reward", "abm.PairAgent.neighbours"} <= entries


def is_member(name):
    return inspect.isclass(pkgutil.resolve_name(name.rpartition(".")[0]))


@pytest.mark.slow
@with_the_site
def test_the_reference_has_every_command(site):
    html = (site / "generated" / "topics" / "commands.html").read_text("utf-8")
    assert [name for name in COMMANDS if f"usage: abm {name} " not in html] == []


@pytest.mark.slow
@with_the_site
def test_no_page_loads_anything_from_elsewhere(site):
    loads = r"""(src=|<link [^>]*href=|url\(|@import )["']?(https?:)?//"""
    files = [*site.rglob("*.html"), *site.rglob("*.css")]
    assert len(files) > 100
    assert [path.name for path in files if re.search(loads, path.read_text("utf-8"))] == []


@pytest.mark.slow
@with_the_site
def test_the_search_works_without_a_server(site):
    require(CHROMIUM, "chromium")
    with chromium() as browser:
        tab = Tab(browser.new_context(), site.as_uri())
        tab.page.goto(f"{tab.url}/index.html")
        tab.page.get_by_placeholder("Search").fill("load_network")
        tab.page.keyboard.press("Enter")
        tab.page.locator("ul.search a", has_text="abm.load_network").first.click()
        tab.page.wait_for_url("**/abm.load_network.html*")
        assert [fault for fault in tab.faults if fault.startswith("outside")] == []


def test_the_gallery_has_every_model():
    built_in = [name for name, model in MODELS.items() if model.__module__.startswith("abm.")]
    examples = [p.stem for p in (ROOT / "examples").glob("*.py") if b"def build(" in p.read_bytes()]
    assert {*built_in, *examples} <= set(IN_GALLERY)


@pytest.mark.slow
@pytest.mark.parametrize("name", IN_GALLERY)
def test_the_gallery_shows_what_the_model_gives(name, script):
    gallery = script("gallery")
    result, _ = gallery.compute(name)
    assert gallery.with_result(GALLERY, name, result) == GALLERY, f"run docs/gallery.py {name}"


def check_tutorial(tutorials, name, claims, folder):
    """Run a notebook with a last cell that tests what its text says, and compare its page."""
    notebook = tutorials.read(name)
    notebook.cells.append(nbformat.v4.new_code_cell(claims))
    tutorials.run(notebook, folder).cells.pop()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert [output.text for output in outputs if "Warning" in output.get("text", "")] == []
    page, _ = tutorials.as_page(name, notebook)
    assert page == (DOCS / f"{name}.md").read_text("utf-8"), "run python docs/tutorials.py"


@pytest.mark.slow
def test_the_study_finds_what_its_text_says(script, tmp_path):
    claims = """
first = summary.query("regime_es > 0.5").groupby("agent_class")["cost2"].min()
assert abs(first["QLearner"] - threshold) < 0.03 < first["QLearner"] - first["ThinSkinned"]
assert threshold < fit.summary["low"]["cost2"] < 0.45 < fit.summary["high"]["cost2"]
assert forecast.query("round == 3000 and measure == 'expressing2'")["low"].item() > 0.5
"""
    check_tutorial(script("tutorials"), "tutorial", claims, tmp_path)
    assert main(["replay", str(tmp_path / "karate_study" / "costs"), "--jobs", "1"]) == 0


@pytest.mark.slow
def test_the_protest_model_does_what_its_text_says(script, tmp_path):
    claims = """
assert wide["protesting"].iloc[-1] == 1 and narrow["protesting"].iloc[-1] == 3 / 200
assert model.compiled and in_python.history.equals(history)
assert thaw.history["protesting"][30] < 0.05 and thaw.history["protesting"][100] == 1
reached, rounds = (runs.pivot_table(m, "rewiring", "threshold") for m in ("reached", "round"))
assert (reached[1] == 1).all() and rounds[1].is_monotonic_decreasing
assert all(rounds[t][0.02] < rounds[t][0] for t in (1, 2))
assert 0.5 < reached[2][0.8] < 1 and (reached[3][0.2:] < 0.1).all()
"""
    check_tutorial(script("tutorials"), "tutorial-own-model", claims, tmp_path)


@pytest.mark.slow
def test_the_protest_model_opens_on_the_page(script, tmp_path):
    require(CHROMIUM, "chromium")
    tutorials = script("tutorials")
    assert tutorials.picture_of_the_page(tutorials.save_plugin(tmp_path)).startswith(b"\x89PNG")
