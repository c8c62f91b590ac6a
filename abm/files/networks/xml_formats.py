"""GraphML and GEXF, whatever namespaces they use. networkx refuses many real files of both."""

from collections import defaultdict
from xml.parsers import expat

from abm.errors import InputError
from abm.files.networks.gexf_times import TIME_KEYS, NodeHistories, Period, read_period
from abm.files.networks.parsed import ParsedNetwork
from abm.files.networks.records import Attributes, Records
from abm.files.reading import InputFile

_GEXF_ATTRIBUTES = {"node": ["label"], "edge": ["weight", "kind"]}
_IS_DIRECTED = dict.fromkeys(["directed", "true", "1"], True)
_IS_DIRECTED |= dict.fromkeys(["undirected", "mutual", "false", "0"], False)
_MAX_DEPTH = 200


def read_xml(file: InputFile, form: str) -> ParsedNetwork:
    """Read "GraphML" or "GEXF", which hold the same things under different tags."""
    reader = _XmlReader(file)
    # Under the default encoding the parser gets bytes, so that the file can declare its own.
    with file.open_bytes() if file.encoding == "utf-8" else file.open_text() as stream:
        try:
            while chunk := stream.read(1 << 16):
                reader.parser.Parse(chunk)
            reader.parser.Parse(chunk, True)
        except InputError:
            raise
        except (expat.ExpatError, ValueError, LookupError) as error:
            raise reader.error(f"broken XML: {str(error).partition(': line')[0]}") from None
    if len(reader.directions) > 1:
        raise file.error("holds a second graph; keep one in a file")
    directed = _IS_DIRECTED.get("".join(reader.directions), False if form == "GEXF" else None)
    # igraph numbers the nodes n0, n1 and so on, and keeps their names in an attribute.
    numbered = form == "GraphML" and all(n == f"n{k}" for k, n in enumerate(reader.nodes))
    moments = reader.histories.keep_last_wave()
    parsed = reader.finish(form, directed, ["name"] if numbered else [])
    if moments:
        parsed.notes["last wave"] = ", ".join(moments)
    return parsed


class _XmlReader(Records):
    """Adds nodes and edges as the parser reports each element's start and end."""

    def __init__(self, file: InputFile) -> None:
        super().__init__(file)
        self.directions: list[str] = []  # one for each graph
        self.titles: dict[tuple[str, str], str] = {}  # by "node", "edge" or "all", and key
        self.defaults: dict[str, Attributes] = defaultdict(dict)
        self.title, self.text = "", list[str]()  # the latest attribute declared, and text read
        # For each open element: what it describes, such as "node"; the attributes of that; and
        # the attribute, if any, whose value is the element's text.
        self.opened: list[tuple[str, Attributes, str]] = [("", {}, "")]
        self.histories = NodeHistories()
        self.edge_periods: dict[str, Period] = {}  # of the timed values that the latest edge keeps
        self.parser = parser = expat.ParserCreate()
        parser.StartElementHandler, parser.EndElementHandler = self.start, self.end
        parser.CharacterDataHandler, parser.buffer_text = self.text.append, True
        parser.EntityDeclHandler = parser.AttlistDeclHandler = self.forbid

    def start(self, tag: str, attributes: Attributes) -> None:
        tag, get, name = tag.rpartition(":")[2], attributes.get, ""
        kind, values, _ = self.opened[-1]
        if tag in ("data", "attvalue"):
            key = get("key") or get("for") or get("id", "")
            name = self.titles.get((kind, key)) or self.titles.get(("all", key), key)
            if tag == "attvalue" and not TIME_KEYS.isdisjoint(attributes):
                self.add_timed_value(kind, values, name, attributes)
                name = ""
        elif tag in ("node", "edge"):
            kind, values = tag, self.defaults["all"] | self.defaults[tag]
            for key in _GEXF_ATTRIBUTES[tag]:
                if get(key):
                    values[key] = attributes[key]
            line = self.parser.CurrentLineNumber
            if tag == "node":
                self.add_node(line, get("id"), values)
            else:
                arc = _IS_DIRECTED.get((get("directed") or get("type", "")).lower())
                self.add_edge(line, get("source", ""), get("target", ""), arc, values)
                self.edge_periods.clear()
        elif tag in ("position", "Geometry"):  # Gephi's and yEd's
            values |= {axis: get(axis, "") for axis in "xy"}
        elif tag in ("NodeLabel", "EdgeLabel"):  # yEd's, which yield to a declared label
            values, name = {} if "label" in values else values, "label"
        elif tag == "attributes":
            kind = get("class", "node")
        elif tag in ("key", "attribute"):  # each declares an attribute
            kind, key = get("for", kind or "all"), get("id", "")
            self.title = get("attr.name") or get("title") or key
            is_weight = kind == "edge" and "weight" in (key.lower(), self.title.lower())
            self.titles[kind, key] = self.title = "weight" if is_weight else self.title
        elif tag == "default":
            values, name = self.defaults[kind], self.title
        elif tag == "hyperedge":
            raise self.error("a hyperedge joins more than two nodes")
        elif tag == "graph":
            values = {}
            if not kind:  # it is not nested in a node
                self.directions.append((get("edgedefault") or get("defaultedgetype", "")).lower())
        if name or tag == "edge":
            self.text[:] = [get("value", "")]
        if len(self.opened) > _MAX_DEPTH:
            raise self.error(f"elements are nested more than {_MAX_DEPTH} deep")
        self.opened.append((kind, values, name))

    def add_timed_value(self, kind: str, values: Attributes, name: str, tag: Attributes) -> None:
        """An edge keeps its latest value. A node's must wait until every wave is known."""
        try:
            period, value = read_period(tag), tag.get("value", "").strip()
        except ValueError:
            raise self.error(f'a time of "{name}" is neither a number nor a date') from None
        if kind == "node":
            self.histories.add(values, name, period, value)
        elif value and period >= self.edge_periods.get(name, period):
            self.edge_periods[name], values[name] = period, value

    def end(self, tag: str) -> None:
        _, values, name = self.opened.pop()
        if name:
            if value := "".join(self.text).strip():
                values[name] = value
            self.text.clear()

    def forbid(self, *declaration: object) -> None:
        raise self.error("declares entities or attributes, which could expand without bound")

    def error(self, cause: str) -> InputError:
        return self.file.error(cause, self.parser.CurrentLineNumber)
