"""Tell a file's format from its content, since real files carry any extension or none."""

import re
from collections.abc import Callable
from functools import partial

from abm.files.networks.adjacency import read_adjacency
from abm.files.networks.column_names import is_edge_header
from abm.files.networks.edge_list import KONECT, quote_dicts, read_edge_list
from abm.files.networks.gml import read_gml
from abm.files.networks.matrix_market import read_matrix_market
from abm.files.networks.pajek import read_pajek
from abm.files.networks.parsed import ParsedNetwork, ReadOptions
from abm.files.networks.ucinet import read_dl
from abm.files.networks.xml_formats import read_xml
from abm.files.reading import InputFile, Table

_OPENINGS: dict[str, Callable[[InputFile], ParsedNetwork]] = {
    r"\A(?=<)[\s\S]*<(\w+:)?graphml\b": partial(read_xml, form="GraphML"),
    r"\A(?=<)[\s\S]*<(\w+:)?gexf\b": partial(read_xml, form="GEXF"),
    r"\A%+ ?MatrixMarket": read_matrix_market,
    r"^\*(vertices|network)\b": read_pajek,
    r'(^|["\d] )graph\s*\[': read_gml,
    r"\Adl[\s,:]+(n[rcm]?[\s=]+\d|format\b)": read_dl,
}
# Other XML, JSON, DOT, multiline adjacency lists and LGL, any of which could pass for an edge list.
_OTHER_FORMATS = (
    r'<[?!]|<html|\{\s*"|\[\s*[{\[]|(strict )?(di)?graph\b.*\s?\{|(#.*\n)*\S+ \d+\n\S+ \{'
    r"|(# \S+\n)+([^#\s]+( [-+.\de]+)?\n)+# \S+\n"  # LGL's comments name the rows' source
)


def parse_file(file: InputFile, options: ReadOptions) -> ParsedNetwork:
    """Parse a file of any format into a table of nodes and a table of edges."""
    ends = options.source or options.target
    if parser := None if file.separator else _find_parser(file, options):
        parsed = parser(file)
        unused = options.matrix or options.header is not None or options.row_names is not None
    else:
        options.header = file.header if options.header is None else options.header
        asked = [options.weight, options.time, *options.source, *options.target]
        table = Table(file, partial(is_edge_header, asked=asked), quote_dicts)
        is_list = ends or options.matrix is False or KONECT.search(table.comments)
        if is_list or not (matrix := read_adjacency(table, options)):
            return read_edge_list(table, options)
        parsed, unused = matrix, False
    unused = unused or (options.missing and not parsed.may_hold_codes)
    unused = unused or (options.ignore_case and options.nodes is None)
    if unused or ends or options.group_columns or options.two_mode:
        raise file.error(f"is read as {parsed.format}, to which keywords for columns do not apply")
    return parsed


def _find_parser(file: InputFile, options: ReadOptions) -> Callable[..., ParsedNetwork] | None:
    """Return the parser for the file's format, or None for a table."""
    # Bytes that do not decode are for the parser to report: XML declares its own encoding.
    with file.open_bytes() as stream:
        start = stream.read(1 << 16).decode(file.encoding, "ignore").lstrip("\ufeff")
    start = "\n".join(filter(None, map(str.strip, start.replace("\0", "").splitlines())))
    for opening, parser in _OPENINGS.items():
        if re.search(opening, start, re.IGNORECASE | re.MULTILINE):
            return parser
    other = ".lgl" in file.path.suffixes or re.match(_OTHER_FORMATS, start, re.IGNORECASE)
    if other and not (options.source and options.target):
        raise file.error(
            "is not an edge list but LGL, JSON, DOT or a multiline adjacency list, it seems; save "
            "it as GraphML. If each of its rows is an edge after all, give source= and target="
        )
    return None
