"""Names that differ only in letter case, as when people type "Ann" and "ann" for one person."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from abm.files.networks.parsed import ParsedNetwork


def lower_case(names: pd.Index) -> pd.Index:
    return pd.Index(pd.arrays.ArrowExtensionArray(pc.utf8_lower(pa.array(names, pa.string()))))


def ask_about_spellings(parsed: ParsedNetwork) -> None:
    """Ask whether two nodes whose names differ only in letter case are one."""
    labels = parsed.nodes.index
    if labels.dtype.kind == "i" or not _has_twins(pa.array(labels, pa.string())):
        return
    lower = lower_case(labels)
    one, other, *_ = labels[lower == lower[lower.duplicated().argmax()]]
    cause = f'"{one[:60]}" and "{other[:60]}" differ only in letter case'
    choices = {
        "such names are one person": {"ignore_case": True},
        "they are different people": {"ignore_case": False},
    }
    raise parsed.file.question(cause, choices)


def _has_twins(names: pa.Array) -> bool:
    """Whether two of these distinct names are equal in lower case."""
    lower = pc.utf8_lower(names)
    if lower.equals(names):
        return False
    ordered = lower.sort()  # which takes less memory than hashing
    return bool(pc.any(pc.equal(ordered[1:], ordered[:-1])).as_py())


def merge_spellings(parsed: ParsedNetwork) -> None:
    """Make one node of all spellings of a name, under the spelling that the most edges use."""
    labels = parsed.nodes.index
    if labels.dtype.kind == "i":
        return
    uses = sum(np.bincount(end, minlength=len(labels)) for end in (parsed.source, parsed.target))
    person, _ = lower_case(labels).factorize()
    commonest = pd.Series(uses).groupby(person).idxmax().to_numpy()
    position, merged = labels[commonest[person]].factorize(sort=True)
    attributes = parsed.nodes.groupby(position)
    for name, count in attributes.nunique().items():  # the groups that an edge list may give
        if count.max() > 1:
            raise parsed.file.error(f'the spellings of "{merged[count.argmax()]}" differ in {name}')
    parsed.nodes = attributes.first().set_axis(merged)
    parsed.source, parsed.target = position[parsed.source], position[parsed.target]
    parsed.notes["letter case"] = f"ignored, so {len(labels):,} names are {len(merged):,} nodes"
