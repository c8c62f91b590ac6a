"""`python docs/gallery.py [NAME ...]` draws the gallery's pictures, and writes its results.

Each model has a function that runs it, draws on two axes, checks the result that gallery.md claims
for it, and returns the figures in a sentence. That follows `<!-- result: NAME -->` on the page.
"""

import io
import re
import runpy
import sys
import textwrap
from functools import cache
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
from matplotlib.colors import ListedColormap
from matplotlib.ticker import MaxNLocator
from pictures import save_small
from scipy.optimize import brentq

import abm
from abm.plots import new_figure, plot_history, plot_network, plot_opinions
from abm.plots.palette import BLUE, GREEN, GREY, VERMILION

DOCS = Path(__file__).parent
PAGE = DOCS / "gallery.md"
ENTRIES = {}


def entry(function):
    ENTRIES[function.__name__] = function
    return function


@cache
def example(name):
    """Return the function that builds a model in examples/."""
    return runpy.run_path(str(DOCS.parent / "examples" / f"{name}.py"))["build"]


def finished(build, rounds, seed=1, **settings):
    model = build(rng=seed, rounds_per_step=rounds, **settings)
    model.advance(rounds)
    return model


def outcomes(build, rounds, runs, **settings):
    """Return the last measures of several runs, with a row for each."""
    return pd.DataFrame(
        finished(build, rounds, seed, **settings).measures() for seed in range(runs)
    )


def varied(build, rounds, runs, name, values, **settings):
    """Return the outcomes at each value of a parameter, which is the index."""
    tables = {value: outcomes(build, rounds, runs, **{name: value}, **settings) for value in values}
    return pd.concat(tables).droplevel(1).rename_axis(name)


def means(values):
    return values.groupby(level=0).mean()


def draw_curve(ax, curve, xlabel, ylabel, theory=None):
    ax.plot(curve, "o" if theory is not None else "o-", markersize=4, label="Runs")
    if theory is not None:
        ax.plot(theory, "--", color=GREY, label="Theory", zorder=1)
        ax.legend(frameon=False)
    ax.set(xlabel=xlabel, ylabel=ylabel)
    ax.set_ylim(bottom=0)


def draw_opinions_over_time(ax, model, rounds, title):
    """Run a model, and draw a line for each of its first 200 agents."""
    rows = [model.agent_frame()["opinion"].to_numpy()[:200]]
    for _ in range(rounds):
        model.advance(1)
        rows.append(model.agent_frame()["opinion"].to_numpy()[:200])
    ax.plot(rows, color=BLUE, linewidth=0.5, alpha=0.4)
    ax.set(xlabel="Round", ylabel="Opinion", title=title)
    ax.xaxis.set_major_locator(MaxNLocator(5, integer=True))


def draw_grid(ax, values, colours, title, **options):
    side = round(len(values) ** 0.5)
    image = ax.imshow(np.reshape(values, (side, side)), colours, interpolation="nearest", **options)
    ax.set(title=title)
    ax.set_axis_off()
    return image


def draw_network(ax, model, colour, title):
    plot_network(model, ax, colour).set(title=title)


# The built-in models.


@entry
def silence(left, right):
    setting = {"n1": 30, "n2": 70, "q11": 1, "q12": 0.2, "q22": 0.1}
    model = abm.SilenceModel(**setting, rng=1)
    model.advance(1000)
    plot_network(model, left)
    plot_history(model, right)
    runs = outcomes(abm.SilenceModel, 1000, 50, **setting)
    wins = (runs["regime"] == "es").sum()
    assert wins > 45
    return (
        f"With 30 close-knit and 70 loosely tied agents, {wins} of 50 runs end with only the "
        f"minority speaking. It has {runs['voice_share1'].mean():.0%} of the public voice."
    )


