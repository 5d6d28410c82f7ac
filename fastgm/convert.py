"""From graphs in memory, NetworkX's or adjacency matrices, to Graph."""

import sys
from collections.abc import Iterable, Mapping
from numbers import Number
from os import PathLike
from typing import Any

import numpy as np

from fastgm.graph import Graph, title
from fastgm.options import ROLE_OPTIONS, AttributeOptions, Names
from fastgm.raw import RawGraph, build_graph, tabulate
from fastgm.validation import rounding_unit

__all__ = ["AttributeOptions", "Names", "as_graph", "as_graphs", "raw_from_networkx"]

# A matrix's stored rows, columns and values, and whether they hold both triangles.
Entries = tuple[np.ndarray, np.ndarray, np.ndarray, bool]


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


def as_graphs(objects: Any, options: AttributeOptions, max_nodes: int | None = None) -> list[Graph]:
    """Convert a non-empty collection; an error tells which member is at fault.

    A graph of more than `max_nodes` nodes is refused before any is converted.
    """
    if isinstance(objects, str | PathLike):
        raise TypeError(f"Expected a list of graphs: read {str(objects)!r} with read_graphs first.")
    if _is_one_graph(objects):
        raise TypeError("Expected a list of graphs, but got one graph: pass [graph].")
    if not isinstance(objects, Iterable) or isinstance(objects, Mapping):
        raise TypeError(f"Expected a list of graphs, but got {type(objects).__name__}.")
    members = list(objects)
    if not members:
        raise ValueError("The list of graphs is empty: give at least one graph.")
    if max_nodes is not None:
        _check_sizes(members, max_nodes)
    graphs = []
    for index, obj in enumerate(members):
        try:
            graphs.append(_convert(obj, options))
        except (TypeError, ValueError) as error:
            message = str(error).replace(title(None), title(None, index), 1)
            raise (TypeError if isinstance(error, TypeError) else ValueError)(message) from None
    return graphs


def raw_from_networkx(graph: Any) -> RawGraph:
    """Tabulate any kind of NetworkX graph."""
    numbers = {node: number for number, node in enumerate(graph)}
    directed, multiple = graph.is_directed(), graph.is_multigraph()
    ends: list[int] = []
    records = []
    # Walking the adjacency is faster than NetworkX's edge view.
    for node, neighbours in graph.adjacency():
        first = numbers[node]
        for neighbour, record in neighbours.items():
            second = numbers[neighbour]
            if directed or first <= second:
                for parallel in record.values() if multiple else (record,):
                    ends += first, second
                    records.append(parallel)
    return RawGraph(
        len(numbers),
        np.array(ends, dtype=np.int64).reshape(-1, 2),
        tabulate([record for _, record in graph.nodes(data=True)]),
        tabulate(records),
        directed=directed,
        node_names=list(numbers),
        name=str(graph.name) if graph.name else None,
    )


def _convert(obj: Any, options: AttributeOptions) -> Graph:
    if isinstance(obj, Graph):
        return obj if options.automatic and not options.chosen else _reselect(obj, options)
    raw = raw_from_networkx(obj) if _is_networkx(obj) else _raw_from_matrix(obj, options)
    return build_graph(raw, options)


def _is_networkx(obj: Any) -> bool:
    # Whoever holds such an object has imported the library; others need not wait for it.
    return isinstance(obj, getattr(sys.modules.get("networkx"), "Graph", ()))


def _is_sparse(obj: Any) -> bool:
    issparse = getattr(sys.modules.get("scipy.sparse"), "issparse", None)
    return issparse is not None and issparse(obj)


def _is_one_graph(obj: Any) -> bool:
    if isinstance(obj, list | tuple):
        row = obj[0] if obj else None
        return isinstance(row, list | tuple) and len(row) > 0 and isinstance(row[0], Number)
    return isinstance(obj, Graph) or _is_networkx(obj) or getattr(obj, "ndim", None) == 2


def _check_sizes(members: list[Any], max_nodes: int) -> None:
    for index, obj in enumerate(members):
        if isinstance(obj, Graph):
            name, n_nodes = obj.name, obj.n_nodes
        elif _is_networkx(obj):
            name, n_nodes = obj.name or None, len(obj)
        else:
            name, n_nodes = None, min(getattr(obj, "shape", ()), default=0)
        if n_nodes > max_nodes:
            raise ValueError(
                f"{title(name, index)} has {n_nodes} nodes, and the limit is {max_nodes}: "
                "split it, or leave it out."
            )


