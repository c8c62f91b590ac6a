import pytest

from abm.cli import main


@pytest.fixture
def analyze(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def analyze(words, status=0):
        assert main(["analyze", *words.split()]) == status
        printed = capsys.readouterr()
        return " ".join((printed.err if status else printed.out).split())

    return analyze


@pytest.mark.slow
def test_silence_answers_in_words_and_a_picture(analyze, tmp_path):
    text = analyze("silence initial_q1=-0.1 initial_q2=-0.3 --details --plot theory.png")
    assert "gamma = 0.792: 44% of group 1's partners agree" in text
    assert "(e,s) Q = (+0.295, -0.306)" in text
    assert "leads to (e,s), where only group 1 speaks" in text
    assert "in which silent agents learn too, give (s,e)" in text
    assert "q11 = 0.04 at 0.02905 (-0.0109) (e,s), the outcome above, is lost" in text
    assert "Agent by agent" not in text
    assert (tmp_path / "theory.png").read_bytes().startswith(b"\x89PNG")


def test_the_answer_is_three_sentences_and_no_file(analyze, tmp_path):
    answer, _, hint = analyze("silence initial_q1=-0.1 initial_q2=-0.3").rpartition(". ")
    first, second, third = answer.split(". ")
    assert first.startswith("From this start, only group 1 speaks in the end")
    assert "only group 2 speaks" in second
    assert "tipping point" in third
    assert "--details" in hint
    assert not list(tmp_path.iterdir())


def test_a_start_on_the_boundary_has_no_outcome(analyze, tmp_path):
    text = analyze("silence gamma=1 delta=1 --details")
    assert "chance decides" in text
    assert "the outcome above" not in text
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_groups_that_never_meet(analyze):
    assert "gamma = inf: 100%" in analyze("silence q12=0 cost=0.4 --details --plot apart.pdf")


def test_other_networks_are_predicted_agent_by_agent(analyze):
    text = analyze("silence network=watts_strogatz n=50 k=4 rounds=300 --details")
    assert "Nash equilibria" in text
    assert "after 300 rounds" in text
    text = analyze("silence network=k_block blocks=3 --details")
    assert "two groups, and this network has 3" in text
    assert "group 3: 0 of 100 agents are silent" in text


def test_mistrust_leaves_an_earlier_picture_alone(analyze, tmp_path):
    (tmp_path / "mistrust-theory.png").write_text("mine")
    text = analyze("mistrust trust=0.99 extremists=0.1 --details")
    assert "at a distance of 0.3877 (0.1414 as trust goes to 0)" in text
    assert "an extremist of uncertainty 0.14" in text
    assert "exists" in analyze("mistrust --plot mistrust-theory.png", status=2)
    assert (tmp_path / "mistrust-theory.png").read_text() == "mine"


@pytest.mark.parametrize(
    ("words", "answer"),
    [
        ("trust=0", "nothing changes"),
        ("trust=1", "moves 50% of the way"),
        ("variant=fixed", "uncertainty never changes"),
    ],
)
def test_mistrust_at_its_limits(analyze, words, answer):
    assert answer in analyze(f"mistrust {words} --details")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("n1=30", "say which model"),
        ("silense", 'did you mean "silence"'),
        ("silence cots=1", 'did you mean "cost"'),
        ("silence q11=2", "q11 must be a number from 0 to 1"),
        ("silence schedule=[]", "leave out the schedule"),
        ("silence network=karate unfollow=0.1", "leave out unfollow"),
        ("silence agent_class=QLearner", "leave out agent_class"),
        ("mistrust --plot curves.txt", "must end in .png"),
    ],
)
def test_bad_input_is_named(analyze, tmp_path, words, message):
    assert message in analyze(words, status=2)
    assert not list(tmp_path.iterdir())
