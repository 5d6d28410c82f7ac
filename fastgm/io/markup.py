"""What the XML formats share: a parser that fetches and expands nothing, and node ids."""

from collections.abc import Mapping, Sequence
from typing import Any, NoReturn
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

import numpy as np

from fastgm.io.locations import Location


def parse_xml(file: Location) -> Element:
    """The root element. Tags keep their prefixes, and default namespaces are ignored."""

    def refuse_entity(name: str, *_: Any) -> NoReturn:
        raise expat.ExpatError(f"entities are not expanded, so replace &{name}; with its text")

    builder = TreeBuilder()
    parser = expat.ParserCreate()
    parser.buffer_text = True
    parser.StartElementHandler = builder.start
    parser.EndElementHandler = builder.end
    parser.CharacterDataHandler = builder.data
    parser.EntityDeclHandler = parser.SkippedEntityHandler = refuse_entity
    content = file.read_bytes()
    try:
        parser.Parse(content, True)
    except (expat.ExpatError, LookupError, ValueError) as error:
        raise ValueError(f"{file} is not readable XML: {error}.") from None
    return builder.close()


def number_nodes(file: Location, ids: Sequence[Any]) -> dict[Any, int]:
    """Number the nodes in the order of the file."""
    numbers = dict(zip(ids, range(len(ids)), strict=True))
    if None in numbers:
        raise ValueError(f"{file}: node number {numbers[None] + 1} has no id. Give it one.")
    if len(numbers) < len(ids):
        repeated = next(node for number, node in enumerate(ids) if numbers[node] != number)
        raise ValueError(f"{file}: two nodes have the id {repeated!r}. Give each its own.")
    return numbers


def number_edges(
    file: Location, edges: Sequence[Element], ends: tuple[str, str], numbers: Mapping[Any, int]
) -> np.ndarray:
    """The node numbers that the XML attributes `ends` of each edge refer to."""
    try:
        flat = [numbers[edge.get(end)] for edge in edges for end in ends]
    except KeyError as error:
        (node,) = error.args
        if node is None:
            raise ValueError(f"{file}: every edge needs {ends[0]!r} and {ends[1]!r}.") from None
        raise ValueError(
            f"{file}: an edge ends at {node!r}, but no node has that id. Add the node."
        ) from None
    return np.array(flat, dtype=np.int64).reshape(-1, 2)


def refuse_hyperedges(file: Location, graph: Element, tag: str) -> None:
    if next(graph.iter(tag), None) is not None:
        raise ValueError(f"{file} has a <{tag}>, but an edge joins two nodes: use <edge>.")
