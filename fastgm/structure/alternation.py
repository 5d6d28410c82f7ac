"""The joint problem over labels and edges, and Lan's alternation between the two."""

from typing import NamedTuple

import numpy as np

from fastgm.kernels.structure.labelling import Field, best_labels
from fastgm.kernels.structure.matching import best_edges

# Labellings of the cut times edges, up to which the label step is exact on any graph.
LABEL_BUDGET = 1e6


class Problem(NamedTuple):
    """Maximise the unary scores of the labels plus the gains of the chosen edges."""

    unary: np.ndarray  # (n, K), less each node's largest, so that an offset costs no precision
    # (n, K, n, K), symmetric, and 0 for i = j. An edge may always be left out, so a negative
    # potential is a gain of 0.
    gains: np.ndarray
    max_degree: int  # at most n - 1


class Solution(NamedTuple):
    score: float
    labels: np.ndarray
    edges: np.ndarray


def make_problem(unary: np.ndarray, potentials: np.ndarray, max_degree: int | None) -> Problem:
    """From symmetric (n, K, n, K) potentials."""
    nodes = np.arange(len(unary))
    gains = np.maximum(potentials, 0.0, order="C")
    gains[nodes, :, nodes] = 0.0
    most = max(len(unary) - 1, 0)
    degree = most if max_degree is None else min(int(max_degree), most)
    return Problem(unary - unary.max(axis=1, keepdims=True), gains, degree)


def edge_step(problem: Problem, labels: np.ndarray) -> Solution:
    """The best edges for these labels: the lecture's equation (2)."""
    unary, gains, max_degree = problem
    nodes = np.arange(len(labels))
    if max_degree < len(labels) - 1:
        edges = best_edges(gains, labels, max_degree)
    else:
        weights = gains[nodes, labels][:, nodes, labels]
        edges = np.column_stack(np.nonzero((weights > 0) & (nodes[:, None] < nodes)))
    i, j = edges.T
    score = unary[nodes, labels].sum() + gains[i, labels[i], j, labels[j]].sum()
    return Solution(float(score), labels, edges)


def label_step(
    unary: np.ndarray, potentials: np.ndarray, edges: np.ndarray, start: np.ndarray, budget: float
) -> np.ndarray:
    """The best labels for these edges: equation (3). They are never worse than `start`."""
    tables = np.ascontiguousarray(potentials[edges[:, 0], :, edges[:, 1]])
    labels = start[None].copy()
    field = Field(np.full(len(unary), unary.shape[1]), edges, tables)
    best_labels(field, unary[None], labels, budget)
    return labels[0]


def alternate(problem: Problem, start: Solution) -> Solution:
    """Take a label step and an edge step for as long as that gains."""
    # Paths and cycles need no enumeration; other graphs get a brief one, as this step is repeated.
    budget = 0.0 if problem.max_degree <= 2 else LABEL_BUDGET / 100
    current = start
    while True:
        labels = label_step(problem.unary, problem.gains, current.edges, current.labels, budget)
        if (labels == current.labels).all():
            return current
        following = edge_step(problem, labels)
        if following.score <= current.score:
            return current
        current = following
