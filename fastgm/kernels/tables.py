"""The Theta and Theta-bar tables of one graph, as the logarithm of their ratio."""

from typing import Any

import numpy as np

from fastgm.kernels.arrays import EXTERNAL, Elements, LeaveOut, Terms
from fastgm.kernels.compile import kernel
from fastgm.kernels.lanes import DOUBLES, load, store


@kernel(inner=True)
def node_table(terms: Terms, nodes: Elements, out: np.ndarray) -> None:
    """U: ``out[h, i]`` is what graph node h gains by being model node i and not external."""
    for h in range(len(nodes.value)):
        for i in range(0, len(terms.absent), DOUBLES):
            total = load(terms.node, 0, i)
            for term in range(1, nodes.value.shape[1]):
                total += nodes.value[h, term] * load(terms.node, nodes.column[h, term], i)
            store(total, out, h, i)


@kernel(inner=True)
def spread_edges(edges: Elements, chosen: np.ndarray, out: np.ndarray) -> None:
    """Write the chosen edges' statistics densely, (statistics, edges), for `edge_lanes`."""
    for column in range(out.shape[0]):
        for slot in range(out.shape[1]):
            out[column, slot] = 0
    for slot in range(len(chosen)):
        for term in range(edges.value.shape[1]):
            out[edges.column[chosen[slot], term], slot] = edges.value[chosen[slot], term]


@kernel(inner=True)
def edge_lanes(gap: float, natural: np.ndarray, statistics: np.ndarray, first: int) -> Any:
    """Q: what the graph edges from `first` on gain by being the model pair with these terms."""
    total = (gap + natural[0]) * load(statistics, 0, first)
    for column in range(1, len(statistics)):
        total += natural[column] * load(statistics, column, first)
    return total


@kernel(inner=True)
def edge_gain(natural: np.ndarray, edges: Elements, edge: int, i: int, j: int) -> float:
    """What one graph edge adds to the gap term of model pair i-j."""
    total = 0.0
    for term in range(edges.value.shape[1]):
        total += edges.value[edge, term] * natural[edges.column[edge, term], i, j]
    return total


@kernel(inner=True)
def leave_out(
    own: LeaveOut, ends: np.ndarray, place: np.ndarray, offsets: tuple[int, int], terms: Terms
) -> None:
    """Write into `terms` the model as the other graphs alone would have it."""
    first_node, first_edge = offsets
    n, n_edge_statistics = len(terms.absent), len(terms.edge)
    _copy(own.full.node, terms.node)
    _copy(own.full.gap, terms.gap)
    for column in range(n_edge_statistics):
        _copy(own.full.edge[column], terms.edge[column])
    for i in range(n):
        terms.absent[i] = own.absent[0, i]
        terms.node[0, i] = own.unshown_node[i]
    for h in range(len(place)):
        i = place[h]
        if i == EXTERNAL:
            continue
        terms.absent[i] = own.absent[1, i]
        for column in range(len(terms.node)):
            terms.node[column, i] = own.node[column, first_node + h]
        for j in place:
            if j != EXTERNAL:
                terms.gap[i, j] = own.unlinked[0, i, j]
                terms.edge[0, i, j] = own.unlinked[1, i, j]
    for edge in range(len(ends)):
        i, j = place[ends[edge, 0]], place[ends[edge, 1]]
        if i != EXTERNAL and j != EXTERNAL:
            terms.gap[i, j] = terms.gap[j, i] = own.edge[n_edge_statistics, first_edge + edge]
            for column in range(n_edge_statistics):
                natural = own.edge[column, first_edge + edge]
                terms.edge[column, i, j] = terms.edge[column, j, i] = natural


@kernel(inner=True)
def _copy(source: np.ndarray, target: np.ndarray) -> None:
    for row in range(source.shape[0]):
        for column in range(0, source.shape[1], DOUBLES):
            store(load(source, row, column), target, row, column)
