"""The methods that improve a permutation by swaps: 2-opt and tabu search."""

import numpy as np
from numpy.typing import ArrayLike

from fastgm.backend.faq import check_maxiter, faq
from fastgm.backend.problem import Problem, Random, Solution, node_pairs, others
from fastgm.kernels.assignment.swaps import Memory, Walk, descend, tabu_steps

# A swap takes about size**2 operations. Kernels return this often, so that Ctrl-C works.
_OPERATIONS_PER_CALL = 10**7
_TABU_STEPS = 20_000


def two_opt(problem: Problem, rng: Random, *, partial_guess: ArrayLike | None = None) -> Solution:
    """Make the first swap that gains, again and again, in SciPy's order."""
    if problem.size == 0:
        return Solution(np.arange(0), 0)
    walk = _walk(problem, _start(problem, partial_guess, rng))
    total, finished = 0, False
    while not finished:
        n_tried, finished = descend(walk, _swaps_per_call(problem))
        total += n_tried
    return Solution(walk.partners, total)


def tabu(
    problem: Problem,
    rng: Random,
    *,
    partial_guess: ArrayLike | None = None,
    maxiter: int | None = None,
) -> Solution:
    """Search on from FAQ's answer, or from the guess, and return the best permutation seen."""
    if maxiter is None:
        maxiter = min(_TABU_STEPS, problem.size**4)
    else:
        check_maxiter(maxiter)
    if partial_guess is None:
        start = faq(problem, rng).partners
    else:
        start = _start(problem, partial_guess, rng)
    if problem.size < 2:
        return Solution(start, 0)

    walk = _walk(problem, start)
    memory = Memory(start.copy(), np.zeros(1), np.zeros((problem.size,) * 2, np.int64))
    stride = _swaps_per_call(problem)
    for step in range(0, maxiter, stride):
        tabu_steps(walk, memory, step, rng.random((min(stride, maxiter - step), 2)))
    return Solution(memory.best, maxiter)


def _start(problem: Problem, partial_guess: ArrayLike | None, rng: Random) -> np.ndarray:
    """The guessed pairs that avoid the fixed nodes, and random partners for the other nodes."""
    if partial_guess is None:
        return rng.permutation(problem.size)
    guess = node_pairs(partial_guess, "partial_guess", "entries", problem.n_nodes)
    guess = guess[np.isin(guess[:, 0], problem.rows) & np.isin(guess[:, 1], problem.columns)]
    rows = problem.rows.searchsorted(guess[:, 0])
    columns = problem.columns.searchsorted(guess[:, 1])
    partners = np.empty(problem.size, np.int64)
    partners[rows] = columns
    partners[others(rows, problem.size)] = rng.permutation(others(columns, problem.size))
    return partners


def _walk(problem: Problem, partners: np.ndarray) -> Walk:
    return Walk(
        partners,
        problem.corner_gradient(partners),
        problem.left,
        problem.right,
        _contrast(problem.first),
        _contrast(problem.second),
        tolerance=2.0**-49 * problem.gradient_bound,
    )


def _contrast(matrix: np.ndarray) -> np.ndarray:
    excess = matrix.diagonal() - matrix
    return np.add(excess, excess.T, order="C")


def _swaps_per_call(problem: Problem) -> int:
    return 1 + _OPERATIONS_PER_CALL // problem.size**2
