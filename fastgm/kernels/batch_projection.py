"""The Sinkhorn projection of a padded batch of log weights, safe from underflow.

`balance` works on plain weights, so it is blind to those below about exp(-700). They cannot matter
while the scales stay moderate, which `stabilise` ensures for up to `SAFE_STEPS` steps.
"""

from typing import NamedTuple

import numpy as np

from fastgm.kernels.compile import kernel
from fastgm.kernels.projection import balance

# Once under way, a step changes a scale by a factor of at most the matrix's size.
SAFE_STEPS = 32
# The opening steps know no such bound. They are taken on logs unless columns peak in this range.
_OPENING_STEPS = 4
_SAFE_LOG = 100.0


class Batch(NamedTuple):
    """Padded matrices with their slack: all as weights, or all as log weights."""

    matrices: np.ndarray  # (batch, rows, columns)
    row_slack: np.ndarray  # (batch, rows)
    column_slack: np.ndarray  # (batch, columns)
    n_rows: np.ndarray  # (batch,)
    n_columns: np.ndarray  # (batch,)


@kernel
def stabilise(logs: Batch, steps_left: np.ndarray, column_peaks: np.ndarray) -> None:
    """Make log weights safe to exponentiate, spending some of `steps_left` where that takes steps.

    `column_peaks` is work space for one row.
    """
    for item in range(len(steps_left)):
        matrix = logs.matrices[item]
        row_slack = logs.row_slack[item, : logs.n_rows[item]]
        column_slack = logs.column_slack[item, : logs.n_columns[item]]
        if _centre_rows(matrix, row_slack, column_slack, column_peaks):
            continue
        for step in range(min(_OPENING_STEPS, steps_left[item])):
            if step % 2 == 0:
                _normalise_log_rows(matrix, row_slack, len(column_slack))
            else:
                _normalise_log_rows(matrix.T, column_slack, len(row_slack))
            steps_left[item] -= 1


@kernel
def balance_batch(
    weights: Batch, n_steps: np.ndarray, column_scales: np.ndarray, row_scale: np.ndarray
) -> None:
    """Project each matrix in place, and zero its padding.

    `column_scales` starts as ones, and ends as the scales found. `row_scale` is work space.
    """
    _, height, width = weights.matrices.shape
    for item in range(len(n_steps)):
        matrix = weights.matrices[item]
        n_rows, n_columns = weights.n_rows[item], weights.n_columns[item]
        column_scale = column_scales[item, :n_columns]
        for row in range(n_rows):
            row_scale[row] = 1.0
        balance(
            matrix,
            weights.row_slack[item],
            weights.column_slack[item],
            row_scale[:n_rows],
            column_scale,
            n_steps[item],
        )
        for row in range(height):
            scale, n_used = row_scale[row], n_columns if row < n_rows else 0
            for column in range(n_used):
                matrix[row, column] *= scale * column_scale[column]
            for column in range(n_used, width):
                matrix[row, column] = 0.0


@kernel(inner=True)
def _centre_rows(
    matrix: np.ndarray, row_slack: np.ndarray, column_slack: np.ndarray, column_peaks: np.ndarray
) -> bool:
    """Shift each row to peak at 0, which a row step undoes. Are the columns then in safe range?"""
    n_columns = len(column_slack)
    for column in range(n_columns):
        column_peaks[column] = column_slack[column]
    for row in range(len(row_slack)):
        peak = _row_peak(matrix, row_slack, row, n_columns)
        row_slack[row] -= peak
        for column in range(n_columns):
            shifted = matrix[row, column] - peak
            matrix[row, column] = shifted
            column_peaks[column] = max(column_peaks[column], shifted)
    safe = True
    for column in range(n_columns):
        safe &= abs(column_peaks[column]) < _SAFE_LOG
    return safe


@kernel(inner=True)
def _normalise_log_rows(matrix: np.ndarray, slack: np.ndarray, n_columns: int) -> None:
    for row in range(len(slack)):
        peak = _row_peak(matrix, slack, row, n_columns)
        total = np.exp(slack[row] - peak)
        for column in range(n_columns):
            if matrix[row, column] > peak - _SAFE_LOG:  # the rest add nothing
                total += np.exp(matrix[row, column] - peak)
        log_total = peak + np.log(total)
        slack[row] -= log_total
        for column in range(n_columns):
            matrix[row, column] -= log_total


@kernel(inner=True)
def _row_peak(matrix: np.ndarray, slack: np.ndarray, row: int, n_columns: int) -> float:
    peak = slack[row]
    for column in range(n_columns):
        peak = max(peak, matrix[row, column])
    return peak
