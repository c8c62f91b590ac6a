"""Declared panels, moving ties, and the controls for who meets whom."""

import io

import matplotlib.image
import numpy as np
import pytest

import abm

pytestmark = pytest.mark.xdist_group("browser")

NETWORK = "[data-panel=network] canvas"
# The most pixels in any frame that have the colour in the middle of the scale.
MIDDLE_COLOUR = """async (canvas) => {
    let most = 0;
    for (let frame = 0; frame < 60; frame++) {
        await new Promise(requestAnimationFrame);
        const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
        let count = 0;
        for (let k = 0; k < data.length; k += 4) {
            count += Math.hypot(data[k] - 0xcc, data[k + 1] - 0x47, data[k + 2] - 0x78) < 30;
        }
        most = Math.max(most, count);
    }
    return most;
}"""


def separation(tab):
    """How far apart the two groups' dots are drawn, in units of their own spread."""
    picture = matplotlib.image.imread(io.BytesIO(tab.page.locator(NETWORK).screenshot()))
    below_the_key = 255 * picture[30:, :, :3]
    blueness = below_the_key[..., 2] - below_the_key[..., 0]
    blue, orange = np.argwhere(blueness > 80), np.argwhere(blueness < -80)
    spread = np.sqrt(blue.var(axis=0).sum() + orange.var(axis=0).sum())
    return np.linalg.norm(blue.mean(axis=0) - orange.mean(axis=0)) / spread


@pytest.mark.slow
def test_a_users_model_gets_the_panels_that_it_declares(tab):
    tab.open("model=market&network=wheel").settle()
    pictures = "all => all.map(canvas => canvas.toDataURL())"
    before = tab.page.eval_on_selector_all("canvas", pictures)
    tab.play_to(3)
    after = tab.page.eval_on_selector_all("canvas", pictures)
    assert tab.page.locator(".abm-card h3").all_inner_texts() == [
        *("Who has what", "Measures over time", "Wealth now"),
        *("Wealth against trades", "Wealth over time", "SeriesPanel"),
    ]
    assert [old != new for old, new in zip(before, after, strict=True)] == 5 * [True] + [False]
    assert tab.page.locator("[data-panel=problem]").count() == 1
    assert tab.text(".abm-now") == f"The richest has {tab.agents()['wealth'].max():.2f}."


@pytest.mark.slow
@pytest.mark.parametrize("unfollows_from_the_start", [True, False])
def test_the_groups_drift_apart_as_agents_unfollow(tab, unfollows_from_the_start):
    tab.open("preset=unfollowing&speed=100" + "&unfollow=0" * (not unfollows_from_the_start))
    tab.settle()
    assert separation(tab) < 0.4
    if not unfollows_from_the_start:
        tab.play_to(5)
        tab.type("unfollow", "0.5")
    tab.play_to(200)
    assert separation(tab) > 1.5
    assert "Ties across the divide" in tab.page.locator(".abm-card h3").all_inner_texts()


@pytest.mark.slow
def test_votes_are_never_drawn_in_between(tab):
    def while_playing(link):
        tab.open(f"{link}&network=lattice&n=100&speed=5").click("Play")
        tab.wait_for_round(1)
        return tab.page.eval_on_selector(NETWORK, MIDDLE_COLOUR)

    assert while_playing("model=deffuant") > 100
    assert while_playing("model=voter") == 0


@pytest.mark.slow
def test_activity_feed_unfollow_and_follow_act_as_in_python(tab):
    tab.open("model=deffuant&network=barabasi_albert").settle()
    tab.unfold()
    tab.choose("activity", "degree")
    tab.type("feed", "3")
    tab.type("unfollow", "0.3")
    tab.choose("follow", "friend_of_friend")
    tab.play_to(3)
    settings = {"activity": "degree", "feed": 3, "unfollow": 0.3, "follow": "friend_of_friend"}
    model = abm.DeffuantModel(network="barabasi_albert", rng=1, **settings)
    assert tab.history()["tie_gap"].tolist() == model.run(tab.round)["tie_gap"].tolist()


@pytest.mark.slow
def test_timed_contacts_are_replayed_unless_she_says_no(tab, tmp_path):
    rows = "".join(f"{k % 5},{(k + 1) % 5},{10 * k}\n" for k in range(50))
    (file := tmp_path / "contacts.csv").write_text("source,target,time\n" + rows)
    tab.open("model=deffuant").upload(file)
    tab.page.get_by_text("How to read it").click()
    tab.type("Times", "time")
    tab.use_upload()
    assert "time" in tab.history()
    assert tab.field("feed").count() == 0
    tab.choose("replay", "false")
    assert "time" not in tab.history()
    assert tab.field("feed").count() == 1
