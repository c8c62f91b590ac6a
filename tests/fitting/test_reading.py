"""Survey tables, and the likelihoods that they give, against SciPy's distributions."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import abm
from abm.fitting.surveys.observations import Reading, Runs
from abm.fitting.surveys.readings import Agents, is_of_agents, read_agents
from abm.fitting.surveys.survey_reader import SurveyOptions, read_survey
from abm.plots.axis_labels import Labels

NAMES = ["q1", "expressing1", "expressing2", "opinion_mean", "opinion_sd"]
MEASURES = {name: Labels.of_classes([abm.CoupledModel]).kind(name) for name in NAMES}


def read(*tables, **options):
    return read_survey(tables, MEASURES, "an opinion", SurveyOptions(**options))


def run(extra_sd=0.0, **measures):
    values = {Reading(5, name): np.array([value]) for name, value in measures.items()}
    return Runs(values, np.array([extra_sd]))


def of_opinions(survey, *waves, **measures):
    """A run whose agents have these opinions at the survey's waves."""
    agents = {
        time: Agents(np.array(opinions, float), None, np.arange(len(opinions)))
        for time, opinions in zip(survey.times, waves, strict=True)
    }
    needs = [need for need in survey.needs if is_of_agents(need.measure, survey.answers)]
    found = zip(needs, read_agents(needs, agents, survey.answers), strict=True)
    return Runs({need: np.array([v]) for need, v in found} | run(**measures).values, np.zeros(1))


def test_errors_are_normal_and_respondents_binomial():
    survey = read({"round": [5], "q1": [0.2], "q1_se": [0.1], "expressing1": [0.3], "n": [50]})
    expected = stats.norm.logpdf(0.2, 0.25, 0.1) + stats.binom.logpmf(15, 50, 0.4)
    assert survey.log_likelihood(run(q1=0.25, expressing1=0.4)) == pytest.approx(expected)


def test_a_mean_is_read_on_its_own_scale():
    survey = read({"round": [5], "opinion_mean": [4], "respondents": [100]}, scale=(1, 7))
    runs = run(opinion_mean=0.45, opinion_sd=0.2)
    assert survey.log_likelihood(runs) == pytest.approx(stats.norm.logpdf(0.5, 0.45, 0.02))
    shown = survey.compared_with(runs)[["observed", "se", "mean"]]
    assert shown.to_numpy()[0] == pytest.approx([4, 0.12, 3.7])


@pytest.mark.parametrize("law", [stats.uniform(), stats.laplace(0.5, 0.05), stats.beta(0.2, 0.2)])
def test_the_error_of_a_spread_is_that_of_real_samples(law):
    survey, rng = (
        read({"round": [5], "opinion_sd": [0.2], "opinion_sd_n": [300]}),
        np.random.default_rng(1),
    )
    opinions = law.rvs(5000, rng)
    runs = of_opinions(survey, opinions, opinion_sd=opinions.std())
    real = rng.choice(opinions, (1000, 300)).std(axis=1, ddof=1).std()
    assert survey.compared_with(runs)["se"][0] == pytest.approx(real, rel=0.1)


def test_answers_are_multinomial_in_the_agents_rounded_opinions():
    survey = read({"round": [5] * 4, "opinion": [1, 1, 3, None]}, scale=(1, 3))
    shares = 0.75 * np.array([0.5, 0.25, 0.25]) + 0.25 / 3  # with one stray answer in four
    (found,) = survey.log_likelihood(of_opinions(survey, [0, 0.24, 0.26, 0.8]))
    assert found == pytest.approx(stats.multinomial.logpmf([2, 0, 1], 3, shares))


def test_an_answers_error_spreads_the_shares():
    survey = read({"round": [5], "opinion": [2]}, scale=(1, 3), answer_sd=0.5)
    assert of_opinions(survey, [0.5]).at(5, "answer 1") == pytest.approx(stats.norm.cdf(-1))


@pytest.mark.parametrize(
    ("scale", "steps"), [((1, 7), 6), ((1, 5), 8), ((0, 1), 6), ((0, 100), 100), ((-10, 10), 20)]
)
def test_agents_and_their_rounded_answers_fall_in_the_same_groups(scale, steps):
    opinions = np.random.default_rng(1).random(500)
    answers = scale[0] + (scale[1] - scale[0]) * np.round(opinions * steps) / steps
    survey = read({"round": 5, "opinion": answers}, scale=scale)
    table = survey.compared_with(of_opinions(survey, opinions))
    assert table["mean"].to_numpy() == pytest.approx(table["observed"].to_numpy())


