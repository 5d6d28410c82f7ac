"""The Sinkhorn projection: the paper's mu."""

import numpy as np

from fastgm.kernels.compile import kernel


@kernel(reorder=True)
def balance(
    weights: np.ndarray,
    row_slack: np.ndarray,
    column_slack: np.ndarray,
    row_scale: np.ndarray,
    column_scale: np.ndarray,
    n_steps: int,
) -> None:
    """Scale the rows, then the columns, and so on for `n_steps`, to sum to 1 with their slack.

    The projection is ``row_scale[:, None] * weights * column_scale``, over as many rows and
    columns as the scales have. A row's slack gets only its row's scale, and likewise a column's.
    `column_scale` also holds the starting point.
    """
    n_rows, n_columns = len(row_scale), len(column_scale)
    for step in range(n_steps):
        if step % 2 == 0:
            for row in range(n_rows):
                total = row_slack[row]
                for column in range(n_columns):
                    total += weights[row, column] * column_scale[column]
                row_scale[row] = 1 / total
        else:
            for column in range(n_columns):
                column_scale[column] = column_slack[column]
            for row in range(n_rows):
                scale = row_scale[row]
                for column in range(n_columns):
                    column_scale[column] += scale * weights[row, column]
            for column in range(n_columns):
                column_scale[column] = 1 / column_scale[column]
