"""Quadratic assignment with SciPy's signature."""

import warnings
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import OptimizeResult, OptimizeWarning

from fastgm.backend.faq import faq
from fastgm.backend.local_search import tabu, two_opt
from fastgm.backend.problem import Problem, Solution

# A method's own options are its solver's keyword-only arguments.
_SOLVERS: dict[str, Callable[..., Solution]] = {"faq": faq, "2opt": two_opt, "tabu": tabu}


def quadratic_assignment(
    A: ArrayLike, B: ArrayLike, method: str = "faq", options: Mapping[str, Any] | None = None
) -> OptimizeResult:
    """Look for the permutation matrix ``P`` that minimises ``trace(A.T @ P @ B @ P.T)``.

    A replacement for `scipy.optimize.quadratic_assignment`. No method proves its answer optimal.

    Parameters
    ----------
    A, B : square arrays of the same size
    method : {"faq", "2opt", "tabu"}
        "faq" and "2opt" are SciPy's. "tabu" searches on from FAQ's answer, and gives the best.
    options : dict, optional
        For every method:

        - ``maximize`` (False): maximise instead, as graph matching does.
        - ``partial_match``: an (m, 2) array of nodes of `A` and their fixed partners in `B`.
        - ``rng``: a `numpy.random.Generator`, a `RandomState` or a seed.

        For "faq":

        - ``P0`` ("barycenter"): the start; also "randomized", or a doubly stochastic matrix.
        - ``shuffle_input`` (False): break ties at random.
        - ``maxiter`` (30) and ``tol`` (0.03): stop after so many steps, or after one this short.

        For "2opt" and "tabu":

        - ``partial_guess``: pairs as in ``partial_match``, to start from but free to change.

        For "tabu":

        - ``maxiter`` (20,000; fewer below 12 nodes): the number of swaps.

    Returns
    -------
    OptimizeResult
        ``col_ind`` holds each node's partner in `B`, ``fun`` the objective, and ``nit`` the
        number of iterations.

    Examples
    --------
    >>> flow = [[0, 9, 1], [9, 0, 0], [1, 0, 0]]
    >>> distance = [[0, 5, 4], [5, 0, 1], [4, 1, 0]]
    >>> result = quadratic_assignment(flow, distance, method="tabu")
    >>> result.col_ind.tolist(), int(result.fun)
    ([2, 1, 0], 26)
    """
    solver = _SOLVERS.get(str(method).lower())
    if solver is None:
        raise ValueError(f"method {method} must be in {list(_SOLVERS)}.")
    rest = dict(options or {})
    maximize, partial_match = rest.pop("maximize", False), rest.pop("partial_match", None)
    rng = rest.pop("rng", None)
    own = {name: rest.pop(name) for name in solver.__kwdefaults__ or () if name in rest}
    if rest:
        unknown = ", ".join(map(str, rest))
        warnings.warn(f"Unknown solver options: {unknown}", OptimizeWarning, stacklevel=2)
    if not isinstance(rng, np.random.RandomState):
        rng = np.random.default_rng(rng)

    problem = Problem(A, B, maximize, partial_match)
    partners, n_iterations = solver(problem, rng, **own)
    permutation = problem.complete(partners)
    return OptimizeResult(col_ind=permutation, fun=problem.objective(permutation), nit=n_iterations)