def test_weights_give_weighted_shares_at_the_effective_sample_size():
    survey = read({"round": 5, "opinion": [1, 1, 1, 2, 2], "weight": [1, 1, 1, 3, 0]}, scale=(1, 2))
    same = read({"round": 5, "opinion": [1, 1, 1, 2], "weight": [7, 7, 7, 21]}, scale=(1, 2))
    assert survey.observations[0].observed == pytest.approx(np.array([[1.5, 1.5]]))  # 6² / 12
    assert same.observations[0].observed == pytest.approx(survey.observations[0].observed)


def test_a_panel_counts_each_answer_given_the_last():
    answers = {"respondent": list("abcdabce"), "opinion": [0, 0, 0, 1, 0, 0, 1, 1]}
    survey = read({"round": [1] * 4 + [5] * 4} | answers)
    runs = of_opinions(survey, [0, 0, 0, 0, 1], [0, 1, 1, 1, 1])

    def with_stray(shares):  # one answer in five
        return 0.8 * np.array(shares) + 0.1

    after_0 = 0.8 * np.array([0.2, 0.6]) + 0.1 * np.array([0.2, 0.8])
    expected = (
        stats.multinomial.logpmf([3, 1], 4, with_stray([0.8, 0.2]))
        + stats.multinomial.logpmf([2, 1], 3, with_stray(after_0 / after_0.sum()))
        + np.log(with_stray([0.2, 0.8])[1])  # who is new to the panel
    )
    assert survey.log_likelihood(runs) == pytest.approx(expected)
    moves = survey.moves(runs)[["from", "to", "respondents", "expected"]]
    assert moves.to_numpy() == pytest.approx(np.array([[0, 0, 2, 0.75], [0, 1, 1, 2.25]]))


@pytest.mark.parametrize(("yes", "share"), [(380, 0.4), (450, 0.4), (120, 0.15)])
def test_extra_sd_is_a_normal_error_in_the_share_that_a_poll_samples(yes, share):
    survey = read({"round": [5], "expressing1": [yes / 1000], "n": [1000]})
    off = stats.norm.ppf((np.arange(4000) + 0.5) / 4000, share, 0.03).clip(0, 1)
    (found,) = survey.log_likelihood(run(0.03, expressing1=share))
    assert found == pytest.approx(np.log(stats.binom.pmf(yes, 1000, off).mean()), abs=0.15)
    nearly_none, none = (survey.log_likelihood(run(sd, expressing1=share)) for sd in (1e-9, 0))
    assert nearly_none == pytest.approx(none, abs=1e-3)


def test_simulated_polls_have_the_variance_that_the_deviance_assumes():
    survey = read({"round": [5], "expressing1": [0.4], "n": [1000]})
    one = run(0.03, expressing1=0.4)
    deviances = survey.simulated_deviance(one, one.take([0] * 4000), np.random.default_rng(1))
    assert deviances.mean() == pytest.approx(1, abs=0.07)


# Tables as they are published.

CLEAN = {"date": ["2019-02-01", "2019-03-13"], "expressing1": [0.25, 0.5], "n": [400, 900]}
THEIRS = {"End": "date", "Yes": "expressing1", "Sample": "n"}


def test_a_publishers_names_dates_and_percentages_read_like_ours(tmp_path):
    (text := tmp_path / "polls.csv").write_text(
        "Our polls\nEnd,Kind,Yes,Sample,N\n"
        "2/1/2019,Remove.,25%,400,7\n2/2/2019,other,99,50,7\n3/13/2019,remove,50,900,7\n"
    )
    frame = pd.DataFrame({"End": pd.to_datetime(CLEAN["date"]), "Yes": [25, 50], "Kind": "remove"})
    frame["Sample"] = CLEAN["n"]
    frame.to_stata(stata := tmp_path / "polls.dta", write_index=False)
    frame.to_excel(book := tmp_path / "polls.xlsx", index=False)
    options = {"columns": THEIRS, "where": {"kind": "remove"}, "percent": True}
    for source in (text, stata, book, pd.read_stata(stata)):
        assert read(source, **options, date_format="%m/%d/%Y").has_data_of(read(CLEAN))
    assert read(CLEAN).times == [0, 40] and read(CLEAN, start="2019-01-01").times == [31, 71]


