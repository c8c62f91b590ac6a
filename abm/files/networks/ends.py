"""Decide which columns of an edge list hold the two ends of each edge, or ask."""

from collections.abc import Callable
from itertools import combinations

import pandas as pd

from abm.errors import Choices
from abm.files.networks.column_names import are_one_kind, are_twins, as_keyword, meaning, named_ends
from abm.files.networks.edge_attributes import numbers_in
from abm.files.networks.parsed import ReadOptions
from abm.files.reading import Table, fold
from abm.files.reading.cells import MISSING

_MAX_EXAMINED = 100  # columns
ShareValues = Callable[[str, str], bool]  # whether two columns have a value in common


def find_ends(first: pd.DataFrame, table: Table, options: ReadOptions) -> tuple[list[str], Choices]:
    """Return the columns of the source and the targets, given a table's first rows.

    Keywords or known names give the ends. Without a header they are the first two columns, if any
    others hold numbers. `read_attributes` will ask about those, so the ways to read such a table
    are returned too, with the assumed one first.
    """
    free = [n for n in first if n not in (options.weight, options.time, *options.group_columns)]
    if len(table.names) > 2 or "weight" in map(fold, free):  # two columns may be `v` and `w`
        free = [name for name in free if meaning(name) in ("", "id")]
    usual = named_ends(list(first)) or free[:2]
    ends = (options.source or usual[:1]) + (options.target or usual[1:])
    if len({*ends} & {*first} - {options.weight, options.time}) < max(2, len(ends)):
        raise table.file.error("each end needs its own column; give source= and target=")
    others = [name for name in free if name not in ends]
    if (options.source and options.target) or not others:
        return ends, {}

    able = [name for name in free[:_MAX_EXAMINED] if _could_hold_nodes(first[name])]
    text = [name for name in able if name in others and not len(numbers_in(first[name]))]
    values = {name: {*first[name]} - {*MISSING} for name in {*able, *ends}}

    def share_values(one: str, other: str) -> bool:
        return not values.get(one, set()).isdisjoint(values.get(other, ()))

    if table.header:  # a further target has a name such as `alter2`, or names one of the nodes
        stem = fold(ends[-1]).rstrip("0123456789")
        more = [name for name in others if fold(name).rstrip("0123456789") == stem]
        more += [name for name in text for end in ends if share_values(name, end)]
        if (named_ends(ends) or are_twins(ends)) and not more:
            return ends, {}
    elif able[:2] == ends and (options.relation or not text) and not _is_ragged(table):
        # Once a keyword gives the weights, nothing else would ask about times before the ends.
        shifted = share_values(ends[1], others[0]) and not share_values(*ends[:2])
        if not (shifted and (options.weight or options.unweighted)):
            # Any columns of numbers may share some, so that is no reason to prefer a reading.
            return ends, _readings(first[free], able, table, lambda *_: False)
    cause = "give source= and target=, since nothing says which columns hold the nodes"
    if table.separator == " " and text and not any(share_values(*p) for p in combinations(able, 2)):
        raise table.file.question(f"{cause}; names with spaces need quotes", {})
    raise table.file.question(cause, _readings(first[free], able, table, share_values))


def _is_ragged(table: Table) -> bool:
    """Whether rows have many lengths, as when each lists a node and all of its neighbours."""
    return not table.header and len(set(map(len, table.rows))) > 2


def _could_hold_nodes(cells: pd.Series) -> bool:
    """Nodes are whole numbers from 0 up, or text other than dates."""
    if len(numbers := numbers_in(cells)):
        return numbers.min() >= 0 and (numbers == numbers.round()).all()
    return not cells.str.match(r"(?:\d+(?:[-/.]\d+[-/.]|:)\d|$)").all()


def _readings(first: pd.DataFrame, able: list[str], table: Table, share: ShareValues) -> Choices:
    """Return the keywords for the usual ways to read a table whose `able` columns may be nodes.

    Columns that share no node come last, since only two-mode data has such ends.
    """
    numeric = {name for name in able if len(numbers_in(first[name]))}
    candidates = [] if _is_ragged(table) else named_ends(able) or able
    sharing = [pair for pair in combinations(candidates, 2) if share(*pair)][:3]
    pairs = sorted([*sharing, *combinations(candidates[:3], 2)], key=lambda pair: not share(*pair))
    choices: Choices = {}
    for one, other in pairs:
        ends = {"source": as_keyword(one), "target": as_keyword(other)}
        choices[ties := f"ties run from {one} to {other}"] = ends
        if table.header and {one, other} <= numeric and not are_one_kind([one, other]):
            choices[f"{ties}, which are two kinds of node"] = ends | {"two_mode": True}
    for person in [name for name in able if first[name].is_unique][:1]:  # as in a survey
        later = list(first.loc[:, person:].columns[1:])
        linked = [] if _is_ragged(table) else _naming_respondents(person, later, share)
        numbered = [name for name in linked or later if name[-1].isdigit()]
        # A rating can look like a respondent's number, so there the columns' names count too.
        by_name = numbered[1:] and (person in numeric or not linked)
        if (named := numbered if by_name else linked or able[able.index(person) + 1 :])[1:]:
            columns = {"source": as_keyword(person), "target": list(map(as_keyword, named))}
            if "," in "".join(named):  # a command and the page separate the targets by commas
                columns["target"] = [table.names.index(name) + 1 for name in named]
            when = f"a row has a person and those she named under {', '.join(named):.80}"
            survey = {when: columns | {"directed": True}}
            is_likely = linked and (by_name or person not in numeric)
            choices = survey | choices if is_likely else choices | survey
    is_square = len(first) == table.width and numeric == set(able)
    return choices | ({"it is a matrix": {"matrix": True}} if is_square else {})


def _naming_respondents(person: str, later: list[str], share: ShareValues) -> list[str]:
    """Return the columns that name a respondent. `Friend 3` counts if `Friend 1` does."""
    stem = {name: name.rstrip("0123456789") for name in [person, *later]}
    series = {stem[name] for name in later if share(person, name)} - {stem[person]}
    return [name for name in later if share(person, name) or stem[name] in series]
