"""A table with a row for each node, which adds attributes and isolated nodes to a network."""

import re
from difflib import get_close_matches
from functools import partial
from itertools import chain

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from abm.errors import Choices, counted
from abm.files.networks.column_names import is_node_header, meaning
from abm.files.networks.labels import refuse_note, to_ids, to_labels
from abm.files.networks.letter_case import lower_case
from abm.files.networks.parsed import ParsedNetwork, ReadOptions
from abm.files.reading import InputFile, Table, fold, is_number, to_values
from abm.files.reading.cells import SHEET_ERROR_CAUSE, SHEET_ERRORS, find_name, is_word, refuse

POSITION = "position"  # as `node_id`, this says that row k describes node k
_YEAR = re.compile(r"(19|20)\d\d")
_MAX_COMPARED = 10_000  # names, in the search for a near match


def add_node_table(parsed: ParsedNetwork, file: InputFile, options: ReadOptions) -> None:
    """Add the table's attributes, and put the nodes in its order. It must list every node."""
    nodes = parsed.nodes.index.astype(str)
    table = Table(file, partial(is_node_header, asked=[options.group, options.node_id]))
    header = _has_header(table, nodes) if file.header is None else file.header
    table.set_header(header, row_names=options.node_row_names)
    frame = table.read()
    for _, cells in frame.items():
        refuse(cells, cells.isin(SHEET_ERRORS), SHEET_ERROR_CAUSE)
    # A survey that is its own node table describes each respondent, and not those she named.
    respondents = [n for n in options.source if n in frame and file.has_same_rows(parsed.file)]
    node_id = options.node_id or "".join(respondents) or _find_id_column(frame, nodes, table)
    if {".clu", ".vec"} & set(map(str.lower, file.path.suffixes)):  # Pajek's, named by the file
        frame, node_id = frame.rename(columns={"column 1": file.path.name.split(".")[0]}), POSITION
    in_order = _nodes_in_order(parsed, len(frame))
    if node_id != POSITION or POSITION in frame:
        ids = frame.pop(node_id := find_name(node_id, table.names, file))
        listed = (to_ids(ids, file) if nodes.str.isdecimal().all() else pd.Index(ids)).astype(str)
        refuse(ids, listed.duplicated() | (listed == ""), "is listed twice")
        if options.ignore_case:
            nodes = _spelled_as_listed(nodes, listed, ids)
        if listed[-1] not in nodes:
            refuse_note(ids.to_frame())
    elif table.separator == " " and all(is_word(cell) for row in table.rows for cell in row):
        file.separator, options.node_id = "\t", POSITION  # one label a line, spaces and all
        return add_node_table(parsed, file, options)
    elif (listed := in_order) is None:
        raise file.error(f"its {len(frame):,} rows cannot be the {len(nodes):,} nodes in order")
    if len(missing := nodes[listed.get_indexer(nodes) < 0]):
        examples = ", ".join(_with_near_match(name, listed) for name in missing[:5])
        cause = (
            f'column "{node_id}" lacks {counted(len(missing), "node")}, such as {examples}. '
            "Correct any misspelling. Add a row for anyone else, such as a person who was named "
            "but did not answer, or delete the ties to them. "
            "If the ids are in another column, give node_id="
        )
        choices: Choices = {}
        if lower_case(missing).isin(lower_case(listed)).any():
            choices["names that differ only in letter case are one person"] = {"ignore_case": True}
        if in_order is not None:
            choices["its rows are in order"] = {"node_id": POSITION}
        raise file.question(cause, choices)
    parsed.nodes.index = nodes
    parsed.reindex(listed)
    added = {name: _values(cells, options.node_missing).array for name, cells in frame.items()}
    parsed.nodes = pd.DataFrame(dict(parsed.nodes) | added, listed).set_axis(to_labels(listed))
    parsed.nodes.attrs["columns"] = table.names  # for a group given by its column's number
    parsed.notes["node ids"] = f"{node_id}, in {file.path.name}"


def _spelled_as_listed(nodes: pd.Index, listed: pd.Index, ids: pd.Series) -> pd.Index:
    """Return the nodes' names in the letter case that the node table gives them."""
    refuse(ids, lower_case(listed).duplicated(), "is listed twice, if letter case is ignored")
    rows = lower_case(listed).get_indexer(lower_case(nodes))
    if pd.Index(rows[rows >= 0]).has_duplicates:
        raise ids.attrs["file"].error("has one row for two nodes that differ only in letter case")
    return nodes.where(rows < 0, listed[rows])