def _reselect(graph: Graph, options: AttributeOptions) -> Graph:
    """Apply the options to a Graph: roles that they do not mention stay as they are."""
    present = graph.attribute_names
    names = present | options.chosen
    if not options.automatic and "weights" not in options.chosen:
        names.pop("weights", None)
    if names == present:
        return graph
    wanted: dict[str, Any] = {option: names.get(role) for role, option in ROLE_OPTIONS.items()}
    return build_graph(RawGraph.of(graph), AttributeOptions(**wanted))


def _raw_from_matrix(obj: Any, options: AttributeOptions) -> RawGraph:
    matrix = _checked_matrix(obj)
    entries = _dense_entries if isinstance(matrix, np.ndarray) else _sparse_entries
    rows, columns, values, directed = entries(matrix)
    on_diagonal = rows == columns
    if on_diagonal.any() and _is_constant(matrix.diagonal(), values):
        rows, columns, values = rows[~on_diagonal], columns[~on_diagonal], values[~on_diagonal]
    # NaN is neither an edge nor its absence, even where no weights are wanted.
    if values.dtype.kind == "f" and not (finite := np.isfinite(values)).all():
        entry = finite.argmin()
        raise ValueError(
            f"{title(None)}: the weight of edge ({rows[entry]}, {columns[entry]}) is "
            f"{values[entry]}, not a finite number. Write 0 where there is no edge."
        )
    edges = np.empty((len(rows), 2), np.int64)
    edges[:, 0], edges[:, 1] = rows, columns
    weighted = "weights" in options.chosen or (values != 1).any()
    return RawGraph(
        matrix.shape[0],
        edges,
        edge_columns={"weight": values} if weighted else {},
        directed=directed,
    )


def _checked_matrix(obj: Any) -> Any:
    if isinstance(obj, str | PathLike):
        raise TypeError(f"{title(None)} is the path {str(obj)!r}: read it with read_graphs.")
    try:
        matrix = obj if _is_sparse(obj) else np.asarray(np.ma.filled(obj, 0))
    except ValueError:
        matrix = None
    if matrix is None or matrix.dtype.kind not in "biuf":
        raise TypeError(
            f"{title(None)} is of type {type(obj).__name__}: give a Graph, a NetworkX graph, or "
            "a square adjacency matrix of real numbers."
        )
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise ValueError(
            f"{title(None)} has the shape {matrix.shape}, but an adjacency matrix is square. "
            "For a list of edges, use Graph(n_nodes, edges)."
        )
    return matrix


def _dense_entries(matrix: np.ndarray) -> Entries:
    present = matrix != 0
    directed = not np.array_equal(matrix, matrix.T)
    if not directed:
        present &= ~np.tri(len(matrix), k=-1, dtype=bool)
    elif matrix.dtype.kind == "f":
        # Opposite a zero, a rounding error is no arc.
        sizes = np.abs(matrix)
        noise = rounding_unit(matrix) * sizes.max(where=np.isfinite(sizes), initial=0)
        present &= present.T | ~(sizes <= noise)
    rows, columns = np.divmod(np.flatnonzero(present), len(matrix))
    return rows, columns, matrix[rows, columns], directed


def _sparse_entries(matrix: Any) -> Entries:
    # Block and diagonal formats store zeros as padding, and a stored False is no edge.
    padded = matrix.dtype.kind == "b" or matrix.format in ("bsr", "dia")
    if padded or matrix.format != "csr" or not matrix.has_canonical_format:
        matrix = matrix.tocsr(copy=True)
        matrix.sum_duplicates()
        if padded:
            matrix.eliminate_zeros()
    rows = np.arange(matrix.shape[0]).repeat(np.diff(matrix.indptr))
    columns, values = matrix.indices, matrix.data
    mirror = columns.argsort(kind="stable")
    if np.array_equal(rows[mirror], columns) and np.array_equal(values[mirror], values):
        upper = rows <= columns
        return rows[upper], columns[upper], values[upper], False
    return rows, columns, values, True


def _is_constant(diagonal: np.ndarray, values: np.ndarray) -> bool:
    """Whether a diagonal is constant, but for rounding at the scale of the matrix's values."""
    diagonal = diagonal.astype(float)
    if not np.isfinite(diagonal).all():
        return len(np.unique(diagonal)) == 1
    return bool(np.ptp(diagonal) <= rounding_unit(values) * np.abs(values).max())