@entry
def mistrust(left, right):
    model = abm.MistrustModel(uncertainty=0.05, rng=1)
    draw_opinions_over_time(left, model, 40, "Uncertainty 0.05")
    values = [0.03, 0.05, 0.075, 0.1, 0.125, 0.15, 0.2, 0.25]
    clusters = means(varied(abm.MistrustModel, 100, 20, "uncertainty", values)["clusters"])
    draw_curve(right, clusters, "Uncertainty at the start", "Clusters")
    assert clusters[0.05] > clusters[0.1] > clusters[0.2] == 1
    return (
        f"In 20 runs of 1,000 agents, an uncertainty of 0.05 leaves {clusters[0.05]:.1f} clusters "
        f"on average, and 0.1 leaves {clusters[0.1]:.1f}. At 0.2 every run ends in one."
    )


@entry
def coupled(left, right):
    model = abm.CoupledModel(alpha=0.1, rng=1)
    history = model.run(1000).set_index("round")
    plot_opinions(model, left)
    right.plot(history[["opinion_sd", "voiced_sd"]], label=["Private", "Voiced"])
    right.set(xlabel="Round", ylabel="Spread of opinion (s.d.)", ylim=(0, None))
    right.legend(frameon=False)
    runs = outcomes(abm.CoupledModel, 1000, 20, alpha=0.1).median()
    assert runs["voiced_sd"] < runs["opinion_sd"] / 2
    return (
        f"After 1,000 rounds, the standard deviation of private opinion is "
        f"{runs['opinion_sd']:.2f}, and that of voiced opinion {runs['voiced_sd']:.2f}. "
        f"These are the medians of 20 runs with `alpha=0.1`."
    )


@entry
def deffuant(left, right):
    def large_clusters(epsilon, seed):
        opinions = finished(abm.DeffuantModel, 200, seed, epsilon=epsilon).state["opinion"]
        return (abm.find_clusters(opinions)["share"] > 0.05).sum()

    draw_opinions_over_time(left, abm.DeffuantModel(epsilon=0.15, rng=1), 40, "Epsilon 0.15")
    values = [0.075, 0.1, 0.125, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5]
    counts = pd.Series({e: np.mean([large_clusters(e, s) for s in range(20)]) for e in values})
    fine = np.linspace(0.075, 0.5)
    draw_curve(right, counts, "Epsilon", "Large clusters", pd.Series(1 / (2 * fine), fine))
    assert (abs(counts - 1 / (2 * counts.index)) < 1).all()
    return (
        f"In 20 runs of 1,000 agents, {counts[0.1]:.1f} clusters on average hold over 5% of the "
        f"agents at an `epsilon` of 0.1, {counts[0.2]:.1f} at 0.2, and {counts[0.4]:.1f} at 0.4. "
        f"That is a little below the rule of thumb, which gives 5, 2.5 and 1.25."
    )


@entry
def hegselmann_krause(left, right):
    build = abm.HegselmannKrauseModel
    draw_opinions_over_time(left, build(n=200, epsilon=0.15, rng=1), 12, "Epsilon 0.15")
    values = [0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.35]
    clusters = means(varied(build, 50, 20, "epsilon", values, n=200)["clusters"])
    draw_curve(right, clusters, "Epsilon", "Clusters")
    assert clusters[0.05] > clusters[0.15] > clusters[0.3] == 1
    return (
        f"In 20 runs of 200 agents, an `epsilon` of 0.05 leaves {clusters[0.05]:.1f} clusters on "
        f"average, and 0.15 leaves {clusters[0.15]:.1f}. At 0.3 every run ends in one."
    )


@entry
def friedkin_johnsen(left, right):
    model = abm.FriedkinJohnsenModel(network="karate", stubbornness=0.2, rng=1)
    start, ties = model.state["opinion"].copy(), nx.to_numpy_array(model.graph)
    draw_opinions_over_time(left, model, 15, "The karate club")
    model.advance(200)
    influence = ties / ties.sum(axis=1, keepdims=True)
    predicted = np.linalg.solve(np.eye(len(start)) - 0.8 * influence, 0.2 * start)
    end = model.state["opinion"]
    right.plot(predicted, end, "o", markersize=4)
    right.axline((0.5, 0.5), slope=1, linestyle="--", color=GREY, zorder=1)
    right.set(xlabel="Opinion by the formula", ylabel="Opinion at the end")
    assert abs(end - predicted).max() < 1e-12
    return (
        f"With a `stubbornness` of 0.2, the karate club's opinions settle between {end.min():.2f} "
        f"and {end.max():.2f}. Each agrees with the formula to twelve decimal places."
    )