def _values(cells: pd.Series, marks: list[str]) -> pd.Series:
    """Return an attribute's values, with a blank for each mark of a missing answer."""
    if not marks:
        return to_values(cells)
    # pandas writes 99 as 99.0 in a column that has blanks or fractions.
    plain = cells.str.replace(r"[.,]0+$", "", regex=True)
    return to_values(cells.mask(cells.isin(marks) | plain.isin(marks), ""))


def _with_near_match(name: str, listed: pd.Index) -> str:
    """Quote a name, with the listed one that it may be a misspelling of."""
    known = {other.casefold(): other for other in listed[:_MAX_COMPARED] if is_word(other)}
    close = get_close_matches(name[:60].casefold(), known, n=1, cutoff=0.75)
    return f'"{name[:60]}"' + (f' (did you mean "{known[close[0]]}"?)' if close else "")


def _has_header(table: Table, nodes: pd.Index) -> bool:
    """The first row is the header unless it is a node, or has a number or another row's value."""
    first, *rest = table.rows
    numbers, is_node = any(map(is_number, first)), first[0] in nodes
    recurs = any(cell == other for row in rest for cell, other in zip(first, row, strict=False))
    is_data = is_node or recurs or numbers or (table.width, len(rest) + 1) == (1, len(nodes))
    if not is_data or (table.has_header and (numbers or not is_node)):
        return True
    unplaced = rest[1:] and not (is_node or recurs or rest[0][0] in nodes)
    if unplaced and first[1:] and is_word(first[0]):
        cause = 'cannot tell a title from the header; delete the title, or call the ids "id"'
        raise table.file.error(cause, table.line)
    # A panel's waves are often named by their years.
    has_years = any(map(_YEAR.fullmatch, first)) and not any(map(_YEAR.fullmatch, chain(*rest)))
    if has_years and is_word(first[0]) and not is_node:
        cause = 'cannot tell whether this row is the header; if it is, call the ids "id"'
        raise table.file.error(cause, table.line)
    return False


def _find_id_column(frame: pd.DataFrame, nodes: pd.Index, table: Table) -> str:
    """Return the column that lists the nodes. Of several, one called id wins, or else we ask."""
    names = pa.array(nodes, pa.string())
    spelled = {name: pa.array(cells.str.removesuffix(".0")) for name, cells in frame.items()}
    found = {name: pc.is_in(names, cells).true_count for name, cells in spelled.items()}
    if max(found.values()) < len(nodes):  # the two files may differ in letter case
        names = pc.utf8_lower(names)
        found = {n: pc.is_in(names, pc.utf8_lower(c)).true_count for n, c in spelled.items()}
    ids = [name for name in frame if fold(name).endswith("id") or fold(name) in ("node", "vertex")]
    unique = [name for name in frame if name in ids or frame[name].is_unique]
    if not (fitting := [name for name in unique if 2 * found[name] >= len(nodes)]):
        lone = table.width == 1 or (table.separator == " " and not unique)
        return POSITION if lone else max(found, key=found.__getitem__)
    fitting = [name for name in fitting if meaning(name) != "row"] or fitting
    if "index" not in map(fold, fitting):  # which is the key in some files, and a counter in others
        fitting = [name for name in fitting if name in ids] or fitting
    if not all(frame[name].equals(frame[fitting[0]]) for name in fitting):
        choices = {f'the edges use "{name}"': {"node_id": name} for name in fitting}
        raise table.file.question("more than one column lists the nodes", choices)
    return fitting[0]


def _nodes_in_order(parsed: ParsedNetwork, rows: int) -> pd.Index | None:
    """Return the node for each row if row k describes node k, or None if that cannot be."""
    nodes = parsed.nodes.index
    if not parsed.lists_nodes:
        if nodes.dtype.kind != "i":
            return None
        if nodes[-1] == rows - (nodes[0] == 0):  # gaps in the numbers are isolated nodes
            nodes = pd.RangeIndex(nodes[-1] + 1 - rows, nodes[-1] + 1)
    return nodes.astype(str) if rows == len(nodes) else None
