"""GraphML, as NetworkX, igraph, Gephi and yEd write it.

NetworkX's reader is not used: it expands entities, leaves keys' defaults out of the nodes, and
refuses a value that contradicts its declared type.
"""

import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element

import numpy as np

from fastgm.graph import DEFAULT_NAMES
from fastgm.io.locations import Location
from fastgm.io.markup import number_edges, number_nodes, parse_xml, refuse_hyperedges
from fastgm.raw import RawGraph

# The data of a <graph> that fastgm reads and writes.
CLASS_KEY, NAME_KEY, ROLES_KEY = "class", "fastgm.name", "fastgm.roles"

_TYPES: dict[str, Callable[[str], Any]] = {
    "boolean": lambda text: {"true": 1, "1": 1, "false": 0, "0": 0}[text.lower()],
    "int": int,
    "integer": int,
    "long": int,
    "float": float,
    "double": float,
}


class Key(NamedTuple):
    """The declaration of an attribute."""

    name: str
    domain: str
    convert: Callable[[str], Any]
    default: str | None

    def value(self, text: str | None) -> Any:
        """The value in its declared type if it has that type, or else as text."""
        text = text.strip() if text else ""
        try:
            return self.convert(text)
        except (KeyError, ValueError):
            return text or None


def read_graphml(file: Location) -> list[RawGraph]:
    """Every top-level graph of a file, with the nodes and edges of the graphs nested in it."""
    root = parse_xml(file)
    graphs = root.findall("graph")
    if root.tag != "graphml" or not graphs:
        raise ValueError(f"{file} is not a GraphML file: it has no <graph> inside <graphml>.")
    keys = {
        key.get("id"): Key(
            key.get("attr.name", key.get("id", "")),
            key.get("for", "all"),
            _TYPES.get(key.get("attr.type", "").lower(), str),
            key.findtext("default") or None,
        )
        for key in root.findall("key")
    }
    return [
        _read_graph(file, graph, keys, file.name if len(graphs) == 1 else graph.get("id", str(at)))
        for at, graph in enumerate(graphs)
    ]


def _read_graph(file: Location, graph: Element, keys: Mapping[Any, Key], name: str) -> RawGraph:
    refuse_hyperedges(file, graph, "hyperedge")
    nodes, edges = list(graph.iter("node")), list(graph.iter("edge"))
    ids = [node.get("id") for node in nodes]
    ends = number_edges(file, edges, ("source", "target"), number_nodes(file, ids))
    default = "true" if graph.get("edgedefault", "").lower() == "directed" else "false"
    own = {key: value for key, (value,) in _columns(file, [graph], keys, "graph").items()}
    label = own.get(CLASS_KEY)
    return RawGraph(
        len(nodes),
        ends,
        _columns(file, nodes, keys, "node"),
        _columns(file, edges, keys, "edge"),
        node_names=ids,
        name=str(own.get(NAME_KEY, name)),
        declared=_roles(file, own[ROLES_KEY]) if ROLES_KEY in own else {},
        label=None if label == "" else label,
    ).with_arcs(np.array([edge.get("directed", default) in ("true", "1") for edge in edges]))


def _columns(
    file: Location, elements: Sequence[Element], keys: Mapping[Any, Key], domain: str
) -> dict[str, list[Any]]:
    columns = {
        key.name: [key.value(key.default)] * len(elements)
        for key in keys.values()
        if key.default is not None and key.domain in (domain, "all")
    }

    def column(name: str) -> list[Any]:
        if name not in columns:
            columns[name] = [None] * len(elements)
        return columns[name]

    for row, element in enumerate(elements):
        for data in element.findall("data"):
            if (key := keys.get(data.get("key"))) is None:
                raise ValueError(f"{file}: no <key> declares {data.get('key')!r}. Add one.")
            if not len(data):
                column(key.name)[row] = key.value(data.text)
                continue
            for name, value in _drawn_values(data).items():
                if column(name)[row] is None:
                    column(name)[row] = value
    # yEd and igraph write empty data for attributes that nobody has filled in.
    return {name: values for name, values in columns.items() if not set(values) <= {None, ""}}


def _drawn_values(data: Element) -> dict[str, str | None]:
    """The position and the first label in yEd's drawing of a node or an edge."""
    values: dict[str, str | None] = {}
    for part in data.iter():
        tag = part.tag.rpartition(":")[2]
        if tag == "Geometry":
            values = {"x": part.get("x"), "y": part.get("y")} | values
        elif tag in ("NodeLabel", "EdgeLabel") and not values.get("label"):
            values["label"] = (part.text or "").strip()
    return values


def _roles(file: Location, text: Any) -> dict[str, tuple[str, ...]]:
    try:
        roles = json.loads(text)
        return {role: tuple(map(str, roles[role])) for role in DEFAULT_NAMES if roles.get(role)}
    except (AttributeError, TypeError, ValueError):
        raise ValueError(f"{file}: the data {ROLES_KEY!r} is damaged. Remove it.") from None
