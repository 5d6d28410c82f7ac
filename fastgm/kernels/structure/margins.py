"""Coordinate ascent on the dual of a structured SVM with a finite set of candidate answers."""

from typing import NamedTuple

import numpy as np

from fastgm.kernels.compile import kernel


class Candidates(NamedTuple):
    """Joint feature vectors as the rows of a CSR matrix, grouped by scene."""

    indptr: np.ndarray
    indices: np.ndarray
    values: np.ndarray
    first: np.ndarray  # (n_scenes + 1,) where each scene's rows start
    loss: np.ndarray  # (n_rows,)
    mass: np.ndarray  # (n_rows,) the dual variables; a scene's add up to C


@kernel
def sweep(
    candidates: Candidates, order: np.ndarray, weights: np.ndarray, scratch: np.ndarray
) -> float:
    """In each scene, move mass from the weakest candidate to the strongest.

    `weights` follows: it is C times the true answers' features, less the mass-weighted rows.
    `scratch` is a zero vector of the same length. Returns the duality gap met on the way.
    """
    indptr, indices, values, first, loss, mass = candidates
    gap = 0.0
    for scene in order:
        strongest = weakest = first[scene]
        high, low, total_mass, total_score = -np.inf, np.inf, 0.0, 0.0
        for row in range(first[scene], first[scene + 1]):
            score = loss[row] + _dot(candidates, row, weights)
            total_mass += mass[row]
            total_score += mass[row] * score
            if score > high:
                high, strongest = score, row
            if score < low and mass[row] > 0:
                low, weakest = score, row
        gap += total_mass * high - total_score
        if high <= low:
            continue
        _add(candidates, strongest, 1.0, scratch)
        _add(candidates, weakest, -1.0, scratch)
        curvature = _dot(candidates, strongest, scratch) - _dot(candidates, weakest, scratch)
        step = min(mass[weakest], (high - low) / max(curvature, 1e-12))
        for row, change in ((strongest, step), (weakest, -step)):
            mass[row] += change
            for place in range(indptr[row], indptr[row + 1]):
                weights[indices[place]] -= change * values[place]
                scratch[indices[place]] = 0.0
    return gap


@kernel(inner=True, reorder=True)
def _dot(candidates: Candidates, row: int, vector: np.ndarray) -> float:
    total = 0.0
    for place in range(np.uint64(candidates.indptr[row]), np.uint64(candidates.indptr[row + 1])):
        total += candidates.values[place] * vector[np.uint64(candidates.indices[place])]
    return total


@kernel(inner=True)
def _add(candidates: Candidates, row: int, factor: float, vector: np.ndarray) -> None:
    for place in range(candidates.indptr[row], candidates.indptr[row + 1]):
        vector[candidates.indices[place]] += factor * candidates.values[place]
