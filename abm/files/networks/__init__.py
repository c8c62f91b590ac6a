"""Read a network from a file, and ask whenever the file could be a different network.

A column is read unasked if a keyword, a known name or the file's format says what it holds. If any
other column could hold nodes or weights, the error shows the first rows and the call for each way
to read them. `formats` parses every file into a table of nodes and a table of edges, `ends` and
`edge_attributes` apply this rule, and `build` makes the network.
"""

import contextlib
from typing import Annotated, Literal

from abm.errors import AmbiguousFileError, as_code
from abm.files.networks.build import build_network
from abm.files.networks.formats import parse_file
from abm.files.networks.node_table import add_node_table
from abm.files.networks.parsed import ReadOptions
from abm.files.reading import InputFile
from abm.files.reading.sheets import TableSource, open_input
from abm.networks.groups import assign_groups
from abm.networks.sparse import SparseNetwork
from abm.parameters import Param, check_values, declared, documented

Column = str | int | None
Several = str | int | list[str | int] | None
_FOR_NODE_TABLE = ("node_id", "node_missing", "node_row_names", "node_sheet", "node_encoding")


@documented
def load_network(
    path: TableSource,
    *,
    nodes: Annotated[TableSource | None, Param("A table with a row for each node.")] = None,
    group: Annotated[Several, Param("The groups' node attribute, or two edge columns.")] = None,
    directed: Annotated[bool | None, Param("Whether edges are arcs.")] = None,
    reverse: Annotated[bool, Param("Turn every arc round.")] = False,
    source: Annotated[Column, Param("The column where edges start.")] = None,
    target: Annotated[Several, Param("The column or columns where edges end.")] = None,
    weight: Annotated[Column, Param('The weights\' column or attribute, or "none".')] = None,
    time: Annotated[Column, Param("The column or attribute with each contact's time.")] = None,
    relation: Annotated[Several, Param('Which relations to read, or "all".')] = None,
    negative: Annotated[Literal["drop"] | None, Param("What to do with negative ties.")] = None,
    component: Annotated[Literal["largest"] | None, Param("The component to keep.")] = None,
    missing: Annotated[Several, Param("The marks for nobody or no answer; or false.")] = None,
    ignore_case: Annotated[bool | None, Param("Whether Ann and ann are one node.")] = None,
    drop_blank: Annotated[Several, Param("Leave out the nodes that lack this attribute.")] = None,
    header: Annotated[bool | None, Param("Whether the first row names the columns.")] = None,
    row_names: Annotated[bool | None, Param("Whether the header skips the first column.")] = None,
    matrix: Annotated[bool | None, Param("Whether the table is an adjacency matrix.")] = None,
    two_mode: Annotated[bool | None, Param("Whether ties join two kinds of node.")] = None,
    node_id: Annotated[Column, Param('The node table\'s column of ids, or "position".')] = None,
    node_missing: Annotated[Several, Param("The node table's marks for no answer.")] = None,
    node_row_names: Annotated[bool | None, Param("As row_names, for the node table.")] = None,
    sheet: Annotated[str | None, Param("The workbook's sheet of edges.")] = None,
    node_sheet: Annotated[str | None, Param("The workbook's sheet of nodes.")] = None,
    encoding: Annotated[str, Param("The files' text encoding.")] = "utf-8",
    node_encoding: Annotated[str | None, Param("The node table's, if it differs.")] = None,
) -> SparseNetwork:
    """Read a network from a file or a DataFrame.

    If the file could be read in two ways, the error gives the call for each. Repeated edges add
    their weights, self-loops are dropped, and isolated nodes stay. An arc u→v means that u picks v.
    A column is given by its name, or by its number from 1.

    Parameters
    ----------
    path
        An edge list or an adjacency matrix as text, an Excel workbook or a DataFrame; or a GML,
        GraphML, GEXF, Pajek, UCINET DL or Matrix Market file. A file may be gzipped.

    Examples
    --------
    >>> load_network("edges.csv", nodes="nodes.csv", group="party")  # doctest: +SKIP
    <SparseNetwork: 105 nodes, 441 edges>
    """
    given = check_values(KEYWORDS, locals())
    try:
        return _load(path, ReadOptions(given))
    except AmbiguousFileError as question:
        question.call_start = f"abm.load_network({as_code(path)}"
        question.given = {n: v for n, v in given.items() if repr(v) != repr(KEYWORDS[n].default)}
        raise question.with_traceback(None) from None


KEYWORDS = {name: keyword for name, keyword in declared(load_network).items() if name != "path"}


def _load(path: TableSource, options: ReadOptions) -> SparseNetwork:
    file = open_input(path, options.encoding, options.sheet)
    parsed = parse_file(file, options)
    if options.nodes is not None:
        add_node_table(parsed, node_file := _open_node_file(options), options)
    elif any(getattr(options, name) not in (None, []) for name in _FOR_NODE_TABLE):
        raise file.error("that keyword needs a node table; give one with nodes=")
    if not len(parsed.nodes):
        raise file.error("holds no nodes")
    network = build_network(parsed, options)
    if options.nodes is not None and node_file.has_same_rows(file):
        network.notes.pop("ignored", None)  # the same table, so its columns are node attributes
        network.ignored_columns = ()
    network = network.largest_component() if options.component else network
    if (group := options.group) is not None:
        # Report a wrong attribute now. Random groups and communities wait for a model's seed.
        lazy = group in ("random", "communities")
        network.group = group if lazy else assign_groups(network, group).source
    return network


def _open_node_file(options: ReadOptions) -> InputFile:
    encoding = options.node_encoding or options.encoding
    file = open_input(options.nodes, encoding, options.node_sheet, "node_")
    if options.node_encoding is None and file.encoding != "utf-8":
        # UTF-8 read as another encoding gives no error, only garbled names.
        with file.open_bytes() as stream, contextlib.suppress(UnicodeError):
            if not stream.read().decode().isascii():
                choices = {
                    f"it is {name.upper()} text": {"node_encoding": name}
                    for name in ("utf-8", encoding)
                }
                raise file.question(f"would be garbled if it were read as {encoding}", choices)
    return file
