"""How uncertain must people be to reach consensus? Figure 1 with plain `mesa.batch_run`.

Run it with `python batch_runs/mistrust_batch_run.py`. It writes mistrust_runs.csv and .png.
"""

import matplotlib.pyplot as plt
import mesa
import pandas as pd

import abm

parameters = {
    "n": 2000,
    "variant": ["fixed", "evolving", "extended"],
    "uncertainty": [step / 50 for step in range(1, 11)],
    "rounds": 50,  # the model stops itself here, in every version of Mesa
    "rounds_per_step": 50,
    "replicate": range(10),
}


def replicated(replicate, rng=None, **settings):
    """batch_run's own seeding differs between Mesa versions, so each replicate is its own seed."""
    return abm.MistrustModel(rng=replicate, **settings)


if __name__ == "__main__":
    runs = pd.DataFrame(mesa.batch_run(replicated, parameters)).drop(columns="rng", errors="ignore")
    runs.to_csv("mistrust_runs.csv", index=False, mode="x")  # "x" never replaces earlier results

    axes = runs.pivot_table("clusters", "uncertainty", "variant").plot(marker="o")
    axes.set(xlabel="Uncertainty at the start", ylabel="Mean number of clusters", ylim=0)
    plt.savefig("mistrust_runs.png", dpi=150)
