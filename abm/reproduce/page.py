"""The report as one page, with its images inside it."""

import base64
from collections import Counter
from importlib import resources
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

from jinja2 import Environment, StrictUndefined

from abm.reproduce.catalogue import PAPERS, Entry
from abm.reproduce.claims import REPRODUCED, VERDICTS, Claim


class Section(NamedTuple):
    entry: Entry
    caption: str
    claims: list[Claim]
    tables: list[str]
    """The names of its CSV files."""


def render(sections: list[Section], folder: Path, quick: bool, seed: int) -> str:
    """The page for these figures, whose images are in the folder."""
    source = resources.files(__package__).joinpath("page.html").read_text(encoding="utf-8")
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    claims = [(section.entry, claim) for section in sections for claim in section.claims]
    return environment.from_string(source).render(
        sections=sections,
        papers=PAPERS,
        verdicts=VERDICTS,
        counts=Counter(claim.verdict for _, claim in claims),
        exceptions=[(entry, claim) for entry, claim in claims if claim.verdict != REPRODUCED],
        image=lambda stem: base64.b64encode((folder / f"{stem}.png").read_bytes()).decode(),
        zip=zip,
        quick=quick,
        seed=seed,
        version=version("opinion-abm"),
    )
