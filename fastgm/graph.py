"""The one graph type."""

from collections.abc import Hashable, Iterable, Mapping
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from fastgm.validation import (
    BadValue,
    check_merge_rule,
    edge_array,
    label_array,
    merge_repeats,
    real_array,
    undirected_keys,
)

if TYPE_CHECKING:
    import networkx as nx
    from scipy import sparse

# The four roles that an attribute can play, each with the name its columns get by default.
DEFAULT_NAMES = {
    "weights": "weight",
    "node_features": "node_feature",
    "node_labels": "node_label",
    "edge_labels": "edge_label",
}
EDGE_ROLES = ("weights", "edge_labels")
NODE_ROLES = ("node_features", "node_labels")
REAL_ROLES = ("weights", "node_features")


class Graph:
    """An immutable, undirected graph with real or categorical attributes.

    Each argument reads back as an attribute. An edge that is listed more than once, in either
    direction and with equal attributes, is kept once.

    Parameters
    ----------
    n_nodes : int
    edges : array of shape (n_edges, 2)
        Pairs of node numbers, from 0.
    weights : real array of shape (n_edges,) or (n_edges, d), optional
    node_features : real array of shape (n_nodes,) or (n_nodes, d), optional
    node_labels : strings or integers of shape (n_nodes,) or (n_nodes, c), optional
    edge_labels : strings or integers of shape (n_edges,) or (n_edges, c), optional
    node_names : sequence, optional
        The caller's node ids.
    name : str, optional
        The file name or graph id, for messages and tables.
    attribute_names : mapping, optional
        Column names by role, such as ``{"node_features": ["x", "y"]}``.
    merge_parallel : {"mean", "sum", "first"}, optional
        How to merge parallel edges whose attributes differ. By default they are an error.
    drop_self_loops : bool
        By default a self loop is an error.

    Examples
    --------
    >>> Graph(3, [(0, 1), (1, 2), (2, 1)], weights=[1.5, 2.0, 2.0])
    Graph(n_nodes=3, n_edges=2, weights=['weight'])
    """

    n_nodes: int
    edges: np.ndarray
    weights: np.ndarray | None
    node_features: np.ndarray | None
    node_labels: np.ndarray | None
    edge_labels: np.ndarray | None
    node_names: tuple[Hashable, ...] | None
    name: str | None
    _names: dict[str, tuple[str, ...]]

    def __init__(
        self,
        n_nodes: int,
        edges: ArrayLike,
        weights: ArrayLike | None = None,
        *,
        node_features: ArrayLike | None = None,
        node_labels: ArrayLike | None = None,
        edge_labels: ArrayLike | None = None,
        node_names: Iterable[Hashable] | None = None,
        name: str | None = None,
        attribute_names: Mapping[str, Iterable[str]] | None = None,
        merge_parallel: str | None = None,
        drop_self_loops: bool = False,
    ) -> None:
        state = self.__dict__
        state["name"] = name
        check_merge_rule(merge_parallel)
        if not isinstance(n_nodes, int | np.integer) or n_nodes < 0:
            raise ValueError(f"{self._title}: n_nodes={n_nodes!r} must be a whole number from 0.")
        state["n_nodes"] = int(n_nodes)
        state["node_names"] = self._checked_node_names(node_names)
        try:
            state["edges"] = edge_array(edges, self.n_nodes)
        except BadValue as error:
            raise ValueError(f"{self._title}: {error}") from None
        given = zip(DEFAULT_NAMES, (weights, node_features, node_labels, edge_labels), strict=True)
        for role, values in given:
            state[role] = None if values is None else self._checked_attribute(role, values)
        state["_names"] = self._checked_attribute_names(attribute_names or {})
        self._check_shared_names()
        self._simplify(merge_parallel, drop_self_loops)
        self._freeze()

    @property
    def n_edges(self) -> int:
        return len(self.edges)

    @property
    def attribute_names(self) -> dict[str, tuple[str, ...]]:
        """The column names of each role that the graph has."""
        return dict(self._names)

    def names_of(self, role: str) -> tuple[str, ...]:
        """The column names of one role; none if the graph lacks it."""
        return self._names.get(role, ())

    def columns(self, roles: Iterable[str]) -> dict[str, np.ndarray]:
        """The columns of the given roles, such as ``NODE_ROLES``, by name."""
        return {
            name: values if values.ndim == 1 else values[:, column]
            for role, names in self.attribute_names.items()
            if role in roles and (values := getattr(self, role)) is not None
            for column, name in enumerate(names)
        }

    def to_networkx(self) -> "nx.Graph":
        """A NetworkX graph with the caller's node names and one attribute a column."""
        import networkx as nx

        def records(roles: tuple[str, ...], count: int) -> list[dict[str, Any]]:
            lists = {name: values.tolist() for name, values in self.columns(roles).items()}
            return [{name: values[row] for name, values in lists.items()} for row in range(count)]

        nodes = self.node_names or range(self.n_nodes)
        graph = nx.Graph() if self.name is None else nx.Graph(name=self.name)
        graph.add_nodes_from(zip(nodes, records(NODE_ROLES, self.n_nodes), strict=True))
        edges = zip(self.edges.tolist(), records(EDGE_ROLES, self.n_edges), strict=True)
        graph.add_edges_from((nodes[h], nodes[k], record) for (h, k), record in edges)
        return graph

    def to_scipy(self, weight: int | None = None) -> "sparse.csr_array":
        """The symmetric adjacency matrix; `weight` picks a column if there are several."""
        from scipy import sparse

        values = np.ones(self.n_edges) if self.weights is None else self.weights
        if values.ndim == 2:
            if weight is None and values.shape[1] > 1:
                raise ValueError(
                    f"{self._title} has {values.shape[1]} weights an edge and a matrix holds "
                    "one: choose it, as in to_scipy(weight=0)."
                )
            values = values[:, weight or 0]
        ends = self.edges.T.ravel(), self.edges.T[::-1].ravel()
        return sparse.csr_array((np.tile(values, 2), ends), shape=(self.n_nodes, self.n_nodes))

    def __repr__(self) -> str:
        parts = [] if self.name is None else [f"name={self.name!r}"]
        parts += [f"n_nodes={self.n_nodes}", f"n_edges={self.n_edges}"]
        parts += [f"{role}={list(names)}" for role, names in self.attribute_names.items()]
        return f"Graph({', '.join(parts)})"

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"A Graph is immutable: build a new one to change {name!r}.")

    def __delattr__(self, name: str) -> None:
        self.__setattr__(name, None)

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self._freeze()

    @property
    def _title(self) -> str:
        return title(self.name)

    def _freeze(self) -> None:
        for value in self.__dict__.values():
            if isinstance(value, np.ndarray):
                value.setflags(write=False)

    def _checked_node_names(self, given: Iterable[Hashable] | None) -> tuple[Hashable, ...] | None:
        if given is None:
            return None
        names = tuple(given.tolist() if isinstance(given, np.ndarray) else given)
        if len(names) != self.n_nodes or len(set(names)) != self.n_nodes:
            raise ValueError(
                f"{self._title} has {self.n_nodes} nodes, but node_names has {len(names)} names, "
                f"{len(set(names))} of them distinct: give each node its own."
            )
        return names

    def _checked_attribute(self, role: str, values: ArrayLike) -> np.ndarray:
        on_edges = role in EDGE_ROLES
        try:
            array = real_array(values) if role in REAL_ROLES else label_array(values)
        except BadValue as error:
            count = self.n_edges if on_edges else self.n_nodes
            place = role
            if error.row is not None and error.row < count:
                element = self.edges[error.row] if on_edges else error.row
                place += f" of {describe_element(element, self.node_names)}"
            raise ValueError(f"{self._title}, {place}: {error}") from None
        count, elements = (self.n_edges, "edges") if on_edges else (self.n_nodes, "nodes")
        if len(array) != count:
            raise ValueError(
                f"{self._title} has {count} {elements}, but {role} has {len(array)} rows: "
                "give one row each."
            )
        return array

    def _checked_attribute_names(
        self, given: Mapping[str, Iterable[str]]
    ) -> dict[str, tuple[str, ...]]:
        names = {
            role: (columns,) if isinstance(columns, str) else tuple(columns)
            for role, columns in given.items()
        }
        for role, columns in names.items():
            values = getattr(self, role) if role in DEFAULT_NAMES else None
            if values is None or not len(columns) == len(set(columns)) == _width(values):
                raise ValueError(
                    f"{self._title}: attribute_names[{role!r}]={list(columns)} must name each "
                    f"column of {role} once."
                )
        return {
            role: names.get(role) or column_names(default, _width(values))
            for role, default in DEFAULT_NAMES.items()
            if (values := getattr(self, role)) is not None
        }

    def _check_shared_names(self) -> None:
        """An attribute may be both real and a label, but one name cannot stand for two."""
        for real_role, label_role in (EDGE_ROLES, NODE_ROLES):
            if getattr(self, real_role) is None or getattr(self, label_role) is None:
                continue
            names = self.attribute_names
            for name in set(names[real_role]) & set(names[label_role]):
                reals, labels = (self.columns([role])[name] for role in (real_role, label_role))
                with suppress(BadValue):
                    if np.array_equal(reals, real_array(labels)):
                        continue
                raise ValueError(
                    f"{self._title}: {real_role} and {label_role} have different columns called "
                    f"{name!r}. Give each its own name."
                )

    def _simplify(self, merge_parallel: str | None, drop_self_loops: bool) -> None:
        """Leave one edge for each pair of distinct nodes."""
        state = self.__dict__
        describe = partial(describe_element, node_names=self.node_names)
        loops = self.edges[:, 0] == self.edges[:, 1]
        if loops.any():
            if not drop_self_loops:
                raise ValueError(
                    f"{self._title}: {describe(self.edges[loops][0])} is a self loop. "
                    "Pass drop_self_loops=True to drop such edges."
                )
            for key in ("edges", *EDGE_ROLES):
                state[key] = None if state[key] is None else state[key][~loops]
        keys = undirected_keys(self.edges, self.n_nodes)
        try:
            state["edges"], state["weights"], state["edge_labels"] = merge_repeats(
                keys, self.edges, self.weights, self.edge_labels, merge_parallel
            )
        except BadValue as error:
            place = describe(self.edges[error.row])
            raise ValueError(f"{self._title}: {place} {error}") from None


def column_names(name: str, width: int) -> tuple[str, ...]:
    """Name the columns of one attribute: ``x``, or ``x[0]``, ``x[1]`` and so on."""
    return (name,) if width == 1 else tuple(f"{name}[{column}]" for column in range(width))


def title(name: str | None, index: int | None = None) -> str:
    """How a message refers to a graph."""
    if name is not None:
        return f"Graph {name!r}"
    return "The graph" if index is None else f"Graph {index}"


def describe_element(element: Any, node_names: Any) -> str:
    """How a message refers to a node (a number) or an edge (a pair of numbers)."""
    names = [node_names[node] if node_names else node for node in np.ravel(element).tolist()]
    return f"node {names[0]!r}" if len(names) == 1 else f"edge {tuple(names)!r}"


def _width(values: np.ndarray) -> int:
    return 1 if values.ndim == 1 else values.shape[1]
