"""The Sinkhorn projection: the paper's mu.

The projection of `weights` is ``row_scale[:, None] * weights * column_scale``, over as many rows
and columns as the scales have. A row's slack gets only its row's scale, and likewise a column's.
"""

import numpy as np

from fastgm.kernels.compile import kernel


@kernel
def balance(
    weights: np.ndarray,
    row_slack: np.ndarray,
    column_slack: np.ndarray,
    row_scale: np.ndarray,
    column_scale: np.ndarray,
    n_steps: int,
) -> None:
    """Scale the rows, then the columns, and so on for `n_steps`, from the given `column_scale`."""
    for step in range(n_steps):
        if step % 2 == 0:
            scale_rows(weights, row_slack, column_scale, row_scale)
        else:
            sum_columns(weights, row_scale, column_scale)
            scale_columns(column_slack, column_scale)


@kernel(inner=True, reorder=True)
def scale_rows(
    weights: np.ndarray, slack: np.ndarray, column_scale: np.ndarray, row_scale: np.ndarray
) -> None:
    """Make each row sum to 1 with its slack."""
    for row in range(len(row_scale)):
        total = slack[row]
        for column in range(len(column_scale)):
            total += weights[row, column] * column_scale[column]
        row_scale[row] = 1 / total


@kernel(inner=True, reorder=True)
def sum_columns(weights: np.ndarray, row_scale: np.ndarray, totals: np.ndarray) -> None:
    for column in range(len(totals)):
        totals[column] = 0
    for row in range(len(row_scale)):
        scale = row_scale[row]
        for column in range(len(totals)):
            totals[column] += scale * weights[row, column]


@kernel(inner=True)
def scale_columns(slack: np.ndarray, totals: np.ndarray) -> None:
    """Turn the columns' totals into the scales that make each sum to 1 with its slack."""
    for column in range(len(totals)):
        totals[column] = 1 / (slack[column] + totals[column])
