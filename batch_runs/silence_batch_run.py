"""How cohesive must a minority of 30% be to dominate? A sweep with plain `mesa.batch_run`.

Run it with `python batch_runs/silence_batch_run.py`. It writes silence_runs.csv and .png.
"""

import matplotlib.pyplot as plt
import mesa
import pandas as pd

import abm

parameters = {
    "n1": 30,
    "n2": 70,
    "q11": [step / 20 for step in range(1, 21)],
    "q12": 0.2,
    "q22": 0.1,
    "rounds": 3000,  # the model stops itself here, in every version of Mesa
    "rounds_per_step": 3000,
    "replicate": range(20),
}


def replicated(replicate, rng=None, **settings):
    """batch_run's own seeding differs between Mesa versions, so each replicate is its own seed."""
    return abm.SilenceModel(rng=replicate, **settings)


if __name__ == "__main__":
    runs = pd.DataFrame(mesa.batch_run(replicated, parameters)).drop(columns="rng", errors="ignore")
    runs.to_csv("silence_runs.csv", index=False, mode="x")  # "x" never replaces earlier results

    axes = runs.groupby("q11")["voice_share1"].mean().plot(marker="o", label="of the public voice")
    axes.axhline(0.3, color="grey", linestyle="--", label="of the population")
    axes.set(xlabel="Weight of ties within the minority (q11)", ylabel="The minority's share")
    axes.legend()
    plt.savefig("silence_runs.png", dpi=150)
