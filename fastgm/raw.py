"""A graph as its source has it, and the one way from there to a Graph."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any

import numpy as np

from fastgm.graph import (
    EDGE_ROLES,
    NODE_ROLES,
    REAL_ROLES,
    Graph,
    column_names,
    describe_element,
    title,
)
from fastgm.options import AttributeOptions
from fastgm.validation import (
    BadValue,
    differ,
    label_array,
    merge_repeats,
    real_array,
    rounding_unit,
)

Columns = Mapping[str, Sequence[Any] | np.ndarray]


@dataclass
class RawGraph:
    """A graph before its attributes are chosen and its edges are checked.

    A column holds one value for each node or edge: a number, text, a vector, or None where it is
    missing.
    """

    n_nodes: int
    edges: np.ndarray
    node_columns: Columns = field(default_factory=dict)
    edge_columns: Columns = field(default_factory=dict)
    directed: bool = False
    node_names: Sequence[Hashable] | None = None
    name: str | None = None
    # The column names by role, for a format that states them.
    declared: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    # A node column that repeats `node_names`: it may be chosen, but need not be.
    naming_column: str | None = None
    # The class, for a format that has one.
    label: str | float | None = None

    @classmethod
    def of(cls, graph: Graph) -> "RawGraph":
        """Take a Graph apart, so that its attributes can be chosen anew."""
        return cls(
            graph.n_nodes,
            graph.edges,
            graph.columns(NODE_ROLES),
            graph.columns(EDGE_ROLES),
            node_names=graph.node_names,
            name=graph.name,
            declared=graph.attribute_names,
        )

    def with_arcs(self, is_arc: np.ndarray) -> "RawGraph":
        """Mark some edges as directed. Beside them, an undirected edge is two opposite arcs."""
        if not is_arc.any():
            return self
        if is_arc.all():
            return replace(self, directed=True)
        rows = np.flatnonzero(~is_arc)
        return replace(
            self,
            edges=np.concatenate((self.edges, self.edges[rows, ::-1])),
            edge_columns={
                name: [*values, *(values[row] for row in rows.tolist())]
                for name, values in self.edge_columns.items()
            },
            directed=True,
        )

    def describe(self, row: int, on_edges: bool) -> str:
        """How a message refers to one of its nodes or edges."""
        return describe_element(self.edges[row] if on_edges else row, self.node_names)


def tabulate(records: Sequence[Mapping[Any, Any]]) -> dict[str, list[Any]]:
    """Turn one mapping an element into one list an attribute."""
    names = dict.fromkeys(chain.from_iterable(records))
    return {str(name): [record.get(name) for record in records] for name in names}


def build_graph(raw: RawGraph, options: AttributeOptions) -> Graph:
    """Choose a raw graph's attributes and check its edges."""
    # Without edges, nothing shows whether the weights that "auto" looks for are absent.
    if len(raw.edges):
        refuse_unchosen(raw, options)
    values: dict[str, Any] = {}
    names = {}
    for role, wanted in _choose(raw, options).items():
        on_edges = role in EDGE_ROLES
        columns = raw.edge_columns if on_edges else raw.node_columns
        count = len(raw.edges) if on_edges else raw.n_nodes
        if count or all(_expand(name, columns) for name in wanted):
            values[role], names[role] = _gather(raw, role, wanted)
    edges, merge = raw.edges, options.merge_parallel
    if (raw.directed or options.symmetrize) and len(edges):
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


def refuse_unchosen(raw: RawGraph, options: AttributeOptions) -> None:
    """Nobody fits bare structure by accident."""
    if (
        options.automatic
        and (raw.edge_columns or any(name != raw.naming_column for name in raw.node_columns))
        and not _choose(raw, options)
    ):
        raise ValueError(
            f"{title(raw.name)} has attributes, but none is chosen. {_inventory(raw)} Choose with "
            "weight=..., node_features=..., node_labels=... or edge_labels=..., or pass "
            "weight=None for the bare structure."
        )


def _choose(raw: RawGraph, options: AttributeOptions) -> Mapping[str, tuple[str, ...]]:
    if options.automatic and raw.declared and not options.chosen:
        return raw.declared
    if options.automatic and _expand("weight", raw.edge_columns):
        return {"weights": ("weight",), **options.chosen}
    return options.chosen


def _expand(name: str, columns: Columns) -> list[str]:
    """The columns that a name stands for: ``x``, or ``x[0]``, ``x[1]`` and so on."""
    if name in columns:
        return [name]
    parts = [part for part in columns if part.endswith("]") and part.rpartition("[")[0] == name]
    return sorted(parts, key=lambda part: (len(part), part))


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
                place = "" if error.row is None else f" of {raw.describe(error.row, on_edges)}"
                message = f"{title(raw.name)}, {name!r}{place}: {error} {_inventory(raw)}"
                raise ValueError(message) from None
            parts.append(part)
            names += column_names(name, 1 if part.ndim == 1 else part.shape[1])
    return parts[0] if len(parts) == 1 else np.column_stack(parts), names


def _pair_arcs(
    raw: RawGraph, values: dict[str, Any], options: AttributeOptions
) -> tuple[np.ndarray, np.ndarray | None, np.ndarray | None]:
    """Merge parallel arcs, and check that each arc has an equal opposite unless told not to."""
    keys = raw.edges @ (raw.n_nodes, 1)
    # Self loops are dropped or refused later, so they get keys of their own and never conflict.
    loops = np.flatnonzero(raw.edges[:, 0] == raw.edges[:, 1])
    keys[loops] = -1 - loops
    try:
        arcs, weights, labels = merge_repeats(
            keys,
            raw.edges,
            values.get("weights"),
            values.get("edge_labels"),
            options.merge_parallel,
        )
    except BadValue as error:
        assert error.row is not None
        raise ValueError(f"{title(raw.name)}: {raw.describe(error.row, True)} {error}") from None
    if options.symmetrize:
        return arcs, weights, labels

    keys, opposite_keys = arcs @ (raw.n_nodes, 1), arcs @ (1, raw.n_nodes)
    order = keys.argsort()
    opposite = order.take(keys[order].searchsorted(opposite_keys), mode="clip")
    opposite = np.where(keys == opposite_keys, np.arange(len(arcs)), opposite)
    faults = {"runs one way only": keys[opposite] != opposite_keys}
    if weights is not None:
        unit = rounding_unit(raw.edge_columns.get("weight"))
        faults["has another weight each way"] = differ(weights, weights[opposite], unit)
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
