import pytest

import abm

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("browser")]

ROUND = "parseInt(document.querySelector('[data-round]')?.textContent.replaceAll(',', ''))"
SETTLED = "document.querySelector('.abm[aria-busy=false]') !== null"
PICTURES = "[...document.querySelectorAll('canvas')].map((canvas) => canvas.toDataURL())"
PLAY = ".abm-transport .abm-main"


def test_the_page_opens_and_plays_in_firefox(firefox_tab, server):
    tab = firefox_tab
    tab.open(f"{server.url}/?model=voter&network=lattice&n=400&unfollow=0.2&seed=3&speed=20")
    tab.wait_for(f"{ROUND} === 0 && {SETTLED}")
    before = tab.evaluate(PICTURES)
    tab.click(PLAY)
    tab.wait_for(f"{ROUND} >= 10")
    tab.click(PLAY)
    tab.wait_for(SETTLED)

    assert len(before) == 3
    assert all(old != new for old, new in zip(before, tab.evaluate(PICTURES), strict=True))
    model = abm.VoterModel(network="lattice", n=400, unfollow=0.2, rng=3)
    model.run(tab.evaluate(ROUND))
    said = tab.evaluate("document.querySelector('.abm-now').textContent")
    assert said == model.live_sentence(model.measures())

    tab.open(f"{server.url}/?preset=cohesive_minority")
    tab.wait_for(f"{ROUND} === 0 && {SETTLED}")
    tab.click("[aria-label='cost slider']")
    tab.wait_for("document.querySelector('.abm-story').textContent.includes('You changed cost')")
    assert tab.faults == []
