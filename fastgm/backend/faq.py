"""The Fast Approximate QAP method: Frank-Wolfe descent over doubly stochastic matrices."""

import operator

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import linear_sum_assignment

from fastgm.backend.problem import Problem, Random, Solution
from fastgm.kernels.assignment.frank_wolfe import step_towards
from fastgm.kernels.assignment.shortest_paths import assign
from fastgm.kernels.projection import balance


def faq(
    problem: Problem,
    rng: Random,
    *,
    P0: ArrayLike = "barycenter",
    shuffle_input: bool = False,
    maxiter: int = 30,
    tol: float = 0.03,
) -> Solution:
    """Descend from `P0`, and round to the nearest permutation."""
    check_maxiter(maxiter)
    if not tol > 0:
        raise ValueError("'tol' must be a positive float")
    position = _start(P0, problem.size, rng)
    if problem.size == 0:
        return Solution(np.arange(0), 0)
    if shuffle_input:
        problem.reorder_columns(rng.permutation(problem.size))

    gradient = problem.gradient(position)
    # Successive gradients are alike, so each assignment starts from the last one's prices.
    prices = np.zeros(problem.size)
    n_steps, moved = 0, np.inf
    while n_steps < maxiter and moved >= tol * problem.size**0.5:
        corner = assign(gradient, prices)
        moved = step_towards(corner, problem.corner_gradient(corner), position, gradient)
        n_steps += 1
    return Solution(linear_sum_assignment(position, maximize=True)[1], n_steps)


def check_maxiter(maxiter: int) -> None:
    """Raise SciPy's errors for a bad number of iterations."""
    if operator.index(maxiter) <= 0:
        raise ValueError("'maxiter' must be a positive integer")


def _start(P0: ArrayLike, size: int, rng: Random) -> np.ndarray:
    if isinstance(P0, str):
        if P0 not in ("barycenter", "randomized"):
            raise ValueError("Invalid 'P0' parameter string")
        centre = np.ones((size, size)) / size
        return centre if P0 == "barycenter" else (centre + _random_position(size, rng)) / 2
    position = np.array(P0, np.float64, order="C", ndmin=2)
    if position.shape != (size, size):
        raise ValueError("`P0` matrix must have shape m' x m', where m'=n-m")
    if (position < 0).any() or not np.allclose([position.sum(axis=0), position.sum(axis=1)], 1):
        raise ValueError("`P0` matrix must be doubly stochastic")
    return position


def _random_position(size: int, rng: Random) -> np.ndarray:
    """Uniform draws, balanced just as far as SciPy does, so that a seed gives the same start."""
    columns = rng.uniform(size=(size, size)).T.copy()
    no_slack, column_scale, row_scale = np.zeros(size), np.ones(size), np.ones(size)
    balance(columns, no_slack, no_slack, column_scale, row_scale, 2)
    for _ in range(1000):
        balance(columns, no_slack, no_slack, column_scale, row_scale, 2)
        if (np.abs(column_scale * (columns @ row_scale) - 1) < 1e-3).all():
            break
    return np.multiply(np.outer(row_scale, column_scale), columns.T, order="C")
