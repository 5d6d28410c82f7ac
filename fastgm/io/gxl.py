"""GXL graphs, and the CXL files that list them with their classes."""

from collections.abc import Sequence
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np

from fastgm.io.locations import Location
from fastgm.io.markup import number_edges, number_nodes, parse_xml, refuse_hyperedges
from fastgm.raw import RawGraph


def read_gxl(file: Location) -> list[RawGraph]:
    """Every graph of a GXL file. Values stay text, as type tags are often wrong."""
    root = parse_xml(file)
    graphs = root.findall("graph")
    if root.tag != "gxl" or not graphs:
        raise ValueError(f"{file} is not a GXL file: it has no <graph> inside <gxl>.")
    return [
        _read_graph(file, graph, file.name if len(graphs) == 1 else graph.get("id", str(number)))
        for number, graph in enumerate(graphs)
    ]


def read_cxl(index: Location) -> list[RawGraph]:
    """The graphs that a CXL file lists, in its order."""
    graphs = []
    folder = index.parent
    for name, label in _entries(index):
        file = folder / name
        if not file.is_file():
            raise ValueError(f"{index} lists {name!r}, but there is no file {file}.")
        for graph in read_gxl(file):
            graph.label = label
            graphs.append(graph)
    return graphs


def cxl_classes(files: Sequence[Location]) -> dict[str, str | None]:
    """The classes by file name, if the CXL files beside a folder's GXL files list them all."""
    if files[0].suffix.lower() != ".gxl":
        return {}
    members: list[Location] = [*files[0].parent.iterdir()]
    indexes = [member for member in members if member.suffix == ".cxl" and member.name[0] != "."]
    entries = {entry for index in indexes for entry in _entries(index)}
    classes = dict(entries)
    agreed = len(classes) == len(entries)
    return classes if agreed and all(classes.get(file.name) for file in files) else {}


def _entries(index: Location) -> list[tuple[str, str | None]]:
    """The file names and classes of a CXL file, whatever its tags and counts say."""
    entries = [
        (element.attrib["file"].strip(), element.get("class", "").strip() or None)
        for element in parse_xml(index).iter()
        if "file" in element.attrib
    ]
    if not entries:
        raise ValueError(f'{index} lists no graphs: expected <print file="..." class="..."/>.')
    return entries


def _read_graph(file: Location, graph: Element, name: str) -> RawGraph:
    refuse_hyperedges(file, graph, "rel")
    nodes, edges = list(graph.iter("node")), list(graph.iter("edge"))
    mode = graph.get("edgemode", "").lower()
    default = "true" if mode in ("directed", "defaultdirected") else "false"
    ids = [node.get("id") for node in nodes]
    return RawGraph(
        len(nodes),
        number_edges(file, edges, ("from", "to"), number_nodes(file, ids)),
        _columns(nodes),
        _columns(edges),
        node_names=ids,
        name=name,
    ).with_arcs(np.array([edge.get("isdirected", default) == "true" for edge in edges]))


def _columns(elements: Sequence[Element]) -> dict[str, list[Any]]:
    columns: dict[str, list[Any]] = {}
    for row, element in enumerate(elements):
        for attribute in element.findall("attr"):
            name = attribute.get("name", "")
            if name not in columns:
                columns[name] = [None] * len(elements)
            value = attribute[0] if len(attribute) else attribute
            if len(value):
                columns[name][row] = [(part.text or "").strip() for part in value]
            else:
                columns[name][row] = (value.text or "").strip()
    return columns
