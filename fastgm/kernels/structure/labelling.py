"""The label step: the best labels on a fixed graph.

With the labels of a few *cut* nodes held, the rest is a forest, which dynamic programming solves.
"""

from typing import NamedTuple

import numpy as np

from fastgm.kernels.compile import kernel


class Field(NamedTuple):
    """A pairwise model. Arrays are padded to the largest number of states."""

    n_states: np.ndarray  # (n,)
    edges: np.ndarray  # (n_edges, 2)
    tables: np.ndarray  # (n_edges, K, K)


class Plan(NamedTuple):
    cut: np.ndarray  # the nodes that break all cycles
    cut_arcs: np.ndarray  # rows (edge, side of it that is a cut node)
    forest_arcs: np.ndarray  # rows (edge, side of it that is the child), leaves first
    roots: np.ndarray


@kernel(allocates=True)
def best_labels(field: Field, unaries: np.ndarray, labels: np.ndarray, budget: float) -> None:
    """Improve each row of `labels` (rows, n) in place, for its row of `unaries` (rows, n, K).

    All labellings of the cut are tried if their number times the edges is within `budget`. If not,
    cut nodes change one at a time, which is still exact if each component has at most one cycle.
    """
    plan = _plan(field)
    n_settings = 1.0
    for node in plan.cut:
        n_settings *= field.n_states[node]
    exhaustive = n_settings * len(field.edges) <= budget
    beliefs, trial = np.empty(unaries.shape[1:]), np.empty(labels.shape[1], np.int64)
    for row in range(len(labels)):
        unary, best = unaries[row], labels[row]
        if exhaustive:
            _try_all(field, plan, unary, beliefs, best, trial)
        else:
            _try_singly(field, plan, unary, beliefs, best)
        _collect(field, plan, unary, beliefs, best)
        _read_back(field, plan, beliefs, best)


@kernel(allocates=True, inner=True)
def _plan(field: Field) -> Plan:
    """Peel off leaves; when there is none, cut the node that has the most edges left."""
    edges, n_nodes = field.edges, len(field.n_states)
    degree = np.zeros(n_nodes, np.int64)
    removed = np.zeros(len(edges), np.int64)
    for edge in range(len(edges)):
        degree[edges[edge, 0]] += 1
        degree[edges[edge, 1]] += 1
    cut, roots = np.empty(n_nodes, np.int64), np.empty(n_nodes, np.int64)
    cut_arcs, forest_arcs = np.empty((len(edges), 2), np.int64), np.empty((n_nodes, 2), np.int64)
    n_cut = n_roots = n_cut_arcs = n_forest_arcs = 0
    for _ in range(n_nodes):
        node = 0
        for other in range(n_nodes):
            if not 0 <= degree[node] <= 1 and (
                0 <= degree[other] <= 1 or degree[other] > degree[node]
            ):
                node = other
        if degree[node] == 0:
            roots[n_roots] = node
            n_roots += 1
        elif degree[node] > 1:
            cut[n_cut] = node
            n_cut += 1
        for edge in range(len(edges)):
            side = int(edges[edge, 1] == node)
            if edges[edge, side] != node or removed[edge]:
                continue
            removed[edge] = True
            degree[edges[edge, 1 - side]] -= 1
            if degree[node] > 1:
                cut_arcs[n_cut_arcs, 0], cut_arcs[n_cut_arcs, 1] = edge, side
                n_cut_arcs += 1
            else:
                forest_arcs[n_forest_arcs, 0], forest_arcs[n_forest_arcs, 1] = edge, side
                n_forest_arcs += 1
        degree[node] = -1
    return Plan(cut[:n_cut], cut_arcs[:n_cut_arcs], forest_arcs[:n_forest_arcs], roots[:n_roots])


@kernel(inner=True)
def _try_all(
    field: Field,
    plan: Plan,
    unary: np.ndarray,
    beliefs: np.ndarray,
    labels: np.ndarray,
    trial: np.ndarray,
) -> None:
    for node in plan.cut:
        trial[node] = 0
    best, carry = -np.inf, False
    while not carry:
        score = _collect(field, plan, unary, beliefs, trial)
        if score > best:
            best = score
            for node in plan.cut:
                labels[node] = trial[node]
        carry = True
        for node in plan.cut:
            if carry:
                carry = trial[node] + 1 == field.n_states[node]
                trial[node] = 0 if carry else trial[node] + 1


@kernel(inner=True)
def _try_singly(
    field: Field, plan: Plan, unary: np.ndarray, beliefs: np.ndarray, labels: np.ndarray
) -> None:
    best, improved = -np.inf, True
    while improved:
        improved = False
        for node in plan.cut:
            start = kept = labels[node]
            for shift in range(field.n_states[node]):
                labels[node] = (start + shift) % field.n_states[node]
                score = _collect(field, plan, unary, beliefs, labels)
                if score > best:
                    best, kept = score, labels[node]
            labels[node] = kept
            improved |= kept != start and len(plan.cut) > 1


@kernel(inner=True)
def _collect(
    field: Field, plan: Plan, unary: np.ndarray, beliefs: np.ndarray, labels: np.ndarray
) -> float:
    """The best score given the cut's labels. `beliefs` gets each subtree's, by its top label."""
    n_states, edges, tables = field
    for node in range(len(unary)):
        for state in range(n_states[node]):
            beliefs[node, state] = unary[node, state]
    for arc in range(len(plan.cut_arcs)):
        edge, side = plan.cut_arcs[arc, 0], plan.cut_arcs[arc, 1]
        held, other = labels[edges[edge, side]], edges[edge, 1 - side]
        for state in range(n_states[other]):
            beliefs[other, state] += _entry(tables, edge, side, held, state)
    for arc in range(len(plan.forest_arcs)):
        edge, side = plan.forest_arcs[arc, 0], plan.forest_arcs[arc, 1]
        parent = edges[edge, 1 - side]
        for state in range(n_states[parent]):
            beliefs[parent, state] += _best_child(field, beliefs, edge, side, state)[0]
    score = 0.0
    for node in plan.cut:
        score += beliefs[node, labels[node]]
    for node in plan.roots:
        labels[node] = 0
        for state in range(n_states[node]):
            if beliefs[node, state] > beliefs[node, labels[node]]:
                labels[node] = state
        score += beliefs[node, labels[node]]
    return score


@kernel(inner=True)
def _read_back(field: Field, plan: Plan, beliefs: np.ndarray, labels: np.ndarray) -> None:
    for arc in range(len(plan.forest_arcs) - 1, -1, -1):
        edge, side = plan.forest_arcs[arc, 0], plan.forest_arcs[arc, 1]
        child, parent = field.edges[edge, side], field.edges[edge, 1 - side]
        labels[child] = _best_child(field, beliefs, edge, side, labels[parent])[1]


@kernel(inner=True)
def _best_child(
    field: Field, beliefs: np.ndarray, edge: int, side: int, parent_state: int
) -> tuple[float, int]:
    child = field.edges[edge, side]
    best, choice = -np.inf, 0
    for state in range(field.n_states[child]):
        score = beliefs[child, state] + _entry(field.tables, edge, side, state, parent_state)
        if score > best:
            best, choice = score, state
    return best, choice


@kernel(inner=True)
def _entry(tables: np.ndarray, edge: int, side: int, state: int, other_state: int) -> float:
    return tables[edge, other_state, state] if side else tables[edge, state, other_state]
