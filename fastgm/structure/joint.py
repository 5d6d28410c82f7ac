"""Infer a scene's labels and its graph together."""

import time
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fastgm.checks import (
    check_choice,
    check_count,
    check_size,
    number_array,
    refuse_entries,
)
from fastgm.graph import Graph
from fastgm.structure.alternation import make_problem
from fastgm.structure.linear_program import MAX_PROGRAM_STATES
from fastgm.structure.search import Search

METHODS = ("exact", "alternating", "lp")
MAX_STATES = 5_000  # nodes times labels
N_STARTS = 10
_LARGEST_POTENTIAL = 1e300


class JointResult(NamedTuple):
    """Labels, and a graph whose weights are the potentials of its edges at those labels.

    No answer scores above `upper_bound`; `optimal` tells that `score` has reached it.
    """

    labels: np.ndarray
    graph: Graph
    score: float
    upper_bound: float
    optimal: bool


def joint_map(
    unary: ArrayLike,
    pairwise: ArrayLike,
    max_degree: int | None = 2,
    method: str = "exact",
    time_limit: float | None = None,
    *,
    n_starts: int = N_STARTS,
    random_state: Any = 0,
) -> JointResult:
    """Find the labels y and the edges E that maximise the lecture's equation (1).

    That is the sum of ``unary[i, y[i]]`` over the nodes, plus the sum of
    ``pairwise[i, j, y[i], y[j]]`` over the edges i < j. An edge that is left out scores 0, so
    adding a constant to a pair's table changes the answer.

    Parameters
    ----------
    unary : array of shape (n_nodes, n_labels)
    pairwise : array of shape (n_nodes, n_nodes, n_labels, n_labels)
        Read for i < j only. In both arrays, minus infinity forbids a choice.
    max_degree : int or None
        The most edges that a node may have.
    method : {"exact", "alternating", "lp"}
        Branch and bound; the alternation of Lan et al. between edges and labels; or the linear
        relaxation of the bilinear program, which gives a bound and labels to alternate from.
    time_limit : float, optional
        Seconds after which to return the best answer so far, with its bound.
    n_starts, random_state
        For "alternating", which starts from the best unary labels and then from random ones.

    Examples
    --------
    >>> agree = np.broadcast_to(2 * np.eye(2), (3, 3, 2, 2))
    >>> result = joint_map([[3, 0], [0, 1], [0, 3]], agree, max_degree=1)
    >>> result.labels, result.graph.edges.tolist(), result.score, result.optimal
    (array([0, 1, 1]), [[1, 2]], 9.0, True)
    """
    check_choice("method", method, METHODS)
    check_count("n_starts", n_starts, 1)
    if max_degree is not None:
        check_count("max_degree", max_degree)
    deadline = np.inf
    if time_limit is not None and time_limit != np.inf:
        check_size("time_limit", time_limit)
        deadline = time.monotonic() + time_limit
    scores = _checked_unary(unary, method)
    potentials = _symmetric_potentials(pairwise, *scores.shape)

    search = Search(make_problem(scores, potentials, max_degree), scores.argmax(axis=1))
    run_method(search, method, np.random.default_rng(random_state), n_starts, deadline)
    _, labels, edges = search.best
    i, j = edges.T
    weights = potentials[i, labels[i], j, labels[j]]
    score = float(scores[np.arange(len(labels)), labels].sum() + weights.sum())
    graph = Graph(len(labels), edges, weights)
    return JointResult(labels, graph, score, score + search.gap, search.gap == 0)


def run_method(
    search: Search,
    method: str,
    rng: np.random.Generator,
    n_starts: int = N_STARTS,
    deadline: float = np.inf,
) -> None:
    """Carry on a search that has made its first start."""
    if method == "exact":
        search.solve(deadline)
    elif method == "lp" and search.gap > 0:
        search.use_program(False, deadline)
    elif method == "alternating":
        possible = np.isfinite(search.problem.unary)
        for _ in range(n_starts - 1):
            if search.gap == 0 or time.monotonic() >= deadline:
                break
            search.climb_from((possible + rng.random(possible.shape)).argmax(axis=1))


def check_problem_size(n_nodes: int, n_labels: int, method: str) -> None:
    limit = MAX_PROGRAM_STATES if method == "lp" else MAX_STATES
    if n_nodes * n_labels > limit:
        raise ValueError(
            f"{n_nodes:,} nodes times {n_labels:,} labels is above the limit of {limit:,} for "
            f"{method!r} inference: split the scene, or merge labels."
        )


def _checked_unary(unary: ArrayLike, method: str) -> np.ndarray:
    scores = number_array("unary", unary, ("n_nodes", "n_labels"))
    if scores.shape[1] == 0:
        raise ValueError("unary has no columns: give a score for at least one label.")
    check_problem_size(len(scores), scores.shape[1], method)
    _check_potentials("unary", scores)
    best = scores.max(axis=1)
    refuse_entries("unary", scores, best == -np.inf, "allow each node at least one label")
    return scores


def _symmetric_potentials(pairwise: ArrayLike, n_nodes: int, n_labels: int) -> np.ndarray:
    """The (n, K, n, K) array that holds each pair's table both ways round."""
    tables = number_array("pairwise", pairwise, ("n_nodes", "n_nodes", "n_labels", "n_labels"))
    expected = (n_nodes, n_nodes, n_labels, n_labels)
    if tables.shape != expected:
        raise ValueError(
            f"pairwise has shape {tables.shape}, but unary asks for {expected}: one table a pair. "
            "np.broadcast_to shares one table among all pairs."
        )
    nodes = np.arange(n_nodes)
    upper = np.where((nodes[:, None] < nodes)[:, :, None, None], tables, 0.0)
    _check_potentials("pairwise", upper)
    return upper.transpose(0, 2, 1, 3) + upper.transpose(1, 3, 0, 2)


def _check_potentials(name: str, values: np.ndarray) -> None:
    advice = f"give a number below {_LARGEST_POTENTIAL}, or -inf to forbid the choice"
    refuse_entries(name, values, ~(values < _LARGEST_POTENTIAL), advice)
