"""The study in the manual: several models on the impeachment polls, and on a panel of students.

    python examples/real_study.py --polls impeachment-polls.csv --panel surveys.csv --out study

The data are not part of this package. docs/real-data.md says where they come from.
"""

import argparse
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import abm

INQUIRY = "2019-09-24"


def fit_polls(path):
    """The share who would impeach and remove, with the last two waves held out."""
    start = {"vote": (0.2, 0.6)}
    candidates = {
        "voter": ("voter", start | {"whim": "beta(2, 50)"}, {}),
        # From the inquiry on, voters think afresh. Its date was chosen with the polls in view.
        "voter with inquiry": ("voter", start, {"schedule": [{"at": INQUIRY, "whim": 0.5}]}),
        # These beliefs put 38% in favour at the start. Social feedback always starts at half.
        "coda": ("coda", {"accuracy": (0.5, 0.9)}, {"belief": "beta(5, 6)"}),
        "social feedback": ("social_feedback", {"alpha": (0, 0.2)}, {}),
    }
    for name, (model, ranges, fixed) in candidates.items():
        # Social feedback soon reaches a consensus, so its pace has to be slow.
        pace = {"start": 0.0001, "stop": 0.03 if model == "social_feedback" else 0.3, "log": True}
        fit = abm.fit(
            model,
            path,
            ranges | {"pace": pace, "extra_sd": (0, 0.1)},
            fixed={"n": 5000} | fixed,
            columns={"End": "date", "Yes": "share", "SampleSize": "respondents"},
            where={"Category": "impeach_and_remove"},
            percent=True,
            date_format="%m/%d/%Y",
            start="2017-01-20",
            hold_out=2,
            max_runs=8000,
        )
        yield name, fit


def fit_panel(path):
    """Whether marijuana should be legal, with the last wave held out."""
    panel = pd.read_csv(path, sep=";").filter(regex="egoid|completed|marijuana")
    # The file has 0 for "not legal", 1 for "legal" and 2 for "not sure", which belongs between.
    answers = panel.filter(like="marijuana").columns
    panel[answers] = panel[answers].replace({1: 2, 2: 1})
    first_wave = np.tile(panel["marijuana_1"], 4)
    candidates = {
        "deffuant": {"epsilon": (0, 1.1)},
        "mistrust": {"trust": (0.01, 0.99), "uncertainty": (0.02, 0.5)},
        "friedkin_johnsen": {"stubbornness": (0, 1)},
        "hegselmann_krause": {"epsilon": (0, 1.1)},
    }
    for model, ranges in candidates.items():
        fit = abm.fit(
            model,
            panel,
            ranges | {"pace": (0, 0.01)},
            fixed={"opinion": first_wave, "scale": (0, 2), "n": len(first_wave)},
            columns={"egoid": "respondent", "completed": "date", "marijuana": "opinion"},
            scale=(0, 2),
            answer_sd=0.4,
            hold_out=1,
            max_runs=4000,
        )
        yield model, fit


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    for option in ("--polls", "--panel", "--out"):
        parser.add_argument(option, type=Path)
    args = parser.parse_args()
    warnings.filterwarnings("ignore", "Too few|No setting|None of the")  # the reports say the same
    for path, study in ((args.polls, fit_polls), (args.panel, fit_panel)):
        fits = {}
        for name, fit in study(path) if path else ():
            fits[name] = fit
            print(f"{name}: {fit}\n", flush=True)
            if args.out:
                args.out.mkdir(parents=True, exist_ok=True)
                fit.plot().savefig(args.out / f"{name}.png")
        if fits:
            print(abm.compare_fits(fits), "\n")
