from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy.special import expit

import abm
from abm import InputError, theory

FIGURE_4 = {"gamma": 0.792, "delta": 2.97}


def test_both_vector_fields(random_settings, drift):
    q1, q2 = np.meshgrid(np.linspace(-1, 1, 5), np.linspace(-1.2, 0.7, 4))
    for setting in random_settings(20):
        papers = drift(q1, q2, **setting)
        ours = theory.vector_field(q1[0], q2[:, :1], weighted=False, **setting)
        np.testing.assert_allclose(ours, papers, atol=1e-14)
        weighted = papers * expit(setting["beta"] * np.array([q1, q2]))
        np.testing.assert_allclose(theory.vector_field(q1, q2, **setting), weighted, atol=1e-14)


def test_nullclines_are_exact_and_pass_through_every_fixed_point(random_settings, drift):
    for setting in random_settings(15):
        table = theory.nullclines((-2, 2), points=200, **setting)
        for group, rows in table.groupby("group"):
            assert abs(drift(rows.q1, rows.q2, **setting)[group - 1]).max() < 1e-12
            for point in theory.fixed_points(**setting).itertuples():
                assert np.hypot(rows.q1 - point.q1, rows.q2 - point.q2).min() < 0.02


@pytest.mark.parametrize(
    ("weighted", "end"), [(False, (-0.656548, 0.646595)), (True, (0.286533, -0.282410))]
)
def test_the_two_fields_part_ways(weighted, end):
    path = theory.trajectory(-0.1, -0.3, [0, 20], weighted=weighted, **FIGURE_4)
    np.testing.assert_allclose(path[["q1", "q2"]], [(-0.1, -0.3), end], atol=1e-6)


def test_simulations_follow_the_weighted_field_within_sampling_error():
    alpha, runs = 0.001, 16
    start = {"initial_q1": -0.1, "initial_q2": -0.3, "alpha": alpha, "rounds_per_step": 2000}
    histories = [abm.SilenceModel(**start, rng=seed).run(20_000) for seed in range(runs)]
    simulated = np.array([history[["q1", "q2"]][1:] for history in histories])
    mean, error = simulated.mean(axis=0), simulated.std(axis=0, ddof=1) / np.sqrt(runs)
    times = alpha * histories[0]["round"][1:]
    weighted, papers = (
        theory.trajectory(-0.1, -0.3, times, weighted=w, **FIGURE_4)[["q1", "q2"]].to_numpy()
        for w in (True, False)
    )
    assert error.max() < 0.005
    assert (abs(mean - weighted) < 4 * error).all()
    assert (abs(mean - papers) > 20 * error).all()


def test_bad_arrays_are_named():
    with pytest.raises(InputError, match="do not broadcast"):
        theory.vector_field([0, 1], [0, 1, 2], **FIGURE_4)
    with pytest.raises(InputError, match="times must be from 0"):
        theory.trajectory(0, 0, [-1], **FIGURE_4)
    with pytest.raises(InputError, match="the lower first"):
        theory.nullclines((1, -1), **FIGURE_4)


def test_trajectories_in_several_threads_equal_those_in_one():
    def path(gamma):
        return theory.trajectory(0.1, -0.1, np.linspace(0, 50, 20), gamma=gamma, delta=3)

    gammas = np.linspace(0.5, 4, 16)
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(path, gammas))
    assert all(table.equals(path(gamma)) for table, gamma in zip(together, gammas, strict=True))
