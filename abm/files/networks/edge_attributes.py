"""Decide what each edge attribute means. Every format comes through here.

A keyword or a known name makes an attribute the weight, sign, direction, relation or time. Any
other attribute that holds numbers could change the network, so the user is asked about it.
"""

from contextlib import suppress

import numpy as np
import pandas as pd

from abm.errors import Choices, InputError
from abm.files.networks.column_names import as_keyword, may_be_rating, meaning
from abm.files.networks.parsed import ParsedNetwork, ReadOptions
from abm.files.reading import fold, is_number, to_numbers
from abm.files.reading.cells import MISSING, find_name, refuse

_DIRECTIONS = ("directed", "undirected", "mutual")
_MARKS = dict.fromkeys(["true", "t", "yes", "y", "x", "+", "positive"], "1")
_MARKS |= dict.fromkeys(["false", "f", "no", "n"], "0") | dict.fromkeys(["-", "negative"], "-1")


def read_attributes(parsed: ParsedNetwork, options: ReadOptions) -> dict[str, np.ndarray]:
    """Return each edge's "weight", "sign", "arc", "relation" and "time", as far as it has them."""
    edges = {name: cells for name, cells in parsed.edges.items() if (cells != "").any()}
    asked = {"weight": options.weight, "time": options.time}
    roles = {
        r: find_name(n, [*edges], parsed.file, "edge attribute") for r, n in asked.items() if n
    }
    for name in sorted(edges, key=lambda name: _rank(edges[name], options)):
        if name not in roles.values() and (role := _role(edges[name], parsed, options)):
            roles.setdefault(role, name)
    others = {name: cells for name, cells in edges.items() if name not in roles.values()}
    if not (options.weight or options.unweighted):
        _ask_about_numbers(parsed, others, roles.get("weight"), options)
    has_type = "type" in map(meaning, edges) and "arc" not in roles
    if has_type and parsed.directed is options.directed is None and not options.reverse:
        choices = {"ties have a direction": {"directed": True}, "they do not": {"directed": False}}
        raise parsed.file.question("the column Type says neither Directed nor Undirected", choices)
    notes = {f"{role}s": roles[role] for role in ("weight", "sign", "time") if role in roles}
    parsed.notes = notes | parsed.notes
    parsed.ignored = [*parsed.ignored, *others]
    if parsed.ignored:
        parsed.notes["ignored"] = ", ".join(parsed.ignored)
    if "weight" in roles and "NA" in options.missing and not parsed.may_hold_codes:
        weights = edges[roles["weight"]]
        edges[roles["weight"]] = weights.mask(weights.isin(MISSING), "0")
    return {role: _convert(edges[name], role, parsed) for role, name in roles.items()}


def is_harmless(first: pd.Series) -> bool:
    """Whether a column's name, or the text in its first cells, shows that it changes nothing."""
    kind = meaning(first.name)
    is_text = not (kind or first.isin(MISSING).all() or len(numbers_in(first)))
    return is_text or kind in ("id", "row", "time", "remark")


def _rank(cells: pd.Series, options: ReadOptions) -> tuple[bool, bool, bool]:
    """Order the attributes that compete for a role. Vague names and constant relations lose."""
    kind = meaning(cells.name)
    wanted = bool(options.relation) and cells.isin(options.relation).any()
    constant = kind == "relation" and (cells == cells.iloc[0]).all()
    return not wanted, constant, kind in ("amount", "type")


def _role(cells: pd.Series, parsed: ParsedNetwork, options: ReadOptions) -> str:
    """Return the role that an attribute's name gives it, or "" if it has none."""
    kind, first, is_table = meaning(cells.name), cells[:1000], not parsed.weight_names
    is_amount = kind == "amount" and is_table and len(numbers_in(first))
    if kind == "weight" or is_amount or fold(cells.name) in parsed.weight_names:
        is_needed = not options.unweighted or options.negative or parsed.may_hold_codes
        return "weight" if is_needed else ""
    if kind == "type" and is_table and first.str.lower().isin(_DIRECTIONS).any():
        return "arc"
    if kind in ("type", "relation") or (kind == "tie" and not len(numbers_in(first))):
        return "relation"
    wanted = options.relation and cells.isin(options.relation).any()
    return "sign" if kind == "sign" else "relation" if wanted else ""


