"""The line search of the Frank-Wolfe method over doubly stochastic matrices."""

import numpy as np

from fastgm.kernels.compile import kernel


@kernel(reorder=True)
def step_towards(
    corner: np.ndarray, corner_gradient: np.ndarray, position: np.ndarray, gradient: np.ndarray
) -> float:
    """Move to the cheapest point on the line to a permutation, and return the distance moved.

    The cost is quadratic, so the gradients at the two ends give both the cost along the line and
    the new gradient. `position` and `gradient` are updated.
    """
    size = len(corner)
    slope_at_corner = slope_here = squared_length = 0.0
    for row in range(size):
        position[row, corner[row]] -= 1
    for row in range(size):
        for column in range(size):
            direction = position[row, column]
            slope_at_corner += corner_gradient[row, column] * direction
            slope_here += gradient[row, column] * direction
            squared_length += direction * direction

    # The share of the way from the corner back to the old position.
    if slope_at_corner <= 0 < slope_here:
        kept = slope_at_corner / (slope_at_corner - slope_here)
    else:
        kept = 1.0 if slope_at_corner + slope_here < 0 else 0.0

    for row in range(size):
        for column in range(size):
            position[row, column] *= kept
            gradient[row, column] = (
                kept * gradient[row, column] + (1 - kept) * corner_gradient[row, column]
            )
    for row in range(size):
        position[row, corner[row]] += 1
    return (1 - kept) * np.sqrt(squared_length)
