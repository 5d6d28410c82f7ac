"""GML, through NetworkX's parser."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from fastgm.convert import raw_from_networkx
from fastgm.io.locations import Location, read_text
from fastgm.raw import RawGraph

# Strings and comments are matched too, so that nothing inside them is.
_REPAIRS = re.compile(
    r'"[^"]*"|#.*|(?P<graph>\bgraph\s*\[)|(?P<mantissa>\s[+-]?\d+(?=[eE][+-]?\d))'
)


def read_gml(file: Location) -> list[RawGraph]:
    """The graph of a GML file. Nodes are named by their labels if those are distinct."""
    import networkx as nx

    text = _REPAIRS.sub(_repair, read_text(file))
    try:
        graph = nx.parse_gml(text, label=None)
    except nx.NetworkXError as error:
        raise ValueError(f"{file} is not readable GML: {error}.") from None
    except (AttributeError, IndexError, RecursionError, TypeError, ValueError):
        raise ValueError(f"{file} is not readable GML: check its quotes and brackets.") from None
    for *_, record in (*graph.nodes(data=True), *graph.edges(data=True)):
        flat = dict(_flatten(record))
        record.clear()
        record.update(flat)
    raw = raw_from_networkx(graph)
    raw.name = file.name
    labels = raw.node_columns.get("label", ())
    if len({label for label in labels if isinstance(label, str | int)}) == raw.n_nodes:
        raw.node_names, raw.naming_column = list(labels), "label"
    return [raw]


def _repair(match: re.Match[str]) -> str:
    """NetworkX refuses a repeated edge outside a multigraph, and reads ``1e-05`` as 1."""
    return match[0] + {"graph": " multigraph 1 ", "mantissa": ".0", None: ""}[match.lastgroup]


def _flatten(record: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """``graphics [ x 1 ]`` becomes the attribute ``graphics.x``."""
    for name, value in record.items():
        if isinstance(value, Mapping):
            yield from _flatten(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value
