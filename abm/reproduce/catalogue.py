"""Which figures there are, and which function makes each."""

from typing import NamedTuple

from abm.errors import InputError, suggest

PAPERS = {
    "expression": (
        "F. Gaisbauer, E. Olbrich and S. Banisch, Dynamics of opinion expression, "
        "Physical Review E 102, 042303 (2020)"
    ),
    "mistrust": (
        "J. Adams, G. White and R. Araujo, The role of mistrust in the modelling of opinion "
        "adoption, Journal of Artificial Societies and Social Simulation 24(4) 4 (2021)"
    ),
}


class Entry(NamedTuple):
    paper: str
    number: int
    title: str
    function: str
    """As module:name in the paper's package, so that only a worker imports it."""
    effort: int = 0
    """Heavier figures start first, so that no core is left with one at the end."""

    @property
    def stem(self) -> str:
        """How the names of its files begin."""
        return f"{self.paper}-{self.number:02}"


FIGURES = (
    Entry("expression", 1, "Equilibria of the silence game", "equilibria:regimes"),
    Entry("expression", 2, "How small a minority can be", "equilibria:group_sizes"),
    Entry("expression", 3, "Phase portraits", "portraits:portraits"),
    Entry("expression", 4, "Agents against the mean field", "learning:learning_rates", 3),
    Entry("expression", 5, "Cohesion, against a close-knit group", "branches:strong_rival"),
    Entry("expression", 6, "Cohesion, against a looser group", "branches:moderate_rival"),
    Entry("expression", 7, "The cost of speaking", "branches:shared_cost"),
    Entry("expression", 8, "A cost for one group", "branches:own_cost"),
    Entry("expression", 9, "How sharply agents decide", "branches:sharpness"),
    Entry("expression", 10, "Three ways to change a network", "paths:paths", 1),
    Entry("mistrust", 1, "Clusters and initial uncertainty", "variants:cluster_counts", 2),
    Entry("mistrust", 2, "Opinions in the three variants", "variants:final_opinions", 1),
    Entry("mistrust", 3, "The influence of one meeting", "single_meeting:influence_maps"),
    Entry("mistrust", 4, "Towards full trust", "trust:towards_full_trust", 1),
    Entry("mistrust", 5, "The distances of greatest influence", "peaks:critical_distances"),
    Entry("mistrust", 6, "Extremists", "extremists:extremists", 2),
)


def select(paper: str | None = None, figure: int | None = None) -> list[Entry]:
    """Every figure, those of one paper, or one. A number alone is looked up in both papers."""
    if paper is not None and paper not in PAPERS:
        raise InputError(f'unknown paper "{paper}"; {suggest(paper, PAPERS)}')
    entries = [entry for entry in FIGURES if paper in (None, entry.paper)]
    if chosen := [entry for entry in entries if figure in (None, entry.number)]:
        return chosen
    counts = {entry.paper: entry.number for entry in entries}
    known = " and ".join(f"the {name} paper has 1 to {count}" for name, count in counts.items())
    raise InputError(f"there is no figure {figure}; {known}")
