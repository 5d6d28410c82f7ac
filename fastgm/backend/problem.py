"""A quadratic assignment problem: SciPy's checks, and the form that the solvers work on."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fastgm.backend.arrays import real_numbers

Random = np.random.Generator | np.random.RandomState

# Headroom for the sums of gradients that the solvers form.
_LARGEST_GRADIENT = 1e280


class Solution(NamedTuple):
    """A solver's answer: the partner of each free node, in the numbering of its `Problem`."""

    partners: np.ndarray
    n_iterations: int


class Problem:
    """The cost to minimise over the nodes that `partial_match` leaves free, renumbered from 0.

    Matching node ``i`` to ``p[i]`` costs a constant, plus ``linear[i, p[i]]`` for its edges to
    fixed nodes, plus ``first[i, j] * second[p[i], p[j]]`` for each free node ``j``.

    The gradient at a matrix ``P`` is ``linear`` plus the sum of ``left[t].T @ P @ right[t]``. That
    has two terms, or one if either matrix is symmetric.
    """

    def __init__(
        self, A: ArrayLike, B: ArrayLike, maximize: bool, partial_match: ArrayLike | None
    ) -> None:
        self._A, self._B = _square_matrices(A, B)
        self.n_nodes = len(self._A)
        self._fixed = node_pairs(partial_match, "partial_match", "seeds", self.n_nodes)
        fixed_rows, fixed_columns = self._fixed.T
        self.rows = others(fixed_rows, self.n_nodes)
        self.columns = others(fixed_columns, self.n_nodes)
        self.size = len(self.rows)

        first = np.multiply(self._A, -1.0 if maximize else 1.0, dtype=np.float64, order="C")
        second = self._B.astype(np.float64, order="C")
        self.gradient_bound = 2 * self.n_nodes * _largest(first) * _largest(second)
        if not self.gradient_bound < _LARGEST_GRADIENT:
            raise ValueError(
                "`A` and `B` contain invalid numeric entries: replace NaN and infinity, "
                "and scale down values whose products would overflow."
            )
        self.linear = np.zeros((self.size, self.size))
        if len(self._fixed):
            for one, other in (first, second), (first.T, second.T):
                self.linear += (
                    one[self.rows][:, fixed_rows] @ other[self.columns][:, fixed_columns].T
                )
            first, second = _among(first, self.rows), _among(second, self.columns)
        self.first, self.second = first, second
        self.left, self.right = _gradient_terms(first, second)

    def reorder_columns(self, order: np.ndarray) -> None:
        """Renumber the free nodes of B."""
        self.columns, self.linear = self.columns[order], self.linear[:, order]
        self.second = _among(self.second, order)
        self.left, self.right = _gradient_terms(self.first, self.second)

    def gradient(self, position: np.ndarray) -> np.ndarray:
        """The gradient at a doubly stochastic matrix."""
        return self._gradient_from(position @ self.right)

    def corner_gradient(self, partners: np.ndarray) -> np.ndarray:
        """The gradient at a permutation."""
        return self._gradient_from(self.right.take(partners, axis=1))

    def _gradient_from(self, moved: np.ndarray) -> np.ndarray:
        gradient = np.dot(self.left.reshape(-1, self.size).T, moved.reshape(-1, self.size))
        if len(self._fixed):
            gradient += self.linear
        return gradient

    def complete(self, partners: np.ndarray) -> np.ndarray:
        """The permutation of all the nodes, from one of the free nodes."""
        permutation = np.empty(self.n_nodes, np.int64)
        permutation[self._fixed[:, 0]] = self._fixed[:, 1]
        permutation[self.rows] = self.columns[partners]
        return permutation

    def objective(self, permutation: np.ndarray) -> np.number:
        """``trace(A.T @ P @ B @ P.T)``, as an integer if both matrices hold integers."""
        kind = np.result_type(self._A, self._B)
        wide = kind if kind.kind == "f" else np.int64
        return np.multiply(self._A, self._B[permutation][:, permutation], dtype=wide).sum()


def node_pairs(given: ArrayLike | None, name: str, noun: str, n_nodes: int) -> np.ndarray:
    """An (m, 2) array that pairs distinct nodes of A with distinct nodes of B."""
    if given is None:
        return np.empty((0, 2), np.int64)
    pairs = np.atleast_2d(given).astype(np.int64)
    if len(pairs) > n_nodes:
        fault = f"can have only as many {noun} as there are nodes"
    elif pairs.shape[1] != 2:
        fault = "must have two columns"
    elif pairs.ndim != 2:
        fault = "must have exactly two dimensions"
    elif (pairs < 0).any():
        fault = "must contain only positive indices"
    elif (pairs >= n_nodes).any():
        fault = "entries must be less than number of nodes"
    elif any(len(set(nodes)) < len(pairs) for nodes in pairs.T.tolist()):
        fault = "column entries must be unique"
    else:
        return pairs
    raise ValueError(f"`{name}` {fault}")


def others(nodes: np.ndarray, n_nodes: int) -> np.ndarray:
    """The nodes that are not listed, in order."""
    listed = np.zeros(n_nodes, bool)
    listed[nodes] = True
    return (~listed).nonzero()[0]


def _square_matrices(A: ArrayLike, B: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    A, B = np.atleast_2d(real_numbers(A, "A"), real_numbers(B, "B"))
    for name, matrix in ("A", A), ("B", B):
        if matrix.shape[0] != matrix.shape[1]:
            raise ValueError(f"`{name}` must be square")
    if A.ndim != 2 or B.ndim != 2:
        raise ValueError("`A` and `B` must have exactly two dimensions")
    if A.shape != B.shape:
        raise ValueError("`A` and `B` matrices must be of equal size")
    return A, B


def _gradient_terms(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    if (first == first.T).all():
        left, right = [first], [second + second.T]
    elif (second == second.T).all():
        left, right = [first + first.T], [second]
    else:
        left, right = [first, first.T], [second, second.T]
    return np.array(left, order="C"), np.array(right, order="C")


def _among(matrix: np.ndarray, nodes: np.ndarray) -> np.ndarray:
    return matrix.take(nodes, axis=0).take(nodes, axis=1)


def _largest(matrix: np.ndarray) -> float:
    return float(np.abs(matrix).max(initial=0))
