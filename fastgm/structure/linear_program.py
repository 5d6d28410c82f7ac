"""The joint problem as a linear program, with or without integrality, solved by HiGHS.

The lecture's bilinear term mu_ij(a, b) z_ij becomes one variable gamma_ij(a, b): the edge is on,
with labels a and b. Beside the label variables mu_i(a), which sum to 1 at each node,

    sum over b of gamma_ij(a, b) <= mu_i(a),
    sum over j and b of gamma_ij(a, b) <= max_degree mu_i(a).
"""

import time
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import LinearConstraint, milp

from fastgm.structure.alternation import Problem

MAX_PROGRAM_STATES = 1_500  # nodes times labels
# HiGHS' tolerances are absolute, so the largest coefficient is brought to this size.
_SCALE = 1e4


class ProgramResult(NamedTuple):
    label_mass: np.ndarray | None  # (n, K) mu; None if time ran out before any solution
    upper_bound: float
    solved: bool


def solve_program(
    problem: Problem, allowed: np.ndarray, integral: bool, deadline: float
) -> ProgramResult:
    """Solve over the `allowed` (n, K) labels, until `deadline` on the monotonic clock."""
    values, constraints = tight_program(problem, allowed)
    limits = [constraints]
    if integral:
        # Rounding down the number of edges spares HiGHS a long search when it is not whole.
        is_edge = np.arange(len(values)) >= allowed.size
        limits.append(LinearConstraint(is_edge, ub=len(allowed) * problem.max_degree // 2))
    scale = _SCALE / (np.abs(values).max() or 1.0)
    options = {"mip_rel_gap": 0.0, "time_limit": max(deadline - time.monotonic(), 0.0)}
    result = milp(
        -scale * values, constraints=limits, integrality=integral, bounds=(0, 1), options=options
    )
    solved = result.status == 0
    if result.x is None or not (solved or integral):
        return ProgramResult(None, np.inf, False)
    bound = result.fun if solved else result.mip_dual_bound
    return ProgramResult(result.x[: allowed.size].reshape(allowed.shape), -bound / scale, solved)


def tight_program(problem: Problem, allowed: np.ndarray) -> tuple[np.ndarray, LinearConstraint]:
    """The values of the variables, mu then gamma, and their constraints."""
    unary, gains, max_degree = problem
    n_nodes, n_labels = unary.shape
    # A state is a node with a label. Only edges that gain need a variable.
    useful = (gains > 0).reshape(unary.size, -1) & np.outer(allowed, allowed)
    first, second = np.nonzero(np.triu(useful))
    values = np.append(np.where(allowed, unary, 0.0), gains.reshape(useful.shape)[first, second])

    def ones(rows: np.ndarray, columns: np.ndarray, height: int) -> sparse.csr_array:
        return sparse.csr_array((np.ones(len(rows)), (rows, columns)), (height, len(values)))

    near, far = np.append(first, second), np.append(second, first)
    gamma = np.tile(unary.size + np.arange(len(first)), 2)
    states = np.flatnonzero(allowed)
    mu = ones(states, states, unary.size)
    sides, side = np.unique(near * n_nodes + far // n_labels, return_inverse=True)
    matrix = sparse.vstack(
        [
            ones(states // n_labels, states, n_nodes),
            ones(side, gamma, len(sides)) - mu[sides // n_nodes],
            ones(near, gamma, unary.size) - max_degree * mu,
        ]
    )
    is_sum = np.arange(matrix.shape[0]) < n_nodes
    return values, LinearConstraint(matrix, np.where(is_sum, 1.0, -np.inf), is_sum * 1.0)
