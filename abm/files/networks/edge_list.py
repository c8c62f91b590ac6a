"""Edge lists: CSV and Gephi tables, surveys, SNAP and KONECT files, and what networkx writes."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from abm.errors import Choices
from abm.files.networks.column_names import are_one_kind, resembles_rows
from abm.files.networks.edge_attributes import cell_value, is_harmless
from abm.files.networks.ends import find_ends
from abm.files.networks.labels import number_nodes, refuse_note
from abm.files.networks.letter_case import ask_about_spellings, merge_spellings
from abm.files.networks.parsed import ParsedNetwork, ReadOptions, check_promised_nodes
from abm.files.reading import InputFile, Table, is_number, to_values
from abm.files.reading.cells import MISSING, refuse

KONECT = re.compile(r"%\s*(sym|asym|bip)\b[ \t]*(\w*).*\n(?:%\s*\d+\s+(\d{1,18})\s+(\d{1,18})\s)?")
_NOBODY = [*MISSING, "-", ".", "?", "none", "None"]
_LIST_MARKS = ",;|\n"
_DICT_AT_END = re.compile(r"(?m)^([^{\n]*+)(?<=[ \t,;|])(\{(?:'.*)?\}) *$")
_STATED_DIRECTION = re.compile(
    r"(?im)^\W*?(un)?directed\W*$|\b(un)?directed,? (?:\w+ )?(?:multi)?(?:graph|network)"
)


def read_edge_list(table: Table, options: ReadOptions) -> ParsedNetwork:
    """Read a table with a row for each edge, or for each person and those whom she named."""
    if table.width < 2:
        raise table.file.error("an edge needs a source and a target, not one cell", table.line)
    konect = KONECT.search(table.comments)
    header = not konect and (table.has_header if options.header is None else options.header)
    names = [] if header else _implied_names(table, options, bool(konect))
    row_names = options.row_names
    if row_names is None and len(table.rows[0]) == 2 and "3" in (options.weight, options.time):
        row_names = False  # the two names are the ends', so the third column is not one of them
    table.set_header(header, names, allow_repeats=True, row_names=row_names)
    first = table.read(first_block=True)
    # networkx may end each line with a dict, whose keys then count as further columns.
    dicts = first.columns[-1] if first.iloc[:, -1].str.match(r"\{['}]").any() else ""
    keys = _expand_dicts(first.pop(dicts)) if dicts else {}
    options.find_columns([*table.names, *keys], table.file)
    ends, readings = find_ends(first, table, options)

    # Leaving out the columns that cannot matter saves their memory.
    used = [*ends, *options.group_columns, options.weight, options.time]
    skipped = [n for n in first if n not in used and not options.relation and is_harmless(first[n])]
    frame = table.read(skip=skipped)
    for key, cells in _expand_dicts(frame.pop(dicts)).items() if dicts else ():
        frame[key] = cells
    parsed = _make_edges(frame, ends, table, options)
    parsed.ignored = [name for name in first if name not in used] if ends[2:] else skipped
    parsed.readings = readings
    if options.ignore_case:
        merge_spellings(parsed)
    elif options.ignore_case is None and options.nodes is None:  # a node table says who is who
        ask_about_spellings(parsed)
    parsed.weight_names = ["weight"] if dicts else []
    if stated := _STATED_DIRECTION.search(table.comments):
        parsed.directed = not (stated[1] or stated[2])
    if konect:
        _apply_konect_header(parsed, *konect.groups("0"))
    elif options.two_mode:
        _split_modes(parsed, ends[:2] if table.header else ["left", "right"])
    elif options.two_mode is None and _may_have_two_modes(parsed, ends, table, options):
        cause = f"the same number under {ends[0]} and {ends[1]} may stand for two different nodes"
        choices = {"they differ": {"two_mode": True}, "they are the same": {"two_mode": False}}
        raise table.file.question(cause, choices)
    return parsed


def _implied_names(table: Table, options: ReadOptions, is_konect: bool) -> list[str]:
    """Name those columns of a table without a header whose meaning its format or shape settles."""
    if is_konect:
        return ["source", "target", "weight", "time"][: table.width]
    first, last = (pd.Series([cell_value(row[k]) for row in table.rows]) for k in (0, -1))
    if options.weight or options.time:
        return []
    if (options.source, options.target) == (["2"], ["3"]) and _could_be_times(first, 1):
        return ["time"] + [""] * (table.width - 1)  # contacts, as SocioPatterns lists them
    is_weighted = table.width == 3 and (last % 1 > 0).any() and not _could_be_times(last, 10)
    return ["", "", "weight"] if is_weighted else []  # as networkx writes them


def _could_be_times(values: pd.Series, few: int) -> bool:
    """Whether numbers are mostly above 1,000, or rise through more than a `few` values."""
    rising = values.is_monotonic_increasing and values[values > 0].nunique() > few
    return values.min() >= 0 and (rising or values.median() > 1000)


def _make_edges(
    frame: pd.DataFrame, ends: list[str], table: Table, options: ReadOptions
) -> ParsedNetwork:
    """Make an edge of each row and target, unless one of its ends means nobody."""
    is_survey = len(ends) > 2
    missing = options.missing
    nobody = MISSING + missing if missing or (is_survey and options.ask_about_missing) else [""]
    first_line, last_rows = frame.index[0], frame[ends[:2]].tail(100)
    labels, positions = number_nodes(frame, ends, nobody)
    for name, end in zip(ends[:1] if is_survey else ends, positions, strict=False):
        if not missing and end.min() < 0:
            cause = f'{name} is empty; if the line is a note, start it with "# "'
            choices = {"an empty cell or NA means nobody": {"missing": "NA"}}
            raise table.file.question(cause, choices, frame.index[end.argmin()])
    nodes, (source, target, *more) = pd.DataFrame(index=labels), positions
    if options.group_columns:
        nodes["group"] = _pop_groups(frame, options.group_columns, positions, labels)
    if is_survey:  # its other columns describe the person, and not her ties
        wanted = [name for name in frame if name in (options.weight, options.time)]
        frame = pd.concat([frame[wanted]] * len(ends[1:]))
        source, target = np.tile(source, len(ends[1:])), np.concatenate([target, *more])
    if not (tie := (source >= 0) & (target >= 0)).all():
        source, target, frame = source[tie], target[tie], frame[tie]
    form = f"edge list, from {ends[0]} to {', '.join(ends[1:])}"
    form += "" if table.header else f'; no header, so "{" ".join(table.rows[0])[:60]}" is an edge'
    parsed = ParsedNetwork(table.file, form, nodes, source, target, frame, lists_nodes=False)
    if _stands_alone(positions, -1):
        refuse_note(last_rows)
    elif is_survey and options.header is None and table.header:
        _ask_about_second_header(positions, table.file, first_line)
    if options.header is None and not table.header:
        _ask_about_header(positions, table)
    if options.two_mode is None and labels.dtype.kind != "i":
        _ask_about_lists(labels, positions[0], table.file)
    if options.header is None and labels.dtype.kind != "i" and labels.isin(ends[:2]).sum() == 2:
        raise table.file.error("the header row appears again among the edges; delete it there")
    if options.ask_about_missing:
        _ask_about_nobody(labels, positions, table.file)
    return parsed


def _pop_groups(
    frame: pd.DataFrame, names: list[str], ends: list[np.ndarray], labels: pd.Index
) -> pd.Series:
    """Return each node's group, from a column for the source's and a column for the target's."""
    file = frame.attrs["file"]
    if len(set(names) & set(frame)) != len(ends):
        raise file.error("group= takes one further column for each end")
    parts = [frame.pop(n).to_frame("group").assign(node=ends[k]) for k, n in enumerate(names)]
    pairs = pd.concat(parts).sort_index().drop_duplicates()
    pairs = pairs[~pairs["group"].isin(MISSING) & (pairs["node"] >= 0)]
    for line, node in pairs["node"][pairs["node"].duplicated()].items():
        raise file.error(f'node "{labels[node]}" has another group in an earlier row', line)
    return to_values(pairs["group"]).set_axis(labels[pairs["node"]])


