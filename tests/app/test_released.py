"""Links and scripts that the page of release 0.1.0 made still give the run that it showed.

released.json holds each link, its script and the history's last row, as that release wrote them.
"""

import json
from pathlib import Path

import pytest

CASES = json.loads(Path(__file__).with_name("released.json").read_text("utf-8"))
every_case = pytest.mark.parametrize("case", CASES, ids=lambda case: case["link"][:40])


def assert_same_measures(model, row):
    expected = {name: v for name, v in row.items() if not name.startswith("scheduled_")}
    found = {"round": model.round, **model.measures()}
    # The release counted noise as clusters. The other measures show that the run is the same.
    expected = {
        n: value for n, value in expected.items() if n not in ("clusters", "largest_cluster")
    }
    assert {name: found[name] for name in expected} == pytest.approx(expected, abs=1e-12)


@every_case
def test_a_link(connect, case):
    client = connect(case["link"])
    assert not client.opened.keys() & {"error", "notice"}
    client.play(case["last_row"]["round"])
    assert_same_measures(client.model, case["last_row"])


@every_case
def test_a_script(case):
    exec("\n".join(case["script"]), namespace := {})
    assert_same_measures(namespace["model"], case["last_row"])


@pytest.mark.parametrize(
    "link",
    [
        "model=silence&committed_by=degree&committed_group=2",
        "model=mistrust&n=50&extremist_uncertainty=0.05",
        "model=silence&cost=0.3&cost1=0.2&cost2=0.4",
    ],
)
def test_a_link_may_hold_a_value_that_has_no_effect(connect, link):
    assert not connect(link).opened.keys() & {"error", "notice"}