@entry
def voter(left, right):
    model = finished(abm.VoterModel, 100, network="lattice", n=2500)
    draw_grid(left, model.state["vote"], ListedColormap([VERMILION, BLUE]), "A grid at round 100")
    ends = varied(abm.VoterModel, 400, 200, "vote", [0.1, 0.3, 0.5, 0.7, 0.9], n=20)["share"]
    wins = means(ends)
    draw_curve(right, wins, "Share at the start", "Share of runs won", pd.Series([0, 1]))
    assert ends.isin([0, 1]).all()
    assert (abs(wins - wins.index) < 0.1).all()
    return (
        f"Among 20 agents who all know each other, every run ends in agreement. A side that starts "
        f"with 30% on average wins {wins[0.3]:.0%} of 200 runs."
    )


@entry
def coda(left, right):
    model = abm.CodaModel(network="lattice", n=2500, rng=1)
    history = model.run(100)
    odds = model.state["log_odds"]
    image = draw_grid(left, odds, "RdBu", "A grid at round 100", vmin=-100, vmax=100)
    left.figure.colorbar(image, label="Log-odds of option 1")
    plot_history(model, right, "extremeness")
    certain, share = (abs(odds) > np.log(1e6)).mean(), history["share"].iloc[-1]
    assert certain > 0.75
    assert 0.3 < share < 0.7
    return (
        f"After 100 rounds on a grid of 2,500 agents, {share:.0%} choose option 1. Yet "
        f"{certain:.0%} give odds of over a million to one that their own choice is right."
    )


@entry
def social_feedback(left, right):
    model = abm.SocialFeedbackModel(network="random_geometric", n=500, rng=1)
    history = model.run(1000)
    agents = model.agent_frame(attributes=True)
    left.scatter(agents["x"], agents["y"], 14, model.leaning, cmap="RdBu")
    left.figure.colorbar(left.collections[0], label="Leaning, against to for")
    left.set(title="Round 1,000", aspect="equal")
    left.set_axis_off()
    plot_history(model, right, "conviction")
    first, last = history.iloc[0], history.iloc[-1]
    assert last["conviction"] > 3 * first["conviction"]
    assert 0.2 < last["share"] < 0.8
    return (
        f"Among 500 agents who know those who live near them, {last['share']:.0%} are in favour "
        f"after 1,000 rounds. Their mean conviction has grown from {first['conviction']:.2f} to "
        f"{last['conviction']:.2f}, of a possible 2."
    )


# The models in examples/.


@entry
def arguments(left, right):
    build = example("arguments")
    draw_opinions_over_time(left, build(rng=1, homophily=12), 150, "Homophily 12")
    variance = varied(build, 2000, 20, "homophily", [0, 2, 4, 6, 9, 12])["variance"]
    split = means(variance > 0.3)
    draw_curve(right, split, "Homophily", "Share of runs that end split")
    assert split[0] == 0
    assert split[12] > 0.8
    return (
        f"After 2,000 rounds, {split[9]:.0%} of 20 runs are split at a `homophily` of 9, and "
        f"{split[12]:.0%} at 12. Without homophily none is. We call a run split if the variance of "
        f"its opinions is above 0.3."
    )


@entry
def axelrod(left, right):
    build = example("axelrod")
    model = finished(build, 3000, traits=15)
    codes, _ = pd.factorize(pd.Series([tuple(agent.culture) for agent in model.agents]))
    draw_grid(left, codes, "turbo", "Cultures, with 15 traits")
    cultures = means(varied(build, 3000, 20, "traits", [5, 10, 15, 20, 25])["cultures"])
    draw_curve(right, cultures, "Traits of each feature", "Cultures that remain")
    right.set_xticks(cultures.index)
    assert cultures[5] < 2 < 10 < cultures[15]
    return (
        f"On a grid of 100 villages with five features, 5 traits leave {cultures[5]:.1f} cultures "
        f"after 3,000 rounds, 10 leave {cultures[10]:.1f} and 15 leave {cultures[15]:.1f}. "
        f"These are the means of 20 runs."
    )


