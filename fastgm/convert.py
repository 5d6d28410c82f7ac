"""From NetworkX graphs, matrices and files' tables to Graph, under the attribute options."""

import re
import sys
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from itertools import chain
from os import PathLike
from typing import Any

import numpy as np

from fastgm.graph import (
    DEFAULT_NAMES,
    EDGE_ROLES,
    NODE_ROLES,
    REAL_ROLES,
    Graph,
    column_names,
    describe_element,
    title,
)
from fastgm.validation import BadValue, differ, label_array, merge_repeats, real_array

Names = str | Sequence[str] | None
Columns = Mapping[str, Sequence[Any] | np.ndarray]


@dataclass(frozen=True)
class AttributeOptions:
    """Which attributes to take, and what to do with edges that a simple graph cannot hold."""

    weight: Names = "auto"
    node_features: Names = ()
    node_labels: Names = ()
    edge_labels: Names = ()
    symmetrize: bool = False
    merge_parallel: str | None = None
    drop_self_loops: bool = False

    @classmethod
    def of(cls, owner: object) -> "AttributeOptions":
        """The options that an estimator, or parsed arguments, hold as attributes."""
        return cls(**{option.name: getattr(owner, option.name) for option in fields(cls)})

    @cached_property
    def automatic(self) -> bool:
        return isinstance(self.weight, str) and self.weight == "auto"

    @cached_property
    def chosen(self) -> dict[str, tuple[str, ...]]:
        """The names that were asked for, by role."""
        weight = None if self.automatic else self.weight
        given = (weight, self.node_features, self.node_labels, self.edge_labels)
        return {
            role: (names,) if isinstance(names, str) else tuple(names)
            for role, names in zip(DEFAULT_NAMES, given, strict=True)
            if names is not None and len(names)
        }


@dataclass
class RawGraph:
    """A graph as its source has it, before attributes are chosen and edges are checked.

    A column holds one value for each node or edge: a number, text, a vector, or None where it is
    missing. `declared` gives the names by role for a format that states them, and `label` the class.
    """

    n_nodes: int
    edges: np.ndarray
    node_columns: Columns = field(default_factory=dict)
    edge_columns: Columns = field(default_factory=dict)
    directed: bool = False
    node_names: Sequence[Hashable] | None = None
    name: str | None = None
    declared: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    label: str | int | None = None


def as_graph(obj: Any, **attribute_options: Any) -> Graph:
    """Convert a NetworkX graph, or a sparse or dense adjacency matrix, to a Graph.

    Parameters
    ----------
    obj : Graph, NetworkX graph, SciPy sparse array or square array
        It is left unchanged. In a dense matrix 0 means no edge; a stored 0 in a sparse one is an
        edge. A constant diagonal is ignored.
    weight : "auto", None, a name or names
        "auto" takes the attribute called ``weight``, or the values of a matrix that is not all
        0 and 1. If there are attributes and none is chosen, that is an error; None asks for no
        weights.
    node_features, node_labels, edge_labels : a name or names
    symmetrize : bool
        Make one-way arcs edges, and average the weights of opposite arcs.
    merge_parallel : {"mean", "sum", "first"}, optional
    drop_self_loops : bool

    Examples
    --------
    >>> as_graph([[0, 2.5], [2.5, 0]]).weights
    array([2.5])
    """
    return _convert(obj, AttributeOptions(**attribute_options))


def as_graphs(objects: Any, options: AttributeOptions) -> list[Graph]:
    """Convert a non-empty collection; an error tells which member is at fault."""
    if isinstance(objects, str | PathLike):
        raise TypeError(f"Expected a list of graphs: read {str(objects)!r} with read_graphs first.")
    matrix = _is_sparse(objects) or (isinstance(objects, np.ndarray) and objects.ndim == 2)
    if matrix or isinstance(objects, Graph) or _is_networkx(objects):
        raise TypeError("Expected a list of graphs, but got one graph: pass [graph].")
    if not isinstance(objects, Iterable) or isinstance(objects, Mapping):
        raise TypeError(f"Expected a list of graphs, but got {type(objects).__name__}.")
    graphs = []
    for index, obj in enumerate(objects):
        try:
            graphs.append(_convert(obj, options))
        except (TypeError, ValueError) as error:
            message = str(error).replace(title(None), title(None, index), 1)
            raise (TypeError if isinstance(error, TypeError) else ValueError)(message) from None
    if not graphs:
        raise ValueError("The list of graphs is empty: give at least one graph.")
    return graphs