def test_dates_that_could_be_read_in_two_ways_are_asked_about():
    with pytest.raises(abm.InputError, match=r'(?s)"%m/%d/%Y".*"%d/%m/%Y"'):
        read(CLEAN | {"date": ["2/1/2019", "3/1/2019"]})


def test_rounds_go_before_dates_unless_the_dates_are_named():
    table = CLEAN | {"round": [3, 4]}
    assert read(table).times == [3, 4] and read(table, columns={"date": "date"}).times == [0, 40]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"columns": {"End": "dat"}}, 'did you mean "date"'),
        ({"columns": {"respondents": "Sample"}}, "own name first"),
        ({"columns": {"Ende": "date"}}, 'has no "Ende", which columns names'),
        ({"columns": {"n": "size"}}, "needs a standard error"),
        ({"columns": {"n": "q1", "date": "q1"}}, "renames both"),
        ({"columns": ["date"]}, "columns must give"),
        ({"where": {"n": 500}}, 'no row with n "500"'),
        ({"start": "2019-03-01"}, "is before the start"),
        ({"start": "spring"}, "is not a date"),
        ({"date_format": "mixed"}, "date_format must be"),
        ({"date_format": "%Q"}, "date_format must be"),
    ],
)
def test_bad_keywords_for_a_table_are_refused(options, message):
    with pytest.raises(abm.InputError, match=message):
        read(CLEAN, **options)


def test_many_polls_are_pooled_into_waves_and_each_still_counts():
    days = np.concatenate([centre + np.arange(-10, 11) for centre in (10, 200, 300)])
    dates = pd.Timestamp("2019-01-01") + pd.to_timedelta(days, unit="D")
    table = {"date": dates, "expressing1": 0.5, "n": 100}
    assert read(table, max_waves=3).times == [10, 200, 300]
    assert len(read(table).times) <= 24 and len(read(table).observations) == 63


def test_a_panel_with_a_column_for_each_wave_finds_its_own_waves():
    rng, start = np.random.default_rng(1), pd.Timestamp("2019-01-01")
    wide = pd.DataFrame({"id": range(40), "view_1": 0, "view_2": [0, 1] * 20})
    for wave in (1, 2):
        wide[f"done_{wave}"] = start + pd.to_timedelta(100 * wave + rng.uniform(0, 30, 40), "D")
    wide.loc[0, "done_2"] = None
    survey = read(wide, columns={"id": "respondent", "view": "opinion", "done": "date"})
    assert [wave.observed.tolist() for wave in survey.observations] == [[[40, 0]], [[19, 20]]]
    assert "1 answer(s) with no date were left out." in survey.notes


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
        ({"opinion": "Agree"}, "convert_categoricals=False"),
        ({"expressing1": 0.3, "expressing1_se": 3}, "cannot be a standard error"),
        ({"expressing1": "30%", "n": 50}, "give percent=True"),
        ({"opinion": 1, "weight": -1}, "is not a survey weight"),
        ({"opinion": 1, "weight": None}, "weight is empty"),
        ({"opinion": 1, "weight": 0}, "only zeros"),
        ({"opinion": 1, "respondent": None}, "respondent is empty"),
        ({"opinion": 1, "respondent": ["Ann", "ann"], "round": 5}, "twice in one wave"),
    ],
)
def test_bad_tables_are_refused(columns, message):
    with pytest.raises(abm.InputError, match=message):
        read({"round": [5]} | columns)


@pytest.mark.parametrize("kind", ["mean opinion", "opinion spread"])
@pytest.mark.parametrize("name", ["stance", "stance_mean", "stance_sd"])
def test_a_users_own_mean_or_spread_needs_a_standard_error(name, kind):
    table = {"round": [5], name: [0.4], "respondents": [100]}
    with pytest.raises(abm.InputError, match=f'needs a standard error in a column "{name}_se"'):
        read_survey([table], {name: kind}, None, SurveyOptions())
