"""The page keeps what its user has entered."""

import pytest

from .browser import table

pytestmark = pytest.mark.xdist_group("browser")


def drag(tab, name, start, end, steps):
    """Drag a slider between two shares of its length, slowly enough for the run to follow."""
    box, mouse = tab.field(f"{name} slider").bounding_box(), tab.page.mouse
    y = box["y"] + box["height"] / 2
    mouse.move(box["x"] + start * box["width"], y)
    mouse.down()
    for step in range(1, steps + 1):
        mouse.move(box["x"] + (start + (end - start) * step / steps) * box["width"], y)
        tab.wait_for_round(tab.round + 1)
    mouse.up()


@pytest.mark.slow
def test_typing_and_a_held_key_outlast_the_restart_that_they_cause(tab):
    tab.open("preset=spiral_of_silence").settle()
    keyboard = tab.page.keyboard
    tab.field("n1").fill("500")
    tab.field("n2").click(click_count=3)
    keyboard.type("1")
    tab.page.get_by_text("You changed n1").wait_for()
    keyboard.type("23\n")
    tab.settle()
    assert (tab.value("n1"), tab.value("n2")) == ("500", "123")

    tab.field("n1 slider").focus()
    seen = []
    for _ in range(20):
        keyboard.down("ArrowRight")
        tab.page.wait_for_timeout(20)
        seen.append(int(tab.value("n1")))
    keyboard.up("ArrowRight")
    tab.settle()
    assert seen == sorted(set(seen))
    assert seen[0] > 500
    assert len(tab.agents()) == seen[-1] + 123


@pytest.mark.slow
def test_her_columns_outlast_an_option_a_model_and_another_upload(tab, survey):
    tab.open("model=deffuant").upload(*survey)
    tab.field("Groups from").select_option("town")
    tab.field("Opinions from").select_option("opinion")
    tab.field("Scale").fill("1,7")
    tab.page.get_by_text("How to read it").click()
    tab.field("Directed").select_option("true")
    tab.page.get_by_text("4 arcs").wait_for()
    assert tab.value("Groups from") == "town"
    tab.use_upload()
    tab.choose("group", "town")

    def assert_kept():
        agents = tab.agents()
        assert agents["group"].tolist() == ["Ash", "Elm", "Ash", "Elm"]
        assert agents["opinion"].tolist() == pytest.approx([1 / 6, 2 / 6, 5 / 6, 4 / 6])

    assert_kept()
    for model in ("silence", "voter", "mistrust"):
        tab.choose("Model", model)
    assert_kept()
    tab.upload(*survey)
    tab.use_upload()
    assert_kept()

    tab.type("trust", "0.35")
    tab.reload("trust=0.35")
    assert "made with ties.csv" in tab.message
    assert tab.value("trust") == "0.35"
    tab.upload(*survey)
    tab.use_upload()
    assert_kept()
    assert tab.value("trust") == "0.35"


@pytest.mark.slow
def test_a_corrected_file_is_read_again_and_an_encoding_does_not_stick(tab, tmp_path):
    file = tmp_path / "ties.csv"
    ties = "source,target\nJosé,Zoë\nZoë,Al\n"
    file.write_text("source,target,weight\na,b,heavy\n")
    tab.open("model=deffuant").upload(file)
    tab.page.get_by_text("ties.csv, line 2").wait_for()

    file.write_text(ties, "cp1252")
    tab.field("Network file").set_input_files(file)
    tab.click("It is CP1252 text")
    tab.use_upload()
    assert set(tab.agents()["node"]) == {"José", "Zoë", "Al"}

    file.write_text(ties + "Al,Åsa\n", "utf-8")
    tab.upload(file)
    tab.use_upload()
    assert set(tab.agents()["node"]) == {"José", "Zoë", "Al", "Åsa"}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("link", "left_out"),
    [
        ("model=mistrust&network=gone&size=3&trust=0.35&seed=7", "network"),
        ("model=mistrust&fbclid=abc&trust=0.35&seed=7", "fbclid"),
        ("model=mistrust&trust=0.35&seed=7&schedule=[{%22at%22:1", "schedule"),
    ],
)
def test_a_link_that_works_in_part_keeps_the_rest(tab, link, left_out):
    tab.open(link).settle()
    assert tab.message.startswith(f"Left out {left_out}")
    assert [tab.value(label) for label in ("Model", "trust", "Seed")] == ["mistrust", "0.35", "7"]