def _stands_alone(ends: list[np.ndarray], row: int) -> bool:
    """Whether there are other rows, and none of them has this one's nodes."""
    own = [end[row] for end in ends if end[row] >= 0]
    return len(ends[0]) > 1 and sum(np.isin(end, own, kind="sort").sum() for end in ends) == len(
        own
    )


def _ask_about_header(ends: list[np.ndarray], table: Table) -> None:
    """Ask about a first row that is unlike the others, since it may be an unknown header."""
    first, *rest = table.rows
    odd = not (is_number(first[0]) or resembles_rows(first, rest))
    odd |= table.separator == "," and first == ["0", "1"] and len(rest) > 2  # as pandas writes
    if odd and _stands_alone(ends, 0):
        ways = {"it is a header or title": {"header": True}, "it is an edge": {"header": False}}
        raise table.file.question("no other row has the nodes of this one", ways, table.line)


def _ask_about_second_header(ends: list[np.ndarray], file: InputFile, line: int) -> None:
    """Ask about a survey's first row if it is full of strangers. Qualtrics puts questions there."""
    if all(end[0] >= 0 for end in ends) and _stands_alone(ends, 0):
        cause = "no other row has the names in this one; if it is a second header, delete it"
        raise file.question(cause, {"it is a respondent": {"header": True}}, line)


def _ask_about_lists(labels: pd.Index, source: np.ndarray, file: InputFile) -> None:
    """Ask about a target such as "Ann, Bob" that is no source, though one of its parts is."""
    marked = labels[labels.str.contains(f"[{_LIST_MARKS}]")]
    sources = set(labels[np.unique(source[source >= 0])]) if len(marked) else set()
    for label in marked.difference(list(sources)):
        if any(part.strip() in sources for mark in _LIST_MARKS for part in label.split(mark)):
            cause = (
                f'"{label[:60]}" looks like several names in one cell; give each its own column, '
                "as a spreadsheet's Text to Columns does, and list those columns in target="
            )
            raise file.question(cause, {"every cell is one name after all": {"two_mode": False}})


