"""TUDataset: one edge table, and one table an attribute, for all graphs together."""

import re
from collections.abc import Mapping
from itertools import pairwise

import numpy as np

from fastgm.graph import DEFAULT_NAMES, EDGE_ROLES, REAL_ROLES, column_names
from fastgm.io.locations import Location, read_text
from fastgm.raw import RawGraph

INDICATOR_ENDING = "_graph_indicator.txt"
_PART_NAME = re.compile(r"(.+)_(A|graph_indicator|(graph|node|edge)_(labels|attributes))\.txt")
_PARTS = {
    "weights": "edge_attributes",
    "node_features": "node_attributes",
    "node_labels": "node_labels",
    "edge_labels": "edge_labels",
}


def find_indicator(file: Location) -> Location | None:
    """The graph indicator of the data set that a file is part of, if it is."""
    if match := _PART_NAME.fullmatch(file.name):
        indicator = file.parent / (match[1] + INDICATOR_ENDING)
        if indicator.is_file():
            return indicator
        if match[2] != "A":
            raise ValueError(f"{indicator} is missing: a TUDataset assigns nodes to graphs there.")
    return None


def read_tudataset(indicator: Location) -> list[RawGraph]:
    """The data set that a ``NAME_graph_indicator.txt`` belongs to."""

    def part(name: str) -> Location:
        return indicator.parent / f"{indicator.name.removesuffix(INDICATOR_ENDING)}_{name}.txt"

    if not part("A").is_file():
        raise ValueError(f"{part('A')} is missing: a TUDataset keeps its edges there.")
    node_graph = _read_table(indicator, np.int64, width=1)[:, 0] - 1
    labels = _read_classes(part("graph_labels"), node_graph)
    _check_range(indicator, node_graph, len(labels), "graph")
    edges = _read_table(part("A"), np.int64, width=2) - 1
    _check_range(part("A"), edges, len(node_graph), "node")
    edge_graph = node_graph[edges[:, 0]]
    if len(crossing := np.flatnonzero(edge_graph != node_graph[edges[:, 1]])):
        raise ValueError(
            f"{part('A')}, line {crossing[0] + 1}: the edge joins two graphs. "
            f"Check it against {indicator.name}."
        )

    directed = _is_directed(edges, len(node_graph))
    node_order, node_slices = _group(node_graph, len(labels))
    edge_order, edge_slices = _group(edge_graph, len(labels))
    first_node = np.array([nodes.start for nodes in node_slices], dtype=np.int64)
    edges = (node_order.argsort()[edges] - first_node[edge_graph, None])[edge_order]

    node_columns: dict[str, np.ndarray] = {}
    edge_columns: dict[str, np.ndarray] = {}
    declared = {}
    for role, name in _PARTS.items():
        if (file := part(name)).is_file():
            on_edges = role in EDGE_ROLES
            order = edge_order if on_edges else node_order
            table = _read_table(file, np.float64 if role in REAL_ROLES else np.int64)
            if len(table) != len(order):
                raise ValueError(
                    f"{file} has {len(table)} rows for {len(order)} "
                    f"{'edges' if on_edges else 'nodes'}: it needs one row each."
                )
            declared[role] = column_names(DEFAULT_NAMES[role], table.shape[1])
            columns = zip(declared[role], table[order].T, strict=True)
            (edge_columns if on_edges else node_columns).update(columns)

    return [
        RawGraph(
            nodes.stop - nodes.start,
            edges[arcs],
            _take(node_columns, nodes),
            _take(edge_columns, arcs),
            directed=directed,
            name=str(number),
            declared=declared,
            label=label,
        )
        for number, (nodes, arcs, label) in enumerate(
            zip(node_slices, edge_slices, labels, strict=True), start=1
        )
    ]


def _read_table(file: Location, dtype: type, width: int | None = None) -> np.ndarray:
    text = read_text(file)
    if not text.strip():
        return np.empty((0, width or 1), dtype)
    try:
        table: np.ndarray = np.loadtxt(
            text.splitlines(), dtype, delimiter=",", ndmin=2, comments=None
        )
    except ValueError as error:
        raise ValueError(f"{file} must hold comma-separated numbers: {error}") from None
    if width and table.shape[1] != width:
        raise ValueError(f"{file} has {table.shape[1]} columns, but should have {width}.")
    return table


def _read_classes(file: Location, node_graph: np.ndarray) -> list[int] | list[str] | list[None]:
    if not file.is_file():
        # A mistyped graph number must not ask for billions of empty graphs.
        return [None] * min(int(node_graph.max(initial=-1)) + 1, 2 * len(node_graph))
    rows = _read_table(file, np.int64).tolist()
    if all(len(row) == 1 for row in rows):
        return [row[0] for row in rows]
    return [",".join(map(str, row)) for row in rows]


def _check_range(file: Location, numbers: np.ndarray, count: int, kind: str) -> None:
    outside = (numbers < 0) | (numbers >= count)
    if outside.any():
        raise ValueError(
            f"{file}, line {outside.nonzero()[0][0] + 1}: there is no {kind} "
            f"{numbers[outside][0] + 1}. The {kind}s are numbered from 1 to {count}."
        )


def _is_directed(edges: np.ndarray, n_nodes: int) -> bool:
    """Undirected sets list every edge both ways, or every edge one way."""
    edges = edges[edges[:, 0] != edges[:, 1]]
    keys, opposite_keys = np.sort(edges @ (n_nodes, 1)), np.sort(edges @ (1, n_nodes))
    paired = keys.take(keys.searchsorted(opposite_keys), mode="clip") == opposite_keys
    return bool(paired.any() and not paired.all())


def _group(graph_of_row: np.ndarray, n_graphs: int) -> tuple[np.ndarray, list[slice]]:
    """The order that sorts rows by graph, and each graph's part of it."""
    order = graph_of_row.argsort(kind="stable")
    starts = graph_of_row[order].searchsorted(np.arange(n_graphs + 1)).tolist()
    return order, [slice(start, stop) for start, stop in pairwise(starts)]


def _take(columns: Mapping[str, np.ndarray], rows: slice) -> dict[str, np.ndarray]:
    return {name: column[rows] for name, column in columns.items()}
