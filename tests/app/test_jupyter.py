"""The laboratory in a real JupyterLab."""

import nbformat
import pytest
from playwright.sync_api import expect

from .browser import Tab, jupyter_lab

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("browser")]

SHOW = """import networkx as nx
import abm

class CalmModel(abm.DeffuantModel):
    mu = 0.1

lab = abm.app.Laboratory(model=CalmModel, network=nx.path_graph(12), seed=3)
lab"""
COMPARE = """expected = CalmModel(network=nx.path_graph(12), rng=3).run(lab.model.round)
print("round", lab.model.round, "same", lab.history.equals(expected))"""


def test_a_class_and_a_graph_give_results_and_a_restart_is_noticed(browser, tmp_path):
    cells = [nbformat.v4.new_code_cell(code) for code in (SHOW, COMPARE)]
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=kernel), tmp_path / "a.ipynb")
    size = {"width": 1500, "height": 1300}
    with jupyter_lab(tmp_path) as server, browser.new_context(viewport=size) as context:
        tab = Tab(context, server.url)
        page = tab.page

        def run_cell(number):
            page.locator(".jp-Cell .cm-content").nth(number).click()
            page.keyboard.press("Control+Enter")

        page.goto(f"{server.url}/lab/tree/a.ipynb")
        page.get_by_text("| Idle").wait_for()  # until then, running a cell does nothing
        run_cell(0)
        tab.wait_for_round(0)
        tab.play_to(3)
        run_cell(1)
        page.get_by_text(f"round {tab.round} same True").wait_for()

        tab.click("Play")
        page.get_by_title("Restart the kernel", exact=True).first.click()
        page.locator(".jp-Dialog .jp-mod-accept").click()
        expect(page.locator(".abm-message")).to_contain_text("Run its cell again")
        assert page.locator(".abm-busy:visible").count() == 0