@entry
def bots(left, right):
    build = example("bots")
    for seed in range(12):
        left.plot(build(rng=seed).run(20)["pro"], color=BLUE, linewidth=0.8)
    left.set(xlabel="Round", ylabel="Speakers on the bots' side", title="Twelve runs with 5% bots")
    wins = means(varied(build, 50, 60, "bots", [0, 0.01, 0.025, 0.05, 0.1])["pro"] > 0.5)
    draw_curve(right, wins, "Share of bots", "Share of runs that their side wins")
    assert 0.3 < wins[0] < 0.7
    assert wins[0.05] > 0.75
    return (
        f"With 5% bots among 500 agents, most of the people who still speak are on the bots' side "
        f"in {wins[0.05]:.0%} of 60 runs. Without bots, that side wins {wins[0]:.0%}."
    )


@entry
def coevolution(left, right):
    build = example("coevolution")
    draw_network(left, finished(build, 500, phi=0.7), "opinion", "Phi 0.7")
    largest = means(varied(build, 500, 10, "phi", [0.1, 0.2, 0.3, 0.4, 0.5, 0.7, 0.9])["largest"])
    draw_curve(right, largest, "Chance of moving the tie (phi)", "Share in the largest camp")
    assert largest[0.7] < 0.25 < 0.6 < largest[0.2]
    return (
        f"After 500 rounds, the largest camp holds {largest[0.2]:.0%} of the 200 agents at a `phi` "
        f"of 0.2, and {largest[0.7]:.0%} at 0.7. These are the means of 10 runs."
    )


@entry
def friendships(left, right):
    def gaps(model, least):
        pairs = ((a, b) for a in model.agents for b, weight in a.ties if weight >= least)
        return [abs(a.opinion - b.opinion) for a, b in pairs]

    build = example("friendships")
    model = finished(build, 200)
    draw_network(left, model, "opinion", "Round 200")
    first, strong = gaps(build(rng=1), 1), gaps(model, 10)
    for values, label in ((first, "Ties at the start"), (strong, "Strongest ties at the end")):
        right.hist(values, np.linspace(0, 1, 21), histtype="step", density=True, label=label)
    right.set(xlabel="Gap in opinion between friends", ylabel="Density")
    right.legend(frameon=False)
    assert np.mean(strong) < 0.1 < np.mean(first)
    return (
        f"Among 300 agents, friends differ in opinion by {np.mean(first):.2f} at the start. After "
        f"200 rounds, those with the strongest ties differ by {np.mean(strong):.2f}."
    )


@entry
def majority(left, right):
    build = example("majority")
    parties = [agent.party for agent in finished(build, 15).agents]
    draw_grid(left, parties, ListedColormap([BLUE, VERMILION, GREEN]), "Whim 0.1, at round 15")
    values = [0.02, 0.1, 0.15, 0.2, 0.3, 0.5, 0.75, 1]
    agree = means(varied(build, 200, 5, "whim", values)["agreement"])
    draw_curve(right, agree, "Chance of voting at random (whim)", "Neighbours who agree")
    assert agree.is_monotonic_decreasing
    assert abs(agree[1] - 1 / 3) < 0.02
    return (
        f"After 200 rounds on a grid of 900 voters, {agree[0.02]:.0%} of neighbours agree at a "
        f"`whim` of 0.02, {agree[0.3]:.0%} at 0.3, and {agree[1]:.0%} at 1. "
        f"These are the means of 5 runs."
    )


