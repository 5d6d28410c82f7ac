"""Linear assignment by shortest augmenting paths, started from the prices of a similar problem."""

import numpy as np

from fastgm.kernels.compile import kernel

_FREE = -1
_FARTHEST = 2**63 - 1


@kernel(allocates=True)
def assign(costs: np.ndarray, prices: np.ndarray) -> np.ndarray:
    """The column of each row in a cheapest assignment of a finite square matrix.

    `prices` holds the columns' dual variables, and is updated. Any finite start is right, and one
    near the optimum is fast.
    """
    size = len(prices)
    column_of, row_of = np.empty(size, np.int64), np.empty(size, np.int64)
    came_from, tags = np.empty(size, np.int64), np.empty(size, np.int64)
    distances, open_prices, settled = np.empty(size), np.empty(size), np.empty(size)
    # A tag is a column's number, plus this bit once it is taken, so that free columns win ties.
    taken_bit = 1
    while taken_bit < size:
        taken_bit *= 2
    for column in range(size):
        row_of[column], tags[column] = _FREE, column

    for start in range(size):
        least = np.inf
        for column in range(size):
            distances[column], settled[column] = np.inf, np.inf
            open_prices[column] = prices[column]
            least = min(least, costs[start, column] - prices[column])

        # Dijkstra's search for the nearest free column.
        row, offset = start, -least
        while True:
            nearest = _FARTHEST
            for column in range(size):
                known = distances[column]
                distance = costs[row, column] - open_prices[column] + offset
                came_from[column] = row if distance < known else came_from[column]
                distance = distance if distance < known else known
                distances[column] = distance
                # Distances sort like their bits. With the tag in place of the last few, one
                # integer minimum finds the column, and the loop vectorises.
                bits = np.float64(distance).view(np.int64)
                nearest = min(nearest, (bits & (-2 * taken_bit)) | tags[column])
            end = nearest & (taken_bit - 1)
            length, row = distances[end], row_of[end]
            if row == _FREE:
                break
            # The infinities keep a settled column out of later scans without a branch.
            settled[end], distances[end], open_prices[end] = length, np.inf, -np.inf
            offset = length - (costs[row, end] - prices[end])

        for column in range(size):
            prices[column] -= max(length - settled[column], 0.0)
        tags[end] |= taken_bit
        # Each row on the path moves on to the next column.
        while row != start:
            row = came_from[end]
            row_of[end] = row
            column_of[row], end = end, column_of[row]
    return column_of
