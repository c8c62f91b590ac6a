"""Survey tables, and the likelihoods that they give, against SciPy's distributions."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import abm
from abm.fitting.surveys.extra_measures import FourthMoment
from abm.fitting.surveys.survey_reader import read_survey
from abm.plots.axis_labels import Labels

NAMES = ["q1", "expressing1", "expressing2", "opinion_mean", "opinion_sd"]
MEASURES = {name: Labels.of_classes([abm.CoupledModel]).kind(name) for name in NAMES}


def read(*tables, scale=None, answer_sd=0):
    return read_survey(tables, MEASURES, True, scale, answer_sd)


def run(**measures):
    return {(5, name): np.array([value]) for name, value in measures.items()}


def of_opinions(survey, opinions):
    states = np.rec.fromarrays([np.array([opinions], float)], names="opinion")
    return {(5, n): v for extra in survey.extra_measures for n, v in extra(states).items()}


def test_errors_are_normal_and_respondents_binomial():
    survey = read({"round": [5], "q1": [0.2], "q1_se": [0.1], "expressing1": [0.3], "n": [50]})
    expected = stats.norm.logpdf(0.2, 0.25, 0.1) + stats.binom.logpmf(15, 50, 0.4)
    assert survey.log_likelihood(run(q1=0.25, expressing1=0.4)) == pytest.approx(expected)


def test_a_mean_is_read_on_its_own_scale():
    survey = read({"round": [5], "opinion_mean": [4], "respondents": [100]}, scale=(1, 7))
    runs = run(opinion_mean=0.45, opinion_sd=0.2)
    assert survey.log_likelihood(runs) == pytest.approx(stats.norm.logpdf(0.5, 0.45, 0.02))
    shown = survey.beside(runs)[["observed", "se", "mean"]]
    assert shown.to_numpy()[0] == pytest.approx([4, 0.12, 3.7])


@pytest.mark.parametrize("law", [stats.uniform(), stats.laplace(0.5, 0.05), stats.beta(0.2, 0.2)])
def test_the_error_of_a_spread_is_that_of_real_samples(law):
    survey, rng = (
        read({"round": [5], "opinion_sd": [0.2], "opinion_sd_n": [300]}),
        np.random.default_rng(1),
    )
    assert survey.extra_measures == [FourthMoment("")]
    opinions = law.rvs(5000, rng)
    runs = of_opinions(survey, opinions) | run(opinion_sd=opinions.std())
    real = rng.choice(opinions, (1000, 300)).std(axis=1, ddof=1).std()
    assert survey.beside(runs)["se"][0] == pytest.approx(real, rel=0.1)


def test_answers_are_multinomial_in_the_agents_rounded_opinions():
    survey = read({"round": [5] * 4, "opinion": [1, 1, 3, None]}, scale=(1, 3))
    shares = 0.75 * np.array([0.5, 0.25, 0.25]) + 0.25 / 3  # with one stray answer in four
    (found,) = survey.log_likelihood(of_opinions(survey, [0, 0.24, 0.26, 0.8]))
    assert found == pytest.approx(stats.multinomial.logpmf([2, 0, 1], 3, shares))


def test_an_answers_error_spreads_the_shares():
    survey = read({"round": [5], "opinion": [2]}, scale=(1, 3), answer_sd=0.5)
    assert of_opinions(survey, [0.5])[5, "answer 1"] == pytest.approx(stats.norm.cdf(-1))


@pytest.mark.parametrize(
    ("scale", "steps"), [((1, 7), 6), ((1, 5), 8), ((0, 1), 6), ((0, 100), 100), ((-10, 10), 20)]
)
def test_agents_and_their_rounded_answers_fall_in_the_same_groups(scale, steps):
    opinions = np.random.default_rng(1).random(500)
    answers = scale[0] + (scale[1] - scale[0]) * np.round(opinions * steps) / steps
    survey = read({"round": 5, "opinion": answers}, scale=scale)
    table = survey.beside(of_opinions(survey, opinions))
    assert table["mean"].to_numpy() == pytest.approx(table["observed"].to_numpy())


def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path):
    clean = {"round": [5, 9], "expressing1": [0.25, 0.5], "expressing1_se": [0.03, 0.04]}
    (text := tmp_path / "waves.csv").write_bytes(
        "\ufeffOur survey\r\n\r\nWave;Round;Expressing 1;Expressing 1 SE;expressing2\r\n"
        "May;5;0,25;0,03;NA\r\n;;;;\r\nJune; 9 ;0,5;0,04;\r\n".encode()
    )
    pd.DataFrame(clean).to_excel(book := tmp_path / "waves.xlsx", index=False)
    for source in (text, book, pd.DataFrame(clean).set_index("round")):
        assert read(source).has_data_of(read(clean))
    assert read(text).notes == [f"Not used from {text}: Wave."]


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"expressing1": 0.3}, 'line 2: expressing1 "0.3" needs a standard error'),
        ({"q1": 0.3, "n": 50}, "not a share or a mean"),
        ({"expressing1": 68, "n": 50}, "write 68% as 0.68"),
        ({"expressing1": 68, "expressing1_se": 3}, "write 68% as 0.68"),
        ({"expressing1": 0.3, "expressing1_se": 0}, "must be above 0"),
        ({"expressing1": 0.3, "n": 10.5}, "not a whole number"),
        ({"expresing1": 0.3, "n": 50}, 'did you mean "expressing1"'),
        ({"q1": 0.3, "q1_se": 1, "mood": 1, "mood_se": 1}, 'no numeric measure "mood"'),
        ({"q1_se": 1}, 'no column "q1"'),
        ({"q1": None, "q1_se": 1}, "only blank cells"),
        ({"q1": "high", "q1_se": 1}, "is not a number"),
        ({"q1": 1, "q1_se": 1, "round": [-1]}, "not a whole number from 0 up"),
        ({"q1": 1, "q1_se": 1, "round": [None]}, "round is empty"),
        ({"q1": 1, "q1_se": 1, "round": range(2001)}, "a fit takes 2,000"),
        ({"opinion": 4}, "outside the scale of 0 to 1"),
    ],
)
def test_bad_tables_are_refused(columns, message):
    with pytest.raises(abm.InputError, match=message):
        read({"round": [5]} | columns)