def build_graph(raw: RawGraph, options: AttributeOptions) -> Graph:
    """Choose a raw graph's attributes and check its edges."""
    values: dict[str, Any] = {}
    names = {}
    for role, wanted in _choose(raw, options).items():
        columns = raw.edge_columns if role in EDGE_ROLES else raw.node_columns
        empty = (len(raw.edges) if role in EDGE_ROLES else raw.n_nodes) == 0
        if not empty or all(_expand(name, columns) for name in wanted):
            values[role], names[role] = _gather(raw, role, wanted)
    edges, merge = raw.edges, options.merge_parallel
    if raw.directed and len(edges):
        edges, values["weights"], values["edge_labels"] = _pair_arcs(raw, values, options)
        merge = "first" if merge == "first" else "mean"
    return Graph(
        raw.n_nodes,
        edges,
        node_names=raw.node_names,
        name=raw.name,
        attribute_names=names,
        merge_parallel=merge,
        drop_self_loops=options.drop_self_loops,
        **values,
    )


def raw_from_networkx(graph: Any, name: str | None = None) -> RawGraph:
    """Tabulate any kind of NetworkX graph."""
    numbers = {node: number for number, node in enumerate(graph)}
    edges = list(graph.edges(data=True))
    ends = [numbers[node] for edge in edges for node in edge[:2]]
    return RawGraph(
        len(numbers),
        np.array(ends, dtype=np.int64).reshape(-1, 2),
        tabulate([record for _, record in graph.nodes(data=True)]),
        tabulate([edge[2] for edge in edges]),
        directed=graph.is_directed(),
        node_names=list(numbers),
        name=name or str(graph.name) or None,
    )


def tabulate(records: Sequence[Mapping[str, Any]]) -> Columns:
    """Turn one mapping an element into one list an attribute."""
    names = dict.fromkeys(chain.from_iterable(records))
    return {str(name): [record.get(name) for record in records] for name in names}


def _convert(obj: Any, options: AttributeOptions) -> Graph:
    if isinstance(obj, Graph):
        return obj if options.automatic and not options.chosen else _reselect(obj, options)
    raw = raw_from_networkx(obj) if _is_networkx(obj) else _raw_from_matrix(obj, options)
    return build_graph(raw, options)


def _is_networkx(obj: Any) -> bool:
    # Whoever holds such an object has imported the library; others need not wait for it.
    return "networkx" in sys.modules and isinstance(obj, sys.modules["networkx"].Graph)


def _is_sparse(obj: Any) -> bool:
    return "scipy.sparse" in sys.modules and sys.modules["scipy.sparse"].issparse(obj)


def _reselect(graph: Graph, options: AttributeOptions) -> Graph:
    """Apply the options to a Graph: roles that they do not mention stay as they are."""
    kept = graph.attribute_names
    if not options.automatic and "weights" not in options.chosen:
        kept.pop("weights", None)
    names = kept | options.chosen
    if names == graph.attribute_names:
        return graph
    raw = RawGraph(
        graph.n_nodes,
        graph.edges,
        graph.columns(NODE_ROLES),
        graph.columns(EDGE_ROLES),
        node_names=graph.node_names,
        name=graph.name,
    )
    return build_graph(raw, AttributeOptions(*(names.get(role) for role in DEFAULT_NAMES)))


def _raw_from_matrix(obj: Any, options: AttributeOptions) -> RawGraph:
    sparse = _is_sparse(obj)
    try:
        matrix = obj if sparse else np.asarray(obj)
    except ValueError:
        matrix = np.empty(0)
    if matrix.dtype.kind not in "biuf":
        raise TypeError(
            f"{title(None)} is a {type(obj).__name__}: give a Graph, a NetworkX graph, or an "
            "adjacency matrix of real numbers."
        )
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise ValueError(
            f"{title(None)} has the shape {matrix.shape}, but an adjacency matrix is square. "
            "For a list of edges, use Graph(n_nodes, edges)."
        )
    if sparse:
        entries = matrix.tocoo(copy=True)
        entries.sum_duplicates()
        # Block and diagonal formats store zeros as padding.
        if matrix.dtype.kind == "b" or matrix.format in ("bsr", "dia"):
            entries.eliminate_zeros()
        rows, columns, values = entries.row, entries.col, entries.data
    else:
        rows, columns = matrix.nonzero()
        values = matrix[rows, columns]
    on_diagonal = rows == columns
    if on_diagonal.any():
        diagonal = matrix.diagonal().astype(float)
        largest = np.abs(values).max()
        if np.ptp(diagonal) <= 16 * _epsilon(values) * largest:
            rows, columns, values = rows[~on_diagonal], columns[~on_diagonal], values[~on_diagonal]
    weighted = "weights" in options.chosen or (values != 1).any()
    return RawGraph(
        matrix.shape[0],
        np.column_stack((rows, columns)).astype(np.int64, copy=False),
        edge_columns={"weight": values} if weighted else {},
        directed=True,
    )


