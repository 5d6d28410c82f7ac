"""Twins: two nodes of a graph that can swap places without changing it."""

import numpy as np

from fastgm.kernels.arrays import Elements, Packed
from fastgm.learning.hashing import mix


def first_twins(graphs: Packed, ends: np.ndarray, graph_of_node: np.ndarray) -> np.ndarray:
    """For each node, the first of its twins or itself, found by comparing 64-bit hashes."""
    name = mix(np.arange(len(graph_of_node)))
    kind = _hash_rows(graphs.edges)
    surroundings = mix(_hash_rows(graphs.nodes) + mix(graph_of_node))
    np.add.at(surroundings, ends[0], kind * name[ends[1]])
    np.add.at(surroundings, ends[1], kind * name[ends[0]])
    _, first, inverse = np.unique(surroundings, return_index=True, return_inverse=True)
    first = first[inverse]

    # Adjacent twins have the same surroundings once each also counts as its own neighbour.
    closed = surroundings[ends] + kind * name[ends]
    linked = ends[:, closed[0] == closed[1]]
    np.minimum.at(first, linked.max(axis=0), linked.min(axis=0))
    return first


def _hash_rows(elements: Elements) -> np.ndarray:
    bits = elements.value.view(np.uint64)
    return mix(bits + mix(elements.column)).sum(axis=1, dtype=np.uint64)
