"""Train a structured SVM by cutting planes, while the latent part of each true answer moves.

The objective is |w|^2 / 2 plus, for each scene, its C times its worst margin violation.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import sparse

from fastgm.kernels.structure.margins import Candidates, sweep

_MAX_SWEEPS = 300
_MAX_IDLE_ROUNDS = 10  # a rival is forgotten after this many rounds without mass
# Rivals are sought only this far from the best weights towards the working set's, which jump about.
_STRIDE = 0.5


class Contest(NamedTuple):
    """For each scene, the features of its true answer and of its worst rival, and their margin."""

    truths: sparse.csr_array
    rivals: sparse.csr_array
    losses: np.ndarray


class CuttingPlanes:
    """The best weights so far, and the dual program over the rivals that have been met."""

    def __init__(self, n_weights: int, C: np.ndarray, rng: np.random.Generator) -> None:
        n_scenes = len(C)
        self.weights, self.objective, self.n_rounds = np.zeros(n_weights), np.inf, 0
        self._C, self._rng = C, rng
        self._truths = sparse.csr_array((n_scenes, n_weights))
        self._rivals = sparse.csr_array((0, n_weights))
        # One entry for each row of the truths, then of the rivals.
        self._scene = np.arange(n_scenes)
        self._loss = np.zeros(n_scenes)
        self._mass = C.astype(float)
        self._idle = np.zeros(n_scenes, int)

    def descend(
        self, contest: Callable[[np.ndarray], Contest], tol: float, max_rounds: int
    ) -> bool:
        """Go on from the best weights, under a new way to find answers. True if it converges."""
        self.objective, query = np.inf, self.weights
        for _ in range(max_rounds):
            self.n_rounds += 1
            truths, rivals, losses = contest(query)
            violations = np.maximum(losses + rivals @ query - truths @ query, 0.0)
            objective = float(query @ query / 2 + self._C @ violations)
            # True answers move only with a gain, as in the concave-convex procedure.
            if objective < self.objective:
                self.weights, self.objective, self._truths = query, objective, truths
            self._add(rivals, losses)
            proposal = self._solve_dual(tol * self.objective / 4)
            lower_bound = self._mass @ self._loss - proposal @ proposal / 2
            if self.objective - lower_bound <= tol * self.objective:
                return True
            query = self.weights + _STRIDE * (proposal - self.weights)
        return False

    def _add(self, rivals: sparse.csr_array, losses: np.ndarray) -> None:
        n_scenes = len(losses)
        self._idle = np.where(self._mass > 0, 0, self._idle + 1)
        self._idle[:n_scenes] = 0
        kept = np.flatnonzero(self._idle < _MAX_IDLE_ROUNDS)
        old = self._rivals[kept[n_scenes:] - n_scenes]
        self._rivals = sparse.vstack([old, rivals], format="csr")
        self._scene = np.append(self._scene[kept], np.arange(n_scenes))
        self._loss = np.append(self._loss[kept], losses)
        self._mass = np.append(self._mass[kept], np.zeros(n_scenes))
        self._idle = np.append(self._idle[kept], np.zeros(n_scenes, int))

    def _solve_dual(self, tolerance: float) -> np.ndarray:
        """The best weights against the rivals met, to within a duality gap of `tolerance`."""
        n_scenes = self._truths.shape[0]
        order = np.argsort(self._scene, kind="stable")
        rows = sparse.vstack([self._truths, self._rivals], format="csr")[order]
        first = np.searchsorted(self._scene[order], np.arange(n_scenes + 1))
        indptr, indices = rows.indptr.astype(np.int64), rows.indices.astype(np.int64)
        grouped = Candidates(
            indptr, indices, rows.data, first, self._loss[order], self._mass[order]
        )
        weights = self._C @ self._truths - grouped.mass @ rows
        scratch = np.zeros_like(weights)
        for _ in range(_MAX_SWEEPS):
            if sweep(grouped, self._rng.permutation(n_scenes), weights, scratch) <= tolerance:
                break
        self._mass[order] = grouped.mass
        return weights