def _ask_about_numbers(
    parsed: ParsedNetwork, others: dict[str, pd.Series], weight: str | None, options: ReadOptions
) -> None:
    """Ask about attributes that hold numbers under an unknown name, unless all of them are 1."""
    vague = ("", "tie") if weight else ("", "tie", "amount")
    numbers = {name: numbers_in(cells) for name, cells in others.items() if meaning(name) in vague}
    if not (unknown := [name for name, values in numbers.items() if (values != 1).any()]):
        return
    signed = [name for name in unknown if numbers[name].min() < 0]
    # No choice may turn the negative numbers of a likely rating into ties.
    is_rated = any(may_be_rating(n) or np.isin(numbers[n], (-1, 0, 1)).all() for n in signed)
    yes_or_no = [name for name in unknown if np.isin(numbers[name], (0, 1)).all()]
    choices: Choices = {}
    if weight:
        choices[f"{weight} holds weights and no other number matters"] = {"weight": weight}
    for name in (signed or unknown)[: 5 if parsed.readings else 12]:
        when = f"{name} holds weights"
        keywords: dict[str, object] = {"weight": as_keyword(name)}
        if signed:
            when += ", and ties below 0 are dropped"
            keywords["negative"] = "drop"
        if not parsed.weight_names and others[name].isin(MISSING).any():
            when += ", and a row that has none is no tie"
            keywords["missing"] = list(dict.fromkeys([*options.missing, "NA"]))
        choices[when] = keywords
    if not (signed or weight):
        times = [name for name in unknown if name not in yes_or_no and (others[name] != "").all()]
        if times and not options.time:
            choices[f"{times[-1]} holds times"] = {"time": as_keyword(times[-1])}
        even = f", even where {yes_or_no[0]} says no or 0" if yes_or_no else ""
        choices[f"every row counts as 1{even}"] = {"weight": "none"}
    elif not (is_rated or weight):
        when = f"{signed[0]} does not tell friends from enemies, and every row counts as 1"
        choices[when] = {"weight": "none"}
    if parsed.readings:  # the ends were assumed, so each choice says so
        (ties, ends), *rest = parsed.readings.items()
        choices = {f"{ties}, and {when}": ends | words for when, words in choices.items()}
        # Signs, or yes and no, are not nodes, though they may be the entries of a matrix.
        choices |= {when: k for when, k in rest if "matrix" in k or not (signed or yes_or_no)}
    cause = f'nothing says what the numbers in "{(signed or unknown)[0]}" mean'
    if is_rated and not weight:
        cause += "; delete them if they do not tell friends from enemies"
    raise parsed.file.question(cause, choices)


def _convert(cells: pd.Series, role: str, parsed: ParsedNetwork) -> np.ndarray:
    """Turn an attribute's text into the array that its role needs."""
    if role == "relation":
        return cells.array
    if cells.dtype == float:
        return cells.to_numpy()
    if role == "arc":
        words = {word: word.lower() for word in cells.unique()}
        bad = [word for word in words if words[word] not in _DIRECTIONS]
        refuse(cells, cells.isin(bad), "is neither Directed nor Undirected")
        return cells.isin([word for word in words if words[word] == "directed"]).to_numpy(bool)
    if role != "time":
        return to_weights(cells.mask(cells == "", "1") if parsed.weight_names else cells)
    if is_number(cells.iloc[0]):
        return to_numbers(cells)
    dates = pd.to_datetime(cells.astype(object), format="ISO8601", utc=True, errors="coerce")
    refuse(cells, dates.isna(), "is not a number or a date such as 2020-01-31 14:05")
    return (dates - pd.Timestamp(0, tz="UTC")).dt.total_seconds().to_numpy()


def to_weights(cells: pd.Series, mixed: bool = False) -> np.ndarray:
    """Return a column's numbers. TRUE, no and the like count, but among numbers only if `mixed`."""
    with suppress(InputError):  # plain numbers need no slow search for marks
        return to_numbers(cells)
    marks = cells.str.lower().map(_MARKS).astype(cells.dtype)
    return to_numbers(cells.mask(marks.notna(), marks) if mixed or not marks.hasnans else cells)


def cell_value(cell: str) -> float:
    """Return the number that a cell stands for: 0 if it is missing, and NaN if it is text."""
    cell = "0" if cell in MISSING else _MARKS.get(cell.lower(), cell.replace("−", "-"))
    return float(cell.replace(",", ".")) if is_number(cell) else np.nan


def numbers_in(cells: pd.Series) -> np.ndarray:
    """Return the numbers that a column holds, or none if its first cells are mostly text."""
    first = [cell_value(cell) for cell in cells[~cells.isin(MISSING)][:1000]]
    if 2 * np.isnan(first).sum() >= len(first):
        return np.empty(0)
    with suppress(InputError):
        return to_numbers(cells)
    values = np.array([cell_value(cell) for cell in cells.unique()])
    return values[~np.isnan(values)]
