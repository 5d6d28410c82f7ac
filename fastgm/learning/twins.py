"""Twins: two nodes of a graph that can swap places without changing it."""

import numpy as np

from fastgm.kernels.arrays import Elements, Packed


def first_twins(graphs: Packed, ends: np.ndarray, graph_of_node: np.ndarray) -> np.ndarray:
    """For each node, the first of its twins or itself, found by comparing 64-bit hashes."""
    name = _mix(np.arange(len(graph_of_node)))
    kind = _hash_rows(graphs.edges)
    surroundings = _mix(_hash_rows(graphs.nodes) + _mix(graph_of_node))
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
    return _mix(bits + _mix(elements.column)).sum(axis=1, dtype=np.uint64)


def _mix(numbers: np.ndarray) -> np.ndarray:
    """The output function of Steele, Lea and Flood's SplitMix64."""
    mixed = numbers.astype(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ (mixed >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> 27)) * np.uint64(0x94D049BB133111EB)
    return mixed ^ (mixed >> 31)