@pytest.mark.slow
def test_a_drag_is_one_change_and_replay_repeats_the_run_to_its_end(tab):
    tab.open("model=silence&speed=200").click("Play")
    tab.wait_for_round(5)
    for name, start, end in [("cost", 0.4, 0.9), ("beta", 0.3, 0.1)] * 2:
        drag(tab, name, start, end, steps=12)
    tab.click("Pause")
    tab.settle()
    assert [change.split()[0] for change in tab.changes] == ["cost", "beta", "cost", "beta"]
    history, last_round = tab.history(), tab.round
    assert history["scheduled_cost"].nunique() > 4

    tab.click("Reset")
    tab.page.get_by_text("Replay still has your 4 moves").wait_for()
    tab.replay_to(last_round)
    assert tab.history().equals(history)


@pytest.mark.slow
def test_adding_to_the_schedule_keeps_her_moves(tab):
    tab.open("model=silence").play_to(5)
    moved_at = tab.round
    tab.type("beta", "3")
    tab.field("Scheduled value").fill("0.5")
    tab.type("From round", "900")
    assert tab.changes == [f"beta to 3 at round {moved_at}", "cost to 0.5 at round 900"]


@pytest.mark.slow
def test_hover_and_the_table_show_her_own_columns(tab, survey):
    tab.open("model=deffuant").upload(*survey)
    tab.use_upload()
    tab.page.locator("[data-panel=network] canvas").press("ArrowRight")
    tab.page.wait_for_selector(".abm-tip dd")
    names, values = (tab.page.locator(f".abm-tip {tag}").all_inner_texts() for tag in ("dt", "dd"))
    facts = dict(zip(names, values, strict=True))
    assert names[0] == "label"
    expected = {"label": "Ann", "born": "1980", "income": "12345.5", "network_opinion": "2"}
    assert expected.items() <= facts.items()
    agents = tab.agents()
    assert agents["label"].tolist() == ["Ann", "Bob", "Cy", "Di"]
    assert agents["network_opinion"].tolist() == [2, 3, 6, 5]


@pytest.mark.slow
def test_a_column_with_brackets_and_missing_answers_outlasts_a_model_and_a_reload(tab, survey):
    column = "Attitude (1-7, agree)"
    survey.edges.write_text("source,target\n1,2\n2,3\n3,4\n4,5\n5,6\n6,1\n")
    rows = "1,red,1\n2,red,4\n3,blue,7\n4,blue,4\n5,red,\n6,blue,don't know\n"
    survey.nodes.write_text(f'id,party,"{column}"\n{rows}')
    tab.open("model=silence").upload(*survey)
    tab.field("Opinions from").select_option(column)
    tab.click("Use this network")
    tab.click("These people gave no answer, so leave them out")
    tab.use_upload()

    tab.reload("Attitude")
    tab.upload(*survey)
    tab.use_upload()
    for model in ("deffuant", "mistrust"):
        tab.choose("Model", model)
        assert tab.agents()["opinion"].tolist() == [0, 0.5, 1, 0.5]


@pytest.mark.slow
def test_an_experiments_results_outlast_a_mistyped_range(tab):
    def run(start, stop):
        for label, text in (("first from", start), ("first to", stop), ("first values", "2")):
            tab.field(label).fill(text)
        tab.click("Run")

    tab.open("model=silence&n1=20&n2=20&speed=1").click("Experiment")
    tab.choose("The first parameter", "gamma")
    run("1", "2")
    tab.page.locator(".abm-outcome img").wait_for()
    run("1", "2000")
    tab.page.get_by_text("unreachable").wait_for()
    tab.page.locator(".abm-outcome img").wait_for()
    assert table(tab.saved_by("Earlier runs (CSV)"))["gamma"].unique().tolist() == [1, 2]