def _choose(raw: RawGraph, options: AttributeOptions) -> Mapping[str, tuple[str, ...]]:
    if not options.automatic:
        return options.chosen
    if raw.declared and not options.chosen:
        return raw.declared
    if _expand("weight", raw.edge_columns):
        return {"weights": ("weight",), **options.chosen}
    if not options.chosen and (raw.node_columns or raw.edge_columns):
        raise ValueError(
            f"{title(raw.name)} has attributes, but none is chosen. {_inventory(raw)} Choose with "
            "weight, node_features, node_labels or edge_labels, or pass weight=None for the bare "
            "structure."
        )
    return options.chosen


def _expand(name: str, columns: Columns) -> list[str]:
    """The columns that a name stands for: ``x``, or ``x[0]``, ``x[1]`` and so on."""
    if name in columns:
        return [name]
    parts = [column for column in columns if re.fullmatch(rf"{re.escape(name)}\[\d+\]", column)]
    return sorted(parts, key=lambda column: (len(column), column))


def _inventory(raw: RawGraph) -> str:
    nodes, edges = (", ".join(names) or "none" for names in (raw.node_columns, raw.edge_columns))
    return f"Node attributes: {nodes}. Edge attributes: {edges}."


def _gather(raw: RawGraph, role: str, wanted: tuple[str, ...]) -> tuple[np.ndarray, list[str]]:
    """One role's values, and the names of their columns."""
    on_edges = role in EDGE_ROLES
    columns = raw.edge_columns if on_edges else raw.node_columns
    parts, names = [], list[str]()
    for asked in wanted:
        if not (found := _expand(asked, columns)):
            kind = "edge" if on_edges else "node"
            raise ValueError(
                f"{title(raw.name)} has no {kind} attribute {asked!r}. {_inventory(raw)}"
            )
        for name in found:
            try:
                part = (real_array if role in REAL_ROLES else label_array)(columns[name])
            except BadValue as error:
                place = repr(name)
                if error.row is not None:
                    element = raw.edges[error.row] if on_edges else error.row
                    place += f" of {describe_element(element, raw.node_names)}"
                raise ValueError(f"{title(raw.name)}, {place}: {error} {_inventory(raw)}") from None
            parts.append(part)
            names += column_names(name, 1 if part.ndim == 1 else part.shape[1])
    return parts[0] if len(parts) == 1 else np.column_stack(parts), names


def _pair_arcs(
    raw: RawGraph, values: dict[str, Any], options: AttributeOptions
) -> tuple[np.ndarray, np.ndarray | None, np.ndarray | None]:
    """Merge parallel arcs, and check that each arc has an equal opposite unless told not to."""
    try:
        arcs, weights, labels = merge_repeats(
            raw.edges @ (raw.n_nodes, 1),
            raw.edges,
            values.get("weights"),
            values.get("edge_labels"),
            options.merge_parallel,
        )
    except BadValue as error:
        place = describe_element(raw.edges[error.row], raw.node_names)
        raise ValueError(f"{title(raw.name)}: {place} {error}") from None
    if options.symmetrize:
        return arcs, weights, labels

    keys, opposite_keys = arcs @ (raw.n_nodes, 1), arcs @ (1, raw.n_nodes)
    order = keys.argsort()
    opposite = order.take(keys.searchsorted(opposite_keys, sorter=order), mode="clip")
    faults = {"runs one way only": keys[opposite] != opposite_keys}
    if weights is not None:
        epsilon = _epsilon(raw.edge_columns.get("weight"))
        faults["has another weight each way"] = differ(weights, weights[opposite], epsilon)
    if labels is not None:
        faults["has another label each way"] = labels != labels[opposite]
    for fault, rows in faults.items():
        if rows.any():
            place = describe_element(arcs[rows.nonzero()[0][0]], raw.node_names)
            raise ValueError(
                f"{title(raw.name)} is not symmetric: {place} {fault}. Pass symmetrize=True to "
                "make every arc an undirected edge."
            )
    kept = np.arange(len(arcs)) <= opposite
    return (
        arcs[kept],
        None if weights is None else weights[kept],
        None if labels is None else labels[kept],
    )


def _epsilon(values: Any) -> float:
    """The rounding unit of the caller's own number type."""
    inexact = isinstance(values, np.ndarray) and values.dtype.kind == "f"
    return float(np.finfo(values.dtype if inexact else np.float64).eps)