@entry
def q_voter(left, right):
    def theory(p):
        return np.sqrt(np.maximum(1 - 2 * p / (1 - p), 0))

    build = example("q_voter")
    for p in (0.2, 0.45):
        left.plot(build(rng=1, independence=p).run(50)["majority"], label=f"Independence {p}")
    left.set(xlabel="Round", ylabel="Lead of the majority")
    left.legend(frameon=False)
    values = [0, 0.1, 0.2, 0.25, 0.3, 0.35, 0.4, 0.5]
    lead = means(varied(build, 50, 20, "independence", values)["majority"])
    fine = np.linspace(0, 0.5, 151)
    draw_curve(right, lead, "Independence", "Lead of the majority", pd.Series(theory(fine), fine))
    assert abs(lead[0.2] - theory(0.2)) < 0.03
    return (
        f"At an `independence` of 0.2, the formula gives a lead of {theory(0.2):.3f}, and the mean "
        f"of 20 runs of 400 agents is {lead[0.2]:.3f}."
    )


@entry
def rumour(left, right):
    build = example("rumour")
    theory = brentq(lambda share: share - np.exp(-2 * (1 - share)), 0.01, 0.5)
    for seed in range(12):
        left.plot(build(rng=seed).run(20)["unaware"], color=BLUE, linewidth=0.8)
    left.axhline(theory, linestyle="--", color=GREY)
    left.set(xlabel="Round", ylabel="Share who have not heard", title="Twelve runs", ylim=(0, 1))
    unaware = outcomes(build, 60, 100)["unaware"]
    right.hist(unaware, 15)
    right.axvline(theory, linestyle="--", color=GREY, label="Theory")
    right.set(xlabel="Share who never hear", ylabel="Runs")
    right.legend(frameon=False)
    assert abs(unaware.mean() - theory) < 0.01
    return (
        f"The theory for a large population gives {theory:.1%}. In 100 runs of 400 agents, "
        f"{unaware.mean():.1%} never hear it."
    )


@entry
def scientists(left, right):
    graphs = {"Ring": nx.cycle_graph(10), "All tied": nx.complete_graph(10)}
    shares = {}
    for place, (name, graph) in enumerate(graphs.items()):
        positions = nx.circular_layout(graph, center=(2.5 * place, 0))
        nx.draw(graph, positions, left, node_size=40, node_color=BLUE, edge_color=GREY, width=0.6)
        left.text(2.5 * place, -1.5, name, ha="center")
        shares[name] = outcomes(example("scientists"), 1000, 300, graph=graph)["right"].mean()
    left.set(aspect="equal", ylim=(-1.8, 1.4))
    right.bar(list(shares), list(shares.values()), width=0.5)
    right.set(ylabel="Share who choose rightly", ylim=(0, 1))
    assert shares["Ring"] > shares["All tied"]
    return (
        f"After 1,000 rounds, {shares['Ring']:.0%} of ten scientists in a ring use the better "
        f"treatment, against {shares['All tied']:.0%} if all are tied. "
        f"These are the means of 300 runs."
    )


@entry
def timeline(left, right):
    def chambers(model):
        return sum(len(part) >= 10 for part in nx.weakly_connected_components(model.graph))

    build = example("timeline")
    draw_opinions_over_time(left, build(rng=1), 100, "One run")
    draw_network(right, finished(build, 500), "opinion", "Its network at round 500")
    apart = sum(chambers(finished(build, 500, seed)) > 1 for seed in range(20))
    assert apart > 10
    return (
        f"After 500 rounds, in {apart} of 20 runs the 100 users form two or more camps of at least "
        f"ten, with no tie between them."
    )


def compute(name: str) -> tuple[str, bytes]:
    """Return a model's result as a paragraph, and its picture."""
    figure, axes = new_figure(1, 2, size=(8.4, 3.1))
    result = ENTRIES[name](*axes)
    figure.savefig(png := io.BytesIO(), format="png", dpi=100)
    return textwrap.fill(result, 105), png.getvalue()


def with_result(page: str, name: str, result: str) -> str:
    marker = f"<!-- result: {name} -->\n"
    return re.sub(rf"{marker}(.+\n)*", f"{marker}{result}\n", page)


def main(names: list[str]) -> None:
    for name in names or ENTRIES:
        result, png = compute(name)
        save_small(png, DOCS / "images" / "gallery" / f"{name}.png")
        PAGE.write_text(with_result(PAGE.read_text("utf-8"), name, result), encoding="utf-8")


if __name__ == "__main__":
    main(sys.argv[1:])