def _ask_about_nobody(labels: pd.Index, ends: list[np.ndarray], file: InputFile) -> None:
    """Ask about a usual mark for nobody that is never a source, or one word among numbers."""
    codes = [0, 99, 999] if ends[2:] else []  # as surveys use
    marks = labels[labels.isin(codes if labels.dtype.kind == "i" else _NOBODY)]
    marks = [str(mark) for mark in marks if labels.get_loc(mark) not in ends[0]]
    if labels.dtype.kind != "i":
        words = labels[~labels.str.match(r"\.?[0-9]")]  # which include -99
        marks += list(words) if 1 == len(words) < len(labels) - 2 else []
    if not (marks := list(dict.fromkeys(marks))):
        return
    quoted = " and ".join(f'"{mark}"' for mark in marks)
    ways: Choices = {"it means nobody": {"missing": marks[0]}, "it is a node": {"missing": False}}
    if marks[1:]:
        ways = {"they all mean nobody": {"missing": marks}}
        ways |= {f'only "{mark}" does': {"missing": mark} for mark in marks}
        ways["each is a node"] = {"missing": False}
    raise file.question(f"{quoted} could be a node, or mean nobody", ways)


def _may_have_two_modes(
    parsed: ParsedNetwork, ends: list[str], table: Table, options: ReadOptions
) -> bool:
    """Whether the two ends may be numbered separately, as users and films are."""
    source, target = parsed.source, parsed.target
    if parsed.nodes.index.dtype.kind != "i" or ends[2:] or not len(source):
        return False
    if table.header:
        explained = are_one_kind(ends) or (options.source and options.target)
        return bool(not explained and np.isin(source, target).any())
    # Without names, the signs are a row such as `1 1`, and a side that uses every number from the
    # lowest up but ends well before the other.
    short, long = sorted((source, target), key=np.max)
    ends_early = parsed.directed is None and len(source) > 20 and short.max() < 0.9 * long.max()
    return bool(ends_early and (source == target).any() and np.bincount(short).all())


def _split_modes(parsed: ParsedNetwork, sides: list[str], sizes: Sequence[int] = ()) -> None:
    """Make sources and targets different nodes. `sizes` adds each side's isolated nodes."""
    labels, ends = parsed.nodes.index, (parsed.source, parsed.target)
    left, right = [pd.RangeIndex(1, n + 1) for n in sizes] or [labels[np.unique(e)] for e in ends]
    parsed.source = left.get_indexer(labels)[parsed.source]
    parsed.target = right.get_indexer(labels)[parsed.target] + len(left)
    nodes = {f"{s} {n}": s for s, own in zip(sides, (left, right), strict=True) for n in own}
    parsed.nodes = pd.DataFrame({"side": list(nodes.values())}, index=list(nodes))


def _apply_konect_header(parsed: ParsedNetwork, kind: str, weights: str, *counts: str) -> None:
    """Apply a header such as `% bip unweighted`, and the next line's counts of nodes, if any."""
    if weights == "dynamic":
        raise parsed.file.error("adds and removes edges over time; list those of one moment")
    parsed.directed, labels = kind == "asym", parsed.nodes.index
    sizes = []
    if labels.dtype.kind == "i" and labels[0] >= 1:  # numbers that no edge uses are isolated nodes
        highest = labels[[parsed.source.max(initial=0), parsed.target.max(initial=0)]]
        sizes = np.maximum(highest, list(map(int, counts))).tolist()
    if kind == "bip":
        check_promised_nodes(sum(sizes), parsed.file)
        _split_modes(parsed, ["left", "right"], sizes)
    elif sizes and int(counts[0]) >= labels[-1]:
        check_promised_nodes(sizes[0], parsed.file)
        parsed.reindex(pd.RangeIndex(1, sizes[0] + 1))


def quote_dicts(text: str) -> str:
    """Quote the `{'weight': 2}` with which networkx ends a line, so that it is one cell."""
    if "{" not in text:
        return text
    return _DICT_AT_END.sub(lambda line: line[1] + '"' + line[2].replace('"', "'") + '"', text)


def _expand_dicts(dicts: pd.Series) -> dict[str, pd.Series]:
    """Return a column for each key in a column of dicts, which are searched and never evaluated."""
    refuse(dicts, ~dicts.str.fullmatch(r"(\{.*\})?"), "is not a dict like those above it")
    without_values = " ".join(dicts.str.replace(r"': [^,]*", "':", regex=True).unique())
    keys = list(dict.fromkeys(re.findall(r"'([^']*)':", without_values)))[:100]
    value = r"': *(?:np\.\w+\()?'?(?P<value>[^,')}]*)"
    return {k: dicts.str.extract(f"'{re.escape(k)}{value}", expand=False).fillna("") for k in keys}
